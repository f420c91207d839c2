"""Tells a library's interface from what its compiler happened to emit."""

import re
from functools import cache
from typing import NamedTuple

from symtool.cxx import names as cxx_names
from symtool.model.build import Library
from symtool.model.changes import Category, Declared


class Judgement(NamedTuple):
    category: Category
    reason: str = ""
    # The REASON in (optional=REASON).
    tag: str = ""
    # For a volatile name: a regex, valid in Perl too, for its whole family.
    family: str = ""
    # What the public headers say of it, and where.
    declared: Declared | None = None
    header: str | None = None
    header_line: int | None = None
    # No #if on the machine stands around its declaration.
    is_for_all_architectures: bool = False
    # The file, as in a declaration's key. `header` is its name in an #include.
    header_path: str = ""


class Foreign(NamedTuple):
    """Templates and inline code that any library may instantiate, but only one owns."""

    label: str
    # Matches a name's outermost namespace or class, followed by "<" if that is a template.
    outermost: str
    # Matches the SONAMEs of the owner.
    owner: str


INTERFACE = Judgement("interface")

FOREIGN = (
    Foreign("the standard library", "|".join(cxx_names.STANDARD_NAMESPACES), r"stdc\+\+|^libc\+\+"),
    Foreign("Boost", r"boost", r"boost"),
    Foreign(
        "Qt's containers",
        r"Q(List|Vector|Map(Node|Data)?|MultiMap|Hash|MultiHash|Set|Queue|Stack|LinkedList|Cache"
        r"|VarLengthArray|ArrayDataPointer|TypedArrayData|SharedPointer|WeakPointer"
        r"|(Explicitly)?SharedDataPointer|ScopedPointer|StringBuilder)<"
        r"|QHashPrivate|QtSharedPointer|QtMetaTypePrivate|QtMetaContainerPrivate",
        r"Qt[0-9]?Core",
    ),
)

# A pattern for the symbol as exported, the REASON to tag it with, and why it is incidental.
TOOLCHAIN = (
    (r"__(start|stop)_\w+@", "linker", "the linker's mark for the bounds of a section"),
    (r"(_?etext|__etext|edata|end|__executable_start)@Base", "linker", "defined by the linker"),
    (r"_Z(n[wa][mj]Pv|d[la]PvS_)@", "inline", "placement new or delete, inline in <new>"),
    (r"(__clang_call_terminate|DW\.ref\.\w+)@", "compiler", "a helper that the compiler emits"),
    (
        r"(rust_(eh_personality|begin_unwind|panic)|__r(ust|dl|g)_\w+)@",
        "compiler",
        "Rust's runtime",
    ),
)

RUST_FAMILIES = (r"^_ZN.+17h[0-9a-f]{16}E@", r"^_R[NIXMY].*Cs[0-9A-Za-z]{8,}_[0-9].*@")
# A family of names that carry a hash of the build, and who makes them.
VOLATILE = (
    (r"^__hip_cuid_[0-9a-f]+@", "HIP"),
    (r"^__hip_gpubin_handle_[0-9a-f]+@", "HIP"),
    (r"^__hip_fatbin_(wrapper_)?[0-9a-f]{8,}@", "HIP"),
    (r"^__(cudaRegisterLinkedBinary|fatbinwrap)_\w*[0-9a-f]{8}\w*@", "CUDA"),
    (r"^_cgo(exp)?_[0-9a-f]{12}_\w+@", "cgo"),
    (r"\.llvm\.[0-9]{6,}@", "ThinLTO"),
    *((family, "Rust") for family in RUST_FAMILIES),
)

_MANGLED_OWNER = cxx_names.MANGLED_PREFIX + r"(?:(?P<std>S[tabsiod])|(?P<length>[0-9]{1,4}))"
# Most runs judge nothing, and compiling every pattern at import would slow them all.
_compiled = cache(re.compile)


def judge(symbol: str, demangled: str, soname: str, is_strong: bool = False) -> Judgement:
    """Return a symbol's category by its name. `is_strong` says that its binding is global."""
    for pattern, maker in VOLATILE:
        if _compiled(pattern).search(symbol) and not (maker == "Rust" and _is_rust(soname)):
            reason = f"{maker} puts a hash of the build in this name"
            return Judgement("volatile", reason, "volatile", pattern)
    for pattern, tag, reason in TOOLCHAIN:
        if _compiled(pattern).match(symbol):
            return Judgement("incidental", reason, tag)
    if "{lambda(" in demangled:
        return Judgement(
            "incidental", "its name holds a lambda, which no program can name", "lambda"
        )
    outermost = _outermost(symbol, demangled)
    for label, pattern, owner in FOREIGN:
        if _compiled(pattern).fullmatch(outermost) and not re.search(owner, soname):
            if is_strong:
                return Judgement("interface", f"a specialisation for {label}, defined here")
            return Judgement("incidental", f"instantiated from {label}", "templinst")
    return INTERFACE


def has_vague_linkage(library: Library) -> bool:
    """Whether the library has weak C++ functions. Link-time optimisation makes all global."""
    exports = library.exports.items()
    return any(e.binding == "WEAK" and e.type == "FUNC" for s, e in exports if s.startswith("_Z"))


def _is_rust(soname: str) -> bool:
    """Whether the library is for Rust programs, which import names with a hash in them."""
    return bool(re.search(r"-[0-9a-f]{16}\.so", soname))


def _outermost(symbol: str, demangled: str) -> str:
    if not symbol.startswith("_Z"):
        # A (c++) line has no mangled name; a C name has no namespace.
        return cxx_names.owner(demangled) if "::" in demangled or "<" in demangled else ""
    first = _compiled(_MANGLED_OWNER).match(symbol)
    if not first:
        return ""
    if first["std"]:
        return "std"
    end = first.end() + int(first["length"])
    if symbol[end : end + 1] == "I":
        return symbol[first.end() : end] + "<"
    return symbol[first.end() : end] if first["nested"] else ""
