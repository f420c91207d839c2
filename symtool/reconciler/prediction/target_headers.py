"""Takes from a reading of the headers what a prediction needs."""

from bisect import bisect_right
from os.path import basename

from symtool.model.interface import Declaration, Key
from symtool.model.prediction import HeaderLine, TargetHeaders
from symtool.scanner.headers.units import Reading, merged


def target_headers(reading: Reading) -> TargetHeaders:
    parses = reading.parses
    declarations = merged(parses).values()
    keys = [declaration.key for declaration in declarations]
    keys += [record.key for parse in parses for record in parse.records]
    keys += [instance.key for parse in parses for instance in parse.instantiations]
    places = sorted({key[:2] for key in keys})
    errors: dict[str, HeaderLine] = {parse.failure: ("", 0) for parse in parses if parse.failure}
    for problem in (problem for parse in parses for problem in parse.problems):
        place = (problem.file, problem.line)
        index = bisect_right(places, place) - 1
        # Each architecture has its own copy of the system's headers.
        error = str(problem._replace(file=basename(problem.file)))
        errors[error] = places[index] if index >= 0 and places[index][0] == problem.file else place
    return TargetHeaders(
        {portable_key(declaration): declaration for declaration in declarations},
        frozenset(places),
        errors,
        any(parse.failure for parse in parses),
        reading.target.widths,
    )


def portable_key(declaration: Declaration) -> Key:
    """Return a key that a declaration has in each architecture's copy of a system header."""
    key = declaration.key
    return key if declaration.is_own else key._replace(header=basename(key.header))
