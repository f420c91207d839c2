"""Finds a program that imports a lost symbol, or the reason why there can be none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice

from symtool.cxx import names, uses
from symtool.cxx.demangle import Demangler
from symtool.cxx.names import Entity
from symtool.evidence.readings import Headers
from symtool.model.interface import Declaration, Objects, joined
from symtool.model.names import without_node
from symtool.model.witness import Witness
from symtool.reconciler.interface.access import Access
from symtool.reconciler.interface.classifier import ReleaseExports
from symtool.scanner.headers import probing, text
from symtool.scanner.headers.branches import Branches
from symtool.scanner.headers.platforms import for_other_platforms
from symtool.scanner.headers.units import merged
from symtool.system import programs, workers

_MOST_CALLERS = 8
_UNKNOWN = Witness("unknown")
# No code: a string, an included file's name, and a word among a macro's keywords, as in (READ x).
_PROSE = re.compile(
    r'"(?:[^"\\\n]|\\.)*"|#[ \t]*include[ \t]*<.*|(?<= )[A-Z]{4,} \w+(?= [A-Z]{4,}\b|\))'
)
_OWN_COPY = "each program compiles its own copy"
# Under it, a program imports a constexpr member that no header defines again.
_BEFORE_CXX17 = "gnu++14"
# By symbol, the uses that may need it.
_Uses = dict[str, list[str]]


class Losses:
    def __init__(self, old: Headers, symbols: Sequence[str], arch: str) -> None:
        self._old = old
        self._reading = old.on(arch)
        self._declarations = old.declarations
        self._demangler = Demangler(in_full=True)
        self._demangler.learn(symbols)
        self._entities = {symbol: names.entity(self._demangler(symbol)) for symbol in symbols}
        self._release = ReleaseExports(old.libraries, self._declarations, (), self._demangler)
        self._mentions = cache(self._count_mentions)

    def witnesses(self) -> dict[str, Witness]:
        found = {symbol: self._without_compiling(symbol) for symbol in self._entities}
        batches: dict[str, _Uses] = defaultdict(dict)
        for symbol in (symbol for symbol in found if not found[symbol]):
            for header, pieces in self._uses(symbol).items():
                batches[header][symbol] = pieces
        # A header that cannot share a program then gets its own.
        for groups in (probing.groups(self._reading, batches), [(header,) for header in batches]):
            asked = [(group, _joined(map(batches.__getitem__, group))) for group in groups]
            answers = workers.in_threads(self._compile, asked, self._old.options.jobs)
            for group, answer in zip(groups, answers, strict=True):
                for symbol, witness in answer.items():
                    earlier = found[symbol]
                    if not earlier or (earlier.status != "proved" and witness != _UNKNOWN):
                        found[symbol] = witness
                    for header in group:
                        batches[header].pop(symbol, None)
        return {symbol: witness or _UNKNOWN for symbol, witness in found.items()}

    def _without_compiling(self, symbol: str) -> Witness | None:
        entity, name = self._entities[symbol], without_node(symbol)
        if any(symbol in library.hidden for library in self._old.libraries):
            return Witness("unknown", reason="only programs older than these headers import it")
        if reason := self._release.why_never_imported(symbol):
            return self._ruled_out(reason)
        if self._is_private(entity) and self._is_out_of_reach(entity, name):
            return self._ruled_out("it is private, and no code in the headers uses it")
        if self._is_constructor(entity) and not self._access.is_used(name):
            match self._access.unmakeable(entity):
                case "", _:
                    return None
                case kept, False:
                    return self._ruled_out(f"no program can make a {kept}")
                case kept, True:
                    reason = f"a program can only pass null for {kept}"
                    if self._access.is_left_to_derived_classes(name) and self._has_other(entity):
                        return self._ruled_out(reason)
                    return Witness("unknown", reason=reason)
        return None

    def _is_out_of_reach(self, entity: Entity, name: str) -> bool:
        if self._access.is_only_dispatched(name):
            return not self._may_be_made(entity)
        return self._access.is_out_of_reach(name)

    def _may_be_made(self, member: Entity) -> bool:
        """Whether a program can make an object of its class from nothing, or from another."""
        headers = self._declarations.headers_of(member)
        pieces = uses.implicit_constructors(names.split(member.signature).scope)
        with suppress(programs.Timeout):
            for opening in probing.openings(self._reading, headers[0]) if headers else ():
                results = probing.compiled(self._reading, opening, pieces)
                if results and results[0]:
                    return any(results[1:])
        return True

    def _has_other(self, constructor: Entity) -> bool:
        """Whether programs have a constructor that they can call without passing null."""
        forms = self._declarations.named(constructor.path)
        others = [
            d.symbols[0]
            for d in forms
            # An inline one may be deleted.
            if d.symbols and not (d.is_private or d.is_copy or d.is_inline)
        ]
        self._demangler.learn(others)
        return any(not self._access.unmakeable(names.entity(self._demangler(s)))[0] for s in others)

    def _ruled_out(self, reason: str) -> Witness:
        if unread := self._unread:
            return Witness("unknown", reason=f"{reason}, but {unread[0]} was not read")
        return Witness("ruled-out", reason=reason)

    @cached_property
    def _unread(self) -> list[str]:
        reading = self._reading
        paths = reading.causes.keys() - for_other_platforms(reading)
        return sorted(map(reading.parser.included, paths))

    def _is_private(self, entity: Entity) -> bool:
        return any(declaration.is_private for declaration in self._declarations.named(entity.path))

    def _is_constructor(self, entity: Entity) -> bool:
        path = entity.path
        return len(path) > 1 and path[-1] == path[-2] and bool(entity.parameters)

    def _uses(self, symbol: str) -> _Uses:
        """Return the pieces of code that may need the symbol, by the header to include."""
        entity, declarations = self._entities[symbol], self._declarations
        targets = [(header, entity) for header in declarations.headers_of(entity)]
        if self._is_private(entity) and self._access.is_private(without_node(symbol)):
            targets = []
        inner: list[Declaration] = []
        if entity.is_of_type:
            members = declarations.named((*entity.path, entity.path[-1]))
            inner = [member for member in members if member.is_inline and member.symbols]
        elif self._is_private(entity) or self._is_constructor(entity):
            callers = self._access.callers(without_node(symbol))
            inner = list(islice((d for d in callers if not d.is_private), _MOST_CALLERS))
        self._demangler.learn(declaration.symbols[0] for declaration in inner)
        targets += ((d.key.header, names.entity(self._demangler(d.symbols[0]))) for d in inner)
        by_header: _Uses = defaultdict(list)
        for header, target in targets:
            by_header[header] += uses.of(target, declarations.is_member(target))
        return {header: pieces for header, pieces in by_header.items() if pieces}

    def _compile(self, batch: tuple[tuple[str, ...], _Uses]) -> dict[str, Witness]:
        """Return a witness for each symbol, unless it needs a program with fewer headers."""
        headers, pending = batch
        openings = probing.openings(self._reading, *headers) if pending else []
        found: dict[str, Witness] = {}
        with suppress(programs.Timeout):
            for number, opening in enumerate(openings):
                pieces = sorted({piece for each in pending.values() for piece in each})
                if (results := probing.compiled(self._reading, opening, pieces)) is None:
                    continue
                found |= dict.fromkeys(pending, _UNKNOWN)
                needs = {piece: n for piece, n in zip(pieces, results, strict=True) if n}
                in_older = {}
                for symbol in list(pending):
                    name, own = without_node(symbol), [p for p in pending[symbol] if p in needs]
                    importing = (p for p in own if name in needs[p].undefined)
                    if piece := next((p for p in importing if self._links(needs[p])), None):
                        program = probing.program(self._reading, opening, piece)
                        found[symbol] = Witness("proved", program, "a program can import it")
                    elif piece := next((p for p in own if name in needs[p].defined), None):
                        if len(headers) > 1:
                            # Another header may hold the definition.
                            del found[symbol]
                        elif not number and self._is_always_defined(symbol, opening, piece):
                            found[symbol] = self._ruled_out(_OWN_COPY)
                        elif self._is_deliberate_variable(symbol):
                            in_older[symbol] = piece
                    else:
                        continue
                    del pending[symbol]
                found |= self._proved_before_cxx17(opening, in_older)
                if not pending:
                    break
        return found

    def _is_deliberate_variable(self, symbol: str) -> bool:
        """Whether it is a variable that is not weak. A weak one is exported by chance."""
        entity = self._entities[symbol]
        is_variable = entity.parameters is None and not entity.is_of_type
        return is_variable and self._release.linkage(symbol) != "weak"

    def _proved_before_cxx17(
        self, opening: probing.Opening, pieces: Mapping[str, str]
    ) -> dict[str, Witness]:
        """Return a witness for each symbol that a program in C++14 imports.

        `pieces` are by the symbol that each defines for itself under the opening's standard.
        """
        if not pieces or not opening.is_cxx:
            return {}
        older = opening._replace(standard=_BEFORE_CXX17)
        results = probing.compiled(self._reading, older, list(pieces.values())) or ()
        reason = "a program in C++14 can import it"
        return {
            symbol: Witness("proved", probing.program(self._reading, older, piece), reason)
            for (symbol, piece), needs in zip(pieces.items(), results, strict=False)
            if needs and without_node(symbol) in needs.undefined and self._links(needs)
        }

    def _links(self, needs: probing.Needs) -> bool:
        """Whether the previous release exports all of its own that the program needs."""
        lacking = needs.undefined - self._exported
        demangler = Demangler()
        demangler.learn(lacking)
        return not any(self._declarations.is_own(names.entity(demangler(s))) for s in lacking)

    @cached_property
    def _exported(self) -> set[str]:
        libraries = self._old.libraries
        return {without_node(s) for lib in libraries for s in lib.exports.keys() - lib.hidden}

    def _is_always_defined(self, symbol: str, opening: probing.Opening, piece: str) -> bool:
        """Whether that piece defines it under any option that a program may choose."""
        entity, declarations = self._entities[symbol], self._declarations
        if self._release.linkage(symbol) != "weak" or declarations.imports.may_be_imported(entity):
            return False
        forms = declarations.named(entity.path)
        if entity.is_of_type or len({form.key.header for form in forms}) != 1:
            return False
        if entity.parameters is not None:
            templates = [form for form in forms if form.is_template]
            return bool(templates) and self._keep_their_bodies(templates, opening)
        if any(form.key in declarations.interface.conditional for form in forms):
            return False
        older = probing.compiled(self._reading, opening._replace(standard=_BEFORE_CXX17), [piece])
        return not any(needs and without_node(symbol) in needs.undefined for needs in older or ())

    def _keep_their_bodies(self, templates: list[Declaration], opening: probing.Opening) -> bool:
        """Whether each macro that would hide one makes the headers unusable."""
        macros = set()
        for template in templates:
            body, (header, line, *_) = template.body, template.key
            if not body or body.header != header or body.macros:
                return False
            at = self._branches.at
            tests = at(header, body.line).conditions - at(header, line).conditions
            # Only `#ifndef M` is sure to be turned off by defining M.
            switches = [re.fullmatch(r"!defined ([A-Za-z]\w*)", str(test)) for test in tests]
            if not all(switches):
                return False
            macros |= {switch[1] for switch in switches if switch}
        return all(
            probing.compiled(self._reading, opening, [], [f"-D{macro}"]) is None for macro in macros
        )

    @cached_property
    def _texts(self) -> dict[str, str]:
        reading = self._reading
        return {reading.files.names[path]: code for path, code in reading.sources.texts.items()}

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self._texts)

    @cached_property
    def _access(self) -> Access:
        """Parse the headers once more, to follow the references in their code."""
        parser = self._reading.parser
        paths = (entity.path[-2:] for entity in self._entities.values())
        traced = frozenset(name.removeprefix("~") for path in paths for name in path)
        jobs = (parser.job(unit)._replace(traced=traced) for unit, _ in self._reading.units)
        parses = [parser.run(job._replace(bodies=True), lambda _: False) for job in jobs]
        # A unit that fails may hold the only caller.
        parses = [] if any(parse.failure for parse in parses) else parses
        references = joined(parse.packed.value.references for parse in parses)
        # Nothing is known of the code in a file that has an error, or that no header includes.
        units = zip(self._reading.units, parses, strict=False)
        read = {p for (unit, _), parse in units for p in parse.files - unit.faults(parse).keys()}
        left = (code for path, code in self._reading.sources.texts.items() if path not in read)
        objects = references.objects.joined(Objects(hidden=frozenset(text.words(" ".join(left)))))
        references = references._replace(objects=objects)
        declarations = list(merged(parses).values())
        return Access(self._declarations.interface, declarations, references, self._mentions)

    def _count_mentions(self, word: str) -> Mapping[str, int]:
        holders = {header: code for header, code in self._texts.items() if word in code}
        counts = {h: text.words(_PROSE.sub("", code)).count(word) for h, code in holders.items()}
        return +Counter(counts)


def _joined(batches: Iterable[_Uses]) -> _Uses:
    all_uses: _Uses = {}
    for symbol, pieces in (use for batch in batches for use in batch.items()):
        all_uses.setdefault(symbol, []).extend(pieces)
    return all_uses
