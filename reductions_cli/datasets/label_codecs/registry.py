"""The codec of each problem's labels."""

from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.lazy_registry import LazyRegistry
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack

CODECS = LazyRegistry[Problem, type[LabelCodec]](
    __package__,
    {
        Problem.BINARY: "base.LabelCodec",
        Problem.WEIGHTED: "base.LabelCodec",
        Problem.PROBABILITY: "base.LabelCodec",
        Problem.MULTICLASS: "base.LabelCodec",
        Problem.COST: "costs.CostCodec",
        Problem.BANDIT: "costs.LogCodec",
        Problem.QUANTILE: "regression.AmountCodec",
        Problem.MEAN: "regression.AmountCodec",
        Problem.MULTILABEL: "label_sets.LabelSetCodec",
        Problem.RANKING: "lists.GradeCodec",
        Problem.CHOICE: "lists.ChoiceCodec",
    },
)


def codec_of(stack: Stack) -> LabelCodec:
    return CODECS[stack.problem](stack)
