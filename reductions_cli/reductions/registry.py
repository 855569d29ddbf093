"""This module lists every built-in stage, by the name that users type."""

from reductions_cli.lazy_registry import LazyRegistry
from reductions_cli.reductions.base import Stage
from reductions_cli.reductions.problems import PredictionType, Problem

REDUCTIONS = LazyRegistry[str, type[Stage]](
    __package__,
    {
        "costing": "costing.Costing",
        "probe": "probing.Probing",
        "ecoc": "ecoc.Ecoc",
        "secoc": "secoc.Secoc",
        "oaa": "one_against_all.OneAgainstAll",
        "pairs": "pairs.AllPairs",
        "shortlist": "shortlist.Shortlist",
        "wap": "weighted_pairs.WeightedAllPairs",
        "least-cost": "least_cost.LeastCost",
        "filter-tree": "filter_tree.FilterTree",
        "offset-tree": "offset_tree.OffsetTree",
        "doubly-robust": "doubly_robust.DoublyRobust",
        "effects": "effects.Effects",
        "quanting": "quanting.Quanting",
        "mean": "mean.Mean",
        "binary-relevance": "binary_relevance.BinaryRelevance",
        "label-tree": "label_tree.LabelTree",
        "gain": "pointwise.Gain",
        "choice-cost": "pointwise.ChoiceCost",
        "list-pairs": "list_pairs.ListPairs",
        "boost": "boosting.Boosting",
    },
)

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

# What to suggest when a stage gives coarser predictions than are needed.
STAGE_THAT_GIVES = {
    PredictionType.YES_OR_NO: "costing",
    PredictionType.PROBABILITY: "probe",
    PredictionType.CLASS_SCORES: "oaa",
    PredictionType.CLASS_PROBABILITIES: "oaa --soft",
    PredictionType.COST_SCORES: "secoc",
    PredictionType.COSTS: "oaa",
    PredictionType.LABEL_SCORES: "binary-relevance",
    PredictionType.NUMBERS: "mean",
}
