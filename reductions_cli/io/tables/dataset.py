"""A source of tables as a `Dataset`: a first pass for the schema, then batches of examples."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial

import numpy as np

from reductions_cli import log
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.named_features import FeaturePart
from reductions_cli.data.spans import Spans
from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary
from reductions_cli.features.schema import Schema
from reductions_cli.io.dataset import Batch, Derived
from reductions_cli.io.lazy_features import LazyFeatures, LazyParts
from reductions_cli.io.source import Source
from reductions_cli.io.tables.encoding.features import table_features
from reductions_cli.io.tables.encoding.labels import LabelledRows, labelled_rows
from reductions_cli.io.tables.encoding.parsing import sound_rows
from reductions_cli.io.tables.inference.drift import warn_of_drift
from reductions_cli.io.tables.inference.first_pass import infer_schema
from reductions_cli.io.tables.plan import Plan
from reductions_cli.io.tables.readers.formats import read_tables
from reductions_cli.io.tables.readers.spool import Spool
from reductions_cli.io.tables.table import Rows


class TableDataset(Derived):
    def __init__(
        self, source: Source, form: str, schema: Schema, labelled: bool = True, folds: bool = True
    ) -> None:
        """A first pass completes the `schema`. If `folds`, rows carry their group and time."""
        super().__init__(source)
        self._tables, self._folds = partial(read_tables, source, form, schema, Spool()), folds
        self.sample = infer_schema(self._tables(last=False), schema, source, labelled)
        self.plans = [file.plan for file in self.sample.files]
        self.annotate: Callable[[Batch, Rows, Plan], Batch] | None = None  # adds to each batch

    def warn_of_drift(self, known: Container[bytes], trained: int) -> None:
        warn_of_drift(self.sample, self.name, known, trained)

    def files(self, *, last: bool) -> Iterator[tuple[Plan, Iterator[LabelledRows]]]:
        """Each file's rows, without the remarks that the first pass made."""
        for table, plan in zip(log.quietly(self._tables(last=last)), self.plans, strict=False):
            yield plan, log.quietly(labelled_rows(table, plan))

    def batches(self, *, last: bool) -> Iterator[Batch]:
        return (self._batch(plan, part) for plan, parts in self.files(last=last) for part in parts)

    def _batch(self, plan: Plan, part: LabelledRows) -> Batch:
        (rows, labels, tags, faults), file = part, plan.table.name

        def make_features() -> list[FeaturePart]:
            features = table_features(rows, plan, faults, self._folds)
            if faults and not self.skip_bad_lines:
                sound_rows(rows, faults, file, self)
            return features

        features = LazyParts(len(labels), make_features)
        if self.skip_bad_lines or faults:  # which rows are sound must be known at once
            features.parts  # noqa: B018
        batch = Batch(file, rows.lines, labels, _encoded(tags), features)
        if self.annotate:
            batch = self.annotate(batch, rows, plan)
        return batch.take(sound_rows(rows, faults, file, self)) if faults else batch

    def entries(
        self, features: Sequence[bytes], vocabulary: Vocabulary, reject: Reject
    ) -> Iterator[Entries]:
        assert isinstance(features, LazyFeatures)
        yield features.entries(vocabulary)

    def without_bad_features(self, batch: Batch) -> Batch:
        return batch


def _encoded(words: list[str]) -> Sequence[bytes]:
    """Escaped, they hold no line end."""
    if not any(words):
        return [b""] * len(words)
    text = as_bytes("\n".join(words) + "\n")
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) - np.arange(len(words))
    return Spans(text.replace(b"\n", b""), np.append(0, ends[:-1]), ends)
