"""Names and places declarations as debug information does."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from symtool.model.types import Type
from symtool.scanner.headers.libclang import Cursor, CursorKind, LibClang

_TEMPLATES = {CursorKind.CLASS_TEMPLATE, CursorKind.PARTIAL_SPECIALISATION}
_CLASSES = {CursorKind.STRUCT, CursorKind.UNION, CursorKind.CLASS}
# How a USR ends for a type that has only a typedef's name.
_NAMED_BY_TYPEDEF = re.compile(r"@[SUE]A@(\w+)$")


class TagName(NamedTuple):
    """The name of a struct, union or enum."""

    name: str = ""
    is_tag: bool = False
    # clang's key for it, which is the same in every parse.
    usr: str = ""


class Naming:
    def __init__(self, clang: LibClang, headers: Mapping[str, str]) -> None:
        """`headers` are the library's own, with the names that reports give them."""
        self._clang = clang
        self._headers = headers
        self._scopes: dict[int, tuple[str, ...]] = {}

    def named(self, type_: Type, name: str, cursor: Cursor) -> Type:
        path, type_.line = self._clang.place(self._clang.getCursorLocation(cursor))
        type_.file, type_.is_foreign = self._headers.get(path, path), path not in self._headers
        type_.name, type_.scope = name, self._scope(cursor)
        return type_

    def of_tag(self, cursor: Cursor) -> TagName:
        clang = self._clang
        if clang.Cursor_isAnonymous(cursor):
            return TagName()
        usr = clang.text(clang.getCursorUSR(cursor))
        if by_typedef := _NAMED_BY_TYPEDEF.search(usr):
            return TagName(by_typedef[1], False, usr)
        return TagName(clang.text(clang.getCursorDisplayName(cursor)), True, usr)

    def is_in_template(self, cursor: Cursor) -> bool:
        """Whether it is a member of a template, even one that is defined outside it."""
        parent = self._clang.getCursorSemanticParent(cursor)
        return self.is_in_template(parent) if parent.kind in _CLASSES else parent.kind in _TEMPLATES

    def _scope(self, cursor: Cursor) -> tuple[str, ...]:
        parent = self._clang.getCursorSemanticParent(cursor)
        if not self._clang.isDeclaration(parent.kind):
            return ()
        if parent.data[0] not in self._scopes:
            name = self.of_tag(parent).name if parent.kind in _CLASSES else ""
            if parent.kind == CursorKind.NAMESPACE or parent.kind in _TEMPLATES:
                name = self._clang.spelling(parent)
            self._scopes[parent.data[0]] = (*self._scope(parent), *filter(None, [name]))
        return self._scopes[parent.data[0]]
