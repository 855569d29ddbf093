"""Small problems whose distribution is known, so that regret can be worked out exactly.

A distribution at one x is a few outcomes, each with its probability as its weight.
"""

import numpy as np

from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import Labels
from reductions_cli.data.matrix import Matrix
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.reductions.tournament import Tournament
from reductions_cli.tasks.registry import task_of


def build(problem, labels, classes, *stages):
    """A stack of (name, settings) pairs, surveyed on `labels`."""
    gaps = problem is Problem.COST and bool(np.isnan(labels.target).any())
    stack = Stack(ProblemSpec(problem, tuple(str(number + 1) for number in range(classes)), gaps))
    for depth, (name, settings) in enumerate(stages):
        stack = stack.with_stage(StageRequest(name, settings))
        stage = stack.every_stage[-1]
        if stage.needs_fit:
            stage.fit(stack.expand(labels, 0, depth))
        if name == "boost":  # its bound holds whatever its rounds' errors were in training
            errors = [[0.1, 0.3, 0.2, 0.25][: stage.fanout]] * stage.context.nodes
            stage.load_state({"errors": errors, "training_errors": errors})
        if isinstance(stage, Tournament) and labels is not None:
            labels = stage.enter(labels)
    return stack


def task(problem, classes=()):
    return task_of(Stack(ProblemSpec(problem, tuple(classes))))


def outcomes(targets, weights):
    return Labels.of(np.array(targets), np.array(weights, float))


def random_outcomes(rng, problem, classes):
    if problem in TWO_CLASS:
        scale = rng.exponential(size=2) if problem is Problem.WEIGHTED else 1
        return outcomes([False, True], rng.dirichlet([1, 1]) * scale)
    if problem is Problem.MULTICLASS:
        return outcomes(range(classes), rng.dirichlet(np.full(classes, 0.5)) + 1e-9)
    costs = rng.exponential(size=(3, classes)) * rng.integers(0, 2, (3, classes))
    return outcomes(costs - rng.integers(0, 2), rng.dirichlet(np.ones(3)))


def leaf_problems(stack, labels, depth=0):
    """Every leaf's distribution, where Costing's rounds stand for what they sample from."""
    if depth == len(stack):
        return [labels]
    stage = stack.stages[depth]
    made = (stage.expected(labels, branch) for branch in range(stage.fanout))
    return [leaf for each in made for leaf in leaf_problems(stack, each, depth + 1)]


def best_answer(problem, labels):
    if not len(labels):
        return 0.5
    rate = labels.weight @ labels.target / labels.weight.sum()
    return rate if problem is Problem.PROBABILITY else float(rate > 0.5)


def perfect_answers(stack, labels):
    return np.array([best_answer(stack.makes, leaf) for leaf in leaf_problems(stack, labels)])


def loss(problem, labels, answer):
    return task(problem).losses(labels, np.full(len(labels), answer)).sum()


def regret(problem, labels, answer, classes=2):
    if problem in TWO_CLASS:
        least = loss(problem, labels, best_answer(problem, labels))
    else:
        least = min(loss(problem, labels, choice) for choice in range(classes))
    return loss(problem, labels, answer) - least


def scores(stack, leaf_predictions):
    return stack.decode(lambda leaf: leaf_predictions[leaf : leaf + 1])


def decide(task, scores, keys, allowed=None):
    rule = task.rule()
    rule._seeded_keys = lambda examples: keys
    return rule.decide(scores, Examples(Matrix.empty(len(keys)), keys, allowed=allowed))


def answer(stack, leaf_predictions, key=0):
    return decide(task_of(stack), scores(stack, leaf_predictions), np.array([key]))[0]


def bound(stack, labels, leaf_predictions, depth=0, node=0):
    """The bound that the leaves' regrets imply, carried up through every stage."""
    if depth == len(stack):
        return regret(stack.makes, labels, leaf_predictions[node])
    stage = stack.stages[depth]
    below = [
        bound(
            stack, stage.expected(labels, b), leaf_predictions, depth + 1, node * stage.fanout + b
        )
        for b in range(stage.fanout)
    ]
    return stage.bound(labels, np.maximum(below, 0), node)
