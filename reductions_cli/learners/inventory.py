"""This module lists the learners that this machine knows by name, and which of them can run."""

from dataclasses import dataclass

from reductions_cli import log
from reductions_cli.errors import DataError, LearnerError
from reductions_cli.learners.catalog import BUILT_IN, find_learner, presets, user_learners
from reductions_cli.learners.external.learner import ExternalLearner

_BUILT_IN_ABOUT = {
    "default": "LightGBM's trees, a linear model and a kernel, mixed by validation",
    "lightgbm": "LightGBM's boosted trees alone, as a library",
}


@dataclass(frozen=True)
class Entry:
    """This is a row of `reductions learners`."""

    name: str
    installed: bool
    about: str
    install: str
    weights: bool
    probabilities: bool


def _entry(name: str) -> Entry:
    learner = find_learner(name)
    about = _BUILT_IN_ABOUT.get(name, "")
    install = "pip install lightgbm"
    try:
        if isinstance(learner, ExternalLearner):
            about = learner.spec.about
            install = learner.spec.install
            learner.check_can_train()
        learner.check_installed()
        installed = True
    except LearnerError:
        installed = False
    can = learner.abilities
    return Entry(name, installed, about, install, can.takes_weights, can.gives_probabilities)


def inventory() -> list[Entry]:
    """List the known learners, without starting any of them."""
    entries = []
    for name in dict.fromkeys([*BUILT_IN, *presets(), *user_learners()]):
        try:
            entries.append(_entry(name))
        except DataError as error:  # one broken file of the user's must not hide the rest
            log.warn(str(error))
    return entries
