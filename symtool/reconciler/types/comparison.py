"""Compares each pair of types once, and follows each change back to the symbols that reach it."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

from symtool.model.causes import Effect
from symtool.model.types import LONGEST_CHAIN, RECORDS, TAGGED, Type, TypeTable
from symtool.reconciler.types import enums, identity, layout, qualifiers, signatures, vtables
from symtool.reconciler.types.conventions import Conventions
from symtool.reconciler.types.differences import Difference, Pair, describe, found, resized, worst
from symtool.reconciler.types.exposure import Exposure, Exposures
from symtool.reconciler.types.growth import Growth
from symtool.reconciler.types.records import RecordComparison, of_derivation
from symtool.reconciler.types.usage import Usage
from symtool.reconciler.types.values import Position, Values
from symtool.scanner.headers.inline import InlineCode


class ChangedType(NamedTuple):
    """A type, function or variable that differs between the releases."""

    pair: Pair
    differences: Sequence[Difference]
    symbols: frozenset[str] = frozenset()
    # For a callback without a name: the struct or function that takes it.
    holder: Type | None = None
    # In the old release, the types and the declaration that led to it, nearest first.
    users: tuple[Type, ...] = ()
    # Whether no export can reach it, not even as a number or a void pointer.
    is_unreachable: bool = False
    is_compiled_in: bool = False
    # A finding beside that about its layout, so that accepting one does not hide the other.
    is_separate: bool = False

    @property
    def effect(self) -> Effect | None:
        return worst(difference.effect for difference in self.differences)

    @property
    def renumbered(self) -> list[str]:
        """The enumerators that have another value."""
        facts = (d.fact for d in self.differences if d.rule == "enumerator-changed")
        return [self.pair.old.enumerator(str(name)) for _, name in facts]


class TypeComparison:
    """Compares two tables of types, which must be from one source."""

    def __init__(
        self,
        tables: tuple[TypeTable, TypeTable],
        roots: Mapping[str, Pair],
        exposures: Exposures,
        arch: str,
        is_only_source: bool,
        code: InlineCode | None = None,
        is_passed_alike: Callable[[Type, Type], bool] = layout.has_same_floating_words,
    ) -> None:
        """`roots` has each symbol's declaration, or the class whose vtable it is.

        `code` is None where the types come from debug information.
        """
        self._code = code
        self._is_passed_alike = is_passed_alike
        self._old, self._new = tables
        self._roots = roots
        self._exported = {pair for pair in roots.values() if pair.old.kind == "function"}
        self._exposures = exposures
        self._is_only_source = is_only_source
        declarations = (pair.old for pair in roots.values() if pair.old.kind not in TAGGED)
        self._usage = Usage(self._old, declarations, self._is_opaque)
        self._growth = Growth(self._old, (p.old for p in self._exported), self._usage, code)
        self._values = Values(self._new, exposures, arch)
        self._conventions = Conventions(self._usage, self._old.pointer_size, is_only_source)
        self._parts: dict[Pair, list[Pair]] = defaultdict(list)
        # Each with the first that led to it.
        self._seen: dict[Pair, Pair | None] = {}
        self._changed: list[ChangedType] = []
        # The names of the opaque types that changed, and of the public ones without a layout.
        self.opaque: set[str] = set()
        self.undescribed: set[str] = set()
        self._walk(roots.values())
        self._walk(list(self._unreached()))

    def changes(self) -> list[ChangedType]:
        symbols = list(self._roots)
        reach = self._reach() if self._changed else {}

        @cache
        def listed(bits: int) -> frozenset[str]:
            return frozenset(compress(symbols, map(int, reversed(f"{bits:b}"))))

        return [
            changed._replace(
                symbols=listed(reach.get(changed.pair, 0)),
                users=tuple(self._users(changed.pair)),
                is_compiled_in=_is_compiled_in(changed.pair),
            )
            for changed in self._changed
        ]

    def _users(self, pair: Pair) -> Iterator[Type]:
        while user := self._seen[pair]:
            yield user.old
            pair = user

    def _reach(self) -> Mapping[Pair, int]:
        """Return for each pair a number with a bit for every symbol that leads to it."""
        reach: dict[Pair, int] = defaultdict(int)
        for number, root in enumerate(self._roots.values()):
            reach[root] |= 1 << number
        pending = dict.fromkeys(reach)
        while pending:
            users, pending = pending, {}
            for user in users:
                for part in self._parts[user]:
                    if reach[user] & ~reach[part]:
                        reach[part] |= reach[user]
                        pending[part] = None
        return reach

    def _unreached(self) -> Iterator[Pair]:
        """Yield public types that no export names: they travel as an int or a void pointer."""
        compared = {_key(pair.old) for pair in self._seen}
        enumerations = {
            (enum.scope, name): enum for enum in self._new.tagged for name in enum.enumerators
        }
        for old in self._old.tagged:
            heirs = (enumerations.get((old.scope, name)) for name in old.enumerators)
            new = self._new.named.get(old.qualified) or next(filter(None, heirs), None)
            if new and old.kind == new.kind and _key(old) not in compared:
                compared.add(_key(old))
                old = self._old.named.get(old.qualified, old)
                if self._exposures.is_shown(old, new):
                    is_doubtful = old.kind != "enum" or old.is_scoped
                    yield Pair(old, new, is_indirect=True, is_doubtful=is_doubtful)
        # As in the old release, the first translation unit to have a name decides.
        typedefs = {typedef.qualified: typedef for typedef in reversed(self._new.typedefs)}
        functions = {pair.old for pair in self._seen}
        for old in self._old.typedefs:
            new = typedefs.get(old.qualified)
            # A struct or enum was compared above, whatever a typedef calls it.
            if (
                new
                and _innermost(new).kind in TAGGED
                and _key(_innermost(new)) == _key(_innermost(old))
            ):
                continue
            # In debug information, any other may be private.
            if new and _innermost(new).kind != "function" and self._code is None:
                continue
            # Where a `*` moved into the typedef or out of it, its users have compared the function.
            if new and old.bare.kind != new.bare.kind and _innermost(old) in functions:
                continue
            if new and _key(old) not in compared and self._exposures.is_shown(old, new):
                compared.add(_key(old))
                yield Pair(old, new, is_doubtful=True)

    def _walk(self, start: Iterable[Pair]) -> None:
        queue = deque(pair for pair in dict.fromkeys(start) if pair not in self._seen)
        self._seen |= dict.fromkeys(queue)
        while queue:
            pair, differences = queue.popleft(), []
            doubt = "indirect" if pair.is_doubtful else ""
            doubt = self._exposures.doubt if self._exposure(pair) == "doubtful" else doubt
            for result in self._compare(pair):
                if isinstance(result, Difference):
                    differences.append(result._replace(doubt=result.doubt or doubt))
                    continue
                old, new = self._old.defined(result.old), self._new.defined(result.new)
                # Whatever leads to an enum, programs have its values compiled in.
                part = Pair(
                    old,
                    new,
                    result.is_indirect,
                    (bool(doubt) or result.is_doubtful) and not self._is_public(old, new),
                )
                self._parts[pair].append(part)
                if part not in self._seen:
                    self._seen[part] = pair
                    queue.append(part)
            is_settled = any(d.effect in ("break", "undecided") for d in differences)
            if not is_settled and self._has_other_registers(pair):
                differences.append(found("passing-changed", "registers", doubt=doubt))
            user, is_callback = self._seen[pair], pair.old.kind == "function"
            holder = user.new if user and is_callback and not pair.old.name else None
            self._changed += [ChangedType(pair, differences, holder=holder)] if differences else []
            if pair.old.kind != pair.new.kind or self._exposure(pair) in ("foreign", "opaque"):
                continue
            if pair.old.kind == "enum" and self._exposure(pair) == "public":
                markers = list(enums.markers(pair.old, pair.new))
                self._changed += [ChangedType(pair, markers)] if markers else []
            if separate := list(self._beyond_layout(pair, doubt, is_settled)):
                self._changed.append(ChangedType(pair, separate, holder=holder, is_separate=True))

    def _has_other_registers(self, pair: Pair) -> bool:
        old, new = pair.old, pair.new
        if old.kind not in RECORDS or not self._usage.is_passed_by_value(old):
            return False
        is_comparable = (
            old.kind == new.kind and old.size == new.size and old.is_trivial is not False
        )
        return is_comparable and not old.is_foreign and not self._is_passed_alike(old, new)

    def _beyond_layout(self, pair: Pair, doubt: str, is_settled: bool) -> Iterator[Difference]:
        """Yield the differences in qualifiers, enumerators' meanings and base classes.

        `is_settled` says that its layout has a difference that needs a decision anyway.
        """
        old, new = pair.old, pair.new
        if self._code is None or old.is_foreign or not (old.is_defined and new.is_defined):
            return
        yield from qualifiers.compare(old, new, Pair(old, new) in self._exported)
        if old.kind == "enum":
            yield from enums.reused(old, new)
        elif old.kind in RECORDS and not is_settled:
            yield from (d._replace(doubt=d.doubt or doubt) for d in of_derivation(old, new))

    def _is_public(self, old: Type, new: Type) -> bool:
        return old.kind == "enum" and self._exposures.is_shown(old, new)

    def _compare(self, pair: Pair) -> Iterator[Difference | Pair]:
        old, new = pair.old, pair.new
        # The symbol table shows that a function became a variable.
        if old.kind != new.kind or old.kind == "unknown":
            return
        if old.kind == "typedef":
            yield from self._typed(pair)
        elif old.kind == "function":
            is_exported = Pair(old, new) in self._exported
            yield from signatures.compare(old, new, self._values, is_callback=not is_exported)
        elif (exposure := self._exposure(pair)) == "foreign":
            yield from self._foreign(pair)
            yield from self._conventions.of_foreign(old, new)
        elif exposure == "opaque":
            if (
                old.is_defined
                and new.is_defined
                and identity.laid_out(old) != identity.laid_out(new)
            ):
                self.opaque.add(describe(new))
        elif not old.is_defined or not new.is_defined:
            yield from self._undescribed(old, new)
        elif old.kind == "enum":
            yield from enums.compare(old, new, self._new.constants)
        else:
            for result in RecordComparison(old, new, self._values, self._usage).changes():
                if isinstance(result, Difference):
                    result = self._growth.excused(old, new, self._through_getter(old, result))
                yield result
            yield from self._conventions.of_record(old, new)

    def _through_getter(self, record: Type, difference: Difference) -> Difference:
        """Return the difference without its doubt, if a getter exposes the private member.

        An inline function that returns a private member compiles its offset into programs.
        """
        if not self._code or (difference.rule, difference.doubt) != ("member-moved", "private"):
            return difference
        if getter := self._code.getters.get((record.path[-1], str(difference.fact[1]))):
            return difference._replace(doubt="", values={**difference.values, "getter": getter})
        return difference

    def _typed(self, pair: Pair) -> Iterator[Difference | Pair]:
        """Compare a variable or a typedef. A callback's typedef answers for its signature."""
        old, new = pair.old, pair.new
        what = Position("type-changed", "variable" if old.is_variable else "typedef", "its type")
        for result in self._values.changes(what, old.target, new.target, pair.is_indirect):
            if isinstance(result, Pair) and result.old.kind == "function":
                yield from signatures.compare(result.old, result.new, self._values, True)
            else:
                yield result
        if new.alignment and new.alignment > (
            was := old.alignment or old.bare.alignment or old.size
        ):
            now = new.alignment // 8
            yield found("alignment-changed", "attribute", now, old=was // 8, new=now)
        if new.is_read_only and not old.is_read_only:
            yield found("variable-became-const", "read-only")

    def _undescribed(self, old: Type, new: Type) -> Iterator[Difference]:
        if not self._exposures.is_hidden(old, new):
            if self._exposures.may_be_shown(old, new):
                self.undescribed.add(describe(old))
        elif self._is_only_source:
            yield found("type-became-opaque", "hidden")

    def _foreign(self, pair: Pair) -> Iterator[Difference | Pair]:
        """Compare another library's type, as far as our flags or our types in it can change it."""
        old, new = pair.old, pair.new
        after = {field.name: field.type for field in layout.fields(new)}
        kept = [(f.type, after[f.name]) for f in layout.fields(old) if f.name in after]
        if old.is_defined and new.is_defined and old.size != new.size:
            # _TIME_BITS and _FILE_OFFSET_BITS are the choice of whoever builds the library.
            is_widened = any(a.bare.kind == "integer" and a.size != b.size for a, b in kept)
            if not pair.is_indirect or is_widened:
                yield resized(old, new, "foreign" if pair.is_indirect else "")
        for parts in (*kept, *zip(old.arguments, new.arguments, strict=False)):
            was, now = map(_innermost, parts)
            is_same = was.qualified == now.qualified or (was.is_foreign and now.is_foreign)
            if was.kind == now.kind and was.kind in (*TAGGED, "function") and is_same:
                yield from (
                    [Pair(was, now, is_indirect=True)] if self._old.defined(was).is_defined else ()
                )

    def _exposure(self, pair: Pair) -> Exposure:
        if pair.old.kind not in TAGGED:
            return "public"
        exposure = self._exposures.of(pair.old, pair.new, self._usage.is_handed_out(pair.old))
        # Nobody can hold by value what they have never seen.
        return exposure if pair.is_indirect or exposure == "foreign" else "public"

    def _is_opaque(self, record: Type) -> bool:
        return self._exposures.of(record, self._new.named.get(record.qualified, record)) == "opaque"


def _is_compiled_in(pair: Pair) -> bool:
    """Whether a program can meet the change without importing a symbol.

    An enumerator can travel as an int, and a virtual function is called without a symbol.
    """
    old = pair.old
    is_called_by_pointer = old.kind == "function" and pair.is_indirect
    return old.kind == "enum" or is_called_by_pointer or bool(vtables.slots(old))


def _innermost(type_: Type) -> Type:
    inner = type_.bare
    for _ in range(LONGEST_CHAIN):
        if inner.kind not in ("pointer", "array"):
            break
        inner = inner.element
    return inner


def _key(type_: Type) -> object:
    """Return what identifies a type, which a table repeats for each translation unit."""
    return type_.kind, type_.qualified or tuple(type_.enumerators)
