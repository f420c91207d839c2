"""Asks the compiler for a program that a change would break. No program is linked or run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from symtool.evidence.losses import Losses
from symtool.evidence.readings import Headers
from symtool.model.witness import Claim, Witness
from symtool.scanner.headers import probing, targets
from symtool.scanner.headers.units import Reading
from symtool.system import programs, workers

_NO_COMPILER = Witness("unknown", reason="headers cannot be read for this architecture")
_UNPROVED = Witness("unknown", reason="no program shows the difference")


def of_lost(old: Headers, symbols: Sequence[str], arch: str) -> dict[str, Witness]:
    """For each `name@version`, whether a program built on the old headers can import it."""
    if not symbols or not targets.has_headers(arch):
        return dict.fromkeys(symbols, _NO_COMPILER)
    return Losses(old, symbols, arch).witnesses()


def of_assertions(old: Headers, new: Headers, claims: Sequence[Claim], arch: str) -> list[Witness]:
    """For each claim, a program that asserts it, and so compiles only with the old headers."""
    if not claims or not targets.has_headers(arch):
        return [_NO_COMPILER] * len(claims)
    by_header = defaultdict(list)
    for claim in dict.fromkeys(claims):
        by_header[claim.header].append(claim)
    prove = partial(_proved, old.on(arch), new.on(arch))
    found = workers.in_threads(prove, list(by_header.values()), old.options.jobs)
    proved = {claim: witness for each in found for claim, witness in each.items()}
    return [proved.get(claim, _UNPROVED) for claim in claims]


def _proved(old: Reading, new: Reading, claims: Sequence[Claim]) -> dict[Claim, Witness]:
    """The claims are about one header."""
    proved = {}
    with suppress(programs.Timeout):
        for opening in probing.openings(old, claims[0].header):
            opening = opening._replace(text=f"{opening.text}#include <stddef.h>\n")
            before = probing.compiled(old, opening, _assertions(claims, opening))
            holding = [claim for claim, needs in zip(claims, before or (), strict=False) if needs]
            pieces = _assertions(holding, opening)
            # If the new release refuses the opening, no assertion is to blame.
            if not holding or (after := probing.compiled(new, opening, pieces)) is None:
                continue
            for claim, piece, needs in zip(holding, pieces, after, strict=True):
                if not needs:
                    program = probing.program(old, opening, piece)
                    proved[claim] = Witness(
                        "proved", program, f"{claim.expression} no longer holds"
                    )
            if not (claims := [claim for claim in claims if claim not in holding]):
                break
    return proved


def _assertions(claims: Iterable[Claim], opening: probing.Opening) -> list[str]:
    keyword = "static_assert" if opening.is_cxx else "_Static_assert"
    return [f'{keyword}({claim.expression}, "as it was");' for claim in claims]
