"""This module warns of a model that is worse than its baseline, or whose guarantee is in doubt."""

from reductions_cli import log
from reductions_cli.evaluation.metrics import Evaluation
from reductions_cli.evaluation.terminal_plots import format_number
from reductions_cli.log import Kind

# With no interval, a gate must not pass a bad figure for want of evidence.
_NO_INTERVAL = "There is no interval to say whether that is chance."


def warn_of_shortfalls(found: Evaluation, name: str) -> None:
    """Give the warnings on a whole evaluation that --fail-on looks for."""
    _warn_if_worse(found, name)
    _warn_of_untested_guarantee(found, name)


def _warn_if_worse(found: Evaluation, name: str) -> None:
    if found.against:
        baseline = "the other model's"
        gain = found.against.gain
    elif found.uplift:
        baseline = "giving everyone the best arm"
        gain = found.uplift.gain_over_best_arm
    elif found.gain_over_constant:
        baseline = "the best constant"
        gain = found.gain_over_constant
    else:
        return
    if gain.value >= 0 or (gain.interval and gain.interval[1] >= 0):
        return
    text = f"{name}: the predictions are worse than {baseline}, by {format_number(-gain.value)}"
    if gain.interval:
        low, high = gain.interval
        text += f" (95% interval: {format_number(-high)} to {format_number(-low)})."
    else:
        text += f". {_NO_INTERVAL}"
    log.warn(text, kind=Kind.WORSE)


def _warn_of_untested_guarantee(found: Evaluation, name: str) -> None:
    kept = found.promise
    if not kept or kept.interval:
        return
    if kept.coverage is not None and kept.coverage < kept.target:
        figure = f"{kept.coverage:.1%} of the rows are covered"
    elif kept.error_when_answered is not None and kept.error_when_answered > kept.target:
        figure = f"{kept.error_when_answered:.1%} of the predictions are wrong"
    else:
        return
    log.warn(
        f"{name}: {figure}, where the guarantee is {kept.target:.1%}. {_NO_INTERVAL}",
        kind=Kind.PROMISE,
    )
