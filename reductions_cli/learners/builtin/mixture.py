"""The default learner: LightGBM's trees, a linear model and a kernel, alone or mixed.

A mixture's log-odds are its parts', weighted by their shares. Unless the shares are given, each
subproblem mixes trees and the linear model as its own held-out rows advise.
"""

import importlib.util
import json
from collections.abc import Callable
from dataclasses import astuple
from functools import cache
from pathlib import Path

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.errors import DataError, LearnerError, UsageError, show
from reductions_cli.io.model import Record
from reductions_cli.learners.base import (
    Abilities,
    Call,
    Files,
    Learner,
    Subproblem,
    Table,
    Validated,
)
from reductions_cli.learners.builtin.kernel import WIDEST, Kernel, fit_kernel
from reductions_cli.learners.builtin.linear import Linear, LinearFit, constant_model
from reductions_cli.learners.builtin.sample import Clock, Sample, probability
from reductions_cli.learners.builtin.settings import OF_TREES, PART_OF, PARTS, read_setting
from reductions_cli.learners.builtin.trees import NAME, SETTINGS, Fit, Rows, Trees, lightgbm_module

Mixture = list[tuple[float, Trees | Linear | Kernel]]
_LOADERS: dict[str, type[Trees | Linear | Kernel]] = {
    "trees": Trees,
    "linear": Linear,
    "kernel": Kernel,
}
_LINEAR_SHARES = (0, 0.25, 0.5, 0.75, 1)


class DefaultLearner(Learner[Rows, Mixture]):
    def __init__(
        self, variant: str = "", args: tuple[str, ...] = (), *, only_trees: bool = False
    ) -> None:
        """A variant is one of the parts, alone."""
        if variant and (only_trees or variant not in PARTS):
            raise UsageError(
                f"{NAME if only_trees else 'default'} has no variant called {show(variant)}. "
                f"Use {', '.join(f'default:{part}' for part in PARTS)}."
            )
        self._given = dict(read_setting(word, only_trees) for word in args)
        self.only_part = "trees" if only_trees else variant
        if self.only_part:
            self._given.setdefault(self.only_part, "1")
        shares = {part: float(self._given[part]) for part in PARTS if part in self._given}
        self._shares = {part: n / sum(shares.values()) for part, n in shares.items() if n}
        if shares and not self._shares:
            raise UsageError("every share in --learner-args is 0. Give one above it: trees=1.")
        unasked = ("trees",) if "num_iterations" in self._given else ("trees", "linear")
        for name in self._given:
            if name in PART_OF and PART_OF[name] not in (self._shares or unasked):
                raise UsageError(
                    f"{name} is a setting of a part with no share. Add {PART_OF[name]}=1."
                )
        self._of_trees = {name: self._given[name] for name in self._given if name in OF_TREES}
        linear = list(self._shares) == ["linear"]
        self.abilities = Abilities(True, True, scale=True, linear=linear, validates=True)
        self.record = Record(
            NAME, preset=True, options=" ".join([f"default:{variant}", *args] if variant else args)
        )

    def check_installed(self) -> None:
        if importlib.util.find_spec("lightgbm") is None:
            raise LearnerError("the default learner is missing. Install it: pip install lightgbm")

    def fingerprint(self) -> str:
        return repr((lightgbm_module().__version__, SETTINGS, PARTS, self._given))

    def prepare(self, table: Table, folder: Path) -> Rows:
        lightgbm_module()
        if "kernel" in self._shares and len(table.names) > WIDEST:
            raise LearnerError(
                f"the kernel takes at most {WIDEST:,} features, and there are "
                f"{len(table.names):,}. Use --learner default:linear."
            )
        return Rows(table, SETTINGS | self._of_trees)

    def fit(self, table: Rows, subproblem: Subproblem, call: Call) -> Files:
        try:
            return self._fit(table, Sample(subproblem, table.repeats()), Clock(NAME, call))
        except (lightgbm_module().basic.LightGBMError, np.linalg.LinAlgError) as error:
            raise LearnerError(f"on {call.about}, {NAME} failed: {str(error).strip()}") from error

    def _fit(self, table: Rows, sample: Sample, clock: Clock) -> Files:
        given, files = self._given, {}
        penalty = float(given["penalty"]) if "penalty" in given else None
        linear = cache(lambda: LinearFit(table.values, sample, penalty, clock))
        trees = cache(lambda: Fit(table, sample, self._of_trees, clock))
        shares = self._shares or self._choose_shares(table, sample, trees, linear)
        held_out = []
        if "trees" in shares and not table.can_split:
            shares = {part: n for part, n in shares.items() if part != "trees"}
            shares = {part: n / sum(shares.values()) for part, n in shares.items()}
        if "trees" in shares:
            files["trees"] = trees().text()
            held_out.append(shares["trees"] * trees().held_out_logits)
        if "linear" in shares:
            files["linear"] = linear().packed()
            held_out.append(shares["linear"] * linear().held_out_logits)
        if "kernel" in shares:
            gamma, c = float(given.get("gamma", 1)), float(given.get("c", 3))
            files["kernel"] = fit_kernel(table.values, sample, gamma, c, clock)
        if not shares:
            files["linear"] = constant_model(table.values.shape[1], sample.constant_logit)
            shares, validated = {"linear": 1}, Validated(0, 0)
        elif "kernel" not in shares and all(map(len, held_out)):
            validated = sample.validate(np.sum(held_out, axis=0))
        else:
            validated = None
        if list(shares) == ["trees"]:
            files = {"model": files["trees"]}
        else:
            files["shares"] = json.dumps(shares).encode()
        return files | ({"validation": b"%.4g %.4g" % astuple(validated)} if validated else {})

    def _choose_shares(
        self, table: Rows, sample: Sample, trees: Callable[[], Fit], linear: Callable[[], LinearFit]
    ) -> dict[str, float]:
        if not table.can_split:
            return {"linear": 1}
        if not sample.folds or "num_iterations" in self._given:
            return {"trees": 1}
        if linear().is_perfect():
            return {"linear": 1}
        by_trees, by_linear = trees().held_out_logits, linear().held_out_logits
        share = min(
            _LINEAR_SHARES,
            key=lambda share: sample.held_out_loss(by_trees + share * (by_linear - by_trees)),
        )
        return {part: n for part, n in (("trees", 1 - share), ("linear", share)) if n}

    def validation(self, files: Files) -> Validated | None:
        if "validation" not in files:
            return None
        return Validated(*map(float, files["validation"].split()))

    def load(self, files: Files) -> Mixture:
        try:
            if "model" in files:
                return [(1.0, Trees(files["model"]))]
            shares = json.loads(files["shares"])
            if not abs(sum(shares.values()) - 1) < 1e-6:
                raise ValueError("its shares do not add up to 1")
            return [(shares[part], _LOADERS[part](files[part])) for part in shares]
        except (KeyError, ValueError, TypeError, AttributeError, RecursionError) as error:
            raise DataError(f"the model is damaged ({error}). Train it again.") from error

    def predict(
        self, table: Rows, classifier: Mixture, call: Call, rows: Ints | None = None
    ) -> Floats:
        values = (
            table.values
            if rows is None or len(rows) == table.values.shape[0]
            else table.values[rows]
        )
        if any(part.width != values.shape[1] for _, part in classifier):
            raise DataError("the model is damaged (its features do not match). Train it again.")
        return probability(np.sum([share * part.logits(values) for share, part in classifier], 0))
