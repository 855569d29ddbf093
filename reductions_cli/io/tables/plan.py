"""How one file's cells are read: the schema, with what the first pass found of that file."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from reductions_cli.features.cells import ANY_CASE, Blanks, folded, number_in, tidy
from reductions_cli.features.escapes import escape
from reductions_cli.features.schema import Schema
from reductions_cli.io.tables.table import Table

_WHOLE = re.compile(r"(-?[0-9]+)[.,]0")  # as a column of codes with gaps comes out of pandas


@dataclass(frozen=True)
class Plan:
    table: Table
    schema: Schema
    places: dict[str, int]  # the index of each of the schema's columns that the file has
    blanks: Blanks
    stored_schema: bool  # so the rows may be new cases, whose amounts are not yet known
    marks: dict[str, str] = field(default_factory=lambda: defaultdict(lambda: "."))  # decimal
    date_orders: dict[str, str] = field(default_factory=dict)

    def present(self, *types: str) -> list[str]:
        """The schema's columns of these types that the file has."""
        return [name for name in self.schema.named(*types) if name in self.places]

    def remedy(self, retyping: str) -> str:
        """For a feature's bad cell. A stored schema has fixed the column's type."""
        missing = ", or give --missing WORD if it means no value"
        return missing if self.stored_schema else f"{missing}, or {retyping}"

    def number_reader(self, column: str) -> Callable[[str], float | None]:
        """A function from a feature's cell to its number, or to None for a gap."""
        mark, remedy = self.marks[column], self.remedy("--text COLUMN if it is all text")
        return partial(number_in, column=column, mark=mark, blanks=self.blanks, remedy=remedy)

    def category(self, column: str, cell: str) -> str | None:
        """A cell's class key, or what follows `column=` in its feature's name. None for a gap."""
        if self.blanks.among_text(cell):
            return None
        if (kind := self.schema.columns[column]) == "label":
            return self.schema.label_key(cell)
        text = tidy(cell)
        if kind == "category":
            whole = _WHOLE.fullmatch(text)
            text = whole[1] if whole else " ".join(text.split())
            text = text if self.schema.keep_case else folded(text) or text
        return text.lower() if text.lower() in ANY_CASE else escape(text)
