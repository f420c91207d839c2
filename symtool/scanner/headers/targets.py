"""What clang needs to read headers as another architecture's compiler would."""

import os
from collections.abc import Iterable
from glob import glob
from typing import NamedTuple

from symtool.cxx import subst
from symtool.model import architecture
from symtool.system.errors import SymtoolError

# Where Debian's GCC assumes another processor than clang does, and macros show it.
_PROCESSORS = {
    "armel": ("-march=armv5te", "-mfloat-abi=soft"),
    "armhf": ("-march=armv7-a", "-mfpu=vfpv3-d16"),
    "i386": ("-march=i686",),
}
_FIRST_GCC = {"loong64": 13}
# Debian changed ppc64el's long double after 13. For Ubuntu, clang's own default decides.
_LONG_DOUBLE = {
    ("bookworm", "ppc64el"): ("-mabi=ibmlongdouble",),
    ("trixie", "ppc64el"): ("-mabi=ibmlongdouble",),
    ("sid", "ppc64el"): ("-mabi=ieeelongdouble",),
}
# What dpkg-buildflags adds after Debian 12, wherever time_t can be widened.
_TIME64 = ("-D_LARGEFILE_SOURCE", "-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64")


class Target(NamedTuple):
    flags: tuple[str, ...]
    # Whether every build there has a 64-bit off_t, whatever upstream asks for.
    has_large_files: bool
    # Whether this machine's compiler reads headers that way anyhow.
    is_native: bool


def target(arch: str, distribution: str) -> Target:
    is_wide = architecture.bits(arch) == "64"
    is_widened = distribution != "bookworm" and not is_wide and subst.TYPES["time_t"](arch) == "x"
    abi = (*(_TIME64 if is_widened else ()), *_LONG_DOUBLE.get((distribution, arch), ()))
    flags = [f"--target={_triple(arch)}", *_PROCESSORS.get(arch, ()), *abi]
    native = architecture.build_architecture()
    if arch != native:
        flags.append("-nostdlibinc")
        if cxx := _cxx_directory(arch):
            for folder in (cxx, f"{cxx}/{_triple(arch)}", f"{cxx}/backward"):
                flags += ["-cxx-isystem", folder]
        # Other libraries' generated headers are usually here for this machine alone.
        generated = (f"/usr/include/{architecture.multiarch(a)}" for a in (arch, native))
        for folder in (_include_directory(arch), "/usr/local/include", "/usr/include", *generated):
            flags += ["-idirafter", folder]
    return Target(tuple(flags), is_wide or is_widened, arch == native and not abi)


def has_headers(arch: str) -> bool:
    """Whether the C and C++ libraries' headers for it are installed."""
    if arch == architecture.build_architecture():
        return True
    return os.path.exists(f"{_include_directory(arch)}/stdio.h") and bool(_cxx_directory(arch))


def can_have_headers(arch: str) -> bool:
    """False for an architecture that is newer than this system's toolchain."""
    gcc = os.path.basename(_newest("/usr/include") or "")
    return not gcc.isdigit() or int(gcc) >= _FIRST_GCC.get(arch, 0)


def install_command(arches: Iterable[str]) -> str:
    """Each of these packages brings the C library's headers too."""
    gcc = os.path.basename(_newest("/usr/include") or "")
    packages = (
        f"libstdc++-{gcc}-dev-{arch}-cross" if gcc else f"crossbuild-essential-{arch}"
        for arch in arches
    )
    return f"apt-get install {' '.join(packages)}"


def _triple(arch: str) -> str:
    """The GNU system type, which names the cross directories and is clang's target too."""
    traits, multiarch = architecture.traits(arch), architecture.multiarch(arch)
    if not traits or not multiarch:
        raise SymtoolError(f"dpkg knows no architecture '{arch}'")
    return f"{traits.gnu_cpu}-{multiarch.partition('-')[2]}"


def _include_directory(arch: str) -> str:
    return f"/usr/{_triple(arch)}/include"


def _cxx_directory(arch: str) -> str | None:
    return _newest(_include_directory(arch))


def _newest(include: str) -> str | None:
    """The newest libstdc++ under an include directory."""
    found = [os.path.dirname(path) for path in glob(f"{include}/c++/[0-9]*/cstddef")]
    return max(found, key=lambda path: (len(path), path), default=None)
