"""This module writes the benchmarks' tables into the manual."""

from collections.abc import Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """Return rows of cells as the lines of a Markdown table."""
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def with_table(page: str, table: str, name: str) -> str:
    """Return a page's text with this table between the markers of that name."""
    start, end = (f"<!-- {name}: {side} -->\n" for side in ("start", "end"))
    before, _, rest = page.partition(start)
    if end not in rest:
        raise ValueError(f"the page needs the lines {start.strip()} and {end.strip()}")
    return f"{before}{start}\n{table}\n{end}{rest.partition(end)[2]}"


def publish_table(table: str, name: str, page: Path = DOCS / "results.md") -> None:
    """Replace the table of that name in a page."""
    page.write_text(with_table(page.read_text("utf-8"), table, name), "utf-8")
