"""This module opens training examples, whether they are plain or already reduced."""

import math
from collections.abc import Iterator
from dataclasses import replace

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.classes import class_key, parse_class_list
from reductions_cli.datasets.base import Input
from reductions_cli.datasets.class_lookups import KnownClasses
from reductions_cli.datasets.label_codecs.registry import codec_of
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.label_statistics import LabelledBatches
from reductions_cli.datasets.labelled_input import LabelledBatch, LabelledInput
from reductions_cli.datasets.problem import resolve_problem
from reductions_cli.datasets.stream_input import StreamExamples, find_header, looks_reduced
from reductions_cli.errors import DataError, UsageError
from reductions_cli.formats.source import Source
from reductions_cli.reductions.cost_cap import CostCap, truncate
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest, as_printed
from reductions_cli.tasks.balancing import balanced_weights, reweighted
from reductions_cli.tasks.registry import task_of

MOST_TARGETS = 1 << 21  # numbers in one batch


class PlainExamples(LabelledInput):
    """These are examples as the user wrote them, before any reduction."""

    def __init__(
        self,
        given: Input,
        options: LabelOptions,
        first_stage: StageRequest | None = None,
        single_pass: bool = False,
    ) -> None:
        spec, dataset = resolve_problem(given, options, first_stage, single_pass)
        super().__init__(dataset, Stack(spec), dataset.featurizer)
        self._task = task_of(self.stack)
        self._codec = codec_of(spec)
        self._labelled = LabelledBatches(dataset, self._codec)

        # A single pass meets extreme costs too late to cap them, so it can only warn.
        is_uncapped = (
            spec.kind is Problem.COST and not options.cost_cap and math.isinf(spec.cost_cap)
        )
        self._costs = CostCap() if single_pass and is_uncapped else None
        if options.balanced:
            self.class_weights = self._balanced_weights()

    def _balanced_weights(self) -> Floats:
        if self.featurizer and self.featurizer.schema.named("amount"):
            raise UsageError("--amount says what each row is worth already. Leave out --balanced.")
        lookup = KnownClasses(self.stack.spec)
        labels = (
            self._codec.read(batch, lookup, self.dataset.bad_lines)[1]
            for batch in self._labelled.read(last=False)
        )
        return balanced_weights(self._task, labels)

    def batches(self, *, last: bool) -> Iterator[LabelledBatch]:
        """Yield the labelled rows, with their labels as the first stage takes them."""
        task = self._task
        lookup = KnownClasses(self.stack.spec)
        rows = 0
        for whole in self._labelled.read(last=last):
            for part in whole.parts(max(1, MOST_TARGETS // self._codec.width)):
                batch, labels = self._codec.read(part, lookup, self.dataset.bad_lines)
                if batch:
                    labels = reweighted(replace(labels, row=labels.row + rows), self.class_weights)
                    rows += len(batch)
                    if self._costs:
                        self._costs.add(labels.target)
                    targets = truncate(labels.target, self.stack.spec.cost_cap)
                    targets = task.encoder_targets(targets)
                    yield LabelledBatch(batch, labels.relabel(targets, as_printed(labels.weight)))
        if not rows:
            raise self._labelled.none_found()
        if last:
            if self._costs and math.isfinite(cap := self._costs.cap()):
                log.warn(
                    "some costs are so extreme that they outweigh all the others. Give --cost-cap "
                    f"{cap:g}."
                )
            self._labelled.report()


def open_examples(
    dataset: Input,
    options: LabelOptions,
    first_stage: StageRequest | None = None,
    *,
    single_pass: bool = False,
) -> LabelledInput:
    """Return a reduced stream or plain examples, whichever the input holds."""
    is_table = isinstance(dataset, Source) and (dataset.table.roles or dataset.table.schema)
    if options.classes and not is_table:  # a fault in it is reported before any wait for input
        parse_class_list(options.classes, dataset.limits.classes)
    if isinstance(dataset, Source) and looks_reduced(dataset):
        if dataset.table.roles:
            raise UsageError(
                f"--{dataset.table.roles[0][0]} is for tables, and this is a reduced stream. "
                "Give it to the first filter."
            )
        if header := find_header(dataset):
            stream = StreamExamples(dataset, header, partial=options.partial)
            _check_agrees(stream.stack, options, dataset)
            return stream
        if not options.task:
            raise DataError(
                f"{dataset.name}: these are reduced lines, but their header line is gone. Keep the "
                "lines that start with '@ (grep -e \"^'@\" -e PATTERN). "
                "To read them as plain examples, give --task."
            )
    return PlainExamples(dataset, options, first_stage, single_pass)


def _check_agrees(stack: Stack, options: LabelOptions, source: Source) -> None:
    keys = [class_key(name) for name in stack.classes]
    listed = options.classes and parse_class_list(options.classes, source.limits.classes)
    if options.balanced:
        raise UsageError("--balanced weights the original examples. Give it to the first filter.")
    conflicts = {
        "--task": options.task and options.task is not stack.problem,
        "--classes": listed and [class_key(name) for name in listed] != keys,
        "--positive": options.positive
        and (len(keys) != 2 or class_key(options.positive) != keys[-1]),
    }
    for name, value in options.settings.items():
        conflicts[f"--{name}"] = task_of(stack).settings.get(name) != value
    for flag, conflict in conflicts.items():
        if conflict:
            raise UsageError(
                f"{flag} disagrees with the {stack.problem} problem that the stream was made "
                "from. Give it to the first filter."
            )
