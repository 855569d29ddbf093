"""Save and load a classifier object with skops, as loading a pickle could run any code."""

import importlib
import io
import re
import sys
import threading
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from reductions_cli.system.startup import owns_process

_TRUSTED_PACKAGES = ("sklearn.", "scipy.sparse.")
_NOT_MODELS = ("sklearn.externals", "sklearn.datasets", "sklearn.utils._testing")
# Containers that fitted classifiers hold, and that skops does not list.
_HARMLESS = (
    "collections.OrderedDict",
    "collections.defaultdict",
    "builtins.bytearray",
    "builtins.bytes",
    "numpy.dtype",
    "numpy.ma.MaskedArray",
    # Histogram boosting keeps this call for a frame with categories. What a partial calls is
    # checked as any other name is.
    "functools.partial",
    "sklearn.utils.validation.check_array",
    # A spline keeps this function, which SciPy 1.18 moved.
    "scipy.interpolate._bsplines.BSpline",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "scipy._external.array_api_compat.numpy._aliases.asarray",
)
# Searches and feature selectors keep a function from these, which only computes a score.
_SCORES = (
    "sklearn.metrics._classification",
    "sklearn.metrics._ranking",
    "sklearn.feature_selection._univariate_selection",
    "sklearn.feature_selection._mutual_info",
)
_SAVED_VERSION = re.compile(rb'"_sklearn_version":\s*\{[^{}]*?"content":\s*"\\"([\w.+]{1,40})\\"')
_importing = threading.Lock()


class Untrusted(ValueError):
    """A model holds a class that the user has not named."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(
            f"the model holds {', '.join(names)}, which is not safe to load without your consent."
        )
        self.names = names
        self.remedy = (
            "If you trust it, name its classifier: --learner sklearn:module.Class, or in Python "
            "load(path, learner=Class)."
        )


class OtherVersion(ValueError):
    """The model failed under another version of scikit-learn than the one that saved it."""


@contextmanager
def naming_versions(data: bytes) -> Iterator[None]:
    """Raise OtherVersion for a failure, if another scikit-learn saved the model in `data`."""
    try:
        yield
    except Exception as error:
        import sklearn

        saved = _saved_version(data)
        # Its compiled parts have had names such as _loss. Any other package is the user's.
        is_foreign = isinstance(error, Untrusted) and not all(
            name.startswith(("sklearn.", "_")) for name in error.names
        )
        if saved in (None, sklearn.__version__) or is_foreign:
            raise
        raise OtherVersion(
            f"the model was saved by scikit-learn {saved}, and {sklearn.__version__}, which is "
            f"installed, cannot use it. Install scikit-learn=={saved}, or train it again."
        ) from error


def _saved_version(data: bytes) -> str | None:
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if found := _SAVED_VERSION.search(archive.read("schema.json")):
            return found[1].decode()
    return None


def _skops() -> Any:
    import sklearn.utils

    # On import skops loads every estimator there is, to list those that it trusts. That takes
    # as long as scikit-learn's own start, and `load` names what it trusts anyway.
    # In a user's process the list is left whole, for their own calls of skops.
    with _importing:
        listing = sklearn.utils.all_estimators
        sklearn.utils.all_estimators = list if owns_process() else listing
        try:
            return importlib.import_module("skops.io")
        finally:
            sklearn.utils.all_estimators = listing


def _is_trusted(name: str, packages: Collection[str]) -> bool:
    """Return whether `name` is a class that a trusted module defines, and does not just import."""
    module, _, bare = name.rpartition(".")
    if name in _HARMLESS:
        return True
    if module.startswith(_NOT_MODELS):
        return False
    if module.startswith(_TRUSTED_PACKAGES):
        importlib.import_module(module)
    elif module.partition(".")[0] not in packages:
        return False
    # Of the user's packages, only modules that their own import has brought in.
    found = getattr(sys.modules.get(module), bare, None)
    allowed = isinstance(found, type) or module in _SCORES
    return allowed and getattr(found, "__module__", None) == module


def save(value: Any, file: IO[bytes], packages: Collection[str] = ()) -> None:
    """It is read back, so that saving fails and not each prediction after it."""
    _skops().dump(value, file)
    file.seek(0)
    load(file, packages)


def load(file: IO[bytes], packages: Collection[str] = ()) -> Any:
    """Return a saved value. A class of neither scikit-learn nor `packages` raises Untrusted."""
    skops = _skops()
    data = file.read()
    names: list[str] = skops.get_untrusted_types(data=data)
    if refused := [name for name in names if not _is_trusted(name, packages)]:
        raise Untrusted(refused)
    return skops.loads(data, trusted=names)
