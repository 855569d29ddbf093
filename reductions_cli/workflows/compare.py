"""The `compare` verb runs an experiment's trials, and compares their losses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reductions_cli import log
from reductions_cli.errors import ReductionsError, UsageError, count
from reductions_cli.evaluation.canvas import check_plot
from reductions_cli.features.embedding.embedder import embedding_with
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.selection.comparison import Result, compare
from reductions_cli.selection.comparison_plot import plot_comparison
from reductions_cli.selection.experiment import Experiment, Study
from reductions_cli.selection.experiment_file import read_experiment
from reductions_cli.selection.trials import Failure, Runner, plan
from reductions_cli.training.resume import open_cache


@dataclass(frozen=True)
class CompareOptions:
    """This says how to run an experiment. Each field is a flag of `reductions compare`."""

    jobs: int = 1
    retry: RetryPolicy = field(default_factory=RetryPolicy)
    limits: Limits = field(default_factory=Limits)
    cache: Path | None = None
    keep_going: bool = False
    per_seed: bool = False
    plot: str | None = None
    features: str | None = None


class TrialsFailed(ReductionsError):
    """Some trials failed under --keep-going. The `results` have every row all the same."""

    def __init__(self, message: str, results: list[Result]) -> None:
        super().__init__(message)
        self.results = results


def experiment_of(paths: Sequence[str], study: Study) -> Experiment:
    """Return the experiment that some data files and flags ask for, or that one file describes."""
    if any(path.endswith((".yaml", ".yml")) for path in paths):
        if len(paths) > 1 or not study.is_empty:
            raise UsageError(
                "an experiment file lists its own data, stacks, learners and seeds. Give it "
                "alone, or give data files with --stack and --learner."
            )
        return read_experiment(paths[0])
    if len(paths) > 1 or not study.is_empty:
        return study.on(paths)
    try:
        return read_experiment(paths[0])
    except ReductionsError as error:
        error.add_note(
            "It was read as an experiment file. If it is data, give --stack or --learner."
        )
        raise


def run_experiment(
    experiment: Experiment, options: CompareOptions, progress: log.Progress
) -> list[Result]:
    """Return the results, and draw any plot. Raise TrialsFailed if some have no figures."""
    if options.plot is not None:
        check_plot(options.plot)
    trials = plan(
        experiment, options.limits, options.keep_going, options.retry.timeout, options.features
    )
    with (
        open_cache(options.cache, experiment.path) as cache,
        embedding_with(options.jobs, options.cache),
    ):
        runner = Runner(options.jobs, options.retry, options.limits, cache)
        outcomes = runner.run_all(trials, progress, options.keep_going)
        results = compare(trials, outcomes, options.per_seed)
        if any(result.is_reward for result in results):
            log.info("on a log of rewards, the loss is the negated reward.")
        if options.plot is not None:
            plot_comparison(results, options.plot)
        # This is raised while the cache is open, so that the finished trials stay in it.
        if failed := sum(isinstance(outcome, Failure) for outcome in outcomes):
            message = f"{failed:,} of {count(len(trials), 'trial')} failed. `status` says why."
            raise TrialsFailed(message, results)
    return results
