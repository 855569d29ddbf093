"""Some first stages make new rows from each list, as `list-pairs` makes pairs."""

from collections.abc import Iterator
from functools import partial

from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.data.named_features import NamedMatrix
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.labelled_input import LabelledBatch, LabelledInput
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.batch_features import LazyFeatures
from reductions_cli.reductions.row_maker import ROWS_AT_ONCE, ListFeatures, RowMaker, Sources


def made_rows(stage: RowMaker, dataset: Dataset, given: LabelledBatch) -> Iterator[LabelledBatch]:
    """Yield the rows that a stage makes of a batch's lists."""
    for part in Lists.of_labels(given.labels).parts(ROWS_AT_ONCE):
        labels = given.labels.take(part)
        batch = given.batch.take(labels.index.tolist())
        sources, made = stage.training_rows(labels)
        if len(made):
            features = LazyFeatures(
                len(made), partial(_features, stage, dataset, batch, labels, sources)
            )
            numbers = [batch.numbers[row] for row in sources.first]
            yield LabelledBatch(ArrayBatch.of_features(batch.name, numbers, features), made)


def _features(
    stage: RowMaker, dataset: Dataset, batch: Batch, labels: Labels, sources: Sources
) -> NamedMatrix:
    vocabulary = Vocabulary()
    matrix = batch.matrix(vocabulary, dataset.bad_lines)
    given = ListFeatures(NamedMatrix(list(vocabulary.numbers), matrix), Lists.of_labels(labels))
    return stage.features(given, sources)


class MadeExamples(LabelledInput):
    """These are the rows that the first stage makes of some training input."""

    def __init__(self, plain: LabelledInput, stage: RowMaker) -> None:
        super().__init__(plain.dataset, plain.stack, plain.featurizer)
        self._plain = plain
        self._stage = stage

    def batches(self, *, last: bool) -> Iterator[LabelledBatch]:
        """Yield the made rows from the start."""
        for given in self._plain.batches(last=last):
            yield from made_rows(self._stage, self.dataset, given)
