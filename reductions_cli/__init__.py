"""This package has learning reductions as unix filters, and the interface of docs/python.md."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reductions_cli.api import Model, Reduction, compare, load, train
    from reductions_cli.errors import ReductionsError

__version__ = "0.5.0"
__all__ = ["Model", "Reduction", "ReductionsError", "compare", "load", "train"]


def __getattr__(name: str) -> Any:
    """Import a public name on first use, as a filter must start fast."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "Reduction":  # a package's stage imports it in a filter, which needs no more
        from reductions_cli.reductions.user_reduction import Reduction

        return Reduction
    from reductions_cli import api

    return getattr(api, name)


def __dir__() -> list[str]:
    """List the public names too, for a notebook's completion."""
    return sorted({*globals(), *__all__})
