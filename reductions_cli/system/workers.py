"""A worker is a program of ours that runs one command after another, and so imports only once.

A request is a line of JSON on standard input, and an empty line on standard output says that it is
done. A worker whose command fails exits, just as the program would have.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress

from reductions_cli.system.processes import (
    ONE_THREAD,
    Cancelled,
    Output,
    ProgramOutcome,
    Redirects,
    describe_exit,
    follow,
    start_process,
    timed_out,
)


def serve(main: Callable[..., None]) -> None:
    """Call `main` with each request's arguments. This is the worker's side."""
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.dup(1)
    for line in requests:
        arguments, given, output = json.loads(line)
        with open(given or os.devnull, "rb") as source:
            os.dup2(source.fileno(), 0)
        with open(output or os.devnull, "wb") as file:
            os.dup2(file.fileno(), 1)
        main(*arguments)
        sys.stdout.flush()
        os.write(replies, b"\n")


class _Worker:
    def __init__(self, launcher: Sequence[str], environment: dict[str, str]) -> None:
        self.cleanup = ExitStack()
        pipe = subprocess.PIPE
        self.process = start_process(
            [*launcher, "serve"], self.cleanup, stdin=pipe, stderr=pipe, env=environment, bufsize=0
        )


_lock = threading.Lock()
# By our process id, as a fork must leave its parent's alone. Each has what it was started with.
_idle: defaultdict[int, list[tuple[object, _Worker]]] = defaultdict(list)


def _end_idle_workers() -> None:
    with _lock:
        for _, worker in _idle.pop(os.getpid(), []):
            worker.cleanup.close()


def _idle_worker(setting: object) -> _Worker | None:
    with _lock:
        while idle := _idle[os.getpid()]:
            own, worker = idle.pop()
            if own == setting and worker.process.poll() is None:
                return worker
            worker.cleanup.close()
    return None


def run_in_worker(
    launcher: Sequence[str],
    arguments: Sequence[str],
    files: Redirects,
    environment: Mapping[str, str],
    timeout: float | None,
    stop: threading.Event,
) -> ProgramOutcome:
    """Run a command as `run_program` does, in a program that calls `serve` on that word."""
    env = {**ONE_THREAD, **os.environ, **environment}
    setting = launcher, env, os.getcwd()
    if not (worker := _idle_worker(setting)):
        worker = _Worker(launcher, env)
        atexit.unregister(_end_idle_workers)
        atexit.register(_end_idle_workers)  # after the janitor's, so that it runs first
    process = worker.process
    reply = Output()
    errors = Output()
    started = time.monotonic()
    failure = None
    assert process.stdin
    with ExitStack() as unless_done:
        unless_done.push(worker.cleanup)
        with suppress(BrokenPipeError):  # its exit is reported below
            paths = [path and str(path) for path in (files.stdin, files.stdout)]
            process.stdin.write(json.dumps([arguments, *paths]).encode() + b"\n")
        for _ in follow(process, reply, errors):
            if reply.size:
                unless_done.pop_all()
                with _lock:
                    _idle[os.getpid()].append((setting, worker))
                return errors.outcome(None)
            if stop.is_set():
                raise Cancelled
            if failure := timed_out(started, timeout) or errors.flood():
                break
    return errors.outcome(failure or describe_exit(process.returncode))
