"""Each bound, as a seeded property over small known distributions with some answers made wrong."""

import numpy as np
import pytest
from known import (
    answer,
    bound,
    build,
    leaf_problems,
    loss,
    outcomes,
    perfect_answers,
    random_outcomes,
    regret,
    scores,
)

from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.sweep import Grid

PROBE, COSTING = ("probe", {"grid": 5}), ("costing", {"rounds": 2})
BOOST = ("boost", {"rounds": 3})
STACKS = [
    (Problem.WEIGHTED, [BOOST]),
    (Problem.PROBABILITY, [PROBE, BOOST]),
    (Problem.WEIGHTED, [("costing", {"rounds": 4})]),
    (Problem.PROBABILITY, [PROBE]),
    (Problem.PROBABILITY, [PROBE, COSTING]),
    (Problem.MULTICLASS, [("ecoc", {}), PROBE]),
    (Problem.MULTICLASS, [("ecoc", {"soft": True})]),
    (Problem.MULTICLASS, [("ecoc", {"soft": True}), COSTING]),
    (Problem.MULTICLASS, [("oaa", {"soft": True})]),
    (Problem.MULTICLASS, [("oaa", {}), PROBE]),
    (Problem.COST, [("oaa", {})]),
    (Problem.COST, [("oaa", {"relative": True})]),
    (Problem.COST, [("secoc", {"soft": True})]),
    (Problem.COST, [("secoc", {"soft": True}), PROBE]),
    (Problem.COST, [("secoc", {"grid": 3}), COSTING]),
    *[
        (Problem.COST, [("secoc", {"grid": 6, "thresholds": placement})])
        for placement in ("even", "range", "quantile", "random")
    ],
]


def trials(problem, stages, count=150):
    rng = np.random.default_rng(0)
    for _ in range(count):
        classes = int(rng.integers(2, 7)) if problem in (Problem.MULTICLASS, Problem.COST) else 2
        truth = random_outcomes(rng, problem, classes)
        stack = build(problem, truth, classes, *stages)
        heard = perfect_answers(stack, truth)
        soft = stack.makes is Problem.PROBABILITY
        wrong = rng.uniform(size=len(heard)) if soft else 1.0 - (heard > 0.5)
        spoilt = rng.uniform(size=len(heard)) < rng.choice([0, 0.1, 0.5, 1])
        yield stack, truth, np.where(spoilt, wrong, heard if soft else heard > 0.5)


def tightness(problem, stages):
    """The largest regret, as a share of its bound."""
    return max(
        regret(problem, truth, answer(stack, heard), len(stack.classes))
        / (bound(stack, truth, heard) + 1e-9)
        for stack, truth, heard in trials(problem, stages)
    )


@pytest.mark.parametrize(("problem", "stages"), STACKS, ids=str)
def test_regret_is_within_the_bound_and_the_bound_is_not_idle(problem, stages):
    assert 0.4 < tightness(problem, stages) <= 1 + 1e-6


def test_a_broken_decoder_breaks_the_bound(monkeypatch):
    monkeypatch.setattr(Grid, "estimate", lambda grid, answers: 1 - answers @ grid.widths)
    assert tightness(Problem.PROBABILITY, [PROBE]) > 1


def mean_regret(stack, truth, heard):
    pairs = zip(leaf_problems(stack, truth), heard, strict=True)
    return np.mean([regret(Problem.WEIGHTED, leaf, said) for leaf, said in pairs])


def test_the_bounds_are_the_published_ones():
    for stack, truth, heard in trials(Problem.PROBABILITY, [PROBE], 20):
        r = mean_regret(stack, truth, heard)
        assert bound(stack, truth, heard) == pytest.approx(2 * r + 1 / (4 * 25))
    for stack, truth, heard in trials(Problem.MULTICLASS, [("ecoc", {}), PROBE], 50):
        r = mean_regret(stack, truth, heard)
        assert bound(stack, truth, heard) == pytest.approx(4 * np.sqrt(r + 1 / (8 * 25)))
        assert ((scores(stack, heard) - truth.weight) ** 2).sum() <= 8 * r + 1 / 25
    even = ("secoc", {"grid": 5, "thresholds": "even"})
    for stack, truth, heard in trials(Problem.COST, [even], 50):
        excess = truth.weight @ (truth.target - truth.target.min(axis=1, keepdims=True))
        r, mass = mean_regret(stack, truth, heard), excess.sum()
        inner = mass * (r + mass / (8 * 25))
        assert bound(stack, truth, heard) == pytest.approx(4 * np.sqrt(inner))
        assert ((scores(stack, heard) * mass - excess) ** 2).sum() <= 8 * inner + 1e-9


@pytest.mark.parametrize("code", ["hadamard", "random", "one-per-class"])
def test_ecocs_error_is_within_its_codes_factor_of_the_binary_error(code):
    rng, ratios = np.random.default_rng(0), []
    for key in range(300):
        classes = int(rng.integers(2, 9))
        truth = outcomes([rng.integers(classes)], [1])
        stack = build(Problem.MULTICLASS, truth, classes, ("ecoc", {"code": code}))
        wrong = rng.uniform(size=stack.leaves) < 0.3
        heard = np.abs(perfect_answers(stack, truth) - wrong)
        factor = stack.stages[0].code.error_factor
        assert factor < 4 or code != "hadamard"
        assert bound(stack, truth, heard) == pytest.approx(factor * wrong.mean())
        error = loss(Problem.MULTICLASS, truth, answer(stack, heard, key))
        ratios.append(error / (factor * wrong.mean() + 1e-9))
    assert 0.9 < max(ratios) <= 1


@pytest.mark.parametrize("name", ["oaa", "pairs"])
def test_a_wrong_class_takes_at_least_one_wrong_binary_answer(name):
    rng, errors = np.random.default_rng(0), []
    for key in range(200):
        truth = outcomes([rng.integers(4)], [1])
        stack = build(Problem.MULTICLASS, truth, 4, (name, {}))
        heard = np.abs(
            perfect_answers(stack, truth).round() - (rng.uniform(size=stack.leaves) < 0.2)
        )
        error = loss(Problem.MULTICLASS, truth, answer(stack, heard, key))
        errors.append((error, bound(stack, truth, heard)))
    assert all(error <= most for error, most in errors)
    assert min(most for error, most in errors if error) == (1 if name == "oaa" else 2)


def test_probings_squared_loss_is_twice_its_binary_loss_when_answers_are_monotone():
    stack = build(Problem.PROBABILITY, None, 2, PROBE)
    truth = outcomes([True, False], [2, 1])
    for heard, equal in (([1.0, 1, 0, 0, 0], True), ([0.0, 1, 0, 0, 1], False)):
        pairs = zip(leaf_problems(stack, truth), heard, strict=True)
        binary = np.mean([loss(Problem.WEIGHTED, leaf, said) for leaf, said in pairs])
        squared = loss(Problem.PROBABILITY, truth, answer(stack, np.array(heard)))
        assert squared == pytest.approx(2 * binary) if equal else squared < 2 * binary


def test_no_hadamard_bound_is_claimed_for_another_code():
    truth = outcomes([[0.0, 1, 2]], [1])
    stack = build(Problem.COST, truth, 3, ("secoc", {"code": "one-per-class"}))
    assert bound(stack, truth, perfect_answers(stack, truth)) is None
