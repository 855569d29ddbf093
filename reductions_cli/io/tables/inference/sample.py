"""The columns of the first pass's row sample, over all its files."""

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.io.tables.columns import distinct_cells
from reductions_cli.io.tables.encoding.features import category_value, read_dates, read_numbers
from reductions_cli.io.tables.inference.classes import label_key
from reductions_cli.io.tables.inference.column_types import Sampled
from reductions_cli.io.tables.schema import Schema


class SampledColumns:
    def __init__(self, schema: Schema, files: Sampled) -> None:
        self.schema, self._files = schema, files

    def has(self, name: str) -> bool:
        return all(name in sample.cells for sample, _ in self._files)

    def cells(self, name: str) -> list[str]:
        return [cell for sample, _ in self._files for cell in sample.cells[name]]

    def numbers(self, name: str) -> Floats:
        """Of a column of numbers or dates. NaN for a gap."""
        read = read_dates if self.schema.columns[name] == "date" else read_numbers
        return np.concatenate([read(name, s.cells[name], plan, {}) for s, plan in self._files])

    def values(self, name: str) -> list[str | None]:
        """Of a column of text, as the model tells them apart. None for a gap."""
        is_label, values = self.schema.columns[name] == "label", list[str | None]()
        for sample, plan in self._files:
            cells, codes = distinct_cells(sample.cells[name])
            read = [
                None
                if plan.blanks.among_text(cell)
                else label_key(cell, self.schema.keep_case)
                if is_label
                else category_value(cell, name, self.schema)
                for cell in cells
            ]
            values += map(read.__getitem__, codes.tolist())
        return values

    def gaps(self, name: str) -> Bools:
        is_text, gaps = self.schema.columns[name] in ("text", "category", "words"), list[bool]()
        for sample, plan in self._files:
            cells = set(sample.cells[name])
            if not (is_text or plan.blanks.numbers):
                cells = {cell for cell in cells if not cell[-1:].isdecimal()}
            blank = set(
                filter(plan.blanks.among_text if is_text else plan.blanks.among_numbers, cells)
            )
            gaps += map(blank.__contains__, sample.cells[name])
        return np.array(gaps, bool)
