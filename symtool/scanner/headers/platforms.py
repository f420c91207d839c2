"""Tells the headers that are meant for another system or processor."""

from collections import defaultdict

from symtool.scanner.headers import text
from symtool.scanner.headers.branches import Branches
from symtool.scanner.headers.job import MAIN_FILE
from symtool.scanner.headers.units import PLATFORM_MACRO, Reading, Unit


def for_other_platforms(reading: Reading) -> set[str]:
    """The unread headers that are included only under an #if which this target never meets."""
    if not reading.causes:
        return set()
    texts = reading.sources.texts
    branches, defined = Branches(texts), reading.sources.macros
    # By header, each one that includes it, with what the platform must be for that.
    sites = defaultdict(list)
    for includer in texts:
        for path, conditions in branches.includes(includer):
            tests = (f"({test})" for test in sorted(conditions) if _is_of_platform(test.expression))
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
