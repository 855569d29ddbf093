"""This module exchanges JSON lines with a child process, and reports its failures."""

import json
import os
import select
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from reductions_cli.errors import UsageError, printable, show
from reductions_cli.rl.environment import EnvError
from reductions_cli.system.processes import describe_exit, start_process

VERSION = 1
Value = TypeVar("Value")
_LONGEST_REPLY = 64 << 20


def command_of(text: str) -> list[str]:
    """Return the argument list for a file name or a command line. No shell runs."""
    if os.path.isfile(text):
        script = text.endswith(".py") and not os.access(text, os.X_OK)
        return [*([sys.executable] if script else []), os.path.abspath(text)]
    try:
        return shlex.split(text) or [text]
    except ValueError as error:
        raise UsageError(f"{show(text)} cannot be split into words: {error}.") from error


class JsonLinesProcess:
    """This is a program that replies to each request with one line."""

    def __init__(self, role: str, command: list[str], timeout: float, cleanup: ExitStack) -> None:
        self._role = role
        self._command = command
        self._timeout = timeout
        self._errors = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._sent = self._received = self._unread = b""
        env = {"OMP_NUM_THREADS": "1", **os.environ}
        try:
            self._process = start_process(
                command, cleanup, stdin=subprocess.PIPE, stderr=self._errors, env=env
            )
        except OSError as error:
            raise EnvError(
                f"the {role} {show(command[0])} cannot be started: {error.strerror}. "
                "Check its path, and see --help for the other kinds."
            ) from error
        assert self._process.stdin and self._process.stdout
        self._to = self._process.stdin.fileno()
        self._from = self._process.stdout.fileno()
        os.set_blocking(self._to, False)  # or a long message could outlast the timeout

    def send(self, message: dict[str, Any]) -> None:
        """Write one request."""
        self._sent = json.dumps(message).encode()
        self._received = b""
        rest = self._sent + b"\n"
        deadline = time.monotonic() + self._timeout
        while rest:
            self._wait(self._to, select.POLLOUT, deadline)
            try:
                rest = rest[os.write(self._to, rest) :]
            except BrokenPipeError:
                raise self._death() from None

    def receive(self, read: Callable[[dict[str, Any]], Value]) -> Value:
        """Parse the next reply with `read`, which raises ValueError or KeyError on a bad one."""
        deadline = time.monotonic() + self._timeout
        while b"\n" not in self._unread:
            self._wait(self._from, select.POLLIN, deadline)
            if not (more := os.read(self._from, 1 << 20)):
                raise self._death()
            self._received = self._unread = self._unread + more
            if len(self._unread) > _LONGEST_REPLY:
                raise self._failure("flooded its output with no end of line")
        self._received, _, self._unread = self._unread.partition(b"\n")
        try:
            reply = json.loads(self._received)
            if not isinstance(reply, dict):
                raise ValueError("a reply must be a JSON object")
            if self._unread.strip():
                raise ValueError("it printed more than one line; send logs to standard error")
            return read(reply)
        except KeyError as error:
            raise self._failure(f"sent an invalid reply ({error} is missing)") from error
        except json.JSONDecodeError as error:
            raise self._failure("replied with a line that is not JSON") from error
        except (ValueError, OverflowError, RecursionError) as error:
            raise self._failure(f"sent an invalid reply ({error})") from error

    def _wait(self, descriptor: int, event: int, deadline: float) -> None:
        waiting = select.poll()
        waiting.register(descriptor, event)
        if not waiting.poll(max(0, deadline - time.monotonic()) * 1000):
            raise self._failure(
                f"gave no reply within the --env-timeout of {self._timeout:g} seconds "
                "(does it flush its output after each line?)"
            )

    def _death(self) -> EnvError:
        with suppress(subprocess.TimeoutExpired):
            return self._failure(describe_exit(self._process.wait(1)))
        return self._failure("closed its input or output")

    def _failure(self, what: str) -> EnvError:
        size = os.fstat(self._errors.fileno()).st_size
        tail = os.pread(self._errors.fileno(), 2000, max(0, size - 2000)).decode(errors="replace")
        excerpt = "".join(f"\n    {printable(line)}" for line in tail.splitlines()[-8:])
        sent, received = (
            printable(line[:300].decode(errors="replace")) for line in (self._sent, self._received)
        )
        return EnvError(
            f"the {self._role} {what}.\n  command:  {shlex.join(self._command)}\n"
            f"  sent:     {sent}\n  received: {received or '(nothing)'}"
            + (f"\n  its error output ended:{excerpt}" if excerpt else "")
        )


def check_version(reply: dict[str, Any]) -> None:
    """Refuse a program that speaks a newer version of the protocol."""
    if reply["version"] != VERSION:
        raise ValueError(f"this program speaks version {VERSION} of the protocol")
