"""Interface, incidental and volatile."""

import hashlib

import pytest
from support import (
    HEADER,
    assert_passes,
    changes,
    functions,
    gensymbols,
    read,
    symtool,
    write,
)

from symtool.cxx.demangle import Demangler
from symtool.reconciler.interface import classify

EXPLICIT = """#include <vector>
struct Pt {{ int x; }};
{} template class std::vector<Pt>;
int kept() {{ return 0; }}
"""
CASES = [
    ("_ZNSt6vectorIN4demo2PtESaIS1_EE9push_backERKS1_", "incidental"),
    ("_ZSt4moveIRiEONSt16remove_referenceIT_E4typeEOS2_", "incidental"),
    ("_ZNKSs4sizeEv", "incidental"),
    ("_ZTVSt23_Sp_counted_ptr_inplaceIiSaIvELN9__gnu_cxx12_Lock_policyE2EE", "incidental"),
    ("_ZTSN5boost6detail15sp_counted_baseE", "incidental"),
    ("_ZGVZNKSt8__detail11_AnyMatcherIiEclEcE5__nul", "incidental"),
    ("_ZZNSt8__detail18__to_chars_10_implIjEEvPcjT_E8__digits", "incidental"),
    ("_ZThn8_N5boost10wrapexceptISt13runtime_errorED1Ev", "incidental"),
    ("_ZN5QListI7QStringE6appendERKS0_", "incidental"),
    ("_ZZN4demo3runEvENKUliE_clEi", "incidental"),
    ("__start_demo_hooks", "incidental"),
    ("__hip_cuid_3fa85f6457174562", "volatile"),
    ("_ZN4demo3BoxISt6vectorIiSaIiEEE3getEv", "interface"),
    ("_ZN4demo4makeIiEESt6vectorIT_SaIS2_EEv", "interface"),
    ("_ZlsRSoRKN4demo2PtE", "interface"),
    ("_ZTVN4demo5ShapeE", "interface"),
    ("_ZZN4demo8instanceEvE3one", "interface"),
    ("_ZN9QListView6updateEv", "interface"),
    ("_ZN8stdemoji1fEv", "interface"),
    ("_Z3stdv", "interface"),
    ("boost", "interface"),
    ("sha256_0123456789abcdef", "interface"),
    ("_Znot-mangled", "interface"),
]


@pytest.mark.parametrize(("name", "category"), CASES)
def test_mangled_and_demangled_names_are_judged_alike(name, category):
    demangler, symbol = Demangler(), f"{name}@Base"
    demangler.learn([symbol])
    for spelling in (symbol, demangler(symbol)):
        judgement = classify.judge(spelling, demangler(symbol), "libdemo.so.1")
        assert judgement.category == category
        assert bool(judgement.reason) == (category != "interface")


@pytest.mark.parametrize(
    ("symbol", "soname"),
    [
        ("_ZNKSs4sizeEv@Base", "libstdc++.so.6"),
        ("_ZN5boost10filesystem4pathD1Ev@Base", "libboost_filesystem.so.1.74.0"),
        ("_ZN5QListIiE5clearEv@Qt_5", "libQt5Core.so.5"),
    ],
)
def test_a_librarys_own_namespace_is_interface(symbol, soname):
    assert classify.judge(symbol, symbol, soname).category == "interface"


def test_optimisation_level_changes_only_incidental_symbols(shop):
    plain, fast = (shop.sample_build("libshapes-1.0", flags=(level,)) for level in ("-O0", "-O2"))
    symtool("init", "-f", "symbols", plain, check=True)
    strict = read("symbols")
    status, found = changes("update", "-f", "symbols", "--baseline", plain, fast)
    lost = [change["category"] for change in found.values() if change["kind"] == "removed"]
    assert len(lost) > 150
    assert lost.count("incidental") >= 0.95 * len(lost)
    # A category alone weakens nothing.
    assert (status, "optional" in read("symbols")) == (1, False)
    reasons = {
        c["category_reason"]
        for c in changes("check", "-f", write("symbols", strict), fast)[1].values()
    }
    assert "instantiated from the standard library" in reasons
    for _ in range(2):
        symtool("update", "--mark-optional", "--accept-removals", "-f", "symbols", fast, check=True)
        assert read("symbols").count("\n (optional=templinst)") > 150
    assert_passes("symbols", fast)


@pytest.mark.parametrize(("flags", "category"), [((), "interface"), (("-flto",), "incidental")])
def test_old_binding_counts_unless_lto_made_it(shop, flags, category):
    common = (
        "#include <vector>\nstruct Pt { int x; };\n"
        "void grow(std::vector<Pt> &v, Pt p) { v.push_back(p); v.resize(p.x); }\n"
    )
    special = "template <> void std::swap(Pt &, Pt &) noexcept {}\n"
    old, new = (shop.build(code, cxx=True, flags=flags) for code in (common + special, common))
    # GCC 16 exports it under two names, with and without its constraints.
    assert {lost["category"] for lost in changes("diff", old, new)[1].values()} == {category}


def test_dropped_explicit_instantiation_is_interface_to_its_user(shop):
    old = shop.build(EXPLICIT.format(""), "1.0-1", cxx=True)
    new = shop.build(EXPLICIT.format("extern"), cxx=True)
    main = "int main() { std::vector<Pt> v; v.push_back(Pt()); return v.size() - 1; }"
    program = shop.program(EXPLICIT.format("extern") + main, old.library, cxx=True, flags=("-O0",))
    symtool("init", "-f", "symbols", "--c++", old, check=True)
    status, found = changes("update", "--mark-optional", "-f", "symbols", "--used-by", program, new)
    used = {symbol for (_, symbol), change in found.items() if change["category"] == "interface"}
    assert (status, "std::vector<Pt, std::allocator<Pt> >::size() const@Base" in used) == (1, True)
    for (_, symbol), change in found.items():
        assert (str(program) if symbol in used else "no known program imports it") in change[
            "reason"
        ]
        assert (f' (c++)"{symbol}"' in read("symbols")) == (symbol in used)


class TestVolatile:
    def rebuild(self, shop, salt, *names):
        hashes = (
            hashlib.sha256(f"{salt}{n}".encode()).hexdigest()[:16].lstrip("0") for n in range(20)
        )
        return shop.build(functions(*names) + "".join(f"char __hip_cuid_{h};\n" for h in hashes))

    def test_one_line_covers_the_family_and_no_more(self, shop):
        symtool("init", "-f", "symbols", self.rebuild(shop, 1, "real", "other"), check=True)
        assert read("symbols").count("__hip_cuid") == 1
        assert_passes("symbols", self.rebuild(shop, 2, "real", "other"))
        assert gensymbols(self.rebuild(shop, 2, "other"), "symbols").status == 1

    @pytest.mark.parametrize("consent", ["--mark-optional", "--accept-removals"])
    def test_listed_hashes_give_way_to_the_line(self, shop, consent):
        write("symbols", f"{HEADER} __hip_cuid_abc123@Base 1.0\n real@Base 1.0\n")
        symtool("update", consent, "-f", "symbols", self.rebuild(shop, 1, "real"), check=True)
        line = ' (regex|optional=volatile)"^__hip_cuid_[0-9a-f]+@" 1.2\n'
        assert read("symbols") == f"{HEADER}{line} real@Base 1.0\n"
