"""Compares each pair of types once, and follows each finding back to the symbols that reach it."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from symtool.model.causes import EFFECTS, Cause, TypeChanges, identify
from symtool.model.names import without_node
from symtool.reconciler.types import enums, layout, signatures, vtables
from symtool.reconciler.types.conventions import Conventions
from symtool.reconciler.types.exposure import Exposures, PublicHeaders, is_foreign
from symtool.reconciler.types.findings import Finding, Pair, describe, shape
from symtool.reconciler.types.records import RecordComparison
from symtool.reconciler.types.usage import Usage
from symtool.reconciler.types.values import Values
from symtool.scanner.corpus import LONGEST_CHAIN, RECORDS, Corpus, Type
from symtool.system.text import counted

_FINDINGS_SHOWN = 3


class TypeComparison:
    def __init__(
        self,
        corpora: tuple[Corpus, Corpus],
        headers: tuple[PublicHeaders, PublicHeaders],
        symbols: Mapping[str, str],
        classes: Mapping[str, str],
    ) -> None:
        """`symbols` gives the old name of each new one. `classes` gives each vtable's class."""
        old, new = self._old, self._new = corpora
        self._roots = {
            symbol: Pair(old.declarations[former], new.declarations[symbol])
            for symbol, former in symbols.items()
            if former in old.declarations and symbol in new.declarations
        }
        self._symbols = {pair: symbol for symbol, pair in sorted(self._roots.items())}
        self._exposures = Exposures(corpora, headers)
        self._usage = Usage((pair.old for pair in self._roots.values()), self._is_opaque)
        self._values = Values(new, self._exposures)
        self._conventions = Conventions(self._exposures, self._usage, old.pointer_size)
        self._users: dict[Pair, list[Pair]] = defaultdict(list)
        self._seen: set[Pair] = set()
        self._causes: dict[Pair, Cause] = {}
        # The names of the opaque types that changed, and of the public ones without a layout.
        self.opaque: set[str] = set()
        self.undescribed: set[str] = set()
        # c++filt and libabigail space template arguments differently.
        before, after = ({n.replace(" ", ""): t for n, t in c.named.items()} for c in corpora)
        for symbol, spaced in classes.items():
            if (name := spaced.replace(" ", "")) in before and name in after:
                self._roots[symbol] = Pair(before[name], after[name], is_indirect=True)
        self._walk(self._roots.values())
        self._walk(list(self._unreached()))

    def changes(self) -> TypeChanges:
        grouped: dict[object, list[Pair]] = defaultdict(list)
        for pair, cause in self._causes.items():
            # The instances of a template change together.
            is_instance = "<" in pair.old.qualified and cause.effect != "extension"
            grouped[pair.old.path if is_instance else cause.id].append(pair)
        by_root: dict[Pair, list[Cause]] = defaultdict(list)
        roots, unreached = set(self._roots.values()), []
        for pairs in grouped.values():
            cause = _merged([self._causes[pair] for pair in pairs])
            reached = self._reaching(pairs) & roots
            for root in reached:
                by_root[root].append(cause)
            if not reached and cause.effect != "extension":
                unreached.append(cause)
        by_symbol = {s: tuple(by_root[root]) for s, root in self._roots.items() if root in by_root}
        return TypeChanges(by_symbol, tuple(unreached))

    def _reaching(self, pairs: list[Pair]) -> set[Pair]:
        reached, pending = set(pairs), list(pairs)
        while pending:
            users = set(self._users.get(pending.pop(), ())) - reached
            reached |= users
            pending += users
        return reached

    def _unreached(self) -> Iterator[Pair]:
        """Public types that no export names: they travel as an int or a void pointer."""
        compared = {_identity(pair.old) for pair in self._seen}
        enumerations = {
            (found.scope, name): found for found in self._new.tagged for name in found.enumerators
        }
        for old in self._old.tagged:
            heirs = (enumerations.get((old.scope, name)) for name in old.enumerators)
            new = self._new.named.get(old.qualified) or next(filter(None, heirs), None)
            if new and old.kind == new.kind and _identity(old) not in compared:
                compared.add(_identity(old))
                old = self._old.named.get(old.qualified, old)
                if self._exposures.is_shown(old, new):
                    yield Pair(old, new, is_indirect=True, is_doubtful=old.kind != "enum")

    def _walk(self, start: Iterable[Pair]) -> None:
        queue = deque(pair for pair in dict.fromkeys(start) if pair not in self._seen)
        self._seen.update(queue)
        while queue:
            pair, findings = queue.popleft(), []
            is_doubtful = pair.is_doubtful or self._exposure(pair) == "doubtful"
            for result in self._compare(pair):
                if isinstance(result, Finding):
                    findings.append(result)
                    continue
                part = result._replace(is_doubtful=is_doubtful)
                self._users[part].append(pair)
                if part not in self._seen:
                    self._seen.add(part)
                    queue.append(part)
            if findings:
                cause = _cause(pair, findings)
                is_unsure = is_doubtful and cause.effect == "break"
                self._causes[pair] = replace(cause, effect="undecided") if is_unsure else cause

    def _compare(self, pair: Pair) -> Iterator[Finding | Pair]:
        old, new = pair.old, pair.new
        if old.kind != new.kind:
            # The symbol table shows that a function became a variable.
            return
        if old.kind == "typedef":
            what = "its type " if old.is_variable else ""
            yield from self._typed(what, old.target, new.target, pair.is_indirect)
        elif old.kind == "function":
            symbol = self._symbols.get(pair._replace(is_doubtful=False))
            yield from signatures.compare(old, new, self._values, is_callback=not symbol)
            if symbol:
                yield from self._conventions.of_function(without_node(symbol), old, new)
        elif (exposure := self._exposure(pair)) == "foreign":
            yield from _foreign(pair)
        elif exposure == "opaque":
            if old.is_defined and new.is_defined and _digested(old) != _digested(new):
                self.opaque.add(describe(new))
        elif not old.is_defined or not new.is_defined:
            if self._exposures.is_shown(old, new):
                self.undescribed.add(describe(old))
        elif old.kind == "enum":
            yield from enums.compare(old, new)
        else:
            yield from RecordComparison(old, new, self._values, self._usage).changes()
            yield from self._conventions.of_record(old, new)

    def _typed(
        self, what: str, old: Type, new: Type, is_indirect: bool
    ) -> Iterator[Finding | Pair]:
        """A callback's typedef answers for its signature."""
        for result in self._values.changes(what, old, new, is_indirect):
            if isinstance(result, Pair) and result.old.kind == "function":
                yield from signatures.compare(result.old, result.new, self._values, True)
            else:
                yield result

    def _exposure(self, pair: Pair) -> str:
        if pair.old.kind not in (*RECORDS, "enum"):
            return "public"
        found = self._exposures.of(pair.old, pair.new, self._usage.is_handed_out(pair.old))
        # Nobody can hold by value what they have never seen.
        return found if pair.is_indirect or found == "foreign" else "public"

    def _is_opaque(self, record: Type) -> bool:
        return self._exposures.of(record, self._new.named.get(record.qualified, record)) == "opaque"


def _foreign(pair: Pair) -> Iterator[Finding | Pair]:
    """Another library's type is its owner's concern, but for our flags and our types in it."""
    old, new = pair.old, pair.new
    after = {field.name: field.type for field in layout.fields(new)}
    kept = [(f.type, after[f.name]) for f in layout.fields(old) if f.name in after]
    if old.is_defined and new.is_defined and old.size != new.size:
        text = f"changed size from {old.size // 8} to {new.size // 8} bytes"
        # _TIME_BITS and _FILE_OFFSET_BITS are the choice of whoever builds the library.
        is_widened = any(a.bare.kind == "integer" and a.size != b.size for a, b in kept)
        if not pair.is_indirect or is_widened:
            yield Finding("undecided" if pair.is_indirect else "break", text)
    for one, other in kept:
        one, other = _innermost(one), _innermost(other)
        if one.kind == other.kind and one.kind in (*RECORDS, "enum"):
            is_same = one.qualified == other.qualified or (is_foreign(one) and is_foreign(other))
            yield from [Pair(one, other, is_indirect=True)] if is_same else ()


def _innermost(type_: Type) -> Type:
    found = type_.bare
    for _ in range(LONGEST_CHAIN):
        if found.kind not in ("pointer", "array"):
            break
        found = found.element
    return found


def _cause(pair: Pair, findings: list[Finding]) -> Cause:
    old, new = pair.old, pair.new
    effect = min((finding.effect for finding in findings), key=EFFECTS.index)
    texts = list(dict.fromkeys(finding.text for finding in findings if finding.effect == effect))
    more = len(texts) - _FINDINGS_SHOWN
    said = ", ".join(texts[:_FINDINGS_SHOWN]) + (f" and {more} more" if more > 0 else "")
    is_placed = new.file and new.line and effect != "extension"
    place = f" ({os.path.basename(new.file)}:{new.line})" if is_placed else ""
    # What only the headers show is in no digest of the debug information.
    unseen = sorted(finding.text for finding in findings if finding.is_from_headers)
    identity = identify("::".join(old.path), _digested(old), _digested(new), unseen)
    return Cause(effect, f"{_subject(old)} {said}{place}", identity)


def _merged(causes: list[Cause]) -> Cause:
    first = min(
        causes, key=lambda cause: (EFFECTS.index(cause.effect), len(cause.text), cause.text)
    )
    ids = sorted({cause.id for cause in causes})
    if len(ids) == 1:
        return first
    others = counted(len(ids) - 1, "more instance")
    return Cause(first.effect, f"{first.text}, with {others} of its template", identify(ids))


def _subject(type_: Type) -> str:
    if type_.kind == "function":
        return f"{type_.qualified}()" if type_.name else f"the callback {describe(type_)}"
    return type_.qualified if type_.kind == "typedef" else describe(type_)


def _digested(type_: Type) -> object:
    """All that a comparison looks at, short of the named types that are compared by themselves."""
    if type_.kind == "enum":
        return type_.size, sorted(type_.enumerators.items())
    if type_.kind not in RECORDS:
        return shape(type_)
    members = [(f.name, f.offset, f.type.size, shape(f.type)) for f in layout.fields(type_)]
    slots = sorted((slot, method.mangled) for slot, method in vtables.slots(type_).items())
    return type_.size, members, slots, [(shape(b.type), b.is_virtual) for b in type_.bases]


def _identity(type_: Type) -> object:
    """libabigail repeats a type for each source file."""
    return type_.kind, type_.qualified or tuple(type_.enumerators)
