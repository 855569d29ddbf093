"""This module counts the cores, and has speed-ups that only our own executables apply."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# LightGBM imports these if they are installed, for wrappers that we never call. That takes seconds.
_OPTIONAL = ("sklearn", "pandas", "polars", "dask", "pyarrow", "matplotlib", "graphviz")
_owns_process = False


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def own_process() -> None:
    """Tune the interpreter for a command that has it to itself."""
    global _owns_process
    _owns_process = True
    gc.set_threshold(100_000)  # imports and blocks of rows make many objects, and few cycles
    # glibc hands large arrays back to the system, so each block would fault its pages in again.
    # Once it has seen a request of this size freed, it keeps smaller ones for reuse.
    bytes(8 << 20)
    # pyarrow's own allocator reserves a gigabyte of addresses, and shares no pages with numpy.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def owns_process() -> bool:
    """Return whether this is one of our executables, and not a user's Python."""
    return _owns_process


def release_freed_memory() -> None:
    """Return freed memory to the system, as glibc would keep it for this thread alone."""
    import ctypes

    if _owns_process and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class _Hiding:
    """This is an import hook.

    Compiled modules take None in `sys.modules`, the usual way, for a module.
    """

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in _OPTIONAL:
            raise ModuleNotFoundError(name, name=name)


@contextmanager
def without_optional_imports() -> Iterator[None]:
    """Keep a library from importing the slow packages that it does not need."""
    if not _owns_process:
        yield
        return
    sys.meta_path.insert(0, hook := _Hiding())
    try:
        yield
    finally:
        sys.meta_path.remove(hook)
