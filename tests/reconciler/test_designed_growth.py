"""Changes that a library was designed for, beside those that only look like them."""

import re

import pytest
from releases import causes_in, releases, spelled
from support import source_package, write

GROWS = "long a; {{|long b;}}"
SHIFTS = "int (*end)(void); {{|long b;}} void *lock$;"
PRIVATE = "long a; {{struct p$ *own$|double other}};"
HANDLE = "struct s$ *open$(void); int use$(struct s$ *s, int n); void close$(struct s$ *s);"


def struct(members, functions="int f$(struct s$ *s);"):
    return f"struct s$ {{ {members} }}; {functions}"


def enum(enumerators):
    return f"enum e$ {{ {enumerators} }}; int f$(enum e$ e);"


# The doubt, or "" for a break.
CASES = [
    ("sized", struct("int type, size;" + GROWS)),
    ("sized", struct("int source_api_version;" + GROWS)),
    ("", struct("char *data; int size;" + GROWS)),
    ("", struct("int font_size;" + GROWS)),
    ("", struct("int size; {{|long b;}} long a;")),
    ("", struct("int size;" + GROWS, "int f$(struct s$ s);")),
    ("passed-with-size", struct(GROWS, "int f$(struct s$ *s, unsigned s_size);")),
    ("", struct(GROWS, "int f$(struct s$ *s, unsigned size); int g$(struct s$ *s);")),
    ("", struct(GROWS, "int f$(struct s$ *s, unsigned count);")),
    (
        "passed-with-size",
        struct(GROWS, "struct l$ { int s_sz; struct s$ *s; }; int f$(struct l$ *);"),
    ),
    ("", struct(GROWS, "struct l$ { int size; struct s$ *s; }; int f$(struct l$ *);")),
    ("handle", struct(SHIFTS, HANDLE)),
    ("", struct(SHIFTS, HANDLE) + "\n#define LOCK$(s) ((s)->lock$)"),
    ("", struct(SHIFTS, HANDLE) + "\nstatic inline void *get$(struct s$ *s) { return s->lock$; }"),
    ("", struct(SHIFTS, "struct s$ *find$(void); void free$(struct s$ *s);")),
    ("reserved-name", struct("int {{__x, __y|__y, __x}};")),
    ("", struct("int {{__x, y|y, __x}};")),
    ("private-data", struct(PRIVATE)),
    ("", "struct p$; " + struct(PRIVATE, "int f$(struct s$ *s); int g$(struct p$ *p);")),
    ("", struct(PRIVATE) + "\n#define HAS$(s) ((s)->own$ != 0)"),
    ("", "struct p$ { int x; }; " + struct(PRIVATE)),
    ("end-marker", enum("A$, {{|B$, }}E$_COUNT")),
    ("end-marker", enum("A$, {{|B$, }}K$_NUM_KEYS")),
    ("end-marker", enum("A$ = -1, {{|B$ = -2, }}E$_NEXT_VALUE = {{-2|-3}}, Z$ = -9")),
    ("end-marker", enum("A$, {{|B$, }}kLast$ = {{A$|B$}}")),
    ("end-marker", enum("A$, {{|B$, }}E$_maxCode, _E$_unused_for_c89")),
    ("end-marker", enum("A$ = 1001, B$ = 2002, {{|C$ = 1003, }}E$_LASTONE = {{2|3}}")),
    ("end-marker", enum("A$ = -99, {{|B$, }}E$_END_OF_LIST")),
    ("", enum("A$ = -99, {{|B$, }}E$_SEND")),
    ("placeholder", enum("A$, E$_OBSOLETE = {{1|99}}, B$ = 2")),
    ("sized", struct("unsigned long sz;" + GROWS)),
    ("", enum("A$, {{|B$, }}E$_MAX_DEPTH, C$")),
    ("mask", enum("A$ = 1, {{|B$ = 2, }}ALL$ = {{1|3}}")),
    ("mask", "#define F$_A 1\n#define F$_B 2\n#define F$_KNOWN (F$_A | F$_B{{| | F$_C}})"),
    ("setting", "#define G$_IT_A {{120|187}}\n#define G$_IT_B 0\n#define G$_IT_C {{70|71}}"),
    ("setting", "#define T$_VERSION {{2|3}}\n#define T$_COMPAT 1\n#define NONE$ 0"),
]


def definitions(header):
    return "".join(f"{f} {{}}\n" for f in re.findall(r"(?<=; )[\w *]+\([^(){}]*\)(?=;)", header))


@pytest.mark.parametrize("flag", ["-s", "-g"])
def test_each_design_has_its_own_doubt(shop, flag):
    # Four constants keep one case's macros from being another's neighbours.
    apart = "".join(f"\n#define {name}$ 1000" for name in "WXYZ") + "\n#define F$_C 4\n"
    texts = [(text + apart).replace("$", f"_{n:02}_") for n, (_, text) in enumerate(CASES)]
    header = "".join(texts)
    causes = causes_in(*releases(shop, header, definitions(header), flags=(flag,)))
    open_ = [cause for cause in causes if cause["effect"] != "extension"]
    for number, (doubt, text) in enumerate(CASES):
        found = {(c["effect"], c["doubt"]) for c in open_ if f"_{number:02}_" in c["subject"]}
        assert found == {("undecided" if doubt else "break", doubt)}, text


def test_allowing_an_end_marker_hides_no_other_enumerator(shop):
    source_package("libdemo1")
    write("debian/symtool.toml", 'version = 3\n[[allow]]\nsymbol = "E_COUNT"\nreason = "Ends."\n')
    header = "enum e { {{A, B|B, A}}, {{|C,}} E_COUNT }; int f(enum e);"
    causes = causes_in(*releases(shop, header, "int f(enum e e) {}", flags=("-s",)))
    assert {(c["effect"], c["is_allowed"]) for c in causes} == {
        ("break", False),
        ("undecided", True),
    }


@pytest.mark.parametrize(("umbrella", "doubt"), [(False, "opaque"), (True, "")])
def test_a_struct_that_the_exports_headers_leave_opaque(shop, umbrella, doubt):
    inner = "struct io { int {{x, y|y, x}}; };"
    header = "struct io; struct db { struct io *io; }; int f(struct db *);"
    trees = releases(shop, header, inner + "int f(struct db *d) { return d->io->x; }")
    for number, tree in enumerate(trees):
        write(tree.path / "usr/include/io.h", "#pragma once\n" + spelled(inner, number))
        if umbrella:
            write(tree.path / "usr/include/all.h", '#include "io.h"\n#include "demo.h"\n')
    assert [cause["doubt"] for cause in causes_in(*trees)] == [doubt]
