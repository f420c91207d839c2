"""The text of a release's headers, and which of them seem to include which."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from hashlib import sha256

from symtool.scanner.headers import conditions, text
from symtool.scanner.headers.macros import reachable
from symtool.system import limits, streams
from symtool.system.cache import Cache, digest, file_digest
from symtool.system.errors import os_errors
from symtool.system.groups import grouped

_HEAD_BYTES = 1024
_BINARY = re.compile(rb"(?!\xff\xfe|\xfe\xff)[^\0]*+\0")
# Good enough to order headers by; clang judges the result.
_TYPE = re.compile(
    r"\b(?:struct|class|union|enum)(?:\s++\w++)??\s++(\w++)\s*+[:{]"
    r"|(?:\btypedef\b[^;{}]{0,200}?|\}\s*+)\b(\w++)\s*+;"
)


class Sources:
    def __init__(self, names: Mapping[str, str], cache: Cache) -> None:
        """`names` are by real path, as are all the attributes."""
        data, large = {}, []
        for path, name in names.items():
            with os_errors("read", name), open(path, "rb") as stream:
                is_binary = _BINARY.match(stream.read(_HEAD_BYTES)) and not text.is_header(path, "")
            if os.path.getsize(path) > limits.HEADER_BYTES:
                large.append(path)
            elif not is_binary:
                data[path] = streams.read_file(path, limits.HEADER_BYTES)
        checksums = [(path, sha256(data[path]).digest()) for path in data]
        self.digest = digest(checksums, [(path, file_digest(path)) for path in large])
        self._memo = cache.memo("sources", self.digest)
        # Without its zeros, even a header in UTF-16 shows which names it holds.
        self.texts = self._memo.get(
            "texts", lambda: {path: text.code_in(data[path]).replace("\0", "") for path in data}
        )
        contents = self.texts.values() if large else ()
        included = {os.path.basename(name) for code in contents for name in text.includes(code)}
        # Headers that are past the limit, with the cause. They could declare anything.
        self.oversized = {
            path: f"larger than the limit of {limits.size(limits.HEADER_BYTES)}"
            for path in large
            if text.is_header(path, "") or os.path.basename(path) in included
        }
        # Neither a quote nor a line break can stand in an #include.
        includable = (path for path in self.texts if not re.search(r'["\n\r]', path))
        self.headers = [p for p in includable if text.is_header(p, self.texts[p])]
        self.headers += self.oversized

    def reach(self, headers: Iterable[str], known: Container[str] = ()) -> set[str]:
        """Return these and what they include, under any #if, without going through the `known`."""
        reached = set(headers)
        frontier = list(reached)
        while frontier:
            for path in self.includes.get(frontier.pop(), ()):
                if path not in reached and path not in known:
                    reached.add(path)
                    frontier.append(path)
        return reached

    def including(self, headers: Iterable[str]) -> set[str]:
        """Return these, and the files that include one of them, directly or not."""
        includers = defaultdict(list)
        for path, included in self.includes.items():
            for other in included:
                includers[other].append(path)
        return reachable(headers, includers.__getitem__)

    def outermost(self, headers: Sequence[str]) -> list[str]:
        """Return the umbrella headers first, and leave out the headers that they include."""
        chosen: list[str] = []
        brought: set[str] = set()
        # Among those that include each other, the umbrella names the most.
        for path in sorted(headers, key=lambda p: (-self._breadths[p], -len(self.includes[p]))):
            if path not in brought:
                chosen.append(path)
                brought |= self.reach([path], brought)
        return chosen

    def switches_for(self, paths: Set[str], names: Set[tuple[str, str]]) -> set[str]:
        """The macros that would bring in the lines of these files that mention these names.

        Each name comes after a word that the same file must hold, such as its class, or after "".
        """
        own = sorted(self.texts.keys() & paths) if names else []
        scopes = grouped(names, lambda pair: pair[1])

        def in_file(code: str) -> set[str]:
            words = {"", *text.words(code)}
            held = {n for n in words & scopes.keys() if any(s in words for s, _ in scopes[n])}
            return conditions.switches_for(code, held) if held else set()

        return self._memo.get(
            ("switches", digest(own, sorted(names))),
            lambda: set().union(*(in_file(self.texts[path]) for path in own)),
        )

    @cached_property
    def undefined_annotations(self) -> list[str]:
        texts = self.texts.values()
        return self._memo.get("annotations", lambda: conditions.undefined_annotations(texts))

    @cached_property
    def words(self) -> set[str]:
        return self._memo.get("words", lambda: set(text.words(" ".join(self.texts.values()))))

    @cached_property
    def macros(self) -> set[str]:
        """The names of the macros that they define, under any #if."""
        return {name for code in self.texts.values() for name, *_ in text.DEFINITION.findall(code)}

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Return a digest of each file's code and of what it includes.

        The directory may hold the version, and is left out.
        """
        return self._memo.get("fingerprints", self._fingerprints)

    @cached_property
    def includes(self) -> dict[str, list[str]]:
        """The release's own files that each file includes."""
        return self._memo.get("includes", self._includes)

    @cached_property
    def definers(self) -> dict[str, str]:
        """The only header that seems to define each macro or type, by that name."""
        return self._memo.get("definers", self._definers)

    def _includes(self) -> dict[str, list[str]]:
        meant = text.Includes((*self.texts, *self.oversized)).meant
        return {
            path: [other for include in text.includes(content) for other in meant(include, path)]
            for path, content in self.texts.items()
        }

    def _definers(self) -> dict[str, str]:
        paths = defaultdict(set)
        for path in self.headers:
            code = self.texts.get(path, "")
            macros = (name for name, *_ in text.DEFINITION.findall(code))
            for name in (*macros, *map("".join, _TYPE.findall(code))):
                paths[name].add(path)
        return {name: min(paths[name]) for name in paths if len(paths[name]) == 1}

    def _fingerprints(self) -> dict[str, str]:
        contents = {path: file_digest(path) for path in self.oversized}
        for path, code in self.texts.items():
            contents[path] = digest(text.without_spacing(code))
        return {
            path: digest(
                os.path.basename(path), content, [contents[p] for p in self.includes.get(path, ())]
            )
            for path, content in contents.items()
        }

    @cached_property
    def _breadths(self) -> dict[str, int]:
        """Return how many files each one reaches.

        Sets of bits keep a long chain of includes cheap.
        """
        bits = {path: 1 << index for index, path in enumerate((*self.texts, *self.oversized))}
        order = list(self._innermost_first())
        is_growing = True
        while is_growing:
            is_growing = False
            for path in order:
                before = bits[path]
                for included in self.includes.get(path, ()):
                    bits[path] |= bits[included]
                is_growing = is_growing or bits[path] != before
        return {path: reached.bit_count() for path, reached in bits.items()}

    def _innermost_first(self) -> Iterator[str]:
        seen: set[str] = set()
        stack = [(path, False) for path in self.texts]
        while stack:
            path, is_finished = stack.pop()
            if is_finished:
                yield path
            elif path not in seen:
                seen.add(path)
                stack += [(path, True), *((p, False) for p in self.includes.get(path, ()))]
