"""Names the files of the previous -dev packages that this release no longer ships."""

import os
import re
from collections.abc import Iterator, Sequence

from symtool.model.build import Build
from symtool.model.changes import Change
from symtool.project.source import Source
from symtool.system.text import counted, some


def dropped_files(
    builds: Sequence[Build], baselines: Sequence[Build], source: Source
) -> Iterator[Change]:
    """The headers, .pc files and CMake files that the builds of other packages will miss."""
    kept = {_comparable(path) for build in builds for path in build.development_files}
    given = {build.package or os.path.basename(build.origin) for build in builds}
    for old in {build.package: build for build in baselines if build.development_files}.values():
        # A package that is merely not among the builds has lost nothing.
        is_dropped = kept and source.packages and old.package not in source.packages
        lost = sorted(f"/{p}" for p in old.development_files if _comparable(p) not in kept)
        if lost and (old.package in given or is_dropped):
            reason = f"it lacks {counted(len(lost), 'file')} of {old.version}: {some(lost, 10)}"
            rule = "development-file-removed"
            yield Change(
                kind="packaging",
                rule=rule,
                package=old.package,
                soname="",
                reason=reason,
                notes=tuple(lost),
            )


def _comparable(path: str) -> str:
    """Return the path without the parts that a release or a build chooses, such as a version."""
    folder, name = os.path.split(path)
    if name.endswith((".pc", ".cmake")):
        return re.sub(r"(?i)(targets|exports?|config)-\w+\.cmake", r"\1.cmake", name)
    return re.sub(r"/\w+-\w+-gnu\w*|[-.]?\d[\d.]*", "", folder) + f"/{name}"
