"""Asks the compiler for a program that a change would break. No program is linked or run."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from symtool.cxx.uses import NAME
from symtool.evidence.losses import Losses
from symtool.evidence.readings import Headers
from symtool.model.names import without_node
from symtool.model.witness import Claim, Witness
from symtool.scanner.headers import probing, targets
from symtool.scanner.headers.units import Reading
from symtool.system import programs, workers

_NO_COMPILER = Witness("unknown", reason="headers cannot be read for this architecture")
_UNPROVED = Witness("unknown", reason="no program shows the difference")
_TRUE, _FALSE = "claim_holds", "claim_fails"


def of_lost(old: Headers, symbols: Sequence[str], arch: str) -> dict[str, Witness]:
    """Tell for each `name@version` whether a program built on the old headers can import it."""
    if not symbols or not targets.has_headers(arch):
        return dict.fromkeys(symbols, _NO_COMPILER)
    return Losses(old, symbols, arch).witnesses()


def of_size(importing: Witness, symbol: str, size: int) -> Witness:
    """Make a program that imports a variable also ask the loader for its size."""
    if importing.status != "proved":
        return importing
    comment, _, code = importing.program.removesuffix(f"{probing.EMPTY_MAIN}\n").partition("\n")
    lines = (
        *(comment, "#define _GNU_SOURCE 1", "#include <dlfcn.h>", "#include <link.h>", code[:-1]),
        "int main(void)\n{\n    Dl_info place;\n    void *entry = 0;",
        f'    void *address = dlsym(RTLD_DEFAULT, "{without_node(symbol)}");',
        "    dladdr1(address, &place, &entry, RTLD_DL_SYMENT);",
        f"    return !entry || ((ElfW(Sym) *)entry)->st_size != {size};\n}}\n",
    )
    return importing._replace(program="\n".join(lines))


def of_assertions(old: Headers, new: Headers, claims: Sequence[Claim], arch: str) -> list[Witness]:
    """Return for each claim a program that tests it, and so succeeds only with the old headers."""
    if not claims or not targets.has_headers(arch):
        return [_NO_COMPILER] * len(claims)
    pending = list(dict.fromkeys(claims))
    prove = partial(_tried, old.on(arch), new.on(arch))
    found: dict[Claim, Witness] = {}
    headers = dict.fromkeys(claim.header for claim in claims)
    # A header that cannot share a program then gets its own.
    for groups in (probing.groups(old.on(arch), headers), [(header,) for header in headers]):
        batches = [[claim for claim in pending if claim.header in group] for group in groups]
        for tried in workers.in_threads(prove, list(filter(None, batches)), old.options.jobs):
            found |= tried
        pending = [claim for claim in pending if claim not in found]
    return [found.get(claim, _UNPROVED) for claim in claims]


def _tried(old: Reading, new: Reading, claims: Sequence[Claim]) -> dict[Claim, Witness]:
    """Return a witness for each claim that only the old release confirms.

    A claim is left out if either release refused every program that could test it.
    """
    tried: dict[Claim, Witness] = {}
    with suppress(programs.Timeout):
        for opening in probing.openings(old, *sorted({claim.header for claim in claims})):
            opening = opening._replace(text=f"{opening.text}#include <stddef.h>\n")
            asked = [c for c in claims if c.language in ("", "c++" if opening.is_cxx else "c")]
            if (before := _holding(old, opening, asked)) is None:
                continue
            tried |= dict.fromkeys(asked, _UNPROVED)
            # If the new release refuses the opening, no claim is to blame.
            if (after := _holding(new, opening, before)) is None:
                tried = {claim: tried[claim] for claim in tried.keys() - before}
                continue
            for claim in (claim for claim in before if claim not in after):
                reason = f"{claim.expression} no longer holds"
                tried[claim] = Witness("proved", _program(old, opening, claim), reason)
            found = {c.finding for c in tried if c.finding and tried[c].status == "proved"}
            if not (claims := [c for c in claims if c not in before and c.finding not in found]):
                break
    return tried


def _holding(
    reading: Reading, opening: probing.Opening, claims: Sequence[Claim]
) -> list[Claim] | None:
    """Return the claims that the compiler confirms, or None if it refuses the opening."""
    if not claims:
        return []
    pieces = [_piece(reading, opening, claim) for claim in claims]
    flags = ["-O2"] if any(claim.statements for claim in claims) else []
    if (results := probing.compiled(reading, opening, pieces, flags)) is None:
        return None
    return [
        claim
        for claim, needs in zip(claims, results, strict=True)
        if needs and (not claim.statements or _is_always_true(needs))
    ]


def _piece(reading: Reading, opening: probing.Opening, claim: Claim) -> str:
    """Return the code that tests a claim.

    Where a claim is no constant, the optimiser works it out, and keeps one of two calls.
    """
    if claim.statements:
        test = f"if ({claim.expression}) {NAME}{_TRUE}(); else {NAME}{_FALSE}();"
        return (
            f"{claim.declarations} void {NAME}{_TRUE}(void), {NAME}{_FALSE}(void); "
            f"void {NAME}main(void) {{ {' '.join(claim.statements)} {test} }}"
        )
    keyword = "static_assert" if opening.is_cxx else "_Static_assert"
    assertion = f'{keyword}({claim.expression}, "as it was on {reading.target.arch}");'
    return f"{claim.declarations}\n{assertion}".lstrip()


def _is_always_true(needs: probing.Needs) -> bool:
    calls = " ".join(needs.undefined)
    return _TRUE in calls and _FALSE not in calls


def _program(reading: Reading, opening: probing.Opening, claim: Claim) -> str:
    if not claim.statements:
        return probing.program(reading, opening, _piece(reading, opening, claim))
    result = f"return !({claim.expression}); /* As it was on {reading.target.arch}. */"
    return probing.program(reading, opening, claim.declarations, [*claim.statements, result])
