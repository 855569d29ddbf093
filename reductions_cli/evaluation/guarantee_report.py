"""This module checks a conformal guarantee on a file, and shows what other thresholds give."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.labels import UNSEEN
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.decisions.base import ConformalRule, Predictions
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.errors import show
from reductions_cli.evaluation.by_class import UNSEEN_NAME
from reductions_cli.evaluation.intervals import Estimate, Interval, rate_of

_MOST_KEPT = 1 << 22  # estimates, from which the curve of a set's size is drawn
_POINTS = np.arange(1, 101) / 100
_CLEARLY = 0.001  # the chance of a warning about a guarantee that holds


@dataclass(frozen=True)
class GuaranteeReport:
    """These are the keys of `promise` in `eval --json`. Those of other guarantees are None."""

    promised: str
    target: float
    interval: Interval  # of the coverage, or of the error when answered
    coverage: float | None = None
    mean_size: float | None = None  # of a set, or a range's width
    class_coverage: dict[str, float | None] | None = None
    answered: float | None = None
    error_when_answered: float | None = None
    curve: list[tuple[float, float]] = field(default_factory=list)  # as other thresholds would give


class GuaranteeTally:
    """A tally checks a conformal rule's decisions against the labels, a batch at a time."""

    def __init__(self, rule: ConformalRule) -> None:
        self._rule = rule
        self._guarantee = rule.guarantee
        self._rows: list[Floats] = []  # nonconformity, whether the most likely is wrong, the target
        self._estimates: list[Floats] = []
        self._total_size = 0.0
        self._room = _MOST_KEPT

    def accumulate(self, parts: Iterable[Predictions]) -> Iterator[Predictions]:
        """Count each part, and yield what the model's own rule makes of it."""
        rule = self._rule
        for part in parts:
            labels = part.examples.labels
            assert labels is not None
            own = rule.own.apply(part.examples, part.leaf_predictions)
            estimates = rule.estimates(own)
            targets = labels.target
            hits = rule.hits(estimates, part.decisions, targets)
            self._total_size += rule.total_size(part.decisions)
            self._rows.append(np.array([rule.nonconformity(estimates, targets), hits, targets]))
            if self._room > 0:
                self._estimates.append(estimates)
                self._room -= estimates.size
            yield own

    @property
    def abstains(self) -> bool:
        """Return whether the guarantee is on the error when answered, and not on coverage."""
        return bool(self._guarantee.max_error)

    @cached_property
    def _tallied(self) -> Floats:
        """Return the nonconformity, the hit and the target of every row, once all are counted."""
        return np.hstack(self._rows)

    def coverage_of(self, rows: Ints, design: SamplingDesign) -> Estimate:
        """Return the share of some rows that are covered. The design is that of those rows."""
        _, hits, _ = self._tallied
        return rate_of(hits[rows], design.with_weights(None))

    def error_of(self, rows: Ints, design: SamplingDesign) -> tuple[float, Estimate]:
        """Return the share of some rows that are answered, and the error rate among those."""
        doubt, hits, _ = self._tallied[:, rows]
        is_answered = doubt < self._guarantee.thresholds[0]
        error = rate_of(1 - hits[is_answered], design.with_weights(None).take(is_answered))
        return float(is_answered.mean()), error

    def result(self, name: str, design: SamplingDesign) -> GuaranteeReport:
        """Return what was kept on rows of this design, and warn if the guarantee is broken."""
        guarantee = self._guarantee
        scores, hits, targets = self._tallied
        design = design.with_weights(None)
        sentence = guarantee.sentence(bool(self._rule.stack.classes))
        if guarantee.max_error:
            return self._of_errors(sentence, scores, 1 - hits, design, name)
        assert guarantee.coverage
        covered = rate_of(hits, design)
        by_class = None
        subsets = {"": np.ones(len(hits), bool)}
        if guarantee.per_class:
            subsets = {each: targets == at for at, each in enumerate(self._rule.stack.names)}
            if (targets == UNSEEN).any():
                subsets[UNSEEN_NAME] = targets == UNSEEN
            by_class = {
                each: float(hits[rows].mean()) if rows.any() else None
                for each, rows in subsets.items()
            }
        for each, rows in subsets.items():
            if rows.any() and _is_clearly_short(
                hits[rows],
                design.take(rows),
                guarantee.coverage,
                guarantee.examples * rows.mean(),
                len(subsets),
            ):
                which = f" of class {show(each)}" if each else ""
                _warn(name, f"{hits[rows].mean():.1%} of the rows{which} are covered", guarantee)
        size = self._total_size / len(hits)
        curve = self._sizes(scores)
        return GuaranteeReport(
            sentence,
            guarantee.coverage,
            covered.interval,
            covered.value,
            size,
            by_class,
            curve=curve,
        )

    def _of_errors(
        self, sentence: str, doubt: Floats, wrong: Floats, design: SamplingDesign, name: str
    ) -> GuaranteeReport:
        most = self._guarantee.max_error or 0
        is_answered = doubt < self._guarantee.thresholds[0]
        answered = wrong[is_answered]
        error = rate_of(answered, design.take(is_answered))
        if answered.any() and _is_clearly_over(answered, design.take(is_answered), most):
            _warn(name, f"{error.value:.1%} of the predictions are wrong", self._guarantee)
        ends = np.ceil(_POINTS * len(wrong)).astype(np.int64)
        mistakes = wrong[np.argsort(doubt)].cumsum()
        return GuaranteeReport(
            sentence,
            most,
            error.interval,
            answered=len(answered) / len(wrong),
            error_when_answered=error.value if len(answered) else None,
            curve=list(zip(_POINTS.tolist(), (mistakes[ends - 1] / ends).tolist(), strict=True)),
        )

    def _sizes(self, scores: Floats) -> list[tuple[float, float]]:
        """Return the coverage and the mean size under each threshold, from a coverage of a half."""
        thresholds = np.unique(np.quantile(scores, _POINTS[49:], method="inverted_cdf"))
        thresholds = thresholds[np.isfinite(thresholds)]
        sizes = self._rule.mean_sizes(np.concatenate(self._estimates), thresholds)
        return [
            (float(np.mean(scores <= t)), size) for t, size in zip(thresholds, sizes, strict=True)
        ]


def _is_clearly_over(wrong: Floats, design: SamplingDesign, most: float) -> bool:
    """Return whether so many mistakes are too many for an error rate of `most`."""
    from scipy.special import betainc

    size = design.effective_rows(wrong)
    mistakes = size * wrong.mean()
    return bool(betainc(mistakes, size - mistakes + 1, most) < _CLEARLY)


def _is_clearly_short(
    hits: Floats, design: SamplingDesign, coverage: float, calibrated_on: float, tests: int
) -> bool:
    """Return whether so few hits are too few for the coverage.

    The calibration rows were a sample too, so the number of misses is beta-binomial.
    """
    from scipy.special import betaln, gammaln

    size = round(design.effective_rows(hits))
    calibrated_on *= size / len(hits)
    allowed = max(1.0, (calibrated_on + 1) * (1 - coverage))
    misses = np.arange(round(size * (1 - hits.mean())), size + 1)
    ways = gammaln(size + 1) - gammaln(misses + 1) - gammaln(size - misses + 1)
    others = allowed * coverage / (1 - coverage)
    chances = ways + betaln(misses + allowed, size - misses + others) - betaln(allowed, others)
    return bool(np.exp(chances).sum() < _CLEARLY / tests)


def _warn(name: str, found: str, guarantee: Guarantee) -> None:
    log.warn(
        f"{name}: the conformal guarantee of {guarantee.flags} is broken, as {found}. These rows "
        "are unlike those that it was calibrated on. Renew it on recent ones, with `reductions "
        "calibrate`.",
        kind=log.Kind.PROMISE,
    )
