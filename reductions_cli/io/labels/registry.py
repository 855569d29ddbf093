"""The codec of each problem's labels."""

from reductions_cli.io.labels.amounts import AmountCodec
from reductions_cli.io.labels.codec import LabelCodec
from reductions_cli.io.labels.costs import CostCodec, LogCodec
from reductions_cli.io.labels.label_sets import LabelSetCodec
from reductions_cli.io.labels.lists import ChoiceCodec, GradeCodec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack

CODECS: dict[Problem, type[LabelCodec]] = dict.fromkeys(Problem, LabelCodec) | {
    Problem.COST: CostCodec,
    Problem.BANDIT: LogCodec,
    Problem.QUANTILE: AmountCodec,
    Problem.MEAN: AmountCodec,
    Problem.MULTILABEL: LabelSetCodec,
    Problem.RANKING: GradeCodec,
    Problem.CHOICE: ChoiceCodec,
}


def codec_of(stack: Stack) -> LabelCodec:
    return CODECS[stack.problem](stack)
