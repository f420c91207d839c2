"""Collects who, in a library's own headers, refers to what. It runs in the worker."""

from collections import Counter, defaultdict
from ctypes import c_void_p

from symtool.model.interface import Friends, Place, References
from symtool.scanner.headers import libclang, text
from symtool.scanner.headers.bodies import source_at
from symtool.scanner.headers.job import Job
from symtool.scanner.headers.libclang import Cursor, CursorKind, LibClang
from symtool.scanner.headers.objects import objects_in

_TEMPLATES = {
    *(CursorKind.FUNCTION_TEMPLATE, CursorKind.CLASS_TEMPLATE, CursorKind.PARTIAL_SPECIALISATION)
}
_CLASSES = {CursorKind.STRUCT, CursorKind.UNION, CursorKind.CLASS}
_FUNCTIONS = {
    *(CursorKind.FUNCTION, CursorKind.METHOD, CursorKind.CONVERSION),
    *(CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR),
}
_SYMBOLS = {*_FUNCTIONS, CursorKind.VARIABLE}
_SCOPES = {CursorKind.UNEXPOSED, CursorKind.LINKAGE_SPECIFICATION, CursorKind.NAMESPACE}
_HOLDERS = {*_SCOPES, *_CLASSES, *_TEMPLATES, CursorKind.FRIEND} - {CursorKind.FUNCTION_TEMPLATE}
# Declarations that have a type, and so can hand a program an object.
_TYPED = {CursorKind.FIELD, CursorKind.VARIABLE, CursorKind.TYPEDEF, CursorKind.TYPE_ALIAS}


def references_in(clang: LibClang, job: Job, unit: c_void_p) -> References:
    collector = _Tracer(clang, job)
    collector.visit_members(clang.getTranslationUnitCursor(unit))
    resolved = Counter((header, name) for header, name, _ in collector.resolved)
    handed_out, objects = frozenset(collector.handed_out), objects_in(clang, job, unit)
    return References(dict(collector.users), resolved, collector.friends, handed_out, objects)


class _Tracer:
    def __init__(self, clang: LibClang, job: Job) -> None:
        self._clang = clang
        self._job = job
        self.users: dict[Place, set[Place]] = defaultdict(set)
        self.resolved: set[tuple[str, str, int]] = set()
        self.friends: dict[str, Friends] = {}
        self.handed_out: set[str] = set()

    def visit_members(self, parent: Cursor) -> None:
        clang = self._clang
        for cursor in clang.children(parent):
            if cursor.kind in _SCOPES - {CursorKind.NAMESPACE}:
                self.visit_members(cursor)
            elif clang.isPreprocessing(cursor.kind):
                continue
            elif clang.place(clang.getCursorLocation(cursor))[0] in self._job.own:
                self._visit(cursor, parent)

    def _visit(self, cursor: Cursor, parent: Cursor) -> None:
        kind = cursor.kind
        if kind == CursorKind.FRIEND:
            self._add_friend(cursor, self._clang.spelling(parent))
        elif kind in _TEMPLATES or (kind in _CLASSES and parent.kind in _CLASSES):
            self._add_insider(cursor, parent)
        self._add_handed_out(cursor)
        self._add_reference(cursor, cursor)
        if kind in _HOLDERS:
            self.visit_members(cursor)
        else:
            for inner in self._clang.children(cursor, recursive=True):
                self._add_reference(inner, cursor)

    def _add_reference(self, cursor: Cursor, user: Cursor) -> None:
        clang = self._clang
        target = clang.getCursorReferenced(cursor)
        # In a template, a name may mean nothing until a program gives the arguments.
        if not clang.isDeclaration(target.kind):
            return
        name = clang.spelling(target)
        if target.kind in _SYMBOLS and not clang.isDeclaration(cursor.kind):
            self.users[self._place(target)].add(self._place(user))
        if (word := name.removeprefix("~")) in self._job.traced:
            location = clang.getCursorLocation(cursor)
            source, offset = source_at(clang, location)
            offset += source.startswith(b"~", offset)
            if text.words(source[offset : offset + len(word) + 1].decode("latin-1"))[:1] == [word]:
                self.resolved.add((self._job.own.get(clang.place(location)[0], ""), word, offset))

    def _place(self, cursor: Cursor) -> Place:
        clang = self._clang
        file, line = clang.place(clang.getCursorLocation(clang.getCanonicalCursor(cursor)))
        return self._job.own.get(file, file), line, clang.spelling(cursor)

    def _add_friend(self, declaration: Cursor, owner: str) -> None:
        clang = self._clang
        known = self.friends.get(owner, Friends())
        children = clang.children(declaration)
        for friend in map(clang.getCursorReferenced, children):
            if friend.kind == CursorKind.NAMESPACE:
                continue
            is_foreign = clang.place(clang.getCursorLocation(friend))[0] not in self._job.own
            has_code = not clang.Cursor_isNull(clang.getCursorDefinition(friend))
            known = known._replace(
                names=known.names | {clang.spelling(friend)},
                have_code=known.have_code or has_code or friend.kind not in _CLASSES | _FUNCTIONS,
                are_foreign=known.are_foreign or (is_foreign and friend.kind not in _FUNCTIONS),
            )
        self.friends[owner] = known if children else known._replace(have_code=True)

    def _add_insider(self, member: Cursor, parent: Cursor) -> None:
        """Record a nested class or a member template, which has a friend's rights."""
        clang = self._clang
        if parent.kind in _CLASSES and not clang.Cursor_isNull(clang.getCursorDefinition(member)):
            owner = clang.spelling(parent)
            self.friends[owner] = self.friends.get(owner, Friends())._replace(have_code=True)

    def _add_handed_out(self, cursor: Cursor) -> None:
        clang, kind = self._clang, cursor.kind
        access = clang.getCXXAccessSpecifier(cursor)
        type_ = clang.getCursorType(cursor)
        spellings = []
        if kind in _TYPED:
            # Another object's protected data is no argument for a new one.
            is_hidden = (
                access in (libclang.PRIVATE, libclang.PROTECTED) and kind == CursorKind.FIELD
            )
            spellings = [] if is_hidden else [clang.canonical_spelling(type_)]
        elif kind in _FUNCTIONS or kind == CursorKind.FUNCTION_TEMPLATE:
            if clang.CXXMethod_isVirtual(cursor):
                spellings = [clang.canonical_spelling(type_)]
            elif access != libclang.PRIVATE:
                count = clang.getNumArgTypes(type_)
                taken = (clang.canonical_spelling(clang.getArgType(type_, n)) for n in range(count))
                # A callback, a container or a pointer to a pointer can give one back.
                spellings = [t for t in taken if sum(map(t.count, "*&(<")) > 1]
                spellings.append(clang.canonical_spelling(clang.getResultType(type_)))
                # A default argument is one that a program need not make.
                spellings += (
                    clang.canonical_spelling(clang.getCursorType(parameter))
                    for parameter in clang.children(cursor)
                    if parameter.kind == CursorKind.PARAMETER
                    and any(clang.isExpression(c.kind) for c in clang.children(parameter))
                )
        self.handed_out.update(text.words(" ".join(spellings)))
