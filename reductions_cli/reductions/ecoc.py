"""Error-correcting output codes (Dietterich and Bakiri 1995) reduce many classes to two.

Where the binary predictions are probabilities, this is PECOC (Langford and Beygelzimer 2005).
"""

import math
from collections.abc import Mapping
from typing import Any

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.errors import count
from reductions_cli.reductions.base import Reduction, StageContext
from reductions_cli.reductions.codes import CODE, Code, make_code
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import PredictionType, Problem, class_predictions_from


class Ecoc(Reduction):
    """There are many classes, and the learner knows two.

    Each row of a code asks whether the class is in some subset. It predicts the class whose
    column is nearest to the replies. Put `probe` under it for class probabilities.
    """

    name = "ecoc"
    takes = (Problem.MULTICLASS,)
    options = (
        CODE,
        Option("soft", bool, False, "Ask the learner for probabilities in place of yes or no."),
        SEED,
    )
    example = "reduce ecoc sample_data/vehicle.train.vw.gz | reductions train -o vehicle.model"

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.code = make_code(self.settings["code"], len(context.classes), self.seed)
        self.shape = (len(self.code),)
        self.makes = Problem.PROBABILITY if self.settings["soft"] else Problem.BINARY

    @property
    def gives(self) -> PredictionType:
        """Return class probabilities if its branches give probabilities, and else class scores."""
        return class_predictions_from(self.needs)

    def output_code(self) -> Code:
        """Return its code, which has a row for each branch."""
        return self.code

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask whether the class is in this row's subset."""
        return labels.relabel(self.code.matrix[branch, labels.target], labels.weight)

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return each class's probability or, from yes and no, its column's closeness to them."""
        if self.makes is Problem.PROBABILITY and self.code.determines_shares:
            return self.code.shares(predictions)
        return self.code.closeness(predictions)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the regret.

        From yes and no it bounds only error by errors: ECOC is not consistent.
        """
        if self.makes is not Problem.PROBABILITY:
            return self.code.error_factor * float(regrets.mean())
        if self.code.name != "hadamard":
            return None
        return math.sqrt(8 * labels.weight.sum() * regrets.mean())

    def describe(self, node: int, branch: int) -> str:
        """Name the row's classes."""
        return self.code.describe(branch, self.context.classes)

    def state(self) -> dict[str, Any]:
        """Return what must be stored of the code."""
        return self.code.state()

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the code."""
        self.code = self.code.restored(state)
        self.shape = (len(self.code),)

    def scores_are(self) -> str | None:
        """Say what the scores are, unless they are probabilities."""
        if self.makes is Problem.PROBABILITY:
            return None
        return "closeness to each class's column. For probabilities, train with `pecoc`"

    def summary(self, examples_in: int, examples_out: int) -> str:
        """Describe the code, and its bound."""
        classes = count(len(self.context.classes), "class", "classes")
        text = f"{self.code.name} code, {count(len(self.code), 'row')} for {classes}."
        if self.makes is Problem.PROBABILITY:
            return text
        return f"{text} Bound: error <= factor {self.code.error_factor:.3g} x mean binary error."
