"""Reads the dynamic symbols of an ELF file, touching only the tables it needs."""

import io
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from itertools import islice, takewhile
from typing import IO, Any

from elftools.construct.core import ConstructError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.enums import ENUM_D_TAG, ENUM_DT_FLAGS, ENUM_SH_TYPE_BASE
from elftools.elf.structs import ELFStructs

from symtool.model.build import Export, Importer, Library, Linkage, Origin
from symtool.scanner import machines
from symtool.system import limits
from symtool.system.errors import SymtoolError
from symtool.system.text import decode, excerpt

MAGIC = b"\x7fELF"
_TYPES = {0: "NOTYPE", 1: "OBJECT", 2: "FUNC", 5: "COMMON", 6: "TLS", 10: "IFUNC"}
_BINDINGS = {1: "GLOBAL", 2: "WEAK", 10: "UNIQUE"}
# The values of st_info that are neither local nor a section or a file.
_EXPORTED = frozenset(info for info in range(16, 256) if info & 15 not in (3, 4))
_VERSION_INDEX = 0x7FFF
_BASE_VERSION = 1
# A binding, and a visibility.
_GLOBAL, _PROTECTED = 1, 3
_MOST_DYNAMIC_TAGS = 10_000
_MOST_PARENTS = 8
_LONGEST_NODE = 256

# pyelftools describes each header as a record with named fields.
Record = Any
# Its name, info, size, section and version index.
_Symbol = tuple[str, int, int, int, int]


@cache
def _structs(little_endian: bool, bits: int) -> Any:
    structs = ELFStructs(little_endian, bits)
    structs.create_basic_structs()
    structs.create_advanced_structs()
    return structs


@lru_cache(maxsize=65536)
def _export(info: int, size: int) -> Export:
    return Export(_TYPES.get(info & 15, "OTHER"), _BINDINGS.get(info >> 4, "OTHER"), size)


def is_library_file(head: bytes, origin: Origin) -> bool:
    """Tell a library from a linker script or other text that has a library's name."""
    if head.startswith(MAGIC):
        return True
    if re.search(r"\.so(\.[0-9]+)+$", str(origin)) and (MAGIC.startswith(head) or b"\0" in head):
        raise SymtoolError("damaged library: it does not begin as an ELF file", str(origin))
    return False


@contextmanager
def opened(stream: IO[bytes], origin: Origin) -> Iterator["ElfFile"]:
    try:
        yield ElfFile(stream, origin)
    except (ConstructError, struct.error, IndexError, ValueError) as error:
        raise SymtoolError("damaged ELF file: its tables do not add up", str(origin)) from error


class ElfFile:
    def __init__(self, stream: IO[bytes], origin: Origin) -> None:
        self._stream = stream
        self._origin = origin
        self._size = stream.seek(0, io.SEEK_END)
        identity = self._read(0, 16)
        if not identity.startswith(MAGIC) or {identity[4], identity[5]} - {1, 2}:
            raise self._error("not an ELF file")
        self._bits = 32 * identity[4]
        self._order = "<>"[identity[5] - 1]
        self._structs = _structs(self._order == "<", self._bits)
        self._header = self._record(self._structs.Elf_Ehdr, 0)
        self._section_table = self._read_section_table()
        # Each section's name and type. Few are needed, so the rest of a header is read on demand.
        rest = self._structs.Elf_Shdr.sizeof() - 8
        self._sections = list(struct.iter_unpack(f"{self._order}II{rest}x", self._section_table))
        self._names = self._content(self._section(self._header.e_shstrndx))
        self._name_budget = limits.ELF_TABLE_BYTES

    @property
    def architecture(self) -> str:
        header = self._header
        return machines.architecture(header.e_machine, self._bits, self._order, header.e_flags)

    @property
    def build_id(self) -> str:
        section = self._named(".note.gnu.build-id")
        return self._content(section)[16:80].hex() if section else ""

    def library(self) -> Library | None:
        """Return the library, or None for a file with no SONAME, which no symbols file can
        describe.
        """
        soname = next(iter(self._dynamic_strings("DT_SONAME")), None)
        if not soname:
            return None
        if not soname.isprintable() or " " in soname or soname[0] in "#|*(":
            raise self._error(f"the SONAME {excerpt(soname)} cannot stand in a symbols file")
        needed = self._dynamic_strings("DT_NEEDED")
        has_debug_info = bool(self._named(".debug_info") or self._named(".zdebug_info"))
        defined = self._defined_versions()
        symbols = list(self._symbols())
        exports, hidden = self._exports(symbols, {i: names[0] for i, names in defined.items()})
        nodes = tuple((n[0], tuple(n[1:])) for i, n in defined.items() if i != _BASE_VERSION)
        library = Library(soname, exports, self._origin, needed, self.build_id, has_debug_info)
        return library._replace(hidden=hidden, nodes=nodes, linkage=self._linkage(symbols))

    def importer(self, label: str) -> Importer:
        imports = []
        if self._typed("SHT_DYNSYM"):
            versions = self._needed_versions()
            copied = self._copied()
            for index, (name, _, _, section, version) in enumerate(self._symbols()):
                if name and (not section or index in copied):
                    node, soname = versions.get(version & _VERSION_INDEX, ("", ""))
                    imports.append((name, node, soname))
        return Importer(label, self._dynamic_strings("DT_NEEDED"), tuple(imports))

    def _exports(
        self, symbols: Sequence[_Symbol], defined: dict[int, str]
    ) -> tuple[dict[str, Export], frozenset[str]]:
        """Return all exports, and those that are not the default version."""
        needed = {index: node for index, (node, _) in self._needed_versions().items()}
        nodes = {**needed, **defined, 0: "Base", _BASE_VERSION: "Base"}
        copied = self._copied()
        exports, hidden = {}, set()
        for index, (name, info, size, section, version) in enumerate(symbols):
            if not (section and name and info in _EXPORTED):
                continue
            number = version & _VERSION_INDEX
            if index in copied and number not in needed:
                continue
            if number not in nodes:
                raise self._error(f"damaged ELF file: {excerpt(name)} has an undefined version")
            exports[symbol := f"{name}@{nodes[number]}"] = _export(info, size)
            if number != version:
                hidden.add(symbol)
        # A line break would start another line, and "*@" is the old wildcard.
        joined = "\0" + "\0".join(exports)
        if "\n" in joined or "\r" in joined or "\0*@" in joined:
            symbol = next(s for s in exports if "\n" in s or "\r" in s or s.startswith("*@"))
            raise self._error(f"the symbol {excerpt(symbol)} cannot stand in a symbols file")
        return exports, frozenset(hidden)

    def _linkage(self, symbols: Sequence[_Symbol]) -> Linkage:
        imports = [symbol for symbol in symbols if not symbol[3] and symbol[1] >> 4 == _GLOBAL]
        undefined = (name for name, *_, version in imports if version <= _BASE_VERSION)
        tags = dict(self._dynamic_tags)
        flags = tags.get(ENUM_D_TAG["DT_FLAGS"], 0)
        sections = map(self._section, range(len(self._sections)))
        is_static = flags & ENUM_DT_FLAGS["DF_STATIC_TLS"]
        is_symbolic = (
            bool(flags & ENUM_DT_FLAGS["DF_SYMBOLIC"]) or ENUM_D_TAG["DT_SYMBOLIC"] in tags
        )
        return Linkage(
            frozenset(undefined),
            any(name == "__assert_fail" for name, *_ in imports),
            sum(s.sh_size for s in sections if s.sh_flags & SH_FLAGS.SHF_TLS) if is_static else 0,
            frozenset(self._bound_locally(symbols, is_symbolic)),
        )

    def _bound_locally(self, symbols: Sequence[_Symbol], is_symbolic: bool) -> Iterator[str]:
        table = self._content(self._typed("SHT_DYNSYM"))
        visibilities = table[5::24] if self._bits == 64 else table[13::16]
        if is_symbolic or _PROTECTED in visibilities:
            writable = {self._index_of(name) for name in (".data", ".bss", ".sdata", ".sbss")}
            for (name, info, _, section, _), visibility in zip(symbols, visibilities, strict=True):
                is_variable = section in writable and _TYPES.get(info & 15) == "OBJECT"
                if is_variable and (is_symbolic or visibility == _PROTECTED):
                    yield name

    def _symbols(self) -> Iterator[_Symbol]:
        """Decode the dynamic symbol table in bulk. pyelftools is 100 times slower at this."""
        table = self._typed("SHT_DYNSYM")
        if table is None:
            raise self._error("damaged ELF file: it has no dynamic symbol table")
        layout = struct.Struct(self._order + ("IBxH8xQ" if self._bits == 64 else "I4xIBxH"))
        count = table.sh_size // layout.size
        if count > limits.SYMBOLS:
            raise self._error(f"more than the limit of {limits.SYMBOLS:,} symbols")
        if not count:
            raise self._error("damaged ELF file: its dynamic symbol table is empty")
        strings = self._strings_of(table)
        columns = list(zip(*layout.iter_unpack(self._content(table)), strict=True))
        if self._bits == 64:
            offsets, infos, sections, sizes = columns
        else:
            offsets, sizes, infos, sections = columns
        versions = (0,) * count
        if versym := self._typed("SHT_GNU_versym"):
            versions = struct.unpack(f"{self._order}{count}H", self._content(versym))
        return zip(self._strings(strings, offsets), infos, sizes, sections, versions, strict=True)

    def _defined_versions(self) -> dict[int, list[str]]:
        """Return each node's name, and then its parents'."""
        section = self._typed("SHT_GNU_verdef")
        if section is None:
            return {}
        strings = self._strings_of(section)
        nodes = {}
        for offset, node in self._chain(self._structs.Elf_Verdef, section.sh_offset, "vd_next"):
            chain = self._chain(self._structs.Elf_Verdaux, offset + node.vd_aux, "vda_next")
            names = islice(chain, min(max(node.vd_cnt, 1), _MOST_PARENTS))
            nodes[node.vd_ndx] = [self._node(strings, name.vda_name) for _, name in names]
        return nodes

    def _needed_versions(self) -> dict[int, tuple[str, str]]:
        section = self._typed("SHT_GNU_verneed")
        # Go's linker leaves an empty one in a program that needs no library.
        if section is None or not section.sh_size:
            return {}
        strings = self._strings_of(section)
        nodes: dict[int, tuple[str, str]] = {}
        for offset, need in self._chain(self._structs.Elf_Verneed, section.sh_offset, "vn_next"):
            soname = self._string(strings, need.vn_file)
            for _, node in self._chain(self._structs.Elf_Vernaux, offset + need.vn_aux, "vna_next"):
                if node.vna_other in nodes:
                    raise self._error("damaged ELF file: two versions share an index")
                nodes[node.vna_other] = (self._node(strings, node.vna_name), soname)
        return nodes

    def _node(self, strings: bytes, offset: int) -> str:
        """Return a version's name. A long one is refused, since each of its symbols repeats it."""
        node = self._string(strings, offset)
        if len(node) > _LONGEST_NODE:
            raise self._error(f"damaged ELF file: the version {excerpt(node)} is too long")
        return node

    def _chain(self, layout: Any, offset: int, link: str) -> Iterator[tuple[int, Record]]:
        for _ in range(_VERSION_INDEX):
            record = self._record(layout, offset)
            yield offset, record
            if not record[link]:
                return
            offset += record[link]
        raise self._error("damaged ELF file: its list of versions does not end")

    def _copied(self) -> set[int]:
        """The symbols that copy relocations target. Only executables have any."""
        if self._header.e_type != "ET_EXEC" and not self._named(".interp"):
            return set()
        copy = machines.COPY_RELOCATION.get(self._header.e_machine)
        copied = set()
        for section in (*self._of_type("SHT_REL"), *self._of_type("SHT_RELA")):
            self._spend(section.sh_size)
            copied |= {symbol for symbol, kind in self._relocations(section) if kind == copy}
        return copied

    def _relocations(self, section: Record) -> Iterator[tuple[int, int]]:
        word = self._bits // 8
        addend = f"{word}x" if section.sh_type == "SHT_RELA" else ""
        data = self._content(section)
        if self._bits == 64 and self._header.e_machine == "EM_MIPS":
            return struct.iter_unpack(f"{self._order}8xI3xB{addend}", data)
        field, split = ("Q", 1 << 32) if self._bits == 64 else ("I", 1 << 8)
        rows = struct.iter_unpack(f"{self._order}{word}x{field}{addend}", data)
        return (divmod(info, split) for (info,) in rows)

    def _dynamic_strings(self, tag: str) -> tuple[str, ...]:
        offsets = [value for kind, value in self._dynamic_tags if kind == ENUM_D_TAG[tag]]
        section = self._typed("SHT_DYNAMIC")
        if not section or not offsets:
            return ()
        table = self._section(section.sh_link)
        texts = (self._read(table.sh_offset + at, min(4096, table.sh_size - at)) for at in offsets)
        return tuple(self._string(text, 0) for text in texts)

    @cached_property
    def _dynamic_tags(self) -> list[tuple[int, int]]:
        """The tags of the dynamic section, each with its value."""
        section = self._typed("SHT_DYNAMIC")
        if section is None:
            if (named := self._named(".dynamic")) and named.sh_type != "SHT_NOBITS":
                raise self._error("damaged ELF file: its dynamic section cannot be found")
            return []
        table = self._content(section)
        layout = struct.Struct(self._order + ("QQ" if self._bits == 64 else "II"))
        tags = (layout.unpack_from(table, n * layout.size) for n in range(_MOST_DYNAMIC_TAGS))
        return list(takewhile(lambda tag: tag[0] != ENUM_D_TAG["DT_NULL"], tags))

    def _read_section_table(self) -> bytes:
        header = self._header
        if not header.e_shoff or not header.e_shnum:
            raise self._error("cannot read an ELF file that has no section headers")
        if header.e_shentsize != self._structs.Elf_Shdr.sizeof():
            raise self._error("damaged ELF file: its section headers have the wrong size")
        return self._read(header.e_shoff, header.e_shnum * header.e_shentsize)

    def _section(self, index: int) -> Record:
        size = self._header.e_shentsize
        return self._structs.Elf_Shdr.parse(self._section_table[index * size : (index + 1) * size])

    def _of_type(self, kind: str) -> Iterator[Record]:
        wanted = ENUM_SH_TYPE_BASE[kind]
        return (
            self._section(i) for i, (_, number) in enumerate(self._sections) if number == wanted
        )

    def _typed(self, kind: str) -> Record | None:
        return next(self._of_type(kind), None)

    def _named(self, name: str) -> Record | None:
        index = self._index_of(name)
        return None if index is None else self._section(index)

    def _index_of(self, name: str) -> int | None:
        wanted = name.encode() + b"\0"
        names = enumerate(self._sections)
        return next((i for i, (at, _) in names if self._names.startswith(wanted, at)), None)

    def _strings_of(self, section: Record) -> bytes:
        return self._content(self._section(section.sh_link))

    def _string(self, strings: bytes, offset: int) -> str:
        return self._strings(strings, [offset])[0]

    def _strings(self, strings: bytes, offsets: Sequence[int]) -> list[str]:
        names, total = [], 0
        for offset in offsets:
            names.append(name := strings[offset : strings.index(0, offset)])
            # Names may overlap in the table, so their total can far exceed its size.
            if (total := total + len(name)) > self._name_budget:
                break
        self._spend(total)
        return decode(b"\0".join(names)).split("\0")

    def _spend(self, count: int) -> None:
        self._name_budget -= count
        if self._name_budget < 0:
            limit = limits.size(limits.ELF_TABLE_BYTES)
            raise self._error(f"its symbol names take more than the limit of {limit}")

    def _content(self, section: Record) -> bytes:
        return self._read(section.sh_offset, section.sh_size)

    def _record(self, layout: Any, offset: int) -> Record:
        return layout.parse(self._read(offset, min(64, self._size - offset)))

    def _read(self, offset: int, count: int) -> bytes:
        if count < 0 or offset + count > self._size:
            raise self._error("damaged ELF file: it is cut short")
        if count > limits.ELF_TABLE_BYTES:
            limit = limits.size(limits.ELF_TABLE_BYTES)
            raise self._error(f"one of its tables is larger than the limit of {limit}")
        self._stream.seek(offset)
        return self._stream.read(count)

    def _error(self, message: str) -> SymtoolError:
        return SymtoolError(message, str(self._origin))
