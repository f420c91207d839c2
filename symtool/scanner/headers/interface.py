"""Builds the model of the interface from a reading of the headers."""

from collections.abc import Iterator, Mapping, Sequence

from symtool.model.interface import Instantiation, Interface, Key, Record
from symtool.scanner.headers import conditions, text
from symtool.scanner.headers.job import Parse
from symtool.scanner.headers.units import Reading, merged


def interface_of(reading: Reading) -> Interface:
    names, sources, parses = reading.files.names, reading.sources, reading.parses
    named_texts = {names[path]: content for path, content in sources.texts.items()}
    records: dict[Key, Record] = {}
    for record in (record for parse in parses for record in parse.records):
        if record.key not in records or not records[record.key].is_valid:
            records[record.key] = record
    dependencies = {path for parse in parses for path in parse.files} - names.keys()
    return Interface(
        tuple(merged(parses).values()),
        tuple(records.values()),
        tuple(_instantiations(parses, named_texts)),
        text.vocabulary(sources.texts.values(), dependencies),
        tuple(names[path] for path in sources.headers if path not in reading.causes),
        reading.unread,
        reading.missing,
        conditions.configured_lines(named_texts),
    )


def _instantiations(parses: Sequence[Parse], texts: Mapping[str, str]) -> Iterator[Instantiation]:
    parsed = dict.fromkeys(instance for parse in parses for instance in parse.instantiations)
    places = {instance.key[:2] for instance in parsed}
    yield from parsed
    yield from (written for written in text.instantiations(texts) if written.key[:2] not in places)
