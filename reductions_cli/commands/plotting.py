"""The --plot option of `eval` and `audit`."""

import click

from reductions_cli.evaluation.canvas import check_plot


def _checked(ctx: click.Context, param: click.Parameter, path: str | None) -> str | None:
    if path is not None:
        check_plot(path)
    return path


plot_option = click.option(
    "--plot",
    type=click.Path(readable=False),
    metavar="FILE",
    callback=_checked,
    help="Also draw the pictures, in a .png or .svg file. Needs matplotlib.",
)
