"""The `audit` verb measures each subproblem's regret, and the bound that those give."""

from reductions_cli.datasets.base import Input
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.errors import DataError
from reductions_cli.evaluation.audit import Audit, audit
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.tasks.registry import task_of


def audit_model(predictor: Predictor, dataset: Input) -> Audit:
    """Return the audit of the task's own decision rule, which is what the bound is about."""
    stack = predictor.model.stack
    predictor = predictor.with_rule(task_of(stack).rule())
    reader = ExampleReader.of(predictor, dataset, labelled=True)
    if (posed := reader.task.problem) is not stack.problem:
        raise DataError(
            f"{dataset.name}: it holds a {posed} problem, and the model's guarantee is "
            f"for a {stack.problem} one. Use `reductions eval`, or labels like the training's."
        )
    return audit(stack, reader.predictions(predictor, all_scores=True), dataset.name)
