"""An external expert is a program, or a person at the keyboard."""

import hashlib
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reductions_cli.errors import DataError, printable
from reductions_cli.rl.environment import EnvError
from reductions_cli.rl.episodes import Actor, Episode
from reductions_cli.rl.json_lines import VERSION, JsonLinesProcess, check_version
from reductions_cli.rl.planner import key_of
from reductions_cli.system.files import check_writable

_JOURNAL = {"format": "reductions-answers", "version": 1}


class ProgramExpert(Actor):
    """This is an expert that is any program.

    Each of its `copies` is asked about one episode at a time.
    """

    def __init__(
        self, copies: list[JsonLinesProcess], actions: tuple[str, ...], horizon: int
    ) -> None:
        self._copies = copies
        self._actions = actions
        for copy in self._copies:
            copy.send({"op": "hello", "version": VERSION, "actions": actions, "horizon": horizon})
            copy.receive(self._hello)

    def _hello(self, reply: dict[str, Any]) -> None:
        check_version(reply)
        self.needs_state = reply.get("state") is True

    def _action(self, reply: dict[str, Any]) -> int:
        if str(reply["action"]) not in self._actions:
            raise ValueError(f"the actions are {', '.join(self._actions)}")
        return self._actions.index(str(reply["action"]))

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        """Ask the program for each episode's action."""
        actions: list[int] = []
        size = len(self._copies)
        for first in range(0, len(episodes), size):
            asked = list(zip(self._copies, episodes[first : first + size], strict=False))
            for copy, episode in asked:
                message = {"op": "act", "step": episode.step + 1}
                message["observation"] = episode.observation
                if self.needs_state:
                    message["state"] = _plain_state(episode)
                copy.send(message)
            actions += [copy.receive(self._action) for copy, _ in asked]
        return actions


def _plain_state(episode: Episode) -> Any:
    """Return the saved state as JSON, or None if there is none or it is Gymnasium's."""
    state = episode.saved.state if episode.saved else None
    return None if isinstance(state, tuple) else state


class HumanExpert(Actor):
    """This asks a person for each action. Answers are logged, and never asked for twice."""

    needs_state = True
    one_at_a_time = True

    def __init__(self, actions: tuple[str, ...], horizon: int, journal: Path) -> None:
        self._actions = actions
        self._horizon = horizon
        self._journal = journal
        self._answers: dict[str, str] = {}
        check_writable(str(journal))
        if self._started():
            self._read_journal()

    def _started(self) -> bool:
        return self._journal.exists() and self._journal.stat().st_size > 0

    def _read_journal(self) -> None:
        whole = self._journal.read_bytes().rpartition(b"\n")[0]  # a crash may have cut a line
        try:
            header, *entries = map(json.loads, whole.splitlines())
            if header != _JOURNAL:
                raise ValueError
            self._answers = {entry["situation"]: entry["action"] for entry in entries}
        except (ValueError, LookupError, TypeError) as error:
            raise DataError(
                f"{printable(str(self._journal))}: this is not a version 1 file of a person's "
                "answers. Move it, or give --answers another name."
            ) from error
        os.truncate(self._journal, len(whole) + 1)

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        """Return the person's action for each episode."""
        return [self._actions.index(self._answer(episode)) for episode in episodes]

    def _answer(self, episode: Episode) -> str:
        left = self._horizon - episode.step
        state = json.dumps(
            [left, episode.observation, episode.drawing, key_of(episode)], default=str
        )
        situation = hashlib.sha256(state.encode()).hexdigest()[:24]
        if self._answers.get(situation) not in self._actions:
            action = self._ask(episode)
            self._answers[situation] = action
            lines = [] if self._started() else [_JOURNAL]
            entry = {"situation": situation, "step": episode.step + 1, "action": action}
            with open(self._journal, "a") as file:
                file.write("".join(json.dumps(line) + "\n" for line in [*lines, entry]))
                file.flush()
                os.fsync(file.fileno())
        return self._answers[situation]

    def _ask(self, episode: Episode) -> str:
        print(f"\n{render(episode)}", file=sys.stderr)
        while True:
            question = f"step {episode.step + 1} of {self._horizon}. {', '.join(self._actions)}? "
            print(question, end="", file=sys.stderr, flush=True)
            if not (typed := sys.stdin.readline()):
                raise EnvError(
                    f"the input ended. Your answers are in {printable(str(self._journal))}, "
                    "and the same command goes on from here."
                )
            word = typed.strip()
            matches = [a for a in self._actions if word and a.startswith(word)]
            if word in self._actions or len(matches) == 1:
                return word if word in self._actions else matches[0]


def render(episode: Episode) -> str:
    """Return an episode's state as text."""
    return episode.drawing or json.dumps(episode.observation, default=str)
