"""The parts of a demangled C++ name."""

import re
from typing import NamedTuple

from symtool.model.names import without_node

# Names with an offset in them that differs between architectures but is not in the demangled form.
THUNK_PREFIXES = ("_ZTh", "_ZTv", "_ZTc", "_ZTC")
_THUNK = re.compile(r"(?:[\w-]+ )+thunk to |construction vtable for ")
_OF_TYPE = re.compile(r"(?:construction vtable|vtable|VTT|typeinfo|typeinfo name) for ")
_OF_ENTITY = re.compile(
    r"(?:guard variable|reference temporary #\d+|TLS \w+ function|[\w-]*transaction clone) for "
    r"|(?:non-virtual|virtual|covariant return) thunk to "
)
_TOKEN = re.compile(
    r"\boperator(?:\(\)|[-+*/%^&|~!=<>,\[\]]+ ?| [^(]*)|\(anonymous namespace\)|decltype \(|->|::"
    r"|[<>(){} ]"
)


class Parts(NamedTuple):
    """Of `int a::b::f<int>(long)`: the scope `a::b` and the name `a::b::f<int>`."""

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
    """The outermost namespace or class, with a `<` after it if it is a template."""
    scope, name = split(demangled)
    outermost = re.match(r"\w+<?", scope or name)
    return outermost[0] if outermost else ""
