"""This module reads a policy's lines: one action, or `ACTION:PROBABILITY ...` for several."""

import math
import re
from array import array
from collections.abc import Callable

import numpy as np

from reductions_cli.arrays import Array
from reductions_cli.data.policies import stochastic_policy
from reductions_cli.errors import BadLine, show
from reductions_cli.text.numbers import parse_number

# A table's action may hold spaces and colons, so a pair ends only at a number before a space.
_PAIR = re.compile(rb"(.+?):([-+.\d][^\s:]*)(?:\s+|$)")
_TOLERANCE = 0.02  # by which rounded probabilities may miss a sum of 1


class PolicyLines:
    """This gathers a policy, an example at a time."""

    def __init__(self, index_of: Callable[[bytes], int]) -> None:
        """`index_of` looks an action up, and may raise BadLine."""
        self._index_of = index_of
        self._sizes = array("q")
        self._actions = array("q")
        self._probabilities = array("d")
        self.draws = 0  # lines with one action that was drawn, as `predict --explore` prints

    def add_action(self, action: int) -> None:
        """Add an example on which the policy takes one action."""
        self._sizes.append(1)
        self._actions.append(action)
        self._probabilities.append(1.0)

    def add_pairs(self, line: bytes) -> None:
        """Add an example from a line of pairs that has no tag, or raise BadLine."""
        chances = _parse_pairs(line)
        total = math.fsum(chances.values())
        if len(chances) == 1 and total > 0:
            self.add_action(self._index_of(*chances))
            self.draws += total < 1
            return
        if abs(total - 1) > _TOLERANCE:
            raise BadLine(
                f"the probabilities sum to {total:.4g}. List every action that the policy may "
                "take, so that they sum to 1."
            )
        possible = {name: chance for name, chance in chances.items() if chance}
        self._actions.extend([self._index_of(name) for name in possible])
        self._probabilities.extend([chance / total for chance in possible.values()])
        self._sizes.append(len(possible))

    def predictions(self) -> Array:
        """Return an action for each example or, if some have several, their distributions."""
        if len(self._actions) == len(self._sizes):
            return np.array(self._actions)
        return stochastic_policy(
            np.array(self._sizes), np.array(self._actions), np.array(self._probabilities)
        )


def _parse_pairs(line: bytes) -> dict[bytes, float]:
    chances = {}
    end = 0
    while end < len(line):
        pair = _PAIR.match(line, end)
        if not pair:
            raise BadLine(
                f"{show(line[end:])} is not ACTION:PROBABILITY, nor the example's tag. "
                "Give one action, or a pair for each."
            )
        name = pair[1]
        chance = parse_number(pair[2], "the probability")
        if not 0 <= chance <= 1:
            raise BadLine(
                f"the probability of {show(name)} is {chance:g}. Give a number from 0 to 1. "
                "For a model's policy, use `predict --explore EPSILON --scores`."
            )
        if name in chances:
            raise BadLine(f"the action {show(name)} is listed twice. List it once.")
        chances[name] = chance
        end = pair.end()
    return chances
