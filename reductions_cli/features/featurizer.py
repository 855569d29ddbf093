"""A featurizer: what training found out about a table, by which later rows become features."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Bools, Ints
from reductions_cli.data.classes import typed_classes
from reductions_cli.data.feature_kinds import PIECES, TEXT, of_kind, vector_blocks
from reductions_cli.data.named_features import NamedMatrix
from reductions_cli.errors import BadLine, show
from reductions_cli.features.batch_features import batch_features, feature_name
from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.column_values import Faults
from reductions_cli.features.columns import Column, UnreadType
from reductions_cli.features.embedding.embedder import with_encoder_at
from reductions_cli.features.extremes import Fences
from reductions_cli.features.row_features import Features, RowFeatures, values_by_column
from reductions_cli.features.schema import Schema
from reductions_cli.reductions.problem_spec import Arms, ProblemSpec


@dataclass(frozen=True)
class Featurizer:
    """It is fitted once, in `tables/`, and never changes, so threads may share it.

    Features are named `namespace|name`. Columns are found by name, and others are ignored.
    """

    schema: Schema  # its whole state

    def __reduce__(self) -> tuple[Any, ...]:
        return Featurizer, (self.schema,)

    def transform(self, batch: Any) -> NamedMatrix:
        """The features of an Arrow table or record batch. Raises BadLine for its first bad row."""
        arrays = dict(zip(batch.column_names, batch.columns, strict=True))
        columns = {}
        faults = Faults()
        for name, array in values_by_column(arrays, self.schema.features()).items():
            try:
                columns[name] = Column.of_arrow(array)
            except UnreadType:
                raise BadLine(
                    f"column {show(name)} holds {show(str(array.type))}, which is not read. "
                    "Make it numbers or text."
                ) from None
        parts = batch_features(columns, self._reader, faults, folds=False) if len(batch) else []
        if faults:
            raise BadLine(f"row {min(faults) + 1}: {faults[min(faults)]}")
        return NamedMatrix.of(len(batch), parts)

    def transform_one(self, row: Mapping[str, object]) -> Features:
        """What `transform` gives for one row: each feature's value by its name, but for zeros.

        A value is a Python or numpy scalar, a list, or text as a CSV file would hold it; None and
        NaN are gaps. Raises BadLine for a bad cell or an absent column.
        """
        return self._row_features(row)

    def with_encoder(self, name: str) -> "Featurizer":
        """One that finds its encoder there. Raises DataError if that is another encoder."""
        return Featurizer(with_encoder_at(self.schema, name))

    def drift_of_one(self, features: Features) -> list[str]:
        """Warnings of what is extreme in a row that `transform_one` gave. Usually none."""
        return self.fences.of_row(features)

    def is_word(self, names: Sequence[bytes]) -> Bools:
        """Which features count words, pairs of words or pieces of words."""
        return of_kind(names, *TEXT)

    def is_piece(self, names: Sequence[bytes]) -> Bools:
        return of_kind(names, PIECES)

    def vector_blocks(self, names: Sequence[bytes]) -> Ints:
        """For each feature, the number of the vector that it is a place of, or -1."""
        return vector_blocks(names)

    def amount_features(self) -> list[bytes]:
        """Those that gains are worked out from, so that a model needs them even if constant."""
        return list(map(feature_name, self.schema.columns.known_beforehand))

    def complete(self, spec: ProblemSpec) -> ProblemSpec:
        """Return the problem with what the schema stores of it: its arms, and how gains count."""
        schema = self.schema
        spec = replace(spec, from_table=True, acts_on_gain=schema.labels.decides)
        if not schema.labels.experiment:
            return spec
        control = (
            spec.names.index(schema.labels.control) if schema.labels.control in spec.names else None
        )
        return replace(spec, arms=Arms(control, tuple(map(schema.labels.arm_cost, spec.names))))

    def class_values(self, names: Sequence[str]) -> Array:
        """Classes, as the user wrote them, in the type that the label's column had."""
        if self.schema.labels.stored_type == "string":
            return np.array(names, str)
        if self.schema.labels.stored_type == "float":
            with suppress(ValueError):  # as for not-3, the name of several classes
                return np.array(list(map(float, names)))
        if sorted(map(str.lower, names)) == ["false", "true"]:
            return np.array([name.lower() == "true" for name in names])
        return typed_classes(names)

    @cached_property
    def fences(self) -> Fences:
        return Fences(self.schema)

    @cached_property
    def _reader(self) -> CellReader:
        return CellReader.without_file(self.schema)

    @cached_property
    def _row_features(self) -> RowFeatures:
        return RowFeatures(self._reader)
