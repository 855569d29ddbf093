"""The `reduce` verb turns examples into the lines of a reduced stream, in flat memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reductions_cli import log
from reductions_cli.data.labels import Labels
from reductions_cli.data.spans import lengths_of
from reductions_cli.datasets.base import Input
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.made_rows import MadeExamples
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.errors import UsageError
from reductions_cli.formats import stream_header
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.stream_writer import StreamWriter
from reductions_cli.reductions.base import StageContext
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.row_maker import row_maker_of
from reductions_cli.reductions.stack import StageRequest

_LINES_IN_MEMORY = 200_000
_BYTES_PER_WRITE = 4 << 20


def reduce_lines(
    dataset: Input, options: LabelOptions, requests: Sequence[StageRequest]
) -> Iterator[bytes]:
    """Yield the stream in pieces, from its header to its end line."""
    examples = open_examples(
        dataset, options, requests[0], single_pass=_needs_no_first_pass(requests[0])
    )
    stack = examples.stack
    start = len(examples.stack)
    given_leaves = stack.leaves
    stack = stack.with_stages(requests, dataset.limits)
    if stack.makes not in TWO_CLASS:
        raise UsageError(
            f"`{stack.words()}` makes a {stack.makes} problem, and a stream holds only two "
            "classes. Give it to `reductions train --stack`, above another stage."
        )
    maker = row_maker_of(stack)
    if maker and not start:
        examples = MadeExamples(examples, maker)
    for depth, stage in enumerate(stack.stages[start:], start):
        if stage.adaptive:
            raise UsageError(
                f"`{stage.words()}` plans its subproblems from the learner's predictions, so it "
                f"cannot be a filter. Use `reductions train --stack '{stage.words()}'`."
            )
        if stage.needs_fit:
            batches = examples.batches(last=False)
            stage.fit(part for b in batches for part in stack.expand(b.labels, start, depth))

    writer = StreamWriter(stack)
    step = max(1, _LINES_IN_MEMORY * given_leaves // stack.leaves)
    header = stream_header.header_line(stack, examples.featurizer)
    read = 0
    written = 0
    for batch, labels in examples.batches(last=True):
        read += len(labels)
        for first in range(0, len(labels), step):
            given = labels.take(slice(first, first + step))
            numbered = replace(given, index=np.arange(len(given)))
            made = Labels.join(list(stack.expand(numbered, start, len(stack))))
            # An example's copies stay together, so the output does not depend on the chunks.
            made = made.take(np.argsort(made.index, kind="stable"))
            written += len(made)
            for text in _in_pieces(writer, replace(made, index=given.index[made.index]), batch):
                yield header + text
                header = b""
    yield header + stream_header.end_line(written)
    for stage in stack.stages[start:]:
        if summary := stage.summary(read, written):
            log.info(summary)


def _needs_no_first_pass(request: StageRequest) -> bool:
    kind = request.kind
    if Problem.COST not in kind.takes:
        return True
    if request.users_own:  # which must know beforehand that no example leaves a class out
        return False
    settings = {**request.settings, "code": None}
    return not kind(StageContext(Problem.COST, ("1", "2")), settings).needs_fit


def _in_pieces(writer: StreamWriter, labels: Labels, batch: Batch) -> Iterator[bytes]:
    step = max(1, _BYTES_PER_WRITE // (int(lengths_of(batch.feature_texts()).max()) + 32))
    for first in range(0, len(labels), step):
        yield writer.text(labels.take(slice(first, first + step)), batch.feature_texts())
