"""C++ names, as c++filt spells them: the symbols format is defined by its output."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from symtool.model import dpkg
from symtool.system import limits, programs
from symtool.system.errors import SymtoolError
from symtool.system.text import decode, encode


class Demangler:
    """Runs c++filt once per batch of names and remembers the answers."""

    def __init__(self, in_full: bool = False) -> None:
        """With `in_full`, also read names of over 1,024 characters, which dpkg leaves mangled."""
        self._in_full = in_full
        self._known: dict[str, str] = {}

    def learn(self, symbols: Iterable[str]) -> Mapping[str, str]:
        """Demangle the symbols in one batch, and return all that is known so far."""
        known = self._known
        asked = [s for s in symbols if s.startswith("_Z") and s not in known and "\t" not in s]
        if asked:
            known.update(zip(asked, _cppfilt(asked), strict=True))
        if self._in_full and (left := [symbol for symbol in asked if known[symbol] == symbol]):
            # Without its limit, a hostile name can crash c++filt.
            with suppress(SymtoolError):
                known.update(zip(left, _cppfilt(left, "--no-recurse-limit"), strict=True))
        return known

    def __call__(self, symbol: str) -> str:
        """Return a C++ name demangled, and any other as it is. Call `learn` first for many."""
        if symbol.startswith("_Z") and symbol not in self._known:
            self.learn([symbol])
        return self._known.get(symbol, symbol)


def _cppfilt(symbols: list[str], *options: str) -> list[str]:
    # Tabs, because c++filt flushes its output at every newline.
    names = encode("\t".join(symbols))
    command = ["c++filt", "--format=auto", *options]
    seconds = limits.DEMANGLE_SECONDS * (1 + len(names) // limits.MIB)
    done = programs.run(command, names, seconds=seconds, confined=True)
    answers = decode(done.stdout).split("\t")
    if done.returncode or len(answers) != len(symbols):
        raise SymtoolError(f"c++filt failed on these symbols: {decode(done.stderr).strip()}")
    return answers


def spaced(demangled: str) -> str:
    """Return the name as dpkg 1.22.7 and later spell it: with `> >`, never `>>`."""
    if "operator>>" in demangled:
        return demangled
    return demangled.replace(">>", "> >").replace(">>", "> >")


def as_dpkg_spells(demangled: str) -> str:
    """Return the name in the one spelling that the installed dpkg matches."""
    return spaced(demangled) if ">>" in demangled and dpkg.has(dpkg.SPACED_BRACKETS) else demangled
