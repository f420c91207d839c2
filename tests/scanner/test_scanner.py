"""What counts as an export, and reading trees and .debs."""

import io
import os
import shutil
import struct
import tarfile

import pytest
from elftools.elf.elffile import ELFFile
from support import (
    ARCHES,
    HEADER,
    ROOT,
    changes,
    functions,
    named,
    read,
    run,
    shipped,
    symtool,
    write,
)

import symtool as api
from symtool.scanner import inputs
from symtool.scanner.control import read_stanzas

EVERY_KIND = """
int plain(void) { return 0; }
__attribute__((weak)) int weak(void) { return 0; }
__attribute__((visibility("protected"))) int guarded(void) { return 0; }
__attribute__((visibility("hidden"))) int hidden(void) { return 0; }
static void *choose(void) { return plain; }
int chosen(void) __attribute__((ifunc("choose")));
int table[5];
__thread int local;
int old(void) { return 1; }
int new(void) { return 2; }
__asm__(".symver old,both@V1\\n.symver new,both@@V2\\n.globl absolute\\n.set absolute,42");
"""
NODES = "V1 { global: plain; both; }; V2 { global: table; both; } V1;"


def exports(path):
    (build,) = api.scan(path)
    return build.libraries[0].exports


@pytest.mark.parametrize("arch", ARCHES)
def test_exports_are_dpkgs_on_every_class_and_byte_order(shop, arch):
    tree = shop.build(EVERY_KIND + named("caf\udce9", "é"), arch=arch, versions=NODES)
    assert api.loads("").render(tree) == shipped(tree, None)
    (build,) = api.scan(tree.library)
    found = build.libraries[0].exports
    assert build.architecture == arch
    assert found["table@V2"] == ("OBJECT", "GLOBAL", 20)
    assert found["local@Base"] == ("TLS", "GLOBAL", 4)
    assert (found["chosen@Base"].type, found["weak@Base"].binding) == ("IFUNC", "WEAK")
    assert {"both@V1", "both@V2", "V1@V1", "absolute@Base", "guarded@Base"} <= found.keys()


def test_executable_with_a_soname_does_not_export_its_copies(shop):
    other = shop.library("int copied = 1;", "libother.so.1")
    source = "#include <stdio.h>\nextern int copied; int main(void) { return copied + !stdout; }"
    program = shop.program(
        source, other, flags=("-no-pie", "-rdynamic", "-Wl,-soname,libdemo.so.1")
    )
    tree = shop.tree(program.rename("libdemo.so.1"))
    assert api.loads("").render(tree) == shipped(tree, None)
    assert "copied@Base" not in exports(tree)


@pytest.mark.parametrize("compression", ["xz", "gzip", "zstd", "none"])
def test_deb_gives_what_its_tree_gives(shop, compression):
    tree = shop.build(functions("one", "two"), arch="s390x")
    (build,) = symtool("scan", "--format", "json", shop.deb(tree, compression)).json["builds"]
    assert (build["package"], build["version"], build["architecture"]) == tree[1:]
    assert [e["symbol"] for e in build["libraries"][0]["exports"]] == sorted(exports(tree))


@pytest.mark.parametrize("compression", ["xz", "gzip", "zstd", "none"])
@pytest.mark.parametrize("share", [0, 0.01, 0.4, 0.97])
def test_truncated_deb_is_an_error_that_names_it(shop, compression, share):
    deb = shop.deb(shop.build(functions("one")), compression)
    os.truncate(deb, int(deb.stat().st_size * share))
    with pytest.raises(api.SymtoolError, match=deb.name):
        api.scan(deb)


@pytest.mark.parametrize("length", [0, 3, 40, 2000, -50])
def test_truncated_library_is_an_error_and_no_removal(shop, length):
    tree = shop.build(functions("one"))
    tree.library.write_bytes(tree.library.read_bytes()[:length])
    template = write("symbols", f"{HEADER} one@Base 1.0\n")
    for build in (tree, tree.library, shop.deb(tree)):
        result = symtool("update", "--accept-removals", "-f", template, build)
        assert (result.status, "libdemo.so.1" in result.err) == (2, True)
    assert read(template) == f"{HEADER} one@Base 1.0\n"


def test_linker_script_and_private_library_are_passed_over(shop):
    tree = shop.build(functions("one"))
    write(tree.library.with_name("libdemo.so"), "INPUT(libdemo.so.1)\n")
    private = write(
        tree.path / "usr/lib/demo/libplug.so.0",
        shop.library(functions("plug"), "libplug.so.0").read_bytes(),
    )
    assert changes(
        "check", "--strict", "-f", write("symbols", f"{HEADER} one@Base 1.0\n"), tree
    ) == (0, {})
    # dh_makeshlibs passes private libraries too, so a file may list them.
    write("symbols", f"{HEADER} one@Base 1.0\n{private.name} libdemo1 #MINVER#\n gone@Base 1.0\n")
    assert ("removed", "gone@Base") in changes("check", "-f", "symbols", tree)[1]


@pytest.mark.parametrize("is_relative", [False, True])
def test_symlink_never_leads_to_a_library_outside(shop, is_relative):
    tree, outside = shop.build(functions("one")), shop.library(functions("host"), "libhost.so.1")
    link = tree.library.with_name("libhost.so")
    link.symlink_to(os.path.relpath(outside, link.parent) if is_relative else outside)
    (tree.path / "lib").symlink_to(outside.parent)
    for build in api.scan([tree, shop.deb(tree)]):
        assert [library.soname for library in build.libraries] == ["libdemo.so.1"]
    for extra in ([], [f"-e{link}"]):
        result = run("symtool-gensymbols", "-px1", "-v1", f"-P{tree.path}", "-O", "-q", *extra)
        assert (result.status, "host" in result.out) == (0, False)


def test_link_from_a_public_directory_makes_a_library_public(shop):
    tree = shop.build(functions("one"))
    link = tree.library
    (link.parent / "demo").mkdir()
    link.rename(link.parent / "demo/libdemo.so.1.2")
    link.symlink_to("demo/libdemo.so.1.2")
    assert all(build.libraries[0].public for build in api.scan([tree, shop.deb(tree)]))


def test_archive_cannot_choose_where_files_land(shop):
    tree = shop.build(functions("one"))
    run("ar", "x", shop.deb(tree), check=True)
    with tarfile.open("data.tar.gz", "w:gz") as archive:
        for name in (f"{shop.path}/escaped/libdemo.so.1", "../../escaped/libdemo.so.1"):
            info = tarfile.TarInfo(name)
            info.size = tree.library.stat().st_size
            archive.addfile(info, io.BytesIO(tree.library.read_bytes()))
    run("ar", "rc", "odd.deb", "debian-binary", "control.tar.gz", "data.tar.gz", check=True)
    assert list(exports("odd.deb")) == ["one@Base"]
    assert not list(shop.path.parent.glob("**/escaped"))


@pytest.mark.parametrize("line", ["_Z4fastv@Base", '(c++)"fast()@Base"'])
@pytest.mark.parametrize("folder", ["usr/lib/x86_64-linux-gnu/sse2", "usr/lib"])
def test_symbol_of_one_copy_alone_is_lost_and_the_copy_is_named(shop, line, folder):
    tree = shop.build(functions("one"), cxx=True)
    (tree.path / folder).mkdir(exist_ok=True)
    copy = shutil.copy(shop.library(functions("one", "fast"), cxx=True), tree.path / folder)
    file = write("demo.symbols", f"{HEADER} _Z3onev@Base 1.0\n {line} 1.0\n")
    (change,) = api.reconcile(file, tree).changes
    assert (change.kind, change.demangled, change.fails) == ("removed", "fast()@Base", True)
    assert change.reason == f"not every copy of the library has it, though {copy} does"


def test_only_the_needed_parts_of_a_library_are_read(shop):
    library = shutil.copy(shop.library(functions("one")), ".")
    os.truncate(library, 1 << 40)
    assert list(exports(library)) == ["one@Base"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_untidy_control_file_reads_as_a_clean_one(ending):
    clean = read(ROOT / "debian/control")
    text = clean.replace("\n python3,", "\n# A remark.\n python3,")
    text = f"\n{text}".replace("\n\n", "\n \n\n# Another.\n\n").replace("Package: ", "package:")
    stanzas = read_stanzas(f"\ufeff{text}".replace("\n", ending).encode())
    assert stanzas == read_stanzas(clean.encode())
    assert [stanza.get("package") for stanza in stanzas] == [None, "symtool"]


def test_changes_file_brings_its_debs(shop):
    deb = shop.deb(shop.build(functions("one")))
    listing = f"Format: 1.8\nFiles:\n 0 1 libs optional {deb.name}\n 0 1 libs optional demo.dsc\n"
    signed = (
        f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{listing}\n"
        f"-----BEGIN PGP SIGNATURE-----\n\nx\n-----END PGP SIGNATURE-----\n"
    )
    assert list(exports(write("demo.changes", signed))) == ["one@Base"]
    deb.unlink()
    with pytest.raises(api.SymtoolError, match=deb.name):
        api.scan("demo.changes")


def test_a_program_may_have_an_empty_table_of_needed_versions(shop):
    program = shop.program("int main(void) { return 0; }", shop.library(functions("a")))
    data = bytearray(program.read_bytes())
    elf = ELFFile(io.BytesIO(data))
    index = elf.get_section_index(".gnu.version_r")
    # The next section's bytes then stand at its offset, as Go's linker has it.
    place = elf["e_shoff"] + index * elf["e_shentsize"] + 24
    struct.pack_into("<QQ", data, place, elf.get_section_by_name(".text")["sh_offset"], 0)
    ((importer, _),) = inputs.read_importers(str(write("static", bytes(data))))
    assert "__libc_start_main" in [name for name, *_ in importer.imports]
