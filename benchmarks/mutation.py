"""Disables one condition or statement at a time, and lists those that no test misses.

usage: python benchmarks/mutation.py SOURCE... --tests TEST... [--sample N] [--again REPORT]

All mutants are built into one copy of the source, and a variable turns one on. A first run of the
tests notes in which of them each mutant would change a value; a mutant then meets only a few of
those. So a survivor is a place to look at: a test that was not tried may yet catch it.
"""

import argparse
import ast
import compileall
import hashlib
import json
import os
import re
import shutil
import signal
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

# Imported once, for every run that is forked from here.
import hypothesis  # noqa: F401
import jsonschema  # noqa: F401
import pytest
from harness import print_row

ROOT = Path(__file__).resolve().parent.parent
QUICK_SECONDS = 0.08
SECONDS_PER_MUTANT = 120
BOUNDARIES = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
SWITCH = """
import os
active, noted = int(os.environ.get("MUTANT", -1)), set()

def _mutant(number, value, mutated):
    if active < 0 and number not in noted and bool(value) != mutated:
        noted.add(number)
        with open({log!r}, "a") as log:
            print(number, os.environ.get("PYTEST_CURRENT_TEST", ""), file=log)
    return mutated if number == active else value
"""


class Mutator(ast.NodeTransformer):
    def __init__(self, is_wanted):
        self._is_wanted = is_wanted
        self._repeats = Counter()
        self.names = []

    def rewrite(self, file, copy):
        self._file, self._function = file, None
        tree = self.visit(ast.parse((ROOT / file).read_text()))
        (copy / file).write_text(f"from mutation_switch import _mutant\n{ast.unparse(tree)}")

    def visit(self, node):
        """Conditions are forced either way, operands and statements dropped, boundaries moved."""
        outer, text = self._function, ast.unparse(node)
        self._function = node.name if isinstance(node, ast.FunctionDef) else outer
        tests = [ast.unparse(test) for test in getattr(node, "ifs", [])]
        test = ast.unparse(node.test) if isinstance(node, ast.If | ast.IfExp) else ""
        operands = list(map(ast.unparse, node.values)) if isinstance(node, ast.BoolOp) else []
        self.generic_visit(node)
        for forced in (True, False) if test else ():
            node.test = self._switched(f"{forced} for {test}", node.test, forced)
        for index, test in enumerate(tests):
            node.ifs[index] = self._switched(f"True for {test}", node.ifs[index], True)
        for index, operand in enumerate(operands):
            neutral, name = isinstance(node.op, ast.And), f"without {operand} in {text}"
            node.values[index] = self._switched(name, node.values[index], neutral)
        if isinstance(node, ast.Compare) and type(node.ops[0]) in BOUNDARIES:
            operators = [BOUNDARIES[type(node.ops[0])](), *node.ops[1:]]
            moved = ast.Compare(node.left, operators, node.comparators)
            node = self._switched(f"the other boundary for {text}", node, moved)
        is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call | ast.YieldFrom)
        if is_call or isinstance(node, ast.AugAssign):
            node = ast.If(self._switched(f"without {text}", ast.Constant(True), False), [node], [])
        self._function = outer
        return node

    def _switched(self, change, value, mutated):
        # No line number, so that the name and the sample outlast other edits.
        name = f"{self._file}, {self._function}: {change}"
        self._repeats[name] += 1
        name += f" (#{self._repeats[name]})" if self._repeats[name] > 1 else ""
        if not self._function or not self._is_wanted(name):
            return value
        self.names.append(name)
        mutated = mutated if isinstance(mutated, ast.AST) else ast.Constant(mutated)
        return ast.Call(
            ast.Name("_mutant"), [ast.Constant(len(self.names) - 1), value, mutated], []
        )


class Recorder:
    """A pytest plugin that saves the CPU time of each test that passes."""

    def __init__(self):
        self._seconds = {}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item):
        import mutation_switch

        mutation_switch.noted.clear()
        start, failures = sum(os.times()[:4]), item.session.testsfailed
        yield
        if item.session.testsfailed == failures:
            self._seconds[item.nodeid] = sum(os.times()[:4]) - start

    def pytest_sessionfinish(self):
        Path("seconds.json").write_text(json.dumps(self._seconds))


def passes(tests, mutant=None):
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    if mutant is not None:
        os.environ["MUTANT"] = str(mutant)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        signal.alarm(SECONDS_PER_MUTANT)
    options = [
        "-q" if mutant is None else "-x",
        "--tb=line",
        "--assert=plain",
        "-pno:cacheprovider",
        "--basetemp=scratch",
    ]
    status = pytest.main([*options, *tests], [Recorder()] if mutant is None else [])
    sys.stdout.flush()
    os._exit(status)


def chosen(tests, seconds, reach, most):
    """The quick ones, and then the few that reach the most mutants in their time."""
    quick = sorted((test for test in tests if seconds[test] < QUICK_SECONDS), key=seconds.get)
    slow = sorted(tests.difference(quick), key=lambda test: seconds[test] / reach[test])
    return quick + slow[:most]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--tests", nargs="+", required=True)
    parser.add_argument("--sample", type=int, default=1, help="one mutant in N, by its name's hash")
    parser.add_argument("--most", type=int, default=2, help="slow tests for each mutant")
    parser.add_argument("--again", type=Path, help="only the mutants that this report lists")
    options = parser.parse_args()
    listed = options.again and re.findall(
        r"(?m)^(?:survived|unreached): (.*)", options.again.read_text()
    )

    def is_wanted(name):
        is_sampled = int(hashlib.sha256(name.encode()).hexdigest(), 16) % options.sample == 0
        return name in listed if options.again else is_sampled

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        (copy / "mutation_switch.py").write_text(SWITCH.format(log=str(copy / "reached")))
        mutator = Mutator(is_wanted)
        for source in options.sources:
            for file in sorted(source.rglob("*.py")) if source.is_dir() else [source]:
                mutator.rewrite(file, copy)
        os.chdir(copy)
        compileall.compile_dir(copy, quiet=1)
        os.environ.update(PYTHONPATH=str(copy), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        sys.path.insert(0, str(copy))
        Path("reached").touch()
        if not passes(options.tests):
            print("The tests that fail with no mutant are left out.", flush=True)
        seconds, reaching = json.loads(Path("seconds.json").read_text()), defaultdict(set)
        for number, test in re.findall(r"(?m)^(\d+) (.+) \(\w+\)$", Path("reached").read_text()):
            reaching[int(number)] |= {test} & seconds.keys()
        reach = Counter(test for tests in reaching.values() for test in tests)
        fates = Counter(killed=0, survived=0, unreached=0)
        for number, name in enumerate(mutator.names):
            tests = chosen(reaching[number], seconds, reach, options.most)
            fate = "unreached" if not tests else "survived" if passes(tests, number) else "killed"
            fates[fate] += 1
            if fate != "killed":
                print(f"{fate}: {name}", flush=True)
    print_row("Mutants", *fates, heading=True)
    print_row(fates.total(), *fates.values())


if __name__ == "__main__":
    main()
