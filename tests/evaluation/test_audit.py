"""audit's regrets and bounds, on files answered by learners whose quality is chosen."""

import math
from dataclasses import replace

import numpy as np
import pytest
from known import build

from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.data.matrix import Matrix
from reductions_cli.evaluation.advice import advise, verdict
from reductions_cli.evaluation.audit import audit
from reductions_cli.reductions.codes import Code
from reductions_cli.reductions.costing import Costing
from reductions_cli.reductions.ecoc import Ecoc
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.sweep import Grid
from reductions_cli.reductions.tournament import Tournament
from reductions_cli.tasks.registry import task_of

PROBE, COSTING = ("probe", {"grid": 5}), ("costing", {"rounds": 4})
ECOC, SOFT_SECOC = ("ecoc", {}), ("secoc", {"soft": True})
TREE = ("filter-tree", {})
BOOST = ("boost", {"rounds": 5})  # which stopped after four
STACKS = [
    (Problem.WEIGHTED, []),
    (Problem.BINARY, [BOOST]),
    (Problem.WEIGHTED, [BOOST, ("costing", {"rounds": 2, "max_weight": 9})]),
    (Problem.PROBABILITY, [BOOST]),
    (Problem.MULTICLASS, [("oaa", {}), BOOST]),
    (Problem.COST, [TREE, BOOST]),
    (Problem.WEIGHTED, [COSTING]),
    (Problem.BINARY, [PROBE]),
    (Problem.WEIGHTED, [COSTING, PROBE]),
    (Problem.PROBABILITY, [PROBE]),
    (Problem.PROBABILITY, [COSTING]),
    (Problem.PROBABILITY, [PROBE, COSTING]),
    (Problem.PROBABILITY, [PROBE, PROBE]),
    *[
        (Problem.MULTICLASS, [("ecoc", {"code": c})])
        for c in ("hadamard", "random", "one-per-class")
    ],
    (Problem.MULTICLASS, [ECOC, COSTING]),
    (Problem.MULTICLASS, [ECOC, PROBE]),
    (Problem.MULTICLASS, [("ecoc", {"soft": True})]),
    (Problem.MULTICLASS, [("oaa", {})]),
    (Problem.MULTICLASS, [("oaa", {"soft": True})]),
    (Problem.MULTICLASS, [("pairs", {})]),
    (Problem.MULTICLASS, [TREE]),
    (Problem.MULTICLASS, [TREE, PROBE]),
    (Problem.COST, [TREE]),
    (Problem.COST, [TREE, COSTING]),
    (Problem.COST, [("wap", {})]),
    (Problem.COST, [("wap", {}), COSTING]),
    (Problem.COST, [("least-cost", {})]),
    (Problem.COST, [("least-cost", {}), PROBE]),
    (Problem.BANDIT, [("offset-tree", {})]),
    (Problem.BANDIT, [("offset-tree", {"offset": 0.5}), COSTING]),
    (Problem.QUANTILE, [("quanting", {"grid": 4})]),
    (Problem.QUANTILE, [("quanting", {"quantile": 0.9}), COSTING]),
    (Problem.COST, [("oaa", {})]),
    (Problem.COST, [("oaa", {"relative": True})]),
    (Problem.COST, [SOFT_SECOC]),
    (Problem.COST, [SOFT_SECOC, PROBE]),
    (Problem.COST, [("secoc", {"grid": 3, "estimate_costs": True}), COSTING]),
    (Problem.COST, [("secoc", {"grid": 2}), PROBE]),
    *[
        (Problem.COST, [("secoc", {"grid": 6, "thresholds": placement})])
        for placement in ("even", "range", "quantile", "random")
    ],
]
LEARNERS = {
    "good": lambda rng, right: np.where(rng.uniform(size=right.shape) < 0.05, 1 - right, right),
    "random": lambda rng, right: rng.choice([0, 0.2, 0.5, 0.7, 1], right.shape),
    "contrary": lambda rng, right: 1 - right,
}


def random_labels(rng, problem, rows, classes):
    if problem is Problem.COST:
        costs = rng.exponential(size=(rows, classes)) * rng.integers(0, 2, (rows, classes))
        return Labels.of(costs - rng.integers(0, 2))
    if problem is Problem.BANDIT:
        logged = rng.integers(classes, size=rows), rng.normal(size=rows), rng.uniform(0.1, 1, rows)
        return Labels.of(np.column_stack(logged))
    if problem is Problem.QUANTILE:
        return Labels.of(rng.lognormal(size=rows) - 2, rng.exponential(size=rows))
    return Labels.of(rng.integers(classes, size=rows), rng.exponential(size=rows))


def played_perfectly(stage, labels):
    labels = stage.enter(labels)
    for branches in stage.rounds():
        labels = stage.play(labels, branches, lambda b, _, now=labels: stage.encode(now, b).target)
    return labels


def right_answers(stack, labels, rows=None, depth=0):
    """A row for each leaf. An example that a leaf does not hold gets an abstention."""
    rows = len(labels) if rows is None else rows
    if depth == len(stack):
        yes, mass = (np.bincount(labels.index, labels.weight * t, rows) for t in (labels.target, 1))
        return np.where(mass > 0, yes / np.where(mass > 0, mass, 1), 0.5)[None]
    stage = stack.stages[depth]
    if isinstance(stage, Tournament):
        labels = played_perfectly(stage, labels)
    made = (stage.expected(labels, branch) for branch in range(stage.fanout))
    return np.vstack([right_answers(stack, each, rows, depth + 1) for each in made])


def audited(stack, labels, heard, chunk=1000):
    def part(rows):
        own = labels.take(rows)
        nothing = Matrix.from_lengths(np.zeros(len(own), int), np.zeros(0, int), np.zeros(0))
        allowed = ~np.isnan(own.target) if stack.problem is Problem.COST else None
        return task_of(stack).rule().apply(Examples(nothing, own.row, own, allowed), heard[:, rows])

    return audit(stack, (part(slice(i, i + chunk)) for i in range(0, len(labels), chunk)), "file")


def case(problem, stages, rows=200, classes=4, seed=0):
    rng, classes = np.random.default_rng(seed), 2 if problem in TWO_CLASS else classes
    labels = random_labels(rng, problem, rows, classes)
    training = replace(labels, target=labels.target == 1) if problem in TWO_CLASS else labels
    stack = build(problem, training, classes, *stages)
    return rng, stack, labels, right_answers(stack, training)


def audits(problem, stages, learner):
    """Small files too, where no other example's slack can hide a fault."""
    for seed, rows in enumerate([1, 1, 1, 2, 2, 5, 40]):
        rng, stack, labels, right = case(problem, stages, rows, 2 + seed % 5, seed)
        yield audited(stack, labels, LEARNERS[learner](rng, right))


@pytest.mark.parametrize(("problem", "stages"), STACKS, ids=str)
def test_regret_is_within_the_bound_at_every_stage_under_any_learner(problem, stages):
    for learner in LEARNERS:
        for found in audits(problem, stages, learner):
            assert found.holds
            assert found.regret <= found.bound + 1e-9
            assert all(stage.regret <= stage.bound + 1e-9 for stage in found.stages[:-1])
            assert found.grid_share + found.learner_share == pytest.approx(found.bound)


@pytest.mark.parametrize(
    ("problem", "stages", "owner", "decoder"),
    [
        (Problem.WEIGHTED, [COSTING], Costing, "decode"),
        (Problem.PROBABILITY, [PROBE], Grid, "estimate"),
        (Problem.MULTICLASS, [ECOC], Code, "closeness"),
        (Problem.COST, [SOFT_SECOC], Code, "shares"),
    ],
)
def test_a_decoder_broken_on_purpose_fails_that_test(monkeypatch, problem, stages, owner, decoder):
    sound = getattr(owner, decoder)
    monkeypatch.setattr(owner, decoder, lambda *given: 1 - sound(*given))
    with pytest.raises(AssertionError):
        test_regret_is_within_the_bound_at_every_stage_under_any_learner(problem, stages)
    _, stack, labels, right = case(problem, stages)
    assert "above the bound" in verdict(audited(stack, labels, right))


@pytest.mark.parametrize(
    "stage",
    [
        *(
            ("secoc", {"grid": 20, "thresholds": p})
            for p in ("even", "random", "range", "quantile")
        ),
        ("oaa", {}),
        ("oaa", {"relative": True}),
    ],
)
def test_the_bound_holds_on_costs_unlike_those_of_training(stage):
    rng = np.random.default_rng(0)
    stack = build(Problem.COST, Labels.of(1 - np.eye(4)), 4, stage)
    for _ in range(20):
        labels = Labels.of(rng.exponential(size=(1, 4)) ** 2)
        right = right_answers(stack, labels)
        assert audited(stack, labels, right).holds
        assert audited(stack, labels, LEARNERS["good"](rng, right)).holds


def test_the_figures_are_the_published_ones():
    rng, stack, labels, right = case(Problem.MULTICLASS, [ECOC, PROBE])
    labels = Labels.of(labels.target)
    heard = LEARNERS["good"](rng, right)
    found = audited(stack, labels, heard)
    thresholds = np.tile((np.arange(5) + 0.5) / 5, 3)[:, None]
    regret = (np.abs(right - thresholds) * (heard != right)).mean()
    assert found.stages[-1].regret == pytest.approx(regret)
    assert found.bound == pytest.approx(4 * math.sqrt(regret + 1 / (8 * 25)))
    assert found.grid_share == pytest.approx(4 * math.sqrt(1 / (8 * 25)))
    assert found.stages[0].bound == pytest.approx(math.sqrt(8 * found.stages[1].regret))


def test_regret_leaves_out_the_loss_that_no_answer_could_avoid():
    labels = Labels.of(np.array([[5.0, 6, 8, 9]]))
    stack = build(Problem.COST, labels, 4, SOFT_SECOC)
    found = audited(stack, labels, right_answers(stack, labels))
    assert (found.loss, found.regret, found.worst_regret) == (5, 0, 4)
    assert found.stages[-1].loss > 1
    assert found.stages[-1].regret == pytest.approx(0, abs=1e-12)


def test_the_size_of_the_chunks_changes_nothing():
    rng, stack, labels, right = case(Problem.COST, [("secoc", {"grid": 3}), COSTING], 30)
    heard = LEARNERS["good"](rng, right)
    whole, parts = (audited(stack, labels, heard, chunk) for chunk in (30, 7))
    assert (parts.regret, parts.bound) == pytest.approx((whole.regret, whole.bound))


def test_an_abstention_is_half_a_mistake():
    _, stack, labels, right = case(Problem.WEIGHTED, [COSTING])
    found = audited(stack, labels, np.full(right.shape, 0.5))
    assert found.subproblems[0].regret == pytest.approx(labels.weight.mean() / 2)


def test_examples_that_the_stack_cannot_encode_are_counted_apart():
    _, stack, labels, right = case(Problem.MULTICLASS, [ECOC], 10)
    found = audited(stack, Labels.of(np.append([UNSEEN] * 2, labels.target[2:])), right)
    assert (found.regret, found.bound, found.learner_share) == pytest.approx((0.2, 0.2, 0))
    assert "2 examples with a class that the model never saw" in verdict(found)

    _, stack, labels, right = case(Problem.COST, [SOFT_SECOC], 10)
    labels.target[0, 1] = np.nan
    found = audited(stack, labels, right)
    assert (found.holds, found.outside_examples) == (True, 1)
    labels.target[:, 1] = np.nan
    assert audited(stack, labels, right).bound is None


def test_it_says_when_there_is_no_theorem_or_a_vacuous_one():
    _, stack, labels, right = case(Problem.MULTICLASS, [("ecoc", {"code": "random"}), PROBE])
    found = audited(stack, labels, right)
    assert (found.bound, found.holds) == (None, None)
    assert found.stages[1].bound is not None
    assert "No theorem covers `ecoc --code random`" in verdict(found)

    stack = build(Problem.MULTICLASS, labels, 4, ("shortlist", {}))
    stack.stages[0].observe(labels, range(4), lambda _, rows: np.full(len(rows), 0.25), 0)
    found = audited(stack, labels, right_answers(stack, labels))
    assert (found.bound, found.regret) == (None, 0)
    assert "No theorem covers `shortlist`" in verdict(found)

    gaps = Labels.of(np.array([[0, 1, np.nan], [2, 0, 1], [np.nan, 3, 0]]))
    stack = build(Problem.COST, gaps, 3, SOFT_SECOC)
    found = audited(stack, gaps, right_answers(stack, gaps))
    assert (found.bound, found.regret, found.outside_examples) == (None, 0, 0)

    _, stack, labels, right = case(Problem.MULTICLASS, [ECOC])
    assert "vacuous" in verdict(audited(stack, labels, 1 - right))
    assert verdict(audited(stack, labels, right)) == "The bound holds."


@pytest.mark.parametrize(
    ("problem", "stages", "wrong", "changes"),
    [
        (Problem.PROBABILITY, [("probe", {"grid": 2})], 0.02, ["grid"]),
        (Problem.PROBABILITY, [("probe", {"grid": 20})], 0.02, ["learner"]),
        (Problem.WEIGHTED, [("costing", {"rounds": 3})], 0.2, ["rounds", "learner"]),
        (Problem.WEIGHTED, [("costing", {"rounds": 41})], 0.45, ["learner"]),
        (Problem.MULTICLASS, [ECOC], 0.4, ["code", "learner"]),
        (Problem.MULTICLASS, [("ecoc", {"code": "one-per-class"})], 0.05, ["code", "learner"]),
        (Problem.MULTICLASS, [ECOC], 0, []),
    ],
)
def test_it_says_what_to_change(problem, stages, wrong, changes):
    rng, stack, labels, right = case(problem, stages)
    found = audited(stack, labels, np.abs(right - (rng.uniform(size=right.shape) < wrong)))
    assert [advice.change for advice in advise(stack, found)] == changes


def test_a_new_reduction_is_audited_through_the_interface_alone(monkeypatch):
    class Pairs(Ecoc):
        def __init__(self, context, settings):
            super().__init__(context, settings)
            self.code = None
            self.shape = (1,)

        def encode(self, labels, branch):
            return labels.relabel(labels.target == 1, labels.weight * (labels.target < 2))

        def decode(self, answers, node):
            return np.column_stack([1 - answers, answers, 0 * answers])

        def bound(self, labels, regrets, node):
            return regrets.sum() + labels.weight[labels.target == 2].sum()

        def describe(self, node, branch):
            return "1 against 2"

    monkeypatch.setattr("reductions_cli.reductions.stack.REDUCTIONS", {"pairs": Pairs})
    rng, stack, labels, right = case(Problem.MULTICLASS, [("pairs", {})], classes=3)
    found = audited(stack, labels, LEARNERS["good"](rng, right))
    assert found.bound == pytest.approx(found.regret)
    assert (found.subproblems[0].about, found.code) == ("1 against 2", None)


@pytest.mark.parametrize(
    ("problem", "stage"),
    [(Problem.BANDIT, "offset-tree"), (Problem.COST, "filter-tree"), (Problem.COST, "wap")],
)
def test_a_lone_class_has_no_regret(problem, stage):
    _, stack, labels, right = case(problem, [(stage, {})], classes=1)
    assert audited(stack, labels, right).regret == 0
