"""Pilots are a few subproblems that are fitted first, to settle choices for all the others."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reductions_cli.data.labels import Labels
from reductions_cli.learners.base import FitLeaves, LabelsOf, Schedule, Subproblem
from reductions_cli.learners.builtin.constants import KERNEL, PILOTS
from reductions_cli.learners.builtin.kernel import KernelSetting
from reductions_cli.learners.builtin.linear import Scale
from reductions_cli.model.classifiers import JobResult, unpack


@dataclass(frozen=True)
class SharedChoices:
    """These are what a model's subproblems have in common: the penalty, and the parts to fit."""

    many: bool = False  # there are many subproblems
    penalty: float | None = None
    scale: Scale = Scale.PLAIN
    without_trees: bool = False
    kernel: KernelSetting | None = None
    without_kernel: bool = False

    @classmethod
    def of(cls, subproblem: Subproblem) -> "SharedChoices":
        """Return the choices that a subproblem carries, if any."""
        return subproblem.shared if isinstance(subproblem, _SubproblemWithChoices) else cls()

    @classmethod
    def from_pilots(cls, findings: Sequence[Mapping[str, Any]]) -> "SharedChoices":
        """Return the choices that the pilots' validation supports."""
        shared = cls(many=True)
        if linear := [each for each in findings if "penalty" in each]:
            scales = [each["scale"] for each in linear]
            scale = max(Scale, key=scales.count)  # a tie goes to the plainest
            penalties = [each["penalty"] for each in linear if each["scale"] == scale]
            penalty = float(f"{np.exp(np.median(np.log(penalties))):.3g}")
            shared = replace(shared, penalty=penalty, scale=scale)
        kernel = _kernel_of(findings)
        shared = replace(shared, kernel=kernel, without_kernel=not kernel)
        if curves := [each["losses"] for each in findings if "losses" in each and each["sparse"]]:
            losses = np.sum(curves, axis=0)  # for each of the linear model's shares
            gain_little = losses.min() > losses[-1] * (1 - PILOTS.trees_save)
            shared = replace(shared, without_trees=bool(gain_little))
        return shared


def _kernel_of(findings: Sequence[Mapping[str, Any]]) -> KernelSetting | None:
    """Return the pilots' median setting, if half could fit a kernel and it gained them enough."""
    found = [each["kernel"] for each in findings if "kernel" in each]
    if 2 * len(found) < len(findings) or not found:
        return None
    without, mixed = np.sum([each["losses"] for each in found], axis=0)
    median = np.exp(np.median(np.log([each["setting"] for each in found]), axis=0))
    setting = KernelSetting(*(float(f"{number:.3g}") for number in median))
    return setting if mixed < without * (1 - KERNEL.saves) else None


@dataclass(frozen=True)
class _SubproblemWithChoices(Subproblem):
    shared: SharedChoices


class Pilots(Schedule):
    """This fits pilots for the first set of many subproblems. Their choices hold for later sets."""

    def __init__(self) -> None:
        self._shared = SharedChoices()

    def complete(self, subproblem: Subproblem) -> Subproblem:
        """Return the subproblem with the choices made so far."""
        return _SubproblemWithChoices(**vars(subproblem), shared=self._shared)

    def run(self, leaves: Sequence[int], labels: LabelsOf, fit: FitLeaves) -> Iterator[JobResult]:
        """Yield the pilots' results, and then the others'."""
        pilots: list[int] = []
        if not self._shared.many and len(leaves) >= 2 * PILOTS.count:
            self._shared = SharedChoices(many=True)
            pilots = _typical(leaves, labels)
            results = sorted(fit(pilots), key=lambda result: result.leaf)
            findings = [json.loads(unpack(each.classifier)["validation"]) for each in results]
            self._shared = SharedChoices.from_pilots(findings)
            yield from results
        yield from fit([leaf for leaf in leaves if leaf not in pilots])


def _typical(leaves: Sequence[int], labels: LabelsOf) -> list[int]:
    """Return a few leaves that stand for many, by the weight of their rarer label."""
    measured = leaves[:: 1 + len(leaves) // PILOTS.most_measured]
    sizes = np.array([_rarer_weight(labels(leaf)) for leaf in measured])
    order = np.argsort(sizes, kind="stable")
    totals = np.cumsum(sizes[order])
    chosen = np.searchsorted(totals, totals[-1] * (np.arange(PILOTS.count) + 0.5) / PILOTS.count)
    return sorted({measured[index] for index in order[chosen].tolist()})


def _rarer_weight(labels: Labels) -> float:
    return min(math.fsum(labels.weight[labels.target]), math.fsum(labels.weight[~labels.target]))
