"""The ids of findings, which users store in debian/symtool.toml."""

import pytest
from releases import causes_in, releases
from support import run, source_package, symtool, write

C = (
    """
    struct grown { int id; {{|long when;}} unsigned short tag; char name[2][3]; };
    typedef struct { union { int i; float f; } u; void (*run)(int); {{|int more;}} } nameless;
    struct bits { unsigned x : 2, y : {{4|2}}; };
    struct {{|__attribute__((aligned(16)))}} aligned { int x[4]; };
    enum mode { READ, {{|APPEND,}} WRITE };
    enum extended { ONE{{|, TWO}} };
    enum { RED, {{|GREEN,}} BLUE };
    typedef {{int|long}} number;
    typedef {{int|double}} (*hook)(const char *);
    extern {{int|float}} level;
    extern int table[{{2|4}}];
    int take(struct grown *, nameless *, struct bits *, struct aligned *, number, hook);
    int choose(enum mode, enum extended);
    int scale({{int|double}} by, ...);
    int swap({{int x, int y|int y, int x}});
    {{|__attribute__((ms_abi))}} int call(void);
    """,
    """
    {{int|float}} level = 1; int table[] = {1};
    int take(struct grown *g, nameless *n, struct bits *b, struct aligned *a, number i, hook h) {}
    int choose(enum mode m, enum extended e) { return m == BLUE; }
    int scale({{int|double}} by, ...) {} int swap({{int x, int y|int y, int x}}) {}
    {{|__attribute__((ms_abi))}} int call(void) {}
    """,
)
CXX = (
    """
    namespace n {
    struct A { virtual ~A(); virtual int {{a(); virtual int b|b(); virtual int a}}(); int x; };
    struct B { virtual int c(); long y; };
    class D : public A, public B { int p{{|, q, r}}; public: D(); int c(); virtual int d(); };
    struct Value { long x; {{|~Value() {} }} };
    template <class T> struct box { T {{|z, }}x; };
    struct M { {{float|double}} get(bool) const; };
    long pass(Value, box<int> &, box<char> &);
    }
    """,
    """
    namespace n {
    A::~A() {} int A::a() { return 0; } int A::b() { return 1; } int B::c() { return 2; }
    D::D() {} int D::c() { return 3; } int D::d() { return 4; }
    {{float|double}} M::get(bool) const { return 5; }
    long pass(Value v, box<int> &a, box<char> &b) { return v.x + a.x + b.x; }
    }
    """,
)
MORE = (
    """struct r { {{int a|float b}}; {{int c|unsigned d}}; {{int|unsigned}} e;
        int keep; {{int gone;|}} };
    enum lost { L0{{, L1|}} };
    #define F_A 1
    #define F_B {{2|8}}
    #define F_C 4
    extern int sized[]; {{extern int kind|int kind(void)}};
    {{int|long}} use(struct r *, enum lost, {{int|unsigned}}); {{int old(void);|}}""",
    """int sized[{{2|4}}] = {1}; {{int kind = 1;|int kind(void) {} }}
    {{int old(void) {} int stray_;|}}
    {{int|long}} use(struct r *r, enum lost l, {{int|unsigned}} n) {}""",
)
# What release 93146cd printed for them.
SECOND_IDS = {
    C: "3c39fd49f413 4b69d492a18f 62c40ee164f4 837938242eb0 93533b2b91ec a70ba47eb83e ac05b0fffc36 "
    "b0953d22fe64 b86ed4282be7 c0d199ec43a9 c3cbc6d2bb86 e0dbf87e7450 fa2b9eaf1690",
    CXX: "12288cf1feb7 223d70999877 36f0176fb49b f1e4799a7677 fbb0a2f03b38",
    MORE: "0ff62a5b29b0 22a1bcafafae 2c9405ce75a3 3ef9ba9810b5 43596b0eb6d2 5490c1c52836 "
    "86c57a24cf5a",
}
# What release 1f1050a printed for them, given debug information and headers.
FORMER_IDS = {
    C: "9b1fac148349 565126cd0959 249a0577e8bc fbc35034e204 ba89ac9c33d5 282a02c44c18 638f7f71c4ee "
    "ee819e65d481 0131860b3b68 fa1e251e0e15 69959648a0c0 aef01f4eff12 13f14be0e622",
    CXX: "879f3eb553e5 8d907faea4f9 49e4a352d95f 666102ddecff 3cd462aac290",
}


def accept(ids, reason="Checked."):
    source_package("libdemo1")
    table = '[[accept]]\nlibrary = "libdemo.so.1"\nid = "{}"\nreason = "{}"\n'
    write("debian/symtool.toml", "".join(table.format(key, reason.format(key)) for key in ids))


@pytest.mark.parametrize("flag", ["-g", "-s"], ids=["both sources", "headers alone"])
@pytest.mark.parametrize("texts", [C, CXX], ids=["C", "C++"])
def test_former_ids_accept_what_they_accepted(shop, texts, flag):
    ids = FORMER_IDS[texts].split()
    accept(ids)
    causes = causes_in(*releases(shop, *texts, cxx=texts is CXX, flags=(flag,)))
    assert [c["accepted"] for c in causes if c["effect"] != "extension"] == ["Checked."] * len(ids)


@pytest.mark.parametrize("texts", SECOND_IDS, ids=["C", "C++", "constants and symbols"])
def test_each_id_of_the_last_release_accepts_its_one_finding(shop, texts):
    ids, trees = SECOND_IDS[texts].split(), releases(shop, *texts, cxx=texts is CXX, flags=("-s",))
    accept(ids, reason="{}")
    changes = symtool("diff", "--format", "json", *trees, check=True).json["changes"]
    findings = [finding for change in changes for finding in change["causes"] or [change]]
    reasons = {finding["id"]: finding["accepted"] for finding in findings if finding["accepted"]}
    assert sorted(reasons.values()) == ids


def test_ids_stay_the_same_in_every_release_and_toolchain(shop):
    code = """enum e {{ A, {0} B }}; struct s {{ char *p; {1} x[2]; enum e e; }};
        {1} v; int f(struct s *s, {1} n) {{ return B; }}"""
    old, new = (shop.build(code.format(*p), flags=("-g",)) for p in (("", "int"), ("N,", "long")))
    for former in (
        "5c38f5b4f8c4 6189119c0c45 b79442d88561 de96d74c4660",
        "1be34b3446e8 911e7294f956 a09c5f8e3b9e d48ee158c3fb",
    ):
        accept(former.split())
        ids = sorted(cause["id"] for cause in causes_in(old, new) if cause["accepted"])
        assert " ".join(ids) == "0fe5026ccc46 2f5154993dac a18ceec7362f e4a50faea807"


@pytest.mark.parametrize(("texts", "in_debug_information"), [(C, 9), (CXX, 4)], ids=["C", "C++"])
def test_either_source_gives_the_same_ids(shop, texts, in_debug_information):
    trees = releases(shop, *texts, cxx=texts is CXX)
    libraries = [tree.library for tree in trees]
    both, from_debug = ({cause["id"] for cause in causes_in(*b)} for b in (trees, libraries))
    run("strip", *libraries, check=True)
    assert {cause["id"] for cause in causes_in(*trees)} == both
    assert from_debug <= both and len(from_debug) >= in_debug_information


def test_an_edit_has_one_id_on_all_architectures_where_it_does_the_same(shop):
    header = "struct s { int id; {{|int when;}} int tag; long n; }; int f(struct s *);"
    trees = releases(shop, header, "int f(struct s *s) {}", flags=("-s",))
    assert len(causes_in("--target", "armhf", "--target", "s390x", *trees)) == 1


@pytest.mark.parametrize(
    "later",
    [
        "struct s { char c; int a : 3; int more[2]; }",
        "struct __attribute__((packed)) s { char c; int a; int more[2]; }",
        "struct __attribute__((aligned(16))) s { char c; int a; int more[2]; }",
        "struct s { char c; int a; int more[2]; s(const s &) = delete; }",
    ],
)
def test_an_acceptance_covers_no_later_change(shop, later):
    def causes(new):
        header = "{{struct s { char c; int a; } |" + new + " }}; int f(s);"
        trees = releases(shop, header, "int f(s) { return 0; }", cxx=True, flags=("-s",))
        return causes_in(*trees)

    grown = "struct s { char c; int a; int more[2]; }"
    for accepted in (causes(grown)[0]["id"], "167db3baa4a8"):
        accept([accepted])
        assert [cause["accepted"] for cause in causes(grown)] == ["Checked."]
        assert [cause["accepted"] for cause in causes(later)] == [None]
