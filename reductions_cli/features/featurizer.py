"""A featurizer holds what training found out about a table, and makes features of later rows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reductions_cli.arrays import Array
from reductions_cli.data.classes import typed_classes
from reductions_cli.features.batch_features import feature_name
from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.embedding.embedder import with_encoder_at
from reductions_cli.features.extremes import Fences
from reductions_cli.features.row_features import Features, RowFeatures
from reductions_cli.features.schema import Schema
from reductions_cli.reductions.problem_spec import Arms, ProblemSpec
from reductions_cli.reductions.problems import Problem


@dataclass(frozen=True)
class Featurizer:
    """It is fitted once, in `tables/`, and never changes, so threads may share it.

    Features are named `namespace|name`. Columns are found by name, and others are ignored.
    """

    schema: Schema  # its whole state

    def __reduce__(self) -> tuple[Any, ...]:
        return Featurizer, (self.schema,)

    def transform_one(self, row: Mapping[str, object]) -> Features:
        """Return one row's features by name, without those that are 0. A value is a Python or numpy
        scalar, a list, or text as a CSV file would hold it. None and NaN are missing values. A
        bad cell or an absent column raises BadLine.
        """
        return self._row_features(row)

    def with_encoder(self, name: str) -> "Featurizer":
        """Return one that finds its encoder there. Another encoder raises DataError."""
        return Featurizer(with_encoder_at(self.schema, name))

    def drift_of_one(self, features: Features) -> list[str]:
        """Return warnings of what is extreme in the features that `transform_one` gave."""
        return self.fences.of_row(features)

    def amount_features(self) -> list[bytes]:
        """Return the features that gains come from, which a model needs even if constant."""
        return list(map(feature_name, self.schema.columns.known_beforehand))

    def complete(self, spec: ProblemSpec) -> ProblemSpec:
        """Return the problem with what the schema stores of it: its arms, and how gains count."""
        schema = self.schema
        has_rewards = schema.labels.rewards and spec.kind is Problem.BANDIT
        spec = replace(
            spec, from_table=True, acts_on_gain=schema.labels.decides, has_rewards=has_rewards
        )
        if not schema.labels.experiment:
            return spec
        control = (
            spec.names.index(schema.labels.control) if schema.labels.control in spec.names else None
        )
        return replace(spec, arms=Arms(control, tuple(map(schema.labels.arm_cost, spec.names))))

    def class_values(self, names: Sequence[str]) -> Array:
        """Return the classes as the user wrote them, in the type that the label's column had."""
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
        """Return the values beyond which one row is worth a warning."""
        return Fences(self.schema)

    @cached_property
    def _row_features(self) -> RowFeatures:
        return RowFeatures(CellReader.without_file(self.schema))
