"""The macro that a header's #error asks a program to define."""

import re
from collections.abc import Iterable
from functools import cached_property

from symtool.scanner.headers import text
from symtool.scanner.headers.sources import Sources

_ERROR = re.compile(r"[ \t]*#[ \t]*error\b(.*)")
# `!defined(M)`, `!M`, `M != 1` or `M < 30`: tests that a definition of M makes false.
_UNMET = re.compile(
    r"![ \t(]*+(?:defined\b[ \t(]*+)?([A-Za-z_]\w*)|\b(\w++)[ \t)]*+(?:!=|<) *(\d+)"
)
# A condition that guards more than an #error.
_OF_CODE = re.compile(r"(?m)^[ \t]*#[ \t]*(?:el)?if(.*+)(?!\s*+#[ \t]*error\b.*+\s*+#[ \t]*endif)")
# A reserved name is the compiler's to define, but for the C library's feature macros.
_RESERVED = re.compile(r"_(?!\w*_(SOURCE|MACROS|BITS)$)")
_LINES_BACK = 12


class Demands:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._texts = sources, sources.texts

    def define_for(self, path: str, line: int) -> str:
        """The option that avoids an #error there; "" if there is none, or a person must choose.

        A guess among platforms, say, could hide the declarations that programs really see.
        """
        content = self._texts[path] if path in self._texts else text.read(path)
        lines = content.split("\n", line)[:line]
        if not lines or not (error := _ERROR.match(lines[-1])):
            return ""
        before = "\n".join(lines[-_LINES_BACK:]).replace("\\\n", " ").split("\n")
        tests = _UNMET.findall(_condition(reversed(before)))
        values = {undefined or compared: value or "1" for undefined, compared, value in tests}
        settable = [m for m in values if not _RESERVED.match(m) or m in self._sources.macros]
        named = [macro for macro in settable if macro in text.words(error[1])]
        if len(values) > 1:
            inert = [m for m in settable if path in self._texts and self.is_inert(m)]
            # An umbrella undefines its own macro again.
            inert.sort(key=self._sources.macros.__contains__)
            settable = named if len(named) == 1 else inert
        return f"-D{settable[0]}={values[settable[0]]}" if settable else ""

    def is_inert(self, macro: str) -> bool:
        """Whether these headers test it only to stop at an #error, if at all."""
        return macro not in self._selecting_code

    @cached_property
    def _selecting_code(self) -> set[str]:
        conditions = (c for content in self._texts.values() for c in _OF_CODE.findall(content))
        return {word for condition in conditions for word in text.words(condition)}


def _condition(lines_upwards: Iterable[str]) -> str:
    """Return the condition of the branch that an #error opens, as an #if would have it."""
    above = next((line for line in lines_upwards if line.strip() and not _ERROR.match(line)), "")
    if not (found := text.CONDITIONAL.match(above)) or found[1].endswith("ifdef"):
        return ""
    return f"!{found[2]}" if found[1].endswith("ndef") else found[2]
