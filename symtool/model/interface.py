"""What a library's public headers declare."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

# A qualified name without template arguments or parameters: ("std", "vector", "push_back").
QualifiedName = tuple[str, ...]
# The last part of the QualifiedName of every conversion function.
CONVERSION = "operator cast"
# Stands for a name that macros build.
ANY_NAME = "*"
# Stands for code without the rights of a member or friend.
ANYBODY = "(anybody)"
_INCLUDE_DIRECTORY = r"^.*/(include|usr/lib/\w+-\w+-gnu\w*/[^/]+)/(\w+-\w+-gnu\w*/)?(c\+\+/\d+/)?"


def as_included(path: str) -> str:
    """Return a header's name as a program includes it from the usual directories."""
    return re.sub(_INCLUDE_DIRECTORY, "", path)


class Unread(NamedTuple):
    """Why clang could not read a header."""

    cause: str
    # The one step that would let it, if there is any.
    remedy: str = ""


class Key(NamedTuple):
    """Names a declaration alike on every architecture."""

    header: str
    line: int
    path: QualifiedName
    # Among those that agree in all of the above, as the products of one macro can.
    ordinal: int = 0


class Typedef(NamedTuple):
    name: str
    header: str
    # The built-in type that it names directly, if it does.
    builtin: str = ""
    line: int = 0


class Body(NamedTuple):
    """Where a header's definition of a function or variable ends."""

    header: str
    line: int
    # The words in it, if a macro wrote its end.
    macros: frozenset[str] = frozenset()


class Declaration(NamedTuple):
    """A function or variable."""

    key: Key
    # Mangled: a constructor or destructor has several. None for a template, or if invalid.
    symbols: tuple[str, ...]
    # Whether a header defines it, so that each program compiles its own copy.
    is_inline: bool
    # False in a dependency's header.
    is_own: bool = True
    # A template, or a member of one.
    is_template: bool = False
    is_virtual: bool = False
    # False if clang had to guess at one of its types.
    is_valid: bool = True
    # None for a variable, and where the number can vary.
    parameters: int | None = None
    # The typedefs that its parameters' types go through.
    typedefs: tuple[Typedef, ...] = ()
    # A private member, which only the class's own code can name.
    is_private: bool = False
    is_protected: bool = False
    # A copy or move constructor.
    is_copy: bool = False
    # Only for one that is inline.
    body: Body | None = None
    # The class template that declares it as a friend, and does not define it there.
    friend_of: str = ""


class Record(NamedTuple):
    """A class, struct, union or enum."""

    key: Key
    is_defined: bool
    is_own: bool = True
    is_template: bool = False
    # Whether a virtual function is defined in no header, which ties the vtable to the library.
    has_key_function: bool = False
    # False if an error may have cost it a member.
    is_valid: bool = True
    # Each direct base as C++ spells it, and whether it is virtual.
    bases: tuple[tuple[str, bool], ...] = ()


class Instantiation(NamedTuple):
    """An explicit or extern instantiation: programs take its members from the library."""

    key: Key
    # Names that its template arguments hold.
    arguments: frozenset[str] = frozenset()
    # Written `template <>`: if the library defines it, then not as a weak symbol.
    is_specialisation: bool = False


class Prototype(NamedTuple):
    """What looks like a mere declaration, in text that clang skipped or could not read."""

    # Its path is the bare name.
    key: Key
    # The classes and namespaces that its header opens.
    scopes: frozenset[str]
    is_virtual: bool


class Vocabulary(NamedTuple):
    """What the text of the headers holds, whether or not clang read that part."""

    words: frozenset[str] = frozenset()
    # What macros can join into a name, with ## or in an asm label.
    pieces: frozenset[str] = frozenset()
    # The pieces that are joined to something of a program's choice.
    stems: frozenset[str] = frozenset()
    # The names that follow class, struct or union and may be given a body.
    classes: frozenset[str] = frozenset()
    # What looks like a function in the dependencies' headers.
    foreign: frozenset[str] = frozenset()


class Interface(NamedTuple):
    declarations: tuple[Declaration, ...]
    records: tuple[Record, ...]
    instantiations: tuple[Instantiation, ...]
    vocabulary: Vocabulary
    # The headers that clang read without an error.
    read: tuple[str, ...]
    unread: Mapping[str, Unread]
    # What they include but nobody has. It could declare anything.
    missing: tuple[str, ...]
    prototypes: tuple[Prototype, ...] = ()
    # The declarations and records under an #if, and those under one that tests the machine.
    conditional: frozenset[Key] = frozenset()
    for_some_architectures: frozenset[Key] = frozenset()
    # The inline declarations that a program can see without their definition.
    uncertain_bodies: frozenset[Key] = frozenset()


class Use(NamedTuple):
    """A question for the compiler: does a program that uses this define it for itself?"""

    # As c++filt spells it.
    signature: str
    # False at namespace scope.
    is_member: bool


# Where a function or variable is first declared: the header, the line and its bare name.
Place = tuple[str, int, str]


class Friends(NamedTuple):
    """Who else may use a class's private members."""

    names: frozenset[str] = frozenset()
    # Whether a header holds code of theirs, or of a nested class or member template.
    have_code: bool = False
    # Whether one is a class or template of another library.
    are_foreign: bool = False


class Objects(NamedTuple):
    """How a library's own headers may make and destroy objects, where clang shows no call."""

    # By the bare name of a class or function, what its code may call: `Box` for any constructor,
    # `~Box`, or ANY_NAME. For ANYBODY, the classes that templates name.
    unseen: Mapping[str, Set[str]] = {}
    # The words in macros, and in the text that an #if skipped.
    hidden: frozenset[str] = frozenset()
    # The classes whose vtable a program may hold, or may bypass as it knows an object's class.
    exact: frozenset[str] = frozenset()
    # The classes with a friend that is a template, or whose code others write.
    exposed: frozenset[str] = frozenset()

    def joined(self, other: "Objects") -> "Objects":
        more = {scope: {*self.unseen.get(scope, ()), *new} for scope, new in other.unseen.items()}
        hidden, exact = self.hidden | other.hidden, self.exact | other.exact
        return Objects({**self.unseen, **more}, hidden, exact, self.exposed | other.exposed)


class References(NamedTuple):
    """What the code in a library's own headers refers to."""

    # For each function or variable, the declarations whose code refers to it.
    users: Mapping[Place, Set[Place]] = {}
    # By header and word, how many of its occurrences clang tied to a declaration.
    resolved: Mapping[tuple[str, str], int] = {}
    # By the class's bare name.
    friends: Mapping[str, Friends] = {}
    # The words in the types of all that a program can receive.
    handed_out: frozenset[str] = frozenset()
    objects: Objects = Objects()


def joined(units: Iterable[References]) -> References:
    """Return all that any of several translation units shows."""
    users: dict[Place, Set[Place]] = {}
    resolved: dict[tuple[str, str], int] = {}
    friends: dict[str, Friends] = {}
    handed_out: frozenset[str] = frozenset()
    objects = Objects()
    for unit in units:
        objects = objects.joined(unit.objects)
        users |= {place: {*users.get(place, ()), *more} for place, more in unit.users.items()}
        resolved |= {key: max(count, resolved.get(key, 0)) for key, count in unit.resolved.items()}
        for owner, (names, have_code, are_foreign) in unit.friends.items():
            known = friends.get(owner, Friends())
            friends[owner] = Friends(
                known.names | names, known.have_code or have_code, known.are_foreign or are_foreign
            )
        handed_out |= unit.handed_out
    return References(users, resolved, friends, handed_out, objects)
