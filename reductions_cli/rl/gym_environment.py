"""This module runs Gymnasium's environments. It is imported only for them, as an extra."""

import copy
import sys
import warnings
from collections.abc import Hashable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from reductions_cli.errors import UsageError, printable
from reductions_cli.rl.environment import Environment, EnvSpec, Snapshot, TimeStep, time_step
from reductions_cli.rl.tabular import TabularMdp, Transition

_PLAIN = (int, float, str, bool, type(None), np.generic)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _copied(value: Any) -> Any:
    if isinstance(value, _PLAIN):
        return value
    return value.copy() if isinstance(value, np.ndarray) else copy.deepcopy(value)


class GymEnvironment(Environment):
    """This is a Gymnasium environment. Its state is saved by copying the attributes that change."""

    def __init__(self, env: Any, fixed: frozenset[str]) -> None:
        self._env = env
        self._fixed = fixed
        self._first_action = int(env.action_space.start)
        self._countable = isinstance(env.observation_space, Discrete)
        self._seen: Any = None

    def _time_step(self, observation: Any, reward: float = 0, done: bool = False) -> TimeStep:
        self._seen = _plain(observation)
        # A Discrete observation's numbers are only names, so their order must not be a feature.
        seen = time_step(
            str(self._seen) if self._countable else self._seen, float(reward), bool(done)
        )
        return seen._replace(observation=self._seen)

    def reset(self, seed: int) -> TimeStep:
        """Start an episode."""
        return self._time_step(self._env.reset(seed=seed)[0])

    def step(self, action: int) -> TimeStep:
        """Take an action."""
        observation, reward, ended, cut_short, _ = self._env.step(self._first_action + action)
        return self._time_step(observation, reward, ended or cut_short)

    def save(self) -> Snapshot:
        """Return a copy of the attributes that change."""
        changing = {k: _copied(v) for k, v in vars(self._env).items() if k not in self._fixed}
        return Snapshot((changing, self._seen), self._seen if self._countable else None)

    def restore(self, state: Any, seed: int) -> None:
        """Go back to a saved state."""
        changing, self._seen = state
        vars(self._env).update({name: _copied(value) for name, value in changing.items()})
        self._env.np_random = np.random.default_rng(seed)

    def draw(self) -> str | None:
        """Return Gymnasium's own picture, if it has one in text."""
        if "ansi" not in self._env.metadata.get("render_modes", ()):
            return None
        self._env.render_mode = "ansi"
        return str(self._env.render()).strip("\n")


class Gym:
    """This makes copies of a registered environment. The horizon replaces its own time limit."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._original = self._make()
        if not isinstance(space := self._original.action_space, Discrete):
            raise UsageError(
                f"gym:{printable(name)} has the actions {space}, which are not discrete."
            )
        actions = tuple(str(int(space.start) + index) for index in range(int(space.n)))
        self._fixed = self._find_fixed(len(actions))
        self.spec = EnvSpec(actions, self._restores(len(actions)))

    def _make(self) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):
                return gymnasium.make(self._name).unwrapped
        except (gymnasium.error.Error, ImportError) as error:
            raise UsageError(f"gym:{printable(self._name)} cannot be made: {error}") from error

    def copy(self) -> GymEnvironment:
        """Return a new copy of the environment."""
        return GymEnvironment(
            copy.copy(self._original) if self.spec.restores else self._make(), self._fixed
        )

    def _find_fixed(self, actions: int) -> frozenset[str]:
        """Return the attributes that random play never changes, which a saved state can omit."""

        def looks() -> dict[str, str]:
            with np.printoptions(threshold=sys.maxsize):
                attributes = vars(self._original).items()
                return {name: repr(v) for name, v in attributes if not isinstance(v, _PLAIN)}

        env = GymEnvironment(self._original, frozenset())
        rng = np.random.default_rng(0)
        fixed = looks().items() & looks().items()
        for seed in range(4):
            env.reset(seed)
            for _ in range(200):
                if env.step(int(rng.integers(actions))).done:
                    break
            fixed &= looks().items()
        return frozenset(name for name, _ in fixed) | {"_np_random", "render_mode"}

    def _restores(self, actions: int) -> bool:
        """Return whether a second copy replays a saved state as the first did."""

        def replay(env: GymEnvironment, state: Any) -> list[TimeStep]:
            env.restore(state, 1)
            time_steps = [env.step(0)]
            while len(time_steps) < 20 and not time_steps[-1].done:
                time_steps.append(env.step(len(time_steps) % actions))
            return time_steps

        first, second = (GymEnvironment(copy.copy(self._original), self._fixed) for _ in range(2))
        try:
            first.reset(0)
            state = first.save().state
            return replay(first, state) == replay(second, state)
        except Exception:  # anything may happen when another project's objects are copied
            return False

    def table(self) -> TabularMdp | None:
        """Return the transitions, if the environment publishes them, as the toy-text ones do."""
        env = self._original
        if not (hasattr(env, "P") and hasattr(env, "initial_state_distrib") and self.spec.restores):
            return None
        moves: dict[Hashable, list[list[Transition]]] = {
            state: [
                [
                    Transition(float(p), int(after), float(r), bool(done))
                    for p, after, r, done in each
                ]
                for _, each in sorted(choices.items())
            ]
            for state, choices in env.P.items()
        }
        start: dict[Hashable, float] = {s: p for s, p in enumerate(env.initial_state_distrib) if p}
        return TabularMdp(self.spec.actions, start, moves, {state: str(state) for state in moves})
