"""This module plots `explain` as a bar for each column, in a terminal or in a file."""

from reductions_cli.evaluation.canvas import GREY, interval_bars, panels
from reductions_cli.evaluation.importance import EFFECT, Explanation
from reductions_cli.evaluation.intervals import Estimate
from reductions_cli.evaluation.terminal_plots import Rows, bar, with_interval

_MOST_BARS = 30


def importance_rows(found: Explanation) -> Rows:
    """Return a table for a terminal, with a row and a bar for each column."""
    return [
        {
            "column": each.name,
            "change in effect" if found.metric == EFFECT else "rise in loss": with_interval(
                Estimate(each.importance, each.interval), 3
            ),
            "": bar(each.importance, found.features[0].importance),
        }
        for each in found.features
    ]


def plot_importance(found: Explanation, path: str) -> None:
    """Draw the most important columns into an image file."""
    shown = found.features[:_MOST_BARS]
    title = f"Importance on {found.examples:,} examples"
    with panels(path, title, [7], 1.6 + 0.25 * len(shown)) as (axes,):
        interval_bars(axes, {each.name: Estimate(each.importance, each.interval) for each in shown})
        axes.axvline(0, color=GREY, linewidth=1)
        what = "change in effect" if found.metric == EFFECT else f"rise in {found.metric} loss"
        axes.set(xlabel=f"{what} when shuffled, with 95% interval")
