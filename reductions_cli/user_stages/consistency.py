"""This module tests whether a stack is consistent: whether a perfect learner leaves no regret.

Each known distribution stands for one x. Its outcomes are examples that share an `index`, with
their probabilities as weights, so the best prediction for each subproblem can be worked out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import Labels
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import UsageError
from reductions_cli.limits import Limits
from reductions_cli.reductions.base import Reduction
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import TWO_CLASS, WITHOUT_CLASSES, Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.registry import task_of

CHECKED = (
    *TWO_CLASS,
    Problem.MULTICLASS,
    Problem.COST,
    Problem.BANDIT,
    Problem.MEAN,
    Problem.QUANTILE,
)
_CLASSES = (2, 3, 4, 5, 8)
_DISTRIBUTIONS = 400  # for each number of classes
_OUTCOMES = 3  # of a distribution of costs or of regression targets
_PRINTING_ERROR = 1e-4  # of an estimate, as many programs print six digits
_REACH = 0.6  # of an uneven cell's measured width: a half, and a little as that falls short
_MOST_ERROR = 0.5  # of an estimate's range. No grid is coarser than one cell
_MOST_CLASS_ERROR = 0.25  # since a choice between two estimates doubles it


@dataclass(frozen=True)
class Outcome:
    """This is one label that a distribution may give."""

    label: str
    probability: float


@dataclass(frozen=True)
class Consistency:
    """These are the keys of `stages check --json`, which describe the worst distribution."""

    stack: str
    problem: str
    consistent: bool
    distributions: int
    regret: float
    allowed: float  # as rounding to a grid would explain it
    distribution: list[Outcome]
    prediction: str
    best_prediction: str


def check_consistency(
    requests: Sequence[StageRequest],
    problem: Problem | None,
    classes: Sequence[str] | None,
    limits: Limits,
) -> Consistency:
    """Return the worst case, over several numbers of classes unless they are given."""
    problem = problem or requests[0].kind.takes[0]
    if problem not in CHECKED:
        raise UsageError(f"there are no known distributions for a {problem} problem to check on.")
    if problem in WITHOUT_CLASSES:
        class_lists: list[Sequence[str]] = [()]
    elif problem in TWO_CLASS:
        class_lists = [("0", "1")]
    elif classes:
        class_lists = [classes]
    else:
        class_lists = [[str(number + 1) for number in range(size)] for size in _CLASSES]

    results = []
    for names in class_lists:
        stack = Stack(ProblemSpec(problem, tuple(names))).with_stages(requests, limits)
        _check_applies(stack)
        results.append(_worst_case(stack))
    worst = max(results, key=lambda each: (not each.consistent, each.regret))
    return replace(worst, distributions=sum(each.distributions for each in results))


def _check_applies(stack: Stack) -> None:
    for stage in stack.every_stage:
        if stage.sequential or not isinstance(stage, Reduction):
            raise UsageError(
                f"`{stage.name}` learns from a whole training set, so it cannot be checked on one "
                "distribution at a time. Use `reductions audit` on a model."
            )


def _worst_case(stack: Stack) -> Consistency:
    labels = _known_distributions(stack)
    size = int(labels.index.max()) + 1
    leaf_predictions = _perfect_predictions(stack, labels)
    task = task_of(stack)
    examples = Examples(Matrix.empty(size), np.arange(size, dtype=np.uint64))
    predictions = task.rule().apply(examples, leaf_predictions).decisions

    distributions = [labels.take(labels.index == index) for index in range(size)]
    best = np.array([task.best_constant(own) for own in distributions])
    excess = task.losses(labels, predictions[labels.index]) - task.losses(
        labels, best[labels.index]
    )
    regrets = np.maximum(np.bincount(labels.index, excess), 0).round(12)
    allowed = _allowed_regrets(stack, labels, leaf_predictions, best)
    is_over = regrets > allowed
    worst = int(np.argmax(regrets * is_over if is_over.any() else regrets))

    own = distributions[worst]
    return Consistency(
        stack=stack.words(),
        problem=str(stack.problem),
        consistent=not is_over.any(),
        distributions=size,
        regret=float(regrets[worst]),
        allowed=float(allowed[worst]),
        distribution=[
            Outcome(_label_text(stack, target), round(weight, 12))
            for target, weight in zip(own.target, own.weight.tolist(), strict=True)
        ],
        prediction=_prediction_text(stack, predictions[worst]),
        best_prediction=_prediction_text(stack, best[worst]),
    )


def _known_distributions(stack: Stack) -> Labels:
    """Return the outcomes of many distributions. Their numbers are round, to be easy to read."""
    random = np.random.default_rng(0)
    classes = len(stack.classes)
    if stack.problem in TWO_CLASS:
        yes = np.linspace(0, 1, _DISTRIBUTIONS + 1)
        return _as_labels(np.tile([False, True], (len(yes), 1)), np.column_stack([1 - yes, yes]))
    if stack.problem is Problem.MULTICLASS:
        targets = np.tile(np.arange(classes), (_DISTRIBUTIONS, 1))
        return _as_labels(targets, _probabilities(random, classes))
    if stack.problem is Problem.COST:  # whose examples have no weights, so all are equally likely
        costs = random.integers(11, size=(_DISTRIBUTIONS, _OUTCOMES, classes)) / 10
        return _as_labels(costs, np.full((_DISTRIBUTIONS, _OUTCOMES), 1 / _OUTCOMES))
    if stack.problem is Problem.BANDIT:
        costs = random.integers(11, size=(_DISTRIBUTIONS, classes)) / 10
        actions = np.tile(np.arange(classes), (_DISTRIBUTIONS, 1))
        propensities = (_probabilities(random, classes) + 1 / classes) / 2
        return _as_labels(np.stack([actions, costs, propensities], axis=2), propensities)
    low, high = _target_range(stack)
    steps = random.integers(101, size=(_DISTRIBUTIONS, _OUTCOMES))
    return _as_labels(low + (high - low) * steps / 100, _probabilities(random, _OUTCOMES))


def _probabilities(random: np.random.Generator, outcomes: int) -> Floats:
    """Return a row of whole percentages for each distribution, from nearly certain to even."""
    concentrations = np.geomspace(0.1, 10, _DISTRIBUTIONS)
    shares = [random.dirichlet(np.full(outcomes, each)) for each in concentrations]
    return random.multinomial(100, shares) / 100


def _as_labels(targets: Array, probabilities: Floats) -> Labels:
    """Return the possible outcomes, given a row of targets and of probabilities for each x."""
    distributions, outcomes = probabilities.shape
    labels = Labels.of(targets.reshape(-1, *targets.shape[2:]), probabilities.ravel())
    labels = replace(labels, index=np.repeat(np.arange(distributions), outcomes))
    return labels.take(labels.weight > 0)


def _target_range(stack: Stack) -> tuple[float, float]:
    """Return a range of regression targets that the stack can estimate.

    A stage that places its own grid takes any. A user's has a fixed one, which its estimates show.
    """
    if stack.stages[0].needs_fit:
        return 0, 100
    sizes = np.geomspace(1e-3, 1e9, 200)
    certain = Labels.of(np.concatenate([-sizes, sizes]))
    estimates = stack.decode(_perfect_predictions(stack, certain).__getitem__)
    return (estimates.min(), estimates.max()) if np.ptp(estimates) else (0, 1)


def _perfect_predictions(stack: Stack, labels: Labels) -> Floats:
    """Return a row for each leaf, with the best prediction for each distribution."""
    size = int(labels.index.max()) + 1
    leaves = np.full((stack.leaves, size), 0.5)

    def learn(labels: Labels, depth: int, node: int) -> None:
        if depth == len(stack):
            leaves[node] = _best_prediction(labels, size, stack.needs_probabilities)
            return
        stage = stack.stages[depth]
        labels = replace(labels, node=np.full(len(labels), node))

        def predict(branch: int, indexes: Ints) -> Floats:
            column = stack.branch_predictions(leaves.__getitem__, depth, node, [branch])
            return column[:, 0].take(indexes)

        trained: list[int] = []
        for branches in stage.rounds():
            for branch in branches:
                learn(stage.expected(labels, branch), depth + 1, node * stage.fanout + branch)
            trained += branches
            if len(trained) < stage.fanout:
                labels = stage.observe(labels, trained, predict, node)

    first = stack.stages[0]
    if first.needs_fit:
        first.fit([labels])
    learn(first.start(labels), 0, 0)
    return leaves


def _best_prediction(labels: Labels, size: int, as_probability: bool) -> Floats:
    """Return the probability of yes, or the better label. If neither is better, it abstains."""
    total = np.bincount(labels.index, labels.weight, size)
    yes = np.bincount(labels.index, labels.weight * labels.target, size)
    probabilities: Floats = np.divide(yes, total, out=np.full(size, 0.5), where=total > 0)
    if as_probability:
        return probabilities
    return np.where(np.isclose(probabilities, 0.5), 0.5, probabilities > 0.5)


def _allowed_regrets(stack: Stack, labels: Labels, leaf_predictions: Floats, best: Array) -> Floats:
    """Return the regret that rounding would explain, for each distribution.

    A grid of g cells may put an estimate off by 1/g of its range, which is twice what even cells
    would. The errors of several grids add up.
    """
    grids = [stage.grid_cells for stage in stack.stages if stage.grid_cells]
    error = _PRINTING_ERROR + sum(1 / cells for cells in grids)
    if stack.problem in (Problem.PROBABILITY, Problem.MEAN, Problem.QUANTILE):
        span = float(np.ptp(labels.target.astype(np.float64)))
        if grids and stack.problem is not Problem.QUANTILE:
            first = stack.stages[0]
            is_fixed_grid = stack.problem is Problem.MEAN and not first.needs_fit
            if is_fixed_grid and first.makes is Problem.PROBABILITY:
                # Its subproblems tell any two mixtures apart, so only sure targets show its cells.
                sure = np.linspace(labels.target.min(), labels.target.max(), _DISTRIBUTIONS + 1)
                cell = _widest_cell(_perfect_predictions(stack, Labels.of(sure)), sure, min(grids))
            else:
                cell = _widest_cell(leaf_predictions, best, min(grids))
            widest = cell / span
            error = max(error, _REACH * widest)
        distance = min(error, _MOST_ERROR) * span + _PRINTING_ERROR
        return np.full(len(best), distance if stack.problem is Problem.QUANTILE else distance**2)
    spans = np.ones(len(best))
    if stack.problem is Problem.COST:  # whose estimates may be shares of the total cost
        spans = np.maximum(np.bincount(labels.index, labels.weight * labels.target.sum(axis=1)), 1)
    return 2 * min(error, _MOST_CLASS_ERROR) * spans


def _widest_cell(leaf_predictions: Floats, best: Floats, cells: int) -> float:
    """Return the widest range of best predictions that the subproblems cannot tell apart.

    That allows for an uneven grid. It is 0 if they tell too few apart to be that grid at all.
    """
    order = np.argsort(best)
    changes = np.flatnonzero(np.diff(leaf_predictions[:, order]).any(axis=0))
    if 2 * len(changes) < cells:
        return 0.0
    edges = best[order][[0, *changes, -1]]
    return float(np.diff(edges).max())


def _label_text(stack: Stack, target: Any) -> str:
    """Return a label as a VW line has it."""
    if stack.problem is Problem.COST:
        return " ".join(
            f"{name}:{cost:g}" for name, cost in zip(stack.classes, target, strict=True)
        )
    if stack.problem is Problem.BANDIT:
        action, cost, propensity = target
        return f"{stack.classes[int(action)]}:{cost:g}:{propensity:g}"
    return stack.classes[int(target)] if stack.classes else f"{target:g}"


def _prediction_text(stack: Stack, prediction: Any) -> str:
    if stack.classes and stack.problem is not Problem.PROBABILITY:
        return stack.classes[int(prediction)]
    return " ".join(f"{number:.4g}" for number in np.atleast_1d(prediction))
