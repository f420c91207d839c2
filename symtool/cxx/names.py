"""The parts of a demangled C++ name."""

import re
from functools import lru_cache
from typing import NamedTuple

from symtool.model.interface import CONVERSION, QualifiedName
from symtool.model.names import without_node

# The outermost namespaces of libstdc++.
STANDARD_NAMESPACES = ("std", "__gnu_cxx", "__gnu_debug", "__pstl")
# Names with an offset in them that differs between architectures but is not in the demangled form.
THUNK_PREFIXES = ("_ZTh", "_ZTv", "_ZTc", "_ZTC")
# What comes before the first name in a mangled one: the prefix of a vtable, typeinfo, guard or
# thunk, the mark of a function's static, and the start of a nested name.
MANGLED_PREFIX = (
    r"_Z(?P<special>T[VISTCHW]|G[VR]|GT[tn]|Tc?(?:hn?\d+_|vn?\d+_n?\d+_){1,2})?"
    r"(?P<local>[PK]*Z*)(?P<nested>N[rVK]*[RO]?)?"
)
_THUNK = re.compile(r"(?:[\w-]+ )+thunk to |construction vtable for ")
_OF_TYPE = re.compile(r"(?:construction vtable|vtable|VTT|typeinfo|typeinfo name) for ")
_OF_ENTITY = re.compile(
    r"(?:guard variable|reference temporary #\d+|TLS \w+ function|[\w-]*transaction clone) for "
    r"|(?:non-virtual|virtual|covariant return) thunk to "
)
_TOKEN = re.compile(
    r"\boperator(?:\(\)|\[\]|(?:<=>|->\*?|<<=?|>>=?|[<>]=?|[-+*/%^&|~!=,]+) ?| [^(]*)"
    r"|\(anonymous namespace\)|decltype \(|->|::|[<>(){} ,]"
)


class Parts(NamedTuple):
    """A name's parts: `int a::b::f<int>(long)` has the scope `a::b` and the name `a::b::f<int>`."""

    scope: str
    name: str


def is_thunk(demangled: str) -> bool:
    return bool(_THUNK.match(demangled))


def split(demangled: str) -> Parts:
    text = without_node(demangled)
    if of_type := _OF_TYPE.match(text):
        owner = text[of_type.end() :].partition("-in-")[0]
        return Parts(owner, text)
    start = of_entity.end() if (of_entity := _OF_ENTITY.match(text)) else 0
    depth, scope_end, end = 0, start, len(text)
    for token in _TOKEN.finditer(text, start):
        if token[0] == "(" and not depth:
            end = token.start()
            break
        if token[0] in ("<", "(", "{", "decltype ("):
            depth += 1
        elif token[0] in (">", ")", "}"):
            depth -= 1
        elif token[0] == "::" and not depth:
            scope_end = token.start()
        elif token[0] == " " and not depth:
            # What came before was the return type.
            start = scope_end = token.end()
    return Parts(text[start:scope_end], (of_entity[0] if of_entity else "") + text[start:end])


def owner(demangled: str) -> str:
    """Return the outermost namespace or class, with a `<` after it if it is a template."""
    scope, name = split(demangled)
    outermost = re.match(r"\w+<?", scope or name)
    return outermost[0] if outermost else ""


class Entity(NamedTuple):
    """The declaration that a symbol belongs to. A thunk, guard or static has its function's."""

    path: QualifiedName
    # The function or variable in full; for a vtable or typeinfo, the type.
    signature: str
    # None for anything but a function.
    parameters: tuple[str, ...] | None = None
    is_template: bool = False
    # A vtable, VTT or typeinfo.
    is_of_type: bool = False
    # Declared in the body of that function.
    is_local: bool = False

    @property
    def is_function(self) -> bool:
        """Whether it is a function. Operators new and delete, which programs replace, are not."""
        is_allocator = self.path[0].startswith(("operator new", "operator delete"))
        return self.parameters is not None and not is_allocator

    @property
    def is_plain_function(self) -> bool:
        """Whether it is a function and no template, so that a weak one must have been inline."""
        return self.is_function and not self.is_template


def plain(demangled: str) -> str:
    """Return the name without ABI tags and spacing, which differ between compilers and dpkgs."""
    return re.sub(r"\[abi:\w+\]|(?<=>) (?=>)", "", demangled)


@lru_cache(maxsize=1 << 16)
def entity(demangled: str) -> Entity:
    text = plain(without_node(demangled))
    if of_type := _OF_TYPE.match(text):
        # A construction vtable is emitted with the derived class's.
        text = text[of_type.end() :].rpartition("-in-")[2]
    while of_entity := _OF_ENTITY.match(text):
        text = text[of_entity.end() :]
    path: list[str] = []
    parameters: list[str] | None = None
    depth, start, end, is_template = 0, 0, None, False
    for token in _TOKEN.finditer(text):
        mark = token[0]
        depth -= mark in (">", ")", "}")
        if parameters is not None:
            if (mark, depth) in ((",", 1), (")", 0)):
                parameters += filter(None, [text[start : token.start()].strip()])
                start = token.end()
            elif mark == "::" and not depth:
                outer = text[: token.start()]
                return Entity(tuple(path), outer, tuple(parameters), is_template, is_local=True)
        elif not depth and mark == "<":
            end, is_template = token.start(), True
        elif not depth and mark in ("::", "("):
            path.append(_unqualified(text[start : end or token.start()]))
            start, end, parameters = token.end(), None, [] if mark == "(" else None
        elif not depth and mark == " ":
            # What came before was the return type.
            path, start, end, is_template = [], token.end(), None, False
        depth += mark in ("<", "(", "{", "decltype (")
    if parameters is None:
        path.append(_unqualified(text[start:end]))
    listed = None if parameters is None else tuple(parameters)
    return Entity(tuple(path), text, listed, is_template, bool(of_type))


def _unqualified(name: str) -> str:
    is_conversion = name.startswith("operator ") and not re.match(r"operator (new|delete)\b", name)
    return CONVERSION if is_conversion else name.strip()
