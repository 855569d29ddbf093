"""A featurizer: what training found out about a table, by which later rows become features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array
from reductions_cli.data.classes import typed_classes
from reductions_cli.features.schema import Schema


@dataclass(frozen=True)
class Featurizer:
    schema: Schema

    def class_values(self, names: Sequence[str]) -> Array:
        """Classes, as the user wrote them, in the type that the label's column had."""
        if sorted(map(str.lower, names)) == ["false", "true"]:
            return np.array([name.lower() == "true" for name in names])
        return typed_classes(names)
