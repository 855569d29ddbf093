"""This module gathers rows into lists by `qid:`, or by a table's --group column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Bools, Ints
from reductions_cli.data.classes import as_text, polarity, unescape
from reductions_cli.data.design_features import GROUP, as_group_feature, group_number
from reductions_cli.data.lists import Lists, members_of
from reductions_cli.datasets.base import AnyBatch, Dataset, Derived
from reductions_cli.errors import BadLine, DataError, show
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.label_arrays import LabelArrays
from reductions_cli.formats.vw.text_batch import TextBatch

_COSTS: dict[bool | None, float] = {True: 0.0, False: 1.0}  # by whether a row was chosen
_QID = re.compile(rb"(?:^|\s)(qid:\S+)")
_GROUP_FEATURE = re.compile(rb"(?:^|\|)@fold [^|]*?\bgroup:(\d{1,15})\b")


class GroupedDataset(Derived):
    """This dataset's batches hold whole lists."""

    def __init__(self, origin: Dataset) -> None:
        super().__init__(origin)
        self.has_lists = True

    def batches(self, *, last: bool) -> Iterator[AnyBatch]:
        """Yield batches that each end where a list does."""
        waiting: list[AnyBatch] = []  # the list that the next batch may go on with
        begun: dict[int, int] = {}  # the line on which each of this file's lists began
        current = line = -1
        for given in self.origin.batches(last=last):
            batch, groups = self._with_groups(given)
            if not batch:
                continue
            if waiting and (batch.name != waiting[0].name or batch.numbers[0] <= line):
                yield _whole(waiting)
                waiting = []
                begun = {}
                current = -1
            starts = np.flatnonzero(np.diff(groups, prepend=current)).tolist()
            for start in starts:
                number = batch.numbers[start]
                if (first := begun.setdefault(int(groups[start]), number)) != number:
                    raise DataError(
                        f"{batch.name}:{number}: this row's list began on line {first}, and other "
                        "lists have come between. Sort the file, so that each list is together."
                    )
            batch = replace(batch, members=members_of(groups, groups))
            current = int(groups[-1])
            line = batch.numbers[-1]
            if starts:
                if ended := list(filter(None, [*waiting, batch.take(range(starts[-1]))])):
                    yield _whole(ended)
                waiting = []
                batch = batch.take(range(starts[-1], len(batch)))
            waiting.append(batch)
        if waiting:
            yield _whole(waiting)

    def _with_groups(self, batch: AnyBatch) -> tuple[AnyBatch, Ints]:
        if isinstance(batch, ArrayBatch):
            names, matrix = batch.features.named
            if GROUP not in names:
                raise DataError(
                    f"{batch.name}: there is no column that says which list a row is in. "
                    "Name it with --group COLUMN when training, and keep it in later files."
                )
            return batch, matrix.values[matrix.columns == names.index(GROUP)].astype(np.int64)
        labels = list(batch.labels)
        features = list(batch.features)
        groups = np.zeros(len(batch), np.int64)
        for at, label in enumerate(labels):
            if qid := _QID.search(label):
                groups[at] = group_number(qid[1])
                labels[at] = label[: qid.start()] + label[qid.end() :]
                features[at] += as_group_feature(groups[at])
            elif carried := _GROUP_FEATURE.search(features[at], features[at].rfind(b"|@fold")):
                groups[at] = int(carried[1])
            else:
                fault = BadLine('this row is in no list. Name one after the label: "2 qid:7".')
                self.bad_lines.reject(batch.name, batch.numbers[at], fault)
        batch = replace(batch, labels=labels, features=features)
        return batch.take(np.flatnonzero(groups).tolist()), groups[groups > 0]


def _whole(parts: list[AnyBatch]) -> AnyBatch:
    later: list[Any] = parts[1:]  # one file's batches are of one class
    batch = parts[0].followed_by(later)
    assert batch.members is not None
    groups: Array = batch.members["list"]
    positions = Lists(groups, np.arange(len(groups))).positions
    names = [b"%d" % (position + 1) for position in positions.tolist()]
    return replace(batch, members=members_of(groups, positions, names))


class GroupedChoices(GroupedDataset):
    """A row's label is its cost, or whether it was chosen, which is a cost of 0 or 1."""

    def __init__(self, origin: Dataset, labelled: bool) -> None:
        super().__init__(origin)
        self._labelled = labelled

    def batches(self, *, last: bool) -> Iterator[AnyBatch]:
        """Yield whole lists, with costs for labels. A bad label spoils its list."""
        for batch in super().batches(last=last):
            if isinstance(batch, ArrayBatch):
                yield self._with_array_costs(batch)
            else:
                yield self._with_text_costs(batch)

    def _with_array_costs(self, batch: ArrayBatch) -> AnyBatch:
        labels = batch.labels if self._labelled else LabelArrays.unknown(len(batch))
        written: list[str | None] = [None] * len(batch)
        costs = np.full(len(batch), np.nan)
        if labels.form == "class" and labels.names:
            by_class = np.array([_COSTS.get(polarity(name), np.nan) for name in labels.names])
            costs = np.where(labels.known, by_class[labels.targets], np.nan)
            for row in np.flatnonzero(labels.known & np.isnan(costs)).tolist():
                written[row] = unescape(labels.names[labels.targets[row]])
        elif labels.form == "costs":
            costs = np.where(labels.known, labels.targets[:, 0], np.nan)
        as_costs = replace(labels, form="costs", names=["cost"], targets=costs[:, None])
        batch = replace(batch, labels=as_costs)
        return self._sound_lists(batch, labels.known, np.isnan(costs), written)

    def _with_text_costs(self, batch: TextBatch) -> AnyBatch:
        assert batch.members is not None
        labels = [label.strip() if self._labelled else b"" for label in batch.labels]
        by_label = {label: _cost_text(label) for label in set(labels)}
        costs = [by_label[label] for label in labels]
        named = zip(batch.members["name"], costs, strict=True)
        batch = replace(batch, labels=[name + b":" + cost if cost else b"" for name, cost in named])
        is_given = np.array([bool(label) for label in labels])
        return self._sound_lists(batch, is_given, np.array([not cost for cost in costs]), labels)

    def _sound_lists(
        self,
        batch: AnyBatch,
        is_given: Bools,
        lacks_cost: Bools,
        written: Sequence[str | bytes | None],
    ) -> AnyBatch:
        """Return the lists in which every row has a cost, or none has a label."""
        assert batch.members is not None
        lists = Lists.of_members(batch.members)
        is_bad = (lists.sums(is_given) > 0)[lists.of_row] & lacks_cost
        for row in np.flatnonzero(is_bad).tolist():
            message = "this row has no label, and others of its list do. Give it one."
            if label := written[row]:
                message = (
                    f"the label {show(label)} does not say whether this row "
                    "was chosen. Give 1 or 0, or yes or no, with no weight; or give --cost COLUMN."
                )
            self.bad_lines.reject(batch.name, batch.numbers[row], BadLine(message))
        return batch.take(np.flatnonzero(lists.sums(is_bad)[lists.of_row] == 0).tolist())


def _cost_text(label: bytes) -> bytes:
    """Return the cost that a line's label gives, which is empty if it gives none."""
    if len(label.split()) != 1:
        return b""
    if b":" in label:
        return label.rpartition(b":")[2]
    cost = _COSTS.get(polarity(as_text(label)))
    return b"" if cost is None else b"%g" % cost
