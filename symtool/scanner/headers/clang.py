"""Finds clang."""

import glob
import os
import re
import shutil
from typing import NamedTuple

# For one parse, and again for laying out its types.
SECONDS = 180


class Clang(NamedTuple):
    library: str
    # Holds the compiler's own headers, such as stddef.h.
    resource_directory: str
    program: str


def find() -> Clang | None:
    """The one that SYMTOOL_CLANG names, or else clang, or else the newest clang-N."""
    named = os.environ.get("SYMTOOL_CLANG")
    for program in [named] if named is not None else ["clang", *_versioned_programs()]:
        # ccache's links share the name, and lead nowhere.
        for folder in os.get_exec_path():
            if (path := shutil.which(program, path=folder)) and (clang := _installation(path)):
                return clang
    return None


def _versioned_programs() -> list[str]:
    names = (
        name for folder in os.get_exec_path() for name in glob.glob("clang-*", root_dir=folder)
    )
    versions = {int(match[1]) for name in names if (match := re.fullmatch(r"clang-(\d+)", name))}
    return [f"clang-{version}" for version in sorted(versions, reverse=True)]


def _installation(program: str) -> Clang | None:
    lib = glob.escape(
        os.path.join(os.path.dirname(os.path.dirname(os.path.realpath(program))), "lib")
    )
    libraries = glob.glob(f"{lib}/libclang-[0-9]*.so*") + glob.glob(f"{lib}/libclang.so*")
    library = next(filter(os.path.isfile, sorted(libraries)), None)
    headers = max(glob.glob(f"{lib}/clang/*/include/stddef.h"), default=None)
    if library is None or headers is None:
        return None
    return Clang(library, os.path.dirname(os.path.dirname(headers)), program)
