"""Every command that the manual and --help show must work."""

import re
import textwrap
from pathlib import Path

import click
import pytest
from shell import ROOT, sh

from reductions_cli.commands.main import cli

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("formats/*.md"))]


def commands_in(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def every_command(command=cli, words="reductions"):
    yield words
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from every_command(command.get_command(context, name), f"{words} {name}")


@pytest.fixture(autouse=True)
def like_a_checkout():
    for folder in ("sample_data", "formats", "examples"):
        Path(folder).symlink_to(ROOT / folder)


@pytest.mark.parametrize("page", list(filter(commands_in, PAGES)), ids=lambda page: page.name)
def test_a_pages_commands_work(page):
    sh("set -e\n" + "\n".join(commands_in(page)))


@pytest.mark.parametrize("words", list(every_command()))
def test_help_has_an_example_that_works(words):
    example = re.search(r"^  Example:\n((?:    .*\n)+)", sh(f"{words} --help").out, re.MULTILINE)
    assert example and words.split()[-1] in example[1]
    sh("set -e\n" + textwrap.dedent(example[1]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
