"""This module shows a randomised experiment's report, in a terminal or as a plot."""

from typing import Any

import numpy as np

from reductions_cli.evaluation import canvas
from reductions_cli.evaluation.canvas import BLUE, GREY, ORANGE, PALE
from reductions_cli.evaluation.intervals import Estimate
from reductions_cli.evaluation.terminal_plots import Rows, format_number, signed_bars, with_interval
from reductions_cli.evaluation.uplift import Uplift


def _gain(estimate: Estimate | None) -> str:
    return with_interval(estimate, 3, "+")


def uplift_facts(found: Uplift) -> dict[str, Any]:
    """Return the report's main figures, by their names."""
    facts = {}
    if found.control is not None:
        facts["control"] = found.control
        facts["gain over the control"] = f"{_gain(found.gain_over_control)} per row"
    facts["best single arm"] = found.best_arm
    facts["gain over that for all"] = f"{_gain(found.gain_over_best_arm)} per row"
    if found.top:
        facts[f"gain of the top {found.top.rows:,}"] = f"{_gain(found.top.gain)} in all"
    return facts


def uplift_tables(found: Uplift) -> list[Rows]:
    """Return the table of the arms, and that of the Qini curve if there is one."""
    arms = [
        {"arm": arm.name, "rows": arm.rows, "mean outcome": format_number(arm.outcome.value, 3)}
        | ({} if found.control is None else {"effect": _gain(arm.effect)})
        | ({"cost": arm.cost} if any(each.cost for each in found.arms) else {})
        | {"chosen for": arm.chosen}
        for arm in found.arms
    ]
    points = found.qini[2::2]
    qini = [
        {
            "treating": f"top {point.share:.0%}",
            "gain per row (Qini)": _gain(Estimate(point.gain, point.interval)),
            "": drawn,
        }
        for point, drawn in zip(points, signed_bars([each.gain for each in points]), strict=True)
    ]
    return [arms, qini] if qini else [arms]


def plot_uplift(found: Uplift, examples: int, path: str) -> None:
    """Draw the arms and the Qini curve into an image file."""
    if found.control:
        over = found.control
        gain = found.gain_over_control
    else:
        over = found.best_arm
        gain = found.gain_over_best_arm
    title = f"Gain over {canvas.short_label(over)}: {_gain(gain)} per row, on {examples:,} rows"
    with canvas.panels(path, title, [4.2, 6] if found.qini else [4.2]) as (arms, *curve):
        if found.control is None:
            canvas.interval_bars(arms, {arm.name: arm.outcome for arm in found.arms})
            arms.set(title="Each arm's outcome", xlabel="mean, with 95% interval")
        else:
            canvas.interval_bars(arms, {arm.name: arm.effect for arm in found.arms if arm.effect})
            arms.set(title="Each arm's effect", xlabel="over the control, with 95% interval")
        for axes in curve:
            _qini(axes, found, examples)


def _qini(axes: "canvas.Axes", found: Uplift, examples: int) -> None:
    shares = [100 * each.share for each in found.qini]
    gains = [each.gain for each in found.qini]
    low, high = np.array([each.interval or (each.gain,) * 2 for each in found.qini]).T
    axes.fill_between(shares, low, high, color=PALE, label="95% interval")
    axes.plot(shares, gains, color=BLUE, label="largest uplift first")
    axes.plot([0, 100], [0, gains[-1]], "--", color=GREY, linewidth=1, label="in a random order")
    treated = sum(arm.chosen for arm in found.arms if arm.name != found.control)
    if gain := found.gain_over_control:
        axes.plot(100 * treated / examples, gain.value, "o", color=ORANGE, label="the policy")
    axes.set(title="Uplift (Qini) curve", xlabel="% of rows treated", ylabel="gain per row")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2)
