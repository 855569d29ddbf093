"""`reductions learners check` names what is wrong with a learner file."""

import os
import sys
from pathlib import Path

import pytest
import toy
import yaml
from shell import FORMATS, sh, sh_json

EXAMPLES = sorted(FORMATS.glob("examples/*.learner.yaml"))
# A whole learner on csv, where the third column is the feature that matters.
PROGRAM = """
import random, sys
rows = [[float(cell) for cell in line.split(",")] for line in sys.stdin]
if sys.argv[1] == "train":
    weights = [float(line) for line in open(sys.argv[2])] if sys.argv[2:] else [1] * len(rows)
    print(sum({weight} * row[2] * (2 * row[0] - 1) for w, row in zip(weights, rows)), rows[0][0])
else:
    slope, first = map(float, open(sys.argv[2]).read().split())
    for row in rows[{skip}:]:
        score = slope * row[2]
        print({answer})
"""


def write_learner(answer="score", output="score", weight="w", skip=0):
    Path("program.py").write_text(PROGRAM.format(answer=answer, weight=weight, skip=skip))
    start = [sys.executable, "-S", "{here}/program.py"]
    spec = {"version": 1, "name": "mine", "format": "csv", "labels": [0, 1], "output": output}
    spec |= {"weights": "file", "train": [*start, "train", "{weights}"]}
    Path("mine.yaml").write_text(yaml.safe_dump(spec | {"predict": [*start, "-", "{model}"]}))


def test_a_sound_learner_passes_with_its_weights_in_a_file():
    write_learner()
    rows = sh("reductions learners check mine.yaml").out.splitlines()
    assert rows[-1].split()[:2] == ["weights", "ok"]


@pytest.mark.parametrize(
    ("fault", "check", "said"),
    [
        ({"answer": "-score"}, "learns", "labels are swapped"),
        ({"answer": "0.6 if score > 0 else 0.4"}, "learns", "output: probability"),
        ({"answer": "-1"}, "learns", "always says no"),
        ({"answer": "row[1]"}, "learns", "does not learn"),
        ({"weight": "1"}, "weights", "declared but ignored"),
        ({"answer": "score + random.gauss(0, 50)"}, "repeats", "do not repeat"),
        ({"answer": "row[2]"}, "label order", "opposite problem"),
    ],
)
def test_each_fault_fails_its_own_check_and_no_other(fault, check, said):
    write_learner(**fault)
    report = sh_json("reductions learners check mine.yaml --json", status=1)
    failed = {each["check"]: each["detail"] for each in report["checks"] if not each["passed"]}
    assert list(failed) == [check]
    assert said in failed[check]


@pytest.mark.parametrize(
    ("fault", "said"),
    [({"skip": 1}, "31 predictions for 32 examples"), ({"output": "probability"}, "output: score")],
)
def test_answers_that_cannot_be_read_end_the_check_with_the_cause(fault, said):
    write_learner(**fault)
    assert said in sh("reductions learners check mine.yaml", status=1).err


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_specifications_examples_pass(example):
    assert sh_json(f"reductions learners check '{example}' --json")["passed"]


def test_the_users_own_learners_are_listed_even_beside_a_broken_one():
    folder = Path(os.environ["XDG_CONFIG_HOME"], "reductions", "learners")
    folder.mkdir(parents=True)
    (folder / "my-svm.yaml").write_text((FORMATS / "examples/svm.learner.yaml").read_text())
    toy.write_learner(folder / "broken.yaml", format="xml")
    listed = sh("reductions learners")
    assert listed.out.splitlines()[-1].split() == ["my-svm", "yes"]
    assert "broken.yaml:1: `format`" in listed.err
