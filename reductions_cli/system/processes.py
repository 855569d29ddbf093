"""Running other programs so that they, and their children, end when we stop waiting."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from reductions_cli.system import janitor

_TAIL_BYTES = 4096
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Cancelled(Exception):
    """The run is ending, so this work was dropped."""


@dataclass(frozen=True)
class Outcome:
    failure: str | None  # such as "exited with status 3"
    last_words: str  # the end of its error output, or of its other output if it had none


def run_program(
    command: Sequence[str],
    *,
    stop: threading.Event,
    stdin: Path | None = None,
    stdout: Path | None = None,
    most_output: int = 1 << 62,
    timeout: float | None = None,
) -> Outcome:
    """Run a command to its end. Output with nowhere to go is dropped, however much there is."""
    with ExitStack() as stack:
        source = stack.enter_context(open(stdin or os.devnull, "rb"))
        sink = stack.enter_context(open(stdout, "wb")) if stdout else None
        try:
            process = subprocess.Popen(
                command,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=_ONE_THREAD | dict(os.environ),
                start_new_session=True,
            )
        except OSError as error:
            return Outcome(f"could not be started ({error.strerror})", "")
        stack.enter_context(janitor.watching(process.pid))
        stack.enter_context(process)
        stack.callback(janitor.end_group, process.pid)
        tails = [b"", b""]
        failure = _follow(process, tails, sink, most_output, timeout, stop)
    if not failure and process.returncode:
        failure = describe_exit(process.returncode)
    return Outcome(failure, (tails[1].strip() or tails[0].strip()).decode(errors="replace"))


def _follow(
    process: "subprocess.Popen[bytes]",
    tails: list[bytes],
    sink: IO[bytes] | None,
    most_output: int,
    timeout: float | None,
    stop: threading.Event,
) -> str | None:
    started, pause = time.monotonic(), 0.0001
    with selectors.PollSelector() as pipes:
        for index, pipe in enumerate((process.stdout, process.stderr)):
            if pipe:
                pipes.register(pipe, selectors.EVENT_READ, index)
        while True:
            if stop.is_set():
                raise Cancelled
            if timeout and time.monotonic() - started > timeout:
                return f"was still running at the --timeout of {timeout:g} seconds"
            if ended := process.poll() is not None:
                janitor.end_group(process.pid)  # a child left behind would hold the pipes open
            if not pipes.get_map() and not ended:
                time.sleep(pause := min(2 * pause, 0.05))
                continue
            ready = pipes.select(0 if ended else 0.05)
            if ended and not ready:
                return None
            for key, _ in ready:
                data = os.read(key.fd, 1 << 16)
                tails[key.data] = (tails[key.data] + data)[-_TAIL_BYTES:]
                if not data:
                    pipes.unregister(key.fileobj)
                elif sink and key.data == 0 and sink.write(data) and sink.tell() > most_output:
                    return f"flooded its output with over {most_output:,} bytes"


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    hint = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
    return f"was killed by signal {-status} ({signal.strsignal(-status)}){hint}"
