"""This module imports pyarrow on first use, so that a command that reads no table starts fast."""

from functools import cache
from importlib import import_module
from typing import Any

from reductions_cli.system.startup import without_optional_imports


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        found = getattr(_imported(self._name), attribute)
        setattr(self, attribute, found)
        return found


@cache
def _imported(name: str) -> Any:
    pyarrow = import_module("pyarrow")
    with without_optional_imports():
        pyarrow.array([])  # on its first array it looks for pandas, and importing that is slow
    return import_module(name)


pa = _LazyModule("pyarrow")
pc = _LazyModule("pyarrow.compute")
pa_csv = _LazyModule("pyarrow.csv")
pq = _LazyModule("pyarrow.parquet")
