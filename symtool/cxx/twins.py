"""Finds twins: the names that one C++ declaration has on different architectures."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from symtool.cxx import names as cxx_names
from symtool.cxx import subst
from symtool.model import architecture, time64
from symtool.model.architecture import Arches
from symtool.model.distribution import DISTRIBUTIONS

Family = Callable[[str], str]
# More overloads than this, alike but for their integer types, are not searched for pairs.
_LARGEST_GROUP = 400

_SLOT = re.compile(
    r"\b(?P<integer>(?:unsigned )?(?:long long|long(?! double)|int))\b"
    r"|\b(?P<floating>long double|__float128|__ieee128)\b"
    r"|(?P<variadic>\b__va_list_tag\*?|\bstd::__va_list\b|(?<!signed )\bchar\*|\bvoid\*)"
    r"|(?<![\w#])[0-9]+(?P<literal>u?l{0,2})\b"
)
_LITERALS = {"": "i", "u": "j", "l": "l", "ul": "m", "ll": "x", "ull": "y"}
_VA_LISTS = {
    "__va_list_tag*": "any-amd64 s390 s390x powerpc",
    "__va_list_tag": "alpha sh4",
    "std::__va_list": "any-arm any-arm64",
    "char*": "any-i386 ppc64 ppc64el",
}
# Only one family spells these, so they are known to vary even when no twin was built.
_ALWAYS_VARYING = {"long double", "__va_list_tag*", "std::__va_list"}


def _spelled(code: Family) -> Family:
    return lambda arch: subst.SPELLINGS[code(arch)]


def _va_list(arch: str) -> str:
    return next((t for t, names in _VA_LISTS.items() if architecture.in_list(arch, names)), "void*")


def _ino_t(arch: str) -> str:
    return "unsigned " + subst.SPELLINGS[subst.TYPES["time_t"](arch)]


def _ieee_long_double(arch: str) -> str:
    return subst.SPELLINGS[subst.mangled("long_double", arch, lambda: "sid")]


# How each typedef is spelled on an architecture; off_t goes as time_t or int64_t does.
_FAMILIES: tuple[Family, ...] = (
    *(_spelled(code) for name, code in subst.TYPES.items() if name != "qreal"),
    _ino_t,
    _va_list,
    _ieee_long_double,
)
_IEEE_FAMILIES = frozenset([_FAMILIES.index(_ieee_long_double)])
_TIME64_FAMILIES = frozenset([list(subst.TYPES).index("time_t"), _FAMILIES.index(_ino_t)])


class Spelling(NamedTuple):
    demangled: str
    arches: Arches


class TwinMatch(NamedTuple):
    twins: tuple[Spelling, ...]
    # Every architecture that should spell it this way, where the types say so.
    predicted: Arches | None


def find(
    spellings: Iterable[Spelling], prefers_time_t: bool = False, distribution: str | None = None
) -> dict[Spelling, TwinMatch]:
    """Return a match for each spelling that has a twin, or whose types show that it will.

    Without an i386 build, int64_t and time_t explain the same names, and `prefers_time_t` decides.
    Without a ppc64el build, the distribution decides its long double.
    """
    preferred = _TIME64_FAMILIES if prefers_time_t else frozenset()
    if distribution and DISTRIBUTIONS[distribution].has_ieee_long_double:
        preferred |= _IEEE_FAMILIES
    groups: dict[str, dict[Spelling, tuple[str, ...]]] = defaultdict(dict)
    for spelling in sorted(set(spellings), key=lambda s: (s.demangled, sorted(s.arches))):
        skeleton, slots = _dissect(spelling.demangled)
        groups[skeleton][spelling] = slots
    matches = {}
    for group in groups.values():
        for spelling in group:
            twins = _twins(spelling, group) if len(group) <= _LARGEST_GROUP else []
            predicted = _predict(spelling, twins, group, preferred)
            if twins or predicted:
                matches[spelling] = TwinMatch(tuple(twins), predicted)
    return matches


def are_twins(demangled: str, arch: str, other: str, other_arch: str) -> bool:
    """Whether typedefs explain every difference between two architectures' names."""
    pair = Spelling(demangled, frozenset([arch])), Spelling(other, frozenset([other_arch]))
    slots = {spelling: _dissect(spelling.demangled)[1] for spelling in pair}
    return skeleton(demangled) == skeleton(other) and _explaining(pair, slots) is not None


def skeleton(demangled: str) -> str:
    """Return the name without the types that can differ by architecture. Twins share this."""
    return _dissect(demangled)[0]


def is_time64_change(old: str, new: str, arch: str) -> bool:
    """Whether the move to a 64-bit time_t and off_t explains both demangled names there."""
    (old_skeleton, before), (new_skeleton, after) = _dissect(old), _dissect(new)
    if old_skeleton != new_skeleton or not time64.is_widened_by_default(arch):
        return False
    changed = [(was, now) for was, now in zip(before, after, strict=True) if was != now]
    return bool(changed) and all(
        was.endswith("long") and now == f"{was} long" for was, now in changed
    )


def may_differ_on_32_bit(demangled: str) -> bool:
    slots = set(_dissect(demangled)[1])
    return cxx_names.is_thunk(demangled) or bool(
        slots & {"long", "unsigned long", "__va_list_tag*"}
    )


def may_differ(demangled: str, built: str, target: str) -> bool:
    """Whether the name holds a type that some typedef would spell otherwise on the target."""
    return not _varying(built, target).isdisjoint(_dissect(demangled)[1])


def may_be_configured(types: str, built: str, target: str) -> bool:
    """Whether `types` holds an integer type that configure may choose otherwise for the target."""
    integers = {match["integer"] for match in _SLOT.finditer(types)}
    if architecture.bits(built) == "64":
        # Whoever has a 64-bit long, and writes long long, wants that everywhere.
        integers -= {"long long", "unsigned long long"}
    return not _varying(built, target).isdisjoint(integers)


@lru_cache(maxsize=256)
def _varying(built: str, target: str) -> frozenset[str]:
    return frozenset(family(built) for family in _FAMILIES if family(built) != family(target))


def with_placeholders(names: Mapping[str, str], distribution: str) -> str | None:
    """Return one (subst) name that expands to each architecture's name, or None if none does."""
    codes = [re.findall("u9__ieee128|.", name) for name in names.values()]
    if len(set(map(len, codes))) > 1:
        return None
    parts = []
    for column in zip(*codes, strict=True):
        if len(set(column)) == 1:
            parts.append(column[0])
            continue
        fitting = (
            placeholder
            for placeholder in subst.TYPES
            if column == tuple(subst.mangled(placeholder, a, lambda: distribution) for a in names)
        )
        if (placeholder := next(fitting, None)) is None:
            return None
        parts.append(f"{{{placeholder}}}")
    return "".join(parts)


def _dissect(demangled: str) -> tuple[str, tuple[str, ...]]:
    """Return the name with its varying types blanked, and those types."""
    slots = []

    def blank(match: re.Match[str]) -> str:
        if match.lastgroup == "literal":
            slots.append(subst.SPELLINGS[_LITERALS[match["literal"]]])
            return match[0].rstrip("ul") + "\0"
        slots.append(match[0])
        return f"\0{match.lastgroup}"

    # Where va_list is an array, a reference or pointer to it is spelled inside out.
    plain = re.sub(r"__va_list_tag \(([&*])\) \[1\]", r"__va_list_tag*\1", demangled)
    return _SLOT.sub(blank, plain), tuple(slots)


@lru_cache(maxsize=4096)
def _families(spelled: str, arches: Arches) -> frozenset[int]:
    fitting = (i for i, family in enumerate(_FAMILIES) if {*map(family, arches)} == {spelled})
    return frozenset(fitting)


def _explaining(
    members: Sequence[Spelling],
    slots: Mapping[Spelling, tuple[str, ...]],
    preferred: frozenset[int] = frozenset(),
) -> list[int | None] | None:
    """Return the typedef family of each varying type, or None if no family fits one of them.

    A type that is the same in all the members has None in the list.
    """
    explained: list[int | None] = []
    for column in zip(*(slots[member] for member in members), strict=True):
        is_fixed = len(set(column)) == 1
        if is_fixed and column[0] not in _ALWAYS_VARYING:
            explained.append(None)
            continue
        fitting = frozenset.intersection(*map(_families, column, (m.arches for m in members)))
        if not fitting and not is_fixed:
            return None
        explained.append(min(fitting & preferred or fitting, default=None))
    return explained


def _twins(spelling: Spelling, group: Mapping[Spelling, tuple[str, ...]]) -> list[Spelling]:
    return [
        other
        for other in group
        if other.arches.isdisjoint(spelling.arches)
        and _explaining((spelling, other), group) is not None
    ]


def _predict(
    spelling: Spelling,
    twins: list[Spelling],
    group: Mapping[Spelling, tuple[str, ...]],
    preferred: frozenset[int],
) -> Arches | None:
    if any(twin.demangled == spelling.demangled for twin in twins):
        return None
    explained = _explaining((spelling, *twins), group, preferred) or ()
    varying = tuple(
        (i, s) for i, s in zip(explained, group[spelling], strict=False) if i is not None
    )
    return _architectures_spelling(varying) | spelling.arches if varying else None


@lru_cache(maxsize=1024)
def _architectures_spelling(varying: tuple[tuple[int, str], ...]) -> Arches:
    known = architecture.KNOWN
    return frozenset(a for a in known if all(_FAMILIES[i](a) == type_ for i, type_ in varying))
