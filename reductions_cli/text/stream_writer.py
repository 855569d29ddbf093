"""Writing a reduced stream's examples."""

from collections.abc import Sequence

import numpy as np

from reductions_cli.arrays import Array
from reductions_cli.problems import Labels
from reductions_cli.reductions.stack import Stack


def objects(items: Sequence[bytes]) -> Array:
    array = np.empty(len(items), object)
    array[:] = items
    return array


class StreamWriter:
    def __init__(self, stack: Stack) -> None:
        self._always_weigh = stack.makes_weights
        self._paths = objects([b"'%s/" % stack.tag(leaf).encode() for leaf in range(stack.leaves)])

    def text(self, labels: Labels, features: Sequence[bytes]) -> bytes:
        """A line for each example, in the order given. Each distinct part is spelled once."""
        signed = np.where(labels.target, labels.weight, -labels.weight).astype(np.float32)
        distinct, which = np.unique(signed, return_inverse=True)
        weights = np.abs(distinct).astype("S").tolist()
        heads = [
            (b"1 " if yes else b"-1 ") + self._spelled(weight)
            for yes, weight in zip((distinct > 0).tolist(), weights, strict=True)
        ]
        places, firsts, which_place = np.unique(
            labels.place, return_index=True, return_inverse=True
        )
        rows = zip(labels.row[firsts].tolist(), places.tolist(), strict=True)
        tails = [b"r%d |%s\n" % (row, features[place]) for row, place in rows]
        parts = np.empty((len(labels), 3), object)
        parts[:, 0] = objects(heads)[which]
        parts[:, 1] = self._paths[labels.node]
        parts[:, 2] = objects(tails)[which_place]
        return b"".join(parts.ravel().tolist())

    def _spelled(self, weight: bytes) -> bytes:
        if weight == b"1.0" and not self._always_weigh:
            return b""
        return weight.removesuffix(b".0") + b" "
