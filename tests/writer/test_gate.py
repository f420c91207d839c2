"""The gate refuses a plan whose edits do anything but what it reports."""

import pytest
from support import HEADER, functions, read, source_package, write

import symtool
from symtool.project import pairing, served
from symtool.project.options import Options
from symtool.project.project import Project
from symtool.writer.plan import Plan

MAIN, COMMON = "debian/libdemo1.symbols", "debian/common"


@pytest.fixture
def attempt(shop):
    """Proves one replacement in one file, reported as changes to libdemo1."""
    source_package("libdemo1", "libother1")
    lines = " a@Base 0.5\n a@Base 1.0\n b@Base 1.0\n (arch=i386)narrow@Base 1.0\n"
    write(MAIN, f'{HEADER}{lines} (regex)"^p_" 1.0\n#include "common"\n')
    write("debian/libother1.symbols", 'libother.so.1 libother1 #MINVER#\n#include "common"\n')
    write(COMMON, " shared@Base 1.0\n")
    builds = symtool.scan(shop.build(functions("a", "b", "p_one", "p_two", "shared")))

    def prove(path, old, new, *reported, **options):
        project = Project(Options())
        matchings = pairing.matched(builds, project)
        draft = served.draft_of(project, matchings)
        document = project.source.loader.document(path)
        assert old in document.text
        where = {"package": "libdemo1", "soname": "libdemo.so.1"}
        changes = [symtool.Change(kind=k, symbol=f"{s}@Base", **where) for k, s in reported]
        edited = draft.with_texts({document: document.text.replace(old, new)})
        return symtool.Update(Plan(edited, changes, matchings, **options))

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
