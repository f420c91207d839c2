"""Statements that make a program import a symbol, found in text that clang may have skipped.

Only names come of it, and too many of them: a wrong one merely keeps a symbol required.
"""

import re
from collections.abc import Iterator, Mapping, Set

from symtool.model.interface import ANY_NAME, CONVERSION, Instantiation, Key
from symtool.scanner.headers.macros import CALL, Macros
from symtool.scanner.headers.text import ARGUMENTS, DEFINITION, numbered, words

# With no parameter list, or an empty one, where it does not stand before a dependent name.
_TEMPLATE = re.compile(r"(?<![.>:#])(?<!:: )\btemplate\b\s*+(?:(<\s*>)|(?!<))")
_AS_ARGUMENT = re.compile(r"\btemplate(?=\s*[,)])")
_STATEMENT = re.compile(r"[^;{}]{0,2000}")
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_PROTOTYPE = re.compile(
    rf"\b(operator\s*+(?:\(\s*\)|[^(;{{}}]{{1,80}}+)|\w++)\s*+\({ARGUMENTS}\)"
    rf"(?=((?>(?:[\w\s&*<>\[\]-]|::|\({ARGUMENTS}\)){{0,200}}))[;,])"
)
_VARIABLE = re.compile(r"\bextern\b[^;(){}<]{0,200}?\b(\w++)\s*+(?:\[\w*\]\s*+)*;")
_BEFORE_CALL = re.compile(r"\b(return|else|new|throw|delete|case|do)$|(->|::)$|[^\w*&>~]$")
# Not `class T>`, which is a template's parameter.
_CLASS_HEAD = re.compile(r"\b(?:class|struct|union)\b(?! ?\w{0,80}+ ?[,>=])([^;{}]{0,2000}+)\{")
_REST_OF_HEAD = re.compile(rf"(?:\s*\(({ARGUMENTS})\))?([^;{{}}]{{0,300}}+\{{)?")
_NOT_A_TEMPLATE = re.compile(r"\b\w++(?!\s*+<)")
_NAMESPACE = re.compile(r"\bnamespace\s([\w\s:]{0,200}+)\{")


def classes(code: str, macros: Macros) -> set[str]:
    """The names that may be given a class's body, also by a macro."""
    keywords = macros.leading_to(("class", "struct", "union")) & macros.definitions.keys()
    opening = macros.leading_to(
        name for name, forms in macros.definitions.items() if any("{" in f.body for f in forms)
    )
    heads, uses = _CLASS_HEAD.findall(code), DEFINITION.sub("", code)
    for use in _uses_of(keywords, uses):
        rest = _REST_OF_HEAD.match(uses, use.end())
        if rest and (rest[2] or use[0] in opening):
            heads.append(f"{rest[1] or ''} {rest[2] or ''}")
    heads = [re.split(r"(?<!:):(?!:)", head)[0] for head in heads]
    return {word for head in heads if not head.rstrip().endswith(")") for word in words(head)}


def scopes(code: str) -> frozenset[str]:
    """The classes and namespaces that the text may open."""
    heads = (re.split(r"(?<!:):(?!:)", head)[0] for head in _CLASS_HEAD.findall(code))
    return frozenset(words(" ".join([*heads, *_NAMESPACE.findall(code)])))


def prototypes(code: str, class_names: Set[str], macros: Macros) -> Iterator[tuple[int, str, bool]]:
    """The line and name of what is declared and not defined, and whether it is virtual."""
    code = _DIRECTIVE.sub("", code)
    known: set[str] = set()
    yield from ((line, match[1], False) for line, match in numbered(_VARIABLE.finditer(code)))
    for line, match in numbered(_PROTOTYPE.finditer(code)):
        name, before = match[1], code[max(match.start() - 200, 0) : match.start()].rstrip()
        start = re.split(r"[;{}]", before)[-1]
        is_virtual = bool(re.search(r"\b(virtual|override|final)\b", f"{start} {match[2]}"))
        if operator := re.match(r"operator\b\s*(.*)", name, re.DOTALL):
            spelled = "".join(operator[1].split())
            name = CONVERSION if words(spelled[:1]) else f"operator{spelled}"
        elif name in macros.own:
            hidden = macros.expansions(words(match[0]), known) if not start.strip() else ()
            yield from ((line, word, "virtual" in hidden) for word in hidden)
        elif _BEFORE_CALL.search(before[-8:]):
            is_constructor = name in class_names and (not start.strip() or before[-1] in ":]")
            # A macro may give the return type.
            is_typed = before.endswith(")") and start.split("(")[0].strip().isupper()
            if not is_constructor and not is_typed:
                continue
        yield line, f"~{name}" if before.endswith("~") else name, is_virtual


def instantiations(texts: Mapping[str, str], macros: Macros) -> Iterator[Instantiation]:
    """Yield explicit instantiations and specialisations, by the template's own name.

    libclang shows no instantiation of a function or variable. `texts` are by the header's name.
    """
    introducers = macros.leading_to(
        name
        for name, definitions in macros.definitions.items()
        for macro in definitions
        for keyword in _TEMPLATE.finditer(macro.body)
        if not keyword[1]
        # A dependency's macro is not in the text, so only its use can show what it names.
        if name not in macros.own or _needs_more(macro.body[keyword.end() :], macro.parameters)
    )
    for header, code in texts.items():
        known: set[str] = set()
        for line, keyword in numbered(_TEMPLATE.finditer(code) if "template" in code else ()):
            names = _declared_in(_statement_at(code, keyword))
            # A specialisation says less, and must not use up a name.
            aliased = () if keyword[1] else macros.expansions(names & macros.own.keys(), known)
            for name in names.union(aliased):
                yield Instantiation(Key(header, line, (name,)), is_specialisation=bool(keyword[1]))
        uses = [*_uses_of(introducers, code), *_AS_ARGUMENT.finditer(code)]
        for line, use in numbered(sorted(uses, key=re.Match.start)):
            names = _given_to(use, code)
            for name in names | macros.expansions(names, known):
                yield Instantiation(Key(header, line, (name,)))


def _uses_of(names: Set[str], code: str) -> Iterator[re.Match[str]]:
    candidates = _NOT_A_TEMPLATE.finditer(code) if names else ()
    return (word for word in candidates if word[0] in names)


def _needs_more(rest: str, parameters: Set[str] | None) -> bool:
    """Whether a macro leaves the name after its `template` to its arguments, or to what follows."""
    statement = rest.partition(";")[0]
    names = _declared_in(statement)
    is_whole = "<" in statement or "(" in statement
    return not is_whole or not names.isdisjoint({*(parameters or ()), ANY_NAME})


def _given_to(use: re.Match[str], code: str) -> set[str]:
    """The names that a use of such a macro may stand for."""
    line_start = code.rfind("\n", max(use.start() - 200, 0), use.start()) + 1 or use.start()
    if re.fullmatch(r"\s*#\s*(define|undef|if\w*)\s*", code[line_start : use.start()]):
        return set()
    names = {use[0], *_declared_in(_statement_at(code, use))}
    # It is called, or given to a list macro.
    calls = CALL.finditer(code, line_start, use.end() + 2000)
    if call := next((c for c in calls if c.start() <= use.start() < c.end()), None):
        names |= set(words(re.sub(r"\w+\s*::", " ", _without_arguments(call[0]))))
    return names


def _statement_at(code: str, keyword: re.Match[str]) -> str:
    statement = _STATEMENT.match(code, keyword.end())
    assert statement, "it can be empty"
    line_start = code.rfind("\n", max(keyword.start() - 20_000, 0), keyword.start()) + 1
    is_in_macro = code[line_start : line_start + 80].lstrip().startswith("#")
    return statement[0].partition("\n")[0] if is_in_macro else _DIRECTIVE.sub("", statement[0])


def _declared_in(statement: str) -> set[str]:
    """Return the names that it declares, such as Box in `class API ns::Box<int>`."""
    if re.search(r"\boperator\b", statement):
        return {"operator"}
    flat = _without_arguments(statement)
    if "##" in flat:
        return {ANY_NAME}
    called = re.findall(r"\b(\w++)\s*+\(", flat)
    outside = re.split(r"(?<!:):(?!:)|=", re.sub(rf"\({ARGUMENTS}\)", " ", flat))[0]
    return {*called, *words(outside)[-1:]}


def _without_arguments(statement: str) -> str:
    flat, count = re.sub(r"->|<<|<=", " ", statement), 1
    while count:
        flat, count = re.subn(r"<[^<>]*>", " ", flat)
    return flat
