"""This module formats a comparison's results for a terminal, or as Markdown, TSV or JSON."""

import re
from collections.abc import Sequence
from typing import Any

from reductions_cli.errors import printable
from reductions_cli.evaluation.canvas import short_label
from reductions_cli.evaluation.intervals import Estimate
from reductions_cli.evaluation.terminal_plots import Rows, format_number, with_interval
from reductions_cli.features.escapes import guard
from reductions_cli.selection.comparison import OK, Result

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@#]|:(?=\S)|(?<=www)\.")
_LONGEST_STATUS = 80  # characters, in a table that people read


def _verdict(result: Result) -> str:
    if result.status != OK:
        return "failed"
    if result.difference is None:
        return "baseline"
    low, high = result.difference.interval or (0, 0)
    if high < 0:
        return "better"
    if low > 0:
        return "worse"
    return "unclear"


def _stack(result: Result) -> str:
    """Return the stack as given, and then as trained if stages were chosen or added."""
    return f"{result.stack} → {result.trained}" if result.stages_added else result.stack


def _rounded(number: float | None, digits: int) -> str:
    return "-" if number is None else format_number(number, digits)


def as_rows(results: Sequence[Result]) -> Rows:
    """Return the rows of the table that people read, with rounded numbers."""
    rows = []
    for result in results:
        row: dict[str, Any] = {
            "data": result.data,
            "metric": result.metric or "-",
            "constant": _rounded(result.constant_loss, 3),
            "learner": result.learner,
            "stack": _stack(result),
            "fits": "-" if result.fits is None else result.fits,
            "loss": with_interval(result.loss, 3),
            "difference": with_interval(result.difference, 2, "+"),
            "verdict": _verdict(result),
            "seconds": _rounded(result.seconds, 2),
            "mean_rank": _rounded(result.mean_rank, 3),
            "status": short_label(result.status, _LONGEST_STATUS),
        }
        if result.seed is not None:
            row["seed"] = result.seed
        rows.append(row)
    return rows


def as_markdown(results: Sequence[Result]) -> str:
    """Return the table in Markdown. Users' text is escaped, so that it stays text."""
    rows = as_rows(results)
    lines = [list(rows[0]), ["---"] * len(rows[0])]
    for row in rows:
        lines.append([_MARKUP.sub(r"\\\g<0>", printable(str(value))) for value in row.values()])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _estimate_keys(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    keys: dict[str, float | None] = dict.fromkeys([name, f"{name}_low", f"{name}_high"])
    if estimate:
        keys[name] = estimate.value
    if estimate and estimate.interval:
        keys[f"{name}_low"], keys[f"{name}_high"] = estimate.interval
    return keys


def as_record(result: Result) -> dict[str, Any]:
    """Return a result for JSON and TSV, with every number in full."""
    record = {
        "data": result.data,
        "learner": result.learner,
        "stack": result.stack,
        "trained": result.trained,
        "metric": result.metric,
        "examples": result.examples,
        "seeds": result.seeds,
        "fits": result.fits,
        "constant_loss": result.constant_loss,
        **_estimate_keys("loss", result.loss),
        **_estimate_keys("difference", result.difference),
        "baseline": result.baseline,
        "verdict": _verdict(result),
        "seconds": result.seconds,
        "mean_rank": result.mean_rank,
        "status": result.status,
    }
    if result.seed is not None:
        record["seed"] = result.seed
    return record


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return repr(value)
    text = guard(printable(value).strip())
    return "'" + text if text.startswith('"') else text  # quotes could hide a formula


def as_tsv(results: Sequence[Result]) -> str:
    """Return the records as tab-separated values, under a header."""
    records = [as_record(result) for result in results]
    lines = [list(records[0])]
    for record in records:
        lines.append([_cell(value) for value in record.values()])
    return "".join("\t".join(line) + "\n" for line in lines)
