"""Every reduction, by the name that users type."""

from reductions_cli.reductions.base import Stage
from reductions_cli.reductions.binary_relevance import BinaryRelevance
from reductions_cli.reductions.boosting import Boosting
from reductions_cli.reductions.costing import Costing
from reductions_cli.reductions.doubly_robust import DoublyRobust
from reductions_cli.reductions.ecoc import Ecoc
from reductions_cli.reductions.filter_tree import FilterTree
from reductions_cli.reductions.label_tree import LabelTree
from reductions_cli.reductions.least_cost import LeastCost
from reductions_cli.reductions.list_pairs import ListPairs
from reductions_cli.reductions.mean import Mean
from reductions_cli.reductions.offset_tree import OffsetTree
from reductions_cli.reductions.one_against_all import OneAgainstAll
from reductions_cli.reductions.pairs import AllPairs
from reductions_cli.reductions.pointwise import ChoiceCost, Gain
from reductions_cli.reductions.probing import Probing
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.quanting import Quanting
from reductions_cli.reductions.secoc import Secoc
from reductions_cli.reductions.shortlist import Shortlist
from reductions_cli.reductions.weighted_pairs import WeightedAllPairs

REDUCTIONS: dict[str, type[Stage]] = {
    reduction.name: reduction
    for reduction in (
        Costing,
        Probing,
        Ecoc,
        Secoc,
        OneAgainstAll,
        AllPairs,
        Shortlist,
        WeightedAllPairs,
        LeastCost,
        FilterTree,
        OffsetTree,
        DoublyRobust,
        Quanting,
        Mean,
        BinaryRelevance,
        LabelTree,
        Gain,
        ChoiceCost,
        ListPairs,
        Boosting,
    )
}

# What to suggest when a problem meets a stage that does not take it.
USUAL_STAGE = {
    Problem.BINARY: "probe",
    Problem.WEIGHTED: "costing",
    Problem.PROBABILITY: "probe",
    Problem.MULTICLASS: "ecoc",
    Problem.COST: "secoc",
    Problem.BANDIT: "offset-tree",
    Problem.QUANTILE: "quanting",
    Problem.MEAN: "mean",
    Problem.MULTILABEL: "binary-relevance",
    Problem.RANKING: "gain",
    Problem.CHOICE: "choice-cost",
}
