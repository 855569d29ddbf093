"""`eval --predictions` matches another program's predictions to the examples, and scores them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array
from reductions_cli.data.classes import as_bytes, as_text
from reductions_cli.data.design_features import split_design
from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.class_lookups import KnownClasses, ModelClasses
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.datasets.label_codecs.registry import codec_of
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.opening import open_for_training
from reductions_cli.datasets.problem import resolve_problem
from reductions_cli.datasets.segments import SegmentColumn
from reductions_cli.errors import BadLine, DataError, count, listing, show
from reductions_cli.evaluation.cost_model import with_doubly_robust
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.metrics import Evaluation, evaluate
from reductions_cli.evaluation.off_policy import check_independent_draws, check_logged_propensities
from reductions_cli.evaluation.segments import evaluate_segments
from reductions_cli.evaluation.verdicts import warn_of_shortfalls
from reductions_cli.formats.batch import FileCounter
from reductions_cli.formats.predictions.codecs import AnswerCodec, answer_codec
from reductions_cli.formats.predictions.policy_lines import PolicyLines
from reductions_cli.formats.predictions.tags import plain_tags
from reductions_cli.formats.source import Source
from reductions_cli.prediction.row_record import RowRecord
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.registry import task_of
from reductions_cli.text.numbers import NUMBER
from reductions_cli.training.trainer import Training
from reductions_cli.workflows.evaluated_log import read_if_log
from reductions_cli.workflows.propensities import with_propensities


def evaluate_predictions(
    predictions: Source,
    source: Source,
    options: LabelOptions,
    top: int | None,
    estimate_propensities: bool,
    by: str | None,
) -> Evaluation:
    """Return the metrics of a file of predictions, also on each segment of the column `by`."""
    column = None if by is None else SegmentColumn(by, source.limits)
    labelled = read_predictions_file(predictions, source, options, estimate_propensities, column)
    found = evaluate(labelled, top)
    if column:
        found = replace(found, segments=evaluate_segments(labelled, column.in_order()))
    warn_of_shortfalls(found, source.name)
    return found


def read_predictions_file(
    predictions: Source,
    source: Source,
    options: LabelOptions,
    estimate_propensities: bool = False,
    column: SegmentColumn | None = None,
) -> LabelledPredictions:
    """Return labelled predictions, which on a log have their doubly robust costs."""
    if options.task is None and "amount" in dict(source.table.roles):
        # The predictions are decisions, whether or not their maker knew the amounts.
        source = replace(source, table=replace(source.table, amount_known=False))
    options = replace(options, estimates_propensities=estimate_propensities)
    dataset = open_for_training(source, options)
    if column:
        column.read_from(dataset)
    how = Training()
    if estimate_propensities:
        dataset = with_propensities(dataset, how)
    spec, dataset = resolve_problem(dataset, options)
    data = read_if_log(dataset, task_of(Stack(spec)).rule(), how)
    labelled = match_predictions(predictions, dataset, spec)
    if not estimate_propensities:
        check_logged_propensities(labelled, dataset.name)
    if labelled.experiment and not estimate_propensities:
        return labelled  # known propensities balance the arms, so no cost model is needed
    return with_doubly_robust(labelled, data, how)


def match_predictions(
    predictions: Source, dataset: Dataset, spec: ProblemSpec
) -> LabelledPredictions:
    """Return the predictions of the labelled examples. The file has a line for every example."""
    task = task_of(Stack(spec))
    codec = codec_of(spec)
    answers = answer_codec(task.rule())
    known = KnownClasses(spec)
    parser = _Parser(answers, codec)
    lines = _lines(predictions, answers)
    remedy = (
        f"{predictions.name} must have one line for each example of {dataset.name}, in order, "
        "and no header."
    )
    parts = []
    segments: list[int] = []
    unlabelled = 0
    record = RowRecord()
    vocabulary = Vocabulary()
    files = FileCounter()
    for every in dataset.batches(last=True):
        batch, labels = codec.read(codec.labelled(every), known, dataset.bad_lines)
        parts.append(labels)
        segments += batch.records
        if batch:
            matrix, design = split_design(batch.matrix(vocabulary, dataset.bad_lines), vocabulary)
            design = replace(design, files=files.of(batch))
            record.add(Examples(matrix, labels.row, labels, members=batch.members, design=design))
        targets = dict(zip(batch.numbers, labels.target, strict=True))
        unlabelled += len(every) - len(batch)
        for number, tag in zip(every.numbers, every.tags, strict=True):
            where, line = next(lines, ("", b""))
            if not where:
                raise DataError(
                    f"{every.name}:{number}: there is no prediction for this line. {remedy}"
                )
            try:
                if number in targets:
                    parser.add(line, tag, targets[number])
            except BadLine as fault:
                raise DataError(f"{where}: {fault}") from fault
    if extra := next(lines, None):
        raise DataError(f"{extra[0]}: there is no example for this line. {remedy}")
    if unlabelled:
        log.warn(f"skipped {count(unlabelled, 'example')} with no label.")
    labelled = LabelledPredictions(
        task,
        Labels.join(parts),
        parser.predictions(),
        experiment=spec.arms,
        design=record.design(),
        segments=np.array(segments) if segments else None,
    )
    if parser.policy and parser.policy.draws:
        check_independent_draws(labelled, predictions.name)
        log.warn(
            f"{predictions.name}: a line with one ACTION:PROBABILITY is read as a draw from the "
            "policy, which adds noise. For a narrower interval give every action's probability, "
            "as `predict --explore EPSILON --scores` prints.",
            kind=log.Kind.OFF_POLICY,
        )
    return labelled


def _lines(source: Source, answers: AnswerCodec) -> Iterator[tuple[str, bytes]]:
    for block in source.files.blocks(last=True):
        for number, line in enumerate(block.lines(), block.first_line):
            if answers.split(line):
                yield f"{block.name}:{number}", line


class _Parser:
    """This parses the lines of predictions, and gathers their values."""

    def __init__(self, answers: AnswerCodec, codec: LabelCodec) -> None:
        stack = answers.stack
        self._answers = answers
        self._has_label_lists = codec.column == "list"
        self._from_table = stack.spec.from_table
        self._lookup = _PredictedClasses(stack.spec)
        pairs = zip(stack.names, stack.classes, strict=True)
        self._escaped = {as_bytes(written): as_bytes(escaped) for written, escaped in pairs}
        self._values: list[Any] = []
        self.policy = PolicyLines(cache(self._action)) if stack.problem is Problem.BANDIT else None

    def add(self, line: bytes, tag: bytes, target: Array) -> None:
        """Add the prediction for the example that has this tag and target, or raise BadLine."""
        if not self.policy:
            self._values.append(self._one_prediction(line, tag, target))
            return
        untagged = self._without_tag(line.strip(), tag)
        if b":" in untagged and untagged not in self._escaped:
            self.policy.add_pairs(untagged)
        else:
            self.policy.add_action(self._one_prediction(line, tag, target))

    def predictions(self) -> Array:
        """Return all that were added."""
        return self.policy.predictions() if self.policy else np.array(self._values)

    def _action(self, name: bytes) -> int:
        return self._lookup(as_text(self._escaped.get(name, name)))

    def _without_tag(self, line: bytes, tag: bytes) -> bytes:
        if not tag:
            return line
        if self._from_table:
            return line.rstrip().removesuffix(b" " + plain_tags([tag])[0])
        *rest, last = line.rsplit(maxsplit=1)
        return rest[0] if rest and last in (tag, b"'" + tag) else line

    def _one_prediction(self, line: bytes, tag: bytes, target: Array) -> Any:
        if self._from_table:  # whose classes may hold spaces, which are escaped here
            line = self._without_tag(line, tag)
            names = line.split(b",") if self._has_label_lists else [line]
            line = b",".join(self._escaped.get(name.strip(), name) for name in names)
        words = self._answers.split(line) or [b""]
        _check_tag(words, tag)
        return self._answers.parse(words[0], self._lookup, target)


def _check_tag(words: list[bytes], tag: bytes) -> None:
    if words[1:] not in ([], [tag], [b"'" + tag]):
        raise BadLine(
            f"{show(b' '.join(words[1:]))} follows the prediction, and the example has "
            f"{f'the tag {show(tag)}' if tag else 'no tag'}. Give PREDICTION or PREDICTION TAG on "
            "each line, in the examples' order."
        )


class _PredictedClasses(ModelClasses):
    """This looks up a predicted class's index, and rejects a class that the examples lack."""

    looks_up = "predictions"

    def __call__(self, name: str) -> int:
        if (index := super().__call__(name)) == UNSEEN:
            remedy = "Spell it as the examples do, or list every class with --classes"
            if len(self.indexes) == 2 and NUMBER.fullmatch(as_bytes(name)):
                remedy = "If it is a probability, give --task probability"
            classes = listing(self._spec.as_written(self.indexes))
            raise BadLine(f"{show(name)} is not among the classes ({classes}). {remedy}.")
        return index
