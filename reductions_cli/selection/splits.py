"""This module splits one file into the folds on which `compare` cross-validates."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Bools, Ints
from reductions_cli.data.design_features import split_design
from reductions_cli.data.duplicates import find_duplicates, find_repeats
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.base import Dataset, Input, Subset
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.datasets.label_statistics import LabelledBatches
from reductions_cli.errors import DataError, count
from reductions_cli.randomness import uniform


class Split(NamedTuple):
    """This is a training set with its test set."""

    train: Dataset
    test: Input
    tested: Bools | None = None  # which of the file's labelled examples `test` holds
    units: Ints | None = None  # of all the file's labelled examples, if any has several


def split_into_folds(
    dataset: Dataset, folds: int, seed: int, codec: type[LabelCodec] = LabelCodec
) -> Iterator[Split]:
    """Yield a split for each fold. They depend on the seed alone, so all methods get the same."""
    vocabulary = Vocabulary()
    parts = []
    designs = []
    labels: list[int] = []
    found: list[int] = []
    for batch in LabelledBatches(dataset, codec).read(last=False):
        matrix, design = split_design(batch.matrix(vocabulary, dataset.bad_lines), vocabulary)
        parts.append(matrix)
        designs.append((len(matrix), design))
        labels += batch.label_hashes().tolist()
        found += batch.numbers
    numbers = np.array(found)
    design = SamplingDesign.join(designs)
    duplicates = find_duplicates(find_repeats(lambda: iter(parts)), np.array(labels))
    design = replace(design, duplicates=duplicates)
    if (size := len(design.unit_totals(numbers))) < folds:
        noun = "labelled example" if design.groups is None else "group"
        raise DataError(
            f"{dataset.name}: {count(size, noun)} cannot make {folds} folds. Ask for fewer."
        )
    # In time, the folds share the later half, so that the first has enough to train on.
    count_of_parts = folds if design.times is None else 2 * folds
    draws = uniform(seed, np.arange(len(numbers)))
    for training, tested in design.folds(count_of_parts, folds, np.zeros(len(numbers)), draws):
        yield Split(
            Subset(dataset, numbers[training]),
            Subset(dataset, numbers[tested]),
            tested,
            design.units,
        )
