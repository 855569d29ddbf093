"""The labels of a model's input say which classes are allowed, or give the truth to evaluate."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Bools
from reductions_cli.data.classes import as_text, class_key
from reductions_cli.data.labels import Labels
from reductions_cli.datasets.base import AnyBatch, Dataset
from reductions_cli.datasets.class_lookups import ModelClasses
from reductions_cli.datasets.label_codecs.costs import check_some_known, cost_patterns
from reductions_cli.datasets.label_codecs.registry import CODECS, codec_of
from reductions_cli.datasets.label_statistics import LabelledBatches
from reductions_cli.decisions.base import DecisionRule, DecisionType
from reductions_cli.errors import BadLine, DataError, count, listing, show
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.vw.labels import (
    NO_PROBABILITIES,
    check_label,
    has_costs,
    is_logged,
    parse_allowed,
)
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.registry import task_judging, task_of
from reductions_cli.text.numbers import NUMBER

_Form = Literal["class", "weighted", "list", "other"]  # "2", "2 0.5", "1 3"; costs or no label


class ModelLabels:
    """This reads the labels of one input as one model needs them."""

    def __init__(self, dataset: Dataset, rule: DecisionRule, lists: bool | None = None) -> None:
        self._dataset = dataset
        self._rule = rule
        self._lookup = ModelClasses(rule.stack.spec)
        self._codec = CODECS[rule.problem](rule.stack.spec, rule.class_costs)
        self._indexes = self._lookup.indexes
        self._class_costs = bool(rule.class_costs)
        self.lists = lists  # whether labels list the classes allowed, if the user has said
        self._forms: set[_Form] = set()
        self._only_classes = False  # there are several examples, and each names one class

    def pose(self) -> Task:
        """Return the task that this file's labels describe, which may differ from the model's.

        Any policy can be judged on a log, and one that a log taught on any labels.
        """
        rule = self._rule
        labelled = LabelledBatches(self._dataset, self._codec)
        if rule.decision_type is not DecisionType.CLASS or not (
            batch := next(labelled.read(last=False), None)
        ):
            return task_judging(rule)
        own = rule.problem
        kind = batch.label_kind()
        is_unlogged = own is Problem.BANDIT and kind is Problem.COST and len(batch) > 1
        if is_unlogged and batch.lacks_propensities():
            raise DataError(f"{batch.name}: every example has one cost: {NO_PROBABILITIES}")
        if kind is own or Problem.BANDIT not in (own, kind):
            return task_judging(rule)
        spec = rule.stack.spec
        has_rewards = spec.has_rewards and kind is Problem.BANDIT
        posed = Stack(
            ProblemSpec(kind, spec.classes, from_table=spec.from_table, has_rewards=has_rewards)
        )
        self._codec = codec_of(posed.spec)
        return task_of(posed)

    def look_ahead(self) -> None:
        """Find out from all the labels whether a lone class is the truth or the only choice."""
        chooses = self._codec.restricts_choices
        if not chooses or self.lists is not None or self._class_costs or self._dataset.interactive:
            return
        examples = 0
        for batch in self._dataset.batches(last=False):
            if isinstance(batch, ArrayBatch):  # a table's columns say what its labels are
                return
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
        """Return whether this label is taken for the true class, which must have no effect."""
        if self.lists is not None:
            return not self.lists
        if has_costs(text) or not text.strip():
            return False
        if self._class_costs:
            return True
        self._forms.add(self._form(text))
        bandit = self._rule.problem is Problem.BANDIT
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

    def allowed(self, batch: AnyBatch) -> tuple[AnyBatch, Bools | None]:
        """Return the sound rows to predict, and the classes that each allows, if not all."""
        bad_lines = self._dataset.bad_lines
        restricts_choices = self._codec.restricts_choices
        if isinstance(batch, ArrayBatch):
            return self._with_costs(batch) if restricts_choices else (batch, None)
        if not restricts_choices:
            return self._codec.check_unused(batch, bad_lines), None
        batch, rows = batch.parse_labels(self._allowed, bad_lines)
        return batch, np.array(rows, bool).reshape(len(batch), len(self._indexes))

    def _with_costs(self, batch: ArrayBatch) -> tuple[ArrayBatch, Bools]:
        """Return which classes each row allows: those that it has costs for, or else all."""
        allowed = np.ones((len(batch), len(self._indexes)), bool)
        if batch.labels.form != "costs" or self.lists is False:
            return batch, allowed
        faults: dict[int, BadLine] = {}
        for columns, rows in cost_patterns(batch.labels):
            try:
                allowed[rows] = self._among([batch.labels.names[at] for at in columns])
            except BadLine as fault:
                faults |= dict.fromkeys(rows.tolist(), fault)
        batch = batch.without(faults, self._dataset.bad_lines)
        return batch, np.delete(allowed, list(faults), axis=0)

    def truth(self, batch: AnyBatch) -> tuple[AnyBatch, Labels, Bools | None]:
        """Return the sound examples, their labels, and the classes that those allow."""
        batch, labels = self._codec.read(batch, self._lookup, self._dataset.bad_lines)
        return batch, labels, self._codec.allowed(labels)

    def _allowed(self, text: bytes) -> list[bool]:
        if is_logged(text) or self._is_ignored(text):
            if is_logged(text) or (self._class_costs and not has_costs(text)):
                check_label(text)
            else:
                parse_allowed(text)
            return [True] * len(self._indexes)
        return self._among(parse_allowed(text))

    def _among(self, names: Sequence[str]) -> list[bool]:
        """Return whether each of the model's classes is named. If none is named, all are."""
        indexes = set(map(self._lookup, names))
        check_some_known(indexes, self._rule.stack.names)
        return [not indexes or index in indexes for index in range(len(self._indexes))]

    def report(self) -> None:
        """Warn of any classes that the model never saw."""
        if unseen := self._lookup.unseen:
            never = self._codec.restricts_choices
            log.warn(
                f"the model never saw {count(len(unseen), 'class', 'classes')} of this "
                f"file ({listing(self._rule.stack.spec.as_written(unseen))}). "
                + ("It never predicts one." if never else "Each example of one is a mistake."),
                kind=log.Kind.UNSEEN_CLASSES,
            )
