"""The manual's examples run, and print what it says."""

import os
import re
import shutil
import sys
from pathlib import Path

import click
import pytest
from support import ROOT, SAMPLES, read, run

from symtool import gensymbols
from symtool.cli import symtool as command_line

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "benchmarks/README.md"]


def as_any_compiler_has_it(output):
    """The manual shows GCC 12's sizes and template instances."""
    if run("g++", "-dumpversion").out.strip() == "12":
        return output
    return re.sub(
        r"\d+ (symbols|bytes|lines|differing|predicted|internal or inline)|symbols:\d+", "", output
    )


def quoted_words(page):
    """Whole words only, so that --predict does not pass for being a part of --no-predict."""
    spans = re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", read(ROOT / "docs" / page)))
    return {word for span in spans for word in span.split()}


def blocks(language):
    for page in PAGES:
        for number, block in enumerate(re.findall(rf"```{language}\n(.*?)```", read(page), re.S)):
            yield pytest.param(block, id=f"{page.name}-{number}")


@pytest.mark.parametrize("code", list(blocks("python")))
def test_python_example(shop, code):
    shop.enter_built_sample("libdemo-1.1")
    expected = re.findall(r"(?m)# prints: (.*)$", code)
    assert run(sys.executable, "-c", code, check=True).out.splitlines() == expected


@pytest.mark.parametrize("session", list(blocks("console")))
def test_console_example(shop, session, monkeypatch):
    """Each session starts in a fresh copy of debian-samples/."""
    os.chdir(shutil.copytree(SAMPLES, "samples"))
    for step in re.split(r"(?m)^\$ ", session)[1:]:
        command, _, expected = step.partition("\n")
        if command.startswith("cd "):
            os.chdir(command[3:])
            continue
        if exported := re.fullmatch(r"export (\w+)=(.*)", command):
            value = run("bash", "-c", f"printf %s {exported[2]}", check=True).out
            monkeypatch.setenv(exported[1], value)
            continue
        result = run("bash", "-c", f"exec 2>&1; {command}")
        if command.startswith("dpkg-buildpackage"):
            # The manual leaves its output out. Only the symbols check may stop it.
            assert not result.status or "dh_makeshlibs: error" in result.out, result.out
            assert list(Path("debian").glob("lib*/usr/lib/*/*.so.*")), result.out
        else:
            assert as_any_compiler_has_it(result.out) == as_any_compiler_has_it(expected)


def test_reference_has_every_command_and_option():
    reference, words = read(ROOT / "docs/commands.md"), quoted_words("commands.md")
    public = {name: c for name, c in command_line.commands.items() if not c.hidden}
    assert set(re.findall(r"(?m)^\| `symtool (\w+)", reference)) == set(public)
    options = [p for c in public.values() for p in c.params if isinstance(p, click.Option)]
    offered = {word for option in options for word in (*option.opts, *option.secondary_opts)}
    assert offered <= words
    drop_in = {word[:2] for word in quoted_words("gensymbols.md")}
    assert {option[:2] for option in gensymbols.OPTIONS} <= drop_in


def test_links_lead_somewhere():
    for page in PAGES:
        targets = re.findall(r"\]\(([^)#:]+)[)#]", read(page))
        assert [target for target in targets if not (page.parent / target).exists()] == []
