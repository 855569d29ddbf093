"""Cross-validation, in which every message still names the user's own file and line."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Bools, Ints
from reductions_cli.data.folds import find_originals, find_repeats, fold_ranks
from reductions_cli.errors import DataError, count
from reductions_cli.io.label_statistics import LabelledLines
from reductions_cli.io.source import Block, Source
from reductions_cli.io.vw.fast_features import read_matrix
from reductions_cli.io.vw.features import Vocabulary
from reductions_cli.limits import Limits
from reductions_cli.randomness import uniform


@dataclass(frozen=True)
class Fold:
    train: Source
    test: Source
    held_out: Bools | None = None  # which of the file's labelled examples `test` holds


class _SomeLines(Source):
    """A file with all its other lines made blank."""

    def __init__(self, path: str, numbers: Ints, limits: Limits) -> None:
        super().__init__([path], limits=limits)
        self._numbers = numbers

    def blocks(self, *, last: bool) -> Iterator[Block]:
        for block in super().blocks(last=last):
            lines = block.lines()
            kept = np.isin(np.arange(len(lines)) + block.first_line, self._numbers).tolist()
            text = b"".join(line * keep + b"\n" for line, keep in zip(lines, kept, strict=True))
            yield replace(block, text=text)


def deal(path: str, folds: int, seed: int, limits: Limits) -> Iterator[Fold]:
    """Folds of equal size, which depend on the seed alone, so that all methods get the same."""
    source = Source([path], limits=limits)
    vocabulary, parts = Vocabulary(), []
    labels: list[int] = []
    found: list[int] = []
    for lines in LabelledLines(source).read(last=True):
        parts.append(read_matrix(lines.features, vocabulary, lambda index, fault: None))
        labels += map(zlib.crc32, map(bytes.strip, lines.labels))
        found += lines.numbers
    numbers = np.array(found)
    groups = (
        find_originals(find_repeats(lambda: iter(parts)), np.array(labels)) if found else numbers
    )
    if len(np.unique(groups)) < folds:
        raise DataError(
            f"{source.name}: {count(len(np.unique(groups)), 'labelled example')} cannot make "
            f"{folds} folds. Lower `folds`."
        )
    draws = uniform(seed, np.arange(len(numbers)))
    dealt = (fold_ranks(np.zeros(len(numbers)), groups, draws) * folds).astype(np.int64)
    for fold in range(folds):
        held = dealt == fold
        train, test = (_SomeLines(path, numbers[which], limits) for which in (~held, held))
        yield Fold(train, test, held)
