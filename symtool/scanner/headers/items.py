"""Splits a header's tokens into its macros and declarations, whether or not clang read them.

It only finds where each begins and ends. What it cannot take apart counts as one body of code, so
a mistake here can report too much, but hides nothing that programs compile in.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from symtool.scanner.headers import directives
from symtool.scanner.headers.directives import NESTING, Token
from symtool.scanner.headers.tokens import PARAMETERS, Line

Words = tuple[str, ...]
# A `use` is a macro that stands as a statement. `unused` is all the text for other systems.
Kind = Literal["macro", "function", "class", "enum", "declaration", "use", "unused"]

MACRO_NAME = re.compile(r"[A-Z_][A-Z\d_]+")
_CLASS_KEYS = ("struct", "class", "union", "enum")
_LABELS = ("public", "protected", "private", "signals", "Q_SIGNALS")
_TYPE_WORDS = {"void", "bool", "char", "short", "int", "long", "float", "double", "unsigned"}
_QUALIFIERS = {"const", "volatile", "typename", "register", *_CLASS_KEYS}
_NOT_NAMES = {
    *(*_TYPE_WORDS, *_QUALIFIERS, "final", "decltype", "typeof", "alignas", "_Alignas", "sizeof"),
    *("noexcept", "throw", "asm", "requires", "explicit", "__attribute__", "__attribute"),
    *("__declspec", "__asm__", "__asm", "__typeof__"),
}
_WITHOUT_STORAGE = {"typedef", "using", "friend", "static", "static_assert", "_Static_assert"}
_NULLS = dict.fromkeys(("NULL", "nullptr", "__null"), "0")
_DEEPEST = 64


class HeaderItem(NamedTuple):
    """A macro or a declaration. Its parameters are known by their position."""

    kind: Kind
    # Its scopes and its name, without template arguments.
    path: Words
    first: int
    last: int
    conditions: Words
    # All that is not in the parts or the members.
    head: Words
    # What programs compile in: a "body", a "value", or a "default N" for an argument.
    parts: tuple[tuple[str, Words], ...] = ()
    # Of a class or enum: those whose order matters.
    members: tuple["HeaderItem", ...] = ()
    # A template, or a member of one.
    is_template: bool = False
    # Whether it is among its class's `members` too.
    is_member: bool = False
    file: str = ""

    @property
    def name(self) -> str:
        return "::".join(self.path)

    @property
    def has_inner_if(self) -> bool:
        return any(word.startswith("#if") for _, part in self.parts for word in part)

    @property
    def is_defined(self) -> bool:
        return any(label in ("body", "value") for label, _ in self.parts)


def items_in(lines: Sequence[Line]) -> list[HeaderItem]:
    stream = directives.stream_of(lines)
    items = [*map(_macro, stream.macros), *_packed(_Splitter(stream.code).all(), stream.packings)]
    for tokens in filter(None, stream.alternatives):
        items.append(_item("declaration", "", tokens, (), body=_spelled(tokens, {})))
    if stream.unused:
        items.append(_item("unused", "", stream.unused, _spelled(stream.unused, {})))
    return items


def _packed(
    items: Sequence[HeaderItem], packings: Sequence[Sequence[Token]]
) -> Iterator[HeaderItem]:
    """Give each class the #pragma pack that is in force, as a member before the others."""
    pending, in_force = list(reversed(packings)), list[HeaderItem]()
    for item in items:
        while pending and pending[-1][0].line < item.first:
            words = _spelled(tokens := pending.pop(), {})
            if "pop" in words or words[3:] == ("(", ")"):
                del in_force[-1:]
            else:
                in_force.append(_item("use", "#pragma", tokens, words))
        is_packed = item.kind == "class" and in_force
        yield item._replace(members=(*in_force[-_DEEPEST:], *item.members)) if is_packed else item


def _item(
    kind: Kind, name: str, tokens: Sequence[Token], head: Words, **parts: Words
) -> HeaderItem:
    place = tokens[0].line, tokens[-1].line, tokens[0].conditions
    return HeaderItem(kind, tuple(name.split("::")), *place, head, tuple(parts.items()))


def _macro(tokens: Sequence[Token]) -> HeaderItem:
    name, *rest = (token.text for token in tokens)
    if rest[:1] != [PARAMETERS] or ")" not in rest:
        return _item("macro", name, tokens, (), value=tuple(_NULLS.get(w, w) for w in rest))
    end = rest.index(")")
    renames = _NULLS | _numbered([word for word in rest[1:end] if word.isidentifier()], "parameter")
    head, body = (tuple(renames.get(w, w) for w in part) for part in (rest[:end], rest[end + 1 :]))
    return _item("macro", name, tokens, head, body=body)


def _numbered(names: Sequence[str], kind: str) -> dict[str, str]:
    return {name: f"{kind}_{number}_" for number, name in enumerate(names, 1) if name}


def _spelled(tokens: Sequence[Token], renames: Mapping[str, str]) -> Words:
    """Return the tokens' texts, with a word for each #if among them."""
    words, previous = [], tokens[0] if tokens else None
    for index, token in enumerate(tokens):
        assert previous
        if token.conditions != previous.conditions:
            words.append(f"#if {' && '.join(token.conditions[len(tokens[0].conditions) :])}")
        text = token.text
        if text in renames and previous.text not in (".", "->", "::"):
            # A constructor's parameter often has the name of the member that it initialises.
            following = tokens[index + 1].text if tokens[index + 1 : index + 2] else ""
            is_member = previous.text in (":", ",") and following in ("(", "{")
            text = text if is_member and renames[text].startswith("parameter") else renames[text]
        words.append(text)
        previous = token
    return tuple(words)


class _Enclosure(NamedTuple):
    depth: int = 0
    is_class: bool = False
    is_enum: bool = False
    renames: Mapping[str, str] = _NULLS
    is_template: bool = False


class _Head(NamedTuple):
    """The start of a statement, up to its first `=`, `:`, `{` or `;`."""

    # The indexes of what stands outside all brackets, and of the brackets that open there.
    top: list[int]
    stop: int
    # The index of the parenthesis before a function's parameters, or 0.
    call: int


class _Splitter:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens
        # The empty text ends every search.
        self._texts = [*(token.text for token in tokens), ""]
        self._closers: dict[int, int] = {}
        opened: list[int] = []
        for index, text in enumerate(self._texts):
            if NESTING.get(text, 0) > 0:
                opened.append(index)
            elif text in NESTING and opened:
                self._closers[opened.pop()] = index
        self._closers |= dict.fromkeys(opened, len(tokens))

    def all(self) -> list[HeaderItem]:
        return self._scope(0, len(self._tokens), _Enclosure())[0]

    def _scope(
        self, start: int, end: int, scope: _Enclosure
    ) -> tuple[list[HeaderItem], list[HeaderItem]]:
        """Return all its items, and those among its own whose order matters."""
        items, ordered = [], []
        while start < end:
            start, found = self._statement(start, end, scope)
            if found and scope.is_class and (scope.is_enum or _takes_room(found[0])):
                found[0] = found[0]._replace(is_member=True)
                ordered.append(found[0])
            items += found
        return items, ordered

    def _statement(self, start: int, end: int, scope: _Enclosure) -> tuple[int, list[HeaderItem]]:
        """Return where the next statement starts, and this one's item before those inside it."""
        texts, tokens = self._texts, self._tokens
        if texts[start] in (";", "}", ",", ":"):
            return start + 1, []
        if texts[start] in _LABELS and ":" in texts[start + 1 : start + 3]:
            return texts.index(":", start) + 1, []
        name = start
        # An export macro may stand before one that declares something.
        while _are_macros(texts[name : name + 2]) and tokens[name + 1].line == tokens[start].line:
            name += 1
        name = name if texts[name + 1] == "(" else start
        after = min(self._after(name + 1) if texts[name + 1] == "(" else name + 1, end)
        is_alone = after == end or tokens[after].line > tokens[after - 1].line
        is_alone = is_alone and (after == end or texts[after].isidentifier() or texts[after] == "~")
        if is_alone and MACRO_NAME.fullmatch(texts[start]) and not scope.is_enum:
            own = tokens[start:after]
            return after, [_item("use", texts[name], own, _spelled(own, scope.renames))]
        head = self._head(start, end, scope)
        if "template" in (words := [texts[index] for index in head.top]):
            names = self._parameters(head.top[words.index("template")] + 2, head.stop)
            renames = _numbered([name for name, *_ in names], f"template_{scope.depth}")
            scope = scope._replace(renames={**scope.renames, **renames}, is_template=True)
        stop = self._skip(head.stop, end, "{", ";", *[","] * scope.is_enum)
        has_scope = stop < end and texts[stop] == "{" and texts[head.stop] != "="
        if has_scope and not head.call and scope.depth < _DEEPEST:
            if not set(_CLASS_KEYS).isdisjoint(words):
                return self._class(start, head, stop, end, scope)
            if "namespace" in words or words[:1] == ["extern"] or _are_macros(words):
                return self._namespace(words, stop, scope)
        item, stop = (self._function if head.call else self._declaration)(start, head, end, scope)
        item = item._replace(is_template=scope.is_template)
        # A body can move out of its class, and leave the default arguments behind.
        halves = (item.parts[:-1], item.parts[-1:]) if item.is_defined and item.parts[1:] else ()
        return stop, [item._replace(parts=parts) for parts in halves] or [item]

    def _head(self, start: int, end: int, scope: _Enclosure) -> _Head:
        texts, top, calls, index, angles = self._texts, list[int](), [], start, 0
        while index < end and (text := texts[index]) not in (";", "{"):
            if not angles and (text in ("=", ":") or (text == "," and scope.is_enum)):
                break
            is_argument = text == "<" and index > start and texts[index - 1].isidentifier()
            if is_argument or (angles and text == ">"):
                angles += 1 if is_argument else -1
            elif not angles:
                top.append(index)
                if text == "operator":
                    index = self._skip(index + 2, end, "(", ";") - 1
                    calls = [index + 1] * (texts[index + 1] == "(")
                elif text == "(" and index > start and texts[index + 1] not in ("*", "&"):
                    calls.append(index)
            index = self._after(index) if text != "operator" else index + 1
        stop = min(index, end)
        calls = [call for call in calls if texts[call - 1] not in _NOT_NAMES]
        plain = [call for call in calls if not MACRO_NAME.fullmatch(texts[call - 1])]
        is_class = any(
            texts[index] in _CLASS_KEYS for index in top[:-1] if index < min(calls or [0])
        )
        if not plain and calls and not is_class:
            # A name in capitals is a function's if a body or a default argument comes with it.
            is_function = texts[stop] in ("{", ":") or "=" in texts[calls[-1] : stop]
            plain = calls[-1:] * is_function
        return _Head(top, stop, plain[0] if plain and texts[start] != "typedef" else 0)

    def _namespace(
        self, words: list[str], brace: int, scope: _Enclosure
    ) -> tuple[int, list[HeaderItem]]:
        named = words[words.index("namespace") + 1 :] if "namespace" in words else []
        path = tuple(w for w in named if w.isidentifier() and w not in _NOT_NAMES)
        inner = scope._replace(depth=scope.depth + 1)
        items = self._scope(brace + 1, self._closers[brace], inner)[0]
        return self._after(brace), [item._replace(path=(*path, *item.path)) for item in items]

    def _class(
        self, start: int, head: _Head, brace: int, end: int, scope: _Enclosure
    ) -> tuple[int, list[HeaderItem]]:
        texts, tokens, close = self._texts, self._tokens, self._closers[brace]
        stop = self._skip(close + 1, end, ";")
        words = [texts[index] for index in head.top]
        key = max(index for index, word in enumerate(words) if word in _CLASS_KEYS)
        names = [word for word in words[key:] if _is_name(word)]
        declared = [texts[index] for index in self._head(close + 1, stop, scope).top]
        # An attribute, or a macro for one, may stand before the name of a typedef.
        declared = sorted(filter(_is_name, declared), key=lambda w: bool(MACRO_NAME.fullmatch(w)))
        name = ([*names[-1:], *declared, ""])[0]
        inner = scope._replace(depth=scope.depth + 1, is_class=True, is_enum="enum" in words)
        items, members = self._scope(brace + 1, close, inner)
        equals = self._skip(close + 1, stop, "=")
        outside = _spelled([*tokens[start:brace], *tokens[close:equals]], scope.renames)
        parts = (
            {"value": _spelled(tokens[equals + 1 : stop], scope.renames)} if equals < stop else {}
        )
        item = _item(
            "enum" if inner.is_enum else "class", name, tokens[start:stop], outside, **parts
        )
        item = item._replace(members=tuple(members), is_template=scope.is_template)
        inside = (i._replace(path=(name, *i.path)) for i in items if not inner.is_enum)
        return stop + 1, [item, *inside]

    def _function(
        self, start: int, head: _Head, end: int, scope: _Enclosure
    ) -> tuple[HeaderItem, int]:
        texts, tokens, close = self._texts, self._tokens, min(self._closers[head.call], head.stop)
        parameters = list(self._parameters(head.call + 1, close))
        renames = {**scope.renames, **_numbered([name for name, *_ in parameters], "parameter")}
        signature, parts = list(tokens[start : head.call + 1]), {}
        for number, (name, first, equals, last) in enumerate(parameters, 1):
            declared = list(tokens[first:equals])
            named = [index for index, token in enumerate(declared) if token.text == name]
            signature += (t for index, t in enumerate(declared) if index not in named[-1:])
            signature += tokens[last : last + 1]
            if equals < last:
                parts[f"default {number}"] = _spelled(tokens[equals + 1 : last], renames)
        stop = self._skip(head.stop, end, "{", ";")
        # In a list of initialisers, a brace follows the name of a member.
        while texts[head.stop] == ":" and texts[stop] == "{" and texts[stop - 1] not in (")", "}"):
            stop = self._skip(self._after(stop), end, "{", ";")
        if texts[stop] == "{":
            stop = self._after(stop)
            while texts[stop] == "catch":
                stop = self._after(self._skip(stop, end, "{"))
            parts["body"] = _spelled(tokens[head.stop : stop], renames)
        elif "=" in (later := texts[(comma := self._skip(close + 1, stop, ",")) : stop]):
            has_default = any(a != ")" and b == "=" for a, b in pairwise(later))
            parts |= (
                {"default elsewhere": _spelled(tokens[comma:stop], renames)} if has_default else {}
            )
        signature += tokens[close + 1 : head.stop if "body" in parts else stop]
        spelled = _spelled(signature, scope.renames)
        return _item(
            "function", self._function_name(head), tokens[start:stop], spelled, **parts
        ), stop

    def _function_name(self, head: _Head) -> str:
        words = [self._texts[index] for index in head.top if index < head.call]
        if "operator" in words:
            at = head.top[words.index("operator")]
            words[words.index("operator") :] = ["".join(self._texts[at : head.call])]
        elif words[-1:] == ["("]:
            words.append(self._texts[head.call - 2])
        name = words.pop() if words else ""
        name = words.pop() + name if words[-1:] == ["~"] else name
        while words[-1:] == ["::"] and words[1:]:
            *words, scope, _ = words
            name = f"{scope}::{name}"
        return name

    def _declaration(
        self, start: int, head: _Head, end: int, scope: _Enclosure
    ) -> tuple[HeaderItem, int]:
        texts, tokens = self._texts, self._tokens
        stop = self._skip(head.stop, end, "," if scope.is_enum else ";")
        pointers = (i for i in head.top if texts[i] == "(" and texts[i + 1] == "*")
        names = [texts[i + 2] for i in pointers if _is_name(texts[i + 2])]
        names = names or [texts[index] for index in head.top if _is_name(texts[index])]
        is_typed = scope.is_enum or texts[start] == "using" or "using" in texts[start : head.stop]
        value = stop if is_typed else self._skip(head.stop, stop, "=", "{")
        parts = {"value": _spelled(tokens[value + (texts[value] == "=") : stop], scope.renames)}
        if stop == len(tokens) and value == stop:
            # It never ends, so nothing shows what it is.
            value, parts = start, {"body": _spelled(tokens[start:stop], scope.renames)}
        spelled, stop = _spelled(tokens[start:value], scope.renames), max(stop, start + 1)
        kind: Kind = "declaration"
        if MACRO_NAME.fullmatch(texts[start]) and texts[start + 1] == "(" and len(head.top) == 2:
            kind = "use"
        item = _item(kind, "".join(names[-1:]), tokens[start:stop], spelled, **parts)
        return item._replace(parts=item.parts * (value < stop)), stop

    def _parameters(self, start: int, end: int) -> Iterator[tuple[str, int, int, int]]:
        """Yield each parameter's name or "", and where it starts, has its `=` and ends."""
        texts, index, angles, equals = self._texts, start, 0, end
        while start < end:
            text = texts[index] if index < end else ","
            angles += (text == "<" and texts[index - 1].isidentifier()) - (text == ">")
            if text == "=" and not angles:
                equals = min(equals, index)
            elif (text == "," and not angles) or angles < 0 or index >= end:
                equals = min(equals, index := min(index, end))
                yield _parameter_name(texts[start:equals]), start, equals, index
                start, equals = end if angles else index + 1, end
            index = self._after(index)

    def _after(self, index: int) -> int:
        """Return the index after the token, or after the bracket that closes it."""
        return min(self._closers.get(index, index) + 1, len(self._tokens))

    def _skip(self, index: int, end: int, *wanted: str) -> int:
        """Return the index of the first of these outside all brackets, or the end."""
        while index < end and self._texts[index] not in wanted:
            index = self._after(index)
        return min(index, end)


def _is_name(word: str) -> bool:
    return word.isidentifier() and word not in _NOT_NAMES


def _are_macros(words: Sequence[str]) -> bool:
    return bool(words) and all(map(MACRO_NAME.fullmatch, words))


def _parameter_name(words: list[str]) -> str:
    if "(" in words and words[(at := words.index("(")) + 1 : at + 2] == ["*"]:
        return "".join(filter(_is_name, words[at + 2 : at + 3]))
    if words[:1] in (["class"], ["typename"]) and len(set(words) - {"..."}) == 2:
        return words[-1] if _is_name(words[-1]) else ""
    words = words[: words.index("[", 1)] if "[" in words[1:] else words
    plain = [word for word in words if word not in _QUALIFIERS]
    return plain[-1] if plain[1:] and _is_name(plain[-1]) and plain[-2] != "::" else ""


def _takes_room(item: HeaderItem) -> bool:
    """Whether it may have a place in an object, or in a vtable."""
    if item.kind == "function":
        return "virtual" in item.head
    if item.kind in ("class", "enum"):
        is_unnamed = item.kind == "class" and not item.path[-1]
        return (is_unnamed or item.head[-1] != "}") and "typedef" not in item.head
    return _WITHOUT_STORAGE.isdisjoint(item.head)
