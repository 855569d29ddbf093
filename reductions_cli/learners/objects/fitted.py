"""This module saves and loads a fitted classifier object."""

import importlib.util
import io
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from reductions_cli.errors import DataError, LearnerError, printable
from reductions_cli.learners import sklearn_file
from reductions_cli.learners.objects.fitted_columns import FittedColumn
from reductions_cli.model.classifiers import Files, LiveClassifier

_MEMBER = "model"  # as the sklearn preset's, whose models it can read


@dataclass(eq=False, repr=False)
class FittedObject(LiveClassifier):
    """This is a fitted classifier, which makes its files only when it is saved."""

    classifier: Any
    dense: bool  # what it was fitted to, as some take an absent entry for a missing value
    packages: frozenset[str]  # whose classes the user has chosen to run
    own_threshold: bool = False  # its `predict` is not where its probability passes a half
    columns: list[FittedColumn] = field(default_factory=list)  # of the frame that it was fitted to
    # Nothing says that a stranger's `predict` may be called twice at once.
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.classifier, self.dense, self.packages, self.own_threshold, self.columns
        return FittedObject, state

    def __iter__(self) -> Iterator[str]:
        yield _MEMBER

    def __len__(self) -> int:
        return 1

    def __getitem__(self, name: str) -> bytes:
        if name != _MEMBER:
            raise KeyError(name)
        _check_skops("saving")
        file = io.BytesIO()
        try:
            with self.lock:
                saved = {"classifier": self.classifier, "dense": self.dense}
                if self.own_threshold:
                    saved["own_threshold"] = True
                if self.columns:
                    saved["columns"] = self.columns
                sklearn_file.save(saved, file, self.packages)
        except Exception as error:
            raise LearnerError(
                f"{type(self.classifier).__name__} cannot be saved safely: {cause(error)} "
                "A model file never holds code or a pickle. Pickle the model yourself, or use "
                "a class from an importable module that holds only data and other such objects."
            ) from error
        return file.getvalue()

    @classmethod
    def load(cls, files: Files, packages: frozenset[str]) -> "FittedObject":
        """Return the classifier in some files. It may hold classes of only these packages."""
        if isinstance(files, FittedObject):
            return files
        _check_skops("loading")
        try:
            with sklearn_file.naming_versions(files[_MEMBER]):
                saved = sklearn_file.load(io.BytesIO(files[_MEMBER]), packages)
            return cls(
                saved["classifier"],
                bool(saved["dense"]),
                packages,
                "own_threshold" in saved,
                saved.get("columns", []),
            )
        except sklearn_file.OtherVersion as error:
            raise DataError(str(error)) from error
        except sklearn_file.Untrusted as error:
            raise LearnerError(printable(f"{error} {error.remedy}")) from error
        except Exception as error:
            raise DataError(
                f"the model's classifier cannot be loaded: {cause(error)} "
                "Use the versions of the libraries that trained it, or train it again."
            ) from error


def cause(error: Exception) -> str:
    """Return an exception's type and message, on one line."""
    text = " ".join(str(error).partition("Stack trace")[0].split())[:600].rstrip(".")
    return printable(f"{type(error).__name__}: {text}.")


def _check_skops(doing: str) -> None:
    if importlib.util.find_spec("skops") is None:
        raise LearnerError(f"{doing} a classifier object needs skops: pip install skops")
