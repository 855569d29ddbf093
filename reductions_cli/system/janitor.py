"""A small process that cleans up if ours is killed outright, when no handler can run.

It reads what to watch from a pipe. The pipe closes when we end, however that happens; it then ends
the process groups and removes the paths that are still listed. This file is also its program.
"""

import contextlib
import json
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

_MARKER = "REDUCTIONS_CALL"
_lock = threading.Lock()
_process: "Popen[bytes] | None" = None


@contextlib.contextmanager
def watching(item: int | str) -> Iterator[None]:
    """Register a process group (a number) to kill, or a path to remove, if we die in this block."""
    _tell(True, item)
    try:
        yield
    finally:
        _tell(False, item)


@contextlib.contextmanager
def starting() -> Iterator[dict[str, str]]:
    """An environment variable by which to find a new program until its group is registered."""
    token = os.urandom(8).hex()
    with watching(f"{_MARKER}={token}"):
        yield {_MARKER: token}


def _tell(watch: bool, item: int | str) -> None:
    global _process
    with _lock:
        if _process is None:
            import atexit
            import subprocess

            _process = subprocess.Popen(
                [sys.executable, "-I", "-S", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                bufsize=0,
            )
            atexit.register(_process.communicate)
        if _process.stdin and not _process.stdin.closed:
            with contextlib.suppress(BrokenPipeError):  # the work can go on without it
                _process.stdin.write(json.dumps([watch, item]).encode() + b"\n")


def remove(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):
        os.unlink(path)


def end_group(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _groups_with(variable: str) -> Iterator[int]:
    import glob

    time.sleep(0.05)  # a program shows its environment only once it is loaded
    for path in glob.glob("/proc/[0-9]*/environ"):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if variable.encode() in file.read().split(b"\0"):
                yield os.getpgid(int(path.split("/")[2]))


def _serve() -> None:
    watched: set[int | str] = set()
    for line in sys.stdin:
        watch, item = json.loads(line)
        (watched.add if watch else watched.discard)(item)
    groups = [item for item in watched if isinstance(item, int)]
    names = {item for item in watched if isinstance(item, str)}
    markers = {name for name in names if name.startswith(_MARKER)}
    groups += [group for marker in markers for group in _groups_with(marker)]
    for group in groups:
        end_group(group)
    if groups:
        time.sleep(0.05)  # a dying learner may still be writing
    for path in names - markers:
        remove(path)


if __name__ == "__main__":
    _serve()
