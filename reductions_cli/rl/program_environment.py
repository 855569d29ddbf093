"""This module runs a program as an environment, by the protocol in formats/environment.md."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from reductions_cli.rl.environment import (
    EnvSpec,
    Request,
    Snapshot,
    TimeStep,
    check_actions,
    time_step,
)
from reductions_cli.rl.json_lines import VERSION, JsonLinesProcess, check_version


def _time_step(reply: dict[str, Any]) -> TimeStep:
    reward = reply["reward"]
    done = reply.get("done", False)
    if isinstance(reward, bool) or not isinstance(reward, int | float):
        raise ValueError("the reward is not a number")
    if not isinstance(done, bool):
        raise ValueError("`done` is not true or false")
    return time_step(reply["observation"], float(reward), done)


def _restored(reply: dict[str, Any]) -> None:
    if "error" in reply:
        raise ValueError("it reports an error")


_READERS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "reset": lambda reply: time_step(reply["observation"]),
    "step": _time_step,
    "save": lambda reply: Snapshot(reply["state"], json.dumps(reply["state"], sort_keys=True)),
    "restore": _restored,
    "draw": lambda reply: str(reply["text"]),
}


class ProgramVectorEnv:
    """This is a process per copy.

    All requests are sent before any reply is read, so they overlap.
    """

    def __init__(self, command: list[str], jobs: int, timeout: float, cleanup: ExitStack) -> None:
        self._start = partial(JsonLinesProcess, "environment", command, timeout, cleanup)
        self.capacity = max(16, jobs)
        self._copies: list[JsonLinesProcess] = []
        self._action_names: list[str | int] = []
        self._draws = False
        [self.spec] = self._grow(1)

    def _grow(self, size: int) -> list[EnvSpec]:
        new = [self._start() for _ in range(size - len(self._copies))]
        self._copies += new
        for copy in new:
            copy.send({"op": "hello", "version": VERSION})
        return [copy.receive(self._hello) for copy in new]

    def _hello(self, reply: dict[str, Any]) -> EnvSpec:
        check_version(reply)
        actions = reply["actions"]
        if isinstance(actions, int) and actions <= 10_000:
            actions = list(range(actions))
        if not isinstance(actions, list):
            raise ValueError("`actions` is not a list of names or a count")
        self._action_names = actions
        self._draws = reply.get("draw") is True
        return EnvSpec(check_actions([str(a) for a in actions]), reply.get("restore") is True)

    def call(self, method: str, requests: Sequence[Request]) -> list[Any]:
        """Send each copy its request, and return the replies."""
        if not requests or (method == "draw" and not self._draws):
            return [None] * len(requests)
        self._grow(max(copy for copy, _ in requests) + 1)
        for copy, arguments in requests:
            names = {"reset": ["seed"], "step": ["action"], "restore": ["state", "seed"]}
            if method == "step":
                arguments = (self._action_names[arguments[0]],)
            self._copies[copy].send(
                {"op": method} | dict(zip(names.get(method, []), arguments, strict=True))
            )
        return [self._copies[copy].receive(_READERS[method]) for copy, _ in requests]
