"""AdaBoost, on real weak learners."""

import json
from pathlib import Path

import numpy as np
import pytest
from fitting import Fitted, rows, write
from known import outcomes
from shell import run, sh

from reductions_cli.formats.model_file import load_model
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest

STUMP = "lightgbm num_iterations=1 num_leaves=2 learning_rate=1 extra_trees=false"
POINTS = np.random.default_rng(0).normal(size=(400, 2))
RING = rows(np.where(np.hypot(*POINTS.T) > 1.2, 1, -1), POINTS)


def boosted(labels, answers):
    """The stage, after rounds that gave these answers."""
    stack = Stack(ProblemSpec(Problem.BINARY, ("a", "b")))
    (stage,) = stack.with_stage(StageRequest("boost", {"rounds": 4})).stages
    for branch, said in enumerate(np.array(answers, float)):
        stage.observe(labels, range(branch + 1), lambda _, at, said=said: said[at], 0)
    return stage


def test_a_round_puts_half_the_weight_on_the_last_ones_mistakes():
    labels = outcomes([True, True, False, False], [1, 1, 1, 1])
    stage = boosted(labels, [[1, 1, 0, 1], [0, 1, 0, 0]])
    assert stage.encode(labels, 1).weight == pytest.approx([1 / 3, 1 / 3, 1 / 3, 1])
    assert stage.errors == [pytest.approx([1 / 4, 1 / 6])]
    assert stage.votes(0) == pytest.approx(np.log([3, 5]) / 2)


@pytest.mark.parametrize(
    ("second", "answer"), [([1, 1, 0, 0], [1, 1, 0, 0]), ([1, 1, 0, 1], [1, 1, 0, 1])]
)
def test_it_stops_at_a_round_that_is_perfect_or_no_better_than_chance(second, answer):
    labels, answers = outcomes([True, True, False, False], [1, 1, 1, 1]), [[1, 1, 0, 1], second]
    stage = boosted(labels, [*answers, [0, 0, 1, 1]])
    assert len(stage.encode(labels, 2)) == len(stage.encode(labels, 3)) == 0
    assert stage.decode(np.array(answers * 2).T, 0).round().tolist() == answer


def test_stumps_learn_a_ring_within_the_bound_on_training_error():
    fitted = Fitted(RING, STUMP, "boost --rounds 40")
    (stage,) = load_model("fitted.model").stack.stages
    assert fitted.loss(RING) == pytest.approx(stage.training_errors[0][-1])
    assert stage.training_errors[0][-1] < 0.05 < 0.25 < stage.training_errors[0][0]
    assert (stage.training_errors[0] <= stage.training_bounds(0)).all()


@pytest.mark.parametrize("above", ["oaa", "ecoc", "pairs", "filter-tree"])
def test_it_stands_under_other_stages(above):
    lines = rows(np.digitize(np.hypot(*POINTS.T), [0.9, 1.5]), POINTS)
    weak, strong = (Fitted(lines, STUMP, f"{above} | boost --rounds {n}") for n in (1, 25))
    assert strong.loss(lines) < 0.6 * weak.loss(lines)


def test_a_learner_without_weights_gets_costing_beneath_it():
    assert Fitted(RING, "liblinear", "boost --rounds 2").stack == "boost --rounds 2 | costing"


def test_a_pipe_gives_the_same_model_and_it_is_no_filter():
    write("data.vw", rows(np.digitize(POINTS.sum(axis=1), [-1, 1]), POINTS))
    learner = "--learner lightgbm --learner-args 'num_iterations=1 num_leaves=2'"
    sh(f"reduce oaa data.vw | reductions train --stack 'boost --rounds 5' {learner} -o piped")
    run(f"train data.vw --stack 'oaa | boost --rounds 5' {learner} -o whole")
    assert sh("predict piped data.vw --scores").out == sh("predict whole data.vw --scores").out
    write("data.vw", RING)
    assert "--stack" in sh("reduce boost data.vw", status=2).err


@pytest.mark.slow
def test_audit_draws_the_bound_round_by_round():
    error = Fitted(RING, STUMP, "boost --rounds 12").loss(RING)
    found = json.loads(run("audit fitted.model train.vw --json"))
    curve = found["boosting"]
    assert found["holds"] and [each["round"] for each in curve] == list(range(1, 13))
    assert curve[-1]["training_error"] == pytest.approx(error)
    factors = [2 * np.sqrt(e * (1 - e)) for e in (each["weighted_error"] for each in curve)]
    assert [each["bound"] for each in curve] == pytest.approx(np.cumprod(factors))
    assert "training error" in run("audit fitted.model train.vw --plot audit.svg")
    assert "round by round" in Path("audit.svg").read_text()
