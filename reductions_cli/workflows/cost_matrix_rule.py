"""A cost matrix makes any model of class probabilities choose the least expected cost."""

from reductions_cli.data.classes import class_key, unescape
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.classes import LeastExpectedCost
from reductions_cli.errors import DataError, UsageError, listing, printable, show
from reductions_cli.learners.catalog import BUILT_IN
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.rules import rule_of
from reductions_cli.tasks.registry import task_of


def rule_under(cost_matrix: str | None, model: TrainedModel) -> DecisionRule:
    """Return the rule that the cost matrix in that file makes, or with none the model's own."""
    return rule_of(model) if cost_matrix is None else _cost_rule(cost_matrix, model)


def _cost_rule(path: str, model: TrainedModel) -> DecisionRule:
    """Return the rule that a cost matrix makes. Its choices need not be the model's classes.

    Names are matched as `convert` matches them, and keep the model's spelling.
    """
    from reductions_cli.features.cells import label_key
    from reductions_cli.features.escapes import escape_label
    from reductions_cli.tables.cost_matrix import read_cost_matrix

    stack = model.stack
    own = task_of(model.stack).rule()
    if not own.gives_probabilities(model.learner.preset and model.learner.name in BUILT_IN):
        raise UsageError(
            f"--cost-matrix needs class probabilities, and this {stack.problem} model "
            f"(`{stack.words()}`) gives none. Train with {own.probabilities_need}."
        )
    known = {label_key(unescape(name), False): name for name in stack.classes}
    keep_case = len(known) < len(stack.classes)
    known = {label_key(unescape(name), keep_case): name for name in stack.classes}

    def as_in_model(name: str) -> str:
        return known.get(label_key(name, keep_case)) or escape_label(name)

    matrix = read_cost_matrix(path, None, None, keep_case)
    choices = list(dict.fromkeys(choice for costs in matrix.values() for choice in costs))
    for true, costs in matrix.items():
        if absent := [choice for choice in choices if choice not in costs]:
            raise DataError(
                f"{printable(path)}: class {show(true)} has no cost for {show(absent[0])}. A model "
                "does not know the true class, so give every cell a cost, however large."
            )
    rows = {
        class_key(as_in_model(true)): [costs[c] for c in choices] for true, costs in matrix.items()
    }
    if missing := stack.spec.as_written(
        name for name in stack.classes if class_key(name) not in rows
    ):
        raise DataError(
            f"{printable(path)}: there is no row for the model's class {listing(missing)}, only "
            f"for {listing(matrix)}. Add one."
        )
    return LeastExpectedCost(own, [as_in_model(choice) for choice in choices], rows)
