"""Read another program's predictions, and match them to the labelled examples."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reductions_cli import log
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.design_features import split_design
from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.class_lookups import KnownClasses, ModelClasses
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.datasets.label_codecs.registry import codec_of
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.opening import open_for_training
from reductions_cli.datasets.problem import resolve_problem
from reductions_cli.errors import BadLine, DataError, count, listing, show
from reductions_cli.evaluation.cost_model import with_doubly_robust
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.formats.batch import FileCounter
from reductions_cli.formats.predictions.codecs import AnswerCodec, answer_codec
from reductions_cli.formats.predictions.tags import plain_tags
from reductions_cli.formats.source import Source
from reductions_cli.prediction.row_record import RowRecord
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.registry import task_of
from reductions_cli.text.numbers import NUMBER
from reductions_cli.training.trainer import Training
from reductions_cli.workflows.evaluated_log import read_if_log
from reductions_cli.workflows.propensities import with_propensities


def read_predictions_file(
    predictions: Source,
    source: Source,
    options: LabelOptions,
    estimate_propensities: bool = False,
) -> LabelledPredictions:
    """Return labelled predictions. The file has a line for every example, labelled or not."""
    if options.task is None and "amount" in dict(source.table.roles):
        # The predictions are decisions, whether or not their maker knew the amounts.
        source = replace(source, table=replace(source.table, amount_known=False))
    options = replace(options, estimates_propensities=estimate_propensities)
    dataset = open_for_training(source, options)
    how = Training()
    if estimate_propensities:
        dataset = with_propensities(dataset, how)
    spec, dataset = resolve_problem(dataset, options)
    task = task_of(Stack(spec))
    codec = codec_of(task.stack.spec)
    answers = answer_codec(task.rule())
    data = read_if_log(dataset, answers.rule, how)
    known = KnownClasses(spec)
    lookup = _PredictedClasses(spec)
    lines = _lines(predictions, answers)
    remedy = (
        f"{predictions.name} must have one line for each example of {dataset.name}, in order, "
        "and no header."
    )
    escaped = {
        as_bytes(n): as_bytes(c) for n, c in zip(task.stack.names, task.stack.classes, strict=True)
    }
    parts = []
    values = []
    unlabelled = 0
    record = RowRecord()
    vocabulary = Vocabulary()
    files = FileCounter()
    for every in dataset.batches(last=True):
        batch, labels = codec.read(codec.labelled(every), known, dataset.bad_lines)
        parts.append(labels)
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
                    line = (
                        _as_vw_words(line, tag, codec, escaped)
                        if task.stack.spec.from_table
                        else line
                    )
                    words = answers.split(line) or [b""]
                    _check_tag(words, tag)
                    values.append(answers.parse(words[0], lookup, targets[number]))
            except BadLine as fault:
                raise DataError(f"{where}: {fault}") from fault
    if extra := next(lines, None):
        raise DataError(f"{extra[0]}: there is no example for this line. {remedy}")
    if unlabelled:
        log.warn(f"skipped {count(unlabelled, 'example')} with no label.")
    labelled = LabelledPredictions(
        task, Labels.join(parts), np.array(values), design=record.design()
    )
    labelled = replace(labelled, experiment=task.stack.spec.arms)
    if labelled.experiment and not estimate_propensities:
        return labelled  # known propensities balance the arms, so no cost model is needed
    return with_doubly_robust(labelled, data, how)


def _lines(source: Source, answers: AnswerCodec) -> Iterator[tuple[str, bytes]]:
    for block in source.files.blocks(last=True):
        for number, line in enumerate(block.lines(), block.first_line):
            if answers.split(line):
                yield f"{block.name}:{number}", line


def _as_vw_words(line: bytes, tag: bytes, codec: LabelCodec, escaped: dict[bytes, bytes]) -> bytes:
    """Return a line without its tag, and with any spaces in a table's classes escaped."""
    line = line.rstrip().removesuffix(b" " + plain_tags([tag])[0]) if tag else line
    names = line.split(b",") if codec.column == "list" else [line]
    return b",".join(escaped.get(name.strip(), name) for name in names)


def _check_tag(words: list[bytes], tag: bytes) -> None:
    if words[1:] not in ([], [tag], [b"'" + tag]):
        raise BadLine(
            f"{show(b' '.join(words[1:]))} follows the answer, and the example has "
            f"{f'the tag {show(tag)}' if tag else 'no tag'}. "
            "Give ANSWER or ANSWER TAG on each line, in the examples' order."
        )


class _PredictedClasses(ModelClasses):
    """This looks up a predicted class's index, and rejects a class that the examples lack."""

    looks_up = "answers"

    def __call__(self, name: str) -> int:
        if (index := super().__call__(name)) == UNSEEN:
            remedy = "Spell it as the examples do, or list every class with --classes"
            if len(self.indexes) == 2 and NUMBER.fullmatch(as_bytes(name)):
                remedy = "If it is a probability, give --task probability"
            classes = listing(self._spec.as_written(self.indexes))
            raise BadLine(f"{show(name)} is not among the classes ({classes}). {remedy}.")
        return index
