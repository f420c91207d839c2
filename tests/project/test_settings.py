"""debian/symtool.toml: the format, its errors, and stale acceptances."""

import tomllib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HEADER, source_package, write

from symtool import SymtoolError
from symtool.linter.settings import stale_acceptances
from symtool.model.settings import Acceptance, PackageSettings
from symtool.project.settings import read_settings
from symtool.project.source import Source

PATH = "debian/symtool.toml"
# Every later release has to read this text, with this meaning.
VERSION_1 = """version = 1
headers = ["include"]
cflags = "-DA='b c'"
mark-optional = true
ignore-checks = ["debian-revision"]

[package."libdemo1.2"]
headers = []
predict = true
targets = ["arm64", "i386"]
mark-optional = false
mark-private = true
ignore-checks = ["no-library"]

[[accept]]
library = "libdemo.so.1"
change = "struct s grew"
id = "0123456789ab"
release = "1.2-1"
reason = "Only the library allocates one."
"""
ACCEPT = '[[accept]]\nlibrary = "libdemo.so.1"\nid = "0123456789ab"\n'


@pytest.fixture
def load(shop):
    source_package("libdemo1", "libdemo1.2")
    return lambda text: write(PATH, text) and read_settings(Source())


@pytest.mark.parametrize(
    "text", [VERSION_1, "\ufeff" + VERSION_1.replace("\n", " \r\n"), VERSION_1.split("\n", 1)[1]]
)
def test_version_1(load, text):
    accepted = Acceptance(
        library="libdemo.so.1",
        change="struct s grew",
        id="0123456789ab",
        release="1.2-1",
        reason="Only the library allocates one.",
    )
    common = {"cflags": "-DA='b c'", "accept": (accepted,)}
    found = load(text)
    assert found.of("libdemo1") == PackageSettings(
        **common, headers=("include",), mark_optional=True, ignore_checks=("debian-revision",)
    )
    assert found.of("libdemo1.2") == PackageSettings(
        **common,
        predict=True,
        targets=("arm64", "i386"),
        mark_private=True,
        ignore_checks=("debian-revision", "no-library"),
    )


def test_headers_are_found_from_the_top_of_the_source_package(shop):
    write(f"there/{PATH}", 'headers = ["include"]')
    assert read_settings(Source("there/debian")).source.headers == ("there/include",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 4\nnew-key = 1", "'version': this symtool reads 3 at most"),
        ("version = 1\nfor-upload = true", "'for-upload': it needs version = 2"),
        ("version = true", "'version': expected a whole number"),
        ("mark_optional = true", "'mark_optional': unknown key; did you mean 'mark-optional'?"),
        ('predict = "yes"', "'predict': expected true or false"),
        ('headers = "include"', "'headers': expected a list"),
        ('cflags = "\'"', "'cflags': no closing quotation"),
        ('[package.libdemo1]\ntargets = ["ARM 64"]', "'package.libdemo1.targets': 'ARM 64' is not"),
        ("[package.libother1]", "'package.libother1': debian/control has no such package"),
        ("[package.libdemo1.2]", 'needs quotes: [package."libdemo1.2"]'),
        ("[accept]", "'accept': write [[accept]]"),
        (ACCEPT + 'reason = " "', "'accept[1].reason': say why"),
        (ACCEPT + "predict = true", "'accept[1].predict': unknown key; it belongs above"),
        (ACCEPT + 'reason = "r"\nrelease = "v1"', "'accept[1].release'"),
        ("\npredict = yes\n", ":2: not valid TOML"),
        (b"\n# caf\xe9", ":2: not UTF-8"),
        pytest.param("a = " + "[" * 9999, "nested too deeply", id="deep"),
        pytest.param("a." * 9999 + "a = 1", ":1: more than 100 dots", id="dotted"),
        pytest.param(f'cflags = "{"a" * 10**6}"', "more than 100,000 characters", id="flags"),
        pytest.param("#" * (2**20 + 1), "limit of 1 MiB", id="large"),
    ],
)
def test_errors_name_the_file_and_the_key(load, text, message):
    with pytest.raises(SymtoolError) as caught:
        load(text)
    assert str(caught.value).startswith(PATH) and message in str(caught.value)


PIECES = st.sampled_from(
    ["", "1", "[]", "{}", "[1]", "[{}]", '""', "true", "1.5", "2026-01-01", '"\\u0000"', "[[", "."]
)


@settings(max_examples=300)
@given(st.integers(0, VERSION_1.count("\n") - 1), PIECES, st.booleans())
def test_damage_is_read_or_refused(tmp_path_factory, row, piece, keeps_key):
    lines = VERSION_1.splitlines()
    lines[row] = f"{lines[row].partition('=')[0]}= {piece}" if keeps_key else piece + lines[row]
    path = write(tmp_path_factory.getbasetemp() / "damaged" / PATH, "\n".join(lines))
    with suppress(SymtoolError):
        found = read_settings(Source(str(path.parent))).of("libdemo1.2")
        assert all(isinstance(text, str) for text in (found.cflags, *found.headers, *found.targets))
        assert all(accepted.reason for accepted in found.accept)


@given(st.text(min_size=1))
def test_any_name_stays_text_in_the_lines_to_paste(change):
    lines = Acceptance(library="l", id="0" * 12, reason="", change=change).as_toml()
    assert all(line.isprintable() for line in lines)
    assert tomllib.loads("\n".join(lines))["accept"][0]["change"] == change


@pytest.mark.parametrize(
    ("versions", "soname", "cause"),
    [
        (("1.2-1", "1.1-1"), "libdemo.so.1", None),
        (("1.2-2", "1.2-1"), "libdemo.so.1", "the previous upload, 1.2-1, already has the change"),
        # A package needs no symbols file to accept something.
        (("1.2-1",), "libdemo.so.2", None),
    ],
)
def test_stale_acceptance(shop, versions, soname, cause):
    source_package("libdemo1.2", versions=versions)
    write("debian/libdemo1.2.symbols", HEADER.replace("libdemo.so.1", soname))
    write(PATH, VERSION_1)
    found = stale_acceptances(Source(), read_settings(Source()))
    expected = [(18, f"the acceptance of 'struct s grew' can go: {cause}")] if cause else []
    assert [(finding.line, finding.message) for finding in found] == expected


def test_acceptance_without_a_release_is_stale_once_its_library_is_gone(shop):
    source_package("libdemo2")
    write("debian/libdemo2.symbols", HEADER.replace("libdemo.so.1", "libdemo.so.2"))
    write(PATH, f'[[accept]]\nlibrary = "libdemo.so.1"\nid = "{"0" * 12}"\nreason = "Checked."\n')
    (finding,) = stale_acceptances(Source(), read_settings(Source()))
    assert finding.message.endswith("no symbols file lists libdemo.so.1")
