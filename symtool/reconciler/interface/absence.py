"""Finds proof that no public header declares a name, even in a part that clang skipped."""

import re
from functools import cache

from symtool.cxx.names import Entity
from symtool.model.interface import Interface

# No real name has a longer piece, and the limit keeps the search linear.
_LONGEST_PIECE = 80
# Programs reach these with no C header: from another language, or through dlsym.
_HEADERLESS = re.compile(
    r"__\w+_MOD_|_D\d|_+(objc|OBJC)_|caml[A-Z]|Java_|JNI_On|PyInit_|luaopen_|R_init_"
    # What c++filt cannot read, such as the vector forms of a function.
    r"|_Z"
)
_FORTRAN = re.compile(r"[a-z]\w*_$")


class Absence:
    def __init__(self, interface: Interface) -> None:
        self._vocabulary = interface.vocabulary
        self._is_complete = not interface.missing
        paths = {declaration.key.path for declaration in interface.declarations}
        paths |= {record.key.path for record in interface.records}
        self._known = {path[:length] for path in paths for length in range(1, len(path) + 1)}
        defined = {record.key.path for record in interface.records if record.is_defined}
        self._opaque = {r.key.path for r in interface.records if r.is_own} - defined
        self._foreign = {r.key.path for r in interface.records if not r.is_own}
        self._may_be_built = cache(self._is_made_of_pieces)

    def grounds(self, entity: Entity, is_weak: bool, is_lost_data: bool = False) -> str:
        """Return the proof that no header declares the entity, or "" if there is doubt."""
        is_on_demand = is_weak and entity.is_function
        # A header that nobody has could declare anything, but not make programs import this.
        if not self._is_complete and not is_on_demand:
            return ""
        path, vocabulary = entity.path, self._vocabulary
        # Each Fortran program defines a common block for itself, so its loss harms none.
        is_headerless = _HEADERLESS.match(entity.signature) or (
            _FORTRAN.match(entity.signature) and not is_lost_data
        )
        if len(path) == 1 and (path[0] in vocabulary.foreign or is_headerless):
            return ""
        for length, part in enumerate(path, 1):
            name = part.removeprefix("~")
            if not name.isidentifier() or (path[: length - 1] in self._foreign and not is_weak):
                break
            if path[:length] in self._opaque and name not in vocabulary.classes:
                return f"no public header defines {name}"
            is_mentioned = path[:length] in self._known or name in vocabulary.words
            if not is_mentioned and not self._may_be_built(name):
                return f"no public header mentions {name}"
        return ""

    def could_begin_a_name(self, start: str) -> bool:
        """Whether macros could build a name that begins so."""
        pieces, rests = self._vocabulary.pieces, [start[end:] for end in self._ends(start)]
        return bool(self._vocabulary.stems) or any(p.startswith(r) for r in rests for p in pieces)

    def _is_made_of_pieces(self, name: str) -> bool:
        for stem in self._vocabulary.stems:
            is_infix = "_" in (stem[0], stem[-1])
            if name.startswith(stem) or name.endswith(stem) or (is_infix and stem in name):
                return True
        return len(name) in self._ends(name)

    def _ends(self, name: str) -> set[int]:
        """Return the length of each prefix of `name` that macros could paste together."""
        pieces, ends = self._vocabulary.pieces, {0}
        for start in range(len(name)) if pieces else ():
            if start in ends:
                lengths = range(1, min(_LONGEST_PIECE, len(name) - start) + 1)
                ends.update(start + n for n in lengths if name[start : start + n] in pieces)
                ends.update([start + 1] if name[start].isdigit() else ())
        return ends
