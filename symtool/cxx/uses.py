"""The ways in which a program might use a symbol, spelled from its demangled name.

Each is a definition that nothing calls. Most do not compile for a given symbol, and clang tells
which do, and what they refer to.
"""

import re

from symtool.cxx import names
from symtool.cxx.names import Entity

# Stands for the name that a use gives to what it defines.
NAME = "@"
# An export's name is anyone's text, and must not pose as more than a name.
_SPELLABLE = re.compile(r"[\w :<>,*&()\[\]~!=+\-/%^|.]+")
_VA_LIST = re.compile(r"__va_list_tag\*|std::__va_list")


def of(entity: Entity, is_member: bool) -> list[str]:
    """Return the source of each way to use the entity, the simplest first."""
    if entity.is_local or not _SPELLABLE.fullmatch(entity.signature):
        return []
    if entity.is_of_type:
        return _of_class(entity.signature)
    scope, name = names.split(entity.signature)
    if entity.parameters is None:
        # Without parameters in its name, it is a variable or a C function.
        address = f"__typeof__({name}) *{NAME}(void) {{ return &{name}; }}"
        protected = (
            f"struct {NAME} : {scope} {{ const void *use(); }};\n"
            f"const void *{NAME}::use() {{ return &{name}; }}"
        )
        return [address, protected] if is_member else [address]
    types = [_VA_LIST.sub("__builtin_va_list", type_) for type_ in entity.parameters]
    fixed = [type_ for type_ in types if type_ != "..."]
    declared = [_declared(type_, f"a{number}") for number, type_ in enumerate(fixed)]
    parameters = ", ".join(declared)
    arguments = ", ".join(_passed(type_, f"a{number}") for number, type_ in enumerate(fixed))
    call = f"(void){name}({arguments})"
    if is_member and entity.path[-1] == entity.path[-2]:
        return [
            f"void *{NAME}({parameters}) {{ return ::new {scope}({arguments}); }}",
            f"struct {NAME} : {scope} {{ {NAME}({parameters}); }};\n"
            f"{NAME}::{NAME}({parameters}) : {scope}({arguments}) {{}}",
        ]
    free = [_exactly(name, "*", types), f"void {NAME}({parameters}) {{ {call}; }}"]
    if not is_member:
        # Only a name without its namespace finds a friend.
        friend = free[1].replace(call, f"(void){name.removeprefix(f'{scope}::')}({arguments})")
        return [*free, f"namespace {scope} {{ {friend} }}"] if scope else free
    qualifiers = entity.signature.rpartition(")")[2]
    this = f"{scope}{qualifiers}{'' if '&' in qualifiers else '&'}"
    with_this = ", ".join([_declared(this, "self"), *declared])
    return [
        _exactly(name, f"{scope}::*", types, qualifiers),
        free[0],
        f"void {NAME}({with_this}) {{ (void){_passed(this, 'self')}.{name}({arguments}); }}",
        f"struct {NAME} : {scope} {{ void use({parameters}){qualifiers}; }};\n"
        f"void {NAME}::use({parameters}){qualifiers} {{ {call}; }}",
        _overriding(scope),
        f"struct {NAME} : {scope} {{ ~{NAME}(); }};\n{NAME}::~{NAME}() {{}}",
    ]


def implicit_constructors(name: str) -> list[str]:
    """Return source that only names the class, then a use of each implicit constructor."""
    if not _SPELLABLE.fullmatch(name):
        return []
    return [
        f"void {NAME}({name} *) {{}}",
        f"void *{NAME}() {{ return ::new {name}; }}",
        f"void *{NAME}({name} &other) {{ return ::new {name}(other); }}",
        f"void *{NAME}({name} &other) {{ return ::new {name}(static_cast<{name} &&>(other)); }}",
    ]


def _of_class(name: str) -> list[str]:
    """Return uses that need a class's vtable or typeinfo, as constructing or deriving does."""
    return [
        _overriding(name),
        f"void *{NAME}() {{ return ::new {name}; }}",
        f"void *{NAME}({name} &other) {{ return ::new {name}(other); }}",
        f"void {NAME}(void (*f)()) {{ try {{ f(); }} catch ({name} &) {{}} }}",
    ]


def _exactly(name: str, pointer: str, types: list[str], qualifiers: str = "") -> str:
    """Return a use that, unlike a call, stops compiling when a parameter changes its type."""
    parameter = f"R ({pointer}f)({', '.join(types)}){qualifiers}"
    return (
        f"template <class R> auto {NAME}_is({parameter}) {{ return f; }}\n"
        f"auto {NAME}() {{ return {NAME}_is(&{name}); }}"
    )


def _overriding(base: str) -> str:
    """Return a derived class, whose vtable names each virtual function of the base."""
    return f"struct {NAME} : {base} {{ virtual void use(); }};\nvoid {NAME}::use() {{}}"


def _declared(type_: str, name: str) -> str:
    # The name would have to stand in the middle of `void (*)(int)`.
    return f"__typeof__({type_}) {name}" if "(" in type_ else f"{type_} {name}"


def _passed(type_: str, name: str) -> str:
    """Return the argument, cast to an rvalue if it may be a class that cannot be copied."""
    is_plain = type_.endswith("*") or (type_.endswith("&") and not type_.endswith("&&"))
    return name if is_plain else f"static_cast<decltype({name}) &&>({name})"
