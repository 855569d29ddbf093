"""This module sets matplotlib up for --plot. It is optional, and imported only to draw."""

import importlib.util
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reductions_cli import log
from reductions_cli.errors import ReductionsError, UsageError, printable, show
from reductions_cli.evaluation.intervals import Estimate
from reductions_cli.system.files import check_writable, replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes  # for the annotations of every plot

BLUE = "#1f5f9e"
ORANGE = "#d9730d"
PALE = "#c5d8ec"
GREY = "#666666"
_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a class may be called $x$
    "svg.fonttype": "none",
    "svg.hashsalt": "reductions",  # the same figures give the same bytes
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def _kind(path: str) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def check_plot(path: str) -> None:
    """Check that a plot can be drawn and written to `path`, before the work begins."""
    if _kind(path) not in ("png", "svg"):
        raise UsageError(f"--plot is {show(path)}. Give a name that ends in .png or .svg.")
    if importlib.util.find_spec("matplotlib") is None:
        raise ReductionsError("--plot needs matplotlib. Install it: pip install matplotlib")
    check_writable(path)


def short_label(text: str, most: int = 24) -> str:
    """Shorten a name in the middle, as names often differ only at their ends."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


@contextmanager
def panels(
    path: str, title: str, widths: Sequence[float], height: float = 4.2, rows: int = 1
) -> Iterator[list["Axes"]]:
    """Yield axes, row by row, with sizes in inches. The file is written when the block ends."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure(figsize=(sum(widths), height), layout="constrained")
        figure.suptitle(title, fontweight="bold")
        yield list(figure.subplots(rows, len(widths), width_ratios=widths, squeeze=False).flat)
        with replacing(path) as file:
            figure.savefig(file, format=_kind(path), dpi=110, metadata={"Date": None})
    if _kind(path) == "png" and any("Glyph" in str(each.message) for each in caught):
        log.warn("the font lacks some letters of the names. An .svg file keeps them.")


def name_columns(axes: "Axes", names: Sequence[str]) -> None:
    """Write the names along the x axis, turned on their side if they would not fit."""
    upright = max(map(len, names)) * len(names) <= 60
    axes.set_xticks(range(len(names)), [*map(short_label, names)], rotation=0 if upright else 90)


def interval_bars(axes: "Axes", estimates: Mapping[str, Estimate | None]) -> None:
    """Draw a named bar for each estimate, from the top down, with a line for its interval."""
    for index, each in enumerate(estimates.values()):
        if each:
            axes.barh(index, each.value, color=PALE)
        if each and each.interval:
            axes.hlines(index, *each.interval, color=BLUE)
    axes.set_yticks(range(len(estimates)), [short_label(name) for name in estimates])
    axes.set_ylim(max(len(estimates), 1) - 0.5, -0.5)
