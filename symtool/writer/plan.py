"""A plan of edits: the edited files, and what the command means to change by them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from symtool.model.changes import Change
from symtool.reconciler.matching.package import Matching
from symtool.writer.draft import Draft
from symtool.writer.settings import SettingsEdit


@dataclass(frozen=True)
class Plan:
    draft: Draft
    # What the command reports. The edits may do nothing else.
    changes: Sequence[Change] = ()
    # The builds at hand, matched against the files as they were read, by package.
    builds: Mapping[str, Matching] = field(default_factory=dict)
    # Whether dpkg must then accept the builds, but for the changes that are left unapplied.
    updates: bool = False
    may_lower_versions: bool = False
    may_change_fields: bool = False
    # The packages whose headers and minimum versions start again, and their new SONAMEs.
    restarted: frozenset[str] = frozenset()
    sonames: Mapping[str, str] = field(default_factory=dict)
    settings: SettingsEdit | None = None
