"""This module writes a reduced stream's examples."""

from collections.abc import Sequence

import numpy as np

from reductions_cli.arrays import objects
from reductions_cli.data.labels import Labels
from reductions_cli.data.spans import taken
from reductions_cli.reductions.stack import Stack
from reductions_cli.text import formatting

_LABELS = formatting.of_words([b"-1 ", b"1 "])


class StreamWriter:
    """This formats the examples of one stack as VW lines."""

    def __init__(self, stack: Stack) -> None:
        self._always_weigh = stack.makes_weights
        tags = [b"'%s/r" % stack.tag(leaf).encode() for leaf in range(stack.leaves)]
        self._paths = formatting.of_words(tags)

    def text(self, labels: Labels, features: Sequence[bytes]) -> bytes:
        """Return a line for each example, in the order given."""
        weights = labels.weight.astype(np.float32)
        weighed = (weights != 1) | self._always_weigh
        columns = [_LABELS.take(labels.target.astype(np.int64), axis=0)]
        if weighed.any():
            columns.append(formatting.beside(formatting.shortest(weights), b" ") * weighed[:, None])
        columns += [self._paths.take(labels.node, axis=0), formatting.whole(labels.row)]
        # Copies of an example come together, and share the work of cutting out its features.
        is_new = np.diff(labels.index, prepend=-1) != 0
        texts = objects(taken(features, labels.index[is_new]))[np.cumsum(is_new) - 1]
        return formatting.joined(*columns, b" |%s\n") % tuple(texts.tolist())
