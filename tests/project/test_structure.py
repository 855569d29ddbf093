"""The design's promises about the source itself. `make lint` checks the imports."""

import dataclasses
import re

import pytest
from shell import ROOT

from reductions_cli.decisions.base import DecisionRule
from reductions_cli.io.labels.answers import AnswerCodec
from reductions_cli.io.labels.codec import LabelCodec
from reductions_cli.reductions.base import Reduction
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.logs import LogTask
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
    task = TASKS[problem](Stack(problem, ["a", "b"]))
    with pytest.raises(dataclasses.FrozenInstanceError):
        task.stack = None


@pytest.mark.parametrize("kind", [Task, LogTask, DecisionRule, LabelCodec, AnswerCodec, Reduction])
def test_the_manual_lists_every_member_that_an_extension_may_need(kind):
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/architecture.md").read_text()))
    assert public_members(kind) - listed == set()
