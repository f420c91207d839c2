"""The files in a package tree or a .deb. Nothing is unpacked onto a path that an archive chose."""

import io
import os
import posixpath
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import IO, BinaryIO, NamedTuple, cast

from debian.arfile import ArMember

from symtool.model.build import Origin
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError, os_errors

DEB_MAGIC = b"!<arch>\n"
_IN_MEMORY = 64 * limits.MIB
_LONGEST_READ = 4 * limits.MIB
_MOST_PARTS = 16


class Member(NamedTuple):
    """A file or link. In a .deb it can be opened only until the next one is asked for."""

    name: str
    origin: Origin
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    # Where a link points, as a name inside the package; links are never followed on disk.
    link: str = ""


def members(path: str) -> Iterator[Member]:
    """Yield the files of a package tree or a .deb. Control files are named DEBIAN/NAME."""
    return _tree_members(path) if os.path.isdir(path) else _deb_members(path)


def copy_out(origin: Origin, destination: str) -> None:
    """Copy one member of a .deb to a path of our choosing."""
    for member in _deb_members(origin.path):
        if member.origin == origin:
            with member.open() as source, open(destination, "wb") as target:
                shutil.copyfileobj(source, target)
            return


def _inside(name: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(name), target)).lstrip("/")


def _tree_members(tree: str) -> Iterator[Member]:
    folders = [""]
    while folders:
        folder = folders.pop()
        location = os.path.join(tree, folder)
        with os_errors("read", location), os.scandir(location) as listing:
            for item in sorted(listing, key=lambda item: item.name):
                name = posixpath.join(folder, item.name)
                member = Member(name, Origin(item.path), partial(streams.opened, item.path))
                if item.is_symlink():
                    yield member._replace(link=_inside(name, os.readlink(item.path)) or ".")
                elif item.is_dir():
                    folders.append(name)
                elif item.is_file():
                    yield member


@contextmanager
def _damage_in(path: str) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise SymtoolError(f"damaged .deb: {error}", path) from error


def _deb_members(path: str) -> Iterator[Member]:
    with _damage_in(path), streams.opened(path) as stream:
        parts = _ar_parts(stream)
        for stem, prefix in (("control.tar", "DEBIAN/"), ("data.tar", "")):
            part = next((part for name, part in parts if name.startswith(stem)), None)
            if part is None:
                raise ValueError(f"it has no {stem}")
            with streams.decompressed(part, path) as content:
                yield from _tar_members(_ForwardOnly(content, path), prefix, path)


def _ar_parts(stream: IO[bytes]) -> list[tuple[str, IO[bytes]]]:
    """Return an ar archive's members. ArFile would, but it loops for ever on a negative size."""
    end = stream.seek(0, io.SEEK_END)
    stream.seek(len(DEB_MAGIC))
    parts: list[tuple[str, IO[bytes]]] = []
    while stream.tell() < end and len(parts) < _MOST_PARTS:
        part = ArMember.from_file(cast(BinaryIO, stream), None)
        if part is None or part.size is None or not 0 <= part.size <= end - stream.tell():
            raise ValueError("it is cut short")
        parts.append((part.name or "", cast(IO[bytes], part)))
        stream.seek(part.size + part.size % 2, io.SEEK_CUR)
    return parts


def _tar_members(content: "_ForwardOnly", prefix: str, path: str) -> Iterator[Member]:
    with tarfile.open(fileobj=cast(IO[bytes], content), mode="r:") as archive:
        for count, info in enumerate(archive):
            name = prefix + _inside("", info.name)
            member = Member(name, Origin(path, name), partial(_open_spooled, archive, info, path))
            if count >= limits.ARCHIVE_MEMBERS:
                raise SymtoolError(f"more than the limit of {limits.ARCHIVE_MEMBERS:,} files", path)
            if not 0 <= info.size <= limits.ARCHIVE_MEMBER_BYTES or info.issparse():
                limit = limits.size(limits.ARCHIVE_MEMBER_BYTES)
                raise SymtoolError(
                    f"sparse, or larger than the limit of {limit}", str(member.origin)
                )
            if name.startswith("DEBIAN/") and not prefix:
                continue
            if info.issym() or info.islnk():
                link = _inside(name if info.issym() else "", info.linkname)
                yield member._replace(link=link or ".")
            elif info.isfile():
                yield member
    content.finish()


@contextmanager
def _open_spooled(
    archive: tarfile.TarFile, info: tarfile.TarInfo, path: str
) -> Iterator[IO[bytes]]:
    source = archive.extractfile(info)
    assert source, "only regular files are opened"
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as copy:
        with _damage_in(path), streams.damage_in(path):
            shutil.copyfileobj(source, copy, limits.MIB)
        copy.seek(0)
        yield copy


class _ForwardOnly:
    """A decompressing stream as tarfile wants it, held to our limits."""

    def __init__(self, stream: IO[bytes], path: str) -> None:
        self._stream = stream
        self._path = path
        self._position = 0
        self._last = b""

    def read(self, count: int) -> bytes:
        if not 0 <= count <= _LONGEST_READ:
            raise ValueError("one of its file headers is far too long")
        self._last = self._take(count)
        return self._last

    def seek(self, position: int) -> None:
        if position < self._position:
            raise ValueError("its files overlap")
        while self._position < position and self._take(min(limits.MIB, position - self._position)):
            pass

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True

    def finish(self) -> None:
        """Raise unless the archive ends in zeros. tarfile takes any bad header for the end."""
        if len(self._last) != 512 or any(self._last):
            raise ValueError("its list of files is cut short")
        # The compressor's checksum comes last.
        self.seek(self._position + _LONGEST_READ)

    def _take(self, count: int) -> bytes:
        data = self._stream.read(count)
        self._position += len(data)
        if self._position > limits.ARCHIVE_BYTES:
            limit = limits.size(limits.ARCHIVE_BYTES)
            raise SymtoolError(f"unpacks to more than the limit of {limit}", self._path)
        return data
