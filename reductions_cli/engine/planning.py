"""Completing a stack, so that its leaves are problems that the learner can take."""

from collections.abc import Sequence

from reductions_cli import notes
from reductions_cli.engine.stacking import extend
from reductions_cli.errors import UsageError
from reductions_cli.learners.base import Abilities
from reductions_cli.limits import Limits
from reductions_cli.problems import TWO_CLASS, Problem
from reductions_cli.reductions.registry import USUAL_STAGE
from reductions_cli.reductions.stack import Stack, StageRequest

_MOST_PAIRED_CLASSES = 32  # which make 496 subproblems
_MANY_CLASSES = 256


def default_stages(stack: Stack, abilities: Abilities, seed: int) -> list[StageRequest]:
    """Where the learner gives probabilities, one soft fit does the work of a whole sweep."""
    soft = abilities.gives_probabilities
    if stack.problem is Problem.PROBABILITY:
        return [] if soft else [StageRequest("probe", {"seed": seed})]
    if stack.problem in TWO_CLASS:
        return []
    settings, classes = {"soft": soft, "seed": seed}, len(stack.classes)
    if stack.problem is Problem.COST:
        return [StageRequest("oaa" if soft else "secoc", {"seed": seed})]
    if classes > _MANY_CLASSES:
        return [StageRequest("ecoc", settings | {"code": "random"})]
    if classes <= _MOST_PAIRED_CLASSES and (abilities.linear or not soft):
        return [StageRequest("pairs", settings)]
    return [StageRequest("oaa" if soft else "ecoc", settings)]


def add_stages(
    stack: Stack,
    requests: Sequence[StageRequest] | None,
    learner: str,
    abilities: Abilities,
    seed: int,
    limits: Limits,
) -> None:
    """Add the stages that were asked for. With None, and no stages yet, choose them."""
    if requests is None:
        requests = [] if stack.stages else default_stages(stack, abilities, seed)
    extend(stack, requests, limits)
    if stack.makes not in TWO_CLASS:
        raise UsageError(
            f"a binary learner cannot take a {stack.makes} problem. "
            f"Start the stack with `{USUAL_STAGE[stack.makes]}`."
        )
    if stack.makes is Problem.PROBABILITY and not abilities.gives_probabilities:
        raise UsageError(
            f"`{stack.words()}` needs probabilities, and {learner} says only yes or no. "
            "Add `probe` to the stack."
        )


def add_costing(stack: Stack, learner: str, seed: int, limits: Limits) -> None:
    extend(stack, [StageRequest("costing", {"seed": seed})], limits)
    notes.remark(f"{learner} takes no weights, so Costing was added: --stack '{stack.words()}'")
