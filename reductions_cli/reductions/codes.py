"""An output code is a matrix of 0 and 1, with a row per subproblem and a column per class."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.errors import UsageError, listing
from reductions_cli.randomness import uniform
from reductions_cli.reductions.options import Option

NAMES = ("hadamard", "random", "one-per-class")
CODE = Option(
    "code",
    str,
    "hadamard",
    f"Give {', '.join(NAMES)}, a code file, or rows such as 1100,1010,1001.",
)
_MOST_CELLS = 1 << 24


@dataclass(frozen=True)
class Code:
    """A code has the matrix, and the ways to decode predictions for its rows."""

    name: str
    matrix: Bools

    def __len__(self) -> int:
        return len(self.matrix)

    @cached_property
    def _signs(self) -> Floats:
        """Return the matrix in 1 and -1, under a row for all the classes, which is always a yes."""
        return np.vstack([np.ones(self.matrix.shape[1]), 2.0 * self.matrix - 1])

    @cached_property
    def _inverse(self) -> Floats:
        if self.name == "hadamard":  # its columns are orthogonal
            return self._signs / len(self._signs)
        return np.linalg.pinv(self._signs).T

    @cached_property
    def determines_shares(self) -> bool:
        """Return whether the code has full column rank, so that `shares` has one solution."""
        classes = self.matrix.shape[1]
        return (
            self.name in ("hadamard", "one-per-class")
            or np.linalg.matrix_rank(self._signs) == classes
        )

    def closeness(self, predictions: Floats) -> Floats:
        """Return 1 - 2 L1(y) / (rows + 1), where L1(y) is the predictions' distance to column y."""
        return self._through(predictions, self._signs) / len(self._signs)

    def shares(self, predictions: Floats) -> Floats:
        """Return each class's share of a whole, by least squares from each row's share of it.

        For a Hadamard code this is the closeness.
        """
        return self._through(predictions, self._inverse)

    @staticmethod
    def _through(predictions: Floats, matrix: Floats) -> Floats:
        result: Floats = matrix[0] + (2 * predictions - 1) @ matrix[1:]
        return result

    @cached_property
    def least_distance(self) -> int:
        """Return the least Hamming distance between two classes' columns."""
        if self.name == "hadamard":
            return (len(self) + 1) // 2
        if self.name == "one-per-class":
            return min(2, len(self))
        signs = self._signs[1:].astype(np.float32)
        agreement = -len(self)
        for first in range(0, signs.shape[1] - 1, 256):
            products = signs[:, first : first + 256].T @ signs[:, first + 1 :]
            later = np.triu(np.ones(products.shape, bool))
            agreement = max(agreement, int(products[later].max()))
        return (len(self) - agreement) // 2

    @property
    def error_factor(self) -> float:
        """Return the most that the multiclass error can be, as a multiple of the binary error."""
        return 2 * len(self) / self.least_distance

    def serialise(self) -> str:
        """Return the rows as --code takes them, such as 1100,1010."""
        rows = self.matrix.astype(int).tolist()
        return ",".join("".join(map(str, row)) for row in rows)

    def state(self) -> dict[str, Any]:
        """Return the rows of a random code, so that a model does not depend on the generator."""
        return {"code": self.serialise()} if self.name == "random" else {}

    def restored(self, state: Mapping[str, Any]) -> "Code":
        """Return this code with the rows that `state` stored, if it stored any."""
        if self.name != "random":
            return self
        return Code(self.name, parse_rows(state["code"], self.matrix.shape[1]))

    def describe(self, row: int, classes: Sequence[str]) -> str:
        """Return a row's question in the user's terms."""
        inside = [classes[index] for index in np.flatnonzero(self.matrix[row]).tolist()]
        return f"{'class' if len(inside) == 1 else 'classes'} {listing(inside)} against the rest"


def make_code(choice: str, classes: int, seed: int) -> Code:
    """Build a code. `choice` is one of NAMES, or rows of 0 and 1 with commas between them."""
    if choice not in NAMES:
        return Code("user", parse_rows(choice, classes))
    if choice == "random":
        return Code(choice, _random(classes, seed))
    rows = 2 ** max(1, math.ceil(math.log2(classes))) - 1 if choice == "hadamard" else classes
    if rows * classes > _MOST_CELLS:
        raise UsageError(
            f"the {choice} code for {classes:,} classes has {rows:,} rows, which is too many. "
            f"--code random has {_random_length(classes)}."
        )
    if choice == "hadamard":
        return Code(choice, _hadamard(rows, classes))
    return Code(choice, np.eye(rows, dtype=bool))


def _hadamard(rows: int, classes: int) -> Bools:
    """Return M[s, y], which is 1 when s & y has an even number of bits.

    Row 0 is all ones, and so is left out.
    """
    matrix = np.ones((1, 1), bool)
    while len(matrix) <= rows:
        matrix = np.block([[matrix, matrix], [matrix, ~matrix]])
    return matrix[1:, :classes]


def _random_length(classes: int) -> int:
    splits: int = 2 ** min(classes - 1, 20) - 1
    return max(1, min(math.ceil(4 * math.log2(classes)), splits))


@lru_cache(maxsize=16)  # each candidate of a search builds its stack anew
def _random(classes: int, seed: int) -> Bools:
    """Return the best of a few random codes with no constant, repeated or complementary row."""
    if classes == 1:
        return np.ones((1, 1), bool)
    draws = (uniform(seed, draw, np.arange(classes)) < 0.5 for draw in itertools.count())
    candidates: list[Code] = []
    while len(candidates) < (20 if classes <= 256 else 1):
        rows: dict[bytes, Bools] = {}
        while len(rows) < _random_length(classes):
            row = next(draws)
            if row.any() and not row.all():
                rows.setdefault((row ^ row[0]).tobytes(), row)
        code = Code("random", np.array(list(rows.values())))
        if code.least_distance > 0:
            candidates.append(code)
    return max(candidates, key=lambda code: code.least_distance).matrix


def parse_rows(text: str, classes: int) -> Bools:
    """Return the matrix that --code spells out, or refuse one that cannot tell classes apart."""
    rows = text.split(",")
    for number, row in enumerate(rows, 1):
        if row.strip("01") or len(row) != classes:
            raise UsageError(
                f"row {number} of the code must be {classes} digits, a 0 or 1 for each class, "
                f"and it has {len(row)}. --classes names the classes, in the columns' order."
            )
    matrix = np.array([[digit == "1" for digit in row] for row in rows])
    seen: dict[bytes, int] = {}
    for column in range(classes):
        twin = seen.setdefault(matrix[:, column].tobytes(), column)
        if twin != column:
            raise UsageError(
                f"columns {twin + 1} and {column + 1} of the code are equal, so their classes "
                "cannot be told apart. Add a row that separates them."
            )
    return matrix
