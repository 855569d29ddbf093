"""This module reads a bandit log for the cost model of its doubly robust estimate."""

from collections.abc import Iterator
from dataclasses import replace

from reductions_cli import log
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.label_codecs.registry import CODECS
from reductions_cli.datasets.label_statistics import LabelledBatches
from reductions_cli.datasets.labelled_input import LabelledBatch, LabelledInput
from reductions_cli.datasets.model_labels import ModelLabels
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_MOST_ACTIONS = 100


class _EvaluatedLog(LabelledInput):
    """These are the rows that evaluation reads, in the same order."""

    def __init__(self, dataset: Dataset, rule: DecisionRule) -> None:
        self._rule = rule
        self._labels = ModelLabels(dataset, rule)
        super().__init__(dataset, Stack(self._labels.pose().stack.spec), None)
        self.is_raw = False  # the default learner is the cost model, and takes encoded features

    def batches(self, *, last: bool) -> Iterator[LabelledBatch]:
        rows = 0
        for given in LabelledBatches(self.dataset, CODECS[self._rule.problem]).read(last=last):
            batch, labels, _ = self._labels.truth(given)
            if batch:
                yield LabelledBatch(batch, replace(labels, row=labels.row + rows))
            rows += len(batch)


def read_if_log(dataset: Dataset, rule: DecisionRule, how: Training) -> TrainingSet | None:
    """Return a log with all its features, as the policy may know only some; or else None."""
    batches = LabelledBatches(dataset, CODECS[rule.problem]).read(last=False)
    if not (rule.chooses_action and (first := next(batches, None))):
        return None
    if first.label_kind() is not Problem.BANDIT:
        return None
    if len(rule.stack.classes) > _MOST_ACTIONS:
        log.info(f"there is no doubly robust estimate for over {_MOST_ACTIONS} actions.")
        return None
    return TrainingSet(_EvaluatedLog(dataset, rule), how.progress, last=False)
