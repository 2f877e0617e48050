"""The docs' links lead somewhere, and their commands and options exist."""

import re
import shlex

import click
import pytest

from irtstudy.cli import main
from tests.studies import ROOT

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(page, program):
    """Those on a line of their own, and those in running text."""
    text = page.read_text("utf-8")
    blocks = "\n".join(re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL))
    found = re.findall(rf"(?m)^(?:\$ )?{program} (.*)", blocks)
    found += re.findall(rf"`{program}\s([^`]+)`", text)
    return [shlex.split(command, comments=True) for command in found]


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert not [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme]


@each_page
def test_commands_and_their_options_exist(page):
    for name, *words in commands(page, "irtstudy"):
        if name == "--help":
            continue
        command = main.get_command(click.Context(main), name)
        assert command, name
        known = {option for parameter in command.params for option in parameter.opts}
        if name != "run":  # it passes other options on to Snakemake
            assert {word for word in words if word.startswith("--")} <= known, (name, words)
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"))
    assert {target for target, *_ in commands(page, "make")} <= set(targets)
