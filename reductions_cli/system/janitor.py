"""The janitor is a small process that cleans up if ours is killed outright.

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
    """Remove a file or a folder, if it is there."""
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):
        os.unlink(path)


def end_group(group: int) -> None:
    """Kill a process and its children."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _serve() -> None:
    watched: set[int | str] = set()
    for line in sys.stdin:
        watch, item = json.loads(line)
        (watched.add if watch else watched.discard)(item)
    groups = [item for item in watched if isinstance(item, int)]
    for group in groups:
        end_group(group)
    if groups:
        time.sleep(0.05)  # a dying learner may still be writing
    for item in watched:
        if isinstance(item, str):
            remove(item)


if __name__ == "__main__":
    _serve()
