"""Every reduction, by the name that users type."""

from reductions_cli.lazy_registry import LazyRegistry
from reductions_cli.reductions.base import Stage
from reductions_cli.reductions.problems import Problem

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
