"""The core count, and process-wide speed-ups that only our own executables apply."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# LightGBM imports these if they are installed, for wrappers that we never call. That takes seconds.
_OPTIONAL = ("sklearn", "pandas", "polars", "dask", "pyarrow", "matplotlib", "graphviz")
_owns_process = False


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def own_process() -> None:
    """Tune the interpreter for a command that has it to itself."""
    global _owns_process
    _owns_process = True
    gc.set_threshold(100_000)  # imports and blocks of rows make many objects, and few cycles
    # glibc hands large arrays back to the system, so each block would fault its pages in again.
    # Once it has seen a request of this size freed, it keeps smaller ones for reuse.
    bytes(8 << 20)


@contextmanager
def without_optional_imports() -> Iterator[None]:
    hidden = [name for name in _OPTIONAL if _owns_process and name not in sys.modules]
    vars(sys)["modules"].update(dict.fromkeys(hidden))
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
