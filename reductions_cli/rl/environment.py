"""This module has the interfaces of environments, and makes features of observations."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Protocol
from urllib.parse import quote

from reductions_cli.data.classes import class_key
from reductions_cli.errors import ReductionsError
from reductions_cli.limits import LARGEST


class EnvError(ReductionsError):
    """An environment or an expert crashed, timed out or gave an invalid reply."""


class TimeStep(NamedTuple):
    """This is what an environment returns after a reset or an action."""

    observation: Any  # plain JSON values
    features: str
    reward: float = 0.0
    done: bool = False


class Snapshot(NamedTuple):
    """This is an environment's saved state."""

    state: Any
    key: Hashable | None  # equal for states with the same future; None if that cannot be told


@dataclass(frozen=True)
class EnvSpec:
    """This describes an environment and its actions."""

    actions: tuple[str, ...]
    restores: bool


class Environment(ABC):
    """This is one instance of an environment, in a Python process."""

    @abstractmethod
    def reset(self, seed: int) -> TimeStep:
        """Start an episode."""

    @abstractmethod
    def step(self, action: int) -> TimeStep:
        """Take an action."""

    @abstractmethod
    def save(self) -> Snapshot:
        """Return the state, so that it can be restored."""

    @abstractmethod
    def restore(self, state: Any, seed: int) -> None:
        """Return to a saved state. What follows depends only on it, the seed and the actions."""

    @abstractmethod
    def draw(self) -> str | None:
        """Return a picture of the state, as text."""


Request = tuple[int, tuple[Any, ...]]  # a copy's number, and the arguments for it


class VectorEnv(Protocol):
    """These copies of an environment step together, so that predictions can be batched."""

    spec: EnvSpec
    capacity: int

    def call(self, method: str, requests: Sequence[Request]) -> list[Any]:
        """Call one of Environment's methods on several copies, in parallel where it can."""


def check_actions(names: Sequence[str]) -> tuple[str, ...]:
    """Raise ValueError unless the action names can be the classes of a cost line."""
    words = all(name.replace("-", "").replace("_", "").replace(".", "").isalnum() for name in names)
    if not words or len({class_key(name) for name in names}) != len(names) or len(names) < 2:
        raise ValueError("actions must be two or more different words")
    return tuple(names)


def time_step(observation: Any, reward: float = 0.0, done: bool = False) -> TimeStep:
    """Add its features to an observation. Raises ValueError on a number that is not finite."""
    if not abs(reward) <= LARGEST:
        raise ValueError("the reward is not a finite number")
    return TimeStep(observation, " ".join(_features("x", observation)), reward, done)


@lru_cache(maxsize=1 << 14)
def _word(text: str) -> str:
    return quote(text, safe="", errors="surrogatepass")


def _features(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, str | bool):
        yield f"{name}={_word(str(value))}"
    elif isinstance(value, int | float):
        if not abs(value) <= LARGEST:
            raise ValueError("the observation holds a number that is not finite")
        yield f"{name}:{value:.7g}"
        # A lone integer most often names a state, and a long one would lose its last digits.
        if isinstance(value, int) and (name == "x" or abs(value) >= 10**7):
            yield f"{name}={value}"
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _features(f"{name}.{index}", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _features(f"{name}.{_word(str(key))}", item)
