"""Which architectures headers are read for, and what clang needs to read them as GCC would."""

import os
from collections.abc import Collection, Iterable
from glob import glob
from typing import NamedTuple

from symtool.model import architecture, time64
from symtool.model.diagnostics import Diagnostics
from symtool.model.distribution import DISTRIBUTIONS
from symtool.scanner.headers import gcc
from symtool.system.errors import SymtoolError

_FIRST_GCC = {"loong64": 13}


class Target(NamedTuple):
    """One architecture's compiler, with the options that the package's build gives it."""

    arch: str
    # They come before all others.
    flags: tuple[str, ...]
    # The compiler's defaults, as -std takes them.
    c_standard: str
    cxx_standard: str
    widths: time64.Widths


def target(arch: str, distribution: str, widths: time64.Widths | None = None) -> Target:
    """Return how to parse headers for an architecture.

    Without `widths`, they are the distribution's defaults.
    """
    toolchain = DISTRIBUTIONS[distribution]
    widths = widths or time64.widths(arch, distribution)
    flags = [f"--target={_triple(arch)}", *gcc.flags(arch, toolchain)]
    if architecture.bits(arch) == "32":
        flags += ["-D_LARGEFILE_SOURCE", "-D_FILE_OFFSET_BITS=64"] if widths.off_t else []
        flags += ["-D_TIME_BITS=64"] if widths.time_t else []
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
    standards = gcc.c_standard(toolchain), gcc.cxx_standard(toolchain)
    return Target(arch, tuple(flags), *standards, widths)


def choose(
    named: Collection[str],
    released: Iterable[str],
    built: Iterable[str],
    diagnostics: Diagnostics,
) -> list[str]:
    """The unbuilt architectures to read headers for: those that were `named`, or else `released`.

    One that this machine cannot read for is a gap if it was named, and is left out if not.
    """
    for arch in named:
        if not architecture.traits(architecture.checked(arch)):
            raise SymtoolError(f"cannot predict '{arch}': dpkg knows no such architecture")
    wanted = sorted(set(named or released).difference(built))
    too_new = [arch for arch in wanted if not has_headers(arch) and not can_have_headers(arch)]
    lacking = [arch for arch in wanted if not has_headers(arch) and arch not in too_new]
    for arches, reason, remedy in (
        (too_new, "this system's toolchain predates it", "run symtool on a newer system"),
        (
            lacking,
            "the C and C++ libraries' headers for it are not installed",
            f"run: {install_command(lacking)}",
        ),
    ):
        warning = f"{' '.join(arches)} was not predicted: {reason}; {remedy}"
        if not arches or warning in diagnostics.warnings:
            continue
        # The verdict names what was left out, and nothing can be installed for a newer one.
        (diagnostics.warn if named or arches is lacking else diagnostics.note)(warning)
        if named:
            diagnostics.skip(" ".join(arches), reason, remedy)
            diagnostics.is_complete = False
        else:
            diagnostics.left_out.update(arches)
    return [arch for arch in wanted if has_headers(arch)]


def has_headers(arch: str) -> bool:
    """Whether the C and C++ libraries' headers for it are installed."""
    if arch == architecture.build_architecture():
        return True
    return os.path.exists(f"{_include_directory(arch)}/stdio.h") and bool(_cxx_directory(arch))


def can_have_headers(arch: str) -> bool:
    """Whether this system's toolchain knows the architecture."""
    version = os.path.basename(_newest("/usr/include") or "")
    return not version.isdigit() or int(version) >= _FIRST_GCC.get(arch, 0)


def install_command(arches: Iterable[str]) -> str:
    """Return the command that installs these architectures' C and C++ library headers."""
    version = os.path.basename(_newest("/usr/include") or "")
    packages = (
        f"libstdc++-{version}-dev-{arch}-cross" if version else f"crossbuild-essential-{arch}"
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
    folders = [os.path.dirname(path) for path in glob(f"{include}/c++/[0-9]*/cstddef")]
    return max(folders, key=lambda path: (len(path), path), default=None)
