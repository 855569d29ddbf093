"""This module makes a `Dataset` of a source's tables, once a first pass has read them."""

from abc import abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.design_features import GROUP, group_number
from reductions_cli.data.named_features import FeaturePart
from reductions_cli.data.raw_rows import RawRows
from reductions_cli.data.spans import Spans
from reductions_cli.datasets.base import Dataset
from reductions_cli.features.batch_features import batch_features
from reductions_cli.features.cells import tidy
from reductions_cli.features.column_values import Faults
from reductions_cli.features.columns import Column, distinct_cells
from reductions_cli.features.extremes import NO_VALUES, Fences, first_empty_row
from reductions_cli.features.raw_features import frame_rows, text_rows
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.batch_features import LazyParts
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.reader import TableReader
from reductions_cli.formats.table_files.table import RowBatch, TableFile
from reductions_cli.tables.drift import warn_of_drift
from reductions_cli.tables.labels import LabelledRows, labelled_rows
from reductions_cli.tables.layout import FileLayout
from reductions_cli.tables.sample import TableSample

# Features in a batch, of which a byte of text gives up to four. Each needs about 100 bytes a while.
_MOST_TEXT_FEATURES = 1 << 19
_USUAL_VECTOR = 384  # features, however short the text
_MOST_EXTREMES = 5  # columns that are warned of


class TableBatches(Dataset):
    """This turns a table's rows into batches of examples.

    A subclass says where the rows come from.
    """

    def __init__(self, source: Source, folds: bool, fences: Fences | None) -> None:
        """If `folds`, rows carry their group and time. A row beyond the `fences` gets a warning."""
        super().__init__(source.name, source.bad_lines, source.limits)
        self._folds = folds
        self._fences = fences
        self._any_groups = False  # whether rows carry a group if they have one, as in evaluation
        self._drifted: set[str] = set()  # the columns that have had a warning
        # If the rows are to be given back, this makes a record of each.
        self.records_of: Callable[[RowBatch, FileLayout], Sequence[Any]] | None = None

    @abstractmethod
    def files(self, *, last: bool) -> Iterator[tuple[FileLayout, Iterator[LabelledRows]]]:
        """Yield each file's layout and rows."""

    def batches(self, *, last: bool) -> Iterator[ArrayBatch]:
        """Yield the rows of every file."""
        return (
            self._batch(layout, part) for layout, parts in self.files(last=last) for part in parts
        )

    def _batch(self, layout: FileLayout, part: LabelledRows) -> ArrayBatch:
        rows, labels, tags, faults = part
        file = layout.table.name

        def make_features() -> list[FeaturePart]:
            features = self._features(rows, layout, faults)
            if faults and not self.bad_lines.skips:
                self.sound_rows(rows, faults, file)
            return features

        def make_raw() -> RawRows:
            if layout.schema.columns.raw == "text":
                return text_rows(layout.columns_of(rows), layout.schema)
            frame = frame_rows(layout.columns_of(rows), layout.own_series(rows), layout, faults)
            if faults and not self.bad_lines.skips:
                self.sound_rows(rows, faults, file)
            return frame

        is_raw = layout.schema.columns.raw
        features = LazyParts(len(labels), make_features, make_raw if is_raw else None)
        if self.bad_lines.skips or faults:  # which rows are sound must be known at once
            features.parts  # noqa: B018
            if is_raw:
                features.raw  # noqa: B018
        batch = ArrayBatch(file, rows.lines, _encoded(tags), labels, features)
        if self.records_of:
            batch = replace(batch, records=self.records_of(rows, layout))
        return batch.take(self.sound_rows(rows, faults, file)) if faults else batch

    def _features(self, rows: RowBatch, layout: FileLayout, faults: Faults) -> list[FeaturePart]:
        columns = layout.columns_of(rows)
        parts = batch_features(columns, layout, faults, self._folds)
        if self._any_groups and not self._folds:
            parts += _known_groups(columns, layout)
        if self._fences:
            for row, column, message in self._fences.of_batch(parts):
                if column not in self._drifted and len(self._drifted) < _MOST_EXTREMES:
                    self._drifted.add(column)
                    place = f"{layout.table.name}:{rows.lines[row]}"
                    log.warn(f"{place}: {message}", kind=log.Kind.DRIFT, column=column)
            if (empty := first_empty_row(columns, layout)) is not None:
                log.warn(f"{layout.table.name}:{rows.lines[empty]}: {NO_VALUES}", topic=NO_VALUES)
        return parts

    def sound_rows(self, rows: RowBatch, faults: Faults, file: str) -> list[int]:
        """Return the indexes of the rows with no fault. The others are rejected."""
        for index in sorted(faults):
            self.bad_lines.reject(file, rows.lines[index], faults[index])
        return [index for index in range(len(rows)) if index not in faults]


class TableDataset(TableBatches):
    """These are a source's tables, with the `sample` and schema of their first pass."""

    def __init__(
        self,
        reader: TableReader,
        sample: TableSample,
        labelled: bool = True,
        folds: bool = True,
        fences: Fences | None = None,
    ) -> None:
        super().__init__(reader.source, folds, fences)
        self.sample = sample
        self.layouts = sample.layouts
        self.is_raw = bool(sample.schema.columns.raw)
        self._reader = reader
        self._any_groups = labelled

    def tables(self, *, last: bool) -> Iterator[TableFile]:
        """Yield each file's cells from the start."""
        return self._reader.tables(self.sample.schema, last=last)

    def warn_of_drift(self, known: Container[bytes], trained: int) -> None:
        """Compare the sample with what the schema records of training."""
        self._drifted |= warn_of_drift(self.sample, self.name, known, trained)

    def files(self, *, last: bool) -> Iterator[tuple[FileLayout, Iterator[LabelledRows]]]:
        """Yield each file's layout and rows, without the remarks that the first pass made."""
        for table, layout in zip(log.quietly(self.tables(last=last)), self.layouts, strict=False):
            bounded = replace(table, batches=with_bounded_text(table.batches, layout))
            yield layout, log.quietly(labelled_rows(bounded, layout))


def _known_groups(columns: Mapping[str, Column], layout: FileLayout) -> Iterator[FeaturePart]:
    for name in layout.present("group"):
        cells, of_row = distinct_cells(columns[name])
        numbers = [group_number(as_bytes(tidy(cell))) if cell.strip() else 0 for cell in cells]
        yield FeaturePart.numbers(GROUP, np.array(numbers)[of_row])


def with_bounded_text(batches: Iterator[RowBatch], layout: FileLayout) -> Iterator[RowBatch]:
    """Yield smaller batches where there is text, whose features are many times its size."""
    per_byte = {
        layout.places[name]: 0.4 if name in layout.schema.columns.long_texts else 4
        for name in layout.present("words")
    }
    for rows in batches:
        ends = [rate * rows.columns[at].spans.ends for at, rate in per_byte.items()]
        ends += [_USUAL_VECTOR * np.arange(len(rows)) for _ in layout.schema.columns.embed]
        cuts = np.flatnonzero(np.diff(np.sum(ends, 0) // _MOST_TEXT_FEATURES)) + 1 if ends else ()
        if len(cuts):
            yield from (rows[start:end] for start, end in pairwise([0, *map(int, cuts), len(rows)]))
        else:
            yield rows


def _encoded(words: list[str]) -> Sequence[bytes]:
    """Return escaped words, which hold no line end, as bytes."""
    if not any(words):
        return [b""] * len(words)
    text = as_bytes("\n".join(words) + "\n")
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) - np.arange(len(words))
    return Spans(text.replace(b"\n", b""), np.append(0, ends[:-1]), ends)
