"""This module has the public `Reduction`, which is all that a user writes to add a stage."""

import inspect
from abc import ABC, abstractmethod

from reductions_cli.arrays import Array, Floats


class Reduction(ABC):
    """A reduction turns each label into a signed weight for each of some binary subproblems.

    Subclass it, set `name`, `takes` and `makes`, and write `encode` and `decode`. Both get any
    number of examples at a time, and must treat each by itself, in the same way on every call.

    Attributes
    ----------
    name : str
        What a model records. It is a word of letters, digits, - and _.
    takes : str
        The problem: "multiclass", "cost", "probability" or "mean".
    makes : str
        The subproblems: "binary", where every weight is 1, -1 or 0; "weighted"; or
        "probability", where the learner is asked for probabilities in place of yes or no.
    classes : int
        The number of classes. It is set for you, before `encode` or `decode` is called.

    Examples
    --------
    >>> import numpy as np, reductions_cli
    >>> class Ordinal(reductions_cli.Reduction):
    ...     name, takes, makes = "ordinal", "multiclass", "probability"
    ...     def encode(self, y):
    ...         return np.where(y[:, None] > np.arange(self.classes - 1), 1, -1)
    ...     def decode(self, answers):
    ...         return -np.diff(answers, prepend=1, append=0)
    >>> rows = [{"size": n, "grade": n // 20} for n in range(60)]
    >>> model = reductions_cli.train(rows, label="grade", stack=[Ordinal()], learner="liblinear")
    >>> model.predict_one({"size": 30})
    1
    """

    name: str
    takes: str
    makes: str
    classes: int = 0

    @abstractmethod
    def encode(self, y: Array) -> Array:
        """Return a row for each label in `y`, with a signed weight for each subproblem.

        The sign is the binary label, the size is the weight, and 0 leaves the example out. A label
        is a class's index from 0, a row of costs, 0 or 1, or a regression target, as `takes` says.
        """

    @abstractmethod
    def decode(self, answers: Floats) -> Array:
        """Return each example's prediction, from its row of the subproblems' predictions.

        Those are 0 or 1, or probabilities if it `makes` them. The result has a score for each
        class, of which the highest wins; or a cost for each; or one probability or estimate.
        """


def summary_of(reduction: Reduction) -> str:
    """Return what a reduction's own docstring says, which is its --help."""
    text = reduction.__doc__
    return inspect.cleandoc(text) if text else ""
