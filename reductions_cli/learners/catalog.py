"""Finding a learner: by a preset's name, by its file, or in the user's configuration folder."""

import os
from pathlib import Path
from typing import Any

from reductions_cli.errors import LearnerError, UsageError, printable, show
from reductions_cli.learners.base import Learner, LearnerRecord
from reductions_cli.learners.builtin.mixture import DefaultLearner
from reductions_cli.learners.builtin.trees import NAME

DEFAULT = "default"
BUILT_IN = (DEFAULT, NAME)
_PRESETS = Path(__file__).parent / "presets"


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_PRESETS.glob("*.yaml"))}


def user_folder() -> Path:
    config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(config, "reductions", "learners")


def user_learners() -> dict[str, Path]:
    return {path.stem: path for path in sorted(user_folder().glob("*.y*ml"))}


def find_learner(choice: str, args: tuple[str, ...] = ()) -> Learner[Any, Any]:
    """The learner that `choice` names: a name or a file, and optionally `:VARIANT`."""
    name, variant = choice, ""
    if ":" in choice and not os.path.exists(choice):
        name, _, variant = choice.rpartition(":")
    if name in BUILT_IN:
        return DefaultLearner(variant, args, only_trees=name == NAME)
    path = presets().get(name) or user_learners().get(name) or Path(name)
    if not path.exists():
        known = ", ".join([*BUILT_IN, *presets(), *user_learners()])
        raise UsageError(
            f"there is no learner called {show(choice)}. Give a learner file, or one of {known}."
        )
    # Imported here, so that the default learner starts without msgspec.
    from reductions_cli.learners.external.learner import ExternalLearner
    from reductions_cli.learners.external.spec import read_spec

    preset = name in presets()
    return ExternalLearner(read_spec(path), path.parent, preset=preset, variant=variant, args=args)


def learner_to_train(choice: str, args: tuple[str, ...] = ()) -> Learner[Any, Any]:
    """Find a learner, check that it is installed, and ask what it can do."""
    learner = find_learner(choice, args)
    learner.check_installed()
    learner.query_abilities()
    return learner


def learner_of_model(record: LearnerRecord, choice: str | None) -> Learner[Any, Any]:
    """The learner for a stored model. Its commands come from this machine or from `choice`."""
    if choice:
        learner = find_learner(choice)
    elif record.preset and (record.name == NAME or record.name in presets()):
        learner = find_learner(record.name)
    elif not record.preset and (path := user_learners().get(record.name)):
        learner = find_learner(str(path))
    else:
        raise LearnerError(
            f"this model was trained by the learner {show(record.name)}, and a model never "
            "supplies commands. Give that learner's file with --learner FILE, or copy it to "
            f"{printable(str(user_folder() / record.name))}.yaml."
        )
    if (learner.record.name, learner.record.contract) != (record.name, record.contract):
        trained, given = (printable(f"{r.name} ({r.contract})") for r in (record, learner.record))
        raise UsageError(f"this model was trained by {trained}, not {given}. Give that learner.")
    return learner
