"""A log must add up, and one that leaves doubt is an error rather than a pass."""

import re
import textwrap

import pytest
from support import HEADER, functions, gensymbols, read, source_package, write

import symtool as api

NAMES = [f"f{number}" for number in range(10, 40)]
LISTING = "".join(f" {name}@Base 1.0\n" for name in NAMES)
START = "".join(
    f"dpkg-buildpackage: info: {fact}\n"
    for fact in ("source version 1.2-1", "host architecture amd64")
)
FAILED = "dh_makeshlibs: error: failing due to earlier errors\n"
WIDE = "libdemow.so.1"


def found(*builds):
    changes = api.reconcile("symbols", list(builds)).changes
    return {(c.kind, c.soname, c.demangled, c.fails) for c in changes}


def loss(name, soname="libdemo.so.1", fails=True):
    return "removed", soname, f"{name}@Base", fails


def refused(cause, *builds):
    with pytest.raises(api.SymtoolError, match=cause):
        found(*builds)


def without(*names):
    return functions(*(name for name in NAMES if name not in names))


def without_hunk(log, index):
    parts = re.split(r"(?m)^(?=@@ |dh_makeshlibs: )", log)
    del parts[index + 1]
    return "".join(parts)


@pytest.fixture
def three_hunks(shop):
    """An optional loss, an addition and a real loss."""
    write("symbols", HEADER + LISTING.replace(" f11", " (optional)f11"))
    tree = shop.build(without("f11", "f33") + functions("f22a"))
    return read(shop.log(tree, "symbols"))


ALL_THREE = {loss("f11", fails=False), loss("f33"), ("added", "libdemo.so.1", "f22a@Base", False)}


def messages_last(log):
    lines = log.splitlines(keepends=True)
    return "".join(sorted(lines, key=lambda line: bool(re.match(r"\S+-gensymbols:|dh_m", line))))


@pytest.mark.parametrize("order", [str, messages_last])
def test_whole_log_is_read_and_a_missing_hunk_is_not(three_hunks, order):
    assert found(write("log", order(three_hunks))) == ALL_THREE
    refused("lacks a hunk", write("log", order(without_hunk(three_hunks, 1))))
    refused("lost symbols that its diff", write("log", order(without_hunk(three_hunks, 2))))


def test_hunk_whose_header_another_job_broke(three_hunks):
    diff = three_hunks[three_hunks.index("--- ") : three_hunks.index(FAILED)]
    start, _, end = diff.rpartition("@@ -")
    refused("outside its hunks", write("log", f"{start}@make: Done.\n@ -{end}"))


def test_translated_messages_are_counted(three_hunks):
    log = re.sub(r"(?m)^(dpkg-gensymbols: ).*", r"\1Fehler: anders", three_hunks)
    assert found(write("log", log)) == ALL_THREE
    refused("no diff in the log shows why", write("log", without_hunk(log, 2)))


@pytest.mark.parametrize("mark", ["[...]", "...", "<snip>", "[…]"])
def test_abridged_paste(three_hunks, mark):
    diff = three_hunks[three_hunks.index("--- ") :]
    refused("abridged", write("log", without_hunk(diff, 2).replace(FAILED, f"{mark}\n")))
    refused("abridged", write("log", diff.replace("  f20@Base 1.0\n", f"{mark}\n")))


def test_build_log_that_ends_with_a_hunk(shop):
    write("symbols", HEADER + LISTING)
    log = read(shop.log(shop.build(without("f11", "f33")), "symbols"))
    refused("cut short", write("log", log[: log.rindex("@@ -")]))


@pytest.mark.parametrize("line", ['#include "absent"', ' (regex)"(" 1.0'])
def test_fatal_error_is_no_pass(shop, three_hunks, line):
    died = gensymbols(shop.build(without()), write("broken", f"{HEADER}{line}\n")).err
    refused("died", write("log", f"{START}   dh_makeshlibs -a\n{died}{FAILED}"))
    # Nor beside another package's diff, which would explain the failure.
    refused("died", write("log", three_hunks.replace(FAILED, died + FAILED)))


def test_failure_that_nothing_explains(shop):
    write("symbols", HEADER + LISTING)
    refused("shows why", write("log", f"{START}   dh_makeshlibs -a\nKilled\n{FAILED}"))
    tolerated = gensymbols(shop.build(without() + functions("new")), "symbols", "-c1")
    refused("shows why", write("log", f"{START}{tolerated.err}{tolerated.out}{FAILED}"))


def test_failed_call_vouches_for_no_package_of_a_later_call(three_hunks):
    assert len(api.scan(write("log", three_hunks))) == 2
    log = three_hunks.replace("dh_makeshlibs -a", "dh_makeshlibs -plibdemo1")
    assert [build.package for build in api.scan(write("log", log))] == ["libdemo1"]


def test_log_cut_between_two_packages_vouches_for_neither(shop):
    write("symbols", HEADER + LISTING)
    steps = "dh_makeshlibs -p{0}\ndh_shlibdeps -p{0}\ndpkg-deb: building package '{0}'\n"
    first = START + steps.format("libother1")
    refused("before the symbols check ended", write("log", first))
    whole = f"{first}{steps.format('libdemo1')} dpkg-genbuildinfo --build=any\n"
    assert found(write("log", whole)) == set()


def sbuild_log(arch, steps):
    facts = f"Host Architecture: {arch}\nBuild Type: any\n"
    return f"{facts}{START.replace('amd64', arch)} debian/rules binary-arch\n{steps}{facts}"


def test_joined_logs_each_speak_for_their_own_architecture(shop):
    passed, died = "   dh_makeshlibs -a\n   dh_shlibdeps -a\n", "make: *** Error 2\n"
    good = sbuild_log("amd64", passed) + sbuild_log("i386", passed)
    assert [build.architecture for build in api.scan(write("log", good))] == ["amd64", "i386"]
    for log in (good + sbuild_log("s390x", died), sbuild_log("s390x", died) + good):
        with pytest.raises(api.SymtoolError, match="for s390x: the build died"):
            api.scan(write("log", log))
    assert len(api.scan(write("log", sbuild_log("amd64", died) + good))) == 2


@pytest.fixture
def two_libraries(shop):
    """They share their symbols, and the second loses one that is optional in the first."""
    first = HEADER + LISTING.replace(" f20", " (optional)f20")
    write("symbols", f"{first}{WIDE} libdemo1 #MINVER#\n{LISTING}")
    tree = shop.tree(shop.library(without()), shop.library(without("f20"), WIDE))
    return shop.log(tree, "symbols")


def test_library_of_a_hunk_is_not_guessed(two_libraries):
    assert found(two_libraries) == {loss("f20", WIDE)}
    text = read("symbols")
    for count in (15, 31):
        more = "".join(f" (arch=i386)a{number}@Base 1.0\n" for number in range(count))
        write("symbols", text.replace(HEADER, HEADER + more))
        refused("cannot tell which library", two_libraries)


@pytest.mark.parametrize("first", ["libaaa.so.1", "libzzz.so.1"])
def test_hunk_beside_a_lost_library_is_not_laid_on_it(shop, first):
    sections = (HEADER, f"{WIDE} libdemo1 #MINVER#\n", f"{first} libdemo1 #MINVER#\n")
    text = "".join(header + LISTING for header in sections)
    tree = shop.tree(shop.library(without()), shop.library(without("f20"), WIDE))
    log = shop.log(tree, write("symbols", text))
    assert found(log) == {loss("f20", WIDE), ("library-removed", first, None, True)}


@pytest.mark.parametrize("mark", ["", "#MISSING: 1.2-1#"])
def test_hunk_of_a_file_that_has_shrunk_goes_by_its_neighbours(shop, mark):
    others = LISTING.replace(" f", " g")
    tree = shop.tree(
        shop.library(functions(*(f"g{name[1:]}" for name in NAMES), "f20")),
        shop.library(without("f20"), WIDE),
    )
    wide = f"{WIDE} libdemo1 #MINVER#\n{LISTING}"
    log = shop.log(tree, write("symbols", f"{HEADER} f20@Base 1.0\n{others}{wide}"))
    write("symbols", f"{HEADER} f20@Base 1.0\n" + wide.replace(" f20", f"{mark} f20"))
    assert found(log) == (set() if mark else {loss("f20", WIDE)})


@pytest.mark.parametrize("listing", ["", LISTING])
def test_hunk_that_starts_among_the_fields_goes_by_its_line_number(shop, listing):
    fields = "".join(f"* Field-{letter}: x\n" for letter in "ABC")
    write("symbols", f"{HEADER}{LISTING}{WIDE} libdemo1 #MINVER#\n{fields}{listing}")
    wide = shop.library(functions("a") + (without() if listing else ""), WIDE)
    log = shop.log(shop.tree(shop.library(without()), wide), "symbols")
    assert found(log) == {("added", WIDE, "a@Base", False)}


def test_hunk_is_the_only_librarys_whatever_has_become_of_its_lines(shop):
    log = shop.log(shop.build(without() + functions("f22a")), write("symbols", HEADER + LISTING))
    write("symbols", HEADER)
    assert found(log) == {("added", "libdemo.so.1", "f22a@Base", False)}


@pytest.mark.parametrize(
    ("rival", "dropped", "is_refused"),
    [
        (" f20@Base 1.0\n", "", False),
        (" f20@Base 1.0\n", " f19@Base 1.0\n", True),
        (" f20@Base 1.0\n f21@Base 1.0\n", "", True),
        ("#MISSING: 1.1# f20@Base 1.0\n f21@Base 1.0\n", "", False),
    ],
)
def test_loss_is_excused_only_if_no_rival_would_fail_on_it(shop, rival, dropped, is_refused):
    wide = f"{WIDE} libdemo1 #MINVER#\n{LISTING}"
    tree = shop.tree(shop.library(functions("a")), shop.library(without("f20"), WIDE))
    log = shop.log(tree, write("symbols", f"{HEADER} a@Base 1.0\n{wide}"))
    write("symbols", HEADER + rival + wide.replace(" f20", " (optional)f20").replace(dropped, ""))
    if is_refused:
        refused("cannot tell which library", log)
    else:
        assert found(log) == {loss("f20", WIDE, fails=False)}


def test_log_that_was_taken_in_shows_no_difference(two_libraries):
    api.reconcile("symbols", two_libraries).apply(accept_removals=True).save()
    assert found(two_libraries) == set()


def test_log_of_a_library_that_the_file_does_not_list(shop):
    write("symbols", HEADER + LISTING)
    log = shop.log(shop.build(without("f10")), "symbols")
    write("symbols", HEADER.replace("so.1", "so.2") + LISTING)
    refused("does not list", log)


@pytest.mark.parametrize("is_reversed", [False, True])
def test_loss_survives_a_conversion(shop, is_reversed):
    before, after = [" _Z1gv@Base 1.0\n", ' (c++)"g()@Base" 1.0\n'][:: -1 if is_reversed else 1]
    log = shop.log(shop.build(without()), write("symbols", HEADER + LISTING + before))
    write("symbols", HEADER + LISTING + after)
    assert found(log) == {loss("g()")}


def test_loss_that_a_pattern_has_since_covered(shop):
    log = shop.log(shop.build(without("f20")), write("symbols", HEADER + LISTING))
    write("symbols", f'{HEADER} (regex)"^f" 1.0\n')
    refused("f20@Base' lost, but the file now has", log)


def test_log_and_tree_must_be_one_build(shop):
    write("symbols", HEADER + LISTING)
    tree = shop.build(without("f20"))
    log = shop.log(tree, "symbols")
    assert found(log, tree) == {loss("f20")}
    refused("different builds", log, shop.build(without(), version="1.0-1"))
    refused("disagree about 'f20@Base'", log, shop.build(without()))
    clean = shop.log(shop.build(without()), "symbols")
    refused("different builds", clean, shop.build(without("f20"), version="1.0-1"))


def test_log_speaks_for_the_libraries_that_were_not_given(shop, two_libraries):
    source_package("libdemo1")
    assert found(two_libraries, shop.library(without())) == {loss("f20", WIDE)}


def test_inputs_without_libraries_are_passed_over(three_hunks):
    indep = write("all.build", f"{START} debian/rules binary-indep\n   dh_gencontrol -i\n")
    source = write("demo_source.changes", "Format: 1.8\nFiles:\n 0 1 libs optional demo.dsc\n")
    assert found(indep, source, write("log", three_hunks)) == ALL_THREE
    refused("no public shared library", indep, source)
    refused("died before", write("any.build", f"{START} debian/rules binary-arch\n"))


def wrapped(width, prefix=""):
    def wrap(log):
        options = {"break_long_words": False, "break_on_hyphens": False}
        lines = (
            part for line in log.splitlines() for part in textwrap.wrap(line, width, **options)
        )
        return "".join(f"{prefix}{line}\n" for line in lines)

    return wrap


REWRITINGS = {
    "72 columns": wrapped(72),
    "quoted, 50 columns": wrapped(50, "> "),
    "list archive": lambda log: re.sub(r"(?<=[^\s@])@(?=\w)", " at ", log),
    "both": lambda log: wrapped(60)(re.sub(r"(?<=[^\s@])@(?=\w)", " at ", log)),
    "indent lost": lambda log: re.sub(r"(?m)^  (?=\S)", "", log),
    "no-break spaces": lambda log: re.sub(r"(?m)^  ", "\xa0 ", log),
    "tput": lambda log: "\x1b]0;title\a" + log.replace("\n", "\x1b(B\x1b[m\x0f\n"),
}


@pytest.mark.parametrize("rewrite", REWRITINGS.values(), ids=REWRITINGS)
def test_paste_that_a_mailer_rewrote(shop, rewrite):
    long = "a_name_so_long_that_it_fills_a_whole_line_of_a_mail_all_by_itself"
    demangled = "gone(std::vector<int, std::allocator<int> > const&, unsigned long, char const*)"
    lines = f' (c++)"{demangled}@Base" 1.0\n {long}_gone@Base 1.0\n {long}_kept@Base 1.0\n'
    path = write("debian/a-rather-long-name-for-the-file.symbols", HEADER + LISTING + lines)
    write("symbols", read(path))
    log = read(shop.log(shop.build(without() + functions(f"{long}_kept", f"{long}_new")), path))
    added = ("added", "libdemo.so.1", f"{long}_new@Base", False)
    assert found(write("log", rewrite(log))) == {loss(demangled), loss(f"{long}_gone"), added}


@pytest.mark.parametrize("other", ["c++|regex|optional", "regex|optional", "regex|arch=i386"])
@pytest.mark.parametrize("is_edited", [False, True])
def test_two_regexes_of_one_text(shop, other, is_edited):
    text = f'{HEADER} a@Base 1.0\n ({other})"foo" 1.0\n (regex)"foo" 1.0\n'
    log = shop.log(shop.build(functions("a")), write("symbols", text))
    write("symbols", text.replace("(regex)", "(regex|why=not)") if is_edited else text)
    assert ("removed", "libdemo.so.1", "foo", True) in found(log)


def test_loss_of_an_optional_regex_is_not_laid_on_its_namesake(shop):
    write("symbols", f'{HEADER} (regex)"foo" 1.0\n (c++|regex|optional)"foo" 1.0\n')
    log = shop.log(shop.build(functions("foo")), "symbols")
    assert found(log) == {("removed", "libdemo.so.1", "foo", False)}
