"""Compare a stack's regret with its theoretical bound. Figures are means over the examples."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.decisions.base import Predictions
from reductions_cli.evaluation.boosting_curve import BoostingRound, boosting_curve
from reductions_cli.evaluation.labelled import gather
from reductions_cli.evaluation.regrets import Basis, Level, Regrets
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.lists import leading_rows
from reductions_cli.tasks.registry import task_of


@dataclass(frozen=True)
class StageAudit:
    """These are a stage's loss, regret and bound, as means over its problems."""

    stage: str
    problem: str
    problems: int
    loss: float
    regret: float
    constant_regret: float | None
    bound: float | None  # from the regrets of the stage below
    floor: float | None  # the bound if those were 0


@dataclass(frozen=True)
class SubproblemAudit:
    """These are the loss and the regret of one leaf."""

    tag: str
    about: str
    loss: float
    regret: float
    constant_regret: float | None
    share: float  # of all the subproblems' regret


@dataclass(frozen=True)
class CodeAudit:
    """This is the first stage's output code, with each row's error."""

    name: str
    least_distance: int
    classes: list[str]
    rows: list[str]  # a 0 or 1 for each class
    errors: list[float]  # each row's regret, as a share of its weight
    squared: bool


@dataclass(frozen=True)
class Audit:
    """These are the keys of `audit --json`. The learner comes last among the `stages`."""

    stack: str
    metric: str
    examples: int
    loss: float
    regret: float
    bound: float | None  # from the learner's regrets, carried up through every stage
    holds: bool | None
    vacuous: bool | None
    worst_regret: float
    grid_share: float | None  # these three add up to the bound
    learner_share: float | None
    outside_share: float
    outside_examples: int  # those that the stack cannot encode
    stages: list[StageAudit]
    subproblems: list[SubproblemAudit]  # the costliest first
    code: CodeAudit | None
    boosting: list[BoostingRound] | None


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def audit(stack: Stack, batches: Iterable[Predictions], name: str) -> Audit:
    """Return the audit of a stack, from its predictions for labelled examples."""
    regrets = Regrets(stack)
    labelled = gather(task_of(stack), regrets.accumulate(batches), name)
    task, labels = labelled.task.regret_problem(labelled.labels)
    loss = float(task.losses(labelled.labels, labelled.predictions).mean())
    labelled = replace(labelled, task=task, labels=labels)
    each = labelled.losses()
    least, most = labelled.loss_range()
    size = len(each)
    regret = float((each - least).mean())
    worst = float((most - least).mean())
    constant = labelled.constant_losses()
    constant_regret = None if constant is None else float((constant - least).mean())
    outside = ~task.encodable(labelled.labels)[leading_rows(task, labelled.labels)]
    outside_share = float((each - least)[outside].sum() / size)

    bounds = [each_node.mean(axis=0) / size for each_node in regrets.bounds()]
    bound = math.nan if outside.all() else regret
    grid = 0.0
    if bounds:
        bounds[0][[Basis.BRANCHES, Basis.LEAVES]] += math.nan if outside.all() else outside_share
        bound, grid = bounds[0][[Basis.LEAVES, Basis.PERFECT_LEAVES]]

    given = [(str(stack.problem), 1, loss, regret, constant_regret)]
    for stage, level in zip(stack.stages, regrets.levels, strict=True):
        given.append(
            (
                str(stage.makes),
                len(level.loss),
                float(level.loss.mean() / size),
                float(level.regret.mean() / size),
                float(level.constant_regret.mean() / size),
            )
        )
    stages = [
        StageAudit(
            stage.words(),
            *figures,
            _known(own[Basis.BRANCHES]),
            _known(own[Basis.PERFECT_BRANCHES]),
        )
        for stage, figures, own in zip(stack.stages, given, bounds, strict=False)
    ]
    whole = SubproblemAudit(stack.tag(0), stack.describe(0), loss, regret, constant_regret, 1.0)
    proved = not math.isnan(bound)
    return Audit(
        stack=stack.words(),
        metric=labelled.metric,
        examples=size,
        loss=loss,
        regret=regret,
        bound=_known(bound),
        holds=bool(regret <= bound + 1e-9 * worst) if proved else None,
        vacuous=bool(bound >= worst > 0) if proved else None,
        worst_regret=worst,
        grid_share=float(grid) if proved else None,
        learner_share=_known(np.maximum(bound - grid - outside_share, 0)),
        outside_share=outside_share,
        outside_examples=int(outside.sum()),
        stages=[*stages, StageAudit("the learner", *given[-1], None, None)],
        subproblems=_ranked(stack, regrets.levels[-1], size) if stages else [whole],
        code=_code_audit(stack, regrets.levels[0]) if stages else None,
        boosting=boosting_curve(stack),
    )


def _ranked(stack: Stack, leaves: Level, size: int) -> list[SubproblemAudit]:
    figures = np.column_stack([leaves.loss, leaves.regret, leaves.constant_regret]) / size
    shares = leaves.regret / (leaves.regret.sum() or 1)
    table = np.column_stack([figures, shares]).tolist()
    return [
        SubproblemAudit(stack.tag(leaf), stack.describe(leaf), *table[leaf])
        for leaf in np.argsort(-leaves.regret, kind="stable").tolist()
    ]


def _code_audit(stack: Stack, branches: Level) -> CodeAudit | None:
    """Return the error of each row of the first stage's output code, if it has one."""
    stage = stack.stages[0]
    code = stage.output_code()
    if code is None:
        return None

    def by_row(sums: Floats) -> Floats:
        totals: Floats = sums.reshape(stage.shape[0], -1).sum(axis=1)[: len(code)]
        return totals

    weights = by_row(branches.weight)
    regrets = by_row(branches.regret)
    errors = regrets / np.where(weights > 0, weights, 1)
    rows = code.serialise().split(",")
    classes = stack.spec.as_written(stack.classes)
    return CodeAudit(code.name, code.least_distance, classes, rows, errors.tolist(), branches.soft)
