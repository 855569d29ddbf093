"""This module talks to a program that stays running, and replies to each line it is sent."""

import os
import selectors
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from reductions_cli.system.processes import (
    ONE_THREAD,
    Output,
    ProgramOutcome,
    describe_exit,
    start_process,
    timed_out,
)

_PATIENCE = 60  # seconds of silence, if there is no timeout. It most likely buffers its output
_MOST_BYTES = 1 << 20  # beyond 1,024 for each reply


class NoReply(Exception):
    """The program died, hung or printed too much."""

    def __init__(self, outcome: ProgramOutcome) -> None:
        self.outcome = outcome


class RunningProgram:
    """This is a running program. `cleanup`, or our death, ends it."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path | None,
        environment: Mapping[str, str],
        cleanup: ExitStack,
    ) -> None:
        env = {**ONE_THREAD, "PYTHONUNBUFFERED": "1", **os.environ, **environment}
        pipe = subprocess.PIPE
        try:
            self._process = start_process(
                command, cleanup, stdin=pipe, stderr=pipe, cwd=folder, env=env, bufsize=0
            )
        except OSError as error:
            raise NoReply(ProgramOutcome(f"could not be started ({error.strerror})")) from error
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        self._input = process.stdin.fileno()
        self._output = process.stdout.fileno()
        os.set_blocking(self._input, False)
        self._pipes = cleanup.enter_context(selectors.PollSelector())
        self._pipes.register(self._output, selectors.EVENT_READ)
        self._pipes.register(process.stderr.fileno(), selectors.EVENT_READ)
        self._errors = Output()
        self._unfinished_line = b""

    def ask(
        self, text: bytes, replies: int, is_reply: Callable[[bytes], bool], timeout: float | None
    ) -> list[bytes]:
        """Send some lines, and return so many replies, or raise NoReply."""
        if any(map(is_reply, self._read(0))):
            raise self._failure("printed more lines than it was given")
        started = time.monotonic()
        heard = started
        unsent = memoryview(text)
        found: list[bytes] = []
        size = 0
        while len(found) < replies:
            unsent = unsent[self._write(unsent) :]
            lines = self._read(0.001 if unsent else 0.05)
            found += filter(is_reply, lines)
            size += sum(map(len, lines)) + len(lines)
            if size + len(self._unfinished_line) > _MOST_BYTES + 1024 * replies:
                raise self._failure(f"flooded its output with over {_MOST_BYTES:,} bytes")
            if lines:
                heard = time.monotonic()
            elif self._process.poll() is not None and not self._pipes.select(0):
                raise self._failure(describe_exit(self._process.returncode))
            if len(found) < replies and (failure := _silence(started, heard, timeout)):
                raise self._failure(failure)
        return found

    def _write(self, text: memoryview) -> int:
        try:
            return os.write(self._input, text) if text else 0
        except BlockingIOError:
            return 0
        except BrokenPipeError:  # its exit is reported once its output is read
            return len(text)

    def _read(self, seconds: float) -> list[bytes]:
        """Return the whole lines that have come, after waiting at most so long for any output."""
        lines: list[bytes] = []
        for key, _ in self._pipes.select(seconds):
            data = os.read(key.fd, 1 << 16)
            if not data:
                self._pipes.unregister(key.fd)
            elif key.fd == self._output:
                *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
            else:
                self._errors.add(data)
        return lines

    def _failure(self, what: str) -> NoReply:
        return NoReply(self._errors.outcome(what))


def _silence(started: float, heard: float, timeout: float | None) -> str | None:
    if timeout:
        return timed_out(started, timeout)
    if time.monotonic() - heard > _PATIENCE:
        return (
            f"printed nothing for {_PATIENCE} seconds (it must flush each line; if it is only "
            "slow, give a longer --timeout)"
        )
    return None
