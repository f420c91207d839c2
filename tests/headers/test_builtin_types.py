"""A name that holds a type which a target lacks is never required there."""

import pytest
from predicting import FILE, Package
from support import assert_passes, read, write

TEMPLATES = """
template <class T> struct Box { T get(); virtual ~Box(); };
template <class T> void put(T);
void keep();
"""
DEFINITIONS = """
template <class T> T Box<T>::get() { return T(); }
template <class T> Box<T>::~Box() {}
template <class T> void put(T) {}
void keep() {}
"""


@pytest.mark.parametrize("is_declared", [False, True])
@pytest.mark.parametrize(
    ("name", "condition"),
    [
        ("__float128", "defined __x86_64__ || defined __i386__"),
        ("__int128", "defined __SIZEOF_INT128__"),
        ("_Float16", "defined __x86_64__"),
        ("Decimal", "!defined __arm__"),
    ],
)
def test_instance_on_such_a_type(shop, name, condition, is_declared):
    package = Package(shop)
    decimal = "typedef float Decimal __attribute__((mode(DD)));" if name == "Decimal" else ""
    instances = f"template struct Box<{name}>; template void put({name}); void plain({name}) {{}}"
    package.release(TEMPLATES, f"{DEFINITIONS}#if {condition}\n{decimal}{instances}\n#endif\n")
    if is_declared:
        declared = f"extern template struct Box<{name}>;\nvoid plain({name});\n"
        write("include/demo.h", read("include/demo.h") + declared)
    package.predict("init")
    assert_passes(FILE, *package.builds(), level=1)
    assert " _Z4keepv@Base 1.0\n" in read(FILE)


def test_long_double_is_still_predicted_where_it_is_spelled_as_float128(shop):
    package = Package(shop)
    package.functions("put(long double)")
    package.predict("init")
    assert_passes(FILE, *package.builds())
    assert "_Z3putg@Base" in read(FILE)
