"""This module gives AdaBoost's training error and its bound, round by round."""

from dataclasses import dataclass

import numpy as np

from reductions_cli.reductions.boosting import Boosting
from reductions_cli.reductions.stack import Stack


@dataclass(frozen=True)
class BoostingRound:
    """These are means over the stage's problems. One that has stopped keeps its last figures."""

    round: int
    problems: int  # those that kept this round
    weighted_error: float  # of its classifier, under its own weights
    training_error: float  # of the vote so far
    bound: float  # on that


def boosting_curve(stack: Stack) -> list[BoostingRound] | None:
    """Return the rounds of the first `boost` stage, if there is one.

    Problems that kept no round are left out.
    """
    stage = stack.find(Boosting)
    if stage is None:
        return None
    nodes = [node for node, errors in enumerate(stage.errors) if errors]
    bounds = {node: stage.training_bounds(node) for node in nodes}
    curve = []
    for at in range(max(map(len, stage.errors))):
        errors = [own[at] for own in stage.errors if at < len(own)]
        last = {node: min(at, len(stage.errors[node]) - 1) for node in nodes}
        voted = [stage.training_errors[node][last[node]] for node in nodes]
        most = [bounds[node][last[node]] for node in nodes]
        means = (float(np.mean(each)) for each in (errors, voted, most))
        curve.append(BoostingRound(at + 1, len(errors), *means))
    return curve
