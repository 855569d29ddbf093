"""Every way to predict goes through a `PredictionRun`, and only then chooses its output."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reductions_cli import log
from reductions_cli.datasets.base import Input
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.decisions.base import DecisionRule, Predictions
from reductions_cli.decisions.exploration import Exploration
from reductions_cli.errors import UsageError
from reductions_cli.formats.predictions.codecs import answer_codec, check_has_scores
from reductions_cli.prediction.best_rows import best_rows
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.reasons import Reasons
from reductions_cli.prediction.top_rows import choose_ranking, rule_for_list


@dataclass(frozen=True)
class PredictOptions:
    """This is what the user asked of a model. Each field is a flag of `predict`."""

    scores: bool = False
    top: int | None = None
    by: str | None = None
    top_labels: int | None = None
    reasons: int | None = None
    explore: float | None = None
    seed: int | None = None
    labels_are_allowed: bool | None = None  # whether labels list the choices. None is to find out


class PredictedRows(NamedTuple):
    """These are some rows' predictions, with their reasons if those were asked for."""

    predictions: Predictions
    reasons: list[list[str]] | None


class PredictionRun:
    """This is a model under the user's options, which are all checked before any row is read."""

    def __init__(self, predictor: Predictor, options: PredictOptions) -> None:
        if options.by is not None and not options.top:
            raise UsageError("--by says what --top ranks by. Give --top N too.")
        self.options = options
        self.featurizer = predictor.model.featurizer
        self.exploration = Exploration.of(
            predictor.rule, options.explore, options.seed, options.scores, bool(options.top)
        )
        rule = predictor.rule.with_top_labels(options.top_labels)
        if options.scores and not self.exploration:
            remark_on_scores(rule)
        self.rule = rule_for_list(rule, options.by)
        self.predictor = predictor.with_rule(self.rule)
        self._ranking = None
        if options.top:
            self._ranking = choose_ranking(self.rule, options.by, self.featurizer)
        self._reasons = None
        if options.reasons:
            self._reasons = Reasons(self.predictor, options.reasons, self._ranking)

    @property
    def reason_columns(self) -> list[str]:
        """Return the names of the columns that hold the reasons."""
        return self._reasons.columns if self._reasons else []

    def rows(self, given: Input, all_scores: bool) -> Iterator[PredictedRows]:
        """Yield every row in order or, under `top`, the best ones with the best first.

        Unless `all_scores`, a tree may skip the leaves that cannot change its prediction.
        """
        lists = self.options.labels_are_allowed
        reader = ExampleReader.of(self.predictor, given, labelled=False, lists=lists)
        parts: Iterable[Predictions] = reader.predictions(
            self.predictor, all_scores or bool(self._ranking)
        )
        if self.exploration:
            parts = self.exploration.apply(parts)
        if self._ranking and self.options.top:
            parts = best_rows(parts, self.rule, self._ranking, self.options.top)
        for part in parts:
            yield PredictedRows(part, self._reasons.of(part.examples) if self._reasons else None)


def remark_on_scores(rule: DecisionRule) -> None:
    """Refuse a model that has no scores, and say what they are if that is not obvious."""
    check_has_scores(rule)
    stages = rule.stack.stages
    shows_scores = answer_codec(rule, scores=True).needs_scores
    if shows_scores and stages and (meaning := stages[0].scores_are()):
        log.info(f"the scores are {meaning}.")
