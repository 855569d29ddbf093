"""The default learner is LightGBM's trees, a linear model and a kernel, alone or mixed.

A mixture's log-odds are its parts', weighted by their shares. Unless the shares are given, each
subproblem mixes them as its own held-out rows advise. Several mixtures may be averaged.
"""

import copy
import importlib.util
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.errors import DataError, LearnerError, UsageError, show
from reductions_cli.learners.base import (
    ALL_VERIFIED,
    Abilities,
    Call,
    FeatureTable,
    Learner,
    PredictTogether,
    Schedule,
    Subproblem,
    Validated,
)
from reductions_cli.learners.builtin.arguments import DEFAULT as DEFAULT
from reductions_cli.learners.builtin.arguments import NAME, PARTS, read_members
from reductions_cli.learners.builtin.constants import KERNEL, NOISY
from reductions_cli.learners.builtin.gaussian_process import GaussianProcess
from reductions_cli.learners.builtin.kernel import load_kernel
from reductions_cli.learners.builtin.linear import Linear
from reductions_cli.learners.builtin.memory_table import MemoryTable, lightgbm_module
from reductions_cli.learners.builtin.mixture_fit import MixtureFit
from reductions_cli.learners.builtin.pilots import Pilots, SharedChoices
from reductions_cli.learners.builtin.row_predictor import Mixture, Part, RowPredictor
from reductions_cli.learners.builtin.soft_examples import Clock, SoftExamples, probability
from reductions_cli.learners.builtin.target_statistics import TargetStatistics
from reductions_cli.learners.builtin.trees import SETTINGS, Trees, for_noise
from reductions_cli.model.classifiers import Files
from reductions_cli.model.learner_record import LearnerRecord

_REVISION = 9  # of the way of fitting, so that a cache does not serve an older one
_DAMAGE = (KeyError, ValueError, TypeError, AttributeError, OverflowError, RecursionError)


class DefaultLearner(Learner[MemoryTable, Mixture]):
    """This learner runs in our own process, and validates its own choices."""

    def __init__(
        self, variant: str = "", args: tuple[str, ...] = (), *, only_trees: bool = False
    ) -> None:
        """A variant is one of the parts, alone."""
        own_name = NAME if only_trees else DEFAULT
        if variant and (only_trees or variant not in PARTS):
            raise UsageError(
                f"{own_name} has no variant called {show(variant)}. "
                f"Use {', '.join(f'default:{part}' for part in PARTS)}."
            )
        self.only_part = "trees" if only_trees else variant
        self._members = read_members(args, self.only_part, only_trees)
        linear = all(list(member.shares) == ["linear"] for member in self._members)
        self.abilities = Abilities(
            True, True, scale=True, linear=linear, validates=True, verified=ALL_VERIFIED
        )
        self.record = LearnerRecord(
            own_name, preset=True, options=" ".join([variant, *args] if variant else args)
        )

    def for_noisy_labels(self, examples: int) -> "DefaultLearner":
        """Return one with small trees and large leaves, unless the user has chosen the parts."""
        suited = copy.copy(self)
        settings = {name: str(value) for name, value in for_noise(examples).items()}
        suited._members = [
            member._replace(
                given=settings | member.given,
                shares=member.shares or {"trees": 1},
                fewest_trees=NOISY.fewest_trees,
            )
            for member in self._members
        ]
        return suited

    def check_installed(self) -> None:
        """Raise LearnerError if LightGBM is missing."""
        if importlib.util.find_spec("lightgbm") is None:
            raise LearnerError("the default learner is missing. Install it: pip install lightgbm")

    def fingerprint(self) -> str:
        """Return a cache key from LightGBM's version and the settings."""
        return repr((lightgbm_module().__version__, SETTINGS, PARTS, _REVISION, self._members))

    def prepare(self, table: FeatureTable, folder: Path) -> MemoryTable:
        """Load the table into memory."""
        lightgbm_module()
        if (
            any("kernel" in each.shares for each in self._members)
            and len(table.names) > KERNEL.widest
        ):
            raise LearnerError(
                f"the kernel takes at most {KERNEL.widest:,} features, and there are "
                f"{len(table.names):,}. Use --learner default:linear."
            )
        return MemoryTable(table, SETTINGS | self._members[0].of_trees)

    def fit(self, table: MemoryTable, subproblem: Subproblem, call: Call) -> Files:
        """Fit each member's mixture."""
        name = self.record.name
        shared = SharedChoices.of(subproblem)
        clock = Clock(name, call)
        found: dict[str, Any] = {}
        files: dict[str, bytes] = {}
        try:
            for number, member in enumerate(self._members):
                # With a seed of its own, a member adds to an average even if its settings do not.
                own = replace(subproblem, seed=subproblem.seed ^ number)
                sample = SoftExamples(own, table.repeats(), table.design, shared.many)
                fit = MixtureFit(table, sample, member, shared, clock)
                files |= {key + _suffix(number): data for key, data in fit.files().items()}
                found = fit.found | found
        except (lightgbm_module().basic.LightGBMError, np.linalg.LinAlgError) as error:
            raise LearnerError(f"on {call.about}, {name} failed: {str(error).strip()}") from error
        return files | {"validation": _rounded_json(found)}

    def schedule(self) -> Schedule:
        """Return pilots, unless the user has left validation nothing to decide."""
        return Schedule() if all("num_iterations" in m.given for m in self._members) else Pilots()

    def validation(self, files: Files) -> Validated | None:
        """Return how a classifier did on its validation set."""
        found = json.loads(files.get("validation", "{}"))
        return Validated(*found["validated"]) if "validated" in found else None

    def load(self, files: Files) -> Mixture:
        """Return a classifier's parts, each with its share."""
        try:
            if "model" in files:
                return [(1.0, Trees(files["model"], None))]
            count = max(1, sum(key.startswith("shares") for key in files))
            members = [_load_member(files, _suffix(number)) for number in range(count)]
            return [(share / count, part) for member in members for share, part in member]
        except _DAMAGE as error:
            raise DataError(f"the model is damaged ({error}). Train it again.") from error

    def predict(
        self, table: MemoryTable, classifier: Mixture, call: Call, rows: Ints | None = None
    ) -> Floats:
        """Return each row's probability of yes."""
        values = table.values if rows is None else table.take(rows)
        _check_width(classifier, values.shape[1])
        return probability(np.sum([share * part.logits(values) for share, part in classifier], 0))

    def load_together(
        self, names: Sequence[bytes], classifiers: Mapping[int, Files]
    ) -> PredictTogether:
        """Return a quick predictor of single rows."""
        mixtures = [self.load(files) for files in classifiers.values()]
        for mixture in mixtures:
            _check_width(mixture, len(names))
        return RowPredictor(mixtures, len(names))


def _check_width(mixture: Mixture, width: int) -> None:
    if any(part.width != width for _, part in mixture):
        raise DataError("the model is damaged (its features do not match). Train it again.")


def _rounded_json(found: dict[str, Any]) -> bytes:
    """Return JSON with few digits, as the last ones of a sum may differ between machines."""
    return json.dumps(
        json.loads(json.dumps(found), parse_float=lambda n: float(f"{float(n):.5g}"))
    ).encode()


def _suffix(number: int) -> str:
    """Return the end of the names of a member's files."""
    return f".{number + 1}" if number else ""


def _load_member(files: Files, suffix: str) -> Mixture:
    own = {key.removesuffix(suffix): data for key, data in files.items() if key.endswith(suffix)}
    shares = json.loads(own["shares"])
    if not abs(sum(shares.values()) - 1) < 1e-6:
        raise ValueError("its shares do not add up to 1")
    return [(shares[part], _load_part(own, part)) for part in shares]


def _load_part(files: Files, part: str) -> Part:
    if part == "trees":
        score = Linear(files["score"], _columns(files, "score")) if "score" in files else None
        statistics = TargetStatistics(files["statistics"]) if "statistics" in files else None
        return Trees(files[part], _columns(files, part), score, statistics)
    if part == "linear":
        return Linear(files[part], _columns(files, part))
    return GaussianProcess(files["process"]) if "process" in files else load_kernel(files)


def _columns(files: Files, part: str) -> Bools | None:
    """Return the columns that a part uses, or None for all."""
    if f"{part}-columns" not in files:
        return None
    width, _, bits = files[f"{part}-columns"].partition(b"\n")
    return np.unpackbits(np.frombuffer(bits, np.uint8))[: int(width)].astype(bool)
