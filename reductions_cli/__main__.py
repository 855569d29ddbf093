"""These are the three executables."""

import gc
import io
import os
import signal
import sys

from reductions_cli.system.startup import own_process


def _fill_closed_streams() -> None:
    """Open any closed standard stream, or the next file opened would get its text.

    Standard output is opened for reading only, so that writing data to it still fails.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            number = os.open(os.devnull, os.O_WRONLY if name == "stderr" else os.O_RDONLY)
            file = io.FileIO(number, mode)
            setattr(sys, name, io.TextIOWrapper(file, errors="replace", write_through=True))


def _start(*command: str) -> None:
    # Subproblems are spread over the cores, so numpy's own threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Until `run` has its handlers there is nothing to clean up, and no call for a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _fill_closed_streams()
    own_process()
    from reductions_cli.commands.main import run

    try:
        run(*command)
    finally:
        gc.freeze()  # or Python would search every module for cycles on its way out


def reductions() -> None:
    """Run `reductions`."""
    _start()


def reduce() -> None:
    """Run `reduce`."""
    _start("reduce")


def predict() -> None:
    """Run `predict`."""
    _start("predict")


if __name__ == "__main__":
    reductions()
