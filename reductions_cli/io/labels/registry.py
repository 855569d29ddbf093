"""The codec of each problem's labels."""

from reductions_cli.io.labels.codec import LabelCodec
from reductions_cli.lazy_registry import LazyRegistry
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack

CODECS = LazyRegistry[Problem, type[LabelCodec]](
    __package__,
    {
        Problem.BINARY: "codec.LabelCodec",
        Problem.WEIGHTED: "codec.LabelCodec",
        Problem.PROBABILITY: "codec.LabelCodec",
        Problem.MULTICLASS: "codec.LabelCodec",
        Problem.COST: "costs.CostCodec",
        Problem.BANDIT: "costs.LogCodec",
        Problem.QUANTILE: "amounts.AmountCodec",
        Problem.MEAN: "amounts.AmountCodec",
        Problem.MULTILABEL: "label_sets.LabelSetCodec",
        Problem.RANKING: "lists.GradeCodec",
        Problem.CHOICE: "lists.ChoiceCodec",
    },
)


def codec_of(stack: Stack) -> LabelCodec:
    return CODECS[stack.problem](stack)
