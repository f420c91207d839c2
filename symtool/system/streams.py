"""Reads files that may be compressed, within a limit.

Decompressors are imported on first use, since the drop-in seldom needs one.
"""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import IO

from symtool.system import limits, programs
from symtool.system.errors import SymtoolError, os_errors

_MODULES = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\0": "lzma", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
_SUFFIXES = {".gz": "gzip", ".xz": "lzma", ".bz2": "bz2", ".zst": "zstd"}
_CHUNK = 4 * limits.MIB


@contextmanager
def decompressed(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """Yield the content of `stream`. Damage is an error that names the file."""
    if isinstance(stream, io.BufferedReader):
        # It may be a pipe.
        magic = stream.peek(6)
    else:
        magic = stream.read(6)
        stream.seek(0)
    module = compression(magic, name)
    if module == "zstd":
        with _unzstd(stream, name) as content:
            yield content
    elif module is None:
        yield stream
    else:
        with damage_in(name), import_module(module).open(stream, "rb") as content:
            yield content


@contextmanager
def damage_in(name: str) -> Iterator[None]:
    """Report a decompressor's failure as an error that names the file."""
    from lzma import LZMAError
    from zlib import error as ZlibError

    try:
        yield
    except (EOFError, OSError, LZMAError, ZlibError) as error:
        raise SymtoolError(f"cannot decompress: {error}", name) from error


@contextmanager
def _unzstd(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    import shutil
    import tempfile

    with tempfile.TemporaryFile() as compressed:
        shutil.copyfileobj(stream, compressed)
        compressed.seek(0)
        with programs.start(["unzstd", "--stdout"], compressed) as process:
            assert process.stdout
            try:
                yield process.stdout
                # Its verdict comes at the end, which every reader here reaches.
                if process.stdout.read(1) or process.wait():
                    raise SymtoolError("cannot decompress: the zstd data is damaged", name)
            finally:
                process.kill()


def chunks(stream: IO[bytes], limit: int, name: str) -> Iterator[bytes]:
    total = 0
    while chunk := stream.read(_CHUNK):
        total += len(chunk)
        if total > limit:
            raise SymtoolError(f"larger than the limit of {limits.size(limit)}", name)
        yield chunk


def read_limited(stream: IO[bytes], limit: int, name: str) -> bytes:
    return b"".join(chunks(stream, limit, name))


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    """Open a file for reading. A failure is an error that names it."""
    with os_errors("read", path), open(path, "rb") as stream:
        yield stream


def read_file(path: str, limit: int) -> bytes:
    with opened(path) as stream:
        return read_limited(stream, limit, path)


def unpack(data: bytes, limit: int, name: str) -> bytes:
    with decompressed(io.BytesIO(data), name) as content:
        return read_limited(content, limit, name)


def repack(data: bytes, stored: bytes | None, path: str) -> bytes:
    """Compress `data` as the file's `stored` bytes were or, for a new file, as its name asks."""
    module = compression(stored, path)
    if module != "zstd":
        return bytes(import_module(module).compress(data)) if module else data
    done = programs.run(["unzstd", "--compress", "--stdout"], data)
    if done.returncode:
        raise SymtoolError("zstd cannot compress it", path)
    return done.stdout


def compression(stored: bytes | None, path: str) -> str | None:
    """Return the module for the `stored` bytes or, for a new file, for its name's ending."""
    if stored is None:
        return _SUFFIXES.get(os.path.splitext(path)[1])
    return next((module for magic, module in _MODULES.items() if stored.startswith(magic)), None)
