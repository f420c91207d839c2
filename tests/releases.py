"""Two releases of a library from one text, in which {{OLD|NEW}} differs between them."""

import runpy
import shutil

from support import EXPLAINING, ROOT, symtool, write

planted = runpy.run_path(ROOT / "benchmarks/planted.py")
spelled = planted["spelled"]


def release(shop, number, header, code, cxx=False, name="demo.h", flags=("-g",), arch="amd64"):
    """A tree with the library and its header."""
    folder = write(shop.path / f"include{number}" / name, spelled(header, number)).parent
    source = f'#include "{name}"\n{spelled(code, number)}\n'
    options = ("-fno-ipa-icf", f"-I{folder}", *flags)
    tree = shop.build(source, f"1.{number}-1", arch, cxx=cxx, flags=options)
    shutil.copytree(folder, tree.path / "usr/include")
    return tree


def releases(shop, header, code, **recipe):
    return [release(shop, number, header, code, **recipe) for number in (0, 1)]


def causes_in(*arguments):
    changes = symtool("diff", "--format", "json", *arguments).json["changes"]
    causes = {cause["id"]: cause for change in changes for cause in change["causes"]}
    return [cause for cause in causes.values() if cause["rule"] not in EXPLAINING]


def causes_of(*arguments):
    return {(cause["effect"], cause["text"]) for cause in causes_in(*arguments)}
