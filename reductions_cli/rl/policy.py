"""A policy has a cost model for each step, or one for all. This module also has its file."""

import io
import itertools
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import yaml

from reductions_cli.data.classes import class_key
from reductions_cli.data.examples import Examples
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.errors import BadLine, DataError, UsageError, listing, printable
from reductions_cli.formats.model_file import load_model, model_bytes, model_from_bytes
from reductions_cli.formats.vw.fast_features import read_matrix
from reductions_cli.limits import Limits
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.reductions.problems import Problem
from reductions_cli.rl.episodes import Actor, Episode, format_features
from reductions_cli.system import archives
from reductions_cli.system.files import replacing
from reductions_cli.text.safe_yaml import dump_yaml, load_yaml

VERSION = 1
_KIND = "reductions-policy"
MANIFEST = "policy.yaml"
_MOST_REMEMBERED = 200_000


@dataclass
class Policy:
    """This is a trained policy."""

    horizon: int
    window: int
    shared: bool  # one model, with the step as a feature
    models: list[TrainedModel] = field(default_factory=list)

    def features(self, history: tuple[str, ...], step: int) -> str:
        """Return what a step's model sees of a history, as VW text."""
        return format_features(history, step if self.shared else None)

    def model_at(self, step: int) -> int:
        """Return the index of a step's model.

        Steps that training never reached use the last one.
        """
        return 0 if self.shared else min(step, len(self.models) - 1)


def _unreadable(index: int, fault: BadLine) -> None:
    raise DataError(f"an observation cannot be read: {fault}")


class PolicyActor(Actor):
    """This plays a policy, by taking the action that its step's model predicts to cost least."""

    def __init__(
        self,
        policy: Policy,
        actions: tuple[str, ...],
        predictor: Callable[[TrainedModel], Predictor],
    ) -> None:
        self.policy = policy
        self._actions = actions
        self.predictor = cache(lambda index: predictor(policy.models[index]))
        self._known: dict[tuple[int, str], int] = {}  # many environments repeat their observations

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        """Return the policy's action for each episode."""
        return self.choose([(episode.history, episode.step) for episode in episodes])

    def choose(self, states: Sequence[tuple[tuple[str, ...], int]]) -> list[int]:
        """Return the policy's action for each of some steps and histories."""
        policy = self.policy
        keys = [(policy.model_at(step), policy.features(seen, step)) for seen, step in states]
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        new = sorted({key for key in keys if key not in self._known})
        for index, group in itertools.groupby(new, lambda key: key[0]):
            asked = list(group)
            predictor = self.predictor(index)
            actions = self.action_of_class(index)
            answers = predictor.predict(self.queries(index, [text for _, text in asked])).decisions
            self._known.update(zip(asked, (actions[a] for a in answers.tolist()), strict=True))
        return [self._known[key] for key in keys]

    def queries(self, index: int, texts: Sequence[str]) -> Examples:
        """Return some features as examples for one of the models."""
        names = Vocabulary(self.policy.models[index].space.names, grows=False)
        matrix = read_matrix([text.encode() for text in texts], names, _unreadable)
        return Examples(matrix, matrix.fingerprints())

    def action_of_class(self, index: int) -> list[int]:
        """Return the action that each of a model's classes stands for."""
        stack = self.policy.models[index].stack
        actions, classes = (
            [class_key(name) for name in names] for names in (self._actions, stack.classes)
        )
        if stack.problem is not Problem.COST or sorted(actions) != sorted(classes):
            raise DataError(
                f"the policy chooses among {listing(stack.classes)}, and this environment's "
                f"actions are {listing(self._actions)}. Give the one that it was trained in."
            )
        return [actions.index(name) for name in classes]


def save_policy(policy: Policy, path: str) -> None:
    """Write a policy's file, which appears whole or not at all."""
    manifest = {
        "format": _KIND,
        "version": VERSION,
        "horizon": policy.horizon,
        "window": policy.window,
        "shared": policy.shared,
        "models": len(policy.models),
    }
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archives.add(archive, MANIFEST, dump_yaml(manifest))
        for step, model in enumerate(policy.models, 1):
            archives.add(archive, f"{step}.model", model_bytes(model), compress=False)


def load_steps(folder: Path, limits: Limits, most: int | None = None) -> list[TrainedModel]:
    """Load 1.model, 2.model and so on, up to the first that is missing."""
    paths = itertools.takewhile(
        Path.exists, (folder / f"{step}.model" for step in itertools.count(1))
    )
    return [load_model(str(path), limits) for path in itertools.islice(paths, most)]


def check_window(models: Sequence[TrainedModel], window: int | None) -> int:
    """Return the observation window: the given one, or the shortest that the models need."""
    names = (name for model in models for name in model.space.names)
    ages = (int(found[1]) for name in names if (found := re.match(rb"back(\d{1,6})\|", name)))
    needed = 1 + max(ages, default=0)
    if window and window < needed:
        raise UsageError(f"these models were trained with a longer window. Give --window {needed}.")
    return window or needed


def load_policy(path: Path, limits: Limits) -> Policy:
    """Load a policy file, or a folder of step models."""
    name = printable(str(path))
    if path.is_dir():
        if not (models := load_steps(path, limits)):
            raise DataError(f"{name}: there is no 1.model in this folder, so it is not a policy.")
        return Policy(len(models), check_window(models, None), False, models)
    packed = path.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            if archives.checked_size(archive) > len(packed) + (1 << 20):
                raise ValueError("it is oversized when unpacked")
            manifest = load_yaml(archives.read(archive, MANIFEST))
            if manifest["format"] != _KIND or manifest["version"] > VERSION:
                raise DataError(
                    f"{name}: this policy is newer than the program. Upgrade reductions."
                )
            horizon, window, count = (int(manifest[key]) for key in ("horizon", "window", "models"))
            if min(horizon, window, count) < 1 or count > len(packed):
                raise ValueError("its sizes are out of range")
            steps = [f"{step + 1}.model" for step in range(count)]
            archives.check_members(archive, [MANIFEST, *steps])
            members = (archives.read(archive, step) for step in steps)
            models = [model_from_bytes(member, name, limits) for member in members]
            return Policy(horizon, window, bool(manifest["shared"]), models)
    except (*archives.DAMAGE, yaml.YAMLError, LookupError, TypeError) as error:
        raise DataError(
            f"{name}: this is not a policy, or it is damaged ({printable(str(error)[:100])}). "
            "`reductions rl train` writes one."
        ) from error
