"""A frame of one row is read by `transform_one`, which is many times as fast as a batch."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from reductions_cli.data.matrix import Matrix
from reductions_cli.data.named_features import NamedMatrix
from reductions_cli.datasets.base import Dataset
from reductions_cli.errors import BadLine
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.features.row_features import Features
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.batch_features import LazyFeatures
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_options import TableOptions


class OneRow(Dataset):
    """This is one ordinary row, whose features are already made."""

    def __init__(self, source: Source, features: Features) -> None:
        super().__init__(source.name, source.bad_lines, source.limits)
        values = np.fromiter(features.values(), np.float64, len(features))
        matrix = Matrix(np.array([0, len(values)]), np.arange(len(values)), values)
        self._named = NamedMatrix(list(features), matrix)

    @classmethod
    def of(cls, source: Source, featurizer: Featurizer) -> "OneRow | None":
        """Return the source's only row, or None if it needs the table reader and its messages."""
        schema = featurizer.schema
        row = _only_row(source.files.inputs[0])
        if (
            row is None
            or schema.columns.raw
            or len(source.files.inputs) > 1
            or source.table != TableOptions(missing=[], roles=[])
        ):
            return None
        if (
            not row.keys() <= schema.columns.types.keys()
            or schema.named("cost", "tag")
            or schema.notation.header is False
        ):
            return None
        try:
            features = featurizer.transform_one(row)
        except BadLine:
            return None
        is_usual = not (
            featurizer.drift_of_one(features) or featurizer.fences.has_rarely_missing(features)
        )
        return cls(source, features) if is_usual else None

    def batches(self, *, last: bool) -> Iterator[ArrayBatch]:
        """Yield its one batch."""
        yield ArrayBatch.of_features(self.name, [1], LazyFeatures(1, lambda: self._named))


def _only_row(given: Any) -> Mapping[str, Any] | None:
    """Return the only row of some dicts, or of a pandas frame that has no narrow floats."""
    if isinstance(given, list | tuple):
        return given[0] if len(given) == 1 else None
    if not hasattr(given, "iloc") or len(given) != 1 or not given.columns.is_unique:
        return None
    if any(getattr(kind, "itemsize", 8) < 8 and kind.kind == "f" for kind in given.dtypes):
        return None
    return dict(zip(given.columns, given.to_numpy(object)[0], strict=True))
