"""The patterns of a version script, tried on names."""

import pytest

from symtool.cxx import names
from symtool.cxx.demangle import Demangler
from symtool.model.build import Export
from symtool.reconciler.interface import classify, hiding
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.interface.hiding import Names, Pattern

demangled = Demangler()


@pytest.mark.parametrize(
    ("symbol", "export", "tag", "declared", "can_go"),
    [
        ("_Z1fv", "FUNC WEAK", "templinst", None, True),
        ("_Z1fv", "FUNC WEAK", "inline", "inline", False),
        ("_Z1fv", "FUNC GLOBAL", "", None, False),
        ("count", "OBJECT WEAK", "private", "private", True),
        ("_ZN1S1nE", "OBJECT GLOBAL", "private", "private", True),
        ("_ZN1S1nE", "OBJECT UNIQUE", "private", "private", False),
        ("_ZN1S1nE", "OBJECT GLOBAL", "lambda", None, False),
        # LTO makes these global.
        ("_ZTI1S", "OBJECT GLOBAL", "private", "private", False),
        ("_ZZ1fvE1n", "OBJECT GLOBAL", "private", "private", False),
        ("_ZN1BIiE1nE", "OBJECT GLOBAL", "private", "private", False),
    ],
)
def test_what_can_go(symbol, export, tag, declared, can_go):
    judgement = Judgement("incidental", tag=tag, declared=declared)
    entity = names.entity(demangled(symbol))
    assert hiding.can_go(symbol, Export(*export.split(), 0), entity, judgement) == can_go


def test_of_the_names_with_a_hash_only_rusts_can_go():
    def can_go(symbol):
        judgement = classify.judge(f"{symbol}@Base", symbol, "libdemo.so.1")
        return hiding.can_go(symbol, Export("FUNC", "GLOBAL", 0), names.entity(symbol), judgement)

    assert can_go("_ZN4core3fmt5write17h0123456789abcdefE")
    assert not can_go("__hip_cuid_3fa85f6457174562")


@pytest.mark.parametrize(
    ("going", "staying", "patterns"),
    [
        ("ab_a ab_b ab_c", "", "ab_*"),
        ("ab_a ab_b", "", "ab_a ab_b"),
        ("ab_a ab_b ab_c", "ab_d", "ab_a ab_b ab_c"),
        ("a-b2_a a-b2_b a-b2_c", "", "a-b2_a a-b2_b a-b2_c"),
        ("äbc_a äbc_b äbc_c", "", "äbc_a äbc_b äbc_c"),
        ("_ZN1a1fEv _ZN1a1gEv", "_ZN1b1fEv", "_ZN1a*"),
        ("_ZN1a1fEi", "_ZN1a1gEv", "_ZN1a1f*"),
        ("_ZN1a1fEi", "_ZN1a1fEv", "_ZN1a1fEi"),
        ("_Z1f1S", "_Z1f1T", "_Z1f1S"),
        ("_ZN1aC2E1S", "_ZN1aC1Ev", "_ZN1aC2E1S"),
        ("_ZNSt1a1fEv", "_ZNSt1b1fEv", "_ZNSt1a*"),
        ("_ZNSaIcE1fEv", "_ZNSaIcE1gEv", "_ZNSaIcE1fEv"),
        ("_ZN1BIiE1fEv", "_ZN1BIiE1gEv", "_ZN1BIiE1fEv"),
        ("_ZN2ä1fEv", "", "_ZN2ä1fEv"),
        ("_ZTV1S", "", "_ZTV*"),
        ("_ZZ1fvE1n", "", "_ZZ*"),
        ("_ZThn8_N1a1fEv", "_ZThn8_N1b1fEv", "_ZTh*_N1a*"),
    ],
)
def test_the_widest_patterns_that_spare_the_rest(going, staying, patterns):
    paths = {name: names.entity(demangled(name)).path for name in going.split()}
    chosen = hiding.cover(paths, Names(staying.split()))
    assert [pattern.text for pattern in chosen] == patterns.split()


@pytest.mark.parametrize(
    ("name", "path"),
    [("_ZNSt1a1fEv", "std"), ("_ZNSaIcE1fEv", "std::allocator"), ("_ZN2St1fEv", "St")],
)
def test_a_pattern_knows_its_scope(name, path):
    (pattern,) = hiding.cover({name: names.entity(demangled(name)).path}, Names(()))
    assert "::".join(pattern.path) == path


def test_a_pattern_that_is_not_allowed_gives_way_to_a_narrower_one():
    chosen = hiding.cover({"_ZN1a1fEv": ("a", "f")}, Names(()), lambda _, p: len(p.path) == 2)
    assert [pattern.text for pattern in chosen] == ["_ZN1a1f*"]


def test_a_plain_name_matches_only_itself():
    assert hiding.matched([Pattern("a?", is_glob=False)], Names(["a?", "a?b", "ab"])) == {"a?"}
    assert hiding.matched([Pattern("a[b]", is_glob=False)], Names(["a[b]", "ab"])) == {"a[b]"}
    assert hiding.matched([Pattern("a*b", is_glob=False)], Names(["a", "a*b"])) == {"a*b"}


@pytest.mark.parametrize(
    ("name", "is_32_bit", "glob"),
    [
        ("_Z4callmi", False, "_Z4call[jmy]i"),
        ("_Z4calljx", True, "_Z4call[jm][lx]"),
        ("_ZThn8_N1a1fEv", False, "_ZTh*_N1a1fEv"),
        ("_Z1fcP13__va_list_tagS0_", False, "_Z1fc*"),
        ("_Z4callPKc", False, None),
        ("small", False, None),
        ("_Z2äm", False, None),
    ],
)
def test_a_name_on_other_architectures(name, is_32_bit, glob):
    exact = Pattern(name, is_glob=False)
    assert hiding.portable(exact, demangled(name), is_32_bit) == (Pattern(glob) if glob else exact)
