"""Names that the toolchain exports by itself. dpkg ignores them unless told otherwise."""

from collections.abc import Iterable

from symtool.model import dpkg
from symtool.model.names import without_node
from symtool.reader.deprecations import ALLOW_TAG, GROUP_FIELD, OLD_ALLOW_TAG, OLD_GROUP_FIELD
from symtool.reader.entry import TemplateEntry
from symtool.reader.template import Section

_SECTION_BOUNDS = """
    __bss_start __bss_start__ __bss_end __bss_end__ _bss_end__ __data_start __end__ _edata _end
    __exidx_start __exidx_end _fbss _fdata _ftext
"""
_START_UP = """
    _init _fini __gmon_start__ __do_global_ctors_aux __do_global_dtors_aux __do_jv_register_classes
"""
_TABLES = """
    _DYNAMIC _GLOBAL_OFFSET_TABLE_ _PROCEDURE_LINKAGE_TABLE_ _SDA_BASE_ _SDA2_BASE_ _gp
    __gnu_local_gp
"""
_POWERPC_HELPERS = (
    form.format(bank, register)
    for form in ("_save{}_{}", "_rest{}_{}", "_rest{}_{}_x")
    for bank in ("fpr", "gpr")
    for register in range(14, 32)
)
_NAMES = frozenset([*(_SECTION_BOUNDS + _START_UP + _TABLES).split(), *_POWERPC_HELPERS])
GROUPS = {"aeabi": "__aeabi_", "gomp": ".gomp_critical_user_"}


def is_allowed(entry: TemplateEntry) -> bool:
    """Whether the line asks for its symbol although the name is internal."""
    return entry.has(ALLOW_TAG) or (entry.has(OLD_ALLOW_TAG) and _knows_old_names())


def _knows_old_names() -> bool:
    return not dpkg.has(dpkg.NO_BLACKLIST_NAMES)


def internal_symbols(symbols: Iterable[str], section: Section | None) -> list[str]:
    fields = section.fields if section else {}
    uses_old = GROUP_FIELD not in fields and OLD_GROUP_FIELD in fields and _knows_old_names()
    allowed = fields.get(OLD_GROUP_FIELD if uses_old else GROUP_FIELD, "").split()
    prefixes = tuple(prefix for group, prefix in GROUPS.items() if group not in allowed)
    return [
        symbol
        for symbol in symbols
        if not symbol.startswith("_Z")
        and symbol[0] in "_."
        and (symbol.startswith(prefixes) or without_node(symbol) in _NAMES)
    ]
