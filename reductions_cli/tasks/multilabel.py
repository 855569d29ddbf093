"""In a multilabel problem, an example has several labels, or none."""

from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.label_sets import flattened
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.label_sets import PRECISION_AT, LabelsOverThreshold, multilabel_stage
from reductions_cli.reductions.binary_relevance import Ranking
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import MANY_CLASSES, Context, Task, stage


class Multilabel(Task):
    """A target is a tuple of class indexes, and a prediction is a `Ranking`."""

    problem = Problem.MULTILABEL
    _metric = "1 - micro F1"

    def encodable(self, labels: Labels) -> Bools:
        """Return True for every example, as unknown labels are just left out."""
        return np.ones(len(labels), bool)

    def strata(self, labels: Labels) -> Array:
        """Return each example's rarest label."""
        rows, classes = flattened(labels.target)
        order = np.argsort(-np.bincount(classes)[classes], kind="stable")
        rarest = np.full(len(labels), UNSEEN)
        rarest[rows[order]] = classes[order]
        return rarest

    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return binary relevance, or a label tree for many labels, over probabilities."""
        many = len(self.stack.classes) > MANY_CLASSES
        first = stage("label-tree") if many else stage("binary-relevance", soft=context.soft)
        return [first] if context.soft else [first, stage("probe", grid=5)]

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return another tree, or another threshold."""
        many = len(self.stack.classes) > MANY_CLASSES
        if context.soft and len(self.stack.classes) > 4:  # every fit chooses its own threshold
            return [stage("label-tree", arity=64 if many else 4)]
        if not context.soft and not many:
            return [stage("binary-relevance", threshold=0.3)]
        return []

    def rule(self) -> DecisionRule:
        """Return the rule that gives each label over the threshold."""
        return LabelsOverThreshold(self.stack)

    def _counts(self, labels: Labels, predictions: Array) -> Floats:
        """Return each example's weighted true positives, false positives and false negatives."""
        counts = []
        for true, each in zip(labels.target, predictions, strict=True):
            hits = len(set(true).intersection(each.labels[: each.chosen]))
            counts.append((hits, each.chosen - hits, len(true) - hits))
        weighted: Floats = np.array(counts, np.float64).reshape(-1, 3).T * labels.weight
        return weighted

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return 1 - micro F1, linearised.

        That ratio of sums then has the same mean, and the right variance.
        """
        hits, false, missed = self._counts(labels, predictions)
        sizes = 2 * hits + false + missed
        mistakes = false + missed
        size = sizes.mean() or 1
        loss = mistakes.mean() / size
        linearised: Floats = loss + (mistakes - loss * sizes) / size
        return linearised

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        """Return micro F1, precision and recall, the Hamming loss, and precision at k."""
        hits, false, missed = self._counts(labels, predictions).sum(axis=1).tolist()
        total = float(labels.weight.sum()) or 1
        found = {
            "micro_f1": 1 - (false + missed) / (2 * hits + false + missed or 1),
            "micro_precision": hits / (hits + false or 1),
            "micro_recall": hits / (hits + missed or 1),
            "hamming_loss": (false + missed) / total / len(self.stack.classes),
        }
        if not self.stack.stages:  # another program's predictions have no ranking
            return found
        for k in PRECISION_AT:
            pairs = zip(labels.target, predictions, strict=True)
            right = [len(set(true).intersection(each.labels[:k])) for true, each in pairs]
            found[f"precision_at_{k}"] = float(labels.weight @ right) / total / k
        return found | {"threshold": multilabel_stage(self.stack).cutoff}

    def _label_weights(self, labels: Labels) -> Array:
        rows, classes = flattened(labels.target)
        return np.bincount(classes, labels.weight[rows], len(self.stack.classes))

    def best_constant(self, labels: Labels) -> Ranking:
        """Return the set of the most common labels that has the best micro F1."""
        weights = self._label_weights(labels)
        order = np.argsort(-weights, kind="stable")
        sizes = np.arange(1, len(order) + 1) * labels.weight.sum() + weights.sum()
        chosen = int(np.argmax(np.cumsum(weights[order]) / np.maximum(sizes, 1e-300))) + 1
        return Ranking(tuple(order[:chosen].tolist()), (), chosen)

    def constant_answer(self, constant: Ranking) -> str:
        """Return the set's labels, with commas between them."""
        names = self.stack.names
        return ",".join(names[label] for label in sorted(constant.labels))

    def regret_problem(self, labels: Labels) -> tuple[Task, Labels]:
        """Return the weighted Hamming loss, as no bound covers F1."""
        return _Hamming(self.stack), labels


class _Hamming(Multilabel):
    """The threshold t minimises this loss: a false label costs 2t, and a missed one 2(1 - t).

    Labels that the model never saw are left out.
    """

    _metric = "hamming"

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        _, false, missed = self._counts(labels, predictions)
        missed = missed - labels.weight * [true.count(UNSEEN) for true in labels.target]
        cutoff = multilabel_stage(self.stack).cutoff
        weighted: Floats = 2 * (cutoff * false + (1 - cutoff) * missed)
        return weighted

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        cutoff = multilabel_stage(self.stack).cutoff
        true = np.bincount(flattened(labels.target)[0], minlength=len(labels))
        most = 2 * (cutoff * (len(self.stack.classes) - true) + (1 - cutoff) * true)
        return np.zeros(len(labels)), labels.weight * most

    def best_constant(self, labels: Labels) -> Ranking:
        cutoff = multilabel_stage(self.stack).cutoff
        common = self._label_weights(labels) > cutoff * labels.weight.sum()
        return Ranking(tuple(np.flatnonzero(common).tolist()), (), int(common.sum()))
