"""A package's header sees no file outside the include directories."""

from pathlib import Path

import pytest
from support import functions, symtool, write

# If clang reads it, an error quotes it.
SECRET = "tok_MARKER\n"
TAIL = "\nint f(void);\n"
HAS = '#if __has_include("{}")\n#error MARKER\n#endif'


def scanned(shop, header, pc="", links=(), as_deb=False):
    """All that symtool prints. @ stands for the folder that holds the secret."""
    host = str(write(shop.path / "host/token.h", SECRET).parent)
    write(shop.path / "host/token.pc", "Name: t\nDescription: t\nVersion: 1\nCflags: -DT=MARKER\n")
    development = shop.tree(package="libdemo-dev")
    write(development.path / "usr/include/demo.h", header.replace("@", host) + TAIL)
    write(development.path / "usr/lib/pkgconfig/demo.pc", pc.replace("@", host) + "\n")
    for name, target in links:
        (development.path / "usr" / name).symlink_to(target.replace("@", host))
    given = shop.deb(development) if as_deb else development
    result = symtool("scan", "--format=json", shop.build(functions("f")), given)
    assert result.status == 0, result.err
    return result.out + result.err


UP = "/.." * 20


@pytest.mark.parametrize("as_deb", [False, True])
@pytest.mark.parametrize(
    ("header", "pc", "links"),
    [
        ('#include "@/token.h"', "", ()),
        (f'#include ".{UP}@/token.h"', "", ()),
        (f"#include <.{UP}@/token.h>", "", ()),
        ("#include NAME", "Cflags: -DNAME='\"@/token.h\"'", ()),
        (HAS.format("@/token.h"), "", ()),
        ('#ifdef __has_embed\n#if __has_embed("@/token.h")\n#error MARKER\n#endif\n#endif', "", ()),
        ('#include "link.h"', "", [("include/link.h", "@/token.h")]),
        (HAS.format("link/token.h"), "", [("include/link", "@")]),
        ('#include "../lib/link/token.h"', "", [("lib/link", "@")]),
        ("#include <token.h>", "", [("include/x86_64-linux-gnu", "@")]),
        ("#include <token.h>", "Cflags: -I@", ()),
        ("#include <token.h>", "Cflags: -Ihost", ()),
        ("#include <token.h>", f"Cflags: -I/usr/include{UP}@", ()),
        ("#include <token.h>", f"Cflags: -I${{pcfiledir}}{UP}@", ()),
        ("", "Cflags: -include @/token.h", ()),
        ("#ifdef T\nT x;\n#endif", "Requires: @/token.pc", ()),
    ],
)
def test_a_file_of_the_host_stays_out(shop, header, pc, links, as_deb):
    assert "MARKER" not in scanned(shop, header, pc, links, as_deb)


def test_a_link_that_leads_out_spoils_no_other_header(shop):
    links = [("include/out", "@"), ("include/demo", "."), ("include/same.h", "demo.h")]
    header = '#ifndef ONCE\n#define ONCE\n#include <demo/demo.h>\n#include "same.h"\n#endif'
    said = scanned(shop, header, links=links)
    assert '"declared": "public"' in said and "cannot read" not in said


def test_the_user_can_name_a_directory_or_a_file(shop):
    write("include/demo.h", '#include "../config/types.h"\nnumber f(void);\n')
    write("config/types.h", "typedef int number;\n")
    scan = ("scan", "--headers=include", shop.build(functions("f")))
    assert "types.h was not found" in symtool(*scan).err
    for flags in ("-Iconfig", "-include config/types.h"):
        assert "cannot read" not in symtool(*scan, f"--cflags={flags}").err


def test_a_directory_of_headers_may_not_link_out(shop):
    write("include/demo.h", "int f(void);\n")
    Path("include/link.h").symlink_to(write(shop.path / "host/token.h", SECRET))
    result = symtool("scan", "--headers=include", shop.build(functions("f")))
    assert result.status == 2 and "link.h" in result.err and "MARKER" not in result.err
