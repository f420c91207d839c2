"""Compares the numbers that macros and `const` variables compile into programs."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from os.path import basename

from symtool.model.causes import Cause, effect_of, identify
from symtool.model.types import Constant, TypeTable
from symtool.reconciler.types import claims, edits, former_ids, numbering
from symtool.reconciler.types.layout import is_reserved_name
from symtool.reconciler.types.numbering import is_setting
from symtool.scanner.headers.macros import Macros
from symtool.system.groups import grouped
from symtool.system.text import shared_start, some

# How many constants on each side of one can be of its family.
_REACH = 4
_SHOWN = 2
_RULE, _REUSED = "constant-changed", "value-reused"
_UNION = re.compile(r"[\s(]*+[A-Za-z_]\w*+(?:[\s)]*+\|[\s(]*+[A-Za-z_]\w*+)++[\s)]*+")
_PART = re.compile(r"[A-Z][A-Z\d]*(?![a-z])|[A-Z]?[a-z][a-z\d]*")


class ConstantComparison:
    def __init__(self, old: TypeTable, new: TypeTable, macros: Macros) -> None:
        """`macros` are the new release's."""
        self._macros = macros
        self._values = {
            "::".join((*enum.scope, name)): value
            for enum in new.tagged
            for name, value in enum.enumerators.items()
        } | {name: constant.value for name, constant in new.constants.items()}
        self._new = _by_file(new.constants.values())
        self._new_constants = new.constants
        self.causes: list[Cause] = []
        # The others that changed, such as limits and versions, each with its new self.
        self.others: list[tuple[Constant, Constant]] = []
        # Where a macro is another name for an enumerator, the enum answers for it.
        enumerators = {name for enum in old.tagged for name in enum.enumerators}
        own = (
            constant
            for name, constant in old.constants.items()
            if constant.alias_of not in enumerators
            or constant.alias_of != new.constants.get(name, constant).alias_of
        )
        for constants in _by_file(own).values():
            self._compare(constants)
        for enum in (enum for enum in old.tagged if enum.enumerators and not enum.is_foreign):
            for name in numbering.settings(enum):
                qualified = "::".join((*enum.scope, name))
                constant = Constant(qualified, enum.enumerators[name], enum.file, enum.line)
                if self._is_changed(constant):
                    self.others.append(self._with_successor(constant))
        added = {name: c for name, c in new.constants.items() if name not in old.constants}
        lost = (c for name, c in old.constants.items() if name not in self._values)
        self.causes += _reused(lost, added, new.constants.values())
        by_end = {name[cut + 1 :]: c for name, c in added.items() for cut in _underscores(name)}
        # A macro that gained a prefix may have been given another value as well.
        for name in sorted(by_end.keys() & old.constants.keys() - self._values.keys()):
            if not numbering.are_alike(old.constants[name].value, by_end[name].value):
                self.others.append((old.constants[name], by_end[name]))

    def _compare(self, constants: Sequence[Constant]) -> None:
        """Compare the constants of one header. Changes that are near each other have one cause."""
        families: list[list[tuple[int, str]]] = []
        for index, constant in enumerate(constants):
            if not self._is_changed(constant):
                continue
            near = constants[max(index - _REACH, 0) : index + _REACH + 1]
            if (doubt := self._doubt(constant, near)) is not None:
                last = families[-1][-1][0] if families else -_REACH - 1
                if index - last > _REACH or not _belong_together(constants[last], constant):
                    families.append([])
                families[-1].append((index, doubt))
            else:
                self.others.append(self._with_successor(constant))
        self.causes += (self._cause(constants, family) for family in families)

    def _is_changed(self, constant: Constant) -> bool:
        now = self._values.get(constant.name, constant.value)
        return not numbering.are_alike(constant.value, now)

    def _doubt(self, constant: Constant, near: Sequence[Constant]) -> str | None:
        """Return a key of DOUBTS, "" for a code or flag, or None for what is neither."""
        name, was, now = constant.name, constant.value, self._values[constant.name]
        family = [other for other in near if other is not constant and _kinship(constant, other)]
        if numbering.is_wider_mask(name, was, now):
            return None
        # What a configure script found is 0 or 1, so only a swap of the two tells.
        if {was, now} == {0, 1}:
            rivals = [(o.value, self._values.get(o.name)) for o in family if o.value in (0, 1)]
            return "" if rivals == [(now, was)] else None
        numbers = numbering.Numbers({other.name: other.value for other in (*family, constant)})
        if numbers.is_bound(name):
            return None
        row = [other for other in near if other is constant or not is_setting(other.name)]
        plain = [other for other in family if other in row]
        is_code = _is_in_line([other.value for other in row], row.index(constant))
        is_sure = is_code
        # A name such as a limit has is a code's only where it stands in line with codes.
        if is_code and is_setting(name):
            kin = [other for other in row if other is constant or other in plain]
            is_sure = _is_in_line([other.value for other in kin], kin.index(constant))
        elif not is_code and not is_setting(name):
            is_named_alike = len({o.value for o in plain if _kinship(constant, o) > 1} - {was}) >= 2
            is_code = is_named_alike or any(_step(was, other.value) for other in plain)
            if not is_code and len({other.value for other in plain} - {0, 1, was}) >= 2:
                return "setting"
            # Numbers that only share a prefix are codes if the others stay, or swap with it.
            others = {o.value for o in plain if not self._is_changed(o) or o.value == now}
            is_sure = any(_step(was, o.value) for o in plain) or bool(others - {0, 1})
        if not is_code:
            return None
        if self._is_union(constant):
            return "mask"
        return (
            "end-marker"
            if was < now and numbers.may_be_bound(name)
            else ""
            if is_sure
            else "setting"
        )

    def _is_union(self, constant: Constant) -> bool:
        """Whether it is written as other constants joined by `|`, and has only gained bits."""
        forms = self._macros.own.get(constant.name, ())
        is_joined = bool(forms) and all(_UNION.fullmatch(macro.body) for macro in forms)
        return is_joined and constant.value & self._values[constant.name] == constant.value

    def _cause(self, constants: Sequence[Constant], family: Sequence[tuple[int, str]]) -> Cause:
        changed = [constants[index] for index, _ in family]
        first = self._new_constants.get(changed[0].name, changed[0])
        facts = [(c.name, c.value, self._values[c.name]) for c in changed]
        values = [f"{name} from {was} to {now}" for name, was, now in facts]
        said = f"changed: {some(values, _SHOWN)}"
        if len(facts) == 1:
            said = "changed from {1} to {2}".format(*facts[0])
        doubt = min(doubt for _, doubt in family)
        return Cause(
            rule=_RULE,
            effect=effect_of(_RULE, doubt),
            id=identify(_RULE, facts),
            subject=some([constant.name for constant in changed], 1),
            detail="; the header ".join([said, *self._edits(constants, first)]),
            header=first.file,
            header_line=first.line,
            doubt=doubt,
            is_compiled_in=True,
            names=tuple(constant.name for constant in changed),
            claims=tuple(claims.of_constant(constants[i]) for i, unsure in family if not unsure),
            former_ids=former_ids.of_constants(facts),
        )

    def _edits(self, before: Sequence[Constant], first: Constant) -> Iterator[str]:
        """Yield what was put in right before the first that changed."""
        names = [constant.name for constant in self._new.get(first.file, ())]
        had = {constant.name for constant in before}
        start = end = names.index(first.name) if first.name in names else 0
        while start and names[start - 1] not in had:
            start -= 1
        if start < end:
            yield from edits.of_names([first.name], names[start : end + 1])

    def _with_successor(self, constant: Constant) -> tuple[Constant, Constant]:
        successor = self._new_constants.get(constant.name, constant)
        return constant, successor._replace(value=self._values[constant.name])


def of_other(old: Constant, new: Constant, is_version: bool) -> Cause:
    """Return the cause for a constant that is no code or flag."""
    rule = "version-changed" if is_version else "limit-changed"
    renamed = f", under the name {new.name}" if new.name != old.name else ""
    return Cause(
        rule=rule,
        effect=effect_of(rule),
        id=identify(rule, old.name, old.value, new.value),
        subject=old.name,
        detail=f"changed from {old.value} to {new.value}{renamed}",
        header=new.file,
        header_line=new.line,
        is_compiled_in=not is_version,
        names=(old.name,),
    )


def _reused(
    lost: Iterable[Constant], added: Container[str], new: Iterable[Constant]
) -> Iterator[Cause]:
    """Yield a cause for each lost code whose value only a new one of its family now has."""

    def place(constant: Constant) -> object:
        return basename(constant.file), constant.name.rpartition("::")[0], constant.value

    by_place = grouped(new, place)
    # What a configure script found is 0 or 1.
    for was in (c for c in lost if c.value not in (0, 1) and not is_reserved_name(c.name)):
        # The first word of a long name is only the library's.
        least = 2 if _kinship(was, was) > 2 else 1
        heirs = [c for c in by_place.get(place(was), ()) if _kinship(was, c) >= least]
        if heirs and all(c.name in added and not _is_like(was.name, c.name) for c in heirs):
            yield Cause(
                rule=_RULE,
                effect=effect_of(_RULE, _REUSED),
                id=identify(_RULE, was.name, was.value, heirs[0].name),
                subject=was.name,
                detail=f"is gone, and {heirs[0].name} has its value {was.value}",
                header=heirs[0].file,
                header_line=heirs[0].line,
                doubt=_REUSED,
                is_compiled_in=True,
                names=(was.name,),
            )


def _is_like(name: str, other: str) -> bool:
    """Whether one may be the other renamed. The prefix of their family does not count."""
    start = name.rfind("_", 0, shared_start(name, other)) + 1
    name, other = name[start:], other[start:]
    return name in other or other in name or bool(numbering.successor(name, [other]))


def _underscores(name: str) -> Iterator[int]:
    return (index for index, letter in enumerate(name) if letter == "_")


def _by_file(constants: Iterable[Constant]) -> Mapping[str, list[Constant]]:
    by_file = defaultdict(list)
    for constant in sorted(constants, key=lambda constant: (constant.file, constant.line)):
        by_file[constant.file].append(constant)
    return by_file


def _kinship(constant: Constant, other: Constant) -> int:
    """Return how many words their names begin with in common."""
    pairs = zip(_PART.findall(constant.name), _PART.findall(other.name), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _belong_together(constant: Constant, other: Constant) -> bool:
    return bool(_kinship(constant, other) or _step(constant.value, other.value))


def _step(value: int, other: int) -> str:
    """Return how one follows the other in a row of codes or of flags, if it does."""
    low, high = sorted((value, other))
    is_doubled = high == 2 * low > 0 and not low & (low - 1)
    return "" if high != low + 1 and not is_doubled else "up" if value < other else "down"


def _is_in_line(row: Sequence[int], index: int) -> bool:
    """Whether that one is among three in a row that count or shift in one direction."""
    triples = (row[start : start + 3] for start in range(max(index - 2, 0), index + 1))
    return any(len(t) == 3 and _step(*t[:2]) == _step(*t[1:]) != "" for t in triples)
