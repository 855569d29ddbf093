"""Format a comparison's results for a terminal, or as Markdown, TSV or JSON."""

import re
from collections.abc import Sequence
from typing import Any

from reductions_cli.errors import printable
from reductions_cli.evaluation.intervals import Estimate
from reductions_cli.evaluation.terminal_plots import Rows, format_number, with_interval
from reductions_cli.features.escapes import guard
from reductions_cli.selection.comparison import Result

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@#]|:(?=\S)|(?<=www)\.")


def _verdict(difference: Estimate | None) -> str:
    if difference is None:
        return "baseline"
    low, high = difference.interval or (0, 0)
    return "better" if high < 0 else "worse" if low > 0 else "unclear"


def _stack(result: Result) -> str:
    """The stack as given, then as trained if stages were chosen or added."""
    return f"{result.stack} → {result.trained}" if result.stages_added else result.stack


def as_rows(results: Sequence[Result]) -> Rows:
    return [
        {
            "data": result.data,
            "metric": result.metric,
            "constant": "-"
            if result.constant_loss is None
            else format_number(result.constant_loss, 3),
            "learner": result.learner,
            "stack": _stack(result),
            "fits": result.fits,
            "loss": with_interval(result.loss, 3),
            "difference": with_interval(result.difference, 2, "+"),
            "verdict": _verdict(result.difference),
        }
        for result in results
    ]


def as_markdown(results: Sequence[Result]) -> str:
    rows = as_rows(results)
    cells = [[_MARKUP.sub(r"\\\g<0>", printable(str(v))) for v in row.values()] for row in rows]
    lines = [list(rows[0]), ["---"] * len(rows[0]), *cells]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def as_record(result: Result) -> dict[str, Any]:
    """A result for JSON and TSV: every number in full, with a key for each end of an interval."""
    row: dict[str, Any] = {}
    for key, value in vars(result).items():
        if key in ("loss", "difference"):
            low, high = (value and value.interval) or (None, None)
            row |= {key: value and value.value, f"{key}_low": low, f"{key}_high": high}
        elif key != "stages_added":
            row[key] = value
    return row | {"verdict": _verdict(result.difference)}


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else repr(value)
    text = guard(printable(value).strip())
    return "'" + text if text.startswith('"') else text  # quotes could hide a formula


def as_tsv(results: Sequence[Result]) -> str:
    rows = [as_record(result) for result in results]
    lines = [list(rows[0]), *(map(_cell, row.values()) for row in rows)]
    return "".join("\t".join(line) + "\n" for line in lines)
