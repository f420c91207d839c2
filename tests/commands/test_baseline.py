"""The baseline is the release that people have, against a local archive."""

import gzip
import os
import re
import shutil
from pathlib import Path

import pytest
from archive import Archive, build_here
from support import HEADER, changelog, functions, read, run, write

import symtool as api
from symtool import gensymbols
from symtool.model import distribution, time64
from symtool.scanner import inputs

OLD = "struct msg { int id; int tag; }; int get(struct msg *);\n"
MOVED = OLD.replace("int id;", "int id; long when;")
CODE = "int get(struct msg *m) { return m->tag; }\n"
# The same on amd64, and on armhf until its time_t was widened.
LONG = OLD.replace("int id", "long id")
TIME = f"#include <time.h>\n{OLD.replace('int id', 'time_t id')}"


@pytest.fixture
def archive(shop, monkeypatch):
    return Archive(shop, monkeypatch)


def check(*builds, targets=("amd64",), **options):
    paths = [getattr(build, "path", build) for build in builds]
    return api.reconcile(None, paths or None, for_upload=True, targets=targets, **options)


def verdict(*builds, **options):
    return check(*builds, **options).verdict


def history(*entries):
    """A changelog of "VERSION SUITE" entries, the newest first."""
    pairs = map(str.split, entries)
    return "\n".join(changelog(version).replace("unstable", suite) for version, suite in pairs)


def upload(release, *entries, architectures="amd64"):
    build_here(release, architectures)
    write("debian/changelog", history(*entries))


def amend(tree, **fields):
    control = tree.path / "DEBIAN/control"
    kept = (line for line in read(control).splitlines() if line.partition(":")[0] not in fields)
    write(control, "\n".join([*kept, *(f"{key}: {text}" for key, text in fields.items()), ""]))
    return tree


def hide(suite):
    os.unlink(f"etc/sources.list.d/{suite}.list")


def follow(result):
    """Add to apt's sources what the advice names."""
    (gap,) = result.unchecked
    lines = re.findall(r"deb (file:\S+) (\S+) ([^;]+)", gap.remedy)
    offered = [line for line in lines if Path("archive/dists", line[1]).exists()]
    assert result.verdict == "unchecked" and offered, gap
    write("etc/sources.list", "".join(f"deb [trusted=yes] {' '.join(x)}\n" for x in offered))


def unrelated(archive, **where):
    archive.publish(archive.package("other", "1", Source="other"), **where)


class TestWhatAptCannotSupply:
    @pytest.mark.parametrize(
        ("base", "pocket", "target"),
        [
            ("bookworm", "bookworm-backports", "bookworm-backports"),
            ("unstable", "experimental", "experimental"),
            ("bookworm", "bookworm-security", "bookworm"),
            ("bookworm", "bookworm-proposed-updates", "bookworm"),
        ],
    )
    def test_a_pocket(self, archive, base, pocket, target):
        archive.publish(*archive.release(MOVED, CODE, "1.0-1"), suite=base)
        archive.publish(*archive.release(OLD, CODE, "1.5-1"), suite=pocket)
        hide(pocket)
        upload(archive.release(MOVED, CODE, "2.0-1"), f"2.0-1 {target}", f"1.5-1 {target}")
        follow(check())
        assert verdict() == "breaks"

    def test_the_release_under_a_first_backport(self, archive):
        archive.publish(*archive.release(OLD, CODE, "1.0-1"), suite="bookworm")
        hide("bookworm")
        unrelated(archive, suite="bookworm-backports")
        upload(archive.release(MOVED, CODE, "2.0-1"), "2.0-1 bookworm-backports", "1.5-1 unstable")
        follow(check())
        assert verdict() == "breaks"

    def test_a_backport_that_is_gone_is_not_looked_for_in_other_pockets(self, archive):
        archive.publish(*archive.release(OLD, CODE, "1.0-1"), suite="bookworm")
        unrelated(archive, suite="bookworm-backports")
        entries = "2.0-1 bookworm-backports", "1.5-1 bookworm-backports"
        upload(archive.release(OLD, CODE, "2.0-1"), *entries)
        assert [gap.remedy.endswith("--baseline") for gap in check().unchecked] == [True]
        assert "sources" not in check().unchecked[0].remedy

    def test_a_component(self, archive):
        unrelated(archive)
        sources = read("etc/sources.list.d/unstable.list")
        archive.publish(*archive.release(OLD, CODE, "1.0-1"), component="contrib")
        write("etc/sources.list.d/unstable.list", sources)
        library, development = archive.release(MOVED, CODE, "2.0-1")
        new = amend(library, Section="contrib/libs"), development
        follow(check(*new, suite="unstable"))
        assert verdict(*new, suite="unstable") == "breaks"

    @pytest.mark.parametrize(
        ("target", "earlier", "expected"),
        [
            ("unstable", "unstable", "unchecked"),
            ("bookworm", "unstable", "unchecked"),
            ("unstable", "UNRELEASED", "safe"),
            ("unstable", "experimental", "safe"),
            ("bookworm-backports", "unstable", "safe"),
        ],
    )
    def test_only_a_new_package_has_nothing_to_break(self, archive, target, earlier, expected):
        for suite in {target, target.partition("-")[0]}:
            unrelated(archive, suite=suite)
        upload(archive.release(OLD, CODE, "2.0-1"), f"2.0-1 {target}", f"1.0-1 {earlier}")
        assert verdict() == expected

    def test_a_debs_own_changelog_counts(self, archive, shop):
        unrelated(archive)
        library, development = archive.release(OLD, CODE, "2.0-1")
        text = gzip.compress(changelog("2.0-1", "1.0-1").encode())
        write(library.path / "usr/share/doc/libdemo1/changelog.Debian.gz", text)
        assert verdict(shop.deb(library), development, suite="unstable") == "unchecked"

    def test_a_first_library_of_an_old_source_is_new(self, archive):
        archive.publish(archive.package("demo-tools", "1.0-1"))
        build_here(archive.release(OLD, CODE, "2.0-1"))
        assert verdict() == "safe"

    def test_an_empty_pocket_is_not_a_lacking_one(self, archive):
        archive.publish(*archive.release(OLD, CODE, "1.0-1"), suite="bookworm")
        archive.publish(suite="bookworm-backports")
        upload(archive.release(OLD, CODE, "2.0-1"), "2.0-1 bookworm-backports")
        assert verdict() == "safe"

    @pytest.mark.parametrize("source", ["./", "oldstable-security main"])
    def test_a_source_that_cannot_be_read_is_not_empty(self, archive, shop, source):
        old = archive.release(OLD, CODE, "1.0-1")
        archive.publish(*old, suite="bookworm", Suite="oldstable", Codename="bookworm")
        upload(archive.release(OLD, CODE, "2.0-1"), "2.0-1 bookworm")
        write("etc/sources.list", f"deb [trusted=yes] file:{shop.path}/gone {source}\n")
        with pytest.raises(api.SymtoolError, match="apt-get failed"):
            check()


class TestOwnVersion:
    def test_the_release_before_is_taken(self, archive):
        archive.publish(*archive.release(OLD, CODE, "1.0-1"), suite="bookworm")
        new = archive.release(MOVED, CODE, "1.0-1+deb12u1")
        archive.publish(*new, suite="bookworm-security")
        assert verdict(*new, suite="bookworm") == "breaks"

    def test_with_none_before_it_is_unchecked_unless_it_is_the_first(self, archive):
        new = archive.release(OLD, CODE, "2.0-1")
        archive.publish(*new)
        build_here(new)
        assert verdict() == "unchecked"
        write("debian/changelog", changelog("2.0-1"))
        assert verdict() == "safe"

    def test_its_own_binnmu_is_no_earlier_release(self, archive):
        archive.publish(*archive.release(OLD, CODE, "2.0-1+b1"))
        assert verdict(*archive.release(OLD, CODE, "2.0-1"), suite="unstable") == "unchecked"


class TestFollowingTheLibrary:
    @pytest.mark.parametrize(
        ("package", "fields"),
        [
            ("libdemo1t64", {"Source": "demo"}),
            ("libdemo-ng1", {"Source": "demo"}),
            ("libdemo-ng1", {"Source": "demo-ng", "Replaces": "libold1"}),
            ("libdemo-ng1", {"Source": "demo-ng", "Replaces": "libold1", "Provides": "libold1"}),
        ],
    )
    def test_under_another_name(self, archive, package, fields):
        former = fields.get("Replaces", "libdemo1")
        archive.publish(*archive.release(OLD, CODE, "1.0-1", package=former))
        library, development = archive.release(MOVED, CODE, "2.0-1", package=package)
        new = amend(library, **fields), amend(development, Source=fields["Source"])
        assert verdict(*new, suite="unstable") == "breaks"

    def test_into_another_source_by_its_soname_alone(self, archive):
        archive.publish(*archive.release(OLD, CODE, "7.0-1"))
        new = archive.release(MOVED, CODE, "2.0-1", package="libsuite0")
        assert verdict(*(amend(t, Source="suite") for t in new), suite="unstable") == "breaks"

    def test_into_a_package_that_is_there_already(self, archive, shop):
        own = shop.library(functions("own"), "libsuite.so.0")
        archive.publish(
            *archive.release(OLD, CODE, "7.0-1"),
            archive.package("libsuite0", "1.0-1", own, Source="suite"),
        )
        library, development = archive.release(MOVED, CODE, "2.0-1")
        fields = {"Source": "suite", "Replaces": "libdemo1"}
        merged = archive.package("libsuite0", "2.0-1", own, library.library, **fields)
        development = amend(development, Source="suite", Depends="libsuite0")
        assert verdict(merged, development, suite="unstable") == "breaks"

    def test_a_name_that_is_t64_already_excuses_nothing(self, shop):
        old, new = (
            shop.build(f"void set({type_}) {{}}", version, "armhf", cxx=True, package="libdemo1t64")
            for type_, version in (("long", "1.0-1"), ("long long", "2.0-1"))
        )
        write("debian/changelog", changelog("2.0-1", "1.0-1"))
        file = write("debian/symbols", f"{HEADER} _Z3setl@Base 1.0\n")
        assert run("symtool", "update", "-f", file, "--baseline", old.path, new.path).status == 1
        os.unlink("debian/changelog")
        assert run("symtool", "update", "-f", file, new.path).status == 1


class TestHeaders:
    @pytest.mark.parametrize("name", ["demo-headers", "demo-sdk"])
    def test_a_package_of_any_name_and_version(self, archive, name):
        def release(header, version):
            library, development = archive.release(header, CODE, version)
            fields = {"Package": name, "Version": f"7.{version}", "Source": f"demo ({version})"}
            return library, amend(development, **fields)._replace(package=name)

        archive.publish(*release(OLD, "1.0-1"))
        assert verdict(*release(OLD, "2.0-1"), suite="unstable") == "safe"
        assert verdict(*release(MOVED, "2.0-1"), suite="unstable") == "breaks"

    def test_a_package_that_only_the_previous_release_had(self, archive):
        library, development = archive.release(OLD, CODE, "1.0-1")
        archive.publish(library, amend(development, Package="demo-sdk"))
        assert verdict(*archive.release(MOVED, CODE, "2.0-1"), suite="unstable") == "breaks"

    def release_with_sibling(self, archive, version, type_):
        """The sibling has a library of its own, and a header that ours includes."""
        write("needed/usr/include/extra.h", f"typedef {type_} ident;\n#define EXTRA_FLAG 1\n")
        header = f"#include <extra.h>\n{OLD.replace('int id', 'ident id')}"
        trees = archive.release(header, CODE, version, depends=f"libdemo1, extra-dev (= {version})")
        sibling = archive.package("extra-dev", version)
        shutil.copytree("needed/usr", sibling.path / "usr", dirs_exist_ok=True)
        write(sibling.path / "usr/lib/libextra.so", "")
        return *trees, sibling

    def test_a_sibling_of_the_upload_that_was_not_given(self, archive):
        archive.publish(*self.release_with_sibling(archive, "1.0-1", "int"))
        new = self.release_with_sibling(archive, "2.0-1", "long")
        result = check(*new[:2], suite="unstable")
        assert result.verdict == "unchecked"
        assert [gap.remedy for gap in result.unchecked] == ["give extra-dev too"]
        assert verdict(*new, suite="unstable") == "breaks"

    @pytest.mark.parametrize(
        ("includer", "expected"), [("demo", "unchecked"), ("all", "unchecked"), ("tool", "safe")]
    )
    def test_a_sibling_in_any_version_matters_if_the_exports_headers_bring_it(
        self, archive, includer, expected
    ):
        sibling = archive.package("extra-dev", "1.0-1")
        for top in (sibling.path, "needed"):
            write(f"{top}/usr/include/extra.h", "#define EXTRA_FLAG 1\n")
        texts = {"demo": f"#pragma once\n{OLD}", "all": '#include "demo.h"'}
        texts["tool"] = '#include "demo.h"\nstatic inline int tool(void) { return 0; }'
        texts[includer] += "\n#include <extra.h>\n"
        header, depends = texts.pop("demo"), "libdemo1, extra-dev"
        old, new = (
            archive.release(header, CODE, v, depends=depends, **texts) for v in ("1.0-1", "2.0-1")
        )
        archive.publish(*old, sibling)
        assert verdict(*new, suite="unstable") == expected

    def test_a_sibling_in_debian_control_that_was_not_built(self, archive):
        sibling = archive.package("extra-dev", "1.0-1", Depends="libdemo1")
        write(sibling.path / "usr/include/extra.h", "#define EXTRA_FLAG 1\n")
        archive.publish(*archive.release(OLD, CODE, "1.0-1"), sibling)
        stanza = "\nPackage: extra-dev\nArchitecture: any\n"
        build_here(archive.release(OLD, CODE, "2.0-1"), more=stanza)
        assert [gap.remedy for gap in check().unchecked] == ["give extra-dev too"]

    def test_a_sibling_of_the_baseline_that_was_not_given(self, archive):
        old = [tree.path for tree in self.release_with_sibling(archive, "1.0-1", "int")]
        new = self.release_with_sibling(archive, "2.0-1", "long")
        unrelated(archive)
        result = check(*new, baseline=old[:2])
        assert (result.verdict, "extra-dev" in result.unchecked[0].remedy) == ("unchecked", True)
        assert verdict(*new, baseline=old) == "breaks"


class TestRulesOfTheSuite:
    """long becomes time_t, which is a break on armhf only once that is 64 bits wide."""

    def on_armhf(self, archive, name, **fields):
        archive.publish(*archive.release(LONG, CODE, "1.0-1"), suite=name, **fields)
        return check(*archive.release(TIME, CODE, "2.0-1"), suite=name, targets=["armhf"])

    @pytest.mark.parametrize(
        ("suite", "fields", "expected"),
        [
            ("jammy", {}, "safe"),
            ("noble", {}, "breaks"),
            ("stable", {"Codename": "bookworm"}, "safe"),
            ("unheard", {"Origin": "Ubuntu"}, "breaks"),
            ("private", {}, "unchecked"),
        ],
    )
    def test_they_come_from_distro_info_and_the_release(self, archive, suite, fields, expected):
        assert self.on_armhf(archive, suite, **fields).verdict == expected

    def test_a_private_repository_builds_on_the_other_source(self, archive):
        unrelated(archive, suite="trixie")
        assert self.on_armhf(archive, "private").verdict == "breaks"

    def test_with_no_suite_the_baselines_decides(self, archive):
        for suite, expected in (("bookworm", "safe"), ("trixie", "breaks")):
            archive.publish(*archive.release(LONG, CODE, "1.0-1"), suite=suite)
            assert verdict(*archive.release(TIME, CODE, "2.0-1"), targets=["armhf"]) == expected
            hide(suite)

    def test_an_old_upload_to_unstable_is_judged_as_unstable(self, archive):
        archive.publish(*archive.release(LONG, CODE, "1.0-1"))
        entries = "2.0-1 UNRELEASED", "1.0-1 unstable"
        upload(archive.release(TIME, CODE, "2.0-1"), *entries, architectures="any")
        write("debian/changelog", read("debian/changelog").replace("2026", "2023"))
        assert verdict(targets=["armhf"]) == "breaks"

    def test_without_distro_info_data(self, archive, shop, monkeypatch):
        monkeypatch.setattr(distribution, "DATA", str(shop.path / "absent"))
        result = self.on_armhf(archive, "trixie")
        assert result.verdict == "unchecked"
        assert {gap.remedy for gap in result.unchecked} == {"install the package distro-info-data"}
        upload(archive.release(OLD, CODE, "2.0-1"), "2.0-1 trixie", architectures="any")
        write("debian/libdemo1.symbols", f"{HEADER} get@Base 1.0\n")
        assert api.reconcile(None).ok
        monkeypatch.setattr("sys.argv", ["", "-plibdemo1", "-Pdebian/libdemo1", "-Oshipped", "-c4"])
        assert gensymbols.main() == 0
        with pytest.raises(api.SymtoolError, match="install the package distro-info-data"):
            api.reconcile(None, predict=True)


class TestBuildFlags:
    HEADER = "#include <sys/types.h>\nint seek(int, off_t, int);\n"
    CODE = "#include <unistd.h>\nint seek(int f, off_t o, int w) { return lseek(f, o, w); }\n"

    def on_i386(self, archive, header, old_flags):
        """The upload asks for large files. Without `old_flags`, the archive has no i386 build."""
        code = self.CODE if header == self.HEADER else CODE
        old = [*archive.release(header, code, "1.0-1")]
        if old_flags is not None:
            port = archive.shop.build(header + code, "1.0-1", "i386", flags=old_flags)
            old.append(amend(port, Source="demo"))
        archive.publish(*old)
        build_here(archive.release(header, code, "2.0-1"), "any")
        write("debian/rules", "export DEB_BUILD_MAINT_OPTIONS = future=+lfs\n")
        return verdict(targets=["i386"])

    @pytest.mark.parametrize(
        ("old_flags", "expected"),
        [((), "breaks"), (("-D_FILE_OFFSET_BITS=64",), "safe"), (None, "unchecked")],
    )
    def test_the_previous_build_shows_whether_they_are_new(self, archive, old_flags, expected):
        assert self.on_i386(archive, self.HEADER, old_flags) == expected

    @pytest.mark.parametrize(
        ("call", "flags", "expected"),
        [
            ("time(0)", (), (False, None)),
            ("time(0)", ("-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64"), (True, True)),
            ("stat(p, p)", ("-D_FILE_OFFSET_BITS=64",), (False, True)),
            ("stat(p, p)", ("-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64"), (True, True)),
            ("0", (), (None, None)),
        ],
    )
    def test_imports_show_the_widths(self, shop, call, flags, expected):
        code = f"#include <time.h>\n#include <sys/stat.h>\nint f(void *p) {{ return {call}; }}"
        # From Debian 13, GCC defines both by itself on armhf.
        flags = "-U_FILE_OFFSET_BITS", "-U_TIME_BITS", *flags
        ((library, _),) = inputs.read_importers(str(shop.library(code, arch="armhf", flags=flags)))
        assert time64.shown_by({name for name, _, _ in library.imports}) == expected

    def test_they_do_not_matter_to_headers_without_those_types(self, archive):
        assert self.on_i386(archive, OLD, None) == "safe"


class TestApt:
    def test_a_new_codename_needs_no_deleted_cache(self, archive):
        archive.publish(*archive.release(OLD, CODE, "1.0-1"), suite="testing", Codename="forky")
        new = archive.release(OLD, CODE, "2.0-1")
        assert verdict(*new, suite="testing") == "safe"
        archive.publish(suite="testing", Codename="duke", Date="Tue, 02 Jan 2024 00:00:00 UTC")
        assert verdict(*new, suite="testing") == "safe"

    def test_it_is_never_asked_in_the_users_language(self, archive, shop, monkeypatch):
        script = f'#!/bin/sh\n[ "$LC_ALL" = C ] && exec {shutil.which("apt-get")} "$@"\n'
        write("bin/apt-get", script).chmod(0o755)
        monkeypatch.setenv("PATH", f"{shop.path}/bin:{os.environ['PATH']}")
        monkeypatch.setenv("LC_ALL", "C.UTF-8")
        monkeypatch.setenv("LANGUAGE", "de")
        archive.publish(*archive.release(OLD, CODE, "1.0-1"))
        assert verdict(*archive.release(OLD, CODE, "2.0-1"), suite="unstable") == "safe"


def test_a_package_of_private_modules_leaves_the_upload_safe(archive, shop):
    def release(version):
        modules = archive.package("libdemo1-dbd-sqlite3", version)
        module = shop.library(functions("entry"), "driver-1.so", flags=("-s",))
        write(modules.path / "usr/lib/demo-1/driver-1.so", module.read_bytes())
        return *archive.release(OLD, CODE, version), modules

    archive.publish(*release("1.0-1"))
    assert verdict(*release("2.0-1"), suite="unstable") == "safe"
