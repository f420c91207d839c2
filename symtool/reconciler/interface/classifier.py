"""Gives each symbol its category, from all the evidence. Every command asks here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from symtool.cxx import names
from symtool.cxx.demangle import Demangler
from symtool.model.build import Export, Library
from symtool.model.changes import Category
from symtool.model.names import node_of, without_node
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface import classify
from symtool.reconciler.interface.classify import Judgement

if TYPE_CHECKING:
    from symtool.reconciler.interface.declarations import Answer, Declarations, Linkage


class _Release:
    """One release's binaries of a library, and its headers."""

    def __init__(
        self,
        libraries: Iterable[Library | None],
        headers: "Declarations | None",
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

    def linkage(self, symbol: str) -> "Linkage":
        if any(export.binding == "GLOBAL" for export in self._exports(symbol, self._bound)):
            return "strong"
        bindings = {export.binding for export in self._exports(symbol, self._libraries)}
        return "weak" if bindings and "GLOBAL" not in bindings else "unknown"

    def judge(self, symbol: str, by_name: Judgement) -> Judgement:
        """What the headers make of a symbol; `by_name` where they do not say."""
        demangled = self._demangler(symbol)
        if not self._headers or without_node(symbol) == node_of(symbol):
            return by_name
        entity, linkage = names.entity(demangled), self.linkage(symbol)
        is_cxx = "(" in demangled or "::" in demangled or demangled != symbol
        # In C, a weak symbol is an alias or a default, and as deliberate as any other.
        answer = self._headers.answer(entity, linkage if is_cxx else "unknown")
        if answer.declared == "public" and "{lambda(" not in demangled:
            return _judgement(answer, "")
        if answer.declared == "inline" and is_cxx:
            return _judgement(answer, "templinst" if entity.is_template else "inline")
        if by_name.reason:
            return by_name
        if answer.declared == "private" and self._may_be_private(symbol):
            return _judgement(answer, "private")
        if linkage == "weak" and entity.is_plain_function:
            return Judgement("incidental", "weak, so inline in the library's own code", "inline")
        is_instance = linkage == "weak" and entity.is_function and self._are_its_headers
        if is_instance and self._headers.belongs_to_missing_header(entity.path):
            return Judgement("incidental", f"instantiated from {entity.path[0]}", "templinst")
        return _judgement(answer, "") if answer.declared is None else by_name

    def _may_be_private(self, symbol: str) -> bool:
        """An older version served older headers, and a name of libc's serves libc's."""
        is_older = any(symbol in library.hidden for library in self._libraries)
        return self._are_its_headers and not is_older and without_node(symbol) not in self._provided

    @cached_property
    def _are_its_headers(self) -> bool:
        exports = [symbol for library in self._libraries for symbol in library.exports]
        self._demangler.learn(exports)
        return bool(self._headers and self._headers.declares_any(map(self._demangler, exports)))

    def _exports(self, symbol: str, libraries: Sequence[Library]) -> list[Export]:
        is_demangled = not symbol.startswith("_Z") and not without_node(symbol).isidentifier()
        symbols = self._mangled.get(names.plain(symbol), [symbol]) if is_demangled else [symbol]
        return [lib.exports[s] for lib in libraries for s in symbols if s in lib.exports]

    @cached_property
    def _mangled(self) -> Mapping[str, list[str]]:
        exports = {symbol for library in self._libraries for symbol in library.exports}
        self._demangler.learn(exports)
        found: dict[str, list[str]] = {}
        for symbol in exports:
            found.setdefault(names.plain(self._demangler(symbol)), []).append(symbol)
        return found


class Classifier:
    def __init__(
        self,
        soname: str,
        libraries: Mapping[str, Library | None],
        evidence: Evidence,
        demangler: Demangler,
    ) -> None:
        """`libraries` are by architecture; a log has None."""
        self._soname = soname
        self._evidence = evidence
        self._demangler = demangler
        needed = (lib for arch in libraries for lib in evidence.needed.get((arch, soname), ()))
        provided = {without_node(s) for lib in needed if evidence.headers for s in lib.exports}
        baselines = (evidence.baseline(arch, soname) for arch in libraries)
        self._new = _Release(libraries.values(), evidence.headers, provided, demangler)
        self._old = _Release(baselines, evidence.old_headers, provided, demangler)
        self._lost = evidence.lost.get(soname, ())

    def judge(self, symbol: str) -> Judgement:
        """`symbol` is an export, or the name on a (c++) line."""
        found = self._judge_unused(symbol)
        if users := self.users(symbol):
            others = f" and {len(users) - 3} more" if len(users) > 3 else ""
            found = found if found.declared == "public" else classify.INTERFACE
            return found._replace(reason=f"imported by {', '.join(users[:3])}{others}")
        return found

    def users(self, symbol: str) -> tuple[str, ...]:
        users = self._evidence.users
        return users.of(symbol, self._soname) if users.importers else ()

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
        if not now.tag or not (is_lost or is_old):
            return now
        # A function that moved into a header, or out of all of them, looks harmless in the new.
        was_inline = (
            self._old.linkage(symbol) == "weak" and names.entity(demangled).is_plain_function
        )
        return now if was_inline and now.declared == "inline" else by_name


def _judgement(answer: "Answer", tag: str) -> Judgement:
    header, line = answer.key[:2] if answer.key else (None, None)
    category: Category = "incidental" if tag else "interface"
    return Judgement(category, answer.reason, tag, "", answer.declared, header, line)
