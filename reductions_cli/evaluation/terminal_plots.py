"""This module draws the plots of `eval` and `audit` as tables of text, for a terminal."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from reductions_cli.errors import printable
from reductions_cli.evaluation.audit import Audit, CodeAudit
from reductions_cli.evaluation.boosting_curve import BoostingRound
from reductions_cli.evaluation.by_class import confusion_matrix, costliest
from reductions_cli.evaluation.calibration import Calibration
from reductions_cli.evaluation.intervals import Estimate
from reductions_cli.evaluation.metrics import Evaluation
from reductions_cli.evaluation.profit import Profit
from reductions_cli.evaluation.top_of_list import Top

Rows: TypeAlias = list[dict[str, Any]]
MOST_CLASSES = 26
WIDEST_CODE = 64
_MOST_STEPS = 10  # between the rounds of boosting that are shown
_WIDTH = 16  # of a bar, so that the usual tables fit 80 columns


def format_number(value: float, digits: int = 4, sign: str = "") -> str:
    """Return a number with so many significant digits, and a large one with no exponent."""
    large = abs(value) >= 10**digits - 0.5
    return f"{value:{sign},.0f}" if large else f"{value + 0.0:{sign}.{digits}g}"


def with_interval(estimate: Estimate | None, digits: int = 4, sign: str = "") -> str:
    """Return an estimate with its interval in brackets."""
    if estimate is None:
        return "-"
    ends = " to ".join(format_number(end, digits, sign) for end in estimate.interval or ())
    return format_number(estimate.value, digits, sign) + (f" ({ends})" if ends else "")


def _cells(value: float, most: float) -> int:
    return round(_WIDTH * min(max(value / most, 0), 1)) if most > 0 else 0


def bar(value: float, most: float) -> str:
    """Return a bar that has the full width at `most`."""
    return "█" * _cells(value, most)


def reliability(found: Calibration) -> Rows:
    """Return a row for each bin, which draws its predicted and observed rates."""
    rows = []
    for each in found.bins:
        line = ["·"] * (_WIDTH + 1)
        low, high = (_cells(end, 1) for end in each.observed.interval or (0, 0))
        line[low : high + 1] = "─" * (high + 1 - low)
        predicted = _cells(each.predicted, 1)
        observed = _cells(each.observed.value, 1)
        line[predicted] = "|"
        line[observed] = "●"
        rows.append(
            {
                "examples": each.examples,
                "predicted": round(each.predicted, 3),
                "observed": with_interval(each.observed, 2),
                "| predicted ● observed": "".join(line),
            }
        )
    return rows


def signed_bars(values: Sequence[float]) -> list[str]:
    """Return bars on either side of a line at 0."""
    lowest = min([0, *values])
    highest = max([0, *values])
    zero = _cells(-lowest, highest - lowest)
    ends = (_cells(value - lowest, highest - lowest) for value in values)
    return [" " * min(zero, end) + "░" * (zero - end) + "|" + "█" * (end - zero) for end in ends]


def profit_curve(found: Profit) -> Rows:
    """Return the profit from acting on the top 10%, 20% and so on."""
    bars = signed_bars(found.curve)
    return [
        {"acting on": f"top {percent}%", "profit": found.curve[percent], "": bars[percent]}
        for percent in range(10, 101, 10)
    ]


def cumulative_gains(found: Top) -> Rows:
    """Return the precision and recall of lists of several lengths."""
    return [
        {
            "the top": f"{percent}%",
            "precision": round(found.curve[percent] * found.base_rate * 100 / percent, 3),
            "recall": round(found.curve[percent], 3),
            "": bar(found.curve[percent], 1),
        }
        for percent in (1, 5, 10, 20, 30, 50)
    ]


def classes(found: Evaluation) -> Rows:
    """Return a row for each of the costliest classes."""
    shown = costliest(found.by_class, MOST_CLASSES)
    most = max(result.adds for result in shown)
    return [
        {
            "cheapest class" if found.metric == "cost" else "class": result.name,
            "examples": result.examples,
            "predicted": result.answered,
            "mean loss": with_interval(result.loss, 3),
            "adds": result.adds,
            "": bar(result.adds, most),
        }
        for result in shown
    ]


def confusion_table(found: Evaluation) -> list[list[str]]:
    """Return the confusion matrix with headings. Columns are numbered if names are too long."""
    names = [result.name for result in costliest(found.by_class, MOST_CLASSES)]
    cells = [
        [str(n or "·") for n in row] for row in confusion_matrix(found.confusion, names).tolist()
    ]
    sides = [printable(name) for name in names]
    heads = sides
    if max(map(len, heads)) > max(3, 60 // len(heads)):
        heads = [f"#{number}" for number in range(1, len(names) + 1)]
        sides = [f"{head} {side}" for head, side in zip(heads, sides, strict=True)]
    return [["", *heads], *([side, *row] for side, row in zip(sides, cells, strict=True))]


def stages(found: Audit) -> Rows:
    """Return a row for each stage, which draws its regret within its bound."""
    rows = []
    for stage in found.stages:
        drawn = ""
        if stage.bound:
            drawn = bar(stage.regret, max(stage.regret, stage.bound)).ljust(_WIDTH, "░")
        rows.append(
            {
                "stage": stage.stage,
                "solves": f"{stage.problems:,} {stage.problem}",
                "loss": stage.loss,
                "regret": stage.regret,
                "bound": stage.bound,
                "█ regret ░ bound": drawn,
            }
        )
    return rows


def boosting_rounds(curve: list[BoostingRound]) -> Rows:
    """Return rows for evenly spaced rounds, with the first and the last."""
    shown = sorted({step * (len(curve) - 1) // _MOST_STEPS for step in range(_MOST_STEPS + 1)})
    return [
        {
            "round": each.round,
            "weighted error": each.weighted_error,
            "training error": each.training_error,
            "bound": each.bound,
            "█ error ░ bound": bar(each.training_error, 1).ljust(_cells(each.bound, 1), "░"),
        }
        for each in map(curve.__getitem__, shown)
    ]


def code_matrix(code: CodeAudit) -> Rows:
    """Return a row for each row of the output code, with its error."""
    most = max(code.errors)
    cut = "…" if len(code.classes) > WIDEST_CODE else ""
    return [
        {
            "row": number,
            "classes": row[:WIDEST_CODE].replace("1", "■").replace("0", "·") + cut,
            "squared error" if code.squared else "error": error,
            "": bar(error, most),
        }
        for number, (row, error) in enumerate(zip(code.rows, code.errors, strict=True))
    ]
