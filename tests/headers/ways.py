"""Ordinary ways to declare a symbol that a program imports, and noise that it does not.

Each is a header, the library's source and a program's statement. `$` stands for a unique word.
The library and its programs are compiled with -DBUILT -DWIDTH=16 -DKIND=wide, which symtool is
not told. A line `//: NAME` starts another header.
"""

# ruff: noqa: E501

CAT = "#define $CAT_(a, b) a##b\n#define $CAT(a, b) $CAT_(a, b)\n"
STRING = "#define $STR_(a) #a\n#define $STR(a) $STR_(a)\n"
DEFAULT_WIDTH = "#ifndef WIDTH\n#define WIDTH 8\n#endif\n"
BOX = "template <class T> struct $B { T $get(); T v; };\n"
GET = "template <class T> T $B<T>::$get() { return v; }\n"
TWICE = "template <class T> T $f(T a) { return a + a; }\n"


def c_function(header, name, use=None):
    return header, f"int {name}(void) {{ return 0; }}", f"{use or name}();"


def switched(compiled, header_only):
    return f"#if BUILT > 0\n{compiled}\n#else\n{header_only}\n#endif\n"


IN_C = {
    "plain": c_function("int $f(void);", "$f"),
    "variable": ("extern int $v;", "int $v;", "sink = $v;"),
    "thread-local": ("extern __thread int $v;", "__thread int $v;", "sink = $v;"),
    "through a typedef": c_function("typedef int $t(void); extern $t $f;", "$f"),
    "C99 inline": ("inline int $f(void) { return 0; }", "extern int $f(void);", "$f();"),
    "weak": ("int $f(void);", "__attribute__((weak)) int $f(void) { return 0; }", "$f();"),
    "not ASCII": c_function("int ü$(void);", "ü$"),
    "split over lines": c_function("int $sp\\\nlit(void);", "$split"),
    "after a quote": c_function(
        'enum { $q = \'"\' }; static const char $s[] = "/*";\nint $f(void); /* */', "$f"
    ),
    "inside a macro": c_function("#define $go() ({ int $f(void); $f(); })", "$f", "$go"),
    "pasted": c_function("#define $D(n) int $_##n(void)\n$D(open);", "$_open"),
    "pasted after a long comment": c_function(
        "#define $D(n) /* one,\n two */ int $_##n(void)\n$D(tock);", "$_tock"
    ),
    "pasted from five": c_function(
        "#define $D(a, b, c) int $_##a##_##b##_##c(void)\n$D(get, big, 8);", "$_get_big_8"
    ),
    "pasted by a helper": c_function(f"{CAT}int $CAT($_, $CAT(re, set))(void);", "$_reset"),
    "pasted with a number": c_function(
        f"{CAT}{DEFAULT_WIDTH}#define $f $CAT($f_, WIDTH)\nint $f(void);", "$f_16", "$f"
    ),
    "pasted with the user's word": c_function(
        f"{CAT}#ifndef KIND\n#define KIND slim\n#endif\n#define $f $CAT($f_, KIND)\nint $f(void);",
        "$f_wide",
        "$f",
    ),
    "pasted after the user's word": c_function(
        f"{CAT}#ifndef KIND\n#define KIND slim\n#endif\n#define $f $CAT(KIND, _$f)\nint $f(void);",
        "wide_$f",
        "$f",
    ),
    "pasted with a word that the user must give": c_function(
        f"{CAT}int $CAT($f_, KIND)(void);", "$f_wide"
    ),
    "pasted by the user": (
        "#define $USE(n) extern int $plug_##n(void); $plug_##n()",
        "int $plug_zip(void) { return 0; }",
        "$USE(zip);",
    ),
    "pasted from a list": c_function(
        "#define $ALL(X) X(red) X(blue)\n#define $D(n) int $_##n(void);\n$ALL($D)", "$_blue"
    ),
    "pasted from a list in a file": c_function(
        '#define $X(n) int $_##n(void);\n#include "$.def"\n#undef $X\n//: $.def\n$X(cyan)', "$_cyan"
    ),
    "pasted by another name": c_function(
        "#define $D(n) int $_##n(void)\n#define $E $D\n$E(shut);", "$_shut"
    ),
    "pasted by a chosen macro": c_function(
        f"{CAT}#define $D_16(n) int $_##n(void)\n$CAT($D_, 16)(spin);", "$_spin"
    ),
    "pasted by the C library": c_function(
        "#include <sys/cdefs.h>\nint __CONCAT($_, poll)(void);", "$_poll"
    ),
    "pasted in a file that is included twice": c_function(
        f'{CAT}#define $T flat\n#include "$.inc"\n#undef $T\n#define $T deep\n#include "$.inc"\n'
        "//: $.inc\nint $CAT($sum_, $T)(void);",
        "$sum_deep",
    ),
    "pasted with a version": c_function(
        "#define $MAJOR 3\n#define $MINOR 14\n#define $V_(n, a, b) n##_v##a##_##b\n"
        "#define $V(n, a, b) $V_(n, a, b)\n#define $f $V($init, $MAJOR, $MINOR)\nint $f(void);",
        "$init_v3_14",
        "$f",
    ),
    "label": c_function('int $f(void) __asm__("$other");', "$other", "$f"),
    "label of two strings": c_function('int $f(void) __asm__("$f" "_v2");', "$f_v2", "$f"),
    "label stringified": c_function(
        '#define $AS(n) __asm__(#n "64")\nint $f(void) $AS($f);', "$f64", "$f"
    ),
    "label from a macro's value": c_function(
        f'{STRING}#define $TAIL _big\nint $f(void) __asm("$f" $STR($TAIL));', "$f_big", "$f"
    ),
    "label with the user's word": c_function(
        f'{STRING}#ifndef KIND\n#define KIND slim\n#endif\nint $f(void) __asm("$f_" $STR(KIND));',
        "$f_wide",
        "$f",
    ),
    "label with a prefix": c_function(
        '#define $PRE "my_"\n#define $AS(n) __asm__($PRE #n)\nint $f(void) $AS($f);', "my_$f", "$f"
    ),
    "label by a pragma": c_function("#pragma redefine_extname $f $g\nint $f(void);", "$g", "$f"),
}

IN_CXX = {
    "member": ("struct $S { int f(); };", "int $S::f() { return 0; }", "$S().f();"),
    "operator": (
        "struct $S {}; int operator+($S, int);",
        "int operator+($S, int) { return 0; }",
        "$S() + 1;",
    ),
    "vtable": ("struct $S { virtual ~$S(); };", "$S::~$S() {}", "$S s; sink = *typeid($S).name();"),
    "weak": ("int $f();", "__attribute__((weak)) int $f() { return 0; }", "$f();"),
    "inline only in the library": (
        "struct $S { int f(); };",
        "__attribute__((used)) inline int $S::f() { return 0; }",
        "$S().f();",
    ),
    "overload of an inline function": (
        "inline int $f(int) { return 0; }\nint $f(char);",
        "int $f(char) { return 0; }",
        "$f('a');",
    ),
    "mangled label": (
        'extern "C" int $f() __asm__("_ZN6hidden8other$Ev");',
        'extern "C" int $f() { return 0; }',
        "$f();",
    ),
    "class opened by a macro": (
        "struct $S;\n#define $OPEN(n) struct n {\n" + switched("$OPEN($S) int f(); };", ""),
        "int $S::f() { return 0; }",
        "$S().f();",
    ),
    "pasted class": (
        "#define $D(n) struct $##n##Box { int get##n(); }\n$D(Red);",
        "int $RedBox::getRed() { return 0; }",
        "$RedBox().getRed();",
    ),
    "header-only function": (
        switched("int $f();", "inline int $f() { return 0; }"),
        "int $f() { return 0; }",
        "$f();",
    ),
    "header-only function that returns an instance": (
        BOX + switched("$B<$B<int>> $f();", "inline $B<$B<int>> $f() { return {}; }"),
        "$B<$B<int>> $f() { return {}; }",
        "$f();",
    ),
    "header-only function that returns a function": (
        switched("int (*$f())(int);", "inline int (*$f())(int) { return 0; }"),
        "int (*$f())(int) { return 0; }",
        "$f();",
    ),
    "header-only definitions": (
        "struct $S { int f(); };\n" + switched("", "inline int $S::f() { return 0; }"),
        "int $S::f() { return 0; }",
        "$S().f();",
    ),
    "header-only file": (
        "#pragma once\nstruct $S { int f(); };\n"
        + switched("", '#include "$-inl.h"')
        + "//: $-inl.h\ninline int $S::f() { return 0; }",
        "int $S::f() { return 0; }",
        "$S().f();",
    ),
    "header-only body": (
        "struct $S { int f()\n" + switched(";", "{ return 0; }") + "};",
        "int $S::f() { return 0; }",
        "$S().f();",
    ),
    "header-only body by a macro": (
        switched("#define $BODY(b) ;", "#define $BODY(b) b")
        + "struct $S { int f() $BODY({ return 0; }) };",
        "int $S::f() { return 0; }",
        "$S().f();",
    ),
    "header-only default by a macro": (
        switched("#define $DEFAULT", "#define $DEFAULT = default")
        + "struct $S { int x; ~$S() $DEFAULT; };",
        "$S::~$S() {}",
        "$S s;",
    ),
    "header-only class": (
        switched("struct $S { int f(); };", "struct $S { int f() { return 0; } };"),
        "int $S::f() { return 0; }",
        "$S().f();",
    ),
    "header-only declared by a macro": (
        "#define $D(n) int n()\n" + switched("$D($f);", "inline int $f() { return 0; }"),
        "int $f() { return 0; }",
        "$f();",
    ),
    "header-only key function": (
        "struct $S { virtual int f(); };\n" + switched("", "inline int $S::f() { return 0; }"),
        "int $S::f() { return 0; }",
        "$S s; sink = *typeid($S).name();",
    ),
    "key function in one mode": (
        "struct $S { virtual int g() { return 0; }\n" + switched("virtual int f();", "") + "};",
        "int $S::f() { return 0; }",
        "$S s;",
    ),
    "destructor in one mode": (
        "struct $S { int x;\n" + switched("~$S();", "") + "};",
        "$S::~$S() {}",
        "$S s;",
    ),
    "constructor in one mode": (
        "struct $S { int x; public:\n" + switched("$S();", "") + "};",
        "$S::$S() {}",
        "$S s;",
    ),
    "header-only variable": (
        switched("extern int $v;", "__attribute__((weak)) int $v = 0;"),
        "int $v;",
        "sink = $v;",
    ),
    "header-only template": (
        BOX + switched("", GET),
        GET + "template struct $B<int>;",
        "$B<int>().$get();",
    ),
    "gnu_inline": (
        "int $f();\n#ifndef LIBRARY\n"
        "extern inline __attribute__((gnu_inline)) int $f() { return 0; }\n#endif",
        "int $f() { return 0; }",
        "$f();",
    ),
    "gnu_inline everywhere": (
        "extern inline __attribute__((gnu_inline)) int $f() { return 0; }",
        "int $f() { return 0; }",
        "$f();",
    ),
    "constexpr member": (
        "struct $S { static constexpr int n = 1; };",
        "constexpr int $S::n;",
        "const int *volatile p = &$S::n;",
    ),
    "constexpr array": (
        'struct $S { static constexpr char s[] = "a"; };',
        "constexpr char $S::s[];",
        "sink = $S::s[sink];",
    ),
    "const member": (
        "struct $S { static const int n = 1; };",
        "const int $S::n;",
        "const int *volatile p = &$S::n;",
    ),
    "constexpr member of a template": (
        "template <class T> struct $B { static constexpr int n = 1; };",
        "template <class T> constexpr int $B<T>::n; template struct $B<int>;",
        "const int *volatile p = &$B<int>::n;",
    ),
    "extern class": (
        BOX + GET + "extern template struct $B<int>;",
        "template struct $B<int>;",
        "$B<int>().$get();",
    ),
    "extern class of size_t": (
        BOX + GET + "extern template struct $B<decltype(sizeof 0)>;",
        "template struct $B<decltype(sizeof 0)>;",
        "$B<decltype(sizeof 0)>().$get();",
    ),
    "extern class of nullptr": (
        BOX + GET + "extern template struct $B<decltype(nullptr)>;",
        "template struct $B<decltype(nullptr)>;",
        "$B<decltype(nullptr)>().$get();",
    ),
    "extern class of an unnamed struct": (
        BOX + GET + "typedef struct { int x; } $t;\nextern template struct $B<$t>;",
        "template struct $B<$t>;",
        "$B<$t>().$get();",
    ),
    "extern class with a vtable": (
        "struct $A { virtual ~$A() {} };\n"
        "template <class T> struct $B : $A { virtual T $get() { return 0; } };\n"
        "extern template struct $B<int>;",
        "template struct $B<int>;",
        "$B<int> b; b.$get(); sink = *typeid($B<int>).name();",
    ),
    "extern nested class": (
        "template <class T> struct $B { struct $In { T $get() { return 0; } }; };\n"
        "extern template struct $B<int>::$In;",
        "template struct $B<int>::$In;",
        "$B<int>::$In().$get();",
    ),
    "extern member": (
        BOX + GET + "extern template int $B<int>::$get();",
        "template int $B<int>::$get();",
        "$B<int>().$get();",
    ),
    "extern member through a typedef": (
        BOX + GET + "typedef $B<int> $I;\nextern template int $I::$get();",
        "template int $I::$get();",
        "$I().$get();",
    ),
    "extern constructor": (
        "template <class T> struct $B { $B(T) {} };\nextern template $B<int>::$B(int);",
        "template $B<int>::$B(int);",
        "$B<int> b(1);",
    ),
    "extern operator": (
        "template <class T> struct $B {};\ntemplate <class T> int operator<($B<T>, int) { return 0; }\n"
        "extern template int operator< <int>($B<int>, int);",
        "template int operator< <int>($B<int>, int);",
        "sink = $B<int>() < 1;",
    ),
    "extern variable": (
        "template <class T> T $v = 1;\nextern template int $v<int>;",
        "template int $v<int>;",
        "sink = $v<int>;",
    ),
    "extern static member": (
        "template <class T> struct $B { static T n; };\ntemplate <class T> T $B<T>::n;\n"
        "extern template int $B<int>::n;",
        "template int $B<int>::n;",
        "sink = $B<int>::n;",
    ),
    "extern taking a function": (
        "template <class T> T $f(T (*)(T)) noexcept(true) { return 0; }\n"
        "extern template int $f(int (*)(int)) noexcept(true);",
        "template int $f(int (*)(int));",
        "$f<int>(0);",
    ),
    "extern of the standard library's": (
        "#include <utility>\nstruct $S { int x; };\nextern template void std::swap<$S>($S &, $S &);",
        "template void std::swap<$S>($S &, $S &);",
        "$S a, b; std::swap(a, b);",
    ),
    **{
        f"extern {how}": (TWICE + spelling, "template int $f<int>(int);", "$f(1);")
        for how, spelling in {
            "function": "extern template int $f(int);",
            "over lines": "extern\ntemplate\nint\n$f<int>(\nint);",
            "with an attribute": 'extern template __attribute__((visibility("default"))) int $f(int);',
            "with a trailing type": "extern template auto $f(int) -> int;",
            "by a keyword macro": "#define $E extern template\n$E int $f(int);",
            "by two keyword macros": "#define $T template\n#define $E extern $T\n$E int $f(int);",
            "by a prefix": "#define $I(P, T) P template T $f<T>(T)\n$I(extern, int);",
            "by a wrapper": "#define $I(...) extern template __VA_ARGS__;\n$I(int $f<int>(int))",
            "by name": "#define $I(F, T) extern template T F<T>(T);\n$I($f, int)",
            "by name twice": "#define $I(F) extern template int F(int);\n#define $J(F) $I(F)\n$J($f)",
            "by a list of types": "#define $ALL(X) X(int)\n#define $I(T) extern template T $f(T);\n$ALL($I)",
            "by a list of names": "#define $ALL(X) X($f)\n#define $I(F) extern template int F(int);\n$ALL($I)",
            "by an alias": "#define $g $f\nextern template int $g(int);",
            "by a pasted name": "#define $I(n) extern template int $##n(int);\n$I(f)",
            "by a keyword as argument": "#define $I(P, T) P T $f<T>(T);\n$I(extern template, int)",
        }.items()
    },
    "template only declared": (BOX, GET + "template struct $B<int>;", "$B<int>().$get();"),
    "body in another header": (
        "#pragma once\n" + BOX + '//: $_impl.h\n#include "$.h"\n' + GET,
        GET + "template struct $B<int>;",
        "$B<int>().$get();",
    ),
    "function's body in another header": (
        "template <class T> T $f(T);\n//: $_impl.h\n" + TWICE,
        TWICE + "template int $f(int);",
        "$f(1);",
    ),
    "inline body in another header": (
        '#pragma once\nstruct $S { int f(); };\n//: $_impl.h\n#include "$.h"\n'
        "inline int $S::f() { return 0; }",
        "__attribute__((used)) inline int $S::f() { return 0; }",
        "$S().f();",
    ),
    "template's overload": (
        TWICE + "template <class T> T $f(T *);",
        "template <class T> T $f(T *) { return 0; } template int $f(int *);",
        "$f((int *)0);",
    ),
    "template's overload in one mode": (
        TWICE + switched("template <class T> T $f(T *);", ""),
        "template <class T> T $f(T *) { return 0; } template int $f(int *);",
        "$f((int *)0);",
    ),
    "partial specialisation": (
        BOX + GET + "template <class T> struct $B<T *> { T $get(); };",
        "template <class T> T $B<T *>::$get() { return 0; } template struct $B<int *>;",
        "$B<int *>().$get();",
    ),
    "partial specialisation in one mode": (
        BOX + GET + switched("template <class T> struct $B<T *> { T $get(); };", ""),
        "template <class T> T $B<T *>::$get() { return 0; } template struct $B<int *>;",
        "$B<int *>().$get();",
    ),
    "key function of a specialisation in one mode": (
        "template <class T> struct $B { virtual int $get() { return 0; } };\n"
        + switched("template <> struct $B<int> { virtual int $get(); };", ""),
        "int $B<int>::$get() { return 0; }",
        "$B<int> b;",
    ),
    "inline member only in C++17": (
        "struct $S {\n#if __cplusplus > 201402\nstatic inline constexpr int n = 1;\n#else\n"
        "static constexpr int n = 1;\n#endif\n};",
        "constexpr int $S::n; const int *$keep = &$S::n;",
        "const int *volatile p = &$S::n;",
    ),
    "const overload": (
        "template <class T> struct $B { T $get() { return 0; } T $get() const; };",
        "template <class T> T $B<T>::$get() const { return 0; } template struct $B<int>;",
        "const $B<int> b{}; b.$get();",
    ),
    "literal operator": (
        'int operator""_$u(char);',
        'int operator""_$u(char) { return 0; }',
        "'a'_$u;",
    ),
    "pasted inline namespace": (
        f"{CAT}{DEFAULT_WIDTH}inline namespace $CAT($v, WIDTH) {{ int $f(); }}",
        "namespace $v16 { int $f() { return 0; } }",
        "$f();",
    ),
    "specialised function": (
        TWICE + "template <> int $f(int);",
        "template <> int $f(int) { return 0; }",
        "$f(1);",
    ),
    "specialised in one mode": (
        TWICE + switched("template <> int $f(int);", ""),
        "template <> int $f(int) { return 0; }",
        "$f(1);",
    ),
    "specialised member": (
        BOX + GET + "template <> int $B<int>::$get();",
        "template <> int $B<int>::$get() { return 0; }",
        "$B<int>().$get();",
    ),
    "specialised class": (
        BOX + GET + "template <> struct $B<int> { virtual int $get(); };",
        "int $B<int>::$get() { return 0; }",
        "$B<int> b; b.$get();",
    ),
    "specialised for the standard library": (
        "#include <typeindex>\nstruct $S {};\n"
        "template <> struct std::hash<$S> { int operator()($S) const; };",
        "int std::hash<$S>::operator()($S) const { return 0; }",
        "std::hash<$S>()($S());",
    ),
    "overload in another library's namespace": (
        "struct $S {};\nnamespace boost { template <class A> void $save(A &, $S); }",
        "template <class A> void boost::$save(A &, $S) {} template void boost::$save(int &, $S);",
        "int a; boost::$save(a, $S());",
    ),
    "friend template": (
        "template <class T> struct $B { template <class U> friend bool operator==($B<U>, $B<U>); };\n"
        "template <class T> struct $D {};\n"
        "template <class T> bool operator==($D<T>, $D<T>) { return true; }",
        "template <class U> bool operator==($B<U>, $B<U>) { return true; }\n"
        "template bool operator==($B<int>, $B<int>);",
        "$B<int>() == $B<int>();",
    ),
    "named friend template": (
        "template <class T> struct $B { template <class U> friend int $f($B<U> *); };\n" + TWICE,
        "template <class U> int $f($B<U> *) { return 0; } template int $f($B<int> *);",
        "$B<int> b; $f(&b);",
    ),
    "friend of a template": (
        "template <class T> struct $B { friend int $f($B); };\ninline int $f(int) { return 0; }",
        "int $f($B<int>) { return 0; }",
        "$f($B<int>());",
    ),
    "private copy constructor": (
        "template <class T> class $B { $B(const $B &); public: $B() {} void f() { $B b(*this); } };",
        "template <class T> $B<T>::$B(const $B &) {} template class $B<int>;",
        "$B<int>().f();",
    ),
    "defaulted in the library": (
        "struct $S { $S(); ~$S(); };",
        "$S::$S() = default; $S::~$S() = default;",
        "$S s;",
    ),
}

# Each program has its own copy of these, or cannot name them. The library exports some at -O0.
NOISE = {
    "private": ("", "int $secret() { return 0; }", ""),
    "private class": ("class $Impl;", "class $Impl { int f(); }; int $Impl::f() { return 0; }", ""),
    "inline": ("inline int $f() { return 0; }", "", "$f();"),
    "inline after its class": (
        "struct $S { int f(); };\ninline int $S::f() { return 0; }",
        "",
        "$S().f();",
    ),
    "inline in both modes": (
        switched("inline int $f() { return 0; }", "inline int $f() { return 1; }"),
        "",
        "$f();",
    ),
    "body in an included file": (
        BOX + '#include "$.tcc"\n//: $.tcc\n' + GET,
        "",
        "$B<int>().$get();",
    ),
    "other instance of an extern class": (
        BOX + GET + "extern template struct $B<int>;",
        "",
        "$B<char>().$get();",
    ),
    "defined beside an undefined overload": (
        TWICE + "template <class T> T $f(T **);",
        "",
        "$f(1);",
    ),
    "member beside an undefined overload": (
        "namespace $n { template <class T> struct B { B(T) {} B(T *); ~B() {}\n"
        "T f(int) const { return 0; } T f(char *); }; }",
        "",
        "$n::B<int>(1).f(1);",
    ),
    "friend that is defined later": (
        "template <class T> struct $B { template <class U> friend int operator-($B<U>, int); };\n"
        "template <class U> int operator-($B<U>, int) { return 0; }",
        "",
        "$B<int>() - 1;",
    ),
    "vtable without a key function": ("struct $S { virtual int f() { return 0; } };", "", "$S s;"),
    "macro's accessor": (
        "#define $GET(n) int n() { return 0; }\nstruct $S { $GET(f) };",
        "",
        "$S().f();",
    ),
}
