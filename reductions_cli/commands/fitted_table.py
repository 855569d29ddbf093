"""A table that gives way to a narrow terminal without cutting a number."""

import re
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Column, Table

_GAP = 2
_PICTURE = re.compile("[ █░·─|●]*")
_LEAST_FOR_PROSE = 12
_LONGEST_UNBROKEN = 30


def pairs_table(pairs: list[tuple[str, str]]) -> Table:
    table = Table.grid(
        Column(style="bold", overflow="fold"), Column(overflow="fold"), padding=(0, _GAP)
    )
    for pair in pairs:
        table.add_row(*pair)
    return table


@dataclass(frozen=True)
class Field:
    heading: str
    cells: list[str]
    is_text: bool

    @property
    def is_picture(self) -> bool:
        return all(map(_PICTURE.fullmatch, self.cells))

    @property
    def width(self) -> int:
        return max(1, *map(cell_len, [self.heading, *self.cells]))

    @property
    def least_width(self) -> int:
        whole = self.cells if self.is_picture else " ".join(self.cells).split()
        longest = max(map(cell_len, [*whole, *self.heading.split()]), default=0)
        prose = min(max(map(cell_len, self.cells)), _LEAST_FOR_PROSE)
        return max(1, prose, min(longest, _LONGEST_UNBROKEN))


def _widths(fields: list[Field], room: int) -> list[int] | None:
    """The widest columns wrap first. None if they cannot fit even so."""
    widths = [min(field.width, room) for field in fields]
    least = [field.least_width for field in fields]
    while sum(widths) + _GAP * (len(fields) - 1) > room:
        can_shrink = [n for n, width in enumerate(widths) if width > least[n]]
        if not can_shrink:
            return None
        widths[max(can_shrink, key=widths.__getitem__)] -= 1
    return widths


@dataclass(frozen=True)
class FittedTable:
    """It wraps between words, then leaves out its pictures, then lists each row by itself."""

    fields: list[Field]
    caption: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        worded = [field for field in self.fields if not field.is_picture]
        for fields in (self.fields, worded):
            if widths := _widths(fields, options.max_width):
                yield _side_by_side(fields, widths)
                break
        else:
            rows = zip(*(field.cells for field in worded), strict=True)
            headings = ["", *(field.heading for field in worded)]
            pairs = [pair for row in rows for pair in zip(headings, ["", *row], strict=True)]
            yield pairs_table(pairs[1:])
        if self.caption:
            yield self.caption


def _side_by_side(fields: list[Field], widths: list[int]) -> Table:
    table = Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False)
    for field, width in zip(fields, widths, strict=True):
        table.add_column(
            field.heading,
            justify="left" if field.is_text else "right",
            overflow="fold",
            max_width=width,
        )
    for row in zip(*(field.cells for field in fields), strict=True):
        table.add_row(*row)
    return table
