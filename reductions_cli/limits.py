"""Past these sizes, input is more likely a mistake than a plan. --limit moves each of them."""

from collections.abc import Mapping
from dataclasses import dataclass

from reductions_cli.errors import UsageError

LARGEST = 3e38  # of a number, as VW and most learners keep single precision


@dataclass(frozen=True)
class Limits:
    """These are the limits on one input."""

    line_bytes: int = 16 << 20
    classes: int = 10_000
    features: int = 10_000_000
    subproblems: int = 50_000
    model_bytes: int = 8 << 30
    segments: int = 100

    @classmethod
    def of(cls, changes: Mapping[str, int]) -> "Limits":
        """Return the default limits with some changes."""
        given = {name.replace("-", "_"): number for name, number in changes.items()}
        if given.keys() - vars(cls()).keys() or not all(isinstance(n, int) for n in given.values()):
            raise UsageError(f"give --limit NAME=NUMBER, where NAME is {', '.join(LIMIT_NAMES)}.")
        return cls(**given)


LIMIT_NAMES = [name.replace("_", "-") for name in vars(Limits())]


def how_to_raise(name: str) -> str:
    """Return the flag that moves a limit."""
    return f"--limit {name.replace('_', '-')}=N"
