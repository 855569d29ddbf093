"""This module opens a dataset to train on, with the examples of --valid beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import Labels
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.base import Dataset, Input
from reductions_cli.datasets.class_lookups import ModelClasses
from reductions_cli.datasets.label_codecs.registry import codec_of
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.label_statistics import LabelledBatches
from reductions_cli.datasets.labelled_input import LabelledBatch, LabelledInput, as_examples
from reductions_cli.datasets.made_rows import made_rows
from reductions_cli.datasets.opening import open_for_model
from reductions_cli.datasets.plain_input import MOST_TARGETS, open_examples
from reductions_cli.errors import DataError, listing
from reductions_cli.reductions.row_maker import row_maker_of
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.balancing import reweighted
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.input import TrainingInput

if TYPE_CHECKING:
    from reductions_cli.user_stages.catalog import StageFinder

_FIRST_VALIDATION_ROW = 1 << 30  # so that its random draws are not those of a training row


class WithValidation(TrainingInput):
    """This is training input that has a validation set of its own."""

    has_validation = True

    def __init__(self, given: LabelledInput, valid: Input) -> None:
        super().__init__(given.name, given.limits, given.stack, given.featurizer)
        self.is_raw = given.is_raw
        self._given = given
        self._valid = valid

    def examples(self, vocabulary: Vocabulary, *, last: bool) -> Iterator[Examples]:
        """Yield the training examples."""
        return self._given.examples(vocabulary, last=last)

    def validation(self, vocabulary: Vocabulary, trained: int) -> Iterator[Examples]:
        """Yield the validation examples, and warn if they are unlike the training ones."""
        valid = open_for_model(self._valid, self.stack, self.featurizer, labelled=True)
        if not (self.depth and row_maker_of(self.stack)):  # whose features have other names
            valid.warn_of_drift(vocabulary.numbers, trained)
        width = len(vocabulary)
        known = 0
        seen = 0
        batches = _validation_batches(valid, self.stack, self.depth, self._given.class_weights)
        for part in as_examples(batches, valid, vocabulary, self.is_raw):
            known += int((part.matrix.columns < width).sum())
            seen += len(part.matrix.columns)
            yield part
        if known < 0.1 * seen:
            log.warn(
                f"training has only {known / seen:.0%} of the features in {valid.name}. "
                "It is probably the wrong file for --valid, or another namespace."
            )


def open_training(
    dataset: Input,
    options: LabelOptions,
    requests: Sequence[StageRequest] | None,
    valid: Input | None = None,
    finder: "StageFinder | None" = None,
) -> TrainingInput:
    """Return the input of `train`, whose problem is resolved."""
    given = open_examples(dataset, options, requests[0] if requests else None)
    if finder:  # a stream needs the code of its stages only to validate or to predict
        given.stack = finder.with_code(given.stack, required=False)
    return WithValidation(given, valid) if valid else given


def _validation_batches(
    dataset: Dataset, stack: Stack, depth: int, class_weights: Floats | None = None
) -> Iterator[LabelledBatch]:
    """Yield the examples of --valid, through the first `depth` stages.

    Unknown classes are left out.
    """
    task = task_of(stack)
    lookup = ModelClasses(stack.spec)
    rows = _FIRST_VALIDATION_ROW
    codec = codec_of(stack.spec)
    labelled = LabelledBatches(dataset, codec)
    kept = 0
    for whole in labelled.read(last=True):
        for part in whole.parts(max(1, MOST_TARGETS // codec.width)):
            batch, labels = codec.read(part, lookup, dataset.bad_lines)
            labels = replace(labels, row=labels.row + rows).take(task.encodable(labels))
            rows += len(batch)
            kept += len(labels)
            if len(labels := reweighted(labels, class_weights)):
                labels = labels.relabel(task.encoder_targets(labels.target), labels.weight)
                given = LabelledBatch(batch, labels)
                maker = row_maker_of(stack) if depth else None
                for made, own in made_rows(maker, dataset, given) if maker else [given]:
                    yield LabelledBatch(made, Labels.join(list(stack.expand(own, 0, depth))))
    if rows == _FIRST_VALIDATION_ROW:
        raise labelled.none_found()
    if not kept:
        raise DataError(
            f"{dataset.name}: no example has the classes that training has "
            f"({listing(task.stack.names)}). Give --valid a file that is labelled alike."
        )
    labelled.report()
