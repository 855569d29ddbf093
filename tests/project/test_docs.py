"""Every command that the manual and --help show must work, and print what is shown."""

import doctest
import importlib
import re
import shutil
import textwrap
from pathlib import Path

import click
import pytest
from fonts import one_font_cache  # noqa: F401
from shell import ROOT, SAMPLES, sh
from shown import agrees

from reductions_cli import api, estimators, log
from reductions_cli.commands.main import cli

DOCS = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", *DOCS, *sorted(ROOT.glob("formats/*.md"))]


# Results that are quick to make again, and the target that refreshes each in the manual.
REBUILT = {"reports": "reports", "codes/build/inconsistent.md": "experiments"}


def blocks_in(page):
    """A `sh` block is commands. A `console` block is commands after `$ `, each with its output."""
    return re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def results_shown():
    block = r"^<!-- from examples/(\S+\.(?:txt|md)) -->\n(?:```text\n)?(.*?)(?:```\n)?<!-- end -->"
    for page in PAGES:
        for path, shown in re.findall(block, page.read_text(), re.MULTILINE | re.DOTALL):
            if path.startswith(tuple(REBUILT)):
                yield pytest.param(path, shown, id=Path(path).name)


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


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name != "tutorial.md"))
        for page in filter(blocks_in, PAGES)
    ],
)
def test_a_pages_commands_work_and_print_what_it_shows(page):
    script, shown = ["set -e"], []
    for kind, text in blocks_in(page):
        if kind == "sh":
            script.append(text)
            continue
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, _, output = step.partition("\n")
            script.append(f"{{ {command}\n}} > printed-{len(shown)} 2>&1 || true")
            shown.append(output)
    sh("\n".join(script))
    for number, output in enumerate(shown):
        printed = Path(f"printed-{number}").read_text()
        assert agrees(output, printed), f"{page.name} shows:\n{output}\nbut it prints:\n{printed}"


@pytest.mark.slow
@pytest.mark.parametrize(("path", "shown"), list(results_shown()))
def test_a_report_on_a_page_is_what_its_example_prints_today(path, shown):
    example, _, target = path.partition("/")
    shutil.copytree(Path("examples", example), example, ignore=shutil.ignore_patterns("build"))
    sh(f"env -u MAKEFLAGS make -C {example} DATA={SAMPLES} {target}")
    printed = Path(path).read_text()
    if "| seconds |" in shown:  # the last columns of `compare` start with a time, which varies
        shown = re.sub(r"\| [\d.]+ (\| [\d.]+ \| ok \|)", r"| ... \1", shown)
    refresh = REBUILT.get(example) or REBUILT[path]
    assert agrees(shown, printed), f"Run `make {refresh}` if this is right:\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_output_is_shown_where_these_tests_would_miss_it(page):
    unchecked = r"^```sh\n(?:(?!```).*\n)*```\s*```text|^```text\n\$ "
    assert not re.search(unchecked, page.read_text(), re.MULTILINE), "use a `console` block"


@pytest.mark.parametrize(
    ("printed", "same"),
    [
        ("loss  0.3979 of 1,534 ███\nin /tmp/a", True),
        ("loss 0.3991 of 1,534 ██\nin /b", True),
        ("loss  0.4179 of 1,534 ███\nin /tmp/a", False),
        ("loss  -0.3979 of 1,534 ███\nin /tmp/a", False),
        ("cost  0.3979 of 1,534 ███\nin /tmp/a", False),
        ("loss  0.3979 of 1,534 ███", False),
    ],
)
def test_shown_output_may_differ_only_in_its_last_digits(printed, same):
    assert agrees("loss  0.3979 of 1,534 ███\nin /...", printed) == same


@pytest.mark.slow
@pytest.mark.parametrize("words", list(every_command()))
def test_help_has_an_example_that_works(words):
    example = re.search(r"^  Example:\n((?:    .*\n)+)", sh(f"{words} --help").out, re.MULTILINE)
    assert example and words.split()[-1] in example[1]
    sh("set -e\n" + textwrap.dedent(example[1]))


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", ROOT / "sample_data/README.md"],
    ids=lambda page: page.name,
)
def test_a_pages_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_pages_that_the_source_names_exist():
    source = "".join(path.read_text() for path in (ROOT / "reductions_cli").rglob("*.py"))
    named = set(re.findall(r"(?:docs|formats)/[\w/-]+\.md", source))
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page():
    manual = (ROOT / "README.md").read_text().partition("## Manual")[2]
    assert [page for page in DOCS if f"({page.relative_to(ROOT)})" not in manual] == []


@pytest.mark.parametrize(
    ("term", "page"),
    [
        ("regression", "problems.md"),
        ("missing values", "tables.md"),
        ("prediction interval", "guides/intervals.md"),
        ("conformal", "conformal.md"),
        ("class imbalance", "decisions.md"),
        ("cost-sensitive", "reductions.md"),
        ("calibration", "eval.md"),
        ("uplift", "guides/uplift.md"),
        ("contextual bandit", "bandits.md"),
        ("cross-validation", "tables.md"),
        ("data drift", "drift.md"),
        ("feature importance", "decisions.md"),
        ("embeddings", "embeddings.md"),
    ],
)
def test_a_search_for_a_standard_term_finds_its_page(term, page):
    assert term in (ROOT / "docs" / page).read_text().lower()
    links = re.findall(r"\[([^]]+)\]\(docs/([^)]+)\)", (ROOT / "README.md").read_text())
    assert page in [target for words, target in links if term in words]


def test_the_python_examples_print_what_they_show():
    log.logger.handlers = log.logger.handlers[:1]
    pages = [str(page) for page in PAGES if "```pycon" in page.read_text()]
    on_pages = [doctest.testfile(page, False, optionflags=doctest.ELLIPSIS) for page in pages]
    for results in (*on_pages, doctest.testmod(api), doctest.testmod(estimators)):
        assert results.attempted and not results.failed


ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", ARCHITECTURE)
    folders = [ROOT, *(ROOT / "reductions_cli" / part for part in ("", "io", "learners"))]
    assert named and [n for n in named if not any((f / n).exists() for f in folders)] == []


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("tasks.base", "Task"),
        ("reductions.base", "Reduction"),
        ("tasks.logs", "LogTask"),
        ("decisions.base", "DecisionRule"),
        ("datasets.label_codecs.base", "LabelCodec"),
        ("formats.predictions.codecs", "AnswerCodec"),
        ("datasets.base", "Dataset"),
        ("learners.base", "Learner"),
    ],
)
def test_the_architecture_lists_real_members_and_all_that_a_subclass_needs(module, name):
    base = getattr(importlib.import_module(f"reductions_cli.{module}"), name)
    table = ARCHITECTURE.split(f"| member of `{name}` |")[1].partition("\n\n")[0]
    listed = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|.*?\|", table, re.MULTILINE))))
    declared = {name for each in base.__mro__ for name in vars(each).get("__annotations__", ())}
    public = {member for member in {*dir(base), *declared} if not member.startswith("_")}
    needed = base.__abstractmethods__ if name in ("Dataset", "Learner") else public
    assert needed <= listed <= public
