"""The `eval` verb measures a model on labelled examples, alone or against another."""

from dataclasses import replace

from reductions_cli import log
from reductions_cli.datasets.base import Dataset, Input
from reductions_cli.datasets.experiment_checks import check_experiment
from reductions_cli.datasets.opening import open_for_model
from reductions_cli.datasets.segments import SegmentColumn
from reductions_cli.datasets.stream_input import looks_reduced
from reductions_cli.errors import UsageError, listing, show
from reductions_cli.evaluation.against import compare_with
from reductions_cli.evaluation.cost_model import with_doubly_robust
from reductions_cli.evaluation.guarantee_report import GuaranteeTally
from reductions_cli.evaluation.labelled import LabelledPredictions, warn_of_training_rows
from reductions_cli.evaluation.metrics import Evaluation, evaluate
from reductions_cli.evaluation.off_policy import check_logged_propensities
from reductions_cli.evaluation.on_dataset import predict_labelled
from reductions_cli.evaluation.segments import Rival, evaluate_segments
from reductions_cli.evaluation.verdicts import warn_of_shortfalls
from reductions_cli.features.names import loose
from reductions_cli.formats.source import Source
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.trainer import Training
from reductions_cli.workflows.evaluated_log import read_if_log
from reductions_cli.workflows.propensities import lacks_propensities, with_propensities


def evaluate_model(
    predictor: Predictor,
    dataset: Input,
    top: int | None,
    estimate_propensities: bool,
    against: Predictor | None = None,
    by: str | None = None,
) -> Evaluation:
    """Return a model's metrics on a dataset, and on each segment of the column `by`."""
    if against and isinstance(dataset, Source):
        dataset.files.spool()  # so that a pipe can be read by both
    if against:
        _check_same_label(predictor.model, against.model)
    column = None if by is None else SegmentColumn(by, dataset.limits)
    labelled, tally = _labelled(predictor, dataset, estimate_propensities, column, is_rival=False)
    kept = tally.result(dataset.name, labelled.design) if tally else None
    warn_of_training_rows(labelled, dataset.name, "the model")
    found = replace(evaluate(labelled, top), promise=kept)

    rival = None
    if against:
        against = against.with_rule(against.rule.without_guarantee())
        with log.about_other_model():
            theirs, _ = _labelled(against, dataset, estimate_propensities, column, is_rival=True)
        warn_of_training_rows(theirs, dataset.name, "the other model")
        labels_agree = _label_definition(predictor.model) == _label_definition(against.model)
        found = replace(found, against=compare_with(labelled, theirs, labels_agree))
        rival = Rival(theirs, labels_agree)
    if column:
        segments = evaluate_segments(labelled, column.in_order(), tally, rival)
        found = replace(found, segments=segments)
    warn_of_shortfalls(found, dataset.name)
    return found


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
    labels = schema.labels
    costs = labels.cost_matrix, labels.action_cost, labels.rewards
    return columns, labels.positive, costs, labels.propensity


def _labelled(
    predictor: Predictor,
    dataset: Input,
    estimate_propensities: bool,
    column: SegmentColumn | None,
    is_rival: bool,
) -> tuple[LabelledPredictions, GuaranteeTally | None]:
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
    if not looks_reduced(dataset):  # the reader refuses those
        featurizer = predictor.model.featurizer
        if column:
            featurizer = column.known_to(featurizer)
        dataset = open_for_model(dataset, rule.stack, featurizer, labelled=True)
        if column and not is_rival:
            column.read_from(dataset)
    if rule.conformal:
        tally = GuaranteeTally(rule.conformal)
        return predict_labelled(predictor, dataset, tally), tally

    experiment = rule.arms
    data = None
    if isinstance(dataset, Dataset):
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
    if not (is_rival or estimate_propensities):
        check_logged_propensities(labelled, dataset.name)
    return with_doubly_robust(labelled, data, how), None
