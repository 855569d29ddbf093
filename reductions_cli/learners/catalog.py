"""This module finds a learner by a preset's name, by its file, or among the user's own."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from reductions_cli.errors import LearnerError, UsageError, printable, show
from reductions_cli.learners.base import Learner
from reductions_cli.learners.builtin.arguments import DEFAULT, NAME
from reductions_cli.learners.builtin.mixture import DefaultLearner
from reductions_cli.learners.objects.learner import CONTRACT, ObjectLearner, ObjectPredictor
from reductions_cli.learners.objects.names import classifier_class, is_from_elsewhere
from reductions_cli.model.learner_record import LearnerRecord

BUILT_IN = (DEFAULT, NAME)
_SKLEARN = "sklearn"
_ABOUT_THE_DATA = re.compile(r"\w*(?:class_weights?|scale_pos_weight|(?:cat|text)\w*_features?)=")
LearnerChoice: TypeAlias = Any  # a name, a file, a classifier object or its class, or a Learner
_PRESETS = Path(__file__).parent / "presets"


def presets() -> dict[str, Path]:
    """Return the learner files that come with the package, by name."""
    return {path.stem: path for path in sorted(_PRESETS.glob("*.yaml"))}


def user_folder() -> Path:
    """Return the folder of the user's own learner files."""
    config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(config, "reductions", "learners")


def user_learners() -> dict[str, Path]:
    """Return the user's own learner files, by name."""
    return {path.stem: path for path in sorted(user_folder().glob("*.y*ml"))}


def find_learner(
    choice: str, args: tuple[str, ...] = (), features: str | None = None
) -> Learner[Any, Any]:
    """Return the learner that `choice` names: a name or a file, and optionally `:VARIANT`."""
    name = choice
    variant = ""
    if ":" in choice and not os.path.exists(choice):
        name, _, variant = choice.rpartition(":")
    if name in BUILT_IN:
        if features == "raw":
            raise UsageError(
                f"the learner {name} takes only encoded features. Leave out --features, or give "
                "--learner a program or an object that reads the raw ones."
            )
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
    spec = read_spec(path)
    spec = replace(spec, features=features or spec.features)
    return ExternalLearner(spec, path.parent, preset=preset, variant=variant, args=args)


def learner_to_train(
    choice: LearnerChoice, args: tuple[str, ...] = (), features: str | None = None
) -> Learner[Any, Any]:
    """Find a learner, check that it is installed, and ask what it can do.

    `features` is "raw" or "encoded", or None for those that the learner itself asks for.
    """
    if features not in (None, "raw", "encoded"):
        raise UsageError(f"--features is {show(str(features))}. Give raw or encoded.")
    if isinstance(choice, Learner) and not args:
        return choice
    if not isinstance(choice, str | os.PathLike):
        return ObjectLearner(choice, args, features)
    preset, _, variant = os.fspath(choice).partition(":")
    # The preset's program knows neither the user's columns nor the user's classes.
    needs_object = features == "raw" or any(_ABOUT_THE_DATA.match(word) for word in args)
    if preset == _SKLEARN and needs_object:
        return ObjectLearner(_class_named(variant or "RandomForestClassifier"), args, features)
    learner = find_learner(os.fspath(choice), args, features)
    learner.check_installed()
    learner.query_abilities()
    return learner


def learner_words(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """Return settings as --learner-args: NAME=VALUE, or a flag and then its value."""
    words: list[str] = []
    for name, given in settings.items():
        value = given.item() if isinstance(given, np.generic) else given
        if not isinstance(value, str | int | float | tuple | list | dict | None):
            raise UsageError(
                f"learner_args has a {type(value).__name__} for {name}. Give plain values, or "
                "set it on a classifier object and give that as the learner."
            )
        if not name.startswith("-"):
            words.append(f"{name}={str(value).lower() if isinstance(value, bool) else value}")
        elif value is not False:
            words += [name] if value is True or value is None else [name, str(value)]
    return tuple(words)


def _trusted_by(choice: LearnerChoice | None) -> list[Any]:
    """Return the object or class that the user has named for a model of classifier objects."""
    if not isinstance(choice, str | os.PathLike):
        return [] if choice is None else [choice]
    preset, _, name = os.fspath(choice).partition(":")
    if preset != _SKLEARN:
        raise UsageError(
            f"this model was trained by a Python object, not {show(os.fspath(choice))}. "
            "Leave out --learner, or name the object's class: --learner sklearn:module.Class."
        )
    return [_class_named(name)] if is_from_elsewhere(name) else []


def _class_named(name: str) -> Any:
    try:
        return classifier_class(name)
    except ValueError as error:
        raise LearnerError(printable(str(error))) from error


def learner_of_model(record: LearnerRecord, choice: LearnerChoice | None) -> Learner[Any, Any]:
    """Return the learner for a stored model. Its code comes from this machine or from `choice`."""
    if isinstance(choice, Learner):
        return choice
    is_object = not isinstance(choice, str | os.PathLike | None)
    if record.contract == CONTRACT or (is_object and record.preset and record.name == _SKLEARN):
        return ObjectPredictor(record, _trusted_by(choice))
    if is_object:
        raise UsageError(
            f"this model was trained by {show(record.name)}, not an object. Leave out the learner."
        )
    if choice:
        learner = find_learner(os.fspath(choice))
    elif record.preset and (record.name in BUILT_IN or record.name in presets()):
        learner = find_learner(record.name)
    elif not record.preset and (path := user_learners().get(record.name)):
        learner = find_learner(str(path))
    else:
        raise LearnerError(
            f"this model was trained by the learner {show(record.name)}, and a model never "
            "supplies commands. Give that learner's file with --learner FILE, or copy it to "
            f"{printable(str(user_folder() / record.name))}.yaml."
        )
    if isinstance(learner, DefaultLearner) and record.preset and record.name in BUILT_IN:
        return learner  # either reads the other's files, and older models call both lightgbm
    if (learner.record.name, learner.record.contract) != (record.name, record.contract):
        trained, given = (printable(f"{r.name} ({r.contract})") for r in (record, learner.record))
        raise UsageError(f"this model was trained by {trained}, not {given}. Give that learner.")
    return learner


def choice_for_model(record: LearnerRecord, choices: Sequence[str], is_alone: bool) -> str | None:
    """Return the one of the user's --learner choices that trained a model, if one did.

    Unless the model `is_alone`, a choice may be another model's, so a wrong one is no error.
    """
    if is_alone and len(choices) < 2:
        return choices[0] if choices else None
    for choice in choices:
        if record.contract == CONTRACT:
            if choice.partition(":")[0] == _SKLEARN and choice.endswith(f".{record.name}"):
                return choice
        elif find_learner(choice).record.name == record.name:
            return choice
    return None


def split_learner_args(words: str | Sequence[str] | Mapping[str, Any]) -> tuple[str, ...]:
    """Return a learner's settings as words, from a string, a list or a dict."""
    if isinstance(words, Mapping):
        return learner_words(words)
    try:
        return tuple(shlex.split(words) if isinstance(words, str) else map(str, words))
    except ValueError as error:
        raise UsageError(f"--learner-args cannot be split into words: {error}.") from error
