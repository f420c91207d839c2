"""Tells the headers that are meant for another system or processor."""

import re
from collections import defaultdict

from symtool.scanner.headers import text
from symtool.scanner.headers.branches import Branches
from symtool.scanner.headers.job import MAIN_FILE
from symtool.scanner.headers.macros import definitions_in
from symtool.scanner.headers.units import PLATFORM_MACRO, Reading, Unit

# Branches cuts a longer one short.
_LONGEST_CONDITION = 1000


def for_other_platforms(reading: Reading) -> set[str]:
    """The unread headers that are included only under an #if which this target never meets."""
    if not reading.causes:
        return set()
    texts = reading.sources.texts
    branches, defined = Branches(texts), definitions_in("\n".join(texts.values())).keys()
    # By header, each one that includes it, with what the platform must be for that.
    sites = defaultdict(list)
    for includer in texts:
        for path, conditions in branches.includes(includer):
            tests = (t for condition in sorted(conditions) for t in _tests(condition))
            own = (t for t in tests if defined.isdisjoint(text.words(t)))
            sites[path].append((includer, " && ".join(own)))
    unmet = _unmet(reading, sorted({test for each in sites.values() for _, test in each if test}))
    other: set[str] = set()
    while more := {
        path
        for path in sites.keys() - other
        if all(includer in other or test in unmet for includer, test in sites[path])
    }:
        other |= more
    return other & reading.causes.keys()


def _tests(condition: str) -> list[str]:
    """What must hold in a branch, as far as it depends on the platform alone."""
    *earlier, last = (
        re.sub(r"^(n?)def (\w+)$", lambda m: f"{'!' * len(m[1])}defined({m[2]})", test)
        for test in condition.split(";")[1:]
    )
    tests = [*(f"!({test})" for test in earlier), f"({last})"]
    return [t for t in tests if _is_of_platform(t)] if len(condition) < _LONGEST_CONDITION else []


def _is_of_platform(test: str) -> bool:
    macros = set(text.words(test)) - {"defined"}
    return bool(macros) and all(map(PLATFORM_MACRO.fullmatch, macros))


def _unmet(reading: Reading, tests: list[str]) -> set[str]:
    if not tests:
        return set()
    job = reading.parser.job(Unit((), reading.target.c_standard))
    source = "".join(f"#if !({test})\n#error\n#endif\n" for test in tests)
    parse = reading.parser.run(job._replace(source=source, declarations=False), lambda _: False)
    lines = {problem.line for problem in parse.problems if problem.file == MAIN_FILE}
    # An error on the line of the #if means that clang could not work it out.
    return {t for n, t in enumerate(tests) if lines & {3 * n + 1, 3 * n + 2} == {3 * n + 2}}
