"""This module records labelled rows as they are predicted, to tell how they were sampled."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Array, Bools
from reductions_cli.data.duplicates import find_duplicates, find_repeats
from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.data.row_sketch import row_keys
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.data.store import RowStore
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.randomness import scramble
from reductions_cli.tasks.lists import ListTask
from reductions_cli.tasks.registry import task_of


class RowRecord:
    """A record keeps the rows' features on disk, as duplicates show only once all are seen."""

    def __init__(self, predictor: Predictor | None = None) -> None:
        """With a `predictor`, the rows are also held against its model's training rows."""
        self._predictor = predictor
        self._sketch = predictor.model.sketch if predictor else None
        self._features = RowStore()
        self._labels: list[Labels] = []
        self._designs: list[tuple[int, SamplingDesign]] = []
        self._members: list[Array] = []
        self._keys: list[Array] = [np.zeros(0, np.uint64)]

    def add(self, examples: Examples) -> None:
        """Record some labelled examples."""
        assert examples.labels is not None
        self._features.add(examples.matrix)
        self._labels.append(examples.labels)
        self._designs.append((len(examples), examples.design))
        if examples.members is not None:
            self._members.append(examples.members)
        if self._predictor and self._sketch:
            self._keys += map(row_keys, self._predictor.learner_rows(examples))

    def recording(self, parts: Iterable[Examples]) -> Iterator[Examples]:
        """Yield the parts, and record each."""
        for part in parts:
            self.add(part)
            yield part

    def design(self) -> SamplingDesign:
        """Return the design of the examples, with an entry for each list where there are lists."""
        if not self._features.height:
            return SamplingDesign()
        labels = Labels.join(self._labels)
        repeats = find_repeats(self._features.blocks)
        if self._members:
            lists = Lists.of_members(np.concatenate(self._members))
            duplicates = find_duplicates(repeats, labels.list_rows.label_table())
            return SamplingDesign(duplicates=_duplicate_lists(lists, duplicates))
        duplicates = find_duplicates(repeats, labels.target, labels.weight)
        design = SamplingDesign.join(self._designs)
        if design.groups is not None and not design.groups.any():
            design = replace(design, groups=None)
        return replace(design, duplicates=duplicates, weights=labels.weight)

    def training_share(self) -> float | None:
        """Return the share of the rows that the model was trained on, or None if it cannot tell."""
        return self._sketch.overlap(np.concatenate(self._keys)) if self._sketch else None

    def may_be_training_rows(self) -> Bools:
        """Return the rows that the model's sketch does not rule out as training rows."""
        assert self._sketch
        return self._sketch.may_hold(np.concatenate(self._keys))


def lacking_group_column(model: TrainedModel, design: SamplingDesign) -> str | None:
    """Return the name of the model's column of groups, if rows of this design came without it."""
    if not model.featurizer or design.groups is not None:
        return None
    if isinstance(task_of(model.stack), ListTask):  # whose groups are the examples themselves
        return None
    return next(iter(model.featurizer.schema.named("group")), None)


def _duplicate_lists(lists: Lists, duplicates: Array | None) -> Array | None:
    """Return a number that lists share if their rows duplicate each other's, one for one."""
    if duplicates is None:
        return None
    return np.add.reduceat(scramble(duplicates), lists.starts)
