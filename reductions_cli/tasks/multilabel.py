"""Several labels for each example, or none."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.classes import class_key, in_order, parse_class_list
from reductions_cli.data.label_sets import flattened, label_sets
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.errors import BadLine, DataError, UsageError
from reductions_cli.io.dataset import Batch, Dataset
from reductions_cli.io.labels.parsing import parse_label_list, read_each
from reductions_cli.limits import how_to_raise
from reductions_cli.reductions.binary_relevance import MultilabelReduction, Ranking
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import (
    MANY_CLASSES,
    ClassLookup,
    Context,
    LabelOptions,
    PredictOptions,
    Task,
    ValidationResults,
    stage,
)
from reductions_cli.tasks.f1_threshold import NEGLIGIBLE, plug_in_threshold, validated_threshold

_PRECISION_AT = (1, 3, 5)


class Multilabel(Task):
    """A target is a tuple of class indexes, and a prediction is a `Ranking`."""

    problem = Problem.MULTILABEL
    metric = "1 - micro F1"
    predicts_class = False
    can_tie = False
    label_form = "list"
    likeliest = max(_PRECISION_AT)
    _asked = PredictOptions()

    @property
    def _stage(self) -> MultilabelReduction:
        first = self.stack.stages[0]
        assert isinstance(first, MultilabelReduction)
        return first

    @classmethod
    def find_classes(
        cls, batches: Iterable[Batch], dataset: Dataset, options: LabelOptions
    ) -> Sequence[str]:
        if options.positive is not None:
            raise UsageError("--positive is for two classes, and this is a multilabel problem.")
        if options.classes:
            return parse_class_list(options.classes, dataset.limits.classes)
        names: dict[str, str] = {}
        for batch in batches:
            lists = (listed for listed, _ in read_each(batch, parse_label_list, dataset)[1])
            for name in dict.fromkeys(name for listed in lists for name in listed):
                names.setdefault(class_key(name), name)
            if len(names) > dataset.limits.classes:
                raise DataError(
                    f"{dataset.name}: there are over {dataset.limits.classes:,} labels. "
                    f"Allow them with {how_to_raise('classes')}."
                )
        if not names:
            raise DataError(f'{dataset.name}: no example has a label. List them: "a,b |f x".')
        return in_order(names.values())

    @classmethod
    def labelled(cls, batch: Batch) -> Batch:
        """A blank is the empty list, as in VW."""
        return batch

    def read_labels(
        self, batch: Batch, lookup: ClassLookup, dataset: Dataset
    ) -> tuple[Batch, Labels]:
        def parse(text: bytes) -> tuple[tuple[int, ...], float]:
            names, weight = parse_label_list(text)
            return tuple(sorted(map(lookup, names))), weight

        batch, pairs = read_each(batch, parse, dataset)
        weights = np.array([weight for _, weight in pairs])
        return batch, Labels.of(label_sets(classes for classes, _ in pairs), weights)

    def check_unused_labels(self, batch: Batch, dataset: Dataset) -> Batch:
        return read_each(batch, parse_label_list, dataset)[0]

    def encodable(self, labels: Labels) -> Bools:
        return np.ones(len(labels), bool)

    def strata(self, labels: Labels) -> Array:
        """Each example's rarest label."""
        rows, classes = flattened(labels.target)
        order = np.argsort(-np.bincount(classes)[classes], kind="stable")
        rarest = np.full(len(labels), UNSEEN)
        rarest[rows[order]] = classes[order]
        return rarest

    def class_totals(self, labels: Labels) -> Floats:
        counts = np.bincount(flattened(labels.target)[1], minlength=len(self.classes))
        return counts[None].astype(np.float64)

    def default_stages(self, context: Context) -> list[StageRequest]:
        many = len(self.classes) > MANY_CLASSES
        first = stage("label-tree") if many else stage("binary-relevance", soft=context.soft)
        return first if context.soft else first + stage("probe", grid=5)

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        many = len(self.classes) > MANY_CLASSES
        if context.soft:  # every fit chooses its own threshold
            return stage("label-tree", arity=64 if many else 4) * (len(self.classes) > 4)
        return stage("binary-relevance", threshold=0.3) * (not many)

    def calibrate(self, validation: ValidationResults) -> None:
        first = self._stage
        if first.settings["threshold"] or first.makes is not Problem.PROBABILITY:
            return
        first.cutoff = NEGLIGIBLE
        first.cutoff = plug_in_threshold(validation.predict_sample())
        if len(self.stack) == 1:  # so that its leaves are its branches
            first.cutoff = validated_threshold(first, validation, first.cutoff)

    def ask_for(self, options: PredictOptions) -> bool:
        self._asked, self.likeliest = options, options.top_labels or 0
        return options.scores and not options.top_labels

    def decide(self, scores: Floats, keys: Array, allowed: Bools | None = None) -> Array:
        kept = scores > self._stage.cutoff
        best = np.argsort(-scores, axis=1, kind="stable")[:, : self.likeliest]
        np.put_along_axis(kept, best, True, axis=1)
        rows, labels = np.nonzero(kept)
        return self._stage.rank(len(scores), rows, labels, scores[kept], self.likeliest)

    def _shown(self, ranking: Ranking) -> Sequence[int]:
        top = self._asked.top_labels
        return ranking.labels[:top] if top else sorted(ranking.labels[: ranking.chosen])

    def format(self, predictions: Array) -> list[bytes]:
        names = super().format(np.arange(len(self.classes)))
        if self._asked.scores:
            return [
                b" ".join(
                    b"%s:%.7g" % (names[label], probability)
                    for label, probability in zip(self._shown(each), each.probabilities)  # noqa: B905
                )
                for each in predictions
            ]
        return [b",".join(names[label] for label in self._shown(each)) for each in predictions]

    def values(self, predictions: Array, members: Array | None = None) -> Array:
        """A list of labels for each example. With scores, a dict of their probabilities."""
        names = self.class_values().tolist()

        def value(each: Ranking) -> list[Any] | dict[Any, float]:
            shown = [names[label] for label in self._shown(each)]
            return (
                dict(zip(shown, each.probabilities, strict=False)) if self._asked.scores else shown
            )

        return np.fromiter(map(value, predictions), object)

    def split_prediction(self, line: bytes) -> list[bytes]:
        words = line.split()
        return words if words and not line[:1].isspace() else [b"", *words]

    def parse_prediction(self, word: bytes, lookup: ClassLookup, target: Array) -> Ranking:
        def index(name: str) -> int:
            try:
                return lookup(name)
            except BadLine:
                log.warn(f"no example has the predicted label {name!r}.", topic="predicted label")
                return len(self.classes)

        labels = tuple(map(index, parse_label_list(word)[0]))
        return Ranking(labels, (), len(labels))

    def _counts(self, labels: Labels, predictions: Array) -> Floats:
        """Rows of each example's true positives, false positives and false negatives, weighted."""
        counts = []
        for true, each in zip(labels.target, predictions, strict=True):
            hits = len(set(true).intersection(each.labels[: each.chosen]))
            counts.append((hits, each.chosen - hits, len(true) - hits))
        weighted: Floats = np.array(counts, np.float64).reshape(-1, 3).T * labels.weight
        return weighted

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Micro F1 is a ratio of sums. Linearised, it has the same mean and the right variance."""
        hits, false, missed = self._counts(labels, predictions)
        sizes, mistakes = 2 * hits + false + missed, false + missed
        size = sizes.mean() or 1
        loss = mistakes.mean() / size
        linearised: Floats = loss + (mistakes - loss * sizes) / size
        return linearised

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        hits, false, missed = self._counts(labels, predictions).sum(axis=1).tolist()
        total = float(labels.weight.sum()) or 1
        found = {
            "micro_f1": 1 - (false + missed) / (2 * hits + false + missed or 1),
            "micro_precision": hits / (hits + false or 1),
            "micro_recall": hits / (hits + missed or 1),
            "hamming_loss": (false + missed) / total / len(self.classes),
        }
        if not self.stack.stages:  # another program's answers have no ranking
            return found
        for k in _PRECISION_AT:
            pairs = zip(labels.target, predictions, strict=True)
            right = [len(set(true).intersection(each.labels[:k])) for true, each in pairs]
            found[f"precision_at_{k}"] = float(labels.weight @ right) / total / k
        return found | {"threshold": self._stage.cutoff}

    def _label_weights(self, labels: Labels) -> Array:
        rows, classes = flattened(labels.target)
        return np.bincount(classes, labels.weight[rows], len(self.classes))

    def best_constant(self, labels: Labels) -> Ranking:
        weights = self._label_weights(labels)
        order = np.argsort(-weights, kind="stable")
        sizes = np.arange(1, len(order) + 1) * labels.weight.sum() + weights.sum()
        chosen = int(np.argmax(np.cumsum(weights[order]) / np.maximum(sizes, 1e-300))) + 1
        return Ranking(tuple(order[:chosen].tolist()), (), chosen)

    def constant_answer(self, constant: Ranking) -> str:
        names = self.names
        return ",".join(names[label] for label in sorted(constant.labels))

    def regret_task(self) -> Task:
        return _Hamming(self.stack)


class _Hamming(Multilabel):
    """The loss that the threshold t minimises: a false label costs 2t, and a missed one 2(1 - t).

    Labels that the model never saw are left out.
    """

    metric = "hamming"

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        _, false, missed = self._counts(labels, predictions)
        missed = missed - labels.weight * [true.count(UNSEEN) for true in labels.target]
        weighted: Floats = 2 * (self._stage.cutoff * false + (1 - self._stage.cutoff) * missed)
        return weighted

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        cutoff = self._stage.cutoff
        true = np.bincount(flattened(labels.target)[0], minlength=len(labels))
        most = 2 * (cutoff * (len(self.classes) - true) + (1 - cutoff) * true)
        return np.zeros(len(labels)), labels.weight * most

    def best_constant(self, labels: Labels) -> Ranking:
        common = self._label_weights(labels) > self._stage.cutoff * labels.weight.sum()
        return Ranking(tuple(np.flatnonzero(common).tolist()), (), int(common.sum()))
