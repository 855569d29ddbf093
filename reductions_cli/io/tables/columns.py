"""A column of a batch: a list of strings, or cells packed in one buffer by the fast reader."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.io.tables.cells import Blanks
from reductions_cli.text.plain_numbers import PlainNumbers, find_plain_numbers
from reductions_cli.text.spans import Spans

Cell = TypeVar("Cell", bound=Hashable)


class PackedColumn(Sequence[str]):
    """Cells that become Python strings only on demand. Using one does not import pyarrow."""

    spans: Spans  # the cells as UTF-8, one straight after another

    @abstractmethod
    def take(self, rows: Ints) -> "PackedColumn": ...

    @abstractmethod
    def distinct(self) -> tuple["PackedColumn", Ints]:
        """The different cells, in order of first occurrence, and each cell's index among them."""

    @abstractmethod
    def among(self, words: Collection[str]) -> Bools: ...

    @abstractmethod
    def hold(self, pattern: str, longer_than: int) -> Bools:
        """Which cells hold a match, and have more than so many bytes apart from outer spaces."""

    @abstractmethod
    def floats(self, plain: Bools, mark: str) -> Floats:
        """The values of the cells that are `plain`, and NaN for the others. Raises ValueError."""


def distinct_cells(cells: Sequence[Cell]) -> tuple[list[Cell], Ints]:
    """The different cells, and each cell's index among them."""
    if isinstance(cells, PackedColumn):
        different, codes = cells.distinct()
        return list[Any](different), codes
    indexes = dict.fromkeys(cells, 0)
    indexes.update(zip(indexes, range(len(indexes)), strict=True))
    return list(indexes), np.fromiter(map(indexes.__getitem__, cells), np.int64, len(cells))


def count_cells(cells: Sequence[str]) -> Counter[str]:
    if not isinstance(cells, PackedColumn):
        return Counter(cells)
    different, codes = cells.distinct()
    return Counter(dict(zip(different, np.bincount(codes).tolist(), strict=True)))


def plain_cells(cells: PackedColumn, mark: str, blanks: Blanks) -> PlainNumbers:
    """The plain numbers, but for those that stand for a gap."""
    numbers = find_plain_numbers(cells.spans, mark)
    if blanks.numbers:
        numbers.plain[cells.among(blanks.numbers)] = False
    return numbers


def take_cells(cells: Sequence[str], rows: Ints) -> Sequence[str]:
    if isinstance(cells, PackedColumn):
        return cells.take(rows)
    return [cells[row] for row in rows.tolist()]
