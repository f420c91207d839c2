"""New entries are written as their neighbours are."""

import pytest
from support import HEADER, assert_passes, changes, functions, read, symtool, write

PRIVATE = f"{HEADER}| demo-abi-1\n"


def updated(text, tree, *options, status=0):
    """The file after update, and the report."""
    write("symbols", text)
    result = symtool("update", "-f", "symbols", tree, *options)
    assert result.status == status, result.err
    if not status:
        assert_passes("symbols", tree)
    return read("symbols"), result.out


class TestNeighbours:
    def test_dependency_id_of_the_version_node(self, shop):
        script = "PUB { global: open1; open2; }; PRIV_API { global: *; };"
        tree = shop.build(functions("open1", "open2", "p", "q", "r"), versions=script)
        before = f"{PRIVATE} PRIV_API@PRIV_API 1.0 1\n PUB@PUB 1.0\n open1@PUB 1.0\n"
        text, report = updated(f"{before} p@PRIV_API 1.0 1\n q@PRIV_API 1.0 1\n", tree)
        assert " open2@PUB 1.2\n" in text
        assert " r@PRIV_API 1.2 1\n" in text
        assert "takes the dependency id 1, as the 3 entries of PRIV_API do" in report

    def test_tags_of_the_class(self, shop):
        names = ("_ZN4Impl1aEv", "_ZN4Impl1bEv", "_ZN4Impl1cEv", "_ZN4Open1aEv")
        lines = "".join(f" (optional=inner){name}@Base 1.0\n" for name in names[:2])
        text, report = updated(HEADER + lines, shop.build(functions(*names)))
        assert text.endswith(f" (optional=inner){names[2]}@Base 1.2\n {names[3]}@Base 1.2\n")
        assert "takes (optional=inner), as the 2 entries of Impl::* do" in report

    def test_tags_of_the_family_in_earlier_version_nodes(self, shop):
        script = "V_1 { global: udev_a; udev_b; }; V_2 { global: *; };"
        tree = shop.build(functions("udev_a", "udev_b", "udev_c"), versions=script)
        lines = " (arch=linux-any)udev_a@V_1 1.0\n (arch=linux-any)udev_b@V_1 1.0\n"
        text, _ = updated(f"{HEADER} V_1@V_1 1.0\n{lines}", tree)
        assert " V_2@V_2 1.2\n" in text
        assert text.endswith(" (arch=linux-any)udev_c@V_2 1.2\n")

    def test_disagreement_is_reported_and_not_followed(self, shop):
        tree = shop.build(functions("x_a", "x_b", "x_c", "x_d"))
        lines = " (optional)x_a@Base 1.0 1\n (optional)x_b@Base 1.0\n x_c@Base 1.0\n"
        text, report = updated(PRIVATE + lines, tree)
        assert text.endswith(" x_d@Base 1.2\n")
        assert "entries of x_* disagree on the dependency id (1 or none) and (optional)" in report

    def test_one_neighbour_is_no_habit(self, shop):
        tree = shop.build(functions("x_a", "x_b"))
        assert updated(f"{HEADER} (optional)x_a@Base 1.0\n", tree)[0].endswith(" x_b@Base 1.2\n")

    def test_build_knows_better_than_an_architecture_tag(self, shop):
        lines = " (arch=i386)x_a@Base 1.0\n (arch=i386)x_b@Base 1.0\n"
        assert updated(HEADER + lines, shop.build(functions("x_c")))[0].endswith(" x_c@Base 1.2\n")

    def test_symbol_that_a_user_imports_stays_required(self, shop):
        tree = shop.build(functions("x_a", "x_b", "x_c"))
        user = shop.program("int x_c(void); int main(void) { return x_c(); }", tree.library)
        lines = " (optional)x_a@Base 1.0\n (optional)x_b@Base 1.0\n"
        assert updated(HEADER + lines, tree, "--used-by", user)[0].endswith(" x_c@Base 1.2\n")

    def test_spelling_of_the_class(self, shop):
        names = [f"_ZN1{scope}1{member}Ev" for scope in "AB" for member in "abcd"]
        lines = "".join(f" {name}@Base 1.0\n" for name in names[:3])
        lines += ' (c++)"B::a()@Base" 1.0\n (c++)"B::b()@Base" 1.0\n'
        text, _ = updated(HEADER + lines, shop.build(functions(*names)))
        assert " _ZN1A1dEv@Base 1.2\n" in text
        assert ' (c++)"B::d()@Base" 1.2\n' in text

    def test_spelling_of_thunks(self, shop):
        names = [f"{start}N1A1{member}Ev" for start in ("_Z", "_ZThn8_") for member in "abc"]
        lines = "".join(f" {name}@Base 1.0\n" for name in names[:3])
        lines += "".join(f' (c++)"non-virtual thunk to A::{m}()@Base" 1.0\n' for m in "ab")
        text, _ = updated(HEADER + lines, shop.build(functions(*names)))
        assert text.endswith(' (c++)"non-virtual thunk to A::c()@Base" 1.2\n')


class TestVersionNodes:
    @pytest.fixture
    def tree(self, shop):
        script = "DEMO_1.0 { global: demo_open; }; DEMO_PRIVATE_1.2 { global: *; };"
        return shop.build(functions("demo_open", "_one", "_two", "_three"), versions=script)

    @pytest.mark.parametrize(
        "line", [" (symver|optional)DEMO_PRIVATE_{0} {0}", " *@DEMO_PRIVATE_{0} {0}"]
    )
    def test_line_of_a_private_node_moves(self, tree, line):
        start = f"{HEADER} (symver)DEMO_1.0 1.0\n# Inner.\n"
        text, report = updated(f"{start}{line.format('1.1')}\n", tree)
        assert text == f"{start}{line.format('1.2')}\n"
        assert "_one" not in report

    def test_required_line_moves_only_with_consent(self, tree):
        start = f"{PRIVATE} (symver)DEMO_1.0 1.0\n"
        old, new = (f" (symver)DEMO_PRIVATE_{number} {number} 1\n" for number in ("1.1", "1.2"))
        assert updated(start + old, tree, status=1)[0] == start + old + new
        assert updated(start + old, tree, "--accept-removals")[0] == start + new

    def test_listed_lines_move_with_their_tags(self, tree):
        def listing(number):
            lines = (f" DEMO_PRIVATE_{number}", " (optional)_neon", " (optional)_one", " (x)_two")
            return "".join(f"{line}@DEMO_PRIVATE_{number} {number}\n" for line in lines)

        start = f"{HEADER} (symver)DEMO_1.0 1.0\n"
        text, _ = updated(start + listing("1.1"), tree, "--accept-removals")
        assert text.replace(" _three@DEMO_PRIVATE_1.2 1.2\n", "") == start + listing("1.2")

    def test_new_public_node_gets_one_line(self, shop):
        script = "DEMO_1.0 { global: a; }; DEMO_1.2 { global: *; } DEMO_1.0;"
        before = f"{HEADER} (symver)DEMO_1.0 1.0\n"
        text, _ = updated(before, shop.build(functions("a", "b", "c"), versions=script))
        assert text == f"{before} (symver)DEMO_1.2 1.2\n"

    def test_public_node_that_is_renamed_is_a_loss(self, shop):
        tree = shop.build(functions("a"), versions="DEMO_1.2 { global: *; };")
        write("symbols", f"{HEADER} (symver)DEMO_1.0 1.0\n")
        status, found = changes("update", "-f", "symbols", tree)
        assert (status, found["removed", "DEMO_1.0"]["blocked"]) == (1, True)


@pytest.mark.parametrize("tag", ["arch=linux-any", "arch=!hurd-any !m68k"])
def test_lost_line_for_nearly_every_port_is_retired_on_all(shop, tag):
    before = f"{HEADER} a@Base 1.0\n"
    options = ("--accept-removals", "--prune")
    text, _ = updated(f"{before} ({tag})gone@Base 1.0\n", shop.build(functions("a")), *options)
    assert text == before
