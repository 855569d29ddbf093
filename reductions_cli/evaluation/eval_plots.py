"""This module draws the plots of `eval`: reliability, profit, confusion and loss by class."""

from typing import Any

import numpy as np

from reductions_cli.errors import UsageError
from reductions_cli.evaluation import canvas
from reductions_cli.evaluation.by_class import confusion_matrix, costliest
from reductions_cli.evaluation.calibration import Calibration
from reductions_cli.evaluation.canvas import BLUE, GREY, ORANGE, PALE, panels
from reductions_cli.evaluation.guarantee_report import GuaranteeReport
from reductions_cli.evaluation.intervals import Estimate
from reductions_cli.evaluation.metrics import Evaluation
from reductions_cli.evaluation.profit import Profit
from reductions_cli.evaluation.terminal_plots import MOST_CLASSES, with_interval
from reductions_cli.evaluation.uplift_plots import plot_uplift

_METRICS = {"squared": "squared error", "weighted": "weighted loss"}


def plot_evaluation(found: Evaluation, path: str) -> None:
    """Draw the plots that suit the problem into an image file."""
    if found.uplift:
        plot_uplift(found.uplift, found.examples, path)
        return
    if found.promise:
        _plot_guarantee(found.promise, found.examples, path)
        return
    if not (found.calibration or found.by_class):
        raise UsageError(
            "there is no plot for a bandit log, regression, multilabel classification, rankings "
            "or choices. Leave out --plot."
        )
    loss = with_interval(Estimate(found.loss, found.loss_interval), 3)
    title = f"{_METRICS.get(found.metric, found.metric)} {loss} on {found.examples:,} examples"
    if found.calibration or found.profit:
        widths: list[float] = [5, 4] if found.calibration else [6, 3.6]
        if found.top:
            widths.append(4.2)
        with panels(path, title, widths) as (left, right, *rest):
            _cumulative_gains(rest, found)
            if found.calibration:
                _reliability(left, found.calibration)
                _histogram(right, found.calibration)
            elif found.profit:
                _profit(left, found.profit)
                _confusion(right, found)
    else:
        side = max(4.4, 1.5 + 0.3 * min(len(found.by_class), MOST_CLASSES))
        with panels(path, title, [side + 0.5, 4], side) as (left, right):
            _confusion(left, found)
            _by_class(right, found)


def _plot_guarantee(kept: GuaranteeReport, examples: int, path: str) -> None:
    """Draw the trade-off that a threshold makes, with the guarantee and what was measured."""
    with panels(path, f"The conformal guarantee, on {examples:,} examples", [6.4]) as (axes,):
        shares, costs = np.reshape(kept.curve, (-1, 2)).T
        axes.plot(
            100 * shares,
            costs * (1 if kept.answered is None else 100),
            color=BLUE,
            label="at other thresholds",
        )
        promised: dict[str, Any] = {
            "linestyle": "--",
            "color": GREY,
            "label": f"guaranteed: {100 * kept.target:g}%",
        }
        if kept.answered is None:
            axes.axvline(100 * kept.target, **promised)
            point = 100 * (kept.coverage or 0), kept.mean_size or 0
            axes.set(xlabel="% of examples covered", ylabel="mean set size, or interval width")
        else:
            axes.axhline(100 * kept.target, **promised)
            point = 100 * kept.answered, 100 * (kept.error_when_answered or 0)
            axes.set(
                xlabel="% of examples answered, most confident first",
                ylabel="% of predictions that are wrong",
            )
        axes.plot(*point, "o", color=ORANGE, label="the model")
        axes.legend(loc="upper left")


def _reliability(axes: "canvas.Axes", found: Calibration) -> None:
    predicted = [b.predicted for b in found.bins]
    observed = [b.observed.value for b in found.bins]
    estimates = [each.observed for each in found.bins]
    ends = np.reshape([each.interval or (each.value, each.value) for each in estimates], (-1, 2))
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1, label="perfectly calibrated")
    axes.vlines(predicted, ends[:, 0], ends[:, 1], color=PALE, linewidth=4, label="95% interval")
    axes.plot(predicted, observed, "o-", color=BLUE, label="observed")
    axes.set(title="Reliability", xlabel="predicted probability", ylabel="share that were positive")
    axes.legend()


def _histogram(axes: "canvas.Axes", found: Calibration) -> None:
    middles = [(each.start + each.end) / 2 for each in found.bins]
    axes.bar(middles, [each.examples for each in found.bins], 0.09, color=BLUE)
    axes.set(title="Examples in each bin", xlabel="predicted probability", xlim=(0, 1))


def _profit(axes: "canvas.Axes", found: Profit) -> None:
    axes.plot(found.curve, color=BLUE, label="acting on the best first")
    axes.axhline(found.everyone.value, linestyle="--", color=GREY, linewidth=1, label="on everyone")
    axes.axhline(0, linestyle=":", color=GREY, linewidth=1, label="on no one")
    share = 100 * found.share_acted_on
    model = found.model
    axes.plot(share, model.value, "o", color=ORANGE, label="the predictions, with 95% interval")
    if model.interval:
        axes.vlines(share, *model.interval, color=ORANGE)
    axes.set(title="Profit", xlabel="% of examples acted on", ylabel="profit per example")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2)


def _cumulative_gains(spare: list["canvas.Axes"], found: Evaluation) -> None:
    if top := found.top:
        (axes,) = spare
        axes.plot(
            top.curve,
            color=BLUE,
            label=f"the model: AUC {found.expected_gain_auc or found.auc:.3f}",
        )
        axes.plot([0, 100], [0, 1], "--", color=GREY, linewidth=1, label="at random")
        label = f"top {top.rows:,}: precision {top.precision.value:.2f}"
        axes.plot(100 * top.rows / found.examples, top.recall, "o", color=ORANGE, label=label)
        axes.set(title="Cumulative gains", xlabel="% of examples, best first", ylabel="recall")
        axes.legend(loc="lower right")


def _confusion(axes: "canvas.Axes", found: Evaluation) -> None:
    shown = costliest(found.by_class, MOST_CLASSES)
    names = [result.name for result in shown]
    counts = confusion_matrix(found.confusion, names)
    shares = counts / np.maximum([[result.examples] for result in shown], 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.55 else "black"
        text = f"{counts[row, column]:,}"
        size = 10 if len(names) <= 8 else 7
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=size)
    canvas.name_columns(axes, names)
    axes.set_yticks(range(len(names)), [canvas.short_label(name) for name in names])
    some = f", the {len(names)} costliest classes" if len(names) < len(found.by_class) else ""
    truth = "cheapest class" if found.metric == "cost" else "true class"
    axes.set(title=f"Confusion{some}", xlabel="prediction", ylabel=truth)


def _by_class(axes: "canvas.Axes", found: Evaluation) -> None:
    shown = costliest(found.by_class, MOST_CLASSES)
    canvas.interval_bars(axes, {result.name: result.loss for result in shown})
    axes.set(title="Loss by class", xlabel="mean loss, with 95% interval")
