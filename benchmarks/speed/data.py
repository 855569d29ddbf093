"""Generated examples. Their labels depend on their features, so that a learner has work to do."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from reductions_cli.arrays import Array, Bools, Ints

MOST_WEIGHT = 100
GRADES = 5
_DENSE_FEATURES = 11
_SPARSE_FEATURES, _WORDS = 105, 100_000
_STEPS = 10_000  # four decimals
_ROWS_AT_ONCE = 5_000

Spell = Callable[[np.random.Generator, int], bytes]


@cache
def _spellings(pattern: bytes, first: int, last: int, divisor: int = 1) -> Array:
    return np.array([pattern % (number / divisor) for number in range(first, last + 1)])


def _joined(*columns: Array | bytes) -> bytes:
    """Rows of text from columns of it, which numpy pads with zero bytes."""
    height = max(len(column) for column in columns if not isinstance(column, bytes))
    whole = [np.full(height, each) if isinstance(each, bytes) else each for each in columns]
    table = np.hstack([column.view(np.uint8).reshape(height, -1) for column in whole])
    return table.tobytes().translate(None, b"\0")


def _labels(yes: Bools) -> Array:
    return np.where(yes, b"1", b"-1")


def _weights(random: np.random.Generator, rows: int) -> Array:
    """Like amounts of money: there are ten thousand different ones."""
    return random.choice(_spellings(b"%.2f", 1, 100 * MOST_WEIGHT, 100), rows)


def _dense_columns(random: np.random.Generator, rows: int) -> tuple[Array, Array, list[Array]]:
    reach = 5 * _STEPS
    values = random.normal(size=(_DENSE_FEATURES, rows))
    steps: Ints = np.clip(values * _STEPS, -reach, reach).astype(np.int64)
    yes = values[0] * values[1] + values[2:].mean(axis=0) > random.normal(size=rows) / 2
    spelled = _spellings(b"%.4f", -reach, reach, _STEPS)[steps + reach]
    return _labels(yes), _weights(random, rows), list(spelled)


def dense(random: np.random.Generator, rows: int) -> bytes:
    labels, weights, columns = _dense_columns(random, rows)
    features = [part for at, column in enumerate(columns) for part in (b" x%x:" % at, column)]
    return _joined(labels, b" ", weights, b" |f", *features, b"\n")


def graded(random: np.random.Generator, rows: int) -> bytes:
    """Return the dense examples' features, each with one of `GRADES` classes at random."""
    _, _, columns = _dense_columns(random, rows)
    grades = random.choice(_spellings(b"%d", 1, GRADES), rows)
    features = [part for at, column in enumerate(columns) for part in (b" x%x:" % at, column)]
    return _joined(grades, b" |f", *features, b"\n")


def table(random: np.random.Generator, rows: int) -> bytes:
    """The dense examples as CSV with no header: the label, the weight, then the features."""
    labels, weights, columns = _dense_columns(random, rows)
    return _joined(labels, *(part for each in (weights, *columns) for part in (b",", each)), b"\n")


def sparse(random: np.random.Generator, rows: int) -> bytes:
    """Words with Zipf's frequencies, in no order and sometimes repeated, each with a value."""
    ranks = (_WORDS ** random.random((_SPARSE_FEATURES, rows))).astype(np.int64)
    yes = (ranks % 2).mean(axis=0) > 0.5 + random.normal(size=rows) / 50
    words = _spellings(b" w%d:", 0, _WORDS)[ranks * 7919 % _WORDS]
    values = random.choice(_spellings(b"%.4f", 1, _STEPS, _STEPS), ranks.shape)
    features = [part for pair in zip(words, values, strict=True) for part in pair]
    return _joined(_labels(yes), b" ", _weights(random, rows), b" |f", *features, b"\n")


def letters(random: np.random.Generator, rows: int) -> bytes:
    """As many words as a line can hold, and now and then a long one."""
    short = (
        b"1 |f " + b" ".join(bytes([letter]) for letter in range(ord("a"), ord("z") + 1)) + b"\n"
    )
    return b"-1 |f " + b"n" * 64 + b"\n" + short * (rows - 1)


def _pieces(spell: Spell, rows: int) -> Iterator[bytes]:
    random = np.random.default_rng(0)
    for first in range(0, rows, _ROWS_AT_ONCE):
        yield spell(random, min(_ROWS_AT_ONCE, rows - first))


def generated(folder: Path, spell: Spell, rows: int) -> Path:
    path = folder / f"{spell.__name__}-{rows}.{'csv' if spell is table else 'vw'}"
    if not path.exists():
        with open(path, "wb") as file:
            file.writelines(_pieces(spell, rows))
    return path
