"""This module lists the stacks and the learner's settings that are worth trying."""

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

_MANY_ROWS = 2_000  # fewer could not fill larger trees
_SettingPath = list[str]  # values of one setting, each further from the default than the last


@dataclass(frozen=True)
class Family:
    """These are settings to search. Each path of values is followed for as long as that gains."""

    start: Words
    paths: list[list[Words]]
    part: str = ""  # of the default learner, which can mix it with others


def _tree_paths(rows: int, thorough: bool) -> list[_SettingPath]:
    paths = [["num_leaves=8", "num_leaves=3"]]
    if rows >= _MANY_ROWS:
        paths.append(["num_leaves=255"])
    paths += [["min_data_in_leaf=20"], ["extra_trees=true"], ["extra_trees=false"]]
    if thorough:  # these seldom gain enough for their time, unless a --budget is to be spent
        paths += [["learning_rate=0.04"], ["lambda_l2=10"], ["lambda_l2=0.3"]]
        paths += [["path_smooth=10"], ["feature_fraction=0.8"], ["bagging_fraction=0.7"]]
    return paths


_KERNEL_START = ("gamma=1", "c=10")
_KERNEL_PATHS = [
    ["gamma=2.5", "gamma=6"],
    ["gamma=0.4", "gamma=0.15"],
    ["c=2", "c=0.4"],
    ["c=50", "c=250"],
]


def families(learner: Learner[Any, Any], rows: int, width: int, thorough: bool) -> list[Family]:
    """Return the settings to search for this learner, on data of so many rows and features."""
    if isinstance(learner, ExternalLearner):
        return [Family((), [list(path) for path in learner.spec.tune])]
    if not isinstance(learner, DefaultLearner):
        return []
    paths_by_part = {"trees": _tree_paths(rows, thorough), "linear": []}
    if width <= KERNEL.widest:
        paths_by_part["kernel"] = _KERNEL_PATHS

    found = []
    for part, paths in paths_by_part.items():
        start = _KERNEL_START if part == "kernel" else ()
        steps: list[list[Words]] = [[(step,) for step in path] for path in paths]
        if not learner.only_part:
            found.append(Family((f"{part}=1", *start), steps, part))
        elif learner.only_part == part:
            found.append(Family(start, steps))
    return found


def other_stacks(
    given: Stack, learner: Learner[Any, Any], data: TrainingSet, seed: int
) -> list[StageRequest]:
    """Return the first stages to try, the most promising first, as time may run out."""
    # The trees' validation fits are slow even on few rows, and pairs multiply them.
    has_trees = isinstance(learner, DefaultLearner) and learner.only_part in ("", "trees")
    context = replace(context_of(learner, data), has_trees=has_trees)
    return seeded(task_of(given).candidate_stages(context), seed)
