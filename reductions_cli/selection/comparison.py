"""Run an experiment's trials, and compare their losses with paired intervals."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reductions_cli import log
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.errors import ReductionsError, count
from reductions_cli.evaluation.intervals import Estimate, mean_over_seeds
from reductions_cli.features.embedding.embedder import embedding_with
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.selection.experiment import read_experiment
from reductions_cli.selection.trials import Outcome, Runner, Trial, plan
from reductions_cli.training.resume import Cache, open_cache


@dataclass(frozen=True)
class Result:
    data: str
    learner: str
    stack: str
    trained: str
    stages_added: bool
    metric: str
    examples: int
    seeds: int
    fits: int
    constant_loss: float | None
    loss: Estimate
    difference: Estimate | None  # from the baseline, which itself has None
    baseline: str | None


def run_experiment(
    path: str,
    cache: Path | None,
    jobs: int,
    retry: RetryPolicy,
    limits: Limits,
    progress: log.Progress,
) -> list[Result]:
    trials = plan(read_experiment(path), limits)
    with open_cache(cache, path) as finished, embedding_with(jobs, cache):
        return compare(trials, run_trials(trials, Runner(jobs, retry, limits, finished), progress))


def run_trials(trials: Sequence[Trial], runner: Runner, progress: log.Progress) -> list[Outcome]:
    finished = runner.cache and Cache(runner.cache.folder, required=False)
    outcomes = []
    progress.begin("trials", len(trials))
    for trial in trials:
        if finished and (packed := finished.get(trial.key)):
            outcomes.append(Outcome.unpacked(packed))
        else:
            try:
                outcomes.append(runner.run(trial))
            except ReductionsError as error:
                error.add_note(f"This was the trial of {trial}.")
                raise
            if finished:
                finished.put(trial.key, outcomes[-1].packed())
        progress.advance()
    if finished and finished.reused:
        log.info(f"reused {count(finished.reused, 'trial')} from an earlier run.")
    return outcomes


def compare(trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> list[Result]:
    """Pair each method with the learner's first stack or, given one stack, the first learner."""
    by_method: defaultdict[tuple[str, str, str], list[Outcome]] = defaultdict(list)
    for trial, outcome in zip(trials, outcomes, strict=True):
        by_method[trial.data.name, trial.learner_name, trial.stack.name].append(outcome)
    losses = {method: np.array([o.losses for o in seeds]) for method, seeds in by_method.items()}
    data_sets = {trial.data.name: trial.data for trial in trials}
    results = []
    for method, seeds in by_method.items():
        data = data_sets[method[0]]
        own = losses[method]
        by_stack = len(data.stacks) > 1
        first = data.name, method[1] if by_stack else data.learners[0].name, data.stacks[0].name
        paired = first != method
        design = SamplingDesign(groups=seeds[0].units)
        results.append(
            Result(
                *method,
                trained=seeds[0].trained,
                stages_added=seeds[0].stages_added,
                metric=seeds[0].metric,
                examples=own.shape[1],
                seeds=len(seeds),
                fits=round(np.mean([outcome.fits for outcome in seeds])),
                constant_loss=seeds[0].constant_loss,
                loss=mean_over_seeds(own, design),
                difference=mean_over_seeds(own - losses[first], design) if paired else None,
                baseline=first[2 if by_stack else 1] if paired else None,
            )
        )
    return results
