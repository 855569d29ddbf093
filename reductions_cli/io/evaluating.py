"""Evaluating, auditing and explaining a model on a dataset."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from reductions_cli import log
from reductions_cli.data.spans import taken
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.best_arm import BestArm
from reductions_cli.decisions.promise import Promise
from reductions_cli.decisions.promised import PromisedRule, promised_rule
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.evaluation.against import compare_with
from reductions_cli.evaluation.audit import Audit, audit
from reductions_cli.evaluation.cost_model import with_doubly_robust
from reductions_cli.evaluation.importance import Explanation, explain
from reductions_cli.evaluation.labelled import LabelledPredictions, warn_of_training_rows
from reductions_cli.evaluation.metrics import Evaluation, evaluate
from reductions_cli.evaluation.promise_kept import PromiseKept, PromiseTally
from reductions_cli.features.names import loose
from reductions_cli.io.dataset import Dataset
from reductions_cli.io.datasets import model_dataset
from reductions_cli.io.example_reader import ExampleReader, predict_labelled
from reductions_cli.io.labelled import LabelledBatch, LabelledInput
from reductions_cli.io.labels.for_model import ModelLabels
from reductions_cli.io.labels.parsing import is_logged
from reductions_cli.io.labels.registry import CODECS
from reductions_cli.io.labels.statistics import LabelledBatches
from reductions_cli.io.source import Source
from reductions_cli.io.stream import looks_reduced
from reductions_cli.io.unlogged import check_experiment, lacks_propensities, with_propensities
from reductions_cli.prediction.calibrating import calibrated
from reductions_cli.prediction.model import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.rules import unpromised_rule
from reductions_cli.reductions.base import SEED
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_MOST_ACTIONS = 100


class _EvaluatedLog(LabelledInput):
    """The rows that evaluation reads, in the same order."""

    def __init__(self, dataset: Dataset, rule: DecisionRule) -> None:
        self._rule, self._labels = rule, ModelLabels(dataset, rule)
        super().__init__(dataset, Stack(self._labels.pose().stack.spec), None)

    def batches(self, *, last: bool) -> Iterator[LabelledBatch]:
        rows = 0
        for given in LabelledBatches(self.dataset, CODECS[self._rule.problem]).read(last=last):
            batch, labels, _ = self._labels.truth(given)
            if batch:
                yield LabelledBatch(batch, replace(labels, row=labels.row + rows))
            rows += len(batch)


def read_if_log(dataset: Dataset, rule: DecisionRule, how: Training) -> TrainingSet | None:
    """A first pass, which keeps all of a log's features: the policy may know only some."""
    batches = LabelledBatches(dataset, CODECS[rule.problem]).read(last=False)
    if not (rule.chooses_action and (first := next(batches, None))):
        return None
    if not any(map(is_logged, taken(first.labels, range(min(len(first), 1000))))):
        return None
    if len(rule.stack.classes) > _MOST_ACTIONS:
        log.info(f"there is no doubly robust estimate for over {_MOST_ACTIONS} actions.")
        return None
    return TrainingSet(_EvaluatedLog(dataset, rule), how.progress, last=False)


def evaluate_model(
    predictor: Predictor,
    dataset: Dataset,
    top: int | None,
    estimate_propensities: bool,
    against: Predictor | None = None,
) -> Evaluation:
    if against and isinstance(dataset, Source):
        deque(dataset.blocks(last=False), 0)  # so that a pipe can be read by both
    if against:
        _check_same_label(predictor.model, against.model)
    labelled, kept = _labelled(predictor, dataset, estimate_propensities, is_rival=False)
    warn_of_training_rows(labelled, dataset.name, "the model")
    found = replace(evaluate(labelled, top), promise=kept)
    if not against:
        return found
    if isinstance(against.rule, PromisedRule):
        against = against.with_rule(against.rule.own)
    theirs, _ = _labelled(against, dataset, estimate_propensities, is_rival=True)
    warn_of_training_rows(theirs, dataset.name, "the other model")
    labels_agree = _label_definition(predictor.model) == _label_definition(against.model)
    return replace(found, against=compare_with(labelled, theirs, labels_agree))


def _check_same_label(ours: TrainedModel, theirs: TrainedModel) -> None:
    if not (ours.featurizer and theirs.featurizer):
        return
    schemas = ours.featurizer.schema, theirs.featurizer.schema
    own, other = (
        schema.named("label", "cost") if schema.is_log else schema.named("label")
        for schema in schemas
    )
    if list(map(loose, own)) != list(map(loose, other)):
        raise UsageError(
            f"the models predict different columns, {listing(map(show, own)) or 'costs'} and "
            f"{listing(map(show, other)) or 'costs'}, so they cannot be compared. "
            "Train both on the same one."
        )


def _label_definition(model: TrainedModel) -> object:
    """Return what decides the labels and costs that a model reads from a table."""
    if not model.featurizer:
        return None
    schema = model.featurizer.schema
    columns = sorted(schema.named("label", "cost", "amount", "action-cost", "propensity"))
    return columns, schema.positive, schema.cost_matrix, schema.action_cost, schema.propensity


def _labelled(
    predictor: Predictor, dataset: Dataset, estimate_propensities: bool, is_rival: bool
) -> tuple[LabelledPredictions, PromiseKept | None]:
    """Return a model's predictions. Under a guarantee they are its own, as if it had none.

    Of a rival, only the predictions count, so its log is neither checked nor given a cost model.
    """
    rule = predictor.rule
    how = Training(executor=LocalPool(predictor.jobs))
    if estimate_propensities and not rule.chooses_action:
        raise UsageError(
            "--estimate-propensities needs a model that chooses a class, "
            f"and this is a {rule.problem} one."
        )
    if isinstance(rule, PromisedRule):
        tally = PromiseTally(rule)
        labelled = predict_labelled(predictor, dataset, tally)
        return labelled, tally.result(dataset.name, labelled.design)

    experiment = rule if isinstance(rule, BestArm) else None
    data = None
    if not looks_reduced(dataset):  # the reader refuses those
        dataset = model_dataset(dataset, rule.stack, predictor.model.featurizer, labelled=True)
        if predictor.model.estimates_propensities:
            estimate_propensities |= bool(experiment) or lacks_propensities(dataset)
        if estimate_propensities:
            dataset = with_propensities(dataset, how)
        elif not is_rival:
            check_experiment(dataset)
        # Known propensities balance the arms, so an experiment then needs no cost model.
        if not is_rival and (estimate_propensities or not experiment):
            data = read_if_log(dataset, rule, how)
    labelled = replace(predict_labelled(predictor, dataset), experiment=experiment)
    return with_doubly_robust(labelled, data, how), None


def calibrate_model(predictor: Predictor, dataset: Dataset, asked: Promise | None) -> TrainedModel:
    """With no promise `asked` for, the model's own is renewed."""
    model = predictor.model
    if not (asked := asked or model.promise):
        raise UsageError("the model has no promise to renew. Give --coverage or --max-error.")
    asked = replace(asked, in_time=bool(model.featurizer and model.featurizer.schema.time))
    predictor = predictor.with_rule(promised_rule(unpromised_rule(model), asked))
    reader = ExampleReader.of(predictor, dataset, labelled=True)
    return calibrated(predictor, asked, reader.read(predictor.row_limits(True)[1]), dataset.name)


def audit_model(predictor: Predictor, dataset: Dataset) -> Audit:
    """The guarantee is about the task's own rule, whatever the model answers with."""
    stack = predictor.model.stack
    predictor = predictor.with_rule(task_of(stack).rule())
    reader = ExampleReader.of(predictor, dataset, labelled=True)
    if (posed := reader.task.problem) is not stack.problem:
        raise DataError(
            f"{dataset.name}: it holds a {posed} problem, and the model's guarantee is "
            f"for a {stack.problem} one. Use `reductions eval`, or labels like the training's."
        )
    return audit(stack, reader.predictions(predictor, all_scores=True), dataset.name)


def explain_model(
    predictor: Predictor, dataset: Dataset, rows: int | None, seed: int
) -> Explanation:
    if isinstance(predictor.rule, PromisedRule):
        predictor = predictor.with_rule(predictor.rule.own)
    reader = ExampleReader.of(predictor, dataset, labelled=True)
    parts = reader.read(predictor.row_limits(False)[1])
    return explain(predictor, reader.task, parts, dataset.name, rows, SEED.check(seed))
