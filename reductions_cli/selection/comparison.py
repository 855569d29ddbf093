"""This module compares the losses of an experiment's trials, by paired intervals and by ranks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.evaluation.intervals import Estimate, mean_over_seeds
from reductions_cli.selection.experiment import DataSet
from reductions_cli.selection.trials import Combination, Failure, Outcome

OK = "ok"


@dataclass(frozen=True)
class Result:
    """This is one row of the table. If one of its trials failed, it has no figures."""

    data: str
    learner: str
    stack: str
    seed: int | None  # None if the row is the mean over all seeds
    seeds: int
    status: str  # OK, or the reason for the failure
    trained: str | None = None
    stages_added: bool = False
    metric: str | None = None
    is_reward: bool = False  # the loss is a negated reward
    examples: int | None = None
    fits: int | None = None
    constant_loss: float | None = None
    loss: Estimate | None = None
    difference: Estimate | None = None  # from the baseline, which itself has None
    baseline: str | None = None
    seconds: float | None = None  # for one seed
    mean_rank: float | None = None


class _Row(NamedTuple):
    """This says which row of the table a trial belongs to."""

    data: str
    learner: str
    stack: str
    seed: int | None


def compare(
    trials: Sequence[Combination], outcomes: Sequence[Outcome | Failure], per_seed: bool = False
) -> list[Result]:
    """Return a result for each data set, learner and stack and, if `per_seed`, for each seed."""
    by_row: defaultdict[_Row, list[Outcome | Failure]] = defaultdict(list)
    for trial, outcome in zip(trials, outcomes, strict=True):
        seed = trial.seed if per_seed else None
        by_row[_Row(trial.data.name, trial.learner_name, trial.stack.name, seed)].append(outcome)

    finished = {}
    reasons = {}
    for row, seeds in by_row.items():
        if failures := [each for each in seeds if isinstance(each, Failure)]:
            reasons[row] = failures[0].reason
        else:
            finished[row] = [each for each in seeds if isinstance(each, Outcome)]

    data_sets = {trial.data.name: trial.data for trial in trials}
    results = []
    for row, seeds in by_row.items():
        if row in finished:
            results.append(_measured(row, data_sets[row.data], finished))
        else:
            results.append(Result(*row, seeds=len(seeds), status=reasons[row]))
    return _with_mean_ranks(results)


def _measured(row: _Row, data: DataSet, finished: Mapping[_Row, Sequence[Outcome]]) -> Result:
    """Return the result of a row whose trials all finished."""
    outcomes = finished[row]
    first = outcomes[0]
    losses = np.array([outcome.losses for outcome in outcomes])
    design = SamplingDesign(groups=first.units)
    result = Result(
        *row,
        seeds=len(outcomes),
        status=OK,
        trained=first.trained,
        stages_added=first.stages_added,
        metric=first.metric,
        is_reward=first.is_reward,
        examples=len(first.losses),
        fits=round(np.mean([outcome.fits for outcome in outcomes])),
        constant_loss=first.constant_loss,
        loss=mean_over_seeds(losses, design),
        seconds=float(np.mean([outcome.seconds for outcome in outcomes])),
    )

    # The baseline is the learner's first stack that finished or, given one stack, the first
    # learner that did.
    if len(data.stacks) > 1:
        rivals = {stack.name: row._replace(stack=stack.name) for stack in data.stacks}
    else:
        rivals = {learner.name: row._replace(learner=learner.name) for learner in data.learners}
    baseline = next(name for name, rival in rivals.items() if rival in finished)
    if rivals[baseline] == row:
        return result
    baseline_losses = np.array([outcome.losses for outcome in finished[rivals[baseline]]])
    difference = mean_over_seeds(losses - baseline_losses, design)
    return replace(result, difference=difference, baseline=baseline)


def _with_mean_ranks(results: Sequence[Result]) -> list[Result]:
    """Rank the methods on each data set, and average each one's ranks (Demšar 2006).

    Equal losses share their places, and a method that failed comes last.
    """
    losses = [result.loss.value if result.loss else np.inf for result in results]
    on_data_set = defaultdict(list)
    for result, loss in zip(results, losses, strict=True):
        on_data_set[result.data, result.seed].append(loss)

    ranks = defaultdict(list)
    for result, loss in zip(results, losses, strict=True):
        rivals = on_data_set[result.data, result.seed]
        better = sum(rival < loss for rival in rivals)
        ranks[result.learner, result.stack, result.seed].append(
            better + (rivals.count(loss) + 1) / 2
        )

    ranked = []
    for result in results:
        if result.loss:
            own = ranks[result.learner, result.stack, result.seed]
            result = replace(result, mean_rank=sum(own) / len(own))
        ranked.append(result)
    return ranked
