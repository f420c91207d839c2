"""Debian 12's symbols files brought up to Debian 13's builds, against the maintainers' own.

usage: python benchmarks/habits.py [--list] [SOURCE...]
--list prints each entry that differs. Needs dpkg-dev and pkg-kde-tools, and downloads about 200 MB
from the Debian archive that apt uses.
"""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

from debian.deb822 import Deb822
from debian.debian_support import Version
from harness import CACHE, print_row, private_apt, run

import symtool
from symtool.cxx import subst

HOME = CACHE / "habits"
SOURCES = """
    alsa-lib cairo cups dbus elfutils ffmpeg fontconfig glib2.0 gnutls28 harfbuzz kcoreaddons krb5
    libarchive libbpf libdrm libgcrypt20 libgpg-error libinput libtheora libvirt ncurses nettle
    openldap pango1.0 qt6-multimedia qtsvg-opensource-src rdma-core sqlite3 systemd taglib
    util-linux
""".split()  # noqa: SIM905
KINDS = ("Same", "By choice", "Architecture", "Optional", "(subst)", "Unlisted", "Other")


def packaging(source, suite):
    folder = HOME / source / suite
    if not (folder / "debian").exists():
        folder.mkdir(parents=True, exist_ok=True)
        request = ("source", "--only-source", "--diff-only", source)
        run("apt-get", *private_apt(suite), *request, cwd=folder)
        for tarball in folder.glob("*.debian.tar.*"):
            run("tar", "--extract", "--file", tarball, cwd=folder)
    return folder / "debian"


def symbols_file(debian, package):
    names = (f"{package}.symbols{suffix}" for suffix in (".amd64", ".linux", "", ".in"))
    return next((debian / name for name in names if (debian / name).is_file()), None)


def packages(debian):
    names = re.findall(r"(?m)^Package: *(\S+)", (debian / "control").read_text("latin-1"))
    return [name for name in names if symbols_file(debian, name)]


def version_of(tree):
    return Deb822((tree / "DEBIAN/control").read_bytes())["Version"]


def trees(debian):
    """The built packages that have a symbols file."""
    folder = debian.parent / "trees"
    if not (folder / "done").exists():
        folder.mkdir(exist_ok=True)
        for package in packages(debian):
            run("apt-get", *private_apt("trixie"), "download", package, cwd=folder, check=False)
            for deb in folder.glob(f"{package}_*.deb"):
                run("dpkg-deb", "--raw-extract", deb, folder / package)
        (folder / "done").touch()
    return sorted(filter(Path.is_dir, folder.iterdir()))


def is_symbols(path):
    return path.is_file() and "symbols" in path.name.split(".")


def updated(old, new, builds):
    """The new packaging with the old symbols files, after symtool has been through them."""
    ours = new.parent.parent / "ours/debian"
    shutil.rmtree(ours.parent, ignore_errors=True)
    shutil.copytree(new, ours, symlinks=True)
    for path in list(filter(is_symbols, ours.iterdir())):
        path.unlink()
    for path in filter(is_symbols, old.iterdir()):
        shutil.copy(path, ours, follow_symlinks=False)
    release = Version(version_of(builds[0]))
    minver = f"--minver={release.epoch + ':' if release.epoch else ''}{release.upstream_version}"
    # Maintainers mostly keep the versions when only the package's name changes.
    sonames = {library.soname for build in symtool.scan(builds) for library in build.libraries}
    keeping = ["--keep-versions"] if sonames & {soname for soname, _ in all_entries(old)} else []

    def status(*step):
        done = run("symtool", *step, minver, *builds, cwd=ours.parent, check=False)
        with open(ours.parent / "log", "a", encoding="latin-1") as log:
            log.write(done.stdout + done.stderr)
        return done.returncode

    # transition ends in 2 where there is nothing to carry over.
    status("transition", *keeping)
    status("update", *(["--accept-removals", "--prune"] if status("check") else []))
    return ours


def filled(path, version):
    """The file as debian/rules would make it; beside its includes."""
    if path.suffix != ".in":
        return path
    text = re.sub(
        r"@DEB_VERSION\w*@|\$\{DEB_VERSION\}", version.rpartition("-")[0], path.read_text()
    )
    copy = path.with_suffix(".filled")
    copy.write_text(text)
    return copy


def entries(path):
    listed = (entry for entry in symtool.load(path).entries if not entry.missing)
    return {(entry.soname, name_on_amd64(entry)): entry for entry in listed}


def name_on_amd64(entry):
    return subst.expand(entry.name, "amd64") if "subst" in entry.tags else entry.name


def all_entries(debian):
    paths = (symbols_file(debian, package) for package in packages(debian))
    return {key: e for path in paths for key, e in entries(filled(path, "0-0")).items()}


def kind_of(was, ours, theirs):
    """Why the two sides differ about an entry. Each argument may be None."""
    if state(ours) == state(theirs):
        return "Same"
    if was and state(ours) == state(was):
        return "By choice"
    if not theirs:
        return "Other" if was else "Unlisted"
    differing = {name for name, _ in theirs.tags.items() ^ (ours.tags if ours else {}).items()}
    for kind, tag in (("Architecture", "arch"), ("Optional", "optional"), ("(subst)", "subst")):
        if any(name.startswith(tag) for name in differing):
            return kind
    if not ours or differing or ours.dependency_id != theirs.dependency_id:
        return "Other"
    # The maintainer saw the uploads in between, and symtool only the last.
    return "Same" if Version(theirs.minver) <= Version(ours.minver) else "Other"


def passes(path, tree, version):
    judge = "pkgkde" if re.search(rb"subst.*\{", path.read_bytes()) else "dpkg"
    options = (f"-p{tree.name}", f"-v{version}", f"-P{tree}", f"-I{path}", "-Oshipped", "-c4")
    return not run(f"{judge}-gensymbols", *options, cwd=path.parent.parent, check=False).returncode


def compare(source, is_listing):
    """Counts the packages, and the entries that either side has added, changed or removed."""
    old, new = packaging(source, "bookworm"), packaging(source, "trixie")
    builds = trees(new)
    ours = updated(old, new, builds)
    before = all_entries(old)
    counts = Counter()
    for tree in builds:
        version = version_of(tree)
        if not symbols_file(ours, tree.name):
            continue
        files = [filled(symbols_file(debian, tree.name), version) for debian in (ours, new)]
        counts.update(["Files", *(["Pass"] if passes(files[0], tree, version) else [])])
        mine, theirs = map(entries, files)
        sonames = {soname for soname, _ in (*mine, *theirs)}
        for key in sorted(k for k in {*before, *mine, *theirs} if k[0] in sonames):
            was, *now = (side.get(key) for side in (before, mine, theirs))
            if any(state(entry) != state(was) for entry in now):
                kind = kind_of(was, *now)
                counts[kind] += 1
                if is_listing and kind != "Same":
                    states = " / ".join(str(state(entry)) for entry in (was, *now))
                    print(f"{tree.name}: {kind}: {key[1]}: {states}", file=sys.stderr)
    return counts


def state(entry):
    return entry and (entry.minver, dict(entry.tags), entry.dependency_id)


def main():
    sources = [word for word in sys.argv[1:] if word != "--list"] or SOURCES
    columns, total = ("Files", "Pass", *KINDS), Counter()
    print_row("Source", *columns, heading=True)
    for source in sources:
        counts = compare(source, "--list" in sys.argv)
        total += counts
        print_row(source, *(f"{counts[column]:,}" for column in columns))
    print_row(f"All {len(sources)}", *(f"{total[column]:,}" for column in columns))
    sys.exit(total["Pass"] != total["Files"] or not total)


if __name__ == "__main__":
    main()
