"""What differs between processors in ELF files."""

_ARM_HARD_FLOAT = 0x400
_MIPS_N32 = 0x20

# machine, bits and byte order
_ARCHITECTURES = {
    ("EM_386", 32, "<"): "i386",
    ("EM_68K", 32, ">"): "m68k",
    ("EM_AARCH64", 64, "<"): "arm64",
    ("EM_ALPHA", 64, "<"): "alpha",
    (0x9026, 64, "<"): "alpha",
    ("EM_ARM", 32, "<"): "armel",
    ("EM_IA_64", 64, "<"): "ia64",
    ("EM_LOONGARCH", 64, "<"): "loong64",
    (258, 64, "<"): "loong64",
    ("EM_MIPS", 32, "<"): "mipsel",
    ("EM_MIPS", 32, ">"): "mips",
    ("EM_MIPS", 64, "<"): "mips64el",
    ("EM_MIPS", 64, ">"): "mips64",
    ("EM_PARISC", 32, ">"): "hppa",
    ("EM_PPC", 32, ">"): "powerpc",
    ("EM_PPC64", 64, "<"): "ppc64el",
    ("EM_PPC64", 64, ">"): "ppc64",
    ("EM_RISCV", 64, "<"): "riscv64",
    ("EM_S390", 32, ">"): "s390",
    ("EM_S390", 64, ">"): "s390x",
    ("EM_SH", 32, "<"): "sh4",
    ("EM_SPARC", 32, ">"): "sparc",
    ("EM_SPARC32PLUS", 32, ">"): "sparc",
    ("EM_SPARCV9", 64, ">"): "sparc64",
    ("EM_X86_64", 32, "<"): "x32",
    ("EM_X86_64", 64, "<"): "amd64",
}

# The numbers are machines that Debian 12's pyelftools has no name for.
COPY_RELOCATION: dict[str | int, int] = {
    "EM_386": 5,
    "EM_68K": 19,
    "EM_AARCH64": 1024,
    "EM_ALPHA": 24,
    0x9026: 24,
    "EM_ARM": 20,
    "EM_IA_64": 132,
    "EM_LOONGARCH": 4,
    258: 4,
    "EM_MIPS": 126,
    "EM_PARISC": 128,
    "EM_PPC": 19,
    "EM_PPC64": 19,
    "EM_RISCV": 4,
    "EM_S390": 9,
    "EM_SH": 162,
    "EM_SPARC": 19,
    "EM_SPARC32PLUS": 19,
    "EM_SPARCV9": 19,
    "EM_X86_64": 5,
}


def architecture(machine: str | int, bits: int, order: str, flags: int) -> str:
    """The Debian architecture of a Linux binary, or "" for an unknown one."""
    name = _ARCHITECTURES.get((machine, bits, order), "")
    if name == "armel" and flags & _ARM_HARD_FLOAT:
        return "armhf"
    if name in ("mips", "mipsel") and flags & _MIPS_N32:
        return name.replace("mips", "mipsn32")
    return name
