"""The peers, and the problems that each is entered for. None of them sees a test label."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from benchmarks.quality.peers import boosted, kernel, linear, vw, wrappers
from benchmarks.quality.peers.tuning import Predictions
from benchmarks.quality.rows import Features, Rows


def _problem_of(rows: Rows) -> str:
    """Costs for two choices are the same problem as weights."""
    if rows.metric == "squared":
        return "probability"
    if rows.metric == "error":
        return "classes"
    return "weights" if len(rows.classes) == 2 else "costs"


class Peer(NamedTuple):
    answer: Callable[[Rows, Features], Predictions]
    problems: tuple[str, ...]
    takes_wide: bool = True
    takes_large: bool = True

    def takes(self, rows: Rows) -> bool:
        unfit = (rows.is_wide and not self.takes_wide) or (rows.is_large and not self.takes_large)
        return _problem_of(rows) in self.problems and not unfit


_ANY = ("probability", "classes", "weights", "costs")
PEERS = {
    "vw-logistic": Peer(partial(vw.search, "logistic"), ("probability", "weights")),
    "vw-oaa": Peer(partial(vw.search, "oaa"), ("classes", "costs")),
    "vw-ect": Peer(partial(vw.search, "ect"), ("classes",)),
    "vw-csoaa": Peer(partial(vw.search, "csoaa"), ("weights", "costs")),
    "lightgbm": Peer(boosted.probabilities, _ANY),
    "lightgbm-untuned": Peer(boosted.untuned, _ANY),
    "lightgbm-weighted": Peer(boosted.weighted, ("weights",)),
    "lightgbm-regression": Peer(boosted.regression, ("weights", "costs"), takes_large=False),
    "sklearn-logistic": Peer(partial(linear.search, "logistic"), _ANY),
    "sklearn-weighted": Peer(partial(linear.search, "weighted"), ("weights",)),
    "sklearn-ridge": Peer(partial(linear.search, "ridge"), ("weights", "costs")),
    "sklearn-svm": Peer(partial(linear.search, "svm"), ("classes",)),
    "sklearn-kernel": Peer(kernel.search, ("probability", "classes", "costs"), takes_wide=False),
    "sklearn-ovr": Peer(partial(wrappers.search, "ovr"), ("classes",)),
    "sklearn-codes": Peer(partial(wrappers.search, "codes"), ("classes",)),
    "sklearn-calibrated": Peer(partial(wrappers.search, "calibrated"), ("probability",)),
    "costsensitive-wap": Peer(
        partial(wrappers.search, "wap"), ("costs",), takes_wide=False, takes_large=False
    ),
    "costsensitive-costing": Peer(
        partial(wrappers.search, "costing"), ("weights",), takes_wide=False
    ),
}
