"""Comments that keep a line required although its name looks incidental.

When such a symbol is lost, the binding or the header that spoke for it has gone too.
"""

from collections.abc import Iterable
from functools import lru_cache

from symtool.cxx import names, twins
from symtool.reader.lines import Comment
from symtool.reader.template import Template

_PREFIX = "# Programs import this, so it is not optional: "


def comment(demangled: str) -> Comment:
    return Comment(_PREFIX + _owner(demangled))


def subject(demangled: str) -> str:
    """Return a key that all members of one template instance share, on every architecture."""
    return twins.skeleton(_owner(demangled))


def subjects(templates: Iterable[Template]) -> set[str]:
    return {subject for template in set(templates) for subject in _subjects_in(template)}


# Each of a file's libraries asks in turn.
@lru_cache(maxsize=32)
def _subjects_in(template: Template) -> list[str]:
    lines = (line for document in template.documents for line in document.unusual.values())
    texts = (line.text.strip() for line in lines if isinstance(line, Comment))
    return [twins.skeleton(t.removeprefix(_PREFIX)) for t in texts if t.startswith(_PREFIX)]


def _owner(demangled: str) -> str:
    scope, name = names.split(names.plain(demangled))
    return scope if "<" in scope else name
