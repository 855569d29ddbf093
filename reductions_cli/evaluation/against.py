"""One model against another, on the same rows."""

from dataclasses import dataclass

import numpy as np

from reductions_cli.errors import DataError, UsageError
from reductions_cli.evaluation.intervals import Estimate, either_way, mean_of
from reductions_cli.evaluation.labelled import LabelledPredictions


@dataclass(frozen=True)
class Against:
    loss: float  # the other model's
    gain: Estimate  # its loss less this model's, paired by example

    @property
    def verdict(self) -> str:
        low, high = self.gain.interval or (0, 0)
        if low > 0 or high < 0:
            return "this model is better" if low > 0 else "the other model is better"
        return "the difference is within the noise"


def compare_with(ours: LabelledPredictions, theirs: LabelledPredictions) -> Against:
    kinds = [(each.metric, each.task.settings) for each in (ours, theirs)]
    if kinds[0] != kinds[1]:
        one, other = (" ".join([metric, *map(str, said.values())]) for metric, said in kinds)
        raise UsageError(
            f"the models have different losses, {one} and {other}, so they cannot be compared. "
            "Train both for one --task."
        )
    if len(ours) != len(theirs) or not np.array_equal(ours.line_numbers, theirs.line_numbers):  # type: ignore[arg-type]
        raise DataError(
            "the models skip different rows. Mend those, and leave out --skip-bad-lines."
        )
    jumps = either_way((max(ours.jumps()), max(theirs.jumps())))
    gain = mean_of(theirs.comparable_losses() - ours.comparable_losses(), jumps)
    return Against(float(theirs.losses().mean()), gain)
