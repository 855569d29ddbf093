"""A classifier's own class weights are about the user's classes, and not a subproblem's."""

from collections.abc import Mapping, Sequence
from typing import Any

from reductions_cli.data.classes import class_key
from reductions_cli.errors import UsageError, listing, show
from reductions_cli.learners.objects.estimators import parts_of, set_settings, settings_of
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.stack import Stack

_BY_CLASS = ("class_weight", "class_weights", "scale_pos_weight")
_BALANCING = ("auto_class_weights", "is_unbalance")
_NEUTRAL = (None, False, 1, "None")
# In these, each subproblem's two labels are sets of the user's classes, which can be balanced.
_OF_CLASSES = (*TWO_CLASS, Problem.MULTICLASS, Problem.MULTILABEL)


def suit_class_weights(estimator: Any, stack: Stack, classes: Sequence[str]) -> None:
    """Make an estimator's class weights those of the labels 0 and 1, or refuse the stack."""
    keeps_classes = stack.problem in TWO_CLASS and stack.only_resamples
    can_balance = stack.problem in _OF_CLASSES and all(s.name != "probe" for s in stack.stages)
    for part in parts_of(estimator):
        settings = settings_of(part)
        for name in (*_BY_CLASS, *_BALANCING):
            value = settings.get(name)
            if isinstance(value, str | int | float | None) and value in _NEUTRAL:
                continue
            balances = name in _BALANCING or isinstance(value, str)
            if not (can_balance if balances else keeps_classes):
                raise UsageError(
                    f"the learner's {name} would weight the no and yes of each subproblem of "
                    f"`{stack.words()}`, and so bias the result. Leave it out. To weight "
                    "classes, give --balanced, or a column to --weight."
                )
            if isinstance(value, Mapping):
                set_settings(part, {name: _by_label(name, value, classes)})


def _by_label(name: str, weights: Mapping[Any, float], classes: Sequence[str]) -> dict[int, float]:
    keys = [class_key(each.casefold()) for each in classes]
    by_label = {0: 1.0, 1: 1.0}
    for given, weight in weights.items():
        if (key := class_key(str(given).casefold())) not in keys:
            raise UsageError(
                f"the learner's {name} has the class {show(str(given))}, and the classes are "
                f"{listing(map(show, classes))}. Use those."
            )
        by_label[keys.index(key)] = weight
    return by_label
