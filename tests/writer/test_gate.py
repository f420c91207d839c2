"""The gate refuses a plan whose edits do anything but what it reports."""

from contextlib import nullcontext

import pytest
from support import HEADER, functions, read, source_package, write

import symtool
from symtool.project import pairing, served
from symtool.project.options import Options
from symtool.project.project import Project
from symtool.writer.plan import Plan

MAIN, COMMON = "debian/libdemo1.symbols", "debian/common"
NARROW = "narrow@Base 1.0", "narrow@Base 1.2"
RESPELLS = ("counterpart", "narrow@Base"), ("line", 5)


@pytest.fixture
def attempt(shop):
    """Proves one replacement in one file, reported as changes to libdemo1."""
    source_package("libdemo1", "libother1")
    lines = " a@Base 0.5\n a@Base 1.0\n b@Base 1.0\n (arch=i386)narrow@Base 1.0\n"
    lines += " (optional)spare@Base 1.0\n (subst|optional)size_{size_t}@Base 1.0\n"
    write(MAIN, f'{HEADER}{lines} (regex)"^p_" 1.0\n#include "common"\n')
    write("debian/libother1.symbols", 'libother.so.1 libother1 #MINVER#\n#include "common"\n')
    write(COMMON, " shared@Base 1.0\n")
    tree = shop.build(functions("a", "b", "p_one", "p_two", "shared"))

    def prove(path, old, new, *reported, builds=tree, is_built=True, others=(), **options):
        project = Project(Options())
        matchings = pairing.matched(symtool.scan(builds), project)
        draft = served.draft_of(project, matchings)
        document = project.source.loader.document(path)
        assert old in document.text
        where = {"package": "libdemo1", "soname": "libdemo.so.1"}
        changes = [
            symtool.Change(kind=kind, rule="", symbol=f"{name}@Base", **where, **dict(more))
            for kind, name, *more in reported
        ]
        changes += others
        edited = draft.with_texts({document: document.text.replace(old, new)})
        return symtool.Update(Plan(edited, changes, matchings if is_built else {}, **options))

    return prove


@pytest.mark.parametrize(
    ("edit", "reported", "cause"),
    [
        ((MAIN, " b@Base 1.0\n", ""), [("removed", "b")], "have dpkg find 'b@Base' new"),
        ((MAIN, " b@", " c@Base 1.2\n b@"), [("added", "c")], "have dpkg find 'c@Base' lost"),
        ((MAIN, "b@Base 1.0", "b@Base 0.9"), [("bump", "b")], "lower 'b@Base' from 1.0 to 0.9"),
        ((MAIN, " b@", " p_one@Base 0.1\n b@"), [("added", "p_one")], "lower 'p_one@Base'"),
        ((MAIN, "narrow@Base 1.0", "narrow@Base 1.2"), [], "not asked, on i386"),
        ((MAIN, "narrow@Base 1.0", "narrow@Base 0.9"), [("bump", "narrow")], "to 0.9 on i386"),
        ((MAIN, "narrow@Base 1.0", "narrow@Base 1.2"), [("tag", "narrow")], "raise 'narrow@Base'"),
        ((MAIN, "=i386)", "=i386|optional)"), [("bump", "narrow")], "stop requiring"),
        ((MAIN, "=i386)", "=i386 s390x)"), [], "not asked, on s390x"),
        ((COMMON, "1.0", "1.2"), [("bump", "shared")], "for libother1"),
        ((MAIN, "libdemo1 #", "libelse1 #"), [], "change the dependencies"),
        ((MAIN, "#MINVER#\n", "#MINVER#\n* Name: value\n"), [], "change the fields"),
        ((MAIN, HEADER, f"libnew.so.1 x #MINVER#\n{HEADER}"), [], "add libnew.so.1"),
        ((MAIN, '_" 1.0', '_" 1.2'), [("bump", "p_one")], "dependency that 'p_two@Base' gives"),
        ((MAIN, "b@Base 1.0", "b@Base 1.1"), [("bump", "b", ("minver", "1.2"))], "at 1.1"),
        ((MAIN, "(optional)spare@Base 1.0", "(optional)spare@Base 1.1"), [], "not asked"),
        ((MAIN, "(optional)spare", "(arch=i386)spare"), [], "not asked"),
        ((MAIN, "t}@Base 1.0", "t}@Base 1.1"), [("bump", "size_x")], "not asked"),
        ((MAIN, *NARROW), [("removed", "b", *RESPELLS)], "not asked"),
        ((MAIN, *NARROW), [("added", "b", RESPELLS[0])], "not asked"),
        ((MAIN, " b@", " broken\n b@"), [], "break this file"),
    ],
)
def test_refusal(attempt, edit, reported, cause):
    with pytest.raises(symtool.SymtoolError, match="nothing was written, because") as refusal:
        attempt(*edit, *reported)
    assert cause in str(refusal.value)


def test_shadowed_line_may_not_come_into_force(attempt):
    with pytest.raises(symtool.SymtoolError, match="shadowed line for 'a@Base' into force"):
        attempt(MAIN, " a@Base 1.0\n", "", ("bump", "a"), may_lower_versions=True)


def test_edit_that_is_reported_is_saved(attempt):
    attempt(MAIN, "b@Base 1.0", "b@Base 1.2", ("bump", "b")).save()
    assert " b@Base 1.2\n" in read(MAIN)


def test_update_has_to_leave_dpkg_satisfied(attempt):
    write(COMMON, "")
    edit = (MAIN, "b@Base 1.0", "b@Base 1.2", ("bump", "b"))
    attempt(*edit)
    with pytest.raises(symtool.SymtoolError, match="have dpkg find 'shared@Base' new"):
        attempt(*edit, updates=True)


def test_file_that_was_only_read_may_not_change_before_the_save(attempt):
    before, update = read(MAIN), attempt(MAIN, "b@Base 1.0", "b@Base 1.2", ("bump", "b"))
    write(COMMON, " shared@Base 1.0\n b@Base 0.1\n")
    with pytest.raises(symtool.SymtoolError, match="common: changed since it was read"):
        update.save()
    assert read(MAIN) == before


@pytest.mark.parametrize(
    ("edit", "reported"),
    [
        (NARROW, [("added", "b", *RESPELLS)]),
        (NARROW, [("arch", "b", ("twin", "narrow@Base"))]),
        (("t}@Base 1.0", "t}@Base 1.1"), [("bump", "size_m")]),
        (('_" 1.0', '_" 1.2'), [("bump", "p_one"), ("bump", "p_two")]),
        (("b@Base 1.0", "b@Base 1.0 # Why."), [("added", "b", ("minver", "1.2"))]),
    ],
)
def test_what_a_report_allows(attempt, edit, reported):
    assert edit[1] in attempt(MAIN, *edit, *reported).files[MAIN]


@pytest.mark.parametrize(
    ("old", "new", "is_allowed"),
    [
        ("optional=predicted|arch=i386", "arch=i386)x@Base 1.0", True),
        ("optional=predicted|arch=i386", "arch=i386)x@Base 1.1", False),
        ("optional|arch=i386", "arch=i386)x@Base 1.0", False),
    ],
)
def test_only_a_prediction_becomes_required_unreported(attempt, old, new, is_allowed):
    write(MAIN, f"{read(MAIN)} ({old})x@Base 1.0\n")
    with nullcontext() if is_allowed else pytest.raises(symtool.SymtoolError, match="not asked"):
        assert attempt(MAIN, f"{old})x@Base 1.0", new).files


def test_log_vouches_only_for_what_it_does_not_call_lost(attempt, shop):
    log = shop.log(shop.build(functions("a", "p_one", "shared")), MAIN)
    edit = (MAIN, "a@Base 1.0", "a@Base 1.2", ("bump", "a"))
    assert attempt(*edit, builds=log).files
    with pytest.raises(symtool.SymtoolError, match="have dpkg find 'b@Base' lost"):
        attempt(*edit, builds=log, updates=True)


def test_new_library_has_to_be_listed_unless_it_is_left_unapplied(attempt, shop):
    names = functions("a", "b", "p_one", "shared")
    tree = shop.tree(shop.library(names), shop.library(functions("c"), "libnew.so.1"))
    edit = (MAIN, "a@Base 1.0", "a@Base 1.2", ("bump", "a"))
    assert attempt(*edit, builds=tree).files
    with pytest.raises(symtool.SymtoolError, match="have dpkg find 'c@Base' new"):
        attempt(*edit, builds=tree, updates=True)


def test_package_that_reads_the_same_file_is_said_to_be_unchecked(attempt):
    edit = (MAIN, "b@Base 1.0", "b@Base 1.2", ("bump", "b"))
    assert attempt(*edit, updates=True).warnings == []
    write("debian/libother1.symbols", '#include "libdemo1.symbols"\n')
    (warning,) = attempt(*edit, updates=True).warnings
    assert "libother1 shares this file with libdemo1, and was not checked" in warning


@pytest.mark.parametrize(
    ("line", "edited", "reported"),
    [
        (" (arch=i386)x@Base 1.0", "#MISSING: 1.2# (arch=i386)x@Base 1.0", []),
        (" (subst|optional)x_{time_t}@Base 1.0", " (subst|optional)x_l@Base 1.0", []),
        (' (optional|regex)"^q_" 1.0', ' (optional|regex)"^q_" 1.1', [("bump", "b")]),
        (" (arch=i386)x@Base 1.0", " (arch=i386)x@Base 1.1", [("bump", "p_one")]),
    ],
)
def test_line_that_no_build_shows_may_not_change_unasked(attempt, line, edited, reported):
    write(MAIN, f"{read(MAIN)}{line}\n")
    with pytest.raises(symtool.SymtoolError, match="not asked"):
        attempt(MAIN, line, edited, *reported)


def test_only_a_restarted_package_may_rename_its_library_and_change_its_fields(attempt):
    edit = (MAIN, HEADER, "libdemo.so.2 libdemo2 #MINVER#\n* Name: value\n")
    options = {"is_built": False, "sonames": {"libdemo.so.1": "libdemo.so.2"}}
    assert attempt(*edit, restarted=frozenset(["libdemo1"]), **options).files
    with pytest.raises(symtool.SymtoolError, match=r"would drop libdemo\.so\.1"):
        attempt(*edit, **options)


def test_report_for_one_package_allows_nothing_in_anothers_own_file(attempt):
    path = write("debian/libother1.symbols", f'{HEADER} b@Base 1.0\n#include "common"\n')
    with pytest.raises(symtool.SymtoolError, match=r"not asked.* for libother1"):
        attempt(str(path), "b@Base 1.0", "b@Base 1.2", ("bump", "b"))


@pytest.mark.parametrize("shown", ["new@Base", "p_new@Base"])
def test_export_that_a_log_shows_needs_a_line(attempt, shop, shown):
    text = read(MAIN)
    write(MAIN, text.replace(' (regex)"^p_" 1.0\n', ""))
    log = shop.log(shop.build(functions("a", "b", "shared", shown.partition("@")[0])), MAIN)
    write(MAIN, f"{text} new@Base 1.2\n")
    line = ' (regex)"^p_" 1.0\n' if shown.startswith("p_") else " new@Base 1.2\n"
    with pytest.raises(symtool.SymtoolError, match=f"have dpkg find '{shown}' new"):
        attempt(MAIN, line, "", ("removed", shown.partition("@")[0]), builds=log)


def test_new_library_that_is_left_unapplied_stays_unlisted(attempt, shop):
    names = functions("a", "b", "p_one", "shared")
    tree = shop.tree(shop.library(names), shop.library(functions("c"), "libnew.so.1"))
    left = symtool.Change(
        rule="", kind="library-added", package="libdemo1", soname="libnew.so.1", blocked=True
    )
    edit = (MAIN, "a@Base 1.0", "a@Base 1.2", ("bump", "a"))
    assert attempt(*edit, builds=tree, others=[left], updates=True).files


def test_reported_pattern_takes_its_exports_along(attempt):
    write(MAIN, read(MAIN).replace('"^p_"', '"^p_.*@Base"'))
    assert attempt(MAIN, 'Base" 1.0', 'Base" 1.2', ("bump", "^p_.*")).files


def test_another_dependency_at_the_same_version_lowers_nothing(attempt):
    write(MAIN, read(MAIN).replace(HEADER, f"{HEADER}| libdemo1-more\n"))
    assert attempt(MAIN, "b@Base 1.0", "b@Base 1.0 1", ("bump", "b")).files


def test_one_new_line_may_replace_a_line_and_the_one_that_it_shadows(attempt):
    assert attempt(MAIN, "0.5\n a@Base 1.0", "1.2", ("bump", "a")).files


def test_pattern_that_changes_gives_no_other_line_leave_to_weaken(attempt):
    lines = ' (arch=i386)x@Base 1.0\n (regex|optional)"^q_" 1.0\n'
    write(MAIN, read(MAIN) + lines)
    edited = lines.replace("i386", "i386|optional").replace('" 1.0', '" 1.2')
    with pytest.raises(symtool.SymtoolError, match="stop requiring 'x@Base'"):
        attempt(MAIN, lines, edited, ("bump", "x"), ("bump", "q_one"))


def test_library_is_matched_in_full_again(attempt, shop):
    """A log would vouch for both of a constructor's names, which are demangled alike."""
    write(MAIN, f"{read(MAIN)} _ZN1AC1Ev@Base 1.0\n")
    tree = shop.build(functions("a", "b", "p_one", "shared", "_ZN1AC1Ev"))
    both = " _ZN1AC1Ev@Base 1.0\n _ZN1AC2Ev@Base 1.0\n"
    with pytest.raises(symtool.SymtoolError, match=r"find 'A::A\(\)@Base' lost"):
        attempt(MAIN, " _ZN1AC1Ev@Base 1.0\n", both, ("added", "_ZN1AC2Ev"), builds=tree)


def test_new_librarys_lines_are_proved_too(attempt, shop):
    tree = shop.tree(shop.library(functions("c"), "libnew.so.1"))
    added = symtool.Change(kind="library-added", rule="", package="libdemo1", soname="libnew.so.1")
    section = "libnew.so.1 libdemo1 #MINVER#\n c@Base 1.2\n wrong@Base 1.2\n"
    with pytest.raises(symtool.SymtoolError, match="find 'wrong@Base' lost"):
        attempt(MAIN, HEADER, section + HEADER, builds=tree, others=[added])


def test_reported_pattern_may_not_be_split_into_other_patterns(attempt):
    write(MAIN, f'{read(MAIN)} (regex|optional)"^q_" 1.0\n')
    edited = ' (regex|optional)"^q_" 1.2\n (regex|optional)"^q_two" 1.2\n'
    with pytest.raises(symtool.SymtoolError, match=r"'\^q_two', which was not asked"):
        attempt(MAIN, ' (regex|optional)"^q_" 1.0\n', edited, ("bump", "q_one"))
