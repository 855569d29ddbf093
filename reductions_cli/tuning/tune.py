"""Training the stack and the settings that do best on held-out training examples."""

import math
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from reductions_cli import notes
from reductions_cli.engine.jobs import OutOfTime
from reductions_cli.engine.leaves import Tree
from reductions_cli.engine.model import Model
from reductions_cli.engine.planning import default_stages
from reductions_cli.engine.training import (
    NO_BETTER_THAN_CONSTANT,
    Training,
    fit_tree,
    warn_if_constant,
)
from reductions_cli.engine.training_set import TrainingSet
from reductions_cli.errors import UsageError
from reductions_cli.learners.spec import Words
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.text.batch import Reading
from reductions_cli.text.examples import open_examples
from reductions_cli.text.source import Source
from reductions_cli.tuning.candidates import families, other_stacks
from reductions_cli.tuning.race import Race, Trial, beats, flags
from reductions_cli.tuning.search import MakeLearner, Search
from reductions_cli.tuning.validation import Validation

_FEWEST_EXAMPLES = 25


@dataclass(frozen=True)
class Tuning:
    """What the user gave stays as it is, and the rest is searched."""

    requests: Sequence[StageRequest] | None
    args: Words
    make_learner: MakeLearner
    budget: float | None = None  # seconds, from reading to the end of the last training
    jobs: int = 1


def tune_and_train(source: Source, reading: Reading, tuning: Tuning, how: Training) -> Model:
    deadline = time.time() + (tuning.budget or math.inf)
    learner, requests = tuning.make_learner(tuning.args), tuning.requests
    examples = open_examples(source, reading, requests[0].name if requests else None)
    if (given := examples.stack).stages:
        raise UsageError(
            "--tune needs the original labels, and this is a reduced stream. Give it the examples "
            f"as they were before `reduce`, with --stack '{given.words()}' to keep these stages."
        )
    with closing(TrainingSet(examples, 0, how.progress, learner.abilities.ordered)) as data:
        validation = Validation(given, data, replace(how, cache=None), tuning.jobs, source.limits)
        if requests is None:
            requests = default_stages(given, learner.abilities, how.seed, data)
        best = Trial(requests, validation.complete(requests, learner).words(), tuning.args, learner)
        if len(data.labels) < _FEWEST_EXAMPLES:
            notes.warn(f"under {_FEWEST_EXAMPLES} examples are too few to tune on.")
        else:
            race = Race(validation, best, deadline)
            best = _search(given, data, Search(validation, race, tuning.make_learner), tuning, how)
        notes.remark(f"chose --task {given.problem} {flags(best)}")
        stack = validation.complete(best.requests, best.learner)
        model = fit_tree(Tree(stack, data), best.learner, how)
    warn_if_constant(model, best.learner)
    if (late := time.time() - deadline) > 1:
        notes.warn(f"training on every example ran {late:.0f} s over the --budget.")
    return model


def _search(
    given: Stack, data: TrainingSet, search: Search, tuning: Tuning, how: Training
) -> Trial:
    race, first = search.race, search.best
    try:
        race.open()
    except OutOfTime:
        notes.warn("the --budget is too short to try anything, so this is what plain `train` does.")
        return first
    settings = [] if tuning.args else families(first.learner, len(data.labels), data.width)
    weighted = bool((data.labels.weight != data.labels.weight[0]).any())
    stacks = other_stacks(given, first.learner, weighted, how.seed)
    search.run(stacks if tuning.requests is None else [], settings)
    # A linear part has a default stack of its own.
    for family in settings if tuning.requests is None else ():
        abilities = tuning.make_learner(family.start).abilities
        own = default_stages(given, abilities, how.seed, data)
        search.challenge(own, family.start, search.best)
    best = search.best
    if best is not first and not beats(
        race.loss(best), race.loss(first), best.stack == first.stack
    ):
        notes.remark("no candidate beat the default by more than the validation's noise.")
        best = first
    if race.loss(best).no_better_than_constant():
        notes.warn(NO_BETTER_THAN_CONSTANT)
    return best
