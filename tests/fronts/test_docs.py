"""The manual's examples run, and print what it says."""

import os
import re
import shutil
import sys

import click
import pytest
from support import ROOT, SAMPLES, read, run

from symtool import gensymbols
from symtool.cli import symtool as command_line

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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
def test_console_example(shop, session):
    """Each session starts in a fresh copy of debian-samples/."""
    os.chdir(shutil.copytree(SAMPLES, "samples"))
    for step in re.split(r"(?m)^\$ ", session)[1:]:
        command, _, expected = step.partition("\n")
        if command.startswith("cd "):
            os.chdir(command[3:])
            continue
        output = run("bash", "-c", f"exec 2>&1; {command}").out
        # A build's own output is left out of the manual.
        assert output == expected or (command.startswith("dpkg-buildpackage") and not expected)


def test_reference_has_every_command_and_option():
    reference = read(ROOT / "docs/commands.md")
    for name, command in command_line.commands.items():
        options = (p for p in command.params if isinstance(p, click.Option))
        words = [name, *(word for option in options for word in option.opts)]
        assert command.hidden or [word for word in words if word not in reference] == []
    drop_in = read(ROOT / "docs/gensymbols.md")
    assert all(f"`{option[:2]}" in drop_in for option in gensymbols.OPTIONS)


def test_links_lead_somewhere():
    for page in PAGES:
        targets = re.findall(r"\]\(([^)#:]+)[)#]", read(page))
        assert [target for target in targets if not (page.parent / target).exists()] == []
