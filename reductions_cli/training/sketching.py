"""This module sketches the rows that a model is trained on.

It uses only the feature table and one subproblem, so that a pipe gives the same model as --stack.
"""

from collections.abc import Callable, Iterator

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Ints
from reductions_cli.data.duplicates import find_duplicates, find_repeats
from reductions_cli.data.labels import Labels
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.row_sketch import RowSketch, is_covered, row_keys, sketched_share
from reductions_cli.learners.base import FeatureTable

Blocks = Callable[[], Iterator[Matrix]]


def sketch_rows(table: FeatureTable, labels: Callable[[], Labels], positions: Ints) -> RowSketch:
    """Return the sketch of a table's training rows. `labels` gives one subproblem's."""
    assert table.unscaled
    share = sketched_share(table.height)
    is_validation = table.design.is_validation
    parts = [np.zeros(0, np.uint64)]
    validation_parts = parts.copy()
    first = 0
    for block in table.unscaled():
        keys = row_keys(block)
        wanted = is_covered(keys, share)
        if is_validation is not None:
            is_held_out = is_validation[first : first + len(block)]
            validation_parts.append(keys[wanted & is_held_out])
            wanted &= ~is_held_out
        parts.append(keys[wanted])
        first += len(block)
    keys = np.concatenate(parts)

    has_repeats = not np.diff(np.sort(keys)).all()
    duplicated = _duplicated_keys(table.unscaled, labels(), positions) if has_repeats else keys[:0]
    sketch = RowSketch.of(keys, share, duplicated)
    if is_validation is not None and (overlap := sketch.overlap(np.concatenate(validation_parts))):
        log.warn(
            f"about {overlap:.0%} of the rows of --valid are training rows too, so validation "
            "favours a model that memorises. Give rows that are not trained on."
        )
    return sketch


def _duplicated_keys(blocks: Blocks, labels: Labels, positions: Ints) -> Array:
    """Return the keys of the rows that have duplicates, and do not just agree by chance."""
    repeats = find_repeats(blocks)
    if repeats is None or not len(labels):
        return np.zeros(0, np.uint64)
    rows, firsts, examples = np.unique(
        positions[labels.index], return_index=True, return_inverse=True
    )
    targets: Array = labels.target[firsts]
    if targets.dtype == bool:  # a soft label is a row that comes twice, as a no and as a yes
        yes = np.bincount(examples, labels.weight * labels.target)
        targets = (yes / np.bincount(examples, labels.weight)).astype(np.float32)
    repeats = repeats.take(rows)
    duplicates = find_duplicates(repeats, targets)
    if duplicates is None:
        return np.zeros(0, np.uint64)
    keys = np.concatenate([row_keys(block) for block in blocks()])
    originals = np.flatnonzero(np.bincount(duplicates) > 1)
    # Of a file that is mostly duplicates, so are the rows that this subproblem does not show.
    is_copied = 2 * len(originals) > len(np.unique(repeats.sets))
    return keys if is_copied else keys[rows[originals]]
