"""Gives each symbol its category, from all the evidence. Every command asks here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from symtool.cxx import names
from symtool.cxx.demangle import Demangler
from symtool.model.build import Export, Library
from symtool.model.changes import Category
from symtool.model.interface import QualifiedName, Use
from symtool.model.names import node_of, without_node
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface import classify, kept
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.interface.declarations import Answer, Declarations, Linkage
from symtool.system.groups import grouped
from symtool.system.text import some

_FOREIGN_INLINE = Judgement("incidental", "another library's inline code", "inline")


class ReleaseExports:
    """One release's binaries of a library, and its headers."""

    def __init__(
        self,
        libraries: Iterable[Library | None],
        headers: Declarations | None,
        provided: Collection[str],
        demangler: Demangler,
    ) -> None:
        self._libraries = [library for library in libraries if library]
        self._headers = headers
        self._provided = provided
        self._demangler = demangler
        self._bound = list(filter(classify.has_vague_linkage, self._libraries))

    def has(self, symbol: str) -> bool:
        return bool(self._exports(symbol, self._libraries))

    def linkage(self, symbol: str) -> Linkage:
        if any(export.binding == "GLOBAL" for export in self._exports(symbol, self._bound)):
            return "strong"
        bindings = {export.binding for export in self._exports(symbol, self._libraries)}
        return "weak" if bindings and "GLOBAL" not in bindings else "unknown"

    def judge(self, symbol: str, by_name: Judgement) -> Judgement:
        """Return the category that the headers give a symbol, or `by_name` if they do not say."""
        demangled = self._demangler(symbol)
        if not self._headers or without_node(symbol) == node_of(symbol):
            return by_name
        entity, linkage = names.entity(demangled), self.linkage(symbol)
        answer = self._settled(symbol)
        if (answer.declared == "public" or answer.is_doubt) and "{lambda(" not in demangled:
            is_for_all = answer.key not in self._headers.interface.for_some_architectures
            return self._judgement(answer, "")._replace(is_for_all_architectures=is_for_all)
        if answer.declared == "inline" and self._is_cxx(symbol):
            return self._judgement(answer, "templinst" if entity.is_template else "inline")
        if by_name.reason:
            return by_name
        if answer.declared == "private" and self._may_be_private(symbol):
            return self._judgement(answer, "private")
        if linkage == "weak" and entity.is_plain_function:
            return Judgement("incidental", "inline code of the library, as it is weak", "inline")
        is_instance = linkage == "weak" and entity.is_function and self._are_its_headers
        is_foreign = is_instance and entity.path[:1] not in self._scopes
        if is_foreign and self._headers.belongs_to_missing_header(entity.path):
            return Judgement("incidental", f"instantiated from {entity.path[0]}", "templinst")
        return by_name

    def why_never_imported(self, symbol: str) -> str:
        """Return the proof that no program built on the headers imports the symbol, or ""."""
        headers, exports = self._headers, self._exports(symbol, self._libraries)
        if not headers or not exports or without_node(symbol) == node_of(symbol):
            return ""
        entity, answer = names.entity(self._demangler(symbol)), self._settled(symbol)
        if answer.key and (answer.declared != "inline" or not self._is_cxx(symbol)):
            return ""
        is_instance = entity.is_template and self.linkage(symbol) == "weak"
        if answer.key or (is_instance and self._are_its_headers and headers.is_foreign(entity)):
            return "each program compiles its own copy"
        if not self._may_be_private(symbol):
            return ""
        is_data = all(export.type == "OBJECT" for export in exports)
        return answer.reason or headers.absence.grounds(entity, False, is_data)

    def is_foreign_inline(self, symbol: str) -> bool:
        """Whether the symbol is a weak function of a scope in which the library defines nothing."""
        entity = names.entity(self._demangler(symbol))
        is_weak = entity.is_plain_function and self.linkage(symbol) == "weak"
        return is_weak and entity.path[:-1] not in self._scopes

    def _judgement(self, answer: Answer, tag: str) -> Judgement:
        assert self._headers
        category: Category = "incidental" if tag else "interface"
        judgement = Judgement(category, answer.reason, tag, "", answer.declared)
        if not answer.key:
            return judgement
        path, line = answer.key[:2]
        header = self._headers.included(path)
        return judgement._replace(header=header, header_line=line, header_path=path)

    def _is_cxx(self, symbol: str) -> bool:
        demangled = self._demangler(symbol)
        return "(" in demangled or "::" in demangled or demangled != symbol

    def _answer(self, symbol: str) -> Answer:
        assert self._headers
        # In C, a weak symbol is an alias or a default, and as deliberate as any other.
        linkage = self.linkage(symbol) if self._is_cxx(symbol) else "unknown"
        return self._headers.answer(names.entity(self._demangler(symbol)), linkage)

    def _settled(self, symbol: str) -> Answer:
        """Return the headers' answer, after asking the compiler if they leave a question open."""
        assert self._headers
        answer = self._answer(symbol)
        if answer.use and answer.key:
            uses = self._uses.get(answer.key.header, frozenset())
            if answer.use in uses and answer.use in self._headers.probe(answer.key.header, uses):
                return answer._replace(declared="inline", reason="a program compiles its own copy")
        return answer

    @cached_property
    def _uses(self) -> Mapping[str, frozenset[Use]]:
        """Group the open questions by header, so that one run of the compiler answers each."""
        uses = defaultdict(set)
        for answer in map(self._answer, self._symbols):
            if answer.use and answer.key:
                uses[answer.key.header].add(answer.use)
        return {header: frozenset(asked) for header, asked in uses.items()}

    @cached_property
    def _scopes(self) -> set[QualifiedName]:
        """Return the classes and namespaces in which the library defines a global symbol."""
        strong = (symbol for symbol in self._symbols if self.linkage(symbol) == "strong")
        paths = (names.entity(self._demangler(symbol)).path for symbol in strong)
        return {(), *(path[:length] for path in paths for length in range(len(path)))}

    @cached_property
    def _symbols(self) -> set[str]:
        symbols = {symbol for library in self._libraries for symbol in library.exports}
        self._demangler.learn(symbols)
        return symbols

    def _may_be_private(self, symbol: str) -> bool:
        """Whether these headers could show the symbol to be private.

        They cannot for an older symbol version, which served older headers, or for a name that a
        dependency such as libc provides too.
        """
        assert self._headers
        name = without_node(symbol)
        is_older = any(symbol in library.hidden for library in self._libraries)
        # An asm label can hold a mangled name.
        is_spelled = name in self._headers.interface.vocabulary.words
        return self._are_its_headers and not (is_older or is_spelled or name in self._provided)

    @cached_property
    def _are_its_headers(self) -> bool:
        demangled = map(self._demangler, self._symbols)
        return bool(self._headers and self._headers.declares_any(demangled))

    def _exports(self, symbol: str, libraries: Sequence[Library]) -> list[Export]:
        is_demangled = not symbol.startswith("_Z") and not without_node(symbol).isidentifier()
        symbols = self._mangled.get(names.plain(symbol), [symbol]) if is_demangled else [symbol]
        return [lib.exports[s] for lib in libraries for s in symbols if s in lib.exports]

    @cached_property
    def _mangled(self) -> Mapping[str, list[str]]:
        return grouped(self._symbols, lambda symbol: names.plain(self._demangler(symbol)))


class Classifier:
    def __init__(
        self,
        soname: str,
        libraries: Mapping[str, Library | None],
        evidence: Evidence,
        demangler: Demangler,
        kept_subjects: Collection[str] = (),
        judgements: dict[str, Judgement] | None = None,
    ) -> None:
        """Take the libraries by architecture, with None for a build log.

        Classifiers that differ only in their reverse dependencies may share `judgements`.
        """
        self._kept = kept_subjects
        self._judgements = {} if judgements is None else judgements
        self._soname = soname
        self._evidence = evidence
        self._demangler = demangler
        needed = (lib for arch in libraries for lib in evidence.needed.get((arch, soname), ()))
        provided = {without_node(s) for lib in needed if evidence.headers for s in lib.exports}
        baselines = (evidence.baseline(arch, soname) for arch in libraries)
        self._new = ReleaseExports(libraries.values(), evidence.headers, provided, demangler)
        self._old = ReleaseExports(baselines, evidence.old_headers, provided, demangler)
        self._lost = evidence.lost.get(soname, ())

    def judge(self, symbol: str) -> Judgement:
        """Return the category of an export, or of the name on a (c++) line."""
        if symbol not in self._judgements:
            self._judgements[symbol] = self._judge_unused(symbol)
        judgement = self._judgements[symbol]
        if importers := self.importers_of(symbol):
            judgement = judgement if judgement.declared == "public" else classify.INTERFACE
            return judgement._replace(reason=f"imported by {some(importers, 3)}")
        return judgement

    def could_pass_for_incidental(self, symbol: str) -> bool:
        """Whether the symbol would look incidental once it is lost and these headers are gone."""
        by_name = classify.judge(symbol, self._demangler(symbol), self._soname)
        return bool(by_name.tag) or self._new.is_foreign_inline(symbol)

    def importers_of(self, symbol: str) -> tuple[str, ...]:
        rdepends = self._evidence.rdepends
        return rdepends.of(symbol, self._soname) if rdepends.importers else ()

    def _judge_unused(self, symbol: str) -> Judgement:
        demangled = self._demangler(symbol)
        is_strong = "strong" in (self._old.linkage(symbol), self._new.linkage(symbol))
        by_name = classify.judge(symbol, demangled, self._soname, is_strong)
        if by_name.family:
            return by_name
        is_old = self._old.has(symbol)
        is_lost = symbol in self._lost or demangled in self._lost or not self._new.has(symbol)
        if is_old and self._evidence.old_headers:
            before = self._old.judge(symbol, by_name)
            if is_lost or not self._evidence.headers:
                return before
            now = self._new.judge(symbol, by_name)
            # Programs that were built with the old headers still import it.
            return before if now.tag and not before.tag else now
        now = self._new.judge(symbol, by_name)
        if not is_lost and not is_old:
            return now
        if self._kept and kept.subject(demangled) in self._kept:
            return Judgement("interface", "a comment in the file keeps it required")
        if is_lost and not now.header and self._old.is_foreign_inline(symbol):
            return by_name if by_name.reason else _FOREIGN_INLINE
        # A function that moved into a header, or out of all of them, looks harmless in the new.
        # Without a baseline, a weak copy on another architecture shows that it comes and goes.
        is_on_demand = (self._old if is_old else self._new).linkage(symbol) == "weak"
        is_plain = names.entity(demangled).is_plain_function
        is_inline = is_on_demand and now.declared == "inline" and (is_plain or not is_old)
        return now if is_inline or not now.tag else by_name
