"""Each example's Makefile, on a little data, and the way its results reach the docs."""

import re
import shutil
from pathlib import Path

import pytest
import yaml
from fonts import one_font_cache  # noqa: F401
from shell import ROOT, SAMPLES, sh, sh_json

from reductions_cli.limits import Limits
from reductions_cli.selection.experiment_file import read_experiment
from reductions_cli.selection.trials import plan


def copy(example):
    shutil.copytree(ROOT / "examples" / example, example, ignore=shutil.ignore_patterns("build"))
    shutil.copy(ROOT / "examples" / "sample.awk", ".")


def make(example, settings):
    """Build in parallel, after which nothing is left to do."""
    command = f"env -u MAKEFLAGS make -C {example} DATA={SAMPLES} {settings}"
    sh(f"{command} -j 2")
    sh(f"{command} --question")
    return command


def table(path):
    heads, _, *rows = (
        line.strip("| ").split(" | ") for line in Path(path).read_text().splitlines()
    )
    return [dict(zip(heads, row, strict=True)) for row in rows if len(row) == len(heads)]


def number(cell):
    return float(cell.split()[0])


@pytest.mark.slow
def test_the_charity_gains_by_costing():
    copy("charity")
    Path("charity/data").mkdir()
    for name in ("bank.train.vw.gz", "bank.test.vw.gz"):
        sh(f"gzip -cd {SAMPLES}/{name} | sed -n 1,2000p | gzip > charity/data/{name}")
    path = Path("charity/charity.yaml")
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"learners": ["liblinear"]}))
    make("charity", "DATA=data")
    losses = {row["data"]: number(row["loss"]) for row in table("charity/build/charity.md")}
    assert losses["costing"] < min(losses["plain"], losses["resampled"])
    assert Path("charity/build/charity.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_doctor_gets_better_probabilities_from_probing_than_from_the_margin():
    copy("doctor")
    make("doctor", "FOLDS=1 METHODS='margin probing' PROBING='probe --grid 5 | costing --rounds 2'")
    errors = {
        row["method"]: number(row["squared error"]) for row in table("doctor/build/doctor.md")
    }
    assert errors["probing"] < errors["margin"]


@pytest.mark.slow
def test_the_policy_improves_as_it_acts_logs_and_retrains():
    copy("bandit-loop")
    make("bandit-loop", "DAYS=3 VISITS=200 EPSILON=0.5 LEARNER=default:linear")
    days = Path("bandit-loop/build/loop.txt").read_text().splitlines()[-3:]
    assert [day.split()[:2] for day in days] == [["1", "200"], ["2", "200"], ["3", "200"]]
    images = f"reductions convert {SAMPLES}/satellite.test.vw.gz --to csv"
    sh(f"{images} > images.csv")
    evaluate = "reductions eval --predictions - images.csv --label label --json"
    first, last = (
        sh_json(f"predict bandit-loop/build/{day}.model images.csv | {evaluate}")["loss"]
        for day in (0, 2)
    )
    assert last < first - 0.02 < 5 / 6 - 0.3  # at random, five guesses in six are wrong


def test_ecoc_is_inconsistent_where_pecoc_is_not():
    copy("codes")
    make("codes", "TABLES=inconsistent ROWS=500")
    ecoc, pecoc = (number(row["loss"]) for row in table("codes/build/inconsistent.md"))
    assert (ecoc, pecoc) == (pytest.approx(2 / 3, abs=0.015), 0.6)


def test_the_open_questions_are_answered_from_measurements():
    copy("open-questions")
    path = Path("open-questions/secoc.yaml")
    spec = yaml.safe_load(path.read_text())
    path.write_text(
        yaml.safe_dump(spec | {"data": spec["data"][:1], "stacks": spec["stacks"][-1:]})
    )
    make("open-questions", "ROWS=200 TABLES=secoc COSTED=satellite")
    (row,) = table("open-questions/build/secoc.md")
    blind = Path("open-questions/build/cost-blind.txt").read_text().removeprefix("satellite-costs:")
    assert max(number(row["loss"]), number(blind)) < number(row["constant"])


NOT_EXPERIMENTS = ("ordinal.yaml", "learner.yaml")  # a stage file, and learner files
EXPERIMENTS = [
    path for path in sorted(ROOT.glob("examples/*/*.yaml")) if path.name not in NOT_EXPERIMENTS
]


@pytest.mark.parametrize("path", EXPERIMENTS, ids=lambda path: path.stem)
def test_every_stack_and_learner_of_the_examples_fits_its_data(path):
    Path("build").mkdir()
    for name in set(re.findall(r"build/(\S+?\.vw)", path.read_text())):
        if name in ("plain.vw", "resampled.vw"):
            Path("build", name).write_text("1 |a\n-1 |a\n")
        else:
            sh(f"gzip -cd {SAMPLES}/{name}.gz | sed -n '1~50p' > build/{name}")
    shutil.copy(path, "e.yaml")
    assert len(plan(read_experiment("e.yaml"), Limits())) > 1


def test_results_are_copied_into_a_page():
    copy("reports")
    sh("mkdir data docs")
    for part in ("train", "test"):
        name = f"satellite.{part}.vw.gz"
        sh(f"gzip -cd {SAMPLES}/{name} | sed -n '1~20p' | gzip > data/{name}")
    make("reports", "DATA=../data LEARNER=liblinear REPORTS=satellite.audit PLOTS=")
    block = "<!-- from reports/build/satellite.audit.{} -->\n{}\n<!-- end -->\n"
    Path("docs/page.md").write_text(block.format("txt", "stale") + block.format("png", "![a](b)"))
    sh(f"python3 {ROOT}/examples/publish.py docs/page.md")
    page = Path("docs/page.md").read_text()
    assert re.search(r"```text\nstack +ecoc\n.*```\n<!-- end -->.*!\[a\]\(b\)", page, re.DOTALL)
    assert "stale" not in page
    assert Path("docs/images/satellite.audit.png").read_bytes().startswith(b"\x89PNG")


def test_every_picture_in_the_docs_is_one_that_the_experiments_rebuild():
    pages = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    rebuilt = set(re.findall(r"<!-- from examples/\S+/([^/]+\.png) -->", pages))
    assert rebuilt == {path.name for path in ROOT.glob("docs/**/images/*")}


@pytest.mark.parametrize(
    "path",
    [ROOT / "Makefile", *sorted(ROOT.glob("examples/*/Makefile"))],
    ids=lambda path: path.parent.name if "examples" in path.parts else "top",
)
def test_no_makefile_needs_a_newer_make_than_macos_has(path):
    """GNU make 3.81 misreads or ignores each of these."""
    assert not re.findall(
        r"&:|::=|^\w+ *!=|\.SHELLFLAGS|\.ONESHELL", path.read_text(), re.MULTILINE
    )
