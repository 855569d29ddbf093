"""The design's promises about the source itself. `make lint` checks the imports."""

import dataclasses

import pytest

from reductions_cli.datasets.label_codecs.registry import CODECS
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.registry import TASKS


def public_members(kind):
    names = {
        *dir(kind),
        *(n for base in kind.__mro__ for n in vars(base).get("__annotations__", ())),
    }
    return {name for name in names if not name.startswith("_")}


def test_a_task_has_at_most_twenty_public_members():
    assert len(public_members(Task)) <= 20


@pytest.mark.parametrize("problem", TASKS)
def test_nothing_changes_a_task_after_it_is_made(problem):
    task = TASKS[problem](Stack(ProblemSpec(problem, ("a", "b"))))
    with pytest.raises(dataclasses.FrozenInstanceError):
        task.stack = None


def test_each_registry_lists_its_classes_under_their_own_names():
    assert [kind.name for kind in REDUCTIONS.values()] == list(REDUCTIONS)
    assert [kind.problem for kind in TASKS.values()] == list(TASKS)
    assert set(TASKS) == set(CODECS) == set(Problem)
