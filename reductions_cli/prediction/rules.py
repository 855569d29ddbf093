"""This module chooses the decision rule of a trained model."""

from reductions_cli.data.classes import as_bytes
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.best_arm import BestArm
from reductions_cli.decisions.conformal_rules import conformal_rule
from reductions_cli.decisions.expected_gain import AmountsAndCosts, ExpectedGain
from reductions_cli.errors import DataError, show
from reductions_cli.features.escapes import escape
from reductions_cli.model.trained import TrainedModel
from reductions_cli.tasks.registry import task_of


def rule_of(model: TrainedModel) -> DecisionRule:
    """Return the model's rule, which keeps its conformal guarantee if it has one."""
    own = rule_without_guarantee(model)
    return conformal_rule(own, model.guarantee) if model.guarantee else own


def rule_without_guarantee(model: TrainedModel) -> DecisionRule:
    """Return the task's own rule or, for an experiment or --amount, the one that goes by gain."""
    own = task_of(model.stack).rule()
    schema = model.featurizer and model.featurizer.schema
    if model.stack.spec.arms:
        return BestArm(model.stack)
    if not (schema and schema.columns.known_beforehand):
        return own
    columns = {}
    for name in schema.columns.known_beforehand:
        if (feature := as_bytes(f"f|{escape(name)}")) not in model.space.names:
            raise DataError(
                f"column {show(name)} was 0 in every row that the model learnt from, so it "
                "gives no gains. Train on rows where it is filled in."
            )
        columns[schema.columns.types[name]] = model.space.names.index(feature)
    amounts = AmountsAndCosts(
        columns.get("amount"), columns.get("action-cost"), schema.labels.action_cost or 0.0
    )
    return ExpectedGain(own, amounts, model.stack.spec.acts_on_gain)
