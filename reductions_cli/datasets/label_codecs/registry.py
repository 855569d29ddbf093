"""This module names the codec of each problem's labels."""

from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.lazy_registry import LazyRegistry
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem

CODECS = LazyRegistry[Problem, type[LabelCodec]](
    __package__,
    {
        Problem.BINARY: "base.LabelCodec",
        Problem.WEIGHTED: "base.LabelCodec",
        Problem.PROBABILITY: "base.LabelCodec",
        Problem.MULTICLASS: "base.LabelCodec",
        Problem.COST: "costs.CostCodec",
        Problem.BANDIT: "costs.LogCodec",
        Problem.QUANTILE: "regression.RegressionCodec",
        Problem.MEAN: "regression.RegressionCodec",
        Problem.MULTILABEL: "label_sets.LabelSetCodec",
        Problem.RANKING: "lists.GradeCodec",
        Problem.CHOICE: "lists.ChoiceCodec",
    },
)


def codec_of(spec: ProblemSpec) -> LabelCodec:
    """Return the codec that reads this problem's labels."""
    return CODECS[spec.kind](spec)
