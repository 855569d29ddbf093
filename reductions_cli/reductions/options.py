"""This module describes the settings of stages, from which their flags are made."""

import math
from dataclasses import dataclass
from typing import Any

from reductions_cli.errors import UsageError


@dataclass(frozen=True)
class Option:
    """An option is a setting of a stage: a flag of its filter, and a word in --stack."""

    name: str
    kind: type
    default: Any
    help: str
    above: float = -math.inf
    most: float = math.inf
    choices: tuple[str, ...] = ()

    @property
    def flag(self) -> str:
        """Return the option as the user types it."""
        return "--" + self.name.replace("_", "-")

    def check(self, value: Any) -> Any:
        """Return the value, or the default for None. Raise UsageError if it is not allowed."""
        if value is None:
            return self.default
        if not isinstance(value, (int, float) if self.kind is float else self.kind):
            raise UsageError(f"{self.flag} cannot be {value!r}.")
        if self.choices and value not in self.choices:
            raise UsageError(f"{self.flag} must be one of {', '.join(self.choices)}.")
        if isinstance(value, int | float) and not self.above < value <= self.most:
            raise UsageError(
                f"{self.flag} is {value}, and must be above {self.above:g} "
                f"and at most {self.most:g}."
            )
        return value


SEED = Option("seed", int, 0, "Seed this stage's random choices.", above=-1, most=2**63)


def grid_option(
    default: int, about: str = "Use this many thresholds, with one classifier each."
) -> Option:
    """Return the --grid option of a stage that sweeps thresholds."""
    return Option("grid", int, default, about, above=0, most=10_000)
