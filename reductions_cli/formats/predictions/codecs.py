"""These codecs write each kind of prediction as lines, columns and arrays, and parse it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.classes import ClassLookup, as_text, typed_classes
from reductions_cli.data.lists import Lists
from reductions_cli.decisions.base import DecisionRule, DecisionType, Predictions
from reductions_cli.decisions.label_sets import LabelsOverThreshold
from reductions_cli.decisions.numeric import EstimatedQuantiles
from reductions_cli.errors import BadLine, UsageError, show
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.formats.predictions.tags import on_one_line
from reductions_cli.formats.vw.labels import parse_label_list
from reductions_cli.reductions.binary_relevance import Ranking
from reductions_cli.reductions.problems import Problem
from reductions_cli.text.numbers import parse_number


class AnswerCodec:
    """This writes and parses predictions. Its defaults suit a prediction that is one class."""

    def __init__(
        self, rule: DecisionRule, featurizer: Featurizer | None = None, scores: bool = False
    ) -> None:
        """If `scores`, they are shown in place of the predictions."""
        self.rule = rule
        self.stack = rule.stack
        self._featurizer = featurizer
        self._scores = scores

    @property
    def needs_scores(self) -> bool:
        """Return whether it shows every class's score, which a tree does not otherwise work out."""
        return self._scores

    @property
    def columns(self) -> list[str]:
        """Return the columns that `predict --join` adds: one for each word of `format`."""
        return ["prediction"]

    @property
    def score_columns(self) -> list[str]:
        """Return the columns that `predict --join --scores` adds."""
        return self.stack.names

    def format(self, decisions: Array) -> list[bytes]:
        """Return each prediction as text."""
        return [self._words[index] for index in decisions.tolist()]

    def lines(self, part: Predictions) -> tuple[list[bytes], Sequence[bytes]]:
        """Return the lines of `predict`, and their tags."""
        if not self.needs_scores:
            return self.format(part.decisions), part.examples.tags
        scores = self.shown_scores(part)
        allowed = part.examples.allowed
        shown = np.ones(scores.shape, bool) if allowed is None else allowed
        lines = [
            _pairs(compress(zip(self._words, row, strict=True), row_shown))
            for row, row_shown in zip(scores.tolist(), shown.tolist(), strict=True)
        ]
        return lines, part.examples.tags

    def shown_scores(self, part: Predictions) -> Floats:
        """Return a row of scores for each example."""
        scores = self._class_scores(part).reshape(len(part.scores), -1)
        # Rounding residue such as 1e-17 would only distract.
        residue = 1e-12 * np.minimum(np.abs(scores).max(axis=1, keepdims=True), 1e3)
        return np.where(np.abs(scores) < residue, 0, scores)

    def _class_scores(self, part: Predictions) -> Floats:
        return self.rule.class_scores(part.scores) if part.policy is None else part.policy

    def score_dicts(self, part: Predictions, rows: Ints) -> list[dict[str, float]]:
        """Return, for some rows, the score of each class that the row allows."""
        allowed = part.examples.allowed
        names = self.stack.names
        pairs = (zip(names, row, strict=True) for row in self.shown_scores(part)[rows].tolist())
        return list(map(dict, pairs if allowed is None else map(compress, pairs, allowed[rows])))

    def values(self, part: Predictions) -> Array:
        """Return the predictions, or the scores, for Python."""
        return self._class_scores(part) if self.needs_scores else self._values(part)

    def _values(self, part: Predictions) -> Array:
        return self.class_values.take(part.decisions.astype(np.int64))

    @cached_property
    def class_values(self) -> Array:
        """Return the classes for Python, in the type that the labels had."""
        names = self.stack.names
        return self._featurizer.class_values(names) if self._featurizer else typed_classes(names)

    @cached_property
    def _words(self) -> list[bytes]:
        """Return the classes. A line end stays escaped, so that each example has one line."""
        return list(map(on_one_line, self.stack.names))

    def split(self, line: bytes) -> list[bytes]:
        """Split a line of another program's output into its prediction and any other words."""
        return line.split()

    def parse(self, word: bytes, lookup: ClassLookup, target: Array) -> Any:
        """Parse another program's prediction for the example with this target, or raise BadLine."""
        index = lookup(as_text(word))
        if self.rule.problem is Problem.COST and np.isnan(target[index]):
            raise BadLine(
                f"the example has no cost for class {show(word)}. Predict a class that it lists."
            )
        return index


def _pairs(scores: Iterable[tuple[bytes, float]]) -> bytes:
    return b" ".join(b"%s:%.7g" % pair for pair in scores)


class _Numbers(AnswerCodec):
    _digits = b"%.12g"

    def format(self, decisions: Array) -> list[bytes]:
        return [self._digits % amount for amount in decisions.tolist()]

    def _values(self, part: Predictions) -> Array:
        return part.decisions

    def parse(self, word: bytes, lookup: ClassLookup, target: Array) -> Any:
        return parse_number(word, "the prediction")


class _Probabilities(_Numbers):
    _digits = b"%.6g"

    def parse(self, word: bytes, lookup: ClassLookup, target: Array) -> float:
        number = parse_number(word, "the probability")
        if not 0 <= number <= 1:
            raise BadLine(
                f"the probability is {number:g}. Turn scores into numbers from 0 to 1 first."
            )
        return number


class _Quantiles(_Numbers):
    rule: EstimatedQuantiles

    @property
    def columns(self) -> list[str]:
        names = [f"prediction_{quantile:.12g}" for quantile in self.rule.quantiles]
        return names if len(names) > 1 else super().columns

    def format(self, decisions: Array) -> list[bytes]:
        columns = map(super().format, decisions.reshape(len(decisions), len(self.columns)).T)
        return list(map(b" ".join, zip(*columns, strict=True)))

    def split(self, line: bytes) -> list[bytes]:
        words = line.split()
        size = len(self.columns)
        return words and [b" ".join(words[:size]), *words[size:]]

    def parse(self, word: bytes, lookup: ClassLookup, target: Array) -> Any:
        amounts = [parse_number(each, "the prediction") for each in word.split()]
        if len(amounts) != len(self.columns):
            raise BadLine(f"give {len(self.columns)} numbers, one for each of --quantile.")
        return amounts if len(amounts) > 1 else amounts[0]


class _Sets(AnswerCodec):
    @property
    def needs_scores(self) -> bool:
        return self._scores and not self.rule.ranked_labels

    def format(self, decisions: Array) -> list[bytes]:
        if self._scores:
            return [_pairs(self._scored(each, self._words)) for each in decisions]
        words = [word.replace(b",", b"%2C") for word in self._words]
        return [b",".join(words[at] for at in self._shown(each)) for each in decisions]

    def _values(self, part: Predictions) -> Array:
        """Return a list of labels for each example or, with scores, a dict of probabilities."""
        names = self.class_values.tolist()

        def value(each: Ranking) -> list[Any] | dict[Any, float]:
            if self._scores:
                return dict(self._scored(each, names))
            return [names[label] for label in self._shown(each)]

        return np.fromiter(map(value, part.decisions), object)

    def _scored(self, ranking: Ranking, names: Sequence[Any]) -> Iterator[tuple[Any, float]]:
        shown = (names[label] for label in self._shown(ranking))
        return zip(shown, ranking.probabilities, strict=False)

    def _shown(self, ranking: Ranking) -> Sequence[int]:
        return ranking.labels


class _LabelSets(_Sets):
    rule: LabelsOverThreshold

    @property
    def needs_scores(self) -> bool:
        return self._scores and not self.rule.top

    def _shown(self, ranking: Ranking) -> Sequence[int]:
        return self.rule.shown(ranking)

    def split(self, line: bytes) -> list[bytes]:
        words = line.split()
        return words if words and not line[:1].isspace() else [b"", *words]

    def parse(self, word: bytes, lookup: ClassLookup, target: Array) -> Ranking:
        def index(name: str) -> int:
            try:
                return lookup(name)
            except BadLine:
                log.warn(f"no example has the predicted label {name!r}.", topic="predicted label")
                return len(self.stack.classes)

        labels = tuple(map(index, parse_label_list(word)[0]))
        return Ranking(labels, (), len(labels))


class _Choices(_Numbers):
    @property
    def score_columns(self) -> list[str]:
        return ["score"]

    def lines(self, part: Predictions) -> tuple[list[bytes], Sequence[bytes]]:
        members = part.examples.members
        rows = np.flatnonzero(part.decisions)
        assert members is not None
        lines = members["name"][rows].tolist()
        if self._scores:
            pairs = list(zip(members["name"], part.scores.tolist(), strict=True))
            lines = [_pairs(pairs[each]) for each in Lists.of_members(members).parts(1)]
        return lines, [part.examples.tags[row] for row in rows.tolist()]

    def _values(self, part: Predictions) -> Array:
        assert part.examples.members is not None
        return typed_classes(list(map(as_text, part.examples.members["name"][part.decisions > 0])))

    def parse(self, word: bytes, lookup: ClassLookup, target: Array) -> Any:
        raise UsageError("--predictions does not take choices with their own features.")


class _Intervals(_Numbers):
    @property
    def columns(self) -> list[str]:
        return ["prediction_low", "prediction_high"]

    def format(self, decisions: Array) -> list[bytes]:
        return [b"%.12g %.12g" % (low, high) for low, high in decisions.tolist()]


class _ClassOrNone(AnswerCodec):
    def format(self, decisions: Array) -> list[bytes]:
        words = [*(b"%3F" if word == b"?" else word for word in self._words), b"?"]
        return [words[index] for index in decisions.tolist()]

    def _values(self, part: Predictions) -> Array:
        return np.array([*self.class_values.tolist(), None], object)[part.decisions]


_CODECS = {
    DecisionType.CLASS: AnswerCodec,
    DecisionType.PROBABILITY: _Probabilities,
    DecisionType.NUMBER: _Numbers,
    DecisionType.QUANTILES: _Quantiles,
    DecisionType.LABELS: _LabelSets,
    DecisionType.CHOICE: _Choices,
    DecisionType.SET: _Sets,
    DecisionType.INTERVAL: _Intervals,
    DecisionType.CLASS_OR_NONE: _ClassOrNone,
}


def answer_codec(
    rule: DecisionRule, featurizer: Featurizer | None = None, scores: bool = False
) -> AnswerCodec:
    """Return the codec of a decision rule's predictions."""
    return _CODECS[rule.decision_type](rule, featurizer, scores)


def check_has_scores(rule: DecisionRule) -> None:
    """Refuse --scores for a model that has none."""
    if rule.decision_type in (DecisionType.NUMBER, DecisionType.QUANTILES, DecisionType.INTERVAL):
        raise UsageError(f"a {rule.problem} model has no scores. Leave out --scores.")
