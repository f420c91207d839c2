"""Mutated samples give a result or a SymtoolError. SYMTOOL_FUZZ_ROUNDS runs more of them."""

import os
import random
import re
from contextlib import suppress

import pytest
from support import HEADER, SAMPLES, functions, source_package, write

import symtool as api
from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.cxx.demangle import Demangler
from symtool.reconciler.interface import classify
from symtool.scanner.headers import conditions, modules, statements
from symtool.scanner.headers import flags as header_flags
from symtool.scanner.headers import text as header_text
from symtool.scanner.headers.branches import Branches
from symtool.scanner.headers.files import HeaderFiles
from symtool.scanner.headers.macros import Macros
from symtool.system import programs

ROUNDS = int(os.environ.get("SYMTOOL_FUZZ_ROUNDS", "60"))
TEMPLATE = SAMPLES / "libshapes-1.1/debian/libshapes1.symbols"
PIECES = [
    *(bytes([byte]) for byte in b"\n\t\r\0 ()|=\"'@#*!{}-+:~0\\"),
    *(b"\xff\xff\xff\xff", b"\0\0\0\0", b"\xef\xbb\xbf", b"9" * 5000, b"(regex)", b"(symver)"),
    *(b"#MISSING: 1#", b'\n#include "symbols"\n', b"(arch=!any-", b"|subst", b"\n* A: b\n"),
]


def mutants(data, keeps_length=False, hot=None):
    chance = random.Random(len(data))
    for _ in range(ROUNDS):
        mutant = bytearray(data)
        for _ in range(chance.choice([1, 1, 2, 5])):
            at = chance.choice(hot) if hot else chance.randrange(len(mutant) + 1)
            piece = chance.choice([*PIECES, b"", *(chance.randbytes(1) for _ in range(20))])[
                : 8 if keeps_length else None
            ]
            mutant[at : at + (len(piece) if keeps_length else chance.choice([0, 1, 30]))] = piece
        yield bytes(mutant)


def survives(action, samples):
    """Some mutants must pass and some fail, or the mutations miss the point."""
    passed = 0
    for sample in samples:
        with suppress(api.SymtoolError):
            action(sample)
            passed += 1
    return 0 < passed < ROUNDS


def test_templates(shop):
    builds = api.scan([shop.sample_build("libshapes-1.1", arch) for arch in ("amd64", "i386")])

    def action(data):
        api.lint(write("symbols", data))
        api.load("symbols").render(builds[0], template=True)
        api.reconcile("symbols", builds).apply(accept_removals=True, mark_optional=True).save()
        try:
            again = api.reconcile("symbols", builds).apply(accept_removals=True, mark_optional=True)
        except api.SymtoolError as error:
            pytest.fail(f"update wrote a file that it cannot read: {error}")
        assert again.diff() == ""

    assert survives(action, mutants(TEMPLATE.read_bytes()))


def rearranged(data):
    """Lines lost, repeated or out of order, and the end cut off."""
    chance = random.Random(len(data))
    for _ in range(ROUNDS):
        lines = data.splitlines(keepends=True)
        at, count = chance.randrange(len(lines)), chance.choice([1, 1, 2, 9, len(lines)])
        taken = lines[at : at + count]
        lines[at : at + count] = chance.choice([[], [], taken * 2, taken[::-1]])
        yield b"".join(lines)


@pytest.mark.parametrize("damage", [mutants, rearranged])
def test_logs(shop, damage):
    """A log that still says or shows that a symbol is lost may be refused, but never passes."""
    names = [f"f{number}" for number in range(10, 30)]
    write("symbols", HEADER + "".join(f" {name}@Base 1.0\n" for name in names))
    log = shop.log(shop.build(functions("added", *names[:15], *names[16:])), "symbols")

    def action(data):
        result = api.reconcile("symbols", write("log", data))
        is_said = (
            b"gensymbols: error: some symbols" in data
            or b"\n+#MISSING: 1.2-1# f25@Base 1.0\n" in data
        )
        assert not (result.ok and is_said), data.decode("latin-1")
        result.apply(accept_removals=True)

    assert survives(action, damage(re.sub(rb"(gensymbols)\w+\t.*", rb"\1", log.read_bytes())))


SETTINGS = b"""version = 1
cflags = "-DDEMO 'a b'"
ignore-checks = ["debian-revision"]
[package.libdemo1]
targets = ["arm64"]
predict = false
[[accept]]
library = "libdemo.so.1"
id = "5d0c1f7be2a4"
release = "1.1-1"
reason = "why"
"""


def test_settings(shop):
    """No setting excuses a loss."""
    source_package("libdemo1")
    write("debian/libdemo1.symbols", f"{HEADER} one@Base 1.0\n two@Base 1.0\n")
    builds = api.scan(shop.build(functions("one")))

    def action(data):
        write("debian/symtool.toml", data)
        api.lint()
        assert not api.reconcile(None, builds, predict=False).ok

    assert survives(action, mutants(SETTINGS))


def test_source_of_a_generated_file(shop):
    """An update keeps every placeholder, and writes no copy in a clean tree."""
    source_package("libdemo1")
    builds = api.scan(shop.build(functions("one", "two")))
    text = f"{HEADER}| libdemo1 (= @DEB_VERSION@)\n one@Base ${{DEB_VERSION_UPSTREAM}} 1\n# End.\n"

    def action(data):
        path = write("debian/libdemo1.symbols.in", data)
        api.lint()
        api.reconcile(None, builds).apply().save()
        assert path.read_bytes().count(b"DEB_VERSION") == data.count(b"DEB_VERSION")
        assert not os.path.exists("debian/libdemo1.symbols")

    assert survives(action, mutants(text.encode()))


def with_other_attributes(data):
    """Well-formed XML, in which values are swapped, emptied or absurd, and so types may loop."""
    chance = random.Random(len(data))
    values = list(re.finditer(rb"(?<==')[^']*(?=')", data[data.index(b">") :]))
    start = data.index(b">")
    for _ in range(ROUNDS):
        mutant = bytearray(data)
        for value in sorted(chance.sample(values, 3), key=lambda found: -found.start()):
            other = chance.choice(
                [b"", b"-1", b"9" * 5000, *(v[0] for v in chance.sample(values, 6))]
            )
            mutant[start + value.start() : start + value.end()] = other
        yield bytes(mutant)


def test_descriptions_of_types(shop, monkeypatch):
    source = """#line 1 "demo.h"
        enum E { A, B }; struct Base { virtual ~Base(); int bits : 3; }; Base::~Base() {}
        typedef union { char text[%d]; E e; } U;
        struct S : Base { U u; const S *next; int (*call)(S &); }; int f(S *s) { return s->u.e; }
    """
    flags = ("-g", "-femit-class-debug-always")
    old, new = (shop.library(source % size, cxx=True, flags=flags) for size in (4, 40))
    real, said = programs.run, {}

    def abidw(command, *arguments, **options):
        """The real one runs once for each library."""
        if os.path.basename(command[0]) != "abidw":
            return real(command, *arguments, **options)
        if command[-1] not in said:
            said[command[-1]] = real(command, *arguments, **options)
        return said[command[-1]]

    monkeypatch.setattr(programs, "run", abidw)
    builds = [*api.scan(old), *api.scan(new)]
    assert not api.diff(*builds).ok
    whole = said[str(new)].stdout

    def action(data):
        said[str(new)].stdout = data
        return api.diff(*builds)

    assert survives(action, mutants(whole))
    assert survives(action, [b"", *with_other_attributes(whole)][:ROUNDS])
    for length in range(0, len(whole.rstrip()), len(whole) // 20):
        with pytest.raises(api.SymtoolError):
            action(whole[:length])


def test_text_of_headers(shop):
    """Comments go, and no line moves."""
    sample = b"""#include <a.h> // b
    #define PASTE(x) demo_##x
    #define EXPORT(...) extern template __VA_ARGS__
    #ifdef DEMO_OLD /* why
    */
    struct Box : Base { const char *s = "/* \\" //"; };
    EXPORT(class Box<int>); template int get<Box<int>>(int);
    #endif
    """
    counts = set()
    for data in mutants(sample):
        text = header_text.read(str(write("demo.h", data)))
        assert text.count("\n") == len(re.findall(rb"\r\n?|\n", data))
        macros = Macros(text, [])
        assert all(piece in text for piece in macros.pieces()[0])
        lines = [written.key.line for written in statements.instantiations({"h": text}, macros)]
        classes = statements.classes(text, macros)
        skipped = Branches({"h": text}).outside("h", {0})
        lines += [line for line, _, _ in statements.prototypes(skipped, classes, macros)]
        assert all(0 < line <= text.count("\n") + 1 for line in lines)
        assert all(macro in text for macro in conditions.switches_for(text, {"Box"}))
        assert all(block.lines.stop <= text.count("\n") + 2 for block in conditions.blocks(text))
        counts.add(len(lines))
    assert len(counts) > 2


def test_pkg_config_files(shop):
    """Whatever the file says, clang gets only directories and macros."""
    sample = b"""prefix=/usr
    includedir=${prefix}/include
    Cflags: -I${includedir}/demo -isystem /opt -DDEMO='"a b"' -fplugin=x.so -o out -pthread
    """
    seen = set()
    for data in mutants(sample):
        path = str(write("demo.pc", data))
        flags, _ = header_flags.initial(HeaderFiles({}, (), (), tuple(modules.in_files([path])[0])))
        assert all(re.match(r"-[DUI].|-pthread$", flag) and "\0" not in flag for flag in flags)
        seen.update(flags)
    assert {"-I/usr/include/demo", "-pthread", '-DDEMO="a b"'} < seen


@pytest.mark.parametrize("arch", ["amd64", "armhf", "s390x"])
def test_libraries(shop, arch):
    source = '#include <stdio.h>\nint table[4]; int f(void) { return puts(""); }'
    data = shop.library(
        source, arch=arch, versions="V1 { global: *; };", flags=("-s",)
    ).read_bytes()
    # The dynamic tables are at the start, and the section headers at the end.
    hot = [*range(1400), *range(len(data) - 2200, len(data))]
    action = lambda mutant: api.scan(write("libdemo.so.1", mutant))  # noqa: E731
    assert survives(action, mutants(data, keeps_length=True, hot=hot))


@pytest.mark.parametrize("compression", ["none", "gzip", "xz"])
def test_debs(shop, compression):
    data = shop.deb(shop.build("int f;", flags=("-s",)), compression).read_bytes()
    hot = [*range(200), *range(min(len(data), 15000))]
    action = lambda mutant: api.scan(write("mutant.deb", mutant))  # noqa: E731
    assert survives(action, mutants(data, keeps_length=True, hot=hot))


def test_mangled_names(shop):
    (build,) = api.scan(shop.sample_build("libshapes-1.1"))
    originals = [symbol.encode() for symbol in build.libraries[0].exports]
    names = {m.decode("latin-1").replace("\n", "") for name in originals for m in mutants(name)}
    demangler = Demangler()
    demangler.learn(names)
    judged = {name: classify.judge(name, demangler(name), "libshapes.so.1") for name in names}
    excused = {name for name, judgement in judged.items() if judgement.category != "interface"}
    own = {name for name in names if re.match(r"_Z(NK?|T[ISV]N)6shapes", name)}
    # No damage may excuse the library's own names, and only the standard library's are excused.
    assert own
    assert excused
    assert own.isdisjoint(excused)
    assert all(re.search("S[tabdios]|__gnu_cxx", name) for name in excused)
    for name in names:
        assert cxx_names.split(demangler(name)).scope in demangler(name)
    arches = [frozenset(["amd64"]), frozenset(["i386"])]
    spellings = [twins.Spelling(demangler(n), arches[i % 2]) for i, n in enumerate(sorted(names))]
    assert twins.find(spellings).keys() <= set(spellings)
