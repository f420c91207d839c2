"""Reads debian/symtool.toml. Whatever it does not understand is an error."""

import dataclasses
import os
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any, NoReturn, TypeVar

from symtool.model import architecture, rules, version
from symtool.model.names import checked_package
from symtool.model.settings import (
    ALLOWANCE_KEYS,
    FILE_NAME,
    FORMAT_VERSION,
    Acceptance,
    Allowance,
    PackageSettings,
    Settings,
)
from symtool.project.source import Source
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError
from symtool.system.text import decode_file, excerpt

_Value = TypeVar("_Value")
_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    str: "a string in quotes",
    list: "a list in [ ]",
    dict: "a table",
}
_SWITCHES = ("predict", "mark-optional", "mark-private")
_SETTINGS = ("headers", "cflags", "targets", *_SWITCHES, "ignore-checks", "accept", "allow")
_ACCEPTANCE_KEYS = ("library", "id", "reason", "change", "release")
_ID = "[0-9a-f]{12}"
# tomllib's work grows with the square of the parts of a dotted key.
_MOST_DOTS = 100
# And shlex's with the square of a word's length.
_LONGEST_FLAGS = 100_000


def read_settings(source: Source) -> Settings:
    """Return the source package's settings, or the defaults if it has no such file."""
    path = source.path(FILE_NAME)
    if not os.path.lexists(path):
        return Settings()
    return _Reader(path, source).settings()


class _Reader:
    def __init__(self, path: str, source: Source) -> None:
        self._path = path
        self._source = source
        data = streams.read_file(path, limits.SETTINGS_BYTES)
        try:
            self._text = decode_file(data, "strict")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise SymtoolError(
                "not UTF-8, which TOML requires; save it as UTF-8", path, line
            ) from None
        # tomllib keeps no positions.
        self._id_lines = {
            identity: number
            for number, line in enumerate(self._text.split("\n"), 1)
            for identity in re.findall(f"id *= *[\"']({_ID})", line.partition("#")[0])
        }

    def settings(self) -> Settings:
        table = self._parse()
        # The version comes first, since a newer format explains any unknown key.
        stated = self._typed(table.get("version", FORMAT_VERSION), int, "version")
        if stated > FORMAT_VERSION:
            self._fail("version", f"this symtool reads {FORMAT_VERSION} at most; upgrade symtool")
        if stated < 1:
            self._fail("version", "the first version is 1")
        self._refuse_unknown(table, ("version", "package", "for-upload", *_SETTINGS), "")
        if "for-upload" in table and stated < 2:
            self._fail("for-upload", "it needs version = 2")
        self._version = stated
        for_upload = self._typed(table.get("for-upload", False), bool, "for-upload")
        common = self._package(table, PackageSettings(), "")
        packages = {}
        for name, values in self._typed(table.get("package", {}), dict, "package").items():
            key = f"package.{name}"
            self._check_package(name, self._typed(values, dict, key), key)
            self._refuse_unknown(values, _SETTINGS, f"{key}.")
            packages[name] = self._package(values, common, f"{key}.")
        return Settings(self._path, for_upload, frozenset(table), common, packages)

    def _parse(self) -> dict[str, Any]:
        for number, line in enumerate(self._text.split("\n"), 1):
            if line.count(".") > _MOST_DOTS and not line.lstrip().startswith("#"):
                raise SymtoolError(f"more than {_MOST_DOTS} dots on a line", self._path, number)
        try:
            return tomllib.loads(self._text)
        except RecursionError:
            raise SymtoolError("not valid TOML: it is nested too deeply", self._path) from None
        except ValueError as error:
            place = re.search(r" \(at line (\d+), column \d+\)$", str(error))
            cause = str(error)[: place.start() if place else None]
            at = int(place[1]) if place else None
            raise SymtoolError(f"not valid TOML: {cause}", self._path, at) from None

    def _check_package(self, name: str, table: Mapping[str, Any], key: str) -> None:
        with self._blaming(key):
            checked_package(name)
        known = self._source.packages
        dotted = (other for other in known if other.partition(".")[0] == name != other)
        if meant := next((other for other in dotted if other.split(".")[1] in table), None):
            self._fail(key, f'a name with a dot needs quotes: [package."{meant}"]')
        if known and name not in known:
            self._fail(key, "debian/control has no such package")

    def _package(
        self, table: Mapping[str, Any], inherited: PackageSettings, prefix: str
    ) -> PackageSettings:
        values: dict[str, Any] = {}
        for name, value in table.items():
            key, attribute = prefix + name, name.replace("-", "_")
            if name in _SWITCHES:
                values[attribute] = self._typed(value, bool, key)
            elif name == "cflags":
                values[attribute] = self._flags(value, key)
            elif name == "headers":
                top = os.path.join(self._source.debian, os.pardir)
                paths = (os.path.join(top, path) for path in self._strings(value, key))
                values[attribute] = tuple(map(os.path.normpath, paths))
            elif name == "targets":
                values[attribute] = self._targets(value, key)
            elif name == "ignore-checks":
                values[attribute] = inherited.ignore_checks + self._strings(value, key)
            elif name == "accept":
                values[attribute] = inherited.accept + self._tables(value, key, self._acceptance)
            elif name == "allow":
                values[attribute] = inherited.allow + self._tables(value, key, self._allowance)
        return dataclasses.replace(inherited, **values)

    def _flags(self, value: object, key: str) -> str:
        flags = self._string(value, key)
        if len(flags) > _LONGEST_FLAGS:
            self._fail(key, f"more than {_LONGEST_FLAGS:,} characters")
        try:
            shlex.split(flags)
        except ValueError as error:
            self._fail(key, str(error).lower())
        return flags

    def _targets(self, value: object, key: str) -> tuple[str, ...]:
        names = self._strings(value, key)
        with self._blaming(key):
            return tuple(map(architecture.checked, names))

    def _tables(
        self, value: object, key: str, read: Callable[[object, str], _Value]
    ) -> tuple[_Value, ...]:
        if not isinstance(value, list):
            self._fail(key, f"write [[{key}]], with two brackets, above each one")
        return tuple(read(item, f"{key}[{number}]") for number, item in enumerate(value, 1))

    def _allowance(self, value: object, key: str) -> Allowance:
        if self._version < 3:
            self._fail(key, "it needs version = 3")
        table = self._typed(value, dict, key)
        self._refuse_unknown(table, ("reason", *ALLOWANCE_KEYS), f"{key}.")
        globs = {name: self._string(text, f"{key}.{name}").strip() for name, text in table.items()}
        if not (reason := globs.pop("reason", "")):
            self._fail(f"{key}.reason", "say why such changes are acceptable")
        if not globs or not all(globs.values()):
            self._fail(key, f"say what it covers, with any of {', '.join(ALLOWANCE_KEYS)}")
        if re.match(r"(struct|class|union|enum) ", globs.get("type", "")):
            self._fail(f"{key}.type", "give the name alone, without struct, class, union or enum")
        glob = globs.get("rule", "*")
        if not any(fnmatchcase(r.name, glob) and r.can_be_allowed for r in rules.RULES.values()):
            with self._blaming(f"{key}.rule"):
                remedy = rules.named(glob).remedy.removesuffix(".")
            self._fail(f"{key}.rule", f"{glob} cannot be allowed. {remedy}")
        return Allowance(reason, globs)

    def _acceptance(self, value: object, key: str) -> Acceptance:
        table = self._typed(value, dict, key)
        self._refuse_unknown(table, _ACCEPTANCE_KEYS, f"{key}.")
        texts = {
            name: self._string(table.get(name, ""), f"{key}.{name}").strip()
            for name in _ACCEPTANCE_KEYS
        }
        if not texts["library"]:
            self._fail(f"{key}.library", "give the library's SONAME")
        if not re.fullmatch(_ID, texts["id"]):
            self._fail(f"{key}.id", "give the 12 characters that the report printed")
        if not texts["reason"]:
            self._fail(f"{key}.reason", "say why the change is acceptable")
        if texts["release"]:
            with self._blaming(f"{key}.release"):
                version.checked(texts["release"])
        return Acceptance(**texts, line=self._id_lines.get(texts["id"]))

    def _refuse_unknown(self, table: Collection[str], known: Collection[str], prefix: str) -> None:
        for name in (name for name in table if name not in known):
            hint = f"the keys here are {', '.join(known)}"
            if name in ("version", "for-upload", *_SETTINGS):
                hint = "it belongs above the first line in [ ]"
            elif similar := get_close_matches(name[:50], known, 1):
                hint = f"did you mean '{similar[0]}'?"
            self._fail(prefix + name, f"unknown key; {hint}")

    def _strings(self, value: object, key: str) -> tuple[str, ...]:
        items = tuple(self._string(item, key) for item in self._typed(value, list, key))
        if "" in items:
            self._fail(key, "an item is empty")
        return items

    def _string(self, value: object, key: str) -> str:
        text = self._typed(value, str, key)
        if "\0" in text:
            self._fail(key, "it holds a NUL character")
        return text

    def _typed(self, value: object, wanted: type[_Value], key: str) -> _Value:
        # To isinstance, true is a number.
        if type(value) is not wanted:
            self._fail(key, f"expected {_TYPE_NAMES[wanted]}")
        return value

    @contextmanager
    def _blaming(self, key: str) -> Iterator[None]:
        try:
            yield
        except SymtoolError as error:
            self._fail(key, error.message)

    def _fail(self, key: str, cause: str) -> NoReturn:
        raise SymtoolError(f"{excerpt(key)}: {cause}", self._path)
