"""This module reads examples for a model, with their features in the model's numbering."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reductions_cli import log
from reductions_cli.data.design_features import GROUP, split_design
from reductions_cli.data.examples import Examples
from reductions_cli.data.raw_rows import RawRows
from reductions_cli.data.sampling_design import INDEPENDENT
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.base import AnyBatch, Input
from reductions_cli.datasets.label_codecs.registry import CODECS
from reductions_cli.datasets.label_statistics import LabelledBatches
from reductions_cli.datasets.model_labels import ModelLabels
from reductions_cli.datasets.opening import open_for_model
from reductions_cli.datasets.stream_input import looks_reduced
from reductions_cli.decisions.base import DecisionRule, Predictions
from reductions_cli.errors import DataError
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.formats.batch import FileCounter
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.tasks.registry import task_judging


class ExampleReader:
    """This reads one input for one model, with its labels if they are needed."""

    def __init__(
        self,
        given: Input,
        rule: DecisionRule,
        featurizer: Featurizer | None,
        vocabulary: Vocabulary,
        labelled: bool,
        lists: bool | None = None,
        raw_columns: Sequence[str] | None = None,
    ) -> None:
        """If `labelled`, examples with no label are skipped.

        `lists` says whether labels list the classes allowed. None is for finding out.
        """
        if looks_reduced(given):
            raise DataError(
                f"{given.name}: this is a reduced stream, by its header or its tags, and a model "
                "takes examples of the original problem. Give it the examples as they were before "
                "`reduce`."
            )
        self.dataset = open_for_model(given, rule.stack, featurizer, labelled=labelled)
        self._rule = rule
        self._raw_columns = raw_columns
        self._vocabulary = vocabulary.uncounted()
        if labelled:  # intervals and guarantees need each row's group
            names = [*vocabulary.numbers, GROUP]
            self._vocabulary = Vocabulary(names, grows=False, ordered=vocabulary.ordered)
        self._knows_features = bool(vocabulary)
        self._files = FileCounter()
        self._labelled = LabelledBatches(self.dataset, CODECS[rule.problem]) if labelled else None
        self._labels = ModelLabels(self.dataset, rule, lists)
        # That the labels pose, which may not be the model's.
        self.task = self._labels.pose() if labelled else task_judging(rule)
        self._examples = 0
        self._choices: set[int] = set()  # how many classes an example allows

    @classmethod
    def of(
        cls, predictor: Predictor, given: Input, labelled: bool, lists: bool | None = None
    ) -> "ExampleReader":
        """Return a model's reader, and warn if the data has drifted since training."""
        model = predictor.model
        vocabulary = predictor.vocabulary
        reader = cls(
            given,
            predictor.rule,
            model.featurizer,
            vocabulary,
            labelled,
            lists,
            model.space.raw_columns,
        )
        reader.dataset.warn_of_drift(vocabulary, model.examples)
        return reader

    def predictions(self, predictor: Predictor, all_scores: bool = False) -> Iterator[Predictions]:
        """Yield the predictions for every example, a batch at a time."""
        parts = self.read(predictor.row_limits(all_scores).to_decode)
        return predictor.predict_all(parts, all_scores, self.dataset.interactive)

    def read(self, most_rows: int) -> Iterator[Examples]:
        """Yield the examples in batches, and then report what was unusual."""
        dataset = self.dataset
        if self._labelled:
            batches = self._labelled.read(last=True)
        else:
            self._labels.look_ahead()
            batches = (
                batch.without_bad_features(dataset.bad_lines)
                for batch in dataset.batches_to_predict()
            )
        for batch in batches:
            yield from filter(None, map(self._read, batch.parts(most_rows)))
        self._report()

    def _read(self, batch: AnyBatch) -> Examples:
        labels = None
        if self._labelled:
            batch, labels, allowed = self._labels.truth(batch)
        else:
            batch, allowed = self._labels.allowed(batch)
        if allowed is not None:
            self._choices.update(np.unique(allowed.sum(axis=1)).tolist())
            self._examples += len(batch)
        matrix = batch.matrix(self._vocabulary, self.dataset.bad_lines)
        design = INDEPENDENT
        if self._labelled:
            matrix, design = split_design(matrix, self._vocabulary)
            design = replace(design, files=self._files.of(batch))
        keys = matrix.fingerprints() if self._rule.can_tie else np.zeros(len(matrix), np.uint64)
        return Examples(
            matrix,
            keys,
            labels,
            allowed,
            batch.members,
            design,
            tags=batch.tags,
            line_numbers=batch.numbers,
            records=batch.records,
            raw=self._raw_rows(batch),
        )

    def _raw_rows(self, batch: AnyBatch) -> RawRows | None:
        if self._raw_columns is None:
            return None
        raw = batch.raw_rows()
        if list(raw.names) != list(self._raw_columns):
            raise DataError(
                f"{batch.name}: the model's learner takes the raw cells of a table, and these are "
                "encoded features. Give the table itself, with no --schema."
            )
        return raw

    def _report(self) -> None:
        name = self.dataset.name
        if self._labelled:
            self._labelled.report()
        else:
            self.dataset.bad_lines.report()
        self._labels.report()
        one_choice = self._choices == {1} and not self._labels.lists
        if one_choice and min(self._examples, len(self._rule.stack.classes)) > 1:
            log.warn(
                f"every example of {name} allows one class, so that is its prediction. To a cost "
                "model, a label lists the classes allowed: remove it for a free choice."
            )
        seen = self._vocabulary.seen
        unknown = self._vocabulary.unknown
        if unknown > 0.9 * seen and self._knows_features:
            log.warn(
                f"the model knows only {1 - unknown / seen:.0%} of the features in {name}. "
                "It is probably the wrong file, or another namespace.",
                kind=log.Kind.DRIFT,
            )
