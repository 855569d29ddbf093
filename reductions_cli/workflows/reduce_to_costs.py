"""`reduce doubly-robust` turns a log into plain examples with a cost for every action."""

from collections.abc import Iterator
from typing import Any

from reductions_cli.data.classes import as_bytes
from reductions_cli.datasets.base import Input
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.formats.stream_header import schema_line
from reductions_cli.learners.base import Learner
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.training.fit import estimated_costs
from reductions_cli.training.plan import read_training_set
from reductions_cli.training.trainer import Training


def cost_lines(
    dataset: Input,
    options: LabelOptions,
    request: StageRequest,
    learner: Learner[Any, Any],
    how: Training,
) -> Iterator[bytes]:
    """Yield the examples as VW lines."""
    examples = open_examples(dataset, options, request)
    stack = examples.stack.with_stage(request)
    data = read_training_set(examples, learner, how.progress, validates=False, last=False)
    costs = estimated_costs(stack, data, learner, how).target
    done = 0
    names = list(map(as_bytes, stack.classes))
    if examples.featurizer:
        yield schema_line(examples.featurizer)
    for batch, labels in examples.batches(last=True):
        lines = []
        rows = costs[done : done + len(labels)].tolist()
        for index, row in zip(labels.index.tolist(), rows, strict=True):
            words = [b"%s:%r" % pair for pair in zip(names, row, strict=True)]
            if batch.tags[index]:
                words.append(b"'" + batch.tags[index])
            lines.append(b"%s |%s\n" % (b" ".join(words), batch.feature_texts()[index]))
        done += len(labels)
        yield b"".join(lines)
