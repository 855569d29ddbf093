"""A report on a model has three forms: text, --json and --plot."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.shared import json_option, print_json
from reductions_cli.evaluation.canvas import check_plot
from reductions_cli.system.files import OutputClosed


class Report(NamedTuple):
    """This is a report's JSON, with the functions that print and plot it."""

    record: dict[str, Any]
    show: Callable[[], None]
    plot: Callable[[str], None]
    check: Callable[[], None] | None = None  # may raise an error, once the report is printed


def prints_report(function: kind.Function) -> kind.Function:
    """Add --json and --plot to a command that returns a `Report`."""

    @json_option
    @kind.file("--plot", help="Also plot the report in a .png or .svg file, with matplotlib.")
    def with_output(as_json: bool, plot: str | None, **rest: Any) -> None:
        if plot is not None:
            check_plot(plot)
        report = function(**rest)
        if plot:
            report.plot(plot)
        with suppress(OutputClosed):  # a reader that stops early must not open a gate
            if as_json:
                print_json(report.record)
            else:
                report.show()
        if report.check:
            report.check()

    return kind.adds_options(with_output, function)
