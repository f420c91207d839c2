"""The matcher's finer rules, in one process: logs against edited files, look-ups and verdicts."""

import pytest
from support import HEADER, functions, gensymbols, read, write

import symtool
from symtool.reader.template import Loader
from symtool.reconciler.matching.lookup import Index
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.verdict import Verdict
from symtool.reconciler.matching.view import Pairing
from symtool.writer import canonical

OTHER = "libother.so.1 libdemo1 #MINVER#\n"
NODES = "V1 { global: *; };"
EXPORTS = ("a", "b", "_Z1fv", "_fbss", "__aeabi_x")
LISTED = " V1@V1 1.0\n _Z1fv@V1 1.0\n a@V1 1.0\n b@V1 1.0\n"


def template(text):
    return Loader().load(str(write("symbols", text))).checked()


def assert_fares_as_in_dpkg(tree, text, files):
    listing = template(text)
    judged = gensymbols(tree, "symbols", "-c2", "-V", *(f"-e{path}" for path in files))
    libraries = [symtool.scan(path)[0].libraries[0] for path in files]
    verdict = Verdict(listing, libraries, "amd64", "1.2-1")
    rendered = canonical.render(verdict.outcomes, "libdemo1", "1.2-1", missing=True)
    assert rendered == read("shipped.symbols")
    assert judged.status == (1 if verdict.has_lost_symbols else 2 * verdict.has_new_symbols)
    assert verdict.is_unchanged == (not judged.out)


@pytest.fixture
def tree(shop):
    return shop.build(functions(*EXPORTS), versions=NODES)


@pytest.mark.parametrize(
    "lines",
    [
        " a@V1 1.1\n",
        " a@V1 1.2-1 1\n gone@V1 1.0\n",
        " a@V1 1.3\n",
        " (arch=i386)a@V1 0.9\n",
        " (optional)a@V1 0.9\n a@V1 1.1\n",
        "#MISSING: 1.1# a@V1 1.0\n",
        " _fbss@V1 1.0\n __aeabi_x@V1 1.0\n",
        " é@V1 1.3\n \udce9@V1 1.3\n \U0001f600@V1 1.3\n",
        ' (optional)gone@V1 1.0\n (c++|optional)"a@V1" 1.0\n',
        "libgone.so.1 libdemo1 #MINVER#\n x@V1 1.0\n",
        "| #PACKAGE# #CURVER#\n",
        " (optional)a@V1 0:1.2-1\n",
        "* Ignore-Blacklist-Groups: aeabi\n* Allow-Internal-Symbol-Groups: gomp\n",
    ],
)
def test_plain_lines_among_others_fare_as_in_dpkg(tree, lines):
    assert_fares_as_in_dpkg(tree, f"{HEADER}| libdemo1-more\n{LISTED}{lines}", [tree.library])


@pytest.mark.parametrize(
    "lines",
    [
        ' (c++)"a@V1" 0.1\n',
        ' (c++)"f()@V1" 0.1\n',
        ' (c++|regex)"^f" 0.1\n',
        ' (c++|regex)"^a" 0.1\n',
        ' (regex|c++)"^(a|_Z)" 0.1\n',
        ' (symver|c++)"V1" 0.1\n (c++|symver)"V1" 0.2\n',
        ' (c++|symver)"V." 0.2\n',
        ' (regex)"^a" 0.1\n (regex)"^a" 0.1\n (symver)V2 1.3\n',
    ],
)
def test_patterns_cover_what_they_do_in_dpkg(tree, lines):
    listing = template(HEADER + lines)
    judged = gensymbols(tree, "symbols", "-c1")
    verdict = Verdict(listing, symtool.scan(tree)[0].libraries, "amd64", "1.2-1")
    assert canonical.render(verdict.outcomes, "libdemo1", "1.2-1") == read("shipped.symbols")
    assert judged.status == verdict.has_lost_symbols


@pytest.mark.parametrize(
    "text",
    [
        HEADER + LISTED.replace(" a@V1 1.0\n", ""),
        HEADER + LISTED.replace("a@V1", "(arch=i386)a@V1"),
        HEADER + LISTED.replace("a@V1", "(symver)V1"),
        f'{HEADER}{LISTED} (regex)"^c" 1.0\n',
        f'{HEADER}{LISTED} (regex)"^c" 1.0\n c@V1 1.0\n',
        f"{HEADER}{LISTED}#MISSING: 1.1# c@V1 1.0\n",
        OTHER,
    ],
)
@pytest.mark.parametrize("has_second_file", [False, True])
def test_files_of_one_soname_merge_as_in_dpkg(shop, tree, text, has_second_file):
    files = [tree.library, shop.library(functions("b", "c", "_Z1fv"), versions=NODES)]
    assert_fares_as_in_dpkg(tree, text, files[::-1] if has_second_file else files[:1])


@pytest.mark.parametrize(
    ("text", "differs"),
    [(LISTED, False), (f"{LISTED} gone@V1 1.0\n", True), (LISTED.replace(" a@V1 1.0\n", ""), True)],
)
def test_any_difference_calls_for_evidence(tree, text, differs):
    matching = Matching([Pairing(symtool.scan(tree)[0], template(HEADER + text))])
    assert (list(matching.views), matching.has_differences) == (["libdemo.so.1"], differs)


def reported(text, *builds):
    changes = symtool.reconcile(write("symbols", text), list(builds)).changes
    return {(change.kind, change.demangled or change.soname) for change in changes}


def test_tree_speaks_for_all_of_a_packages_libraries_and_a_file_for_itself(tree):
    text = f"{HEADER}{LISTED}{OTHER} x@Base 1.0\n"
    assert reported(text, tree) == {("library-removed", "libother.so.1")}
    assert reported(text, tree.library) == set()


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (" (symver|optional)V1@V2 1.0\n", {("removed", "V1@V2")}),
        ("#MISSING: 1.1# (symver)V1@V1 1.0\n", set()),
        (" (regex)V1@V1 1.0\n", {("removed", "V1@V1")}),
        (' (regex)"V1@V1x?" 1.0\n', {("removed", "V1@V1x?")}),
        (' (c++|arch=i386)"f()@V1" 1.0\n', set()),
    ],
)
def test_line_that_only_resembles_a_slip_covers_nothing(tree, lines, expected):
    text = HEADER + LISTED.replace(" b@V1 1.0\n", "") + lines
    assert reported(text, tree) == {("added", "b@V1"), *expected}


def test_what_a_prediction_only_tolerates_is_new_once_a_build_shows_it(tree):
    text = HEADER + LISTED.replace("b@V1", '(regex|optional=unpredictable)"^b"')
    assert reported(text, tree) == {("added", "b@V1")}
    ((view,),) = Matching([Pairing(symtool.scan(tree)[0], template(text))]).views.values()
    assert ("b@V1" in view.covered, view.new) == (False, ["b@V1"])


def test_line_that_is_marked_as_missing_is_had_only_if_it_is_back(tree):
    text = f"{HEADER}#MISSING: 1.1# a@V1 1.0\n#MISSING: 1.1# gone@V1 1.0\n"
    ((view,),) = Matching([Pairing(symtool.scan(tree)[0], template(text))]).views.values()
    assert list(map(view.has, view.matcher.entries)) == [True, False]


def test_pattern_for_another_architecture_is_widened_and_not_repeated(tree):
    text = HEADER + LISTED.replace("_Z1fv@V1", '(c++|arch=i386)"f()@V1"')
    assert reported(text, tree) == {("arch", "f()@V1")}


class TestLogAgainstAnEditedFile:
    @pytest.mark.parametrize(
        ("logged", "now", "lost"),
        [
            (" _Z1gv@V1 1.0", ' (c++)"g()@V1" 1.0', "g()@V1"),
            (' (c++)"g()@V1" 1.0', " _Z1gv@V1 1.0", "g()@V1"),
            (' (c++)"g<A<B>>()@V1" 1.0', ' (c++)"g<A<B> >()@V1" 1.0', "g<A<B> >()@V1"),
            (" (symver)V2 1.0", " (symver)V2 1.1", "V2"),
            (' (regex)"^g" 1.0', ' (regex|arch=i386)"^g" 1.0', None),
            (" g@V1 1.0", " (arch=i386)g@V1 1.0", None),
            (" g@V1 1.0", "#MISSING: 1.2# g@V1 1.0", None),
            (' (regex|optional)"^g" 1.0', " g@V1 1.0", None),
            (' (regex)"^g" 1.0', " (optional)g@V1 1.0", None),
        ],
    )
    def test_loss_follows_its_line(self, shop, tree, logged, now, lost):
        log = shop.log(tree, write("symbols", f"{HEADER}{LISTED}{logged}\n"))
        assert reported(f"{HEADER}{LISTED}{now}\n", log) == ({("removed", lost)} if lost else set())

    def test_lost_pattern_that_was_spelled_out_is_refused(self, shop, tree):
        log = shop.log(tree, write("symbols", f'{HEADER}{LISTED} (regex)"^g" 1.0\n'))
        with pytest.raises(symtool.SymtoolError, match="but the file now has 'g@V1'"):
            reported(f"{HEADER}{LISTED} g@V1 1.0\n", log)

    def test_pattern_that_is_back(self, shop, tree):
        text = HEADER + LISTED.replace(" a@V1 1.0", '#MISSING: 1.1# (regex)"^a" 1.0')
        assert reported(text, shop.log(tree, write("symbols", text))) == {("bump", "^a")}

    def test_lines_after_a_lost_library_are_the_previous_ones(self, shop, tree):
        text = HEADER + LISTED.replace(" b@V1 1.0\n", "") + f"{OTHER} x@Base 1.0\n"
        log = shop.log(tree, write("symbols", text))
        assert reported(text, log) == {("added", "b@V1"), ("library-removed", "libother.so.1")}

    def test_line_that_dpkg_cannot_have_printed(self, shop, tree):
        text = f"{HEADER}{LISTED} gone@V1 1.0\n"
        log = read(shop.log(tree, write("symbols", text)))
        for damaged in ("+#MISSING: 1.2-1# gone@V1 1.0_", "+#MISSING: x# gone@V1 1.0"):
            write("log", log.replace("+#MISSING: 1.2-1# gone@V1 1.0", damaged))
            with pytest.raises(symtool.SymtoolError, match="in its diff"):
                reported(text, "log")

    def test_addition_that_the_tree_has_too(self, shop, tree):
        text = HEADER + LISTED.replace(" b@V1 1.0\n", "")
        assert reported(text, shop.log(tree, write("symbols", text)), tree) == {("added", "b@V1")}


class TestLookUp:
    TEXT = f'{HEADER} _ZN1AC1Ev@V1 1\n _ZN1AC2Ev@V1 1\n (c++)"f(int*)@V1" 1\n _Z1fPPi@V1 1\n'

    def names(self, query, more="", builds=()):
        index = Index([template(self.TEXT + more)], builds, "amd64")
        return [(hit.symbol, hit.is_assumed) for hit in index.find(query)]

    def test_mangled_name_means_itself_alone(self, shop):
        assert self.names("_ZN1AC1Ev") == [("_ZN1AC1Ev@V1", False)]

    def test_star_is_a_pointer_before_it_is_a_wildcard(self, shop):
        assert self.names("f(int*)") == [("f(int*)@V1", False)]

    def test_pattern_is_assumed_to_cover_only_where_no_build_can_say(self, tree):
        assert self.names("z@V1", " (symver)V1 1\n") == [("z@V1", True)]
        for query, builds in (("z@V1", symtool.scan(tree)), ("z z@V1", ())):
            with pytest.raises(symtool.SymtoolError, match="no symbol matches"):
                self.names(query, " (symver)V1 1\n", builds)

    def test_export_without_a_line_is_found_in_a_build_that_reads_the_file(self, tree):
        builds = symtool.scan(tree)
        assert self.names("b", builds=builds) == [("b@V1", False)]
        index = Index([template(self.TEXT)], builds, "amd64", lambda build, template: False)
        with pytest.raises(symtool.SymtoolError, match="no symbol matches"):
            index.find("b")

    def test_assumed_symbol_is_never_the_last_of_a_version_nodes_pattern(self, shop):
        index = Index([template(f"{HEADER} (symver)V1 1\n a@V1 1\n")], (), "amd64")
        (hit,) = index.assumed(["a@V1", "z@V1"])
        assert index.covered[hit.entry.place] == {"amd64": {"z@V1", "V1@V1"}}

    def test_advice_speaks_of_patterns_only_if_there_are_some(self, shop):
        with pytest.raises(symtool.SymtoolError, match=r"matches 'z'$"):
            self.names("z")
