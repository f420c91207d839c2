"""Finds clang, and runs its library in a process that may hang or crash."""

import glob
import os
import pickle
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from symtool.scanner.headers.job import Job, Parse
from symtool.system import programs
from symtool.system.text import decode

# For one run of the worker, which may parse several times to lay out types.
SECONDS = 180
# -I keeps the current directory, which may be anyone's source tree, off the module path.
_WORKER = (
    *("-I", "-c"),
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from symtool.scanner.headers.worker import main; main()",
)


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


def run(job: Job) -> Parse:
    """Safe to call from several threads. Raises programs.Timeout if clang hangs."""
    command = [sys.executable, *_WORKER, str(Path(__file__).parents[3])]
    done = programs.run(command, pickle.dumps(job), seconds=SECONDS)
    if done.returncode:
        last_words = decode(done.stderr).strip().rpartition("\n")[2]
        return Parse(failure=": ".join(filter(None, ("clang crashed", last_words))))
    parse: Parse = pickle.loads(done.stdout)
    return parse
