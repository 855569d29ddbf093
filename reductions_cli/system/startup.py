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
    # pyarrow's own allocator reserves a gigabyte of addresses, and shares no pages with numpy.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def owns_process() -> bool:
    return _owns_process


def release_freed_memory() -> None:
    """glibc keeps what this thread has freed, but gives other threads heaps of their own."""
    import ctypes

    if _owns_process and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class _Hiding:
    """An import hook. Compiled modules take None in `sys.modules`, the usual way, for a module."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in _OPTIONAL:
            raise ModuleNotFoundError(name, name=name)


@contextmanager
def without_optional_imports() -> Iterator[None]:
    if not _owns_process:
        yield
        return
    sys.meta_path.insert(0, hook := _Hiding())
    try:
        yield
    finally:
        sys.meta_path.remove(hook)
