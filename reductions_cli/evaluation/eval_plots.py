"""The plots of `eval`: reliability, profit, confusion and loss by class."""

from typing import TYPE_CHECKING

import numpy as np

from reductions_cli.errors import UsageError
from reductions_cli.evaluation.by_class import confusion_matrix, costliest
from reductions_cli.evaluation.calibration import Calibration
from reductions_cli.evaluation.canvas import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    name_columns,
    panels,
    short_label,
)
from reductions_cli.evaluation.intervals import Estimate
from reductions_cli.evaluation.metrics import Evaluation
from reductions_cli.evaluation.profit import Profit
from reductions_cli.evaluation.terminal_plots import MOST_CLASSES, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_METRICS = {"squared": "squared error", "weighted": "weighted loss"}


def plot_evaluation(found: Evaluation, path: str) -> None:
    if not (found.calibration or found.by_class):
        raise UsageError(
            "there is no plot for a bandit log or for amounts, nor for lists of labels, "
            "rankings or choices. Leave out --plot."
        )
    loss = with_interval(Estimate(found.loss, found.loss_interval), 3)
    title = f"{_METRICS.get(found.metric, found.metric)} {loss} on {found.examples:,} examples"
    ranked = [4.2] * bool(found.top)
    if found.calibration:
        with panels(path, title, [5, 4, *ranked]) as (left, right, *rest):
            _cumulative_gains(rest, found)
            _reliability(left, found.calibration)
            _histogram(right, found.calibration)
    elif found.profit:
        with panels(path, title, [6, 3.6, *ranked]) as (left, right, *rest):
            _cumulative_gains(rest, found)
            _profit(left, found.profit)
            _confusion(right, found)
    else:
        side = max(4.4, 1.5 + 0.3 * min(len(found.by_class), MOST_CLASSES))
        with panels(path, title, [side + 0.5, 4], side) as (left, right):
            _confusion(left, found)
            _by_class(right, found)


def _reliability(axes: "Axes", found: Calibration) -> None:
    predicted, observed = [b.predicted for b in found.bins], [b.observed.value for b in found.bins]
    ends = np.array([each.observed.interval for each in found.bins]).reshape(-1, 2)
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1, label="perfectly calibrated")
    axes.vlines(predicted, ends[:, 0], ends[:, 1], color=PALE, linewidth=4, label="95% interval")
    axes.plot(predicted, observed, "o-", color=BLUE, label="observed")
    axes.set(title="Reliability", xlabel="predicted probability", ylabel="share that were positive")
    axes.legend()


def _histogram(axes: "Axes", found: Calibration) -> None:
    middles = [(each.start + each.end) / 2 for each in found.bins]
    axes.bar(middles, [each.examples for each in found.bins], 0.09, color=BLUE)
    axes.set(title="Examples in each bin", xlabel="predicted probability", xlim=(0, 1))


def _profit(axes: "Axes", found: Profit) -> None:
    axes.plot(found.curve, color=BLUE, label="acting on the best first")
    axes.axhline(found.everyone.value, linestyle="--", color=GREY, linewidth=1, label="on everyone")
    axes.axhline(0, linestyle=":", color=GREY, linewidth=1, label="on no one")
    share, model = 100 * found.share_acted_on, found.model
    axes.plot(share, model.value, "o", color=ORANGE, label="the answers, with 95% interval")
    if model.interval:
        axes.vlines(share, *model.interval, color=ORANGE)
    axes.set(title="Profit", xlabel="% of examples acted on", ylabel="profit per example")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2)


def _cumulative_gains(spare: list["Axes"], found: Evaluation) -> None:
    if top := found.top:
        (axes,) = spare
        axes.plot(top.curve, color=BLUE, label=f"the model: AUC {found.auc:.3f}")
        axes.plot([0, 100], [0, 1], "--", color=GREY, linewidth=1, label="at random")
        label = f"top {top.rows:,}: precision {top.precision.value:.2f}"
        axes.plot(100 * top.rows / found.examples, top.recall, "o", color=ORANGE, label=label)
        axes.set(title="Cumulative gains", xlabel="% of examples, best first", ylabel="recall")
        axes.legend(loc="lower right")


def _confusion(axes: "Axes", found: Evaluation) -> None:
    shown = costliest(found.by_class, MOST_CLASSES)
    names = [result.name for result in shown]
    counts = confusion_matrix(found.confusion, names)
    shares = counts / np.maximum([[result.examples] for result in shown], 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.55 else "black"
        text, size = f"{counts[row, column]:,}", 10 if len(names) <= 8 else 7
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=size)
    name_columns(axes, names)
    axes.set_yticks(range(len(names)), [short_label(name) for name in names])
    some = f", the {len(names)} costliest classes" if len(names) < len(found.by_class) else ""
    truth = "cheapest class" if found.metric == "cost" else "true class"
    axes.set(title=f"Confusion{some}", xlabel="answer", ylabel=truth)


def _by_class(axes: "Axes", found: Evaluation) -> None:
    shown = costliest(found.by_class, MOST_CLASSES)
    for index, result in enumerate(shown):
        if result.loss:
            axes.barh(index, result.loss.value, color=PALE)
        if result.loss and result.loss.interval:
            axes.hlines(index, *result.loss.interval, color=BLUE)
    axes.set_yticks(range(len(shown)), [short_label(result.name) for result in shown])
    axes.set_ylim(len(shown) - 0.5, -0.5)
    axes.set(title="Loss by class", xlabel="mean loss, with 95% interval")
