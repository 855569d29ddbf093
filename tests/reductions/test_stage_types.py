"""A stack checks the types of its labels and its predictions, and any stack that fits works."""

from pathlib import Path

import numpy as np
import pytest
from shell import run, sh_json

import reductions_cli
from reductions_cli.errors import UsageError
from reductions_cli.reductions import grammar
from reductions_cli.reductions.base import Reduction
from reductions_cli.reductions.options import SEED
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import PREDICTION_FOR, PredictionType, Problem
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.reductions.stack import Stack, StageRequest


class Reversed(Reduction):
    """A stage from many classes to many classes, which numbers them backwards."""

    name = "reversed"
    takes = (Problem.MULTICLASS,)
    makes = Problem.MULTICLASS
    needs = PredictionType.CLASS_PROBABILITIES
    gives = PredictionType.CLASS_PROBABILITIES
    options = (SEED,)
    shape = (2,)

    def encode(self, labels, branch):
        return labels.relabel(len(self.context.classes) - 1 - labels.target, labels.weight)

    def decode(self, predictions, node):
        return predictions.mean(axis=1)[:, ::-1]

    def bound(self, labels, regrets, node):
        return float(regrets.mean())

    def describe(self, node, branch):
        return f"copy {branch}"


@pytest.fixture
def with_reversed(monkeypatch):
    places = type(REDUCTIONS).__getitem__
    monkeypatch.setattr(
        type(REDUCTIONS),
        "__getitem__",
        lambda registry, name: Reversed if name == "reversed" else places(registry, name),
    )
    monkeypatch.setitem(grammar.STAGES, "reversed", ("reversed",))


def stack_of(problem, *stages):
    stack = Stack(ProblemSpec(problem, ("a", "b", "c")))
    for name, settings in stages:
        stack = stack.with_stage(StageRequest(name, settings))
    return stack


def rows(count):
    rng = np.random.default_rng(0)
    x = rng.normal(size=count)
    labels = np.digitize(x + rng.normal(size=count), [-0.5, 0.8])
    return [{"x": a, "y": "abc"[b]} for a, b in zip(x.tolist(), labels.tolist(), strict=True)]


def test_a_stage_from_classes_to_classes_gets_probabilities_unrounded(with_reversed):
    data = rows(300)
    plain = reductions_cli.train(data, label="y", stack="oaa --soft", learner="liblinear")
    model = reductions_cli.train(
        data, label="y", stack="reversed | oaa --soft", learner="liblinear"
    )
    scores = model.predict(data, scores=True)
    assert len(np.unique(scores)) > 100
    assert scores == pytest.approx(plain.predict(data, scores=True), abs=0.01)


@pytest.mark.parametrize("below", ["oaa --soft", "oaa | probe --grid 3"])
def test_a_stage_from_classes_to_classes_is_stored_and_audited(with_reversed, below):
    Path("rows.vw").write_text("".join(f"{row['y']} |f x:{row['x']}\n" for row in rows(200)))
    run(f"train rows.vw --stack 'reversed | {below}' --learner default:linear -o m")
    found = sh_json("reductions audit m rows.vw --json")
    assert found["holds"] and 0.2 < found["regret"] < 0.5
    assert found["stages"][1]["regret"] == pytest.approx(found["regret"], abs=0.05)


@pytest.mark.parametrize(
    ("below", "message"),
    [
        ("ecoc", "`reversed` needs class probabilities, but `ecoc` gives class scores"),
        ("shortlist", "`shortlist` can only come first"),
        ("probe", "`probe` takes a probability problem, but `reversed` makes a multiclass one"),
    ],
)
def test_a_stack_that_does_not_fit_is_refused(with_reversed, below, message):
    with pytest.raises(UsageError, match=message):
        reductions_cli.train(rows(30), label="y", stack=f"reversed | {below}")


@pytest.mark.parametrize("name", REDUCTIONS)
def test_every_stage_gives_what_its_problems_need(name):
    for problem in REDUCTIONS[name].takes:
        (stage,) = stack_of(problem, (name, {})).every_stage
        assert stage.gives.serves_as(PREDICTION_FOR[problem])
