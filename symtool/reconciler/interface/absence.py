"""Positive grounds that no public header declares a name, under any #if, read by clang or not."""

from symtool.cxx.names import Entity
from symtool.model.interface import Interface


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
        # Fortran is blind to case, and its compilers append underscores.
        self._folded = {word.lower() for word in interface.vocabulary.words}

    def grounds(self, entity: Entity, is_weak: bool) -> str:
        """Empty where there is doubt."""
        # A header that nobody has could declare anything, but would not make users import this.
        if not self._is_complete and not (is_weak and entity.is_function):
            return ""
        path = entity.path
        for length, part in enumerate(path, 1):
            name = part.removeprefix("~")
            if not name.isidentifier() or (path[: length - 1] in self._foreign and not is_weak):
                break
            if path[:length] in self._opaque and name not in self._vocabulary.classes:
                return f"no public header defines {name}"
            if path[:length] not in self._known and not self._is_mentioned(name):
                return f"no public header mentions {name}"
        return ""

    def _is_mentioned(self, name: str) -> bool:
        if name in self._vocabulary.words:
            return True
        if name.endswith("_") and name.rstrip("_").lower() in self._folded:
            return True
        return bool(self._vocabulary.fragments) and self._may_be_pasted(name)

    def _may_be_pasted(self, name: str) -> bool:
        """Whether ## could make it of two or three pieces that the headers hold."""
        words, fragments = self._vocabulary.words, self._vocabulary.fragments
        starts = [
            end for end in range(1, len(name)) if name[:end] in words or name[:end] in fragments
        ]
        for end in starts:
            for cut in range(end, len(name)):
                first, middle, last = name[:end], name[end:cut], name[cut:]
                pieces = [piece for piece in (first, middle, last) if piece]
                is_spelled = all(p in words or p in fragments or p.isdigit() for p in pieces)
                if is_spelled and any(piece in fragments for piece in pieces):
                    return True
        return False
