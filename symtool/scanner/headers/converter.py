"""Turns clang's types into those of the model, following only what the library's own reach."""

import re
from collections import defaultdict
from collections.abc import Sequence

from symtool.model import types
from symtool.model.types import DataMember, Type, TypeKind
from symtool.scanner.headers import libclang
from symtool.scanner.headers.classes import Classes
from symtool.scanner.headers.job import ClangError, Job
from symtool.scanner.headers.libclang import ClangKind, Cursor, CursorKind, CXType, LibClang
from symtool.scanner.headers.naming import Naming
from symtool.scanner.headers.questions import Questions

_POINTERS = {ClangKind.POINTER, ClangKind.REFERENCE, ClangKind.RVALUE_REFERENCE}
_FUNCTIONS = {ClangKind.FUNCTION, ClangKind.FUNCTION_WITHOUT_PROTOTYPE}
_VECTORS = {ClangKind.VECTOR, ClangKind.EXTENDED_VECTOR}
_ARRAYS = {ClangKind.ARRAY, ClangKind.INCOMPLETE_ARRAY, ClangKind.VARIABLE_ARRAY, *_VECTORS}
_WITH_THIS = {
    *(CursorKind.METHOD, CursorKind.CONVERSION),
    *(CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR),
}
_ATTRIBUTES: dict[int, str] = {
    CursorKind.FINAL: "final",
    CursorKind.PURE: "pure",
    CursorKind.CONST: "pure",
}
# clang's numbers for throw(), noexcept and noexcept(...).
_NOT_THROWING = (1, 4, 5)
_QUALIFIERS = re.compile(r"\b(const|volatile) ")


class Converter:
    """A record is first only named, and filled in later, because records lead to each other."""

    def __init__(
        self,
        clang: LibClang,
        job: Job,
        problems: Sequence[ClangError],
        questions: Questions,
        pointer_size: int,
    ) -> None:
        self._clang = clang
        self.naming = Naming(clang, job.own)
        self._own = job.own
        self._questions = questions
        self.pointer_size = pointer_size
        self._classes = Classes(clang, self, questions) if "c++" in job.flags else None
        self._error_lines = defaultdict(list)
        for problem in problems:
            self._error_lines[problem.file].append(problem.line)
        self.types: list[Type] = []
        self._void = self._add(Type("void", "void"))
        self.unknown = self._add(Type("unknown"))
        self._by_address: dict[int, Type] = {}
        # By USR where there is a name, since that is the same in the parse that answers questions.
        self._tagged: dict[object, Type] = {}
        self._unfilled: dict[Type, CXType] = {}
        # Of templates. Naming one does not complete it.
        self._instances: dict[Type, CXType] = {}

    def type_of(self, type_: CXType) -> Type:
        address = type_.data[0]
        if address not in self._by_address:
            self._by_address[address] = self._convert(type_)
        return self._by_address[address]

    def declaration(self, cursor: Cursor) -> Type:
        """Return the type that stands for a function's or variable's declaration."""
        clang, type_ = self._clang, self._clang.getCursorType(cursor)
        if cursor.kind == CursorKind.VARIABLE:
            declared = self._add(Type("typedef", refers_to=self.type_of(type_), is_variable=True))
            declared.is_read_only = bool(clang.isConstQualifiedType(clang.getCanonicalType(type_)))
        else:
            declared = self._function(type_)
            count = clang.Cursor_getNumArguments(cursor)
            parameters = (clang.Cursor_getArgument(cursor, index) for index in range(count))
            declared.parameter_names = tuple(map(clang.spelling, parameters))
            if cursor.kind in _WITH_THIS and not clang.CXXMethod_isStatic(cursor):
                holder = clang.getCursorType(clang.getCursorSemanticParent(cursor))
                declared.this = self._pointer_to(self.type_of(holder))
            declared.qualifiers |= self.attributes(cursor)
        declared.spelling = self._spelling(type_)
        # A C++ parameter's type is part of the symbol's name, but this one can change unseen.
        self._ask_to_complete(declared.target.bare)
        return self.naming.named(declared, clang.spelling(cursor), cursor)

    def attributes(self, cursor: Cursor) -> frozenset[str]:
        """Return the attributes of a function or class that the compiler of a program relies on."""
        children = self._clang.children(cursor) if self._clang.Cursor_hasAttrs(cursor) else ()
        return frozenset(_ATTRIBUTES[c.kind] for c in children if c.kind in _ATTRIBUTES)

    def fill_in(self) -> None:
        while self._unfilled:
            self._fill(*self._unfilled.popitem())

    def finish(self) -> None:
        """Complete the types. Call it once the questions have been answered."""
        if self._classes:
            self._classes.finish()
        checked: set[Type] = set()
        for type_ in self.types:
            _spread_doubt(type_, checked)

    def _add(self, type_: Type) -> Type:
        self.types.append(type_)
        return type_

    def _spelling(self, type_: CXType) -> str:
        """Return a spelling of the type that a witness can use.

        In C++, a name as it was written means nothing outside its scope.
        """
        clang = self._clang
        written = clang.getCanonicalType(type_) if self._classes else type_
        return clang.text(clang.getTypeSpelling(written))

    def _pointer_to(self, target: Type, written: CXType | None = None) -> Type:
        """Return a pointer type.

        `written` is clang's type for the target, which has its qualifiers.
        """
        pointer = self._add(Type("pointer", refers_to=target, bits=self.pointer_size))
        if written is not None:
            clang, canonical = self._clang, self._clang.getCanonicalType(written)
            is_const = clang.isConstQualifiedType(canonical)
            if (is_volatile := clang.isVolatileQualifiedType(canonical)) or is_const:
                pointer.qualifiers = frozenset(["const"] * is_const + ["volatile"] * is_volatile)
        return pointer

    def _convert(self, type_: CXType) -> Type:
        clang, kind = self._clang, type_.kind
        if kind == ClangKind.ELABORATED:
            return self.type_of(clang.Type_getNamedType(type_))
        if kind == ClangKind.ATOMIC:
            return self.type_of(clang.Type_getValueType(type_))
        if kind == ClangKind.TYPEDEF:
            return self._typedef(clang.getTypeDeclaration(type_))
        if kind in (ClangKind.RECORD, ClangKind.ENUM):
            return self._tag(clang.getTypeDeclaration(type_))
        if kind in _POINTERS:
            target = clang.getPointeeType(type_)
            return self._pointer_to(self.type_of(target), target)
        if kind in _FUNCTIONS:
            return self._function(type_)
        if kind in _ARRAYS:
            item, lengths = self.type_of(clang.getElementType(type_)), [clang.getNumElements(type_)]
            if item.kind == "array":
                item, lengths = item.target, [*lengths, *item.dimensions]
            return self._add(Type("array", refers_to=item, dimensions=[max(n, 0) for n in lengths]))
        canonical = clang.getCanonicalType(type_)
        if canonical.kind != kind:
            return self.type_of(canonical)
        if kind == ClangKind.VOID:
            return self._void
        size = clang.Type_getSizeOf(type_) if kind else -1
        name = "" if kind == ClangKind.MEMBER_POINTER else clang.canonical_spelling(type_)
        return self._add(types.number(_as_gcc_names(name), size * 8)) if size > 0 else self.unknown

    def _typedef(self, cursor: Cursor) -> Type:
        clang = self._clang
        if self._has_error(cursor):
            return self.unknown
        if cursor.data[0] not in self._tagged:
            target = self.type_of(written := clang.getTypedefDeclUnderlyingType(cursor))
            typedef = self._add(Type("typedef", refers_to=target))
            if clang.Cursor_hasAttrs(cursor):
                typedef.alignment = max(clang.Type_getAlignOf(clang.getCursorType(cursor)), 0) * 8
            self._tagged[cursor.data[0]] = self.naming.named(
                typedef, clang.spelling(cursor), cursor
            )
            typedef.spelling = "" if typedef.is_foreign else self._spelling(written)
            if target.target.kind in types.RECORDS and not target.target.name:
                target.target.spelling = f"__typeof__(**({typedef.qualified} *)0)"
        return self._tagged[cursor.data[0]]

    def _function(self, type_: CXType) -> Type:
        clang = self._clang
        parameters, bounds = [], []
        for index in range(clang.getNumArgTypes(type_)):
            parameter = self.type_of(written := clang.getArgType(type_, index))
            bare = parameter.bare
            bounds.append(bare.dimensions[0] if bare.dimensions else 0)
            if bare.kind == "function":
                parameter = self._pointer_to(parameter)
            elif bare.kind == "array" and clang.getCanonicalType(written).kind not in _VECTORS:
                rows = Type("array", refers_to=bare.target, dimensions=bare.dimensions[1:])
                item = self._add(rows) if rows.dimensions else bare.target
                parameter = self._pointer_to(item, written)
            parameters.append(parameter)
        function = Type("function", refers_to=self.type_of(clang.getResultType(type_)))
        function.parameters, function.bounds = parameters, bounds
        function.is_variadic = bool(clang.isFunctionTypeVariadic(clang.getCanonicalType(type_)))
        function.convention = clang.getFunctionTypeCallingConv(type_)
        spelling = clang.canonical_spelling(type_)
        if clang.getExceptionSpecificationType(type_) in _NOT_THROWING:
            function.qualifiers = frozenset(["noexcept"] * (not spelling.endswith("(false)")))
        if spelling.endswith("__attribute__((noreturn))"):
            function.qualifiers |= {"noreturn"}
        return self._add(function)

    def _tag(self, cursor: Cursor) -> Type:
        clang = self._clang
        name, is_tag, usr = self.naming.of_tag(cursor)
        key, type_ = usr or cursor.data[0], clang.getCursorType(cursor)
        if name and not is_tag:
            # Two headers that are not meant to meet can each give a typedef this name.
            key = key, clang.place(clang.getCursorLocation(cursor))
        is_new = key not in self._tagged
        if is_new:
            kinds: dict[int, TypeKind] = {CursorKind.ENUM: "enum", CursorKind.UNION: "union"}
            self._tagged[key] = self._add(Type(kinds.get(cursor.kind, "struct"), is_defined=False))
        tagged = self._tagged[key]
        if not tagged.is_defined and tagged.kind != "unknown":
            self.naming.named(tagged, name, cursor)
            tagged.has_tag = is_tag
            tagged.is_class = cursor.kind == CursorKind.CLASS
            tagged.is_scoped = bool(clang.EnumDecl_isScoped(cursor))
            if clang.Type_getSizeOf(type_) >= 0 or clang.isInvalidDeclaration(cursor):
                self._unfilled[tagged] = type_
        if is_new and (count := clang.Type_getNumTemplateArguments(type_)) > 0:
            self._instances[tagged] = type_
            if tagged.is_foreign:
                arguments = (clang.Type_getTemplateArgumentAsType(type_, n) for n in range(count))
                tagged.arguments = [self.type_of(given) for given in arguments if given.kind]
            else:
                self._ask_to_complete(tagged)
        return tagged

    def _ask_to_complete(self, instance: Type) -> None:
        if self._classes and instance in self._instances:
            type_ = self._instances.pop(instance)
            spelling = self._classes.spelling(instance, type_)
            is_needed = self._clang.Type_getSizeOf(type_) < 0
            self._questions.complete_type(spelling, self._take_completed, is_needed)
            self._classes.ask_whether_trivial(instance, spelling, is_needed)

    def _take_completed(self, type_: CXType) -> None:
        self.type_of(type_)
        self.fill_in()

    def _fill(self, tagged: Type, type_: CXType) -> None:
        clang, cursor = self._clang, self._clang.getTypeDeclaration(type_)
        if self._has_error(cursor):
            tagged.kind = "unknown"
            return
        tagged.is_defined = True
        tagged.bits = clang.Type_getSizeOf(type_) * 8
        tagged.alignment = clang.Type_getAlignOf(type_) * 8
        if tagged.kind == "enum":
            tagged.enumerators = self._enumerators(cursor)
            return
        members = (self._member(tagged, field) for field in clang.fields(type_))
        # A bit-field without a name is padding.
        tagged.members = [member for member in members if member.name or not member.width]
        if self._classes:
            self._classes.add(tagged, type_, cursor)
        else:
            tagged.is_trivial = True

    def _has_error(self, cursor: Cursor) -> bool:
        """Whether clang found an error in the declaration.

        clang drops a base or member that it cannot read, and takes such a parameter for int.
        """
        clang = self._clang
        if clang.isInvalidDeclaration(cursor) or not self._error_lines:
            return bool(clang.isInvalidDeclaration(cursor))
        path, first = clang.place(clang.getCursorLocation(cursor))
        lines = self._error_lines.get(self._own.get(path, path), ())
        last = clang.place(clang.getRangeEnd(clang.getCursorExtent(cursor)))[1] if lines else 0
        return any(first <= line <= last for line in lines)

    def _member(self, record: Type, field: Cursor) -> DataMember:
        clang = self._clang
        name, type_ = clang.spelling(field), clang.getCursorType(field)
        # What a dependency's type points at is that dependency's concern.
        is_dead_end = record.is_foreign and clang.getCanonicalType(type_).kind in _POINTERS
        return DataMember(
            name if name.isidentifier() else "",
            clang.Cursor_getOffsetOfField(field),
            self._pointer_to(self._void) if is_dead_end else self.type_of(type_),
            clang.getCXXAccessSpecifier(field) == libclang.PRIVATE,
            width=max(clang.getFieldDeclBitWidth(field), 0),
            spelling="" if record.is_foreign else self._spelling(type_),
        )

    def _enumerators(self, enum: Cursor) -> dict[str, int]:
        clang = self._clang
        underlying = self.type_of(clang.getEnumDeclIntegerType(enum)).bare
        # As in debug information, a value of 64 bits is always signed.
        is_unsigned = underlying.is_unsigned and underlying.bits < 64
        read = (
            clang.getEnumConstantDeclUnsignedValue
            if is_unsigned
            else clang.getEnumConstantDeclValue
        )
        items = (item for item in clang.children(enum) if item.kind == CursorKind.ENUMERATOR)
        return {clang.spelling(item): read(item) for item in items}


def _spread_doubt(type_: Type, checked: set[Type]) -> bool:
    """Whether it is unknown, as a record is that holds something unknown by value."""
    bare = type_.bare
    if bare.kind == "array":
        return _spread_doubt(bare.target, checked)
    if bare not in checked:
        checked.add(bare)
        if any(_spread_doubt(part.type, checked) for part in (*bare.bases, *bare.members)):
            bare.kind, bare.is_defined = "unknown", False
    return bare.kind == "unknown"


def _as_gcc_names(spelling: str) -> str:
    name = _QUALIFIERS.sub("", spelling).replace("_Complex", "complex")
    return f"{name} int" if name.endswith(("long", "short")) else name
