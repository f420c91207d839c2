"""Parses one line of a symbols file."""

import re
from functools import lru_cache

from symtool.model import version
from symtool.reader.lines import (
    CPP,
    Alternative,
    Bad,
    Comment,
    Field,
    Header,
    Include,
    Line,
    Skipped,
    Spec,
    Tags,
    has_tag,
    merge_tags,
)
from symtool.system import limits
from symtool.system.text import excerpt

SPACE = " \t\r\n\f\v"
BOM = "\ufeff"
# A plain line or a (c++) line, in printable ASCII; any other line matches with no groups.
_PLAIN = re.compile(
    r' (?:([\w.$][!-~]{0,9999}+)|\(c\+\+\)"([ !#-~]{1,99999}+)") ([!-~]++)(?: ([1-9]))?\n|.*\n|.+',
    re.ASCII,
)
# These are compiled on first use, since most files have no line that needs them.
_MISSING = r"(?a)#(?:MISSING|DEPRECATED): ([^#]+)#\s*(.*)"
_INCLUDE = r'(?a)(?:\(([^)]*)\))?(\s*)#include\s+"([^"]+)"'
_NAME = r"""(?a)(\s*)(?:(["'])(.*?)\2|(\S+))(.*)"""
_VERSIONS = r"(?a)(\s+)(\S+)(?:(\s+)([0-9]{1,9})(?!\S))?\s*(.*)"
_SYMBOL_LINE = r"(?a)@Base\b|@[\w.]{1,200}[\"']?\s+[0-9]"

_WORD = re.compile(r"(\S+)(.*)", re.ASCII)
_CONFLICT = re.compile(r"([<=>|])\1{6}(?: |$)")
# No symbol, SONAME, tag, field or comment is spelled so.
_STRAY_WORD = re.compile(r"(?!.*\.so)[^\s@#|*(]+")
_DIFF = re.compile(r"[-+](?:[ \t#|*]|$)|--- |\+\+\+ |@@ ")
_DIFF_ADVICE = (
    "a line of a diff; take the diff out and give the build log to 'symtool update', "
    "or delete the file and run 'symtool init'"
)
# The start of a line that is a symbol even without its indent: tags, or a name with its node.
_SYMBOL_START = r"(?a)\(|\*@|[\w.$][^\s@]*@"

# The line, and why stock dpkg-gensymbols would read it differently ("" if it would not).
Parsed = tuple[Line, str]
# A mangled name or else a demangled one, the minimum version, and the dependency id.
Columns = tuple[str, str, str, str]


def plain_columns(text: str) -> list[Columns]:
    """Split each line of the two commonest shapes. Others get empty columns, for `parse_line`."""
    return _PLAIN.findall(text)


def plain_spec(columns: Columns) -> Spec:
    name, demangled, minver, number = columns
    return Spec(name, minver, (), "", number) if name else Spec(demangled, minver, CPP, '"', number)


def parse_line(text: str) -> Parsed:
    """Parse one line with its ending, and say why stock dpkg would read it differently."""
    if len(text) > limits.LINE_BYTES:
        return Bad(f"the line is longer than the limit of {limits.size(limits.LINE_BYTES)}"), ""
    raw = text.removesuffix("\n")
    body = raw.strip(SPACE)
    if "\0" in body:
        return Bad("NUL bytes: the file is UTF-16 or binary; save it as UTF-8"), ""
    if "\r" in body:
        return Bad("a carriage return inside a line; save the file with Unix line endings"), ""
    if body.startswith(BOM):
        return parse_line(text.replace(BOM, ""))[0], "a byte order mark"
    line, misreading = _parse_body(body, indented=raw[:1] in (" ", "\t", "\f", "\v"))
    # dpkg ships whatever ends these lines, and takes a line of spaces for a symbol.
    if raw != raw.rstrip(SPACE) and (isinstance(line, Header | Alternative) or not body):
        misreading = "a CRLF line ending" if raw.endswith("\r") else "trailing whitespace"
    return line, misreading


def _parse_body(body: str, indented: bool) -> Parsed:
    if not body:
        return Comment(""), ""
    if _CONFLICT.match(body):
        return Bad("a merge conflict marker; resolve the conflict first"), ""
    if _STRAY_WORD.fullmatch(body) and not (indented and re.search(r"\w", body)):
        return Skipped(f"{excerpt(body)} is neither a header nor a symbol"), ""
    if _DIFF.match(body):
        return Bad(_DIFF_ADVICE), ""
    if "#include" in body and (include := re.match(_INCLUDE, body)):
        tags, misreading = _parse_tags(include[1] or "")
        spaced = "whitespace before #include" if indented or include[2] else misreading
        return Include(include[3], tags), spaced
    if body[0] == "#":
        line, misreading = _parse_comment(body)
        return line, "an indented comment" if indented else misreading
    if body[0] == "|":
        misreading = "an indented alternative dependency" if indented else ""
        return Alternative(body[1:].lstrip(SPACE)), misreading
    if body[0] == "*" and not body.startswith("*@"):
        return _parse_field(body), "an indented field" if indented else ""
    if indented:
        return _parse_spec(body)
    if re.match(_SYMBOL_START, body) and "#MINVER#" not in body:
        line, _ = _parse_spec(body)
        if isinstance(line, Spec):
            return line, "a symbol that is not indented"
    return _parse_header(body), ""


def _parse_comment(body: str) -> Parsed:
    if marker := re.match(_MISSING, body):
        spec, misreading = _parse_spec(marker[2])
        since = marker[1].strip(SPACE)
        if isinstance(spec, Spec):
            # dpkg takes the line for one with no marker, and so requires the symbol.
            if not version.is_valid(since):
                return spec, misreading
            is_padded = since != marker[1]
            return spec._replace(missing=since), "extra spaces" if is_padded else misreading
    return Comment(body), ""


def _parse_field(body: str) -> Line:
    name, _, value = (part.strip(SPACE) for part in body[1:].partition(":"))
    if not name or not value:
        return Bad("a field must read '* Name: value'")
    return Field("-".join(part.capitalize() for part in name.split("-")), value)


def _parse_header(body: str) -> Line:
    soname, dependency = _split_word(body)
    dependency = dependency.lstrip(SPACE)
    if body[0] == "(" or body.startswith("*@") or ("@" in soname and "#" not in dependency):
        return Bad(f"{excerpt(body)} looks like a symbol, but is not indented")
    # dpkg takes any stray sentence for a header, and the symbols below it for that library's.
    is_prose = ".so" not in soname and " " in dependency and set(dependency).isdisjoint("#(")
    if not dependency or is_prose or not body.replace("\t", " ").isprintable():
        return Bad(
            f"{excerpt(body)} is not a header ('SONAME PACKAGE #MINVER#') or a symbol", is_prose
        )
    if "@" in dependency:
        return Bad("symbols follow the header on the same line; each needs a line of its own")
    return Header(soname, dependency)


def _parse_spec(body: str) -> Parsed:
    tags: Tags = ()
    quote = misreading = ""
    if body.startswith("("):
        inside, closed, after = body[1:].partition(")")
        tags, misreading = _parse_tags(inside)
        if not closed or not tags or len(tags) > limits.TAGS:
            return Bad(f"the tags in {excerpt(body)} are empty, too many or not closed"), ""
        parts = re.match(_NAME, after)
        if not parts or not (parts[3] or parts[4]):
            return Bad("the tags are not followed by a symbol name"), ""
        quote, name, rest = parts[2] or "", parts[3] or parts[4], parts[5]
        misreading = "a space after the tags" if parts[1] else misreading
    else:
        name, rest = _split_word(body)
    columns = re.match(_VERSIONS, rest)
    if not columns:
        cause = "text follows its closing quote" if rest else "it has no minimum version"
        if has_tag(tags, "optional"):
            return Skipped(f"the optional {excerpt(name)} is not read: {cause}"), ""
        return Bad(f"cannot read {excerpt(name)}: {cause}"), ""
    gap, minver, second_gap, dependency, extra = columns.groups("")
    if not version.is_valid(minver):
        hint = "; a name with spaces needs tags and quotes" if extra else ""
        return Bad(f"the minimum version {excerpt(minver)} is not a valid version{hint}"), ""
    # dpkg would lose a second symbol, and take the first digits of a word for a dependency id.
    is_misread_as_id = not dependency and re.match(r"\s\S+\s[0-9]", rest)
    if extra and not extra.startswith("#") and (is_misread_as_id or re.search(_SYMBOL_LINE, extra)):
        return Bad(f"unexpected {excerpt(extra)} after the minimum version"), ""
    if len(gap) > 1 or len(second_gap) > 1:
        misreading = "more than one space between columns"
    return Spec(name, minver, tags, quote, dependency if dependency != "0" else ""), misreading


def _split_word(body: str) -> tuple[str, str]:
    word = _WORD.match(body)
    return (word[1], word[2]) if word else ("", "")


@lru_cache(maxsize=1024)
def _parse_tags(inside: str) -> tuple[Tags, str]:
    tags: list[tuple[str, str | None]] = []
    for part in inside.rstrip("|").split("|") if inside.strip("|") else ():
        name, equals, value = part.rpartition("=")
        tags.append((name, value) if equals else (part, None))
    tidy = [(name.strip(SPACE), value) for name, value in tags]
    tidy = [(n, v.strip(SPACE) if v and n in ("arch-bits", "arch-endian") else v) for n, v in tidy]
    return merge_tags((), tuple(tidy)), "spaces around a tag" if tidy != tags else ""


def trailing_text(text: str, spec: Spec) -> str:
    """Return what follows a symbol's versions on its line, such as a comment. dpkg ignores it."""
    after_name = text.partition(f"{spec.quote}{spec.name}{spec.quote}")[2]
    columns = re.match(_VERSIONS, after_name.rstrip(SPACE))
    return columns[5] if columns else ""


def ignored_part(text: str, line: Line) -> str:
    """Return a message on what dpkg ignores in a line, other than a comment, or else ""."""
    if isinstance(line, Skipped):
        return f"dpkg ignores this line: {line.cause}"
    if isinstance(line, Spec):
        if (extra := trailing_text(text, line)) and not extra.startswith("#"):
            return f"dpkg ignores {excerpt(extra)} after the minimum version"
        if not line.missing and (marker := re.match(_MISSING, text.lstrip(SPACE + BOM))):
            return f"dpkg ignores the marker, as {excerpt(marker[1])} is not a valid version"
    return ""
