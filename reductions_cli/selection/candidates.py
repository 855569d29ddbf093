"""The stacks and the learner's settings that are worth trying."""

from dataclasses import dataclass
from typing import Any

from reductions_cli.learners.base import Learner
from reductions_cli.learners.builtin.kernel import WIDEST
from reductions_cli.learners.builtin.mixture import DefaultLearner
from reductions_cli.learners.external.learner import ExternalLearner
from reductions_cli.learners.external.spec import Words
from reductions_cli.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.training.plan import MANY_CLASSES, MOST_PAIRED_CLASSES

_FEW_CLASSES = 8  # up to which a stack may copy each example for every pair, or every threshold
_MORE_LEAVES, _MANY_ROWS = ["num_leaves=127"], 2_000  # fewer rows could not fill them
_PARTS = {
    "trees": (
        "",
        [
            ["num_leaves=8", "num_leaves=3"],
            _MORE_LEAVES,
            ["min_data_in_leaf=3"],
            ["extra_trees=true"],
            ["extra_trees=false"],
            ["learning_rate=0.06"],
        ],
    ),
    "linear": ("", []),
    "kernel": (
        "gamma=1 c=10",
        [
            ["gamma=2.5", "gamma=6"],
            ["gamma=0.4", "gamma=0.15"],
            ["c=2", "c=0.4"],
            ["c=50", "c=250"],
        ],
    ),
}


@dataclass(frozen=True)
class Family:
    """Settings to search. Each way is followed, a step at a time, for as long as that gains."""

    start: Words
    ways: list[list[Words]]
    part: str = ""  # of the default learner, which can mix it with others


def families(learner: Learner[Any, Any], rows: int, width: int) -> list[Family]:
    if isinstance(learner, ExternalLearner):
        return [Family((), [list(way) for way in learner.spec.tune])]
    alone = learner.only_part if isinstance(learner, DefaultLearner) else ""
    return [
        Family(
            tuple(start.split() if alone else [f"{part}=1", *start.split()]),
            [
                [(step,) for step in way]
                for way in ways
                if rows >= _MANY_ROWS or way != _MORE_LEAVES
            ],
            "" if alone else part,
        )
        for part, (start, ways) in _PARTS.items()
        if alone in ("", part) and (part != "kernel" or width <= WIDEST)
    ]


def other_stacks(
    given: Stack, learner: Learner[Any, Any], weighted: bool, seed: int
) -> list[StageRequest]:
    """The likeliest first, as time may run out. Each is one stage; Costing is added as needed."""
    soft, classes = learner.abilities.gives_probabilities, len(given.classes)
    few = classes <= _FEW_CLASSES
    # The trees' held-out fits are slow even on few rows, and pairs multiply them.
    has_trees = isinstance(learner, DefaultLearner) and learner.only_part in ("", "trees")
    paired = few if has_trees else classes <= MOST_PAIRED_CLASSES
    by_class = soft and not given.classes_left_out
    code = "hadamard" if classes <= 2 * MOST_PAIRED_CLASSES else "random"
    choices: dict[Problem, list[tuple[bool, str, dict[str, Any]]]] = {
        Problem.WEIGHTED: [(weighted, "costing", {}), (weighted, "costing", {"quantile": 0.99})],
        Problem.PROBABILITY: [
            (True, "probe", {}),
            (not soft, "probe", {"on_demand": True}),
        ],
        Problem.MULTICLASS: [
            (classes <= MANY_CLASSES, "oaa", {"soft": soft}),
            (paired, "pairs", {"soft": soft}),
            (classes > 3, "ecoc", {"soft": soft, "code": code}),
            (classes > MOST_PAIRED_CLASSES, "filter-tree", {}),
        ],
        Problem.COST: [
            (soft and classes <= MANY_CLASSES, "oaa", {}),
            (by_class and classes <= MANY_CLASSES, "least-cost", {}),
            (by_class and paired and classes > 2, "least-cost", {"pairs": True}),
            (few, "wap", {}),
            (soft and classes > 2, "secoc", {"soft": True, "code": code}),
            (classes > 2, "filter-tree", {}),
        ],
        Problem.BANDIT: [(soft and classes <= MANY_CLASSES, "oaa", {}), (True, "offset-tree", {})],
        Problem.QUANTILE: [(True, "quanting", {"grid": 64})],
    }
    problem = Problem.WEIGHTED if given.problem is Problem.BINARY else given.problem
    return [
        StageRequest(name, settings | {"seed": seed})
        for suits, name, settings in choices[problem]
        if suits
    ]
