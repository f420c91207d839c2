"""What differs between processors in ELF files."""

_ARM_HARD_FLOAT = 0x400
_MIPS_N32 = 0x20

# Each machine's copy relocation, and its architectures by word size and byte order.
# The numbers are machines that Debian 12's pyelftools has no name for.
_MACHINES: dict[str | int, tuple[int, dict[tuple[int, str], str]]] = {
    "EM_386": (5, {(32, "<"): "i386"}),
    "EM_68K": (19, {(32, ">"): "m68k"}),
    "EM_AARCH64": (1024, {(64, "<"): "arm64"}),
    "EM_ALPHA": (24, {(64, "<"): "alpha"}),
    0x9026: (24, {(64, "<"): "alpha"}),
    "EM_ARM": (20, {(32, "<"): "armel"}),
    "EM_IA_64": (132, {(64, "<"): "ia64"}),
    "EM_LOONGARCH": (4, {(64, "<"): "loong64"}),
    258: (4, {(64, "<"): "loong64"}),
    "EM_MIPS": (
        126,
        {(32, "<"): "mipsel", (32, ">"): "mips", (64, "<"): "mips64el", (64, ">"): "mips64"},
    ),
    "EM_PARISC": (128, {(32, ">"): "hppa"}),
    "EM_PPC": (19, {(32, ">"): "powerpc"}),
    "EM_PPC64": (19, {(64, "<"): "ppc64el", (64, ">"): "ppc64"}),
    "EM_RISCV": (4, {(64, "<"): "riscv64"}),
    "EM_S390": (9, {(32, ">"): "s390", (64, ">"): "s390x"}),
    "EM_SH": (162, {(32, "<"): "sh4"}),
    "EM_SPARC": (19, {(32, ">"): "sparc"}),
    "EM_SPARC32PLUS": (19, {(32, ">"): "sparc"}),
    "EM_SPARCV9": (19, {(64, ">"): "sparc64"}),
    "EM_X86_64": (5, {(32, "<"): "x32", (64, "<"): "amd64"}),
}
COPY_RELOCATION = {machine: copy for machine, (copy, _) in _MACHINES.items()}


def architecture(machine: str | int, bits: int, order: str, flags: int) -> str:
    """Return the Debian architecture of a Linux binary, or "" for an unknown one."""
    name = _MACHINES[machine][1].get((bits, order), "") if machine in _MACHINES else ""
    if name == "armel" and flags & _ARM_HARD_FLOAT:
        return "armhf"
    if name in ("mips", "mipsel") and flags & _MIPS_N32:
        return name.replace("mips", "mipsn32")
    return name
