"""This module fits one subproblem's parts, and chooses their shares on its validation set."""

import json
from dataclasses import astuple
from functools import cached_property
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.learners.builtin.arguments import Member
from reductions_cli.learners.builtin.constants import KERNEL, NOISY, PILOTS, PROCESS, STACKING
from reductions_cli.learners.builtin.gaussian_process import ProcessFit
from reductions_cli.learners.builtin.kernel import KernelFit, KernelSetting, Machine
from reductions_cli.learners.builtin.linear import LinearFit, pack_linear
from reductions_cli.learners.builtin.memory_table import MemoryTable
from reductions_cli.learners.builtin.pilots import SharedChoices
from reductions_cli.learners.builtin.soft_examples import Clock, SoftExamples
from reductions_cli.learners.builtin.stacking import RareScore
from reductions_cli.learners.builtin.target_statistics import StatisticsFit
from reductions_cli.learners.builtin.trees import TreeFit
from reductions_cli.model.classifiers import Files

Shares = dict[str, float]  # by part


class MixtureFit:
    """This fits one mixture to one subproblem."""

    def __init__(
        self,
        table: MemoryTable,
        sample: SoftExamples,
        member: Member,
        shared: SharedChoices,
        clock: Clock,
    ) -> None:
        given = member.given
        self._given = given
        self._table = table
        self._sample = sample
        self._member = member
        self._shared = shared
        self._clock = clock
        self._validates = "num_iterations" not in given
        penalty = float(given["penalty"]) if "penalty" in given else shared.penalty
        self._linear = LinearFit(table, sample, penalty, shared.scale, clock)
        self.found: dict[str, Any] = {"sparse": table.is_sparse}  # by validation

    @cached_property
    def _score(self) -> RareScore | None:
        if not self._table.has_many_weak or self._table.is_text or not self._validates:
            return None
        penalty = min(self._linear.penalty, STACKING.strongest_penalty)
        return RareScore(self._table, self._sample, penalty, self._clock)

    @cached_property
    def _statistics(self) -> StatisticsFit | None:
        # Where trees can have an indicator for every value, that is less noisy than its mean.
        categories = self._table.categories() if self._score else None
        if categories is None:
            return None
        values = self._table.take(self._sample.rows)
        return StatisticsFit(values, categories, self._sample, self._linear.penalty)

    @cached_property
    def _trees(self) -> TreeFit:
        derived = [each for each in (self._statistics, self._score) if each]
        return TreeFit(self._table, self._sample, self._member, derived, self._clock)

    def files(self) -> Files:
        """Fit the parts that earn a share, and return their files."""
        sample = self._sample
        found = self.found
        asked = self._member.shares
        files: dict[str, bytes] = {}
        shares = asked or self._choose_shares()
        if "trees" in shares and not self._trees.can_split:
            shares = {part: n for part, n in shares.items() if part != "trees"}
            shares = {part: n / sum(shares.values()) for part, n in shares.items()}
        held_out = self._held_out_logits(shares)
        if "kernel" in shares:
            files |= self._asked_kernel().files
        elif not asked and held_out is not None and (mixed := self._with_kernel(held_out)):
            share, kernel_files, held_out = mixed
            files |= kernel_files
            shares = {part: n * (1 - share) for part, n in shares.items() if share < 1}
            shares["kernel"] = share
        files |= self._packed(shares)
        if self._linear.has_chosen:
            found |= {"penalty": self._linear.penalty, "scale": self._linear.scale}
        if not shares:
            only_bias = np.append(np.zeros(self._table.values.shape[1]), sample.constant_logit)
            files["linear"] = pack_linear(only_bias)
            shares = {"linear": 1}
            found["validated"] = (0, 0)
        elif held_out is not None:
            found["validated"] = astuple(sample.validate(held_out))
        return files | {"shares": json.dumps(shares).encode()}

    def _choose_shares(self) -> Shares:
        """Return the shares of the trees and the linear model."""
        if self._shared.without_trees and self._validates:
            return {"linear": 1}
        if self._shared.many and self._validates and self._table.is_text:
            return {"linear": 1}  # trees would add little, and take ten times as long
        if not self._sample.folds or not self._validates:
            return {"trees": 1} if self._trees.can_split else {"linear": 1}
        if self._sample.is_perfect(self._linear.held_out_logits) or not self._trees.can_split:
            return {"linear": 1}
        trees = self._trees.held_out_logits
        linear = self._linear.held_out_logits
        losses = self._losses(trees, linear)
        # Where validation cannot tell the shares apart, the best of them would be luck.
        share = round(
            float(self._sample.likelihoods(losses, (trees + linear) / 2) @ PILOTS.shares), 2
        )
        if min(share, 1 - share) < PILOTS.least_share:
            share = round(share)
        self.found["losses"] = losses
        validated = self._sample.validate(trees)
        if (
            validated.gain < NOISY.least_explained
            and validated.standard_errors < NOISY.least_z_score
        ):
            # Trees would find a region that a rare, heavy cost happened to miss, and call it safe.
            return {"linear": 1}
        return {part: n for part, n in (("trees", round(1 - share, 2)), ("linear", share)) if n}

    def _losses(self, logits: Floats, others: Floats) -> list[float]:
        """Return the validation loss at each share of the `others`."""
        return [self._sample.held_out_loss(logits + n * (others - logits)) for n in PILOTS.shares]

    def _held_out_logits(self, shares: Shares) -> Floats | None:
        # With its penalty settled and no other part, validation would decide nothing.
        is_settled = self._shared.penalty is not None and list(shares) == ["linear"]
        if (
            not shares
            or "kernel" in shares
            or (is_settled and (self._member.shares or not self._shared.kernel))
        ):
            return None
        parts = [
            share * (self._trees if part == "trees" else self._linear).held_out_logits
            for part, share in shares.items()
        ]
        return np.sum(parts, axis=0) if all(map(len, parts)) else None

    def _asked_kernel(self) -> Machine:
        gamma = float(self._given.get("gamma", 1))
        c = float(self._given.get("c", 3))
        fit = KernelFit(self._table.values, self._sample, self._clock)
        machine = fit.solve(KernelSetting(gamma, c))
        assert machine
        return machine if self._member.stores_support_vectors else fit.without_rows(machine)

    def _with_kernel(self, held_out: Floats) -> tuple[float, Files, Floats] | None:
        """Return a kernel's share and files, and the mixture's held-out log-odds, if it gains."""
        if "kernel" in self._given or self._table.is_sparse or len(self._sample) > KERNEL.most_rows:
            return None
        if self._sample.is_regression and not self._shared.many:
            return self._with_process(held_out)
        return self._with_machine(held_out)

    def _with_process(self, held_out: Floats) -> tuple[float, Files, Floats] | None:
        sample = self._sample
        if (
            self._table.values.shape[1] > PROCESS.widest
            or min(fold.training.sum() for fold in sample.folds) < PROCESS.fewest_rows
            or sample.validate(held_out).gain < PROCESS.least_explained
        ):
            return None
        fit = ProcessFit(self._table.values, sample, self._clock)
        own = fit.held_out_logits()
        losses = self._losses(held_out, own)
        if min(losses) >= losses[0] * (1 - PROCESS.saves):
            return None
        share = PILOTS.shares[int(np.argmin(losses))]
        return share, {"process": fit.packed(sample.training)}, held_out + share * (own - held_out)

    def _with_machine(self, held_out: Floats) -> tuple[float, Files, Floats] | None:
        sample = self._sample
        setting = self._shared.kernel
        if (
            self._shared.without_kernel
            or not sample.is_exchangeable
            or min(sample.labels.sum(), (1 - sample.labels).sum()) < KERNEL.fewest_of_a_label
            or (not setting and sample.is_perfect(held_out))
            # Among noise, every row is a support vector: the search would be slow, and futile.
            or (not setting and sample.validate(held_out).gain < NOISY.least_explained)
        ):
            return None
        fit = KernelFit(self._table.values, sample, self._clock)
        machine = fit.solve(setting) if setting else fit.search(sample.held_out_loss(held_out))
        if not machine or machine.loss == np.inf:
            return None
        losses = self._losses(held_out, fit.held_out_logits(machine))
        self.found["kernel"] = {"setting": machine.setting, "losses": (losses[0], min(losses))}
        if min(losses) >= losses[0] * (1 if setting else 1 - KERNEL.saves):
            return None
        machine = fit.without_rows(machine)
        own = fit.held_out_logits(machine)
        share = PILOTS.shares[int(np.argmin(self._losses(held_out, own)))]
        if not share or machine.loss == np.inf:
            return None
        return share, machine.files, held_out + share * (own - held_out)

    def _packed(self, shares: Shares) -> dict[str, bytes]:
        files = {}
        columns = {}
        if "trees" in shares:
            finely = not self._shared.many and "learning_rate" not in self._given
            files["trees"] = self._trees.text(finely)
            columns["trees"] = self._trees.columns
            if self._statistics:
                files["statistics"] = self._statistics.packed()
            if self._score:
                files["score"], columns["score"] = self._score.packed()
        if "linear" in shares:
            files["linear"], columns["linear"] = self._linear.packed()
        for part, used in columns.items():
            if used is not None:
                files[f"{part}-columns"] = b"%d\n%s" % (len(used), np.packbits(used).tobytes())
        return files
