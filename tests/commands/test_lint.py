"""Each lint check, and its silence on healthy files."""

import re
from xml.etree import ElementTree

import pytest
from support import HEADER, ROOT, SAMPLES, read, source_package, symtool, write

from symtool.linter.run import CHECKS

PATH = "debian/libdemo1.symbols"
START = f"{HEADER}* Build-Depends-Package: libdemo-dev\n"
# What follows START, and the one check that must object to it.
FLAWS = [
    ("+ a@Base 1:1.0", "syntax-error"),
    (" a@Base  1:1.0", "misread-whitespace"),
    (" a@Base 1:1.0 (optional)", "ignored-text"),
    ("#include <more>", "ignored-text"),
    ('#include "libdemo1.symbols"', "ignored-text"),
    (" (optinal)a@Base 1:1.0", "mistyped-tag"),
    (" (optional,regex)a@Base 1:1.0", "mistyped-tag"),
    (" (arch-bits=46)a@Base 1:1.0", "mistyped-tag"),
    (" (arch=amd46)a@Base 1:1.0", "unknown-architecture"),
    (" (arch=linx-any)a@Base 1:1.0", "unknown-architecture"),
    (" (arch=amd64 !i386)a@Base 1:1.0", "unknown-architecture"),
    (" a 1:1.0", "unmatchable-entry"),
    (" (c++)_Z1fv@Base 1:1.0", "unmatchable-entry"),
    (" _Z1f{size_t}@Base 1:1.0", "unmatchable-entry"),
    (" (arch=amd64)a@Base 1:1.0\n (arch=i386)a@Base 1:1.0", "shadowed-entry"),
    (" a@Base 1:1.0\n a@Base 1:1.1", "shadowed-entry"),
    (" *@V1 1:1.0", "deprecated-syntax"),
    (" (ignore-blacklist)_init@Base 1:1.0", "deprecated-syntax"),
    ("* Ignore-Blacklist-Groups: gomp", "deprecated-syntax"),
    (" a@Base 1:2.1", "version-above-changelog"),
    (" a@Base 2.0", "missing-epoch"),
    (" a@Base 1:1.0-2", "debian-revision"),
    (" a@Base 1:1.5rc1", "prerelease-version"),
    (" a@Base 1:1.5.beta2", "prerelease-version"),
    ("| libdemo-extra1 #MINVER\n a@Base 1:1.0 1", "invalid-dependency"),
    ("| libdemo-extra1 #MINVER#", "unused-alternative"),
    ("| libdemo1\n a@Base 1:1.0 1", "unversioned-dependency"),
    ("* Build-Depends-Package: libdemo1-dev", "unknown-build-depends-package"),
    ("* Build-Depends-Package: libdemo-dev, libold-dev", "unknown-build-depends-package"),
    (' (c++)"f(T<P<int>>)@Base" 1:1.0', "dpkg-specific"),
    (" (optional)a@Base", "ignored-text"),
    (" a@Base 1:1.0 1", "invalid-dependency-id"),
    (HEADER, "repeated-header"),
    ("* Build-Depend-Package: x", "unknown-field"),
    ("* Build-Depends-Packages: #PACKAGE#-dev", "package-placeholder"),
    ("libmore.so.1 libdemo1 #MINVER#", "missing-build-depends-package"),
    (
        "libmore.so.1 libother1 #MINVER#\n* Build-Depends-Package: libdemo-dev",
        "dependency-on-other-package",
    ),
]
HEALTHY = """| #PACKAGE#-extra (>= 1) | other (= 2)
* Build-Depends-Packages: libdemo-dev, libformer-dev
 a@Base 0
 b@Base 0.9
 c@Base 1:1.1.1c
 d@Base 1:2.0~rc1 1
 e@Base 1:2.0-1~
 (optional=templinst|arch=!any-i386 !hurd-any|gccinternal)_Z1fv@Base 1:1.0+dfsg
 (subst)_Z1f{size_t}@Base 1:1.0
 (c++)"f(int)::{lambda()#1}::operator()() const@Base" 1:1.0
#MISSING: 1:2.0-1# f@Base 1:1.0-1
#include "libdemo1.symbols.common"
 g@Base 1:1.1
"""


@pytest.fixture(autouse=True)
def package(shop):
    source_package("libdemo1", "libdemo-dev", versions=("1:2.0-1", "1:1.0-1", "0.9-1"))


def lint(*arguments):
    result = symtool("lint", "--format", "json", *arguments)
    return result.status, result.json["findings"]


@pytest.mark.parametrize(("lines", "check"), FLAWS)
def test_flaw(lines, check):
    write(PATH, f"{START}{lines}\n")
    status, (finding,) = lint()
    assert (finding["check"], finding["file"], finding["line"]) == (check, PATH, 3)
    assert status == (finding["severity"] == "error")
    assert lint("--ignore", check) == (0, [])


ALL = "Package: libdemo1\nArchitecture: all\n\nPackage: libdemo-dev\nArchitecture: any\n"
ACCEPTANCE = (
    'version = 1\n[[accept]]\nlibrary = "libgone.so.1"\nid = "0123456789ab"\nreason = "r"\n'
)
# Files beside a healthy one (None: not there), and the one check that must object to the last.
LAYOUTS = [
    ({"libdemo0.symbols": START}, "orphan-file"),
    ({"control": ALL, "libdemo1.symbols": START}, "no-library"),
    ({"libdemo1.symbols": None, "control": ALL.replace("all", "any")}, "no-symbols-file"),
    ({"symbols.amd64": START}, "unread-file"),
    ({"symbols": START}, "unread-file"),
    ({"libdemo1.symbols.amd46": START}, "unread-file"),
    ({"libdemo1.symbols.any-i386": START}, "unread-file"),
    ({"control": ALL.replace("all", "amd64"), "libdemo1.symbols.i386": START}, "unread-file"),
    ({"symtool.toml": ACCEPTANCE}, "stale-acceptance"),
]


def lay_out(files):
    for name, text in {"libdemo1.symbols": START, **files}.items():
        if text is not None:
            write(f"debian/{name}", text)


@pytest.mark.parametrize(("files", "check"), LAYOUTS)
def test_flaw_of_the_source_package(files, check):
    lay_out(files)
    assert [(f["check"], f["file"]) for f in lint()[1]] == [(check, f"debian/{list(files)[-1]}")]
    assert lint("--ignore", check) == (0, [])


@pytest.mark.parametrize(
    "files",
    [
        {
            "libdemo.symbols": START,
            "rules.d/lib.mk": "\tln -s libdemo.symbols debian/$(p).symbols\n",
        },
        {"libdemoSOVERSION.symbols": START.replace("libdemo1", "libdemoSOVERSION")},
        {"libdemo1.symbols": f"{START} a@Base 9:1\n", "rules": "\tdh_makeshlibs -- -v9:$(V)\n"},
        {"libdemo1.symbols": None, "libdemo1.symbols.in": START},
        {"libdemo1.symbols.orig": START, "libdemo1.symbols.hurd": START},
        {"control": ALL.replace("all", "musl-any-any")},
        {"libdemo1.symbols": None, "libdemoN.symbols.in": START},
        {"libdemo1.symbols": f"{START} a@Base 1:1.0-0+private\n b@Base 1:1.0-rc5\n"},
        {"libdemo1.symbols": f"{START} a@Base 1:1.0-2~1\n"},
        {"libdemo1.symbols": f"{START} first@Base 1.0\n from_elsewhere@Base 5.4\n"},
        {
            "libdemo1.symbols": START
            + "".join(f'(arch-bits={n})#include "{n}"\n' for n in (32, 64)),
            "32": " (arch=s390x)a@Base 0\n",
            "64": " a@Base 0\n",
        },
    ],
)
def test_quiet_on_what_real_packages_do(files):
    lay_out(files)
    assert lint() == (0, [])


def test_file_of_a_package_that_another_control_file_may_have():
    lay_out({"libdemo0.symbols": START, "control.in": ""})
    status, (finding,) = lint()
    assert (status, finding["check"], finding["severity"]) == (0, "orphan-file", "warning")


def test_source_of_a_generated_file():
    private = "| libdemo1 (= @DEB_VERSION@)\n (symver)PRIVATE @DEB_VERSION_EPOCH_UPSTREAM@ 1\n"
    path = str(write(f"{PATH}.in", f"{START}{private} *@V1 1:1.0\n"))
    assert [(f["check"], f["file"], f["line"]) for f in lint()[1]] == [
        ("deprecated-syntax", path, 5)
    ]
    assert lint(path) == lint()
    assert lint("--fix") == (0, [])
    assert read(path) == f"{START}{private} (symver|optional)V1 1:1.0\n"
    write(path, f"{START}| libdemo1-@ABI@ #MINVER#\n a@Base 0 1\n")
    assert lint() == (0, [])
    for line, expected in ((" a@Base @SINCE@", 0), (" a@Base #SINCE#", 0), ("=======", 1)):
        write(path, f"{START}{line}\n")
        status, (finding,) = lint()
        assert (status, finding["line"], finding["message"][:11]) == (expected, 3, "not checked")


def test_settings_switch_checks_off_unless_they_are_selected():
    write(PATH, f"{START} (optinal)a@Base 1:1.0\n")
    settings = write("debian/symtool.toml", "version = 1\n")
    assert lint(settings)[0] == 1
    write(settings, 'version = 1\n[package.libdemo1]\nignore-checks = ["mistyped-tag"]\n')
    assert lint() == lint(PATH) == (0, [])
    assert lint("--select", "mistyped-tag")[0] == 1
    write(settings, 'version = 1\nignore-checks = ["typo"]\n')
    assert symtool("lint").status == 2


def test_quiet_on_a_healthy_file_and_its_include():
    write(PATH, START + HEALTHY)
    assert lint(write(f"{PATH}.common", " g@Base 1:1.0\n")) == lint() == (0, [])
    real = {finding["check"] for finding in lint(SAMPLES / "libdnnl2.symbols")[1]}
    assert real == {"missing-build-depends-package", "debian-revision"}


def test_all_findings_in_one_run():
    write(PATH, f"{START} a@Base v1\n=======\n (optinal)b@Base 1:1.0\n")
    assert [finding["line"] for finding in lint()[1]] == [3, 4, 5]
    assert [finding["line"] for finding in lint("--select", "mistyped-tag,no-library")[1]] == [5]
    assert symtool("lint", "--select", "typo").status == 2


def test_fix_mends_the_safe_ones_and_lowers_nothing():
    lines = (
        " (ignore-blacklist)_end@Base   1:1.0-2 # why\n"
        " *@V1 1:1.0\n b@Base 1:1.0\n b@Base 1:1.0\n+ bad\n"
    )
    write(PATH, f"\ufeff{HEADER}{lines}".replace("\n", "\r\n"))
    assert [finding["check"] for finding in lint("--fix")[1]] == ["debian-revision", "syntax-error"]
    mended = (
        " (allow-internal)_end@Base 1:1.0-2 # why\n"
        " (symver|optional)V1 1:1.0\n b@Base 1:1.0\n+ bad\n"
    )
    assert read(PATH) == START + mended


def test_ci_formats():
    write(PATH, f"{START} (optinal)a@Base 1:1.0\n <b>&%0A\x1b 1:1.0\n")
    first, second = symtool("lint", "--format", "github").out.splitlines()
    assert first.startswith(f"::error file={PATH},line=3,title=mistyped-tag::")
    assert "'<b>&%250A\\x1b'" in second
    failures = ElementTree.fromstring(symtool("lint", "--format", "junit").out).findall(
        ".//failure"
    )
    assert "'<b>&%0A\\x1b'" in failures[1].text


def test_every_check_is_documented_and_tested():
    documented = re.findall(r"(?m)^\| `([a-z-]+)` \| (\w+)", read(ROOT / "docs/lint.md"))
    assert documented == [(check.name, check.severity) for check in CHECKS]
    assert {check for _, check in (*FLAWS, *LAYOUTS)} == {check.name for check in CHECKS}
