"""The stacks and the learner's settings that are worth trying."""

from dataclasses import dataclass, replace
from typing import Any

from reductions_cli.learners.base import Learner
from reductions_cli.learners.builtin.constants import KERNEL
from reductions_cli.learners.builtin.mixture import DefaultLearner
from reductions_cli.learners.external.learner import ExternalLearner
from reductions_cli.learners.external.spec import Words
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.plan import context_of, seeded
from reductions_cli.training.training_set import TrainingSet

# fewer rows could not fill them
_MORE_LEAVES = ["num_leaves=127"]
_MANY_ROWS = 2_000
# These seldom gain enough for their time, unless a --budget is there to be spent.
_FINER_PATHS = {"trees": [["path_smooth=10"], ["feature_fraction=0.8"], ["learning_rate=0.03"]]}
_PARTS = {
    "trees": (
        "",
        [
            ["num_leaves=8", "num_leaves=3"],
            _MORE_LEAVES,
            ["min_data_in_leaf=3"],
            ["extra_trees=true"],
            ["extra_trees=false"],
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
    """Settings to search. Each path of values is followed for as long as that gains."""

    start: Words
    paths: list[list[Words]]
    part: str = ""  # of the default learner, which can mix it with others


def families(learner: Learner[Any, Any], rows: int, width: int, thorough: bool) -> list[Family]:
    if isinstance(learner, ExternalLearner):
        return [Family((), [list(path) for path in learner.spec.tune])]
    if not isinstance(learner, DefaultLearner):
        return []
    alone = learner.only_part
    return [
        Family(
            tuple(start.split() if alone else [f"{part}=1", *start.split()]),
            [
                [(step,) for step in path]
                for path in paths + _FINER_PATHS.get(part, []) * thorough
                if rows >= _MANY_ROWS or path != _MORE_LEAVES
            ],
            "" if alone else part,
        )
        for part, (start, paths) in _PARTS.items()
        if alone in ("", part) and (part != "kernel" or width <= KERNEL.widest)
    ]


def other_stacks(
    given: Stack, learner: Learner[Any, Any], data: TrainingSet, seed: int
) -> list[StageRequest]:
    """The likeliest first, as time may run out. Each is one stage; Costing is added as needed."""
    # The trees' validation fits are slow even on few rows, and pairs multiply them.
    has_trees = isinstance(learner, DefaultLearner) and learner.only_part in ("", "trees")
    context = replace(context_of(learner, data), has_trees=has_trees)
    return seeded(task_of(given).candidate_stages(context), seed)
