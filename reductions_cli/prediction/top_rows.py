"""This module chooses the number by which `predict --top` ranks each row."""

from collections.abc import Callable
from functools import partial

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.classes import polarity
from reductions_cli.decisions.base import DecisionRule, Predictions
from reductions_cli.errors import UsageError, listing, show
from reductions_cli.features.cells import label_key
from reductions_cli.features.featurizer import Featurizer

# A column for each class or arm that may put a row on the list. The row's highest counts.
RankingScores = Callable[[Predictions], Floats]


def choose_ranking(
    rule: DecisionRule, by: str | None, featurizer: Featurizer | None
) -> RankingScores:
    """Return the rule's own ranking, or that of the class `by`, or of each row's best class."""
    index = None if by is None else _index_of(by, rule)
    if rule.gives_uplift:
        return _uplifts
    if rule.is_ranked:
        if index is None:
            _warn_if_either_class_may_be_meant(rule, featurizer)
        return partial(_own_scores, -1 if index == 0 else 1)
    if not rule.stack.classes:
        raise UsageError(
            f"--top needs one number to rank the rows by, and a {rule.problem} problem has none. "
            "Use --join --scores and sort by a column."
        )
    if index is None:
        meant = "have the most confident predictions"
        if rule.scores_are_costs:
            meant = "gain most from their best choice"
        log.info(f"these rows {meant}. For those of one class, give --by CLASS.")
    if rule.stack.stages and (meaning := rule.stack.stages[0].scores_are()):
        log.warn(f"the order is rough, as the scores are {meaning}.")
    return partial(_class_scores, rule, index)


def rule_for_list(rule: DecisionRule, by: str | None) -> DecisionRule:
    """Return the rule for --top.

    In an experiment, a list `by` an arm is of those whom it helps, whatever other arms do.
    """
    if by is None or not (rule.arms and rule.gives_uplift):
        return rule
    arm = _index_of(by, rule)
    if arm == rule.arms.control:
        raise UsageError(f"--by is {show(by)}, the control. Give an arm that does something.")
    return rule.offering(arm)


def _uplifts(part: Predictions) -> Floats:
    assert part.uplifts is not None
    return part.uplifts


def _index_of(name: str, rule: DecisionRule) -> int:
    if not rule.stack.classes:
        raise UsageError(f"a {rule.problem} problem has no classes. Leave out --by.")
    for keep_case in (True, False):
        keys = [label_key(each, keep_case) for each in rule.stack.names]
        if (key := label_key(name, keep_case)) in keys:
            return keys.index(key)
    raise UsageError(f"--by is {show(name)}. Give one of {listing(map(show, rule.stack.names))}.")


def _warn_if_either_class_may_be_meant(rule: DecisionRule, featurizer: Featurizer | None) -> None:
    """Warn if neither class is plainly the positive one, as the wrong one reverses the list."""
    named = featurizer and featurizer.schema.labels.positive is not None
    if len(rule.stack.names) == 2 and not named and polarity(rule.stack.names[1]) is None:
        log.warn(
            f"these are the rows most likely to be {show(rule.stack.names[1])}. For "
            f"{show(rule.stack.names[0])}, give it to --by, or train with it as --positive."
        )


def _own_scores(sign: int, part: Predictions) -> Floats:
    assert part.ranking_scores is not None
    return sign * part.ranking_scores[:, None]


def _class_scores(rule: DecisionRule, index: int | None, part: Predictions) -> Floats:
    scores = part.scores if rule.scores_are_costs else rule.class_scores(part.scores)
    allowed = part.examples.allowed
    if rule.scores_are_costs:
        scores = _savings(scores if allowed is None else np.where(allowed, scores, np.inf))
    return scores if index is None else scores[:, [index]]


def _savings(costs: Floats) -> Floats:
    """Return how much less each choice costs than the cheapest other. A lone choice saves 0."""
    ordered = np.sort(costs, axis=1)[:, :2]
    least = ordered[:, :1]
    second = ordered[:, -1:]
    return np.where((costs == least) & np.isfinite(second), second, least) - costs
