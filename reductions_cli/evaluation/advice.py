"""This module words an audit's verdict, and gives heuristic advice on what to change."""

from collections.abc import Iterator
from dataclasses import dataclass

from reductions_cli.errors import count
from reductions_cli.evaluation.audit import Audit
from reductions_cli.reductions.boosting import Boosting
from reductions_cli.reductions.stack import Stack

_WORTH_MORE_ROUNDS = 0.03  # of the vote's regret
_HARD_ROWS = 0.5  # of a constant prediction's regret


@dataclass(frozen=True)
class Advice:
    """This is one change to try, with the reason for it."""

    change: str  # grid, code, rounds or learner
    why: str


def verdict(found: Audit) -> str:
    """Return whether the bound holds, in words."""
    text = _on_the_bound(found)
    if not found.outside_examples:
        return text
    cause = "classes left out" if found.metric == "cost" else "a class that the model never saw"
    outside = count(found.outside_examples, "example")
    counted = "" if found.bound is None else ", and the bound counts their regret in full"
    return f"{text} The stack cannot encode {outside} with {cause}{counted}."


def _on_the_bound(found: Audit) -> str:
    *stages, _ = found.stages
    if found.outside_examples == found.examples:
        return "No theorem covers any example of this file."
    if not stages:
        return "Nothing is reduced, so the bound is just the learner's own regret."
    if found.bound is None:
        names = " or ".join(f"`{stage.stage}`" for stage in stages if stage.bound is None)
        return f"No theorem covers {names} with this code, data and stack, so there is no bound."
    if not found.holds:
        return "The regret is above the bound, so a decoder is at fault. Please report it."
    if found.vacuous:
        return (
            "The bound holds, but is vacuous: no predictions could have a regret above "
            f"{found.worst_regret:.4g}."
        )
    constant = stages[0].constant_regret
    if constant is not None and found.bound > constant:
        return f"The bound holds, but is above the best constant's regret, {constant:.4g}."
    return "The bound holds."


def advise(stack: Stack, found: Audit) -> list[Advice]:
    """Return the changes that are most likely to lower the regret."""
    if found.regret <= found.outside_share:
        return []
    advice = [*_on_code(found), *_on_rounds(stack, found)]
    if (found.grid_share or 0) > (found.learner_share or 0):
        names = " and ".join(f"`{stage.stage}`" for stage in found.stages if stage.floor)
        why = f"Use a finer grid in {names}: a perfect learner would leave most of the bound."
        advice.insert(0, Advice("grid", why))
    elif found.stages[-1].regret > 0:
        why = (
            "Use a stronger learner, more examples or better features, for the costliest "
            "subproblems first. Noise in the labels counts as the learner's regret too."
        )
        advice.append(Advice("learner", why))
    return advice


def _on_code(found: Audit) -> Iterator[Advice]:
    if not found.code:
        return
    rows = found.stages[1]
    code = found.code
    hard = rows.constant_regret and rows.regret > _HARD_ROWS * rows.constant_regret
    if hard and code.name != "one-per-class":
        yield Advice(
            "code",
            "Try another code, such as --code one-per-class: on these rows the learner is left "
            "with over half of a constant prediction's regret.",
        )
    elif code.least_distance < 3 and not code.squared and code.name != "hadamard":
        yield Advice(
            "code",
            "Try another code, such as --code hadamard, or ask for probabilities: this one cannot "
            "correct even one wrong prediction.",
        )


def _on_rounds(stack: Stack, found: Audit) -> Iterator[Advice]:
    """Advise more rounds if they would help: a vote of n keeps about 1/n of the sampling regret."""
    for stage, vote, one in zip(stack.stages, found.stages, found.stages[1:], strict=False):
        rounds = stage.settings.get("rounds")
        if isinstance(stage, Boosting):
            if stage.fanout in map(len, stage.errors) and _is_still_falling(found):
                why = f"Use more rounds in `{vote.stage}`: its training error is still falling."
                yield Advice("rounds", why)
        elif rounds == 1:
            yield Advice(
                "rounds",
                f"Use more rounds in `{vote.stage}`: a single round has nothing to average over.",
            )
        elif (
            rounds and (one.regret - vote.regret) / (rounds - 1) > _WORTH_MORE_ROUNDS * vote.regret
        ):
            yield Advice(
                "rounds",
                f"Use more rounds in `{vote.stage}`: voting takes the regret from "
                f"{one.regret:.3g} to {vote.regret:.3g}, so the rounds still disagree.",
            )


def _is_still_falling(found: Audit) -> bool:
    """Return whether the last half of boosting's rounds took a tenth off its training error."""
    errors = [each.training_error for each in found.boosting or ()]
    return bool(errors) and 0 < errors[-1] <= 0.9 * [1.0, *errors][len(errors) // 2]
