"""An environment that is any program, as formats/environment.md specifies it."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from reductions_cli.rl.conversation import VERSION, Conversation, check_version
from reductions_cli.rl.environment import Facts, Request, Saved, Sight, check_actions, sight


def _sight(reply: dict[str, Any]) -> Sight:
    reward, done = reply["reward"], reply.get("done", False)
    if isinstance(reward, bool) or not isinstance(reward, int | float):
        raise ValueError("the reward is not a number")
    if not isinstance(done, bool):
        raise ValueError("`done` is not true or false")
    return sight(reply["observation"], float(reward), done)


def _restored(reply: dict[str, Any]) -> None:
    if "error" in reply:
        raise ValueError("it reports an error")


_READERS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "reset": lambda reply: sight(reply["observation"]),
    "step": _sight,
    "save": lambda reply: Saved(reply["state"], json.dumps(reply["state"], sort_keys=True)),
    "restore": _restored,
    "draw": lambda reply: str(reply["text"]),
}


class ProgramFleet:
    """A process for each copy. All are asked before any is heard, so they work side by side."""

    def __init__(self, command: list[str], jobs: int, timeout: float, cleanup: ExitStack) -> None:
        self._start = partial(Conversation, "environment", command, timeout, cleanup)
        self.capacity = max(16, jobs)
        self._copies: list[Conversation] = []
        self._spelled: list[str | int] = []
        self._draws = False
        [self.facts] = self._grow(1)

    def _grow(self, size: int) -> list[Facts]:
        new = [self._start() for _ in range(size - len(self._copies))]
        self._copies += new
        for copy in new:
            copy.send({"op": "hello", "version": VERSION})
        return [copy.receive(self._hello) for copy in new]

    def _hello(self, reply: dict[str, Any]) -> Facts:
        check_version(reply)
        actions = reply["actions"]
        if isinstance(actions, int) and actions <= 10_000:
            actions = list(range(actions))
        if not isinstance(actions, list):
            raise ValueError("`actions` is not a list of names or a count")
        self._spelled, self._draws = actions, reply.get("draw") is True
        return Facts(check_actions([str(a) for a in actions]), reply.get("restore") is True)

    def call(self, method: str, requests: Sequence[Request]) -> list[Any]:
        if not requests or (method == "draw" and not self._draws):
            return [None] * len(requests)
        self._grow(max(copy for copy, _ in requests) + 1)
        for copy, arguments in requests:
            names = {"reset": ["seed"], "step": ["action"], "restore": ["state", "seed"]}
            if method == "step":
                arguments = (self._spelled[arguments[0]],)
            self._copies[copy].send(
                {"op": method} | dict(zip(names.get(method, []), arguments, strict=True))
            )
        return [self._copies[copy].receive(_READERS[method]) for copy, _ in requests]
