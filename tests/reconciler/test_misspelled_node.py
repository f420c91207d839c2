"""(symver)NODE@NODE matches nothing in dpkg, and means (symver)NODE."""

import pytest
from support import HEADER, assert_passes, changes, functions, read, symtool, write

TEXT = f"{HEADER} (symver)V1 1.0\n (symver)V2@V2 1.1\n"


@pytest.mark.parametrize("second", ["V2 { b; };", "V2 { };"])
@pytest.mark.parametrize("is_logged", [False, True])
def test_update_respells_the_line_and_keeps_its_version(shop, second, is_logged):
    tree = shop.build(functions("a", "b"), versions=f"V1 {{ global: a; local: *; }}; {second}")
    assert "alone, V2 [unmatchable-entry]" in symtool("lint", write("symbols", TEXT)).out
    build = shop.log(tree, "symbols") if is_logged else tree
    assert symtool("check", "-f", "symbols", build).status == 1
    symtool("update", "-f", "symbols", build, check=True)
    assert read("symbols") == TEXT.replace("V2@V2", "V2")
    assert_passes("symbols", tree)


def test_node_that_is_gone_is_a_loss(shop):
    tree = shop.build(functions("a"), versions="V1 { global: a; local: *; };")
    status, lost = changes("check", "-f", write("symbols", TEXT), tree)
    assert (status, list(lost)) == (1, [("removed", "V2@V2")])
