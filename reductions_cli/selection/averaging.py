"""This module averages the candidates that validation cannot tell apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np

from reductions_cli.learners.base import Learner
from reductions_cli.learners.builtin.arguments import average_of
from reductions_cli.learners.builtin.soft_examples import probability
from reductions_cli.learners.external.spec import Words
from reductions_cli.selection.cross_validation import FoldPredictions
from reductions_cli.selection.halving import Candidate, Halving, gap


@dataclass(frozen=True)
class AveragingSettings:
    """These constants limit the size of an average, and the time that it may take."""

    most_members: int = 5  # more gain little, and each slows prediction
    most_considered: int = 12  # as each is evaluated at every step
    widest_gap: float = 0.05  # from the best, within which a member costs less than it gains
    share_of_budget: float = 0.35  # that the search may leave for training the members


AVERAGING = AveragingSettings()


def mixed(
    members: Sequence[Candidate], shares: Sequence[float], args: Words, learner: Learner[Any, Any]
) -> Candidate:
    """Return a mixture of the log-odds of one stack's candidates, which needs no more training."""
    rungs = zip(*(member.predictions for member in members), strict=True)
    predictions = [_mixed_fold(of_rung, shares) for of_rung in rungs]
    first = members[0]
    seconds = sum(member.final_seconds for member in members)
    return Candidate(first.requests, first.stack, args, learner, predictions, final_seconds=seconds)


def _mixed_fold(parts: Sequence[FoldPredictions], shares: Sequence[float]) -> FoldPredictions:
    probabilities = np.clip([each.leaf_predictions for each in parts], 1e-30, 1 - 1e-7)
    logits = np.tensordot(shares, np.log(probabilities / (1 - probabilities)), 1)
    recurring = [each.recurring for each in parts if each.recurring]
    return replace(
        parts[0],
        leaf_predictions=probability(logits).astype(np.float32),
        recurring=_mixed_fold(recurring, shares) if recurring else None,
    )


def average_ties(
    chosen: Candidate,
    finished: Sequence[Candidate],
    halving: Halving,
    make: Callable[[Words], Learner[Any, Any]],
) -> Candidate | None:
    """Return the average of `chosen` and its ties, if it is no worse and can be trained in time.

    Members join by forward selection (Caruana and others 2004), which favours those that differ.
    A budget that is left over goes to training the same members again, with other seeds.
    """
    if not halving.can_mix(chosen):
        return None
    reference = halving.loss(chosen)

    def lag(candidate: Candidate) -> float:
        return gap(halving.loss(candidate), reference)

    def average(members: Sequence[Candidate]) -> Candidate:
        args = average_of([member.args for member in members])
        return mixed(members, [1 / len(members)] * len(members), args, make(args))

    rivals = [each for each in finished if each.stack == chosen.stack and halving.can_mix(each)]
    rivals.sort(key=lag)
    best = halving.loss(rivals[0])
    members = [chosen]
    ties = [
        each
        for each in rivals[: AVERAGING.most_considered]
        if each is not chosen and gap(halving.loss(each), best) < AVERAGING.widest_gap
    ]
    kept = [chosen]
    while ties := [each for each in ties if _has_room(members, each, halving)]:
        lags = [lag(average([*members, each])) for each in ties]
        members.append(ties.pop(int(np.argmin(lags))))
        if min(lags) <= 0:
            kept = list(members)
    # A linear model would come out much the same with any seed.
    for again in cycle([each for each in kept if not each.learner.abilities.linear]):
        if not (halving.has_budget and _has_room(kept, again, halving)):
            break
        kept.append(again)
    return average(kept) if len(kept) > 1 else None


def _has_room(members: Sequence[Candidate], further: Candidate, halving: Halving) -> bool:
    """Return whether an average may take a further member, and still be trained in time."""
    seconds = sum(member.final_seconds for member in (*members, further))
    return len(members) < AVERAGING.most_members and seconds <= halving.spare()
