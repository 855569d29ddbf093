"""Query groups: rows gathered into lists by `qid:`, or by a table's --group column."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Array, Ints
from reductions_cli.data.classes import as_bytes, as_text, polarity
from reductions_cli.data.design_features import GROUP, as_group_feature, group_number
from reductions_cli.data.lists import Lists, members_of
from reductions_cli.datasets.base import Dataset, Derived
from reductions_cli.errors import BadLine, DataError, show
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.batch_features import LazyFeatures
from reductions_cli.formats.label_arrays import LabelArrays, typed

_QID = re.compile(rb"(?:^|\s)(qid:\S+)")
_GROUP_FEATURE = re.compile(rb"(?:^|\|)@fold [^|]*?\bgroup:(\d{1,15})\b")


class GroupedDataset(Derived):
    """Its batches hold whole lists."""

    def __init__(self, origin: Dataset) -> None:
        super().__init__(origin)
        self.has_lists = True

    def warn_of_drift(self, known: Container[bytes], trained: int) -> None:
        self.origin.warn_of_drift(known, trained)

    def without_bad_features(self, batch: Batch) -> Batch:
        return self.origin.without_bad_features(batch)

    def batches(self, *, last: bool) -> Iterator[Batch]:
        waiting: list[Batch] = []  # the list that the next batch may go on with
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

    def _with_groups(self, batch: Batch) -> tuple[Batch, Ints]:
        if isinstance(batch.features, LazyFeatures):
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
                self.reject(batch.name, batch.numbers[at], fault)
        batch = replace(batch, labels=labels, features=features)
        return batch.take(np.flatnonzero(groups).tolist()), groups[groups > 0]


def _whole(parts: list[Batch]) -> Batch:
    batch = Batch.join(parts)
    assert batch.members is not None
    groups: Array = batch.members["list"]
    positions = Lists(groups, np.arange(len(groups))).positions
    names = [b"%d" % (position + 1) for position in positions.tolist()]
    return replace(batch, members=members_of(groups, positions, names))


class GroupedChoices(GroupedDataset):
    """A row's label is its cost, or whether it was chosen. Both become `position:cost`."""

    def __init__(self, origin: Dataset, labelled: bool) -> None:
        super().__init__(origin)
        self._labelled = labelled

    def batches(self, *, last: bool) -> Iterator[Batch]:
        for batch in super().batches(last=last):
            labels = batch.labels if self._labelled else [b""] * len(batch)
            yield self._with_costs(replace(batch, labels=labels))

    def _with_costs(self, batch: Batch) -> Batch:
        assert batch.members is not None
        if (arrays := _typed_costs(batch.labels)) is not None:
            return replace(batch, labels=arrays)
        lists = Lists.of_members(batch.members)
        costs = {t: _cost(t) for t in set(batch.labels)}
        given = np.array([bool(text.strip()) for text in batch.labels])
        bad = (lists.sums(given) > 0)[lists.of_row] & [not costs[text] for text in batch.labels]
        for at in np.flatnonzero(bad).tolist():
            message = "this row has no label, and others of its list do. Give it one."
            if given[at]:
                message = (
                    f"the label {show(batch.labels[at].strip())} does not say whether this row "
                    "was chosen. Give 1 or 0, or yes or no, with no weight; or give --cost COLUMN."
                )
            self.reject(batch.name, batch.numbers[at], BadLine(message))
        named = zip(batch.members["name"], batch.labels, strict=True)
        batch = replace(batch, labels=[costs[t] and name + b":" + costs[t] for name, t in named])
        return batch.take(np.flatnonzero(lists.sums(bad)[lists.of_row] == 0).tolist())


def _typed_costs(labels: Sequence[bytes]) -> LabelArrays | None:
    """None unless they are a table's, and each is sound. As text, the others' faults are named."""
    if (chosen := typed(labels, "class")) is not None and (chosen.weights == 1).all():
        costs = np.array([float(_cost(as_bytes(name)) or "nan") for name in chosen.names])
        labels = replace(chosen, form="costs", names=["1"], targets=costs[chosen.targets, None])
    found = typed(labels, "costs")
    is_sound = found is not None and len(found.names) == 1 and not np.isnan(found.targets).any()
    return found if is_sound else None


def _cost(label: bytes) -> bytes:
    """Empty if the label gives none."""
    if len(label.split()) != 1:
        return b""
    if b":" in label:
        return label.strip().rpartition(b":")[2]
    return {True: b"0", False: b"1", None: b""}[polarity(as_text(label.strip()))]
