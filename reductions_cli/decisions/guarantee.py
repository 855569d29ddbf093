"""A conformal guarantee holds what the user asked for, and the thresholds that keep it."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from numbers import Real
from typing import Any

from reductions_cli.decisions.conformal_thresholds import rows_for_coverage, rows_for_error
from reductions_cli.errors import UsageError

DEFAULT_CONFIDENCE = 0.9


@dataclass(frozen=True)
class Guarantee:
    """A guarantee has a `coverage` or a `max_error`. Calibration fills in the rest."""

    coverage: float | None = None
    per_class: bool = False
    max_error: float | None = None
    confidence: float | None = None
    thresholds: tuple[float, ...] = ()  # of nonconformity: one, or one for each class
    examples: int = 0  # that it was calibrated on
    in_time: bool = False  # the rows have a time, so later ones may differ

    @classmethod
    def asked(
        cls,
        coverage: float | None,
        per_class: bool,
        max_error: float | None,
        confidence: float | None,
    ) -> "Guarantee | None":
        """Return the guarantee that the user's flags ask for, or None if there are none."""
        shares = {"--coverage": coverage, "--max-error": max_error, "--confidence": confidence}
        for flag, share in shares.items():
            if share is not None and not (isinstance(share, Real) and 0 < float(share) < 1):
                raise UsageError(
                    f"{flag} is {share!r}. Give a share between 0 and 1, such as 0.9 for 90%."
                )
        if coverage and max_error:
            raise UsageError(
                "a model can have only one conformal guarantee. Give --coverage or --max-error."
            )
        if per_class and not coverage:
            raise UsageError("--per-class goes with --coverage. Give that too.")
        if confidence and not max_error:
            raise UsageError("--confidence goes with --max-error. --coverage holds on average.")
        if max_error:
            confidence = float(confidence or DEFAULT_CONFIDENCE)
            return cls(max_error=float(max_error), confidence=confidence)
        return cls(float(coverage), bool(per_class)) if coverage else None

    @property
    def flags(self) -> str:
        """Return the flags that ask for this guarantee."""
        if self.coverage:
            flags = f"--coverage {self.coverage:g}"
            return f"{flags} --per-class" if self.per_class else flags
        return f"--max-error {self.max_error:g}"

    @property
    def fewest_rows(self) -> int:
        """Return the least size of a calibration set.

        Under `per_class`, each class needs so many.
        """
        if self.coverage:
            return rows_for_coverage(self.coverage)
        return rows_for_error(self.max_error or 0, self.confidence or 0)

    def sentence(self, of_classes: bool) -> str:
        """Return the guarantee in words."""
        if not self.coverage:
            claim = (
                f"at most {_percent(self.max_error)} of the predictions are wrong, with "
                f"{_percent(self.confidence)} confidence, and the model abstains with ? on the "
                "other rows"
            )
        else:
            claim = (
                "the prediction set contains the true class"
                if of_classes
                else "the prediction interval contains the target"
            )
            claim += f" at least {_percent(self.coverage)} of the time"
            if self.per_class:
                claim += ", whichever class that is"
        rows = f"{self.examples:,}"
        future = ""
        if self.in_time:
            rows += " latest"
            future = "; the future may differ, so renew this with `reductions calibrate`"
        return f"on average over new rows like the {rows} in the calibration set, {claim}{future}."

    def state(self) -> dict[str, Any]:
        """Return the guarantee as plain values."""
        return asdict(self) | {"thresholds": list(self.thresholds)}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], classes: int) -> "Guarantee":
        """Return the guarantee whose `state` this is, or raise ValueError."""
        try:
            asked = cls.asked(
                state["coverage"], state["per_class"], state["max_error"], state["confidence"]
            )
        except UsageError as error:
            raise ValueError(f"its conformal guarantee is wrong: {error}") from error
        thresholds = tuple(map(float, state["thresholds"]))
        if (
            not asked
            or len(thresholds) != (classes if asked.per_class else 1)
            or any(map(math.isnan, thresholds))
        ):
            raise ValueError("its conformal guarantee is incomplete")
        examples = int(state["examples"])
        in_time = bool(state["in_time"])
        return replace(asked, thresholds=thresholds, examples=examples, in_time=in_time)


def _percent(share: float | None) -> str:
    return f"{100 * (share or 0):.6g}%"
