"""Where edited and new lines go, and what stays as it was."""

import pytest
from support import HEADER, read, write

from symtool import SymtoolError
from symtool.reader.document import Document
from symtool.reader.entry import Place
from symtool.reader.lines import Comment, Header, Spec
from symtool.reader.template import Loader
from symtool.reconciler.edits import Edits
from symtool.reconciler.interface.hiding import Pattern
from symtool.reconciler.interface.script import Node
from symtool.writer import edit, generated, rewrite, version_script
from symtool.writer.draft import Draft
from symtool.writer.served import Served
from symtool.writer.settings import SettingsEdit

SONAME = "libdemo.so.1"
INCLUDE = '#include "common"\n'


def lines(words):
    """A word is a symbol, a comment such as #why, or a symbol with a remark, as in a#why."""
    parts = (word.partition("#") for word in words.split())
    texts = (f" {name} 1{' ' * len(sign)}" * bool(name) + sign + rest for name, sign, rest in parts)
    return "".join(f"{text}\n" for text in texts)


def draft(*readers, **files):
    """Each reader is a package, its file and its architectures."""
    for name, text in files.items():
        write(name, text)
    loader = Loader()
    served = [
        Served(package, loader.load(path), frozenset(arches.split()), frozenset([SONAME]))
        for package, path, arches in readers
    ]
    return Draft.of(served), [reader.template for reader in served]


def texts(edited):
    return {path: text for _, text, path in edited.rewrites}


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ("a c", "b", "a b c"),
        ("b c", "a", "a b c"),
        ("a #why c", "b", "a b #why c"),
        ("a #why c1", "c0", "a c0 #why c1"),
        ("d c a", "b", "d c a b"),
        ("a c e g b", "d", "a c d e g b"),
        ("a2 c1 c2 c3 a1", "b", "a2 b c1 c2 c3 a1"),
    ],
)
def test_new_line_follows_the_files_order_if_it_has_one(shop, before, name, after):
    start, (template,) = draft(("p", "main", "amd64"), main=HEADER + lines(before))
    edited = start.edited(Edits(inserted=[(template, SONAME, Spec(name, "1"))]))
    assert texts(edited) == {"main": HEADER + lines(after)}


def test_new_line_of_an_unsorted_file_goes_to_the_packages_own(shop):
    files = {"main": HEADER + lines("d c a") + INCLUDE, "common": lines("z y x")}
    start, (template,) = draft(("p", "main", "amd64"), **files)
    edited = start.edited(Edits(inserted=[(template, SONAME, Spec("b", "1"))]))
    assert texts(edited) == {"main": HEADER + lines("d c a b") + INCLUDE}


def test_each_file_is_sorted_or_not_by_itself(shop):
    files = {"main": HEADER + lines("m o") + INCLUDE, "common": lines("a b")}
    start, (template,) = draft(("p", "main", "amd64"), **files)
    edited = start.edited(Edits(inserted=[(template, SONAME, Spec("n", "1"))]))
    assert texts(edited) == {"main": HEADER + lines("m n o") + INCLUDE}


def test_new_first_line_of_an_include_stays_above_its_comment(shop):
    files = {"main": HEADER + INCLUDE, "common": lines("#why b c")}
    start, (template,) = draft(("p", "main", "amd64"), **files)
    edited = start.edited(Edits(inserted=[(template, SONAME, Spec("a", "1"))]))
    assert texts(edited) == {"common": lines("a #why b c")}


def test_file_is_specific_to_an_architecture_by_its_own_readers(shop):
    start, _ = draft(("p", "one", "i386"), ("p", "two", "amd64 s390x"), one=HEADER, two=HEADER)
    assert list(map(start.is_architecture_specific, start.served)) == [True, False]


def test_comment_is_added_once(shop):
    start, (template,) = draft(("p", "main", "amd64"), main=HEADER + lines("#old a"))
    comments = [(template, Comment(text)) for text in ("#new", "#old", "#new")]
    assert texts(start.edited(Edits(comments=comments))) == {"main": HEADER + lines("#old a #new")}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a b c", "b c z"),
        ("a c b", "z c b"),
        ("#why a b c", "#why z b c"),
        ("a#why b c", "z#why b c"),
    ],
)
def test_renamed_line_is_sorted_in_only_where_that_loses_nothing(before, after):
    document = Document("main", HEADER + lines(before))
    place = Place(document, document.lines.index(Spec("a", "1")))
    assert edit.apply({place: [Spec("z", "1")]}, [], True)[document] == HEADER + lines(after)


def test_sorting_leaves_the_lines_of_other_runs_as_they_are():
    document = Document("main", f"{HEADER} a  1\n b  1\n\n{lines('b c d')}")
    edited = edit.apply({Place(document, 5): [Spec("z", "1")]}, [], True)
    assert edited[document] == f"{HEADER} a  1\n b  1\n\n{lines('b d z')}"


def test_text_that_comes_out_the_same_is_no_rewrite(shop):
    start, (template,) = draft(("p", "main", "amd64"), main=HEADER)
    assert start.with_texts({template.root: HEADER}).rewrites == []


def test_byte_order_mark_stays():
    document = Document("main", f"\ufeff{HEADER}")
    assert edit.apply({Place(document, 0): [Header("a.so", "b")]}, [])[document] == "\ufeffa.so b\n"


def test_name_cannot_pose_as_syntax():
    assert edit.format_line(Spec("(c++)a@Base", "1")) == ' (quoted)"(c++)a@Base" 1'
    assert edit.format_line(Spec("a b@Base", "1", (("x", None),))) == ' (x)"a b@Base" 1'
    with pytest.raises(SymtoolError, match="cannot be written"):
        edit.format_line(Spec("a \"' b", "1"))
    with pytest.raises(SymtoolError, match="none is known"):
        edit.format_line(Spec("a", "?"))


class TestSharedInclude:
    FILES = (("one", HEADER + INCLUDE), ("two", HEADER + INCLUDE), ("common", lines("a c")))
    ARCHITECTURES = (("p", "one", "amd64"), ("p", "two", "i386"))
    PACKAGES = (("p", "one", "amd64"), ("q", "two", "amd64"))

    @pytest.mark.parametrize("readers", [ARCHITECTURES, PACKAGES])
    def test_line_that_all_want_is_written_once(self, shop, readers):
        start, templates = draft(*readers, **dict(self.FILES))
        edits = Edits(inserted=[(template, SONAME, Spec("b", "1")) for template in templates])
        assert texts(start.edited(edits)) == {"common": lines("a b c")}

    @pytest.mark.parametrize("readers", [ARCHITECTURES, PACKAGES])
    def test_line_that_one_wants_goes_to_its_own_file(self, shop, readers):
        start, (one, _) = draft(*readers, **dict(self.FILES))
        edited = start.edited(Edits(inserted=[(one, SONAME, Spec("b", "1"))]))
        assert texts(edited) == {"one": HEADER + INCLUDE + lines("b")}

    def test_line_that_one_wants_stays_out_of_a_sorted_shared_file(self, shop):
        files = {**dict(self.FILES), "one": HEADER + INCLUDE + lines("x")}
        start, (one, _) = draft(*self.PACKAGES, **files)
        edited = start.edited(Edits(inserted=[(one, SONAME, Spec("b", "1"))]))
        assert texts(edited) == {"one": HEADER + INCLUDE + lines("b x")}

    def test_packages_that_want_it_at_two_versions_each_get_a_line(self, shop):
        start, templates = draft(*self.PACKAGES, **dict(self.FILES))
        wanted = [(t, SONAME, Spec("b", minver)) for t, minver in zip(templates, "12", strict=True)]
        assert texts(start.edited(Edits(inserted=wanted))).keys() == {"one", "two"}

    def test_line_goes_to_no_file_that_another_package_reads(self, shop):
        files = {"one": INCLUDE, "two": '#include "one"\n', "common": HEADER + lines("a")}
        start, (one, _) = draft(("p", "two", "amd64"), ("q", "common", "amd64"), **files)
        edited = start.edited(Edits(inserted=[(one, SONAME, Spec("b", "1"))]))
        assert texts(edited).keys() <= {"one", "two"}

    def test_packages_that_want_other_tags_each_get_a_line(self, shop):
        start, templates = draft(*self.PACKAGES, **dict(self.FILES))
        specs = Spec("b", "1"), Spec("b", "1", (("arch", "i386"),))
        wanted = [(t, SONAME, spec) for t, spec in zip(templates, specs, strict=True)]
        assert texts(start.edited(Edits(inserted=wanted))).keys() == {"one", "two"}

    @pytest.mark.parametrize(("examined", "tags"), [([SONAME], "(arch=!i386)"), ([], "")])
    def test_line_is_kept_from_an_includer_that_was_seen_to_lack_it(self, shop, examined, tags):
        readers = ("p", "common", "amd64 s390x"), ("p", "two", "i386")
        start, (common, _) = draft(*readers, common=HEADER + lines("a"), two=INCLUDE)
        served = [start.served[0], start.served[1]._replace(examined=frozenset(examined))]
        edited = Draft.of(served).edited(Edits(inserted=[(common, SONAME, Spec("b", "1"))]))
        assert texts(edited) == {"common": f"{HEADER}{lines('a')} {tags}b 1\n"}

    def test_new_library_follows_a_shared_file_of_comments(self, shop):
        readers = ("p", "common", "amd64"), ("p", "two", "i386")
        start, (common, _) = draft(*readers, common="#why\n", two=INCLUDE)
        edits = Edits(sections=[(common, (Header("b.so", "p"),))])
        assert texts(start.edited(edits)) == {"common": "#why\nb.so p\n"}

    def test_line_for_a_library_whose_header_is_shared(self, shop):
        files = {"one": INCLUDE, "two": INCLUDE, "common": HEADER + lines("a")}
        start, (one, _) = draft(*self.PACKAGES, **files)
        edited = start.edited(Edits(inserted=[(one, SONAME, Spec("b", "1"))]))
        assert texts(edited) == {"one": INCLUDE + lines("b")}

    @pytest.mark.parametrize(("minvers", "paths"), [("22", {"common"}), ("23", {"one", "two"})])
    def test_shared_line_changes_only_if_all_agree(self, shop, minvers, paths):
        start, (one, _) = draft(*self.PACKAGES, **dict(self.FILES))
        asked = {(p, SONAME): (Spec("a", v),) for p, v in zip("pq", minvers, strict=True)}
        edits = Edits(requested={Place(one.documents[1], 0): asked})
        assert texts(start.edited(edits)).keys() == paths

    def test_packages_of_one_file_cannot_disagree(self, shop):
        readers = [(package, "one", "amd64") for package in "pq"]
        start, (one, _) = draft(*readers, one=HEADER + lines("a"))
        asked = {(p, SONAME): (Spec("a", v),) for p, v in zip("pq", "23", strict=True)}
        with pytest.raises(SymtoolError, match="need different edits"):
            start.edited(Edits(requested={Place(one.root, 1): asked}))

    def test_package_edits_its_own_file_though_another_reads_it(self, shop):
        readers = [(package, "one", "amd64") for package in "pq"]
        start, (one, _) = draft(*readers, one=HEADER + lines("a"))
        edits = Edits(requested={Place(one.root, 1): {("p", SONAME): (Spec("a", "2"),)}})
        assert texts(start.edited(edits)) == {"one": f"{HEADER} a 2\n"}

    def test_architectures_that_all_have_it_share_one_untagged_line(self, shop):
        files = {"one": INCLUDE, "two": INCLUDE, "common": HEADER + lines("a")}
        start, templates = draft(*self.ARCHITECTURES, **files)
        specs = Spec("b", "1"), Spec("b", "1", (("arch", "i386"),))
        wanted = [(t, SONAME, spec) for t, spec in zip(templates, specs, strict=True)]
        assert texts(start.edited(Edits(inserted=wanted))) == {"common": HEADER + lines("a b")}

    def test_line_gains_the_architectures_of_an_includer_that_wants_it(self, shop):
        readers = ("p", "common", "amd64 s390x"), ("p", "two", "i386")
        start, (common, two) = draft(*readers, common=HEADER + lines("a"), two=INCLUDE)
        wanted = [
            (common, SONAME, Spec("b", "1", (("arch", "amd64"),))),
            (two, SONAME, Spec("b", "1")),
        ]
        edited = texts(start.edited(Edits(inserted=wanted)))
        assert edited == {"common": f"{HEADER}{lines('a')} (arch=amd64 i386)b 1\n"}

    def test_new_library_leaves_an_includers_lines_with_theirs(self, shop):
        readers = ("p", "common", "amd64"), ("p", "two", "i386")
        start, templates = draft(*readers, common=f"#why\n{HEADER}", two=INCLUDE + lines("a"))
        edits = Edits(sections=[(template, (Header("b.so", "p"),)) for template in templates])
        assert texts(start.edited(edits)) == {"common": f"#why\nb.so p\n{HEADER}"}


class TestGeneratedCopy:
    @staticmethod
    def carried(source, copy, edited):
        write("symbols.in", source)
        change = rewrite.Rewrite(Document.read(str(write("symbols", copy))), edited, "symbols")
        return next(generated.with_sources([change])).text

    @pytest.mark.parametrize(
        ("edited", "expected"),
        [("x y b a c", "@all@ b a c"), ("x y a b c", "@all@ a b c"), ("x y a d", "@all@ a d")],
    )
    def test_edit_beside_generated_lines(self, shop, edited, expected):
        assert self.carried(lines("@all@ a c"), lines("x y a c"), lines(edited)) == lines(expected)

    @pytest.mark.parametrize("edited", ["x z a c", "x b y a c"])
    def test_edit_among_them_is_refused(self, shop, edited):
        with pytest.raises(SymtoolError, match="make these changes here by hand"):
            self.carried(lines("@all@ a c"), lines("x y a c"), lines(edited))

    def test_lines_that_the_rules_reorder_are_found_by_their_text(self, shop):
        assert self.carried(lines("b a"), lines("a b"), lines("c b")) == lines("b c")

    @pytest.mark.parametrize(
        ("copy", "edited"),
        [(" a 1 2\n", " (x)a 1 2\n"), (" a 1\n", " (arch=i386)a 1\n (arch=amd64)a 1\n")],
    )
    def test_placeholder_whose_place_is_in_doubt_is_refused(self, shop, copy, edited):
        with pytest.raises(SymtoolError, match="by hand"):
            self.carried(" a @V@\n", copy, edited)

    def test_placeholder_stays_with_its_own_symbol(self, shop):
        assert self.carried(" a @V@\n", " a 1\n", " (x)a 1\n b 1\n") == " (x)a @V@\n b 1\n"

    @pytest.mark.parametrize("form", ["@{}@", "${{{}}}", "$({})"])
    def test_version_is_filled_in(self, shop, form):
        write("symbols.in", f"{HEADER} a {form.format('DEB_VERSION_UPSTREAM')}\n")
        assert generated.in_memory("symbols", "2:1.5-3").text == f"{HEADER} a 1.5\n"

    def test_copy_on_disk_changes_with_its_source(self, shop):
        write("symbols.in", lines("a"))
        copy = Document.read(str(write("symbols", lines("a"))))
        changed = generated.with_sources([rewrite.Rewrite(copy, lines("b"), "symbols")])
        assert {path: text for _, text, path in changed} == dict.fromkeys(
            ("symbols", "symbols.in"), lines("b")
        )

    def test_placeholder_matters_only_outside_dependencies_and_comments(self, shop):
        write("symbols.in", f"{HEADER}| @OTHER@\n# @WHY@\n")
        assert generated.in_memory("symbols", "1").text == read("symbols.in")
        write("symbols.in", f"{HEADER} a@@NODE@ 1\n")
        with pytest.raises(SymtoolError, match="only debian/rules knows '@NODE@'"):
            generated.in_memory("symbols", "1")


def test_patch_creates_and_deletes_files(shop):
    old = Document.read(str(write("old", lines("a"))))
    changes = [
        rewrite.Rewrite(old, old.text, rewrite.DELETED),
        rewrite.Rewrite(Document("new", ""), "x\n", "new"),
    ]
    labels = [
        line for line in rewrite.patch(changes, ()).splitlines() if line[:3] in ("---", "+++")
    ]
    assert labels == ["--- a/old", "+++ /dev/null", "--- /dev/null", "+++ b/new"]


def test_patch_is_refused_for_a_file_in_a_deb():
    packed = Document("x.deb:DEBIAN/symbols", HEADER)
    packed.is_packed = True
    with pytest.raises(SymtoolError, match="compressed or packed"):
        rewrite.patch([rewrite.Rewrite(packed, "", packed.path)], ())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "k = 1\n"),
        ("\ufeff", "\ufeffk = 1\n"),
        ("a = 1", "a = 1\nk = 1\n"),
        ("a = 1\r\n", "a = 1\r\nk = 1\r\n"),
        ("a = 1\n\n# Why.\n[t]\n", "a = 1\nk = 1\n\n# Why.\n[t]\n"),
    ],
)
def test_setting_is_added_in_the_files_own_layout(before, after):
    document = Document("symtool.toml", before)
    assert [changed.text for changed in SettingsEdit(document, {"k": 1}).proved()] == [after]
    assert SettingsEdit(document, {}).proved() == []


def test_version_script_quotes_what_ld_would_misread_and_explains_patterns():
    names = [Pattern(name, is_glob=False) for name in ("plain", "local", "a-b")]
    globs = [Pattern("_ZN1A*", ("A",)), Pattern("_ZTV*")]
    script = version_script.format_script(SONAME, [Node("", [*names, *globs])])
    assert [line.split() for line in script.splitlines() if line.startswith("    ")] == [
        ["plain;"],
        ['"local";'],
        ['"a-b";'],
        ["_ZN1A*;", "#", "A"],
        ["_ZTV*;", "#", "vtables"],
    ]
