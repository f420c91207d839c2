"""Every editing command on generated layouts. Stock dpkg-gensymbols judges each architecture.

SYMTOOL_TEST_LAYOUTS=N tries N layouts for each command instead of a few.
"""

import os
import random
from pathlib import Path

import pytest
from layouts import ARCHES, ROOTS, SHARERS, TAGS, TWINS, Layout
from support import functions, gensymbols, read, source_package, write

import symtool

DEMO = ("libdemo1", "libdemo.so.1")
COUNT = int(os.environ.get("SYMTOOL_TEST_LAYOUTS", "3"))
COMMANDS = []


def command(function):
    COMMANDS.append(function)
    return function


class Trial:
    def __init__(self, shop, generator, layout):
        self.shop, self.random, self.exports = shop, generator, layout.exports
        self.old = self.builds(self.exports, "2.0-1")
        self.before = self.judged(self.old)

    def builds(self, exports, version="2.0-1"):
        trees = []
        for package in sorted({package for package, _ in exports}):
            for arch in ARCHES:
                libraries = (
                    self.shop.library(functions(*(s for s in own if arch in own[s])), soname, arch)
                    for (owner, soname), own in exports.items()
                    if owner == package
                )
                trees.append(
                    self.shop.tree(*libraries, package=package, version=version, arch=arch)
                )
        return trees

    def judged(self, trees):
        """Each shipped minimum version, by package, architecture, SONAME and symbol."""
        versions = {}
        for tree in trees:
            names = (
                f"debian/{tree.package}.symbols{end}" for end in (f".{tree.arch}", ".linux", "")
            )
            verdict = gensymbols(tree, next(filter(os.path.exists, names)))
            assert verdict.status == 0, f"{tree.arch}: {verdict.err}{verdict.out}"
            # dpkg passes a symbol against its architecture tag, and a lost one that is this new.
            changed = (line for line in verdict.out.splitlines()[2:] if line[:1] in "+-")
            assert [line for line in changed if "optional" not in line] == [], tree.arch
            for line in read("shipped.symbols").splitlines():
                if line.startswith("lib"):
                    soname = line.split()[0]
                elif line.startswith(" "):
                    symbol, minver = line.split()
                    versions[tree.package, tree.arch, soname, symbol.removesuffix("@Base")] = minver
        return versions

    def changed(self):
        """The exports of a next release, in which the first library gains and loses symbols."""
        own, places = dict(self.exports[DEMO]), [ARCHES, *TAGS]
        own |= {name: self.random.choice(places) for name in ("new", "_Z3newv", "zz")}
        own |= {name.replace("4size", "4grow"): arches for name, arches in TWINS.items()}
        for name in self.random.sample(sorted(self.exports[DEMO].keys() - {"p_one", *TWINS}), 3):
            own[name] = self.random.choice([(), (), *places] if name[:2] != "p_" else [()])
        return {**self.exports, DEMO: own}

    def some(self, trees):
        """Those of the first package, or of all."""
        is_whole = self.random.random() < 0.5
        return [tree for tree in trees if is_whole or tree.package != "libother1"]

    def symbol(self):
        return self.random.choice(sorted(self.exports[DEMO]))


def saved(update):
    assert update.ok
    update.save()


@command
def update(trial):
    new = trial.builds(trial.changed())
    prune = trial.random.random() < 0.5
    saved(symtool.reconcile(None, trial.some(new)).apply(accept_removals=True, prune=prune))
    known = {key[3] for key in trial.before}
    for key, minver in trial.judged(new).items():
        # Where an old symbol is new to one architecture, the layout decides.
        if key in trial.before or key[3] not in known:
            assert minver == trial.before.get(key, "2.0"), key
    assert symtool.reconcile(None, new).apply().files == {}


@command
def update_one_architecture_after_another(trial):
    new = trial.builds(trial.changed())
    given = []
    for arch in trial.random.sample(ARCHES, len(ARCHES)):
        given += [tree for tree in new if tree.arch == arch]
        saved(symtool.reconcile(None, given).apply(accept_removals=True))
    for key, minver in trial.judged(new).items():
        assert minver in (trial.before.get(key, "1.0"), "2.0")


@command
def bump(trial):
    symbol = trial.symbol()
    builds = trial.old if trial.random.random() < 0.5 else ()
    saved(symtool.bump(None, f"{symbol}@Base", builds, package="libdemo1"))
    raised = TWINS if symbol in TWINS else [symbol]
    assert trial.judged(trial.old) == {
        key: "2.0" if key[0] == "libdemo1" and key[3] in raised else "1.0" for key in trial.before
    }


@command
def tag(trial):
    symbol = trial.symbol()
    saved(symtool.tag(None, "optional", f"{symbol}@Base", trial.old, package="libdemo1"))
    assert trial.judged(trial.old) == trial.before
    gone = dict.fromkeys(TWINS if symbol in TWINS else [symbol], ())
    without = trial.builds({**trial.exports, DEMO: trial.exports[DEMO] | gone})
    assert symtool.reconcile(None, without).ok


@command
def convert(trial):
    saved(symtool.convert(None, trial.some(trial.old), to=trial.random.choice(["c++", "mangled"])))
    assert trial.judged(trial.old) == trial.before


@command
def history(trial):
    symbol = trial.symbol()
    lacking = {**trial.exports, DEMO: trial.exports[DEMO] | {symbol: ()}}
    series = [*trial.builds(lacking, "1.0-1"), *trial.builds(trial.exports, "1.5-1")]
    saved(symtool.history(None, trial.some(series)))
    assert trial.judged(trial.old) == {
        key: "1.5" if key[2:] == (DEMO[1], symbol) else "1.0" for key in trial.before
    }


@command
def transition(trial):
    exports = {
        (package.replace("demo1", "demo2"), soname.replace("demo.so.1", "demo.so.2")): own
        for (package, soname), own in trial.changed().items()
    }
    source_package(*sorted({package for package, _ in exports}), versions=("2.0-1", "1.5-1"))
    new = trial.builds(exports)
    saved(symtool.transition(None, trial.some(new)))
    for key, minver in trial.judged(new).items():
        assert minver == ("2.0" if key[0] == "libdemo2" else "1.0"), key
    assert not list(Path("debian").glob("libdemo1*"))


@command
def fix(trial):
    files = sorted(p for p in Path("debian").iterdir() if "symbols" in p.name or ".inc" in p.name)
    for path in trial.random.sample(files, (len(files) + 1) // 2):
        write(path, read(path).replace(" 1.0\n", "  1.0 \r\n"))
    saved(symtool.fix())
    assert trial.judged(trial.old) == trial.before


@command
def init(trial):
    for path in Path("debian").glob("libdemo1.*"):
        path.unlink()
    saved(symtool.init(None, trial.old, demangled=trial.random.random() < 0.5, dev_package="dev"))
    assert trial.judged(trial.old) == {
        key: "2.0" if key[0] == "libdemo1" else "1.0" for key in trial.before
    }


@pytest.mark.parametrize("seed", range(COUNT))
@pytest.mark.parametrize("edit", COMMANDS, ids=lambda edit: edit.__name__)
def test_edit_is_right_for_all_who_read_the_files(shop, edit, seed):
    # 7 and 3 have no common factor, so 21 trials in a row meet every combination.
    number = COMMANDS.index(edit) * 3 + seed
    generator = random.Random(f"{edit.__name__} {seed}")
    layout = Layout(generator, ROOTS[number % len(ROOTS)], SHARERS[number % len(SHARERS)])
    edit(Trial(shop, generator, layout))
