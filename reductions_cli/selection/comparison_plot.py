"""This module plots a comparison's losses with their intervals, in a panel for each data set."""

import math
from collections import defaultdict
from collections.abc import Sequence

from reductions_cli.evaluation import canvas
from reductions_cli.evaluation.canvas import BLUE, GREY, ORANGE, panels, short_label
from reductions_cli.evaluation.terminal_plots import format_number
from reductions_cli.selection.comparison import Result

_MOST_COLUMNS = 3
_PANEL_WIDTH = 5.6  # inches
_ROW_HEIGHT = 0.26
_TALLEST = 200  # inches, of the whole figure, within what matplotlib can draw


def plot_comparison(results: Sequence[Result], path: str) -> None:
    """Draw the results into an image file."""
    by_data = defaultdict(list)
    for result in results:
        by_data[result.data].append(result)
    columns = min(len(by_data), _MOST_COLUMNS)
    rows = math.ceil(len(by_data) / columns)
    most_results = max(map(len, by_data.values()))
    height = min(_TALLEST, 0.4 + rows * (1.2 + _ROW_HEIGHT * most_results))
    title = "Results with 95% intervals. Orange is the best, and dashes mark the best constant."
    if columns == 1:
        title = title.replace(". ", ".\n")
    with panels(path, title, [_PANEL_WIDTH] * columns, height, rows) as every_axes:
        for axes, own in zip(every_axes, by_data.values(), strict=False):
            _draw_data_set(axes, own)
        for axes in every_axes[len(by_data) :]:
            axes.set_visible(False)


def _label(result: Result) -> str:
    label = f"{short_label(result.learner)}, {short_label(result.stack, 32)}"
    return label if result.seed is None else f"{label}, seed {result.seed}"


def _mark_constant(axes: "canvas.Axes", constant: float) -> None:
    """Draw a line at the best constant or, where that would squeeze the results, only name it."""
    left, right = axes.get_xlim()
    if left - 2 * (right - left) <= constant <= right + 2 * (right - left):
        axes.axvline(constant, linestyle="--", color=GREY, linewidth=1)
    else:
        axes.set_xlabel(f"{axes.get_xlabel()}; the best constant has {format_number(constant, 3)}")


def _draw_data_set(axes: "canvas.Axes", results: Sequence[Result]) -> None:
    least = min((result.loss.value for result in results if result.loss), default=None)
    sign = -1 if any(result.is_reward for result in results) else 1
    for place, result in enumerate(results):
        if result.loss is None:
            at_the_left = axes.get_yaxis_transform()
            axes.text(0.02, place, "failed", color=GREY, va="center", transform=at_the_left)
            continue
        colour = ORANGE if result.loss.value == least else BLUE
        axes.plot(sign * result.loss.value, place, "o", color=colour)
        if result.loss.interval:
            low, high = result.loss.interval
            axes.hlines(place, sign * low, sign * high, color=colour)

    if first := next((result for result in results if result.loss), None):
        axes.set_xlabel("reward" if first.is_reward else f"loss ({first.metric})")
        if first.constant_loss is not None:
            _mark_constant(axes, sign * first.constant_loss)
    axes.locator_params(axis="x", nbins=5)
    axes.set_title(short_label(results[0].data, 36))
    axes.set_yticks(range(len(results)), [_label(result) for result in results])
    axes.set_ylim(len(results) - 0.5, -0.5)
