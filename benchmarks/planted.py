"""Breaks that leave every name in place, each with a program that the break makes misbehave.

A case is a header, the library's code and the body of the program, which returns 0 if all is
well. {{OLD|NEW}} differs between the releases. $ ends global names, so that cases can share a
library.
"""

import re
from typing import NamedTuple


class Case(NamedTuple):
    header: str
    code: str
    program: str = ""
    # What the program needs outside its body.
    helpers: str = ""


def spelled(text, release, suffix=""):
    """`release` is 0 for the old one and 1 for the new."""
    return re.sub(r"\{\{(.*?)\|(.*?)\}\}", lambda choice: choice[release + 1], text).replace(
        "$", suffix
    )


def _function(declaration, body, program, types="", helpers=""):
    return Case(f"{types} {declaration};", f"{declaration} {{ {body} }}", program, helpers)


C = {
    "parameter: int to double": _function(
        "int f$({{int|double}} x)", "return x;", "return f$(7) != 7;"
    ),
    "parameter widened": _function("int f$({{int|long}} x)", "return x < 0;", "return !f$(-1);"),
    "parameter added": _function(
        "int f$(int x{{|, int y}})", "return x{{| + y}};", "return f$(7) != 7;"
    ),
    "parameter dropped": _function("int f$({{int x, |}}int y)", "return y;", "return f$(1, 0);"),
    "parameters swapped": _function(
        "int f$({{int x, int y|int y, int x}})", "return x - y;", "return f$(9, 2) != 7;"
    ),
    "parameter: value to pointer": _function(
        "int f$(struct s$ {{|*}}s)",
        "return s{{.|->}}x;",
        "return f$((struct s$){7}) != 7;",
        "struct s$ { long x; };",
    ),
    "pointee widened": _function(
        "void f$({{int|long}} *x)", "*x = 0;", "int a[2] = {1, 7}; f$(a); return a[1] != 7;"
    ),
    "one more indirection": _function(
        "int f$(char *{{|*}}s)", "return {{*|**}}s;", 'return f$("abcdefgh") != 97;'
    ),
    "return type: int to double": _function(
        "{{int|double}} f$(void)", "return 7;", "return f$() != 7;"
    ),
    "return value dropped": _function(
        "{{int|void}} f$(void)", "{{return 7;|}}", "return f$() != 7;"
    ),
    "typedef: float to double": _function(
        "int f$(real$ x)", "return x;", "return f$(7) != 7;", "typedef {{float|double}} real$;"
    ),
    "calling convention": _function(
        "{{|__attribute__((ms_abi))}} int f$(int x)", "return x;", "return f$(77) != 77;"
    ),
    "callback's parameters": _function(
        "int f$(int (*g)({{|long, }}int))",
        "return g({{|0, }}7);",
        "return f$(g) != 7;",
        helpers="static int g(int x) { return x; }",
    ),
    "callback's return type": _function(
        "int f$(hook$ g)",
        "return g();",
        "return f$(g) != 7;",
        "typedef {{int|double}} (*hook$)(void);",
        "static int g(void) { return 7; }",
    ),
    "members swapped": _function(
        "int f$(struct s$ *s)",
        "return s->y;",
        "return f$(&(struct s$){1, 7}) != 7;",
        "struct s$ { int {{x, y|y, x}}; };",
    ),
    "member inserted in a struct that the library allocates": _function(
        "struct s$ *f$(void)",
        "static struct s$ s = {.y = 7}; return &s;",
        "return f$()->y != 7;",
        "struct s$ { int x, {{|z, }}y; };",
    ),
    "member appended to a struct that programs allocate": _function(
        "void f$(struct s$ *s)",
        "*s = (struct s$){0};",
        "struct s$ s[2] = { {1}, {7} }; f$(s); return s[1].x != 7;",
        "struct s$ { int x{{|, y}}; };",
    ),
    "member appended to the items of a returned array": _function(
        "struct s$ *f$(void)",
        "static struct s$ s[] = { {1}, {7} }; return s;",
        "return f$()[1].x != 7;",
        "struct s$ { int x{{|, y}}; };",
    ),
    "member removed": _function(
        "struct s$ *f$(void)",
        "static struct s$ s = {1{{, 7|}} }; return &s;",
        "return f$()->y != 7;",
        "struct s$ { long x; {{int y;|}} };",
    ),
    "member: int to float": _function(
        "int f$(struct s$ *s)",
        "return s->x;",
        "return f$(&(struct s$){7}) != 7;",
        "struct s$ { {{int|float}} x; };",
    ),
    "member: signed to unsigned": _function(
        "long f$(struct s$ *s)",
        "return s->x;",
        "return f$(&(struct s$){-1}) != -1;",
        "struct s$ { {{|unsigned}} int x; };",
    ),
    "member renamed and retyped": _function(
        "int f$(struct s$ *s)",
        "return s->{{count|share}};",
        "return f$(&(struct s$){7}) != 7;",
        "struct s$ { {{int count|float share}}; };",
    ),
    "members swapped inside a new struct": _function(
        "int f$(struct s$ *s)",
        "return s->{{|at.}}y;",
        "return f$(&(struct s$){1, 7}) != 7;",
        "{{|struct p$ { int y, x; };}} struct s$ { {{int x, y|struct p$ at}}; };",
    ),
    "embedded struct grew": _function(
        "int f$(struct s$ *s)",
        "return s->y;",
        "return f$(&(struct s$[2]){ { {1}, 7} }[0]) != 7;",
        "struct in$ { int x{{|, z}}; }; struct s$ { struct in$ in; int y; };",
    ),
    "array member grew": _function(
        "int f$(struct s$ *s)",
        "return s->y;",
        "return f$(&(struct s$[2]){ {.y = 7} }[0]) != 7;",
        "struct s$ { char name[{{4|8}}]; int y; };",
    ),
    "array's dimensions swapped": _function(
        "int f$(struct s$ *s)",
        "return s->m[1][0];",
        "return f$(&(struct s$){.m[1][0] = 7}) != 7;",
        "struct s$ { int m{{[2][3]|[3][2]}}; };",
    ),
    "reserved space overdrawn": _function(
        "int f$(struct s$ *s)",
        "return s->y;",
        "return f$(&(struct s$[2]){ {.y = 7} }[0]) != 7;",
        "struct s$ { int {{reserved[2]|a, b, reserved[1]}}, y; };",
    ),
    "struct packed": _function(
        "int f$(struct s$ *s)",
        "return s->y;",
        "return f$(&(struct s$){.y = 7}) != 7;",
        "struct {{|__attribute__((packed))}} s$ { char x; int y; };",
    ),
    "alignment raised": _function(
        "void f$(struct s$ *s)",
        "*s = (struct s$){0};",
        "static struct { _Alignas(16) int x; struct s$ s; } o; f$(&o.s); return 0;",
        "struct {{|__attribute__((aligned(16)))}} s$ { int x[4]; };",
    ),
    "typedef's alignment raised": _function(
        "void f$(t$ *s)",
        "*s = (t$){0};",
        "static struct { _Alignas(16) int x; t$ s; } o; f$(&o.s); return 0;",
        "typedef struct { int x[4]; } t$ {{|__attribute__((aligned(16)))}};",
    ),
    "array parameter grew": _function(
        "void f$(id$ out)",
        "__builtin_memset(out, 0, sizeof(id$));",
        "id$ ids[2] = { {1}, {7} }; f$(ids[0]); return ids[1][0] != 7;",
        "typedef char id$[{{16|32}}];",
    ),
    "bit-fields moved": _function(
        "int f$(struct s$ *s)",
        "return s->y;",
        "return f$(&(struct s$){0, 7}) != 7;",
        "struct s$ { unsigned x : {{2|3}}, y : 4; };",
    ),
    "last bit-field narrowed": _function(
        "int f$(struct s$ *s)",
        "return s->y;",
        "return f$(&(struct s$){0, 7}) != 7;",
        "struct s$ { unsigned x : 2, y : {{4|2}}; };",
    ),
    "struct became a union": _function(
        "int f$(t$ *s)",
        "return s->y;",
        "return f$(&(t$){1, 7}) != 7;",
        "typedef {{struct|union}} { int x, y; } t$;",
    ),
    "union grew": _function(
        "void f$(union u$ *u)",
        "__builtin_memset(u, 0, sizeof *u);",
        "union u$ u[2] = { {1}, {7} }; f$(u); return u[1].x != 7;",
        "union u$ { int x; {{|long y;}} };",
    ),
    "union passed in other registers": _function(
        "int f$(union u$ u)",
        "return u.x;",
        "return f$((union u$){7}) != 7;",
        "union u$ { double x; {{|long y;}} };",
    ),
    "returned struct left the registers": _function(
        "struct s$ f$(long x)",
        "return (struct s$){x};",
        "return f$(7).x != 7;",
        "struct s$ { long x, y{{|, z}}; };",
    ),
    "table of callbacks reordered": _function(
        "int f$(const struct ops$ *o)",
        "return o->get();",
        "return f$(&(struct ops$){.get = g}) != 7;",
        "struct ops$ { int {{(*get)(void), (*put)(void)|(*put)(void), (*get)(void)}}; };",
        "static int g(void) { return 7; }",
    ),
    "another struct with the same layout": _function(
        "long f$(struct {{timeval|timespec}} *t)",
        "return {{t->tv_usec|t->tv_nsec / 1000}};",
        "return f$(&(struct timeval){0, 7}) != 7;",
        "\n#include <sys/time.h>\n#include <time.h>\n",
    ),
    "enumerator inserted": _function(
        "int f$(enum e$ e)", "return e == B$;", "return !f$(B$);", "enum e$ { A$, {{|N$, }}B$ };"
    ),
    "enumerator removed": _function(
        "int f$(enum e$ e)",
        "return e <= {{B$|A$}};",
        "return !f$(B$);",
        "enum e$ { A$, {{B$|}} };",
    ),
    "enumerator passed as an int": _function(
        "int f$(int e)", "return e == B$;", "return !f$(B$);", "enum { A$, {{|N$, }}B$ };"
    ),
    "enum widened": _function(
        "void f$(enum e$ *e)",
        "*e = A$;",
        "enum e$ e[2] = {B$, B$}; f$(e); return e[1] != B$;",
        "enum e$ { A$, B$, {{|C$ = 1L << 40}} };",
    ),
    "struct passed as a void pointer": _function(
        "int f$(void *p)",
        "struct s$ *s = p; return s->y;",
        "return f$(&(struct s$){1, 7}) != 7;",
        "struct s$ { int {{x, y|y, x}}; };",
    ),
    "variable: int to float": Case(
        "extern {{int|float}} f$;", "{{int|float}} f$ = 7;", "return f$ != 7;"
    ),
    "exported array shrank": Case(
        "extern int f$[{{4|2}}];", "int f$[] = {1, 2{{, 3, 7|}} };", "return f$[3] != 7;"
    ),
    "variable became const": Case(
        "extern {{|const}} int f$;", "{{|const}} int f$ = 7;", "f$ = 2; return 0;"
    ),
    "member became a bit-field": _function(
        "int f$(struct s$ *s)",
        "return s->x;",
        "return f$(&(struct s$){77}) != 77;",
        "struct s$ { int x{{| : 3}}; };",
    ),
    "atomic member widened": _function(
        "int f$(struct s$ *s)",
        "return s->x < 0;",
        "return !f$(&(struct s$[2]){ {0, -1} }[0]);",
        "struct s$ { long n; _Atomic {{int|long}} x; };",
    ),
    "atomic pointee widened": _function(
        "void f$(_Atomic {{int|long}} *x)",
        "*x = 0;",
        "_Alignas(8) _Atomic int a[2] = {1, 7}; f$(a); return a[1] != 7;",
    ),
    "indirect function's parameter": Case(
        "int f$({{int|double}});",
        "static int g$({{int|double}} x) { return x; } static void *r$(void) { return g$; }"
        'int f$({{int|double}}) __attribute__((ifunc("r$")));',
        "return f$(77) != 77;",
    ),
    "cloned function's parameter": Case(
        "int f$({{int|double}});",
        '__attribute__((target_clones("avx2", "default"))) int f$({{int|double}} x) { return x; }',
        "return f$(77) != 77;",
    ),
    "enumerator named like a count": _function(
        "int f$(enum e$ e)",
        "return e == NUMBER$;",
        "return !f$(NUMBER$);",
        "enum e$ { TEXT$, {{|BOOL$, }}NUMBER$ };",
    ),
    "option named like a limit": _function(
        "int f$(enum e$ e)",
        "return e == O$_MAX_DEPTH;",
        "return !f$(O$_MAX_DEPTH);",
        "enum e$ { O$_NAME, {{|O$_PORT, }}O$_MAX_DEPTH };",
    ),
    "maximum after minimum": _function(
        "int f$(enum e$ e)",
        "return e == OP$_MAX;",
        "return !f$(OP$_MAX);",
        "enum e$ { OP$_SUM, OP$_MIN, {{|OP$_MEAN, }}OP$_MAX };",
    ),
    "enumerator named like reserved space": _function(
        "int f$(enum e$ e)",
        "return e == SEAT$_RESERVED;",
        "return !f$(SEAT$_RESERVED);",
        "enum e$ { SEAT$_FREE, {{|SEAT$_HELD, }}SEAT$_RESERVED };",
    ),
    "members named like reserved space": _function(
        "int f$(struct s$ *s)",
        "return s->unused_bytes;",
        "return f$(&(struct s$){.unused_bytes = 7}) != 7;",
        "struct s$ { long {{unused_bytes, reserved_bytes|reserved_bytes, unused_bytes}}; };",
    ),
    "real padding became a float": _function(
        "int f$(struct s$ *s)",
        "return s->padding;",
        "return f$(&(struct s$){1, 7}) != 7;",
        "struct s$ { int margin; {{int|float}} padding; };",
    ),
    "flag inserted among macros": _function(
        "int f$(int flags)",
        "return flags == F$_SYNC;",
        "return !f$(F$_SYNC);",
        "\n#define F$_NEW 1\n{{|#define F$_RAW 2}}\n#define F$_SYNC {{2|4}}\n",
    ),
    "error codes renumbered": _function(
        "int f$(void)",
        "return E$_ERR_BUSY;",
        "return f$() != E$_ERR_BUSY;",
        "\n#define E$_ERR_IO -10\n#define E$_ERR_BUSY {{-20|-25}}\n#define E$_ERR_FULL -30\n",
    ),
    "struct behind an inline function": Case(
        "struct s$ { int {{x, y|y, x}}; }; void *f$(void);"
        "static inline int get$(void *p) { return ((struct s$ *)p)->y; }",
        "void *f$(void) { static struct s$ s = {.x = 1, .y = 7}; return &s; }",
        "return get$(f$()) != 7;",
    ),
    "function became a variable": Case(
        "extern int f${{(void)|}};", "int f${{(void) { return 0; } | = 0;}}", "return f$();"
    ),
}

CXX = {
    "virtual functions swapped": Case(
        "struct S$ { virtual int {{a(); virtual int b|b(); virtual int a}}(); }; S$ *f$();",
        "int S$::a() { return 0; } int S$::b() { return 1; } S$ *f$() { return new S$; }",
        "return f$()->a();",
    ),
    "virtual function inserted": Case(
        "struct S$ { {{|virtual int n();}} virtual int a(); }; S$ *f$();",
        "{{|int S$::n() { return 1; } }} int S$::a() { return 0; } S$ *f$() { return new S$; }",
        "return f$()->a();",
    ),
    "virtual function appended to an interface": Case(
        "struct S$ { virtual ~S$(); virtual int a() = 0; {{|virtual int n();}} }; int f$(S$ *);",
        "S$::~S$() {} {{|int S$::n() { return 0; } }} int f$(S$ *s) { return s->{{a|n}}(); }",
        "Mine mine; return f$(&mine);",
        "struct Mine : S$ { int a() { return 0; } virtual int own() { return 1; } };",
    ),
    "virtual destructor added": Case(
        "struct S$ { {{|virtual}} ~S$(); virtual long a(); }; S$ *f$();",
        "S$::~S$() {} long S$::a() { return 7; } S$ *f$() { return new S$; }",
        "return f$()->a() != 7;",
    ),
    "function no longer virtual": Case(
        "struct S$ { virtual ~S$(); {{virtual|}} int a(); }; int f$(S$ *);",
        "S$::~S$() {} int S$::a() { return 1; } int f$(S$ *s) { return s->a(); }",
        "Mine mine; return f$(&mine);",
        "struct Mine : S$ { int a() { return 0; } };",
    ),
    "first virtual function": Case(
        "struct S$ { {{|virtual}} int a(); long x = 7; }; S$ *f$();",
        "int S$::a() { return 0; } S$ *f$() { return new S$; }",
        "return f$()->x != 7;",
    ),
    "pure virtual function's parameter": Case(
        "struct S$ { virtual ~S$(); virtual int a({{int|double}}) = 0; }; int f$(S$ *);",
        "S$::~S$() {} int f$(S$ *s) { return s->a(77); }",
        "Mine mine; return f$(&mine) != 77;",
        "struct Mine : S$ { int a(int x) { return x; } };",
    ),
    "base classes swapped": _function(
        "int f$(C$ *c)",
        "return c->b;",
        "C$ c; c.a = 1; c.b = 7; return f$(&c) != 7;",
        "struct A$ { int a; }; struct B$ { int b; }; struct C$ : {{A$, B$|B$, A$}} {};",
    ),
    "base class grew": _function(
        "int f$(C$ *c)",
        "return c->b;",
        "C$ c[2] = {}; c->b = 7; return f$(c) != 7;",
        "struct A$ { int a{{|, z}}; }; struct C$ : A$ { int b; };",
    ),
    "base class became virtual": _function(
        "C$ *f$()",
        "return new C$;",
        "return f$()->a != 7;",
        "struct A$ { long a = 7; }; struct C$ : {{|virtual}} A$ {};",
    ),
    "private member added": Case(
        "class S$ { int x{{|, y = 0}}; public: S$(); };",
        "S$::S$() : x(0) {}",
        "int room[2] = {1, 7}; new (room) S$; return room[1] != 7;",
        "#include <new>\n",
    ),
    "private member moved under an inline function": Case(
        "class S$ { int {{x, y|y, x}}; public: S$(); int get() { return y; } };",
        "S$::S$() { x = 1; y = 7; }",
        "return S$().get() != 7;",
    ),
    "method became static": Case(
        "struct S$ { {{|static}} int a(int); };",
        "int S$::a(int x) { return x; }",
        "return S$().a(7) != 7;",
    ),
    "method's return type": Case(
        "struct S$ { {{float|double}} a(); };",
        "{{float|double}} S$::a() { return 7; }",
        "return S$().a() != 7;",
    ),
    "destructor added to a class that is passed by value": _function(
        "long f$(S$ s)",
        "return s.x;",
        "return f$(S${7}) != 7;",
        "struct S$ { long x; {{|~S$() {} }} };",
    ),
    "enum class's underlying type": _function(
        "void f$(E$ *e)",
        "*e = E$::A;",
        "E$ e[4] = {E$::B, E$::B}; f$(e); return e[1] != E$::B;",
        "enum class E$ : {{char|int}} { A, B };",
    ),
    "result became a unique_ptr": _function(
        "{{int *|std::unique_ptr<int>}} f$(int x)",
        "return {{|std::unique_ptr<int>}}(new int(x));",
        "return *f$(7) != 7;",
        "\n#include <memory>\n",
    ),
    "member of a returned struct became a unique_ptr": _function(
        "S$ f$(int x)",
        "return { {{|std::unique_ptr<int>}}(new int(x)) };",
        "return *f$(7).p != 7;",
        "\n#include <memory>\nstruct S$ { {{int *|std::unique_ptr<int>}} p; };",
    ),
    "member of an argument gained a destructor": _function(
        "long f$(S$ s)",
        "return s.in.x;",
        "return f$(S${ {7} }) != 7;",
        "struct I$ { long x; {{|~I$() {} }} }; struct S$ { I$ in; };",
    ),
    "optional result gained a destructor": _function(
        "std::optional<S$> f$(int x)",
        "return S${x};",
        "return f$(7)->x != 7;",
        "\n#include <optional>\nstruct S$ { int x; {{|~S$() {} }} };",
    ),
    "copy constructor deleted": _function(
        "S$ f$(int x)",
        "return S$(x);",
        "return f$(7).x != 7;",
        "struct S$ { int x; S$(int x) : x(x) {} {{|S$(const S$ &) = delete;}} };",
    ),
    "listener's functions swapped": _function(
        "int f$(L$ *l)",
        "return l->a();",
        "Mine mine; return f$(&mine);",
        "struct L$ { virtual int {{a() = 0, b|b() = 0, a}}() = 0; };",
        "struct Mine : L$ { int a() { return 0; } int b() { return 1; } };",
    ),
    "virtual function named like reserved space": _function(
        "int f$(L$ *l)",
        "return l->unused();",
        "Mine mine; return f$(&mine);",
        "struct L$ { virtual int {{reserve() = 0, unused|unused() = 0, reserve}}() = 0; };",
        "struct Mine : L$ { int unused() { return 0; } int reserve() { return 1; } };",
    ),
    "virtual function put before the destructor": Case(
        "struct S$ { virtual int a(); {{|virtual int n();}} virtual ~S$(); }; S$ *f$(int *);",
        "static int *gone$; int S$::a() { return 0; } {{|int S$::n() { return 0; } }}"
        "S$::~S$() { ++*gone$; } S$ *f$(int *n) { gone$ = n; return new S$; }",
        "int n = 0; f$(&n)->~S$(); return n != 1;",
    ),
    "last virtual function removed": _function(
        "int f$(L$ *l)",
        "return l->a(){{ + l->b()|}};",
        "Mine mine; return f$(&mine) != 7;",
        "struct L$ { virtual int a() = 0; {{virtual int b() = 0;|}} };",
        "struct Mine : L$ { int a() { return 0; } int b() { return 7; } };",
    ),
    "template's base class changed": _function(
        "int f$(B$<int> &b)",
        "return b.y;",
        "B$<int> b; b.x = 1; b.y = 7; return f$(b) != 7;",
        "template <class T> struct A$ { T {{x, y|y, x}}; };"
        "template <class T> struct B$ : A$<T> {};",
    ),
    "virtual base classes swapped": _function(
        "int f$(C$ *c)",
        "return c->b;",
        "C$ c; c.a = 1; c.b = 7; return f$(&c) != 7;",
        "struct A$ { int a; }; struct B$ { int b; };"
        "struct C$ : virtual {{A$, virtual B$|B$, virtual A$}} {};",
    ),
    "result of a template's virtual function": _function(
        "int f$(L$<int> *l)",
        "return l->a(1);",
        "Mine mine; return f$(&mine) != 77;",
        "template <class T> struct L$ { virtual {{int|double}} a(T) = 0; };",
        "struct Mine : L$<int> { int a(int) { return 77; } };",
    ),
    "class's constants renumbered": _function(
        "int f$(int mode)",
        "return mode == S$::ModeWrite;",
        "return !f$(S$::ModeWrite);",
        "struct S$ { static constexpr int ModeRead = 1, ModeWrite = {{2|3}}; };",
    ),
    "container's item type": _function(
        "int f$(S$ &s)",
        "return s.v[0];",
        "S$ s{ {7} }; return f$(s) != 7;",
        "\n#include <vector>\nstruct S$ { std::vector<{{int|float}}> v; };",
    ),
    "struct in a container grew": _function(
        "int f$(const std::vector<S$> &v)",
        "return v[1].x;",
        "return f$({ {1}, {7}, {2}, {3} }) != 7;",
        "\n#include <vector>\nstruct S$ { int x{{|, y}}; };",
    ),
}
