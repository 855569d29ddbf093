"""A model records which learner trained it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LearnerRecord:
    """This is what a model says of its learner. It names one, and never supplies a command."""

    name: str
    preset: bool
    contract: str = ""  # how examples and predictions were spelled
    options: str = ""  # for people to read
