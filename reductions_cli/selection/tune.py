"""`train --tune` trains the stack and the settings that do best on held-out examples."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reductions_cli import log
from reductions_cli.errors import UsageError
from reductions_cli.learners.builtin.mixture import DefaultLearner
from reductions_cli.learners.external.spec import Words
from reductions_cli.learners.jobs import OutOfTime
from reductions_cli.model.trained import TrainedModel
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.selection.averaging import AVERAGING, average_ties
from reductions_cli.selection.candidates import families, other_stacks
from reductions_cli.selection.cross_validation import Validation, optimism
from reductions_cli.selection.halving import Candidate, Halving, beats, flags
from reductions_cli.selection.search import MakeLearner, Search
from reductions_cli.training.fit import NO_BETTER_THAN_CONSTANT, fit_model, warn_about
from reductions_cli.training.input import TrainingInput
from reductions_cli.training.plan import default_stages, read_training_set
from reductions_cli.training.subproblems import Subproblems
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_FEWEST_EXAMPLES = 25


@dataclass(frozen=True)
class Tuning:
    """This is what the user gave, which stays as it is. The rest is searched."""

    requests: Sequence[StageRequest] | None
    args: Words
    make_learner: MakeLearner
    budget: float | None = None  # seconds, from reading to the end of the last training
    jobs: int = 1

    @property
    def is_thorough(self) -> bool:
        """Return whether to try more, as there is a budget to spend."""
        return self.budget is not None


def tune_and_train(examples: TrainingInput, tuning: Tuning, how: Training) -> TrainedModel:
    """Search for the best candidate, and return it trained on every example."""
    deadline = time.time() + (tuning.budget or math.inf)
    learner = tuning.make_learner(tuning.args)
    requests = tuning.requests
    if (given := examples.stack).stages:
        raise UsageError(
            "--tune needs the original labels, and this is a reduced stream. Give it the examples "
            f"as they were before `reduce`, with --stack '{given.words()}' to keep these stages."
        )
    data = read_training_set(examples, learner, how.progress, validates=True)
    validation = Validation(given, data, replace(how, cache=None), tuning.jobs, tuning.is_thorough)
    if requests is None:
        requests = default_stages(given, learner, how.seed, data)
    best = Candidate(requests, validation.complete(requests, learner).words(), tuning.args, learner)
    if len(data.labels) < _FEWEST_EXAMPLES or not validation.folds:
        log.warn(f"under {_FEWEST_EXAMPLES} examples, or one group, are too few to tune on.")
    else:
        halving = Halving(validation, best, deadline)
        best = _search(given, data, Search(validation, halving, tuning.make_learner), tuning, how)
    log.info(f"chose --task {given.problem} {flags(best)}")
    stack = validation.complete(best.requests, best.learner)
    model = fit_model(Subproblems(stack, data), best.learner, how)
    warn_about(model, best.learner)
    if (late := time.time() - deadline) > 1:
        log.warn(f"training on every example ran {late:.0f} s over the --budget.")
    return model


def _search(
    given: Stack, data: TrainingSet, search: Search, tuning: Tuning, how: Training
) -> Candidate:
    """Return the candidate to train, and say what loss to expect of it."""
    halving = search.halving
    first = search.best
    try:
        halving.open()
    except OutOfTime:
        log.warn("the --budget is too short to try anything, so this is what plain `train` does.")
        return first
    averages = isinstance(first.learner, DefaultLearner) and not tuning.args
    if averages and halving.has_budget:
        most = AVERAGING.share_of_budget * (halving.spare() - halving.reserve) + halving.reserve
        halving.least_reserve = min(most, (1 + AVERAGING.most_members) * first.final_seconds)
    settings = []
    if not tuning.args:
        settings = families(first.learner, len(data.labels), data.width, tuning.is_thorough)
    if tuning.requests is None:
        search.run(other_stacks(given, first.learner, data, how.seed), settings)
        for family in settings:  # a linear part has a default stack of its own
            own = default_stages(given, tuning.make_learner(family.start), how.seed, data)
            search.challenge(own, family.start, search.best)
    else:
        search.run([], settings)
    best = search.best
    if best is not first and not beats(
        halving.loss(best), halving.loss(first), best.stack == first.stack
    ):
        log.info("no candidate beat the default by more than the validation's noise.")
        best = first
    if averages and (average := average_ties(best, search.finished, halving, tuning.make_learner)):
        halving.report(average, "their average")
        search.finished.append(average)
        best = average
    loss = halving.loss(best)
    allowance = 0.0
    if best is not first:
        allowance = optimism([halving.loss(each) for each in search.finished], how.seed)
    log.info(
        f"expect a loss of {loss.mean + allowance:.4g} on new examples, from {loss.examples:,} "
        "held-out ones, corrected for selection bias."
    )
    if loss.no_better_than_constant():
        log.warn(NO_BETTER_THAN_CONSTANT)
    return best
