"""Reading symbols files, as people really save them."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import HEADER, changes, functions, gensymbols, read, shipped, symtool, write

import symtool as api
from symtool.reader.document import Document
from symtool.system.text import encode

CLEAN = f"""{HEADER}| libdemo-extra1 #MINVER#
* Build-Depends-Package: libdemo-dev
# A remark.
 close@Base 1.1 1
 (optional|arch-bits=64)gone@Base 1.0
 lost@Base 1.0
 open@Base 1.0
"""
# Each way of saving it, and whether stock dpkg misreads that.
SAME = {
    "crlf": (CLEAN.replace("\n", "\r\n"), True),
    "bom": ("\ufeff" + CLEAN, True),
    "columns": (CLEAN.replace("Base ", "Base   ").replace("1.1 1", "1.1  1"), True),
    "spaces on blank lines": ("  \n" + CLEAN.replace(" lost", " \n lost"), True),
    "trailing spaces": (CLEAN.replace("\n", "  \n"), True),
    "indented comment": (CLEAN.replace("# A", "  # A"), True),
    "unindented symbol": (CLEAN.replace(" open@", "open@"), True),
    "unindented tags": (CLEAN.replace("\n (", "\n("), True),
    "unindented with a remark": (CLEAN.replace(" open@Base 1.0", "open@Base 1.0 # old"), True),
    "indented field": (CLEAN.replace("* Build", " * Build"), True),
    "spaces around tags": (CLEAN.replace("|arch-bits=64)", " | arch-bits = 64) "), True),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n\n"), False),
    "tabs": (CLEAN.replace("\n ", "\n\t").replace("Base ", "Base\t"), False),
    "field case": (CLEAN.replace("Build-Depends-Package", "build-depends-PACKAGE"), False),
    "latin-1 comment": (CLEAN.replace("remark", "rem\udce9rk"), False),
    "no final newline": (CLEAN[:-1], False),
    "remark after a symbol": (CLEAN.replace("open@Base 1.0", "open@Base 1.0 # since ever"), False),
}
# A ninth line, and a word that the error must have.
REFUSED = {
    " read@Base v1.2": "not a valid version",
    " read@Base 1.0-": "not a valid version",
    " read@Base": "no minimum version",
    " read@Base 1.0 seek@Base 1.0": "unexpected",
    " read@Base 1.0 1.1": "unexpected",
    "read@Base": "not indented",
    "+read@Base 1.0": "not indented",
    '(optional|c++)"read()@Base"': "not indented",
    "+ read@Base 1.2-1": "diff",
    "-#MISSING: 1.0# read@Base 1.2-1": "diff",
    "@@ -1,2 +1,3 @@": "diff",
    "<<<<<<< HEAD": "conflict",
    "=======": "conflict",
    ' (regex)"^read_(" 1.0': "regex",
    ' (regex)"(?{ system q(touch ran) })" 1.0': "regex",
    " (symver)Base 1.0": "Base",
    " (optional read@Base 1.0": "tags",
    '#include "absent"': "absent",
    "libmore.so.1 libdemo1 #MINVER# read@Base 1.0": "same line",
    "libmore.so.1": "header",
    "* No colon": "field",
    " re\0ad@Base 1.0": "NUL",
    "Upstream added these": "header",
    "\x1b[32m# A pasted remark.\x1b[0m": "header",
}


@pytest.fixture
def tree(shop):
    return shop.build(functions("open", "close", "read"), flags=("-fno-builtin",))


@given(
    st.binary()
    | st.lists(
        st.sampled_from([*map(encode, CLEAN.split(" ")), b"\r", b"\x85", b"\xff", b" "])
    ).map(b"".join)
)
def test_any_bytes_round_trip(data):
    # The first byte keeps the data from being taken for a compressed file.
    assert encode(Document.from_bytes("file", b"#" + data).text) == b"#" + data


@pytest.mark.parametrize(("text", "is_misread"), SAME.values(), ids=SAME)
def test_untidy_file_gives_the_clean_result(tree, text, is_misread):
    expected = shipped(tree, write("clean", CLEAN))
    result = gensymbols(tree, write("untidy", text), program="symtool-gensymbols")
    assert (result.status, read("shipped.symbols")) == (1, expected)
    assert ("misreads" in result.err) == is_misread
    status, found = changes("check", "-f", "untidy", tree)
    kinds = {("added", "read@Base"), ("removed", "lost@Base"), ("removed", "gone@Base")}
    assert (status, set(found)) == (1, kinds)


@pytest.mark.parametrize("text", [text for text, _ in SAME.values()], ids=SAME)
def test_lint_fix_makes_stock_dpkg_read_it_right(tree, text):
    expected = shipped(tree, write("clean", CLEAN))
    assert symtool("lint", "--fix", write("untidy", text)).status == 0
    assert shipped(tree, "untidy") == expected


@pytest.mark.parametrize(
    "line",
    [
        " read@Base 1.0          12:30:05 [3/812]",
        " read@Base 1.0 1 from me@example.org",
        " (optional)read@Base",
        ' (optional|c++)"gone()@Base"1.0',
        "#MISSING: soon# read@Base 1.0",
        ":wq",
    ],
)
def test_line_that_dpkg_gets_past_gives_its_result_and_a_warning(tree, line):
    path = write("odd", f"{CLEAN}{line}\n")
    expected = gensymbols(tree, path).status, read("shipped.symbols")
    result = gensymbols(tree, path, program="symtool-gensymbols")
    assert (result.status, read("shipped.symbols")) == expected
    updated = symtool("update", "--accept-removals", "-f", path, tree, check=True)
    assert f"\n{line}\n" in read(path)
    assert "odd:9: dpkg ignores" in result.err
    assert "odd:9: dpkg ignores" in updated.err
    assert "[ignored-text]" in symtool("lint", path).out
    assert gensymbols(tree, path).status == 0


@pytest.mark.parametrize(("line", "cause"), REFUSED.items())
def test_bad_line_is_named_and_nothing_is_written(shop, tree, line, cause):
    text = f"{CLEAN}{line}\n"
    result = symtool("update", "-f", write("bad", text), tree)
    assert (result.status, read("bad")) == (2, text)
    assert "bad:9: " in result.err
    assert cause in result.err
    assert gensymbols(tree, "bad", program="symtool-gensymbols").status == 255
    assert not (shop.path / "shipped.symbols").exists()
    assert not (shop.path / "ran").exists()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.replace("\n", "\r").encode(), "carriage return"),
        (b" open@Base 1.0\n", "no header"),
    ],
)
def test_bad_file_is_refused_at_its_first_line(shop, data, cause):
    with pytest.raises(api.SymtoolError, match=cause) as caught:
        api.load(write("bad", data))
    assert (caught.value.file, caught.value.line) == ("bad", 1)


def test_compressed_file_is_read_and_stays_compressed(tree):
    path = write("symbols.gz", gzip.compress(f"{HEADER} close@Base 1.0\n open@Base 1.0\n".encode()))
    assert symtool("update", "-f", path, tree).status == 0
    assert gzip.decompress(path.read_bytes()).endswith(b" open@Base 1.0\n read@Base 1.2\n")
