"""Run a program with a timeout and output limits, and leave none of its children behind."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Container, Generator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from reductions_cli.system import janitor

_KEPT_BYTES = 4096  # from each end of each output
_MOST_DROPPED = 1 << 30  # no log is this long: the program is stuck in a loop
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Cancelled(Exception):
    """The program was stopped because the whole run is ending."""


@dataclass(frozen=True)
class ProgramOutcome:
    """This says whether a program failed, and what it printed."""

    failure: str | None  # such as "exited with status 3"
    # Of its error output, or of its other output if it had none:
    head: str = ""  # the start, if `tail` does not reach back to it
    tail: str = ""
    status: int = 0


class Output:
    """This takes one output of a program. Only its first and last bytes stay in memory."""

    def __init__(self, sink: IO[bytes] | None = None, most: int = _MOST_DROPPED) -> None:
        self._sink = sink
        self.most = most
        self.head = b""
        self.tail = b""
        self.size = 0

    def add(self, data: bytes) -> None:
        """Take some more bytes."""
        self.size += len(data)
        self.head += data[: _KEPT_BYTES - len(self.head)]
        self.tail = (self.tail + data[-_KEPT_BYTES:])[-_KEPT_BYTES:]
        if self._sink:
            self._sink.write(data)

    def flood(self) -> str | None:
        """Return the failure of a program that has printed too much, or None."""
        return _flood(self.size, self.most)

    def outcome(self, failure: str | None) -> ProgramOutcome:
        """Return the outcome that shows this output."""
        head = self.head if self.size > _KEPT_BYTES else b""
        return ProgramOutcome(
            failure, head.decode(errors="replace"), self.tail.decode(errors="replace")
        )


def _flood(size: int, most: int) -> str | None:
    return f"flooded its output with over {most:,} bytes" if size > most else None


def timed_out(started: float, timeout: float | None) -> str | None:
    """Return the failure of a program that has run too long, or None."""
    if timeout and time.monotonic() - started > timeout:
        return f"was still running at the --timeout of {timeout:g} seconds"
    return None


@dataclass(frozen=True)
class Redirects:
    """These are a program's input and output files. Output with nowhere to go is dropped."""

    stdin: Path | None = None
    stdout: Path | None = None
    watched: Path | None = None  # a file that the program writes itself
    most_bytes: int = 1 << 20  # of `stdout`, and of `watched`


def start_process(
    command: Sequence[str], cleanup: ExitStack, **options: Any
) -> "subprocess.Popen[bytes]":
    """Start a program with piped output. `cleanup`, or our death, kills it and its children."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True, **options)
    cleanup.enter_context(janitor.watching(process.pid))
    cleanup.enter_context(process)
    cleanup.callback(janitor.end_group, process.pid)
    return process


def run_program(
    command: Sequence[str],
    files: Redirects,
    folder: Path | None,
    environment: Mapping[str, str],
    timeout: float | None,
    stop: threading.Event,
    success: Container[int] = (0,),
) -> ProgramOutcome:
    """Run a command to its end, in `folder`. Raises Cancelled once `stop` is set."""
    with ExitStack() as stack:
        source = stack.enter_context(open(files.stdin or os.devnull, "rb"))
        sink = stack.enter_context(open(files.stdout, "wb")) if files.stdout else None
        env = {**ONE_THREAD, **os.environ, **environment}
        try:
            process = start_process(
                command, stack, stdin=source, stderr=subprocess.PIPE, cwd=folder, env=env
            )
        except OSError as error:
            return ProgramOutcome(f"could not be started ({error.strerror})")
        out = Output(sink, files.most_bytes) if sink else Output()
        err = Output()
        started = time.monotonic()
        failure = None
        for _ in stack.enter_context(closing(follow(process, out, err))):
            if stop.is_set():
                raise Cancelled
            flood = _flood(_size(files.watched), files.most_bytes) or err.flood() or out.flood()
            if failure := flood or timed_out(started, timeout):
                break
    if not failure and process.returncode not in success:
        failure = describe_exit(process.returncode)
    outcome = (err if err.tail.strip() else out).outcome(failure)
    return replace(outcome, status=process.returncode)


def _size(path: Path | None) -> int:
    with suppress(OSError):
        return path.stat().st_size if path else 0
    return 0


def follow(
    process: "subprocess.Popen[bytes]", out: Output, err: Output
) -> Generator[None, None, None]:
    """Read a program's outputs until it exits. Yields often, and once more after the exit."""
    pause = 0.0001
    with selectors.PollSelector() as pipes:
        for pipe, output in ((process.stdout, out), (process.stderr, err)):
            if pipe:
                pipes.register(pipe, selectors.EVENT_READ, output)
        while True:
            if ended := process.poll() is not None:
                janitor.end_group(process.pid)  # a child left behind would hold the pipes open
            if not pipes.get_map() and not ended:
                pause = min(2 * pause, 0.05)
                time.sleep(pause)
            ready = pipes.select(0.05 if pipes.get_map() and not ended else 0)
            for key, _ in ready:
                if data := os.read(key.fd, 1 << 16):
                    key.data.add(data)
                else:
                    pipes.unregister(key.fileobj)
            yield
            if ended and not ready:
                return


def describe_exit(status: int) -> str:
    """Return an exit status in words."""
    if status >= 0:
        return f"exited with status {status}"
    hint = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
    return f"was killed by signal {-status} ({signal.strsignal(-status)}){hint}"
