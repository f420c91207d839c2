"""Mutated samples give a result or a SymtoolError. SYMTOOL_FUZZ_ROUNDS runs more of them."""

import os
import random
import re
from contextlib import suppress

import pytest
from support import SAMPLES, read, write

import symtool as api
from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.cxx.demangle import Demangler
from symtool.reconciler.interface import classify

ROUNDS = int(os.environ.get("SYMTOOL_FUZZ_ROUNDS", "120"))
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


def test_logs(shop):
    """A damaged log may be refused, but never passes for that of a good build."""
    log = shop.log(shop.sample_build("libshapes-1.1", "i386"), write("symbols", read(TEMPLATE)))

    def action(data):
        result = api.reconcile("symbols", write("log", data))
        assert result.changes
        result.apply(accept_removals=True)

    assert survives(action, mutants(log.read_bytes().replace(b"\t2", b"\t")))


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
