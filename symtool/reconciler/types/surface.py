"""Tells the headers that declare the exports from those that are only shipped beside them."""

import re
from collections.abc import Iterable
from functools import cached_property

from symtool.model.types import RECORDS, Type, TypeTable
from symtool.reconciler.types.exposure import Exposure, Exposures
from symtool.scanner.headers.units import Reading

_TAG = re.compile(r"\b(?:struct|union|class)\s++(\w++)")


class Surface(Exposures):
    """What a program sees of the old release when it includes the headers of the exports."""

    doubt = "opaque"

    def __init__(self, reading: Reading, table: TypeTable, exports: Iterable[Type]) -> None:
        self._reading = reading
        self._table = table
        self._declaring = {declaration.file for declaration in exports}

    def of(self, old: Type, new: Type, is_handed_out: bool = False) -> Exposure:
        exposure = super().of(old, new)
        # A class is used through its own header, whoever declares it first.
        if exposure == "public" and old.kind in RECORDS and not old.methods:
            files, tags = self._included
            return "doubtful" if old.file not in files and old.name in tags else exposure
        return exposure

    @cached_property
    def _included(self) -> tuple[set[str], set[str]]:
        """The files, and the tags that they name."""
        sources, names = self._reading.sources, self._reading.files.names
        declaring = {path for path, name in names.items() if name in self._declaring}
        defining = {type_.file for type_ in self._table.tagged if type_.is_defined}
        # A header that brings an export's, and has no types of its own.
        umbrellas = (path for path in sources.including(declaring) if names[path] not in defining)
        paths = sources.reach([*declaring, *umbrellas])
        tags = {tag for path in paths for tag in _TAG.findall(sources.texts.get(path, ""))}
        return {names[path] for path in paths}, tags
