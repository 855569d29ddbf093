"""The filter tree and the offset tree."""

from pathlib import Path

import numpy as np
import pytest
from known import build, decide, loss, random_outcomes, regret, task
from shell import sh, sh_json
from toy import AWK, NAMES, write_toy

from reductions_cli.data.labels import Labels
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.formats.source import Source
from reductions_cli.learners.builtin.mixture import DefaultLearner
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.routing import Wanted
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.reductions.tournament import Tournament
from reductions_cli.training.fit import train
from reductions_cli.training.trainer import Training

TREE = ("filter-tree", {})


def predicted(predictor, labelled=False, all_scores=False):
    return ExampleReader.of(predictor, Source.of(["test.vw"]), labelled).predictions(
        predictor, all_scores
    )


def play_at_one_x(stack, truth, errs):
    """Each match gives one answer for all outcomes. Returns the winner and each match's regret."""
    stage = stack.find(Tournament)
    labels, said, regrets = stage.enter(truth), np.zeros(stage.fanout), np.zeros(stage.fanout)
    for branches in stage.rounds():
        for branch in branches:
            match = stage.encode(labels, branch)
            no, yes = (loss(Problem.WEIGHTED, match, answer) for answer in (False, True))
            said[branch] = (yes < no) != errs[branch]
            regrets[branch] = abs(yes - no) * errs[branch]
        labels = stage.play(labels, branches, lambda b, places: np.full(len(places), said[b]))
    return decide(task(stack.problem), stage.decode(said[None], 0), np.zeros(1, int))[0], regrets


@pytest.mark.parametrize("problem", [Problem.MULTICLASS, Problem.COST])
def test_the_filter_tree_is_consistent_and_within_its_bound(problem):
    rng, tightest = np.random.default_rng(0), 0
    for trial in range(200):
        classes = 2 + trial % 8
        truth = random_outcomes(rng, problem, classes)
        stack = build(problem, truth, classes, TREE)
        stack.find(Tournament).order_leaves(rng.normal(size=(classes, 2)))
        winner, regrets = play_at_one_x(stack, truth, rng.uniform(size=classes) < trial % 3 / 4)
        bound = stack.find(Tournament).bound(truth, regrets, 0)
        tightest = max(tightest, regret(problem, truth, winner, classes) / (bound + 1e-9))
    assert 0.9 < tightest <= 1 + 1e-6


def test_the_offset_tree_finds_the_cheapest_action_however_seldom_it_was_logged():
    rng = np.random.default_rng(0)
    for trial in range(100):
        actions = 2 + trial % 6
        costs, probabilities = rng.normal(size=actions), rng.dirichlet(np.full(actions, 0.5)) + 1e-6
        log = Labels.of(np.column_stack([np.arange(actions), costs, probabilities]), probabilities)
        stack = build(Problem.BANDIT, log, actions, ("offset-tree", {}))
        winner, regrets = play_at_one_x(stack, log, rng.uniform(size=actions) < trial % 2 / 3)
        assert costs[winner] - costs.min() <= stack.find(Tournament).bound(log, regrets, 0) + 1e-9


def test_the_way_down_ends_where_the_full_decoding_does_whatever_is_allowed():
    rng = np.random.default_rng(0)
    for classes in (1, 2, 3, 7, 12):
        stage = build(Problem.COST, Labels.of(np.eye(classes)), classes, TREE).find(Tournament)
        stage.order_leaves(rng.normal(size=(classes, 3)))
        said = rng.choice([0, 0.3, 0.5, 1], (200, stage.fanout))
        allowed = rng.uniform(size=(200, classes)) < 0.4
        allowed[np.arange(200), rng.integers(classes, size=200)] = True
        for mask in (None, allowed):
            routed = stage.route(
                lambda asked, said=said: {b: said[rows, b] for b, rows in asked.items()},
                200,
                Wanted(mask),
            )
            full = decide(
                task(Problem.COST), stage.decode(stage.threshold(said), 0), np.arange(200), mask
            )
            assert routed.tolist() == full.tolist()


class Counting(DefaultLearner):
    """Counts the examples that it learns from and answers."""

    learnt = answered = 0

    def fit(self, table, subproblem, call):
        self.learnt += len(subproblem.rows)
        return super().fit(table, subproblem, call)

    def predict(self, table, classifier, call, rows=None):
        answers = super().predict(table, classifier, call, rows)
        self.answered += len(answers)
        return answers


@pytest.mark.slow
def test_with_1000_classes_an_example_meets_ten_classifiers_and_like_classes_sit_together():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(1000, 8))
    for name, each in (("train.vw", 6), ("test.vw", 1)):
        classes = np.repeat(np.arange(1000), each)
        points = centres[classes] + 0.03 * rng.normal(size=(len(classes), 8))
        words = (" ".join(f"{i}:{x:.3f}" for i, x in enumerate(row)) for row in points)
        Path(name).write_text("".join(f"{c} |f {w}\n" for c, w in zip(classes, words, strict=True)))
    learner = Counting("linear", ("penalty=0.01",))
    model = train(
        open_examples(Source.of(["train.vw"]), LabelOptions()),
        [StageRequest(*TREE)],
        learner,
        Training(),
    )
    assert max(learner.learnt, learner.answered) <= 10 * 6000
    learner.answered = 0
    (part,) = predicted(Predictor(model, learner))
    assert learner.answered <= 10 * 1000
    assert np.mean(part.decisions == np.arange(1000)) > 0.7


@pytest.mark.parametrize("below", [[], ["costing"], ["probe"]])
def test_a_trained_tree_answers_the_same_with_and_without_its_scores(below):
    write_toy("cost", 120)
    settings = {"rounds": 2, "grid": 4, "on_demand": True}
    requests = [StageRequest(name, settings) for name in ("filter-tree", *below)]
    learner = DefaultLearner("linear")
    model = train(
        open_examples(Source.of(["train.vw"]), LabelOptions()), requests, learner, Training()
    )
    routed, full = (
        next(predicted(Predictor(model, learner), True, all_scores)) for all_scores in (False, True)
    )
    assert routed.decisions.tolist() == full.decisions.tolist()
    assert np.mean(routed.decisions == full.examples.labels.target.argmin(axis=1)) > 0.85


def test_a_tree_runs_on_an_external_learner_and_refuses_to_be_a_filter():
    write_toy("multiclass")
    said = sh("reduce filter-tree train.vw", status=2)
    assert (said.out, "train --stack 'filter-tree'" in said.err) == ("", True)
    sh(f"reductions train train.vw --stack filter-tree --learner {AWK} -o m")
    routed, full = (
        sh_json(f"reductions {command} m test.vw --learner {AWK} --json")
        for command in ("eval", "audit")
    )
    assert routed["loss"] == full["loss"] <= full["bound"] < 0.3
    assert set(sh(f"predict m test.vw --learner {AWK}").out.split()) == set(NAMES)


def write_log(name, rows, seed):
    """The logging policy favours `cat`, and the cheapest action is the example's class."""
    write_toy("multiclass", rows) if seed == 0 else None
    rng, probabilities, lines = np.random.default_rng(seed), [0.6, 0.3, 0.1], []
    for line in Path("train.vw").read_text().splitlines(keepends=True):
        truth, features = line.split(" ", 1)
        action = rng.choice(3, p=probabilities)
        lines.append(
            f"{NAMES[action]}:{5 + (NAMES[action] != truth)}:{probabilities[action]} {features}"
        )
    Path(name).write_text("".join(lines))


@pytest.mark.slow
@pytest.mark.parametrize("stack", ["offset-tree", "oaa"])
def test_a_policy_from_a_log_is_judged_on_another_log_and_on_the_truth(stack):
    write_log("log.vw", 3000, 0)
    write_log("later.vw", 3000, 1)
    sh(f"reductions train log.vw --stack {stack} --learner default:linear -o m")
    truth, found = (sh_json(f"reductions eval m {f} --json") for f in ("train.vw", "later.vw"))
    assert (truth["metric"], found["metric"]) == ("error", "ips")
    assert truth["loss"] < 0.12
    assert found["loss_interval"][0] < 5 + truth["loss"] < found["loss_interval"][1]
    assert found["off_policy"]["self_normalised"] == pytest.approx(5 + truth["loss"], abs=0.05)
    sh("predict m later.vw > answers")
    # Both logs are of the same rows, which only the model can tell.
    without_model = found | {"training_share": None, "warnings": []}
    assert sh_json("reductions eval --predictions answers later.vw --json") == without_model
