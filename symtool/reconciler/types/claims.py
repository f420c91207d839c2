"""Says in C or C++ what held before a change, so that the compiler can confirm the change.

A claim need not be right: one that the previous release refuses is dropped.
"""

from collections.abc import Iterator
from itertools import pairwise

from symtool.cxx.uses import NAME
from symtool.model.types import RECORDS, Constant, DataMember, Type
from symtool.model.witness import Claim
from symtool.reconciler.types import layout, vtables
from symtool.reconciler.types.comparison import ChangedType
from symtool.reconciler.types.differences import Difference, describe

_MOST_DIFFERENCES = 4
_LARGEST_SIGNED = (1 << 63) - 1
_TRAITS = (
    "__has_trivial_destructor({0})",
    "__is_trivially_constructible({0}, const {0} &)",
    "__is_trivially_constructible({0}, {0} &&)",
)


def of_change(changed: ChangedType) -> tuple[Claim, ...]:
    """Return claims of which any one is enough. The most telling comes first."""
    old, users = changed.pair.old, changed.users
    breaks = [d for d in changed.differences if d.effect == "break"][:_MOST_DIFFERENCES]
    claims = (claim for difference in breaks for claim in _of(old, difference, users))
    # A program gets a dependency's type through the header that uses it.
    header = next((t.file for t in (old, *users) if t.file and not t.is_foreign), "")
    return tuple(dict.fromkeys(claim._replace(header=header) for claim in claims))


def of_constant(constant: Constant) -> Claim:
    return Claim(constant.file, f"{constant.name} == {_literal(constant.value)}")


def _of(old: Type, difference: Difference, users: tuple[Type, ...]) -> Iterator[Claim]:
    kind, *facts = difference.fact
    name = old.qualified if old.kind == "typedef" else _named(old)
    if kind == "resized":
        yield _claim(f"sizeof({name}) == {old.size // 8}")
    elif difference.rule == "alignment-changed":
        yield _claim(f"__alignof__({name}) == {difference.values['old']}")
    elif kind == "data size":
        derived = f"struct {NAME} : {old.qualified} {{ char own; }};"
        yield _in_cxx(f"offsetof({NAME}, own) == {difference.values['old']}", derived)
    elif old.kind == "enum":
        value = _literal(old.enumerators[str(facts[0])])
        cast = "(long long)" * old.is_scoped
        yield _claim(f"{cast}{old.enumerator(str(facts[0]))} == {value}")
    elif old.kind not in RECORDS:
        yield from _of_declaration(old, users)
    elif difference.rule == "passing-changed":
        negation = "" if old.is_trivial else "!"
        yield from (_in_cxx(negation + trait.format(name)) for trait in _TRAITS)
    elif difference.rule == "virtual-slot-changed":
        yield from _of_slots(old, str(facts[0]) if facts else "")
    elif difference.rule == "base-class-changed" or str(facts[0]).startswith("base class "):
        yield from _of_bases(old)
    else:
        for member in (field for field in layout.fields(old) if field.name == facts[0]):
            if getter := difference.values.get("getter"):
                yield _of_getter(old, member, str(getter))
            else:
                yield from _of_member(old, member, is_retyped=kind in ("retyped", "replaced"))


def _of_getter(record: Type, member: DataMember, getter: str) -> Claim:
    """The program sets only the bytes where the member was, and asks the getter for them."""
    name = _named(record)
    return _in_cxx(
        f"(bool)(({name} *)room)->{getter}()",
        "",
        f"alignas({name}) char room[sizeof({name})] = {{}};",
        f"__builtin_memset(room + {member.offset // 8}, 1, {max(member.type.size // 8, 1)});",
    )


def _of_member(record: Type, member: DataMember, is_retyped: bool) -> Iterator[Claim]:
    name = _named(record)
    if member.width:
        yield from (_of_bit_field(record, member, is_big) for is_big in (False, True))
    elif is_retyped:
        yield from _has_type(f"(({name} *)0)->{member.name}", member.spelling)
    else:
        # The macro would take a template's comma for its own.
        offsetof = "__builtin_offsetof" if "," in name else "offsetof"
        yield _claim(f"{offsetof}({name}, {member.name}) == {member.offset // 8}")
    if record.methods and not member.width:
        # A derived class can use a protected member.
        derived = (
            f"struct {NAME} : {record.qualified} {{ using {record.path[-1]}::{member.name}; }};"
        )
        of_type = f"__is_same(decltype({NAME}::{member.name}), {member.spelling})"
        of_offset = f"offsetof({NAME}, {member.name}) == {member.offset // 8}"
        yield _in_cxx(of_type if is_retyped else of_offset, derived)


def _of_bit_field(record: Type, member: DataMember, is_big_endian: bool) -> Claim:
    """Return a claim about a bit-field.

    It has no offset, so the program sets its bits and looks where they went.
    """
    bits = range(member.offset, member.offset + (member.width or 0))
    masks = dict.fromkeys(range(bits[0] // 8, min(bits[-1] // 8 + 2, record.size // 8)), 0)
    for bit in bits:
        masks[bit // 8] |= 0x80 >> bit % 8 if is_big_endian else 1 << bit % 8
    return _claim(
        " && ".join(f"bytes[{index}] == {mask:#x}" for index, mask in masks.items()),
        f"{_named(record)} value;",
        "unsigned char *bytes = (unsigned char *)&value;",
        "__builtin_memset(bytes, 0, sizeof value);",
        f"value.{member.name} = -1;",
    )


def _of_bases(record: Type) -> Iterator[Claim]:
    name = _named(record)
    for base in record.bases:
        yield _in_cxx(f"__is_base_of({base.name}, {name})")
        if not base.is_virtual:
            place = f"(char *)static_cast<{base.name} *>(({name} *)room) - room"
            room = f"alignas({name}) char room[sizeof({name})];"
            yield _in_cxx(f"{place} == {base.offset // 8}", "", room)
    # Only an object knows where its virtual bases are.
    places = [f"(char *)static_cast<{b.name} *>(&object)" for b in record.bases if b.is_virtual]
    for first, second in pairwise(places):
        yield _in_cxx(f"{first} < {second}", "", f"{name} object;")
    yield _claim(f"sizeof({name}) == {record.size // 8}")


def _of_slots(record: Type, function: str) -> Iterator[Claim]:
    """Yield claims about a virtual function's slot.

    A pointer to a virtual function begins with its offset in the vtable.
    """

    def in_slot(pointer: str, slot: int | None, declarations: str) -> Claim:
        read = "size_t offset;", "__builtin_memcpy(&offset, &pointer, sizeof offset);"
        return _in_cxx(f"offset / sizeof(void *) == {slot}", declarations, pointer, *read)

    name = record.qualified
    for method in (method for method in vtables.declared(record) if method.name == function):
        signature = f"using {NAME}_type = {method.type.spelling};"
        derived = f"{signature} struct {NAME} : {name} {{ using {record.path[-1]}::{function}; }};"
        for owner, declarations in ((name, signature), (NAME, derived)):
            pointer = f"{NAME}_type {name}::*pointer = &{owner}::{function};"
            yield in_slot(pointer, method.slot, declarations)
    # No pointer names a destructor or a private function, but a program's own come after them.
    derived = f"struct {NAME} : {name} {{ virtual void own() = 0; }};"
    yield in_slot(f"auto pointer = &{NAME}::own;", vtables.length(record), derived)


def _of_declaration(old: Type, users: tuple[Type, ...]) -> Iterator[Claim]:
    """Yield claims about a function, a variable or a typedef.

    A callback shows in whatever takes it.
    """
    user = users[0] if users else None
    if old.kind == "function" and not old.name and user and user.kind in RECORDS:
        for member in layout.fields(user):
            if old in (member.type.bare.element, member.type.bare.element.element):
                yield from _of_member(user, member, is_retyped=True)
    elif old.kind == "function" and not old.name and user:
        yield from _of_declaration(user, users[1:])
    elif old.kind == "function":
        # A template's function has no template arguments in its scope.
        is_virtual = user and any(method.type is old for method in user.methods)
        scope = user.qualified if user and is_virtual else "::".join(old.scope)
        pointer = f"{scope}::*" if old.this else "*"
        name = f"{scope}::{old.name}" if scope else old.name
        signature = f"using {NAME}_type = {old.spelling};"
        yield next(_has_type(name, old.spelling))
        yield _in_cxx(f"sizeof(static_cast<{NAME}_type {pointer}>(&{name})) > 0", signature)
    else:
        yield _claim(f"sizeof({old.qualified}) == {old.size // 8}")
        yield from _has_type(old.qualified, old.spelling)


def _has_type(subject: str, spelling: str) -> Iterator[Claim]:
    yield Claim("", f"__builtin_types_compatible_p(__typeof__({subject}), {spelling})", "c")
    yield _in_cxx(f"__is_same(__typeof__({subject}), {spelling})")


def _named(tagged: Type) -> str:
    return describe(tagged) if tagged.name else tagged.spelling


def _literal(value: int) -> str:
    return f"{value}u" if value > _LARGEST_SIGNED else str(value)


def _claim(expression: str, *statements: str) -> Claim:
    return Claim("", expression, statements=statements)


def _in_cxx(expression: str, declarations: str = "", *statements: str) -> Claim:
    return Claim("", expression, "c++", declarations, statements)
