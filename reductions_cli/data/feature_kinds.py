"""The end of a feature's namespace says what kind of table column it was made from.

The names say it, so that VW lines made from a table train the model that the table does.
"""

from collections.abc import Sequence

import numpy as np

from reductions_cli.arrays import Bools, Ints

WORDS = b"=words"
PAIRS = b"=pairs"
CHARACTER_NGRAMS = b"=pieces"
TEXT = (WORDS, PAIRS, CHARACTER_NGRAMS)
VECTOR = b"=vector"


def of_kind(names: Sequence[bytes], *kinds: bytes) -> Bools:
    """Return which features are of any of these kinds."""
    return np.array([name.partition(b"|")[0].endswith(kinds) for name in names], bool)


def vector_blocks(names: Sequence[bytes]) -> Ints:
    """Return, for each feature, the number of the vector that it is a component of, or -1."""
    blocks = np.full(len(names), -1)
    numbers = dict[bytes, int]()
    for at, name in enumerate(names):
        if b"=vector|" in name and (space := name.partition(b"|")[0]).endswith(VECTOR):
            blocks[at] = numbers.setdefault(space, len(numbers))
    return blocks
