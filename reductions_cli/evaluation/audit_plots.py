"""This module plots an audit: the code or the costliest subproblems, and regret against bound."""

from functools import partial

import numpy as np

from reductions_cli.errors import count
from reductions_cli.evaluation import canvas
from reductions_cli.evaluation.audit import Audit, CodeAudit
from reductions_cli.evaluation.boosting_curve import BoostingRound
from reductions_cli.evaluation.canvas import BLUE, GREY, ORANGE, PALE, panels, short_label
from reductions_cli.evaluation.terminal_plots import format_number

_MOST_NAMED = 32  # rows and columns of a code


def plot_audit(found: Audit, path: str) -> None:
    """Draw the audit into an image file."""
    made = found.stages[-1]
    title = (
        f"{short_label(found.stack, 70)}: a {found.stages[0].problem} problem, "
        f"solved as {count(made.problems, f'{made.problem} problem')}"
    )
    height = 4.2 if not found.code or len(found.code.rows) <= 16 else 7
    widths = [height - 0.4, 2.2, 4.4] if found.code else [6, 4.4]
    if found.boosting:
        widths.insert(-1, 4.4)
    with panels(path, title, widths, height) as axes:
        if found.code:
            _code(axes[0], axes[1], found.code)
        else:
            _costliest(axes[0], found)
        if found.boosting:
            _boosting(axes[-2], found.boosting)
        _bounds(axes[-1], found)


def _boosting(axes: "canvas.Axes", curve: list[BoostingRound]) -> None:
    rounds = [each.round for each in curve]
    marker = "o" if len(curve) < 20 else ""
    axes.plot(rounds, [each.bound for each in curve], color=GREY, marker=marker, label="the bound")
    errors = [each.training_error for each in curve]
    axes.plot(rounds, errors, color=BLUE, marker=marker, label="training error")
    axes.locator_params(axis="x", integer=True)
    axes.set(title="Boosting's training error,\nround by round", xlabel="round", ylim=(0, 1))
    axes.legend()


def _code(axes: "canvas.Axes", beside: "canvas.Axes", code: CodeAudit) -> None:
    matrix = np.array([[digit == "1" for digit in row] for row in code.rows])
    rows, classes = matrix.shape
    edges = np.arange(classes + 1) - 0.5, np.arange(rows + 1) - 0.5
    named = max(rows, classes) <= _MOST_NAMED
    gaps = "white" if named else "none"
    axes.pcolormesh(
        *edges, matrix, cmap="Blues", vmin=-0.15, vmax=1.25, edgecolors=gaps, rasterized=not named
    )
    axes.invert_yaxis()
    if named:
        canvas.name_columns(axes, code.classes)
        axes.set_yticks(range(rows))
    axes.set(title=f"Each row of the {code.name} code asks:\nis the class a dark one?")
    axes.set(xlabel="class" if named else "class, by position", ylabel="row")
    beside.sharey(axes)
    bars = beside.barh(range(rows), code.errors, 0.7, color=ORANGE)
    if named:
        beside.bar_label(bars, fmt=partial(format_number, digits=2), padding=3, fontsize=9)
    beside.set_xlim(0, 1.4 * max(code.errors) or 1)
    beside.tick_params(left=False, labelleft=False)
    beside.locator_params(axis="x", nbins=3)
    beside.set(
        title="Error of its\npredictions", xlabel="squared error" if code.squared else "error"
    )


def _costliest(axes: "canvas.Axes", found: Audit) -> None:
    shown = found.subproblems[:12]
    axes.barh(range(len(shown)), [each.regret for each in shown], 0.7, color=ORANGE)
    axes.set_yticks(range(len(shown)), [short_label(each.about, 44) for each in shown])
    axes.invert_yaxis()
    axes.set(title="The costliest subproblems", xlabel="regret")


def _bounds(axes: "canvas.Axes", found: Audit) -> None:
    """Draw each stage's regret against its bound. Their units differ, so each has its own scale."""
    pairs = [(s.stage, s.regret, s.bound) for s in found.stages[:-1]]
    if len(pairs) != 1:
        pairs.insert(0, ("the whole stack", found.regret, found.bound))
    for index, (name, regret, bound) in enumerate(pairs):
        most = max(regret, bound or 0) or 1
        in_legend = index == 0
        label = "the bound" if in_legend else ""
        axes.barh(index, (bound or 0) / most, 0.36, color=PALE, label=label)
        label = "measured regret" if in_legend else ""
        axes.barh(index, regret / most, 0.2, color=BLUE, label=label)
        limit = "no theorem" if bound is None else f"bound {format_number(bound, 3)}"
        vacuous = " (vacuous)" if found.vacuous and not index else ""
        axes.text(0, index - 0.22, short_label(name, 50), va="bottom")
        axes.text(0, index + 0.22, f"regret {format_number(regret, 3)}", va="top", color=BLUE)
        axes.text(1, index + 0.22, limit + vacuous, va="top", ha="right", color=GREY)
    margin = max(3 - len(pairs), 0) / 2
    axes.set(xlim=(-0.08, 1.04), ylim=(len(pairs) - 0.2 + margin, -0.6 - margin))
    axes.set_title("The decoded predictions, against the most\nthat those errors allow", x=0.07)
    axes.set_axis_off()
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
