"""The built-in types that GCC has on some architectures only. clang mangles many of them anyhow."""

import re

from symtool.cxx import subst
from symtool.model import architecture

_X86 = "any-amd64 any-i386"
# Which architectures have these depends on GCC's release and options.
_UNSURE = re.compile(
    r"\b(_Float[0-9]+x?|__bf16|std::bfloat16_t|decimal(32|64|128)|_BitInt|__vector"
    r"|__simd(64|128)_\w+|__(SV\w+|(Int|Uint|Float|Bfloat|Poly)[0-9]+(x[0-9]+)?)_t)\b"
)


def target_has_types(name: str, target: str, built_name: str, built: str) -> bool:
    """Whether the target is sure to have every type in `name`. Both names are demangled."""
    words = set(re.findall(r"\w+", name))
    if "__int128" in words and architecture.bits(target) == "32" and target != "x32":
        return False
    if "__ieee128" in words and target != "ppc64el":
        return False
    if "__float128" in words and not architecture.in_list(target, _X86):
        # s390x and some others spell their long double as x86 spells __float128.
        is_x86_type = "__float128" in built_name and architecture.in_list(built, _X86)
        if is_x86_type or subst.TYPES["long_double"](target) != "g":
            return False
    return not _UNSURE.search(name)
