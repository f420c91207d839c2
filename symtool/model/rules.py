"""Every kind of finding: its name, its outcome and its explanation. A released name stays.

docs/rules.md is made from this table, and tests/rules/ has an old and a new release for each row.
"""

from dataclasses import dataclass, field
from typing import Literal

from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt

# The worst comes first. Advice fails only under --strict.
Outcome = Literal["breaks", "review", "advice", "harmless"]
OUTCOMES: tuple[Outcome, ...] = ("breaks", "review", "advice", "harmless")


@dataclass(frozen=True, slots=True)
class Rule:
    """A kind of finding. `outcome` is the worst that it can have."""

    name: str
    outcome: Outcome
    # What the report counts, such as "new symbol(s)".
    noun: str = field(repr=False)
    # What changed, why a program can notice, and what to do.
    change: str
    harm: str
    remedy: str
    example: str
    # False where the package fails to build, whatever the maintainer decides.
    can_be_allowed: bool = True


def named(name: str) -> Rule:
    """The rule of that name. An unknown name is an error."""
    if name not in RULES:
        from difflib import get_close_matches

        similar = get_close_matches(name[:50], RULES, 1)
        hint = f"did you mean '{similar[0]}'?" if similar else "'symtool rules' lists them"
        raise SymtoolError(f"no rule is called {excerpt(name)}; {hint}")
    return RULES[name]


# Explanations: why a finding needs review although its rule can be a break.
DOUBTS = {
    "private": "Only inline code can depend on a private member.",
    "reserved": "The member is named as reserved space, though it does not behave as such.",
    "reserved-name": "The member's name begins with two underscores, so it is not for programs.",
    "allocation": "It matters only if programs allocate or copy one.",
    "derivation": "It matters only if programs derive from the class.",
    "indirect": "Programs may never look inside this type.",
    "foreign": "The type is another library's, and programs only hold a pointer to it.",
    "reused": "Its bytes now belong to something else, which may mean the same.",
    "value-reused": "Old programs still use that value, which may now mean something else.",
    "mask": "It is a mask that took in new flags, and kept the old ones.",
    "end-marker": "It is an end marker that made way for new values.",
    "placeholder": "The enumerator is named as obsolete, so programs may no longer use it.",
    "sized": "The struct carries its size or version, so the library can tell an old one.",
    "passed-with-size": "Whatever is given the struct is given its size too.",
    "handle": "The library makes and frees this handle, and no inline code or macro touches it.",
    "private-data": "The member points to a struct that only the library knows.",
    "opaque": "The headers that declare the exports leave this struct opaque.",
    "unproved": "No program was found that shows the change through the public headers.",
    "setting": "It may be a setting and not a code.",
    "ignorable": "Whoever is called can ignore arguments at the end.",
    "inferred": "Debug information does not say for certain.",
    "optional-node": "The symbols file tags its version node optional, and no package imports it.",
    "undeclared": "No public header is known to declare it.",
    "no-witness": "The compiler could neither show nor rule out that a program uses it.",
    "extensible": "A class can gain virtual functions or bases that no old program misses.",
}
# Those that follow from how the library was designed, and so will be there again.
LASTING_DOUBTS = ("sized", "passed-with-size", "handle", "opaque", "end-marker", "mask")

_UNDO = "Ask upstream to undo the change or to raise the SONAME."
_ACCEPT = "If no program can be affected, record that with 'symtool accept'."
_UPDATE = "Run 'symtool update'."

# Explanations: the rules. Where one type has several findings, the earlier rule names them.
_TABLE = (
    Rule(
        "library-removed",
        "breaks",
        "lost library(s)",
        "The previous release shipped a SONAME that this package no longer has or depends on.",
        "A program that needs it no longer starts.",
        "Ship the library again, depend on the package that has it now, or rename the package.",
        "- usr/lib/libfoo-util.so.1",
    ),
    Rule(
        "soname-changed",
        "breaks",
        "new SONAME(s)",
        "The SONAME changed, but the package kept its name, so it replaces the old library.",
        "A program that needs the old SONAME no longer starts.",
        "Rename the package in debian/control, build again, and run 'symtool transition'.",
        "- libfoo1 ships libfoo.so.1\n+ libfoo1 ships libfoo.so.2",
    ),
    Rule(
        "library-misplaced",
        "breaks",
        "misplaced library(s)",
        "The library is installed in a directory where the dynamic loader does not look.",
        "A program that needs it no longer starts.",
        "Correct the install path in debian/rules or in the .install file.",
        "- usr/lib/libfoo.so.1\n+ usr/lib/usr/lib/libfoo.so.1",
        can_be_allowed=False,
    ),
    Rule(
        "symbol-removed",
        "breaks",
        "removed symbol(s)",
        "The library no longer exports a function or variable that programs could use.",
        "A program that uses one stops with an undefined symbol.",
        f"{_UNDO} Otherwise add Breaks for the packages that import it, and record the removal "
        "with 'symtool update --accept-removals', or with 'symtool accept' if there is no file.",
        "- int foo_reset(void);",
    ),
    Rule(
        "symbol-kind-changed",
        "breaks",
        "symbol(s) of another kind",
        "A function became a variable or the reverse, or a variable became thread-local.",
        "Old programs call data, or read code.",
        _UNDO,
        "- int foo_level;\n+ int foo_level(void);",
    ),
    Rule(
        "variable-resized",
        "breaks",
        "resized variable(s)",
        "An exported variable, vtable or typeinfo has another size.",
        "An old program holds a copy of the old size, which the library then uses too.",
        f"{_UNDO} {_ACCEPT}",
        "- const char *foo_names[4];\n+ const char *foo_names[6];",
    ),
    Rule(
        "member-moved",
        "breaks",
        "type(s) with moved members",
        "A member of a struct or class is at another offset.",
        "Old programs read and write the member at its old offset.",
        f"Ask upstream to add new members at the end, or to raise the SONAME. {_ACCEPT}",
        "- struct msg { int id; int tag; };\n+ struct msg { int id; long when; int tag; };",
    ),
    Rule(
        "member-removed",
        "breaks",
        "type(s) that lost members",
        "A struct or class lost a member, and nothing with the same meaning took its place.",
        "Old programs still read and write those bytes.",
        f"{_UNDO} {_ACCEPT}",
        "- struct msg { int id; int tag; };\n+ struct msg { int id; };",
    ),
    Rule(
        "member-retyped",
        "breaks",
        "type(s) with retyped members",
        "A member has a type of another size or representation, or a bit-field another width.",
        "Old programs read and write the member as the old type.",
        f"{_UNDO} {_ACCEPT}",
        "- struct box { int width; };\n+ struct box { float width; };",
    ),
    Rule(
        "base-class-changed",
        "breaks",
        "class(es) with other bases",
        "A base class went, was replaced or became virtual, or virtual bases changed places.",
        "Old programs find the base class and its virtual functions in the wrong place.",
        _UNDO,
        "- struct File : Stream {};\n+ struct File : virtual Stream {};",
    ),
    Rule(
        "virtual-slot-changed",
        "breaks",
        "class(es) with moved virtual functions",
        "A virtual function or destructor went, or is in another slot of the vtable.",
        "Old programs call by slot number, so they reach another function.",
        _UNDO,
        "- struct Store { virtual int get(); };\n"
        "+ struct Store { virtual int put(); virtual int get(); };",
    ),
    Rule(
        "size-changed",
        "breaks",
        "resized type(s)",
        "A struct, class, union or enum has another size.",
        "Old programs allocate, copy and index it with the old size.",
        f"{_UNDO} If only the library allocates it, record that with an [[allow]] for the type.",
        "- struct stats { long sent; };\n+ struct stats { long sent, lost; };",
    ),
    Rule(
        "data-size-changed",
        "breaks",
        "class(es) that filled tail padding",
        "A class keeps its size, but now uses the padding at its end.",
        "A class that an old program derives from it keeps its own members there.",
        f"{_UNDO} If no program derives from it, record that with 'symtool accept'.",
        "- class Base { virtual ~Base(); bool open; };\n"
        "+ class Base { virtual ~Base(); bool open, dirty; };",
    ),
    Rule(
        "alignment-changed",
        "breaks",
        "realigned type(s)",
        "A type or variable needs another alignment.",
        "Old programs place it at addresses that the library may now fault on.",
        f"{_UNDO} {_ACCEPT}",
        "- struct vec { float x[4]; };\n+ struct vec { _Alignas(16) float x[4]; };",
    ),
    Rule(
        "passing-changed",
        "breaks",
        "type(s) that are passed differently",
        "A type that is passed by value now travels in other registers, or in memory.",
        "Old programs put the argument where the library no longer looks.",
        _UNDO,
        "- struct Id { long n; };\n+ struct Id { long n; ~Id(); };",
    ),
    Rule(
        "enumerator-changed",
        "breaks",
        "renumbered enum(s)",
        "An enumerator has another value.",
        "Old programs have the old value compiled in, and it now means something else.",
        f"Ask upstream to add new enumerators at the end, or to raise the SONAME. {_ACCEPT}",
        "- enum mode { READ, WRITE };\n+ enum mode { READ, PEEK, WRITE };",
    ),
    Rule(
        "constant-changed",
        "breaks",
        "changed constant(s)",
        "A macro or const variable that is one of a family of flags or codes has another value.",
        "Old programs have the old value compiled in, and it now means something else.",
        f"{_UNDO} {_ACCEPT}",
        "- #define FOO_WRITE 2\n+ #define FOO_WRITE 4",
    ),
    Rule(
        "parameters-changed",
        "breaks",
        "function(s) with other parameters",
        "A function or callback has more, fewer or other parameters, or is called in another way.",
        "Old programs pass the old arguments, which the library misreads.",
        _UNDO,
        "- int foo_scale(int by);\n+ int foo_scale(double by);",
    ),
    Rule(
        "result-changed",
        "breaks",
        "function(s) with another result",
        "A function or callback returns a type of another size or representation.",
        "Old programs read the result as the old type.",
        _UNDO,
        "- int foo_length(void);\n+ double foo_length(void);",
    ),
    Rule(
        "type-changed",
        "breaks",
        "retyped typedef(s) or variable(s)",
        "A typedef or an exported variable has a type of another size or representation.",
        "Old programs read and write the value as the old type.",
        _UNDO,
        "- typedef float real;\n+ typedef double real;",
    ),
    Rule(
        "type-reinterpreted",
        "review",
        "value(s) of another type",
        "A parameter, result, member or variable keeps its size, but has another sign or type.",
        "Some values may now mean something else to the library than to old programs.",
        f"Check which values programs use. {_ACCEPT}",
        "- int foo_seek(int offset);\n+ int foo_seek(unsigned offset);",
    ),
    Rule(
        "parameters-reordered",
        "review",
        "function(s) with reordered parameters",
        "Parameters of the same types swapped their names.",
        "Old programs pass the arguments in the old order.",
        f"Check whether the code changed, or only the header. {_ACCEPT}",
        "- int foo_move(int x, int y);\n+ int foo_move(int y, int x);",
    ),
    Rule(
        "array-parameter-grew",
        "review",
        "function(s) with a longer array",
        "A parameter that is written as an array has more items.",
        "The library may read or write past the end of an old program's array.",
        f"{_UNDO} {_ACCEPT}",
        "- void foo_hash(char out[16]);\n+ void foo_hash(char out[32]);",
    ),
    Rule(
        "enumerator-removed",
        "review",
        "enum(s) that lost a value",
        "An enumerator went, and no other is plainly the same under a new name.",
        "Old programs may still pass that value, or wait for it.",
        f"Check what the library does with the old value. {_ACCEPT}",
        "- enum mode { READ, WRITE, SYNC };\n+ enum mode { READ, WRITE };",
    ),
    Rule(
        "virtual-function-added",
        "review",
        "class(es) with new virtual functions",
        "A class gained a virtual function after the existing ones.",
        "A class that an old program derives from it lacks the new slot.",
        f"Check whether programs derive from the class. {_ACCEPT}",
        "- struct Store { virtual int get(); };\n"
        "+ struct Store { virtual int get(); virtual int put(); };",
    ),
    Rule(
        "variable-became-const",
        "review",
        "variable(s) that became const",
        "An exported variable became const.",
        "An old program that assigns to it can crash.",
        f"Check whether programs assign to it. {_ACCEPT}",
        "- extern int foo_debug;\n+ extern const int foo_debug;",
    ),
    Rule(
        "type-became-opaque",
        "review",
        "type(s) that became opaque",
        "The headers no longer define a struct or class that they used to define.",
        "Old programs know the old layout, and the headers no longer show whether it holds.",
        f"Compare the definitions in the source. {_ACCEPT}",
        "- struct conn { int fd; };\n+ struct conn;",
    ),
    Rule(
        "qualifier-changed",
        "review",
        "declaration(s) with other qualifiers",
        "What a pointer leads to gained or lost const, a function's promise such as noexcept "
        "changed, or a class or virtual function became final.",
        "Old programs were compiled to rely on the old promise.",
        f"Check whether the library now writes, throws or skips an override. {_ACCEPT}",
        "- int foo_index(const struct day *);\n+ int foo_index(struct day *);",
    ),
    Rule(
        "limit-changed",
        "review",
        "changed number(s)",
        "A whole number that is no code or flag, such as a limit, a size or a default, has "
        "another value.",
        "Old programs go on with the old value, which matters if the library relies on it.",
        f"Check whether programs size a buffer by it or pass it to the library. {_ACCEPT}",
        "- #define FOO_ERRBUF_SIZE 64\n+ #define FOO_ERRBUF_SIZE 256",
    ),
    Rule(
        "value-changed",
        "review",
        "changed value(s)",
        "A string, a floating-point constant, an initialiser or another macro has another text.",
        "Old programs have the old value compiled in.",
        f"Check whether the library still takes the old value. {_ACCEPT}",
        '- #define FOO_KEY_HOST "host"\n+ #define FOO_KEY_HOST "hostname"',
    ),
    Rule(
        "inline-body-changed",
        "review",
        "changed inline body(s)",
        "An inline function, a template or a macro with parameters has another body.",
        "Programs that are already built keep the old body.",
        f"Check whether the old body still works with the new library. {_ACCEPT}",
        "- #define FOO_PACK(a, b) (a << 16 | b)\n+ #define FOO_PACK(a, b) (a << 20 | b)",
    ),
    Rule(
        "default-argument-changed",
        "review",
        "changed default argument(s)",
        "A C++ function has another default argument.",
        "Programs that are already built go on passing the old one.",
        f"Check whether the library still takes the old value. {_ACCEPT}",
        "- int open(int mode = 0);\n+ int open(int mode = 1);",
    ),
    Rule(
        "declaration-changed",
        "review",
        "changed declaration(s)",
        "A declaration changed beyond its layout, as in its base classes or attributes. Or it is a "
        "template, or something that programs define for the library.",
        "Old programs have the old declaration compiled in.",
        f"Check whether its objects pass between programs and the library. {_ACCEPT}",
        "- template <class T> struct Span { T *begin, *end; };\n"
        "+ template <class T> struct Span { T *begin; long size; };",
    ),
    Rule(
        "conditional-text-changed",
        "review",
        "changed declaration(s) that no parse saw",
        "A declaration changed under an #if that was never true while the headers were read.",
        "A program that defines the macro sees the declaration, and its types were not compared.",
        f"Give the macro with --cflags, so that the types are compared. {_ACCEPT}",
        "  #ifdef FOO_ADVANCED\n- struct foo { int a, b; };\n+ struct foo { int b, a; };",
    ),
    Rule(
        "flags-changed",
        "review",
        "module(s) with other flags",
        "A .pc file or a CMake target gives programs other macros or code options.",
        "Old programs were compiled with the old flags.",
        f"Check what the flag changes in the headers. {_ACCEPT}",
        "- Cflags: -I/usr/include/foo\n+ Cflags: -I/usr/include/foo -DFOO_DOUBLE",
    ),
    Rule(
        "layout-depends-on-build",
        "review",
        "layout(s) that depend on the build",
        "A struct has members that depend on a macro such as NDEBUG, and nothing shows how it "
        "was set.",
        "If the releases were built differently, old programs use the wrong offsets.",
        "Give both releases' -dbgsym packages. If the macro never changes, record that with an "
        "[[allow]] for the rule.",
        "  struct pool {\n  #ifndef NDEBUG\n    long owner;\n  #endif\n    long used; };",
    ),
    Rule(
        "symbol-undefined",
        "review",
        "library(s) with new undefined symbols",
        "The library now uses a symbol that none of the libraries which it needs defines.",
        "An old program stops with a symbol lookup error, unless it has the symbol from elsewhere.",
        "Link the library to the one that defines the symbol.",
        "+ cbrt(x), without -lm",
    ),
    Rule(
        "needed-library-dropped",
        "review",
        "dropped library(s) that are relied on",
        "The library no longer loads another, whose symbols a reverse dependency uses without "
        "linking to it.",
        "That program or plugin stops with an undefined symbol.",
        f"Have that package link to the library, and add Breaks for its old version. {_ACCEPT}",
        "- NEEDED libbar.so.1",
    ),
    Rule(
        "dependency-soname-changed",
        "review",
        "dependency(s) with a new SONAME",
        "The library needs a new SONAME of another. That one's types are in its interface, or a"
        " reverse dependency would load both.",
        "Old programs use the old library's objects with the new one.",
        f"Have the reverse dependencies rebuilt, and add Breaks for their old versions. {_ACCEPT}",
        "- NEEDED libbar.so.1\n+ NEEDED libbar.so.2",
    ),
    Rule(
        "static-tls-grew",
        "review",
        "library(s) with more static TLS",
        "The library needs more thread-local storage at a fixed place.",
        "dlopen of it, or of a plugin that links to it, fails once the loader's small reserve "
        "is used up.",
        f"Build without the initial-exec TLS model. {_ACCEPT}",
        "+ -ftls-model=initial-exec",
    ),
    Rule(
        "variable-bound-locally",
        "review",
        "library(s) that bind variables locally",
        "The library now uses its own copy of an exported variable, through -Bsymbolic or "
        "protected visibility.",
        "An old program has a copy of its own, so each misses what the other writes.",
        f"Link with -Bsymbolic-functions instead. {_ACCEPT}",
        "+ -Wl,-Bsymbolic",
    ),
    Rule(
        "symbol-missing",
        "review",
        "listed symbol(s) that the build lacks",
        "The symbols file requires a symbol that the build lacks, and that no old program is "
        "known to need.",
        "dpkg-gensymbols fails the build until the file is updated.",
        "Run 'symtool update' with --mark-optional for inline code, --mark-private for internals, "
        "or --accept-removals for the rest.",
        "- std::vector<int>::push_back(int const&), which the compiler now inlines",
        can_be_allowed=False,
    ),
    Rule(
        "symbol-missing-on-architecture",
        "review",
        "symbol(s) that only some architectures have",
        "The symbols file requires a name on an architecture that lacks it or spells it otherwise.",
        "dpkg-gensymbols fails the build there until the file is updated.",
        _UPDATE,
        "  void foo(size_t) is _Z3foom on amd64, and _Z3fooj on armhf",
        can_be_allowed=False,
    ),
    Rule(
        "line-misspelled",
        "review",
        "misspelled line(s)",
        "A line names a symbol that the library exports, in a spelling that dpkg does not match.",
        "dpkg-gensymbols fails the build until the file is updated.",
        _UPDATE,
        "- (symver)FOO_1@FOO_1 1.0\n+ (symver)FOO_1 1.0",
        can_be_allowed=False,
    ),
    Rule(
        "library-missing",
        "review",
        "listed library(s) that the build lacks",
        "The symbols file lists a library that has moved, has a new SONAME or is no longer built.",
        "The package ships a wrong symbols file or none, so programs get the wrong dependency.",
        "Run 'symtool transition', or 'symtool update --accept-removals' if it is gone for good.",
        "  debian/libfoo1.symbols lists libfoo.so.1, and libfoo2 ships libfoo.so.2",
        can_be_allowed=False,
    ),
    Rule(
        "file-misnamed",
        "review",
        "library(s) whose symbols file is not used",
        "The library's symbols file is named after a package that debian/control no longer has.",
        "The package ships no symbols file, so nothing checks its symbols any more.",
        "Run 'symtool transition'.",
        "  debian/libfoo1.symbols is there, but the package is now libfoo2",
        can_be_allowed=False,
    ),
    Rule(
        "soname-raised",
        "review",
        "new SONAME(s)",
        "'symtool diff' compared two libraries with different SONAMEs, in different packages.",
        "Old programs keep the old library, and need a rebuild to get the new one.",
        "Plan a transition. The other findings show what programs may have to adapt to.",
        "- libfoo1 ships libfoo.so.1\n+ libfoo2 ships libfoo.so.2",
        can_be_allowed=False,
    ),
    Rule(
        "removal-not-cleared",
        "review",
        "removal(s) that imports cannot clear",
        "A removal is on record, but a reverse dependency imports nothing from the library.",
        "Such a package may load the library with dlopen, and look the symbol up by its name.",
        f"Search those packages for the name, and add Breaks for any that has it. {_ACCEPT}",
        '  ctypes.CDLL("libfoo.so.1").foo_reset()',
    ),
    Rule(
        "symbol-moved",
        "review",
        "symbol(s) that moved to another library",
        "The library no longer exports a symbol, but a library that it needs does.",
        "Old programs find the other library's symbol, which may not behave in the same way.",
        f"Check that it is the same function. {_ACCEPT}",
        "- libfoo.so.1 has its own copy of bar_sum()\n+ libfoo.so.1 needs libbar.so.0",
    ),
    Rule(
        "minimum-version-too-low",
        "review",
        "minimum version(s) that are too low",
        "A symbol is new or has changed, but the previous release satisfies its line.",
        "A program that is built now can be installed with the old library, and then fails.",
        "Run 'symtool update' in the source package, with the options that showed it.",
        "- foo_new@Base 1.0\n+ foo_new@Base 2.0",
        can_be_allowed=False,
    ),
    Rule(
        "shlibs-version-too-low",
        "review",
        "shlibs version(s) that are too low",
        "A symbol is new or has changed, but the previous release satisfies the shlibs file.",
        "A program that is built now can be installed with the old library, and then fails.",
        "Raise the version that debian/rules gives to dh_makeshlibs -V, or run 'symtool init'.",
        "- dh_makeshlibs -V'libfoo1 (>= 1.0)'\n+ dh_makeshlibs -V'libfoo1 (>= 2.0)'",
    ),
    Rule(
        "replaces-missing",
        "review",
        "package(s) that need Replaces",
        "A package has a file that a package of another name had, without Replaces or Conflicts.",
        "dpkg refuses to overwrite the file, so the upgrade fails.",
        "Add Breaks and Replaces for the old package in debian/control.",
        "- libfoo1 ships libfoo.so.1\n+ libfoo1a ships libfoo.so.1",
    ),
    Rule(
        "member-added",
        "advice",
        "type(s) with new members",
        "A struct or class has a new member in padding or in reserved space.",
        "Old programs are not affected, but a new program that uses it needs this release.",
        "Run 'symtool update' to raise the minimum version of the symbols that take the type.",
        "- struct opts { int a; int reserved; };\n+ struct opts { int a; int b; };",
    ),
    Rule(
        "enumerator-added",
        "advice",
        "enum(s) with new values",
        "An enum has a new enumerator, and the others keep their values.",
        "Old programs are not affected, but a new program that passes it needs this release.",
        "Run 'symtool update' to raise the minimum version of the symbols that take the enum.",
        "- enum mode { READ };\n+ enum mode { READ, WRITE };",
    ),
    Rule(
        "result-added",
        "advice",
        "function(s) with a new result",
        "A function that returned nothing now returns a number or a pointer.",
        "Old programs ignore the result, but a new program that reads it needs this release.",
        "Run 'symtool update' to raise the function's minimum version.",
        "- void foo_flush(void);\n+ int foo_flush(void);",
    ),
    Rule(
        "version-passed",
        "advice",
        "function(s) that are given a new version",
        "A macro or inline function hands the library a constant, such as the header's version, "
        "that has a new value.",
        "A new program passes the new value, which the previous release may refuse.",
        "Run 'symtool update' to raise the function's minimum version.",
        "- #define FOO_VERSION 1\n+ #define FOO_VERSION 2\n"
        "  #define foo_init() foo_init_version(FOO_VERSION)",
    ),
    Rule(
        "symbol-added",
        "advice",
        "new symbol(s)",
        "The library exports a symbol that the symbols file, or the previous release, lacks.",
        "Without a line, it gets the version of each new build, so dependencies are too strict.",
        _UPDATE,
        "+ int foo_new(void);",
        can_be_allowed=False,
    ),
    Rule(
        "minimum-version-changed",
        "advice",
        "new minimum version(s)",
        "A symbol is back after it went missing, or 'bump' or 'history' gave it another version.",
        "Programs that use it must not be installed with a release that lacks it.",
        "Run 'symtool update' for a symbol that is back.",
        "- #MISSING: 1.1-1# foo_old@Base 1.0\n+ foo_old@Base 1.2",
        can_be_allowed=False,
    ),
    Rule(
        "architectures-differ",
        "advice",
        "symbol(s) that differ by architecture",
        "A symbol is on other architectures than its line says, or is spelled otherwise on some.",
        "dpkg-gensymbols counts it as new there, so dependencies are too strict.",
        _UPDATE,
        "- (arch=amd64)foo_fast@Base 1.0\n+ (arch=amd64 arm64)foo_fast@Base 1.0",
        can_be_allowed=False,
    ),
    Rule(
        "library-added",
        "advice",
        "new library(s)",
        "The package ships a library that the symbols file, or the previous release, lacks.",
        "Without lines for it, programs depend on the version of each new build.",
        "Run 'symtool update', or 'symtool transition' if it takes the place of another.",
        "+ usr/lib/libfoo-extra.so.1",
        can_be_allowed=False,
    ),
    Rule(
        "development-file-removed",
        "advice",
        "lost development file(s)",
        "The -dev package no longer ships a header, a .pc file or a CMake file.",
        "Programs that are already built keep working, but their source may no longer build.",
        "Install the file again, or test-build the reverse dependencies.",
        "- usr/include/foo/tls.h",
    ),
    Rule(
        "optional-symbol-removed",
        "harmless",
        "lost optional symbol(s)",
        "A symbol that is tagged optional is gone, and nothing shows that programs need it.",
        "No old program is known to use it, and dpkg-gensymbols passes the build.",
        "Nothing is needed. 'symtool update --accept-removals' marks the line as missing.",
        "- (optional)foo_helper@Base 1.0",
    ),
    Rule(
        "incidental-symbol-removed",
        "harmless",
        "lost internal symbol(s)",
        "A template instance, an inline function or an undeclared internal is no longer exported.",
        "Each program has its own copy, or had no way to name it.",
        "Nothing is needed. 'symtool hide' can keep such symbols from being exported.",
        "- std::vector<int>::push_back(int const&)",
    ),
    Rule(
        "unusable-symbol-removed",
        "harmless",
        "lost symbol(s) that no program could use",
        "A symbol is gone, but the previous release's headers let no program import it.",
        "It was private to its class, or each program compiles its own copy.",
        "Nothing is needed, unless the symbols file still requires it.",
        "  class Table { private:\n-   int seek(const char *) const;\n  };",
    ),
    Rule(
        "unreachable-type-changed",
        "harmless",
        "changed type(s) that no export can reach",
        "A C++ class or function changed in the headers of a library that is written in C.",
        "It is compiled wholly into each program, and the library never sees it.",
        "Nothing is needed.",
        "- class Text { Text(); char *s; };\n+ class Text { Text(); char *s, *owned; };",
    ),
    Rule(
        "version-changed",
        "harmless",
        "version macro(s)",
        "A constant that holds the release's own version or date has another value.",
        "No macro or inline function hands it to the library.",
        "Nothing is needed.",
        "- #define FOO_VERSION_MINOR 3\n+ #define FOO_VERSION_MINOR 4",
    ),
    Rule(
        "declaration-respelled",
        "harmless",
        "respelled declaration(s)",
        "A declaration, or a macro that only annotates declarations, is written in another way.",
        "The compiler gives it types that old programs cannot tell from the old ones.",
        "Nothing is needed.",
        "- int foo_put(char *text);\n+ FOO_API int foo_put(const char *text);",
    ),
    Rule(
        "declaration-removed",
        "harmless",
        "removed definition(s)",
        "The headers no longer define a macro, an inline function or a type.",
        "Programs that are already built have their own copy, but their source may no longer "
        "build.",
        "Test-build the reverse dependencies.",
        "- #define FOO_OLD_NAME foo_name",
    ),
    Rule(
        "unused-text-changed",
        "harmless",
        "change(s) that no program can see",
        "Text changed that is for another system or for the library's own build, or a flag that no "
        "header mentions.",
        "No program on Debian compiles it in.",
        "Nothing is needed.",
        "  #ifdef _WIN32\n- HANDLE foo_console(void);\n+ HANDLE foo_console(int);",
    ),
    Rule(
        "dependency-changed",
        "harmless",
        "dropped dependency(s)",
        "The library no longer needs another, or needs a new SONAME of it.",
        "Its interface has none of that library's types, and no reverse dependency that was "
        "read relies on it.",
        "Nothing is needed.",
        "- NEEDED libpthread.so.0",
    ),
    Rule(
        "tags-changed",
        "advice",
        "line(s) with other tags",
        "'symtool tag' or 'symtool update --mark-existing' changed the tags of a line.",
        "The library is the same, so programs do not notice.",
        "Nothing is needed.",
        "- foo_helper@Base 1.0\n+ (optional=private)foo_helper@Base 1.0",
    ),
)
# End of the explanations.

RULES = {rule.name: rule for rule in _TABLE}
