"""An experiment's training and test sets: its two files, or the folds of one."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Bools
from reductions_cli.data.dataset import Dataset, Subset
from reductions_cli.data.folds import assign_folds, find_originals, find_repeats
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.errors import DataError, count
from reductions_cli.randomness import uniform
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.label_statistics import LabelledBatches


class Split(NamedTuple):
    train: Dataset
    test: Dataset
    tested: Bools | None = None  # which of the file's labelled examples `test` holds


def split_into_folds(
    dataset: Dataset, folds: int, seed: int, task: type[Task] = Task
) -> Iterator[Split]:
    """The folds depend on the seed alone, so that all methods get the same."""
    vocabulary, parts = Vocabulary(), []
    labels: list[int] = []
    found: list[int] = []
    for batch in LabelledBatches(dataset, task).read(last=False):
        parts.append(dataset.matrix(batch, vocabulary))
        labels += map(zlib.crc32, map(bytes.strip, batch.labels))
        found += batch.numbers
    numbers = np.array(found)
    groups = find_originals(find_repeats(lambda: iter(parts)), np.array(labels))
    if (size := len(np.unique(groups))) < folds:
        raise DataError(
            f"{dataset.name}: {count(size, 'labelled example')} cannot make {folds} folds. "
            "Lower `folds`."
        )
    assigned = assign_folds(
        folds, np.zeros(len(numbers)), uniform(seed, np.arange(len(numbers))), groups
    )
    for tested in (assigned == fold for fold in range(folds)):
        yield Split(Subset(dataset, numbers[~tested]), Subset(dataset, numbers[tested]), tested)
