"""Two features carry a row's group and time through filters. No learner sees them."""

import numpy as np

from reductions_cli.data.matrix import Matrix
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.data.vocabulary import Vocabulary

GROUP = b"@fold|group"
TIME = b"@fold|time"


def group_number(name: bytes) -> int:
    """Return a group's number. It has at most 15 digits, so a feature's value holds it exactly."""
    import hashlib  # it loads OpenSSL, which would slow every filter's start

    return 1 + int.from_bytes(hashlib.blake2b(name, digest_size=6).digest())


def as_group_feature(number: int) -> bytes:
    """Return the text to add to a line's features."""
    return b" |%s:%d" % (GROUP.replace(b"|", b" "), number)


def split_design(matrix: Matrix, vocabulary: Vocabulary) -> tuple[Matrix, SamplingDesign]:
    """Return the features without each row's group and time, and a design that holds those."""
    columns = {}
    for name in vocabulary.numbers.keys() & (GROUP, TIME):
        entries = matrix.columns == vocabulary.numbers[name]
        columns[name] = np.zeros(len(matrix))
        columns[name][matrix.rows[entries]] = matrix.values[entries]
        matrix = matrix.only(~entries)
    return matrix, SamplingDesign(groups=columns.get(GROUP), times=columns.get(TIME))
