"""Training examples with their labels read, whether plain or already reduced."""

from collections.abc import Iterator
from dataclasses import replace

from reductions_cli.arrays import Floats
from reductions_cli.data.classes import class_key, parse_class_list
from reductions_cli.data.labels import Labels
from reductions_cli.errors import DataError, UsageError, listing
from reductions_cli.io.dataset import Dataset
from reductions_cli.io.datasets import training_dataset
from reductions_cli.io.labelled import Examples, LabelledBatch
from reductions_cli.io.labels.inference import KnownClasses, infer_task
from reductions_cli.io.labels.query_labels import ModelClasses
from reductions_cli.io.labels.statistics import LabelledBatches
from reductions_cli.io.made_rows import made_rows
from reductions_cli.io.source import Source
from reductions_cli.io.stream import StreamExamples, find_header, looks_reduced
from reductions_cli.reductions.stack import Stack, as_printed
from reductions_cli.tasks.balancing import balanced_weights, reweighted
from reductions_cli.tasks.base import LabelOptions
from reductions_cli.tasks.registry import task_of

_FIRST_VALIDATION_ROW = 1 << 30  # so that its random draws are not those of a training row
_MOST_TARGETS = 1 << 21  # numbers in one batch


class PlainExamples(Examples):
    """Examples as the user wrote them, before any reduction."""

    def __init__(
        self,
        dataset: Dataset,
        options: LabelOptions,
        first_stage: str | None = None,
        single_pass: bool = False,
    ) -> None:
        dataset, options = training_dataset(dataset, options, first_stage)
        self.task = infer_task(LabelledBatches(dataset), options, first_stage, single_pass)
        self.dataset, self._labelled = dataset, LabelledBatches(dataset, self.task)
        self.stack = self.task.stack
        self.featurizer, self.stack.from_table = dataset.featurizer, bool(dataset.featurizer)
        if options.balanced:
            if self.featurizer and self.featurizer.schema.named("amount"):
                raise UsageError(
                    "--amount says what each row is worth already. Leave out --balanced."
                )
            lookup, batches = KnownClasses(self.stack), self._labelled.read(last=False)
            self.class_weights = balanced_weights(
                self.task, (self.task.read_labels(each, lookup, dataset)[1] for each in batches)
            )

    def batches(self, *, last: bool) -> Iterator[LabelledBatch]:
        task, lookup, rows = self.task, KnownClasses(self.stack), 0
        for whole in self._labelled.read(last=last):
            for part in whole.parts(max(1, _MOST_TARGETS // task.label_width)):
                batch, labels = task.read_labels(part, lookup, self.dataset)
                if batch:
                    labels = reweighted(replace(labels, row=labels.row + rows), self.class_weights)
                    rows += len(batch)
                    targets = task.encoder_targets(labels.target)
                    yield LabelledBatch(batch, labels.relabel(targets, as_printed(labels.weight)))
        if not rows:
            raise self._labelled.none_found()
        if last:
            task.finish_reading()
            self._labelled.report()


def open_examples(
    dataset: Dataset,
    options: LabelOptions,
    first_stage: str | None = None,
    *,
    single_pass: bool = False,
) -> Examples:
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


def validation_batches(
    dataset: Dataset, stack: Stack, depth: int, class_weights: Floats | None = None
) -> Iterator[LabelledBatch]:
    """The examples of --valid, through the first `depth` stages. Unknown classes are left out."""
    task, lookup, rows = task_of(stack), ModelClasses(stack), _FIRST_VALIDATION_ROW
    labelled, kept = LabelledBatches(dataset, task), 0
    for whole in labelled.read(last=True):
        for part in whole.parts(max(1, _MOST_TARGETS // task.label_width)):
            batch, labels = task.read_labels(part, lookup, dataset)
            labels = replace(labels, row=labels.row + rows).take(task.encodable(labels))
            rows, kept = rows + len(batch), kept + len(labels)
            if len(labels := reweighted(labels, class_weights)):
                labels = labels.relabel(task.encoder_targets(labels.target), labels.weight)
                given, maker = LabelledBatch(batch, labels), stack.row_maker if depth else None
                for made, own in made_rows(maker, dataset, given) if maker else [given]:
                    yield LabelledBatch(made, Labels.join(list(stack.expand(own, 0, depth))))
    if rows == _FIRST_VALIDATION_ROW:
        raise labelled.none_found()
    if not kept:
        raise DataError(
            f"{dataset.name}: no example has the classes that training has "
            f"({listing(task.names)}). Give --valid a file that is labelled alike."
        )
    labelled.report()
