"""The labels of test examples: the classes that they allow, and the truth to evaluate against."""

from typing import Literal

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Bools
from reductions_cli.data.classes import as_text, class_key, polarity
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.errors import BadLine, DataError, count, listing, show
from reductions_cli.io.dataset import Batch, Dataset
from reductions_cli.io.labels.parsing import (
    NO_PROBABILITIES,
    check_label,
    has_costs,
    is_logged,
    parse_allowed,
    read_each,
)
from reductions_cli.io.labels.statistics import kind_of
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.bandit import Bandit
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.cost import Cost, check_some_known
from reductions_cli.tasks.registry import task_of
from reductions_cli.text.numbers import NUMBER

_Form = Literal["class", "weighted", "list", "other"]  # "2", "2 0.5", "1 3"; costs or no label


def _has_one_cost(text: bytes) -> bool:
    return text.count(b":") == 1


class ModelClasses:
    """The lookup of test labels, in which a class that the model does not know is UNSEEN."""

    strict = False
    looks_up = "labels"

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self.indexes = {class_key(name): index for index, name in enumerate(stack.classes)}
        self._spelled_as: dict[int, str] = {}
        self.unseen: dict[str, None] = {}

    def __call__(self, name: str) -> int:
        key = class_key(name)
        index = self.indexes.get(key, UNSEEN)
        if index == UNSEEN and self._stack.problem in TWO_CLASS:
            # A model trained on -1 and 1 can be judged on 0 and 1, but not on all three.
            meanings = [polarity(known) for known in self._stack.classes]
            if polarity(name) is not None and set(meanings) == {False, True}:
                index = meanings.index(polarity(name))
        if index == UNSEEN:
            self.unseen[name] = None
        elif self._spelled_as.setdefault(index, key) != key:
            raise BadLine(
                f"the {self.looks_up} {self._spelled_as[index]} and {key} would both be class "
                f"{self._stack.classes[index]}. Spell the two classes one way each."
            )
        return index


class QueryLabels:
    def __init__(self, dataset: Dataset, task: Task, lists: bool | None = None) -> None:
        self._dataset, self._task, self._lookup = dataset, task, ModelClasses(task.stack)
        self._indexes = self._lookup.indexes
        self._class_costs = isinstance(task, Cost) and bool(task.class_costs)
        self.posed: Task | None = None  # by the labels, which may not be the model's task
        self.lists = lists  # whether labels list the classes allowed, if the user has said
        self._forms: set[_Form] = set()
        self._only_classes = False  # there are several examples, and each names one class

    def look_ahead(self) -> None:
        """A lone class may be the true one or the only one allowed. The other labels tell which."""
        chooses = self._task.restricts_choices
        if not chooses or self.lists is not None or self._class_costs or self._dataset.interactive:
            return
        examples = 0
        for batch in self._dataset.batches(last=False):
            examples += len(batch)
            self._forms.update(map(self._form, set(batch.labels)))
            if "list" in self._forms or (examples and not self._forms & {"class", "weighted"}):
                return
        self._only_classes = examples > 1 and self._forms <= {"class", "weighted"}

    def _form(self, text: bytes) -> _Form:
        words = [class_key(as_text(word)) for word in text.split()]
        if not words or has_costs(text):
            return "other"
        may_be_weight = len(words) == 2 and NUMBER.fullmatch(text.split()[1])
        if may_be_weight and (words[1] not in self._indexes or words[0] == words[1]):
            return "weighted"
        return "class" if len(words) == 1 else "list"

    def _is_ignored(self, text: bytes) -> bool:
        """Whether this label is taken for the true class, which must not decide the answer."""
        if self.lists is not None:
            return not self.lists
        if has_costs(text) or not text.strip():
            return False
        if self._class_costs:
            return True
        self._forms.add(self._form(text))
        bandit = isinstance(self._task, Bandit)
        ignored = self._only_classes or (
            bandit and ("weighted" in self._forms or "list" not in self._forms)
        )
        if ignored:
            log.warn(
                f"{self._dataset.name}: labels like {show(text.strip())} look like true classes, "
                "and are ignored. If each allows one class, or lists those allowed, give "
                "`predict --labels allowed`. If not, `--labels ignored` says so.",
                topic="true classes",
            )
        return ignored

    def allowed(self, batch: Batch) -> tuple[Batch, Bools | None]:
        if not self._task.restricts_choices:
            return self._task.check_unused_labels(batch, self._dataset), None
        batch, rows = read_each(batch, self._allowed, self._dataset)
        return batch, np.array(rows, bool).reshape(len(batch), len(self._indexes))

    def truth(self, batch: Batch) -> tuple[Batch, Labels]:
        """Any policy can be judged on a log, and one that a log taught on any labels."""
        if self.posed is None:
            self.posed, kind = self._task, kind_of(batch.labels)
            own = self._task.problem
            if own is Problem.BANDIT and len(batch) > 1 and all(map(_has_one_cost, batch.labels)):
                raise DataError(f"{batch.name}: every example has one cost: {NO_PROBABILITIES}")
            if self._task.predicts_class and kind is not own and Problem.BANDIT in (own, kind):
                self.posed = task_of(Stack(kind, self._task.classes))
                self.posed.stack.from_table = self._task.stack.from_table
        return self.posed.read_labels(batch, self._lookup, self._dataset)

    def _allowed(self, text: bytes) -> list[bool]:
        if is_logged(text) or self._is_ignored(text):
            if is_logged(text) or (self._class_costs and not has_costs(text)):
                check_label(text)
            else:
                parse_allowed(text)
            return [True] * len(self._indexes)
        indexes = {self._lookup(name) for name in parse_allowed(text)}
        check_some_known(indexes, self._task.names)
        return [not indexes or index in indexes for index in range(len(self._indexes))]

    def report(self) -> None:
        if unseen := self._lookup.unseen:
            never = (self.posed or self._task).restricts_choices
            log.warn(
                f"the model never saw {count(len(unseen), 'class', 'classes')} of this "
                f"file ({listing(self._task.stack.as_written(unseen))}). "
                + ("It never answers with one." if never else "Each example of one is a mistake.")
            )
