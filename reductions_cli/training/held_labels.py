"""Training holds every example's label in memory, so they take no more room than they need."""

import numpy as np

from reductions_cli.arrays import Growing
from reductions_cli.problems import Labels


class HeldLabels:
    def __init__(self, of_stream: bool) -> None:
        """Plain examples are all of node 0, and their rows are as few as their places."""
        self._of_stream = of_stream
        self._columns = [Growing() for _ in range(4 + of_stream)]

    def add(self, labels: Labels) -> None:
        rows = labels.row.astype(np.int64 if self._of_stream else np.int32)
        parts = labels.target, labels.weight, rows, labels.index.astype(np.int32), labels.node
        for column, part in zip(self._columns, parts, strict=False):
            column.add(part)

    def whole(self) -> Labels:
        columns = [column.whole() for column in self._columns]
        if not self._of_stream:
            columns.append(np.broadcast_to(np.int64(0), len(columns[0])))
        return Labels(*columns)
