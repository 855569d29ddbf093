"""This module finds a user's stage: as an object, by its file, or by its name.

It imports the readers of stage files and of entry points only on use, as they are slow to load.
"""

import inspect
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from reductions_cli.errors import ReductionsError, StageError, UsageError, count, printable, show
from reductions_cli.formats.model_file import load_model
from reductions_cli.limits import Limits
from reductions_cli.model.trained import TrainedModel
from reductions_cli.reductions.grammar import STAGES
from reductions_cli.reductions.stack import Stack
from reductions_cli.reductions.user_reduction import Reduction as UserReduction
from reductions_cli.reductions.user_stage import (
    RESERVED,
    Outline,
    UserStage,
    UserStageKind,
    describe_exception,
    stage_needed,
    user_stages_of,
)

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "reductions.stages"
StageChoice: TypeAlias = str | os.PathLike[str] | UserReduction | type[UserReduction]


def user_folder() -> Path:
    """Return the folder of the user's own stage files."""
    config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(config, "reductions", "stages")


def user_files() -> dict[str, Path]:
    """Return the files in that folder, by their names without the suffix."""
    return {path.stem: path for path in sorted(user_folder().glob("*.y*ml"))}


def registered() -> dict[str, "EntryPoint"]:
    """Return the stages that installed packages register, by name. None is imported."""
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=ENTRY_POINTS)}


def user_words() -> list[str]:
    """Return the names that --stack takes besides the built-in ones."""
    return sorted({*user_files(), *registered()} - set(RESERVED))


@dataclass(frozen=True)
class StageFinder:
    """This finds stages among those `given`, then in the user's folder, then in packages."""

    given: Sequence[StageChoice] = ()  # to --stage
    timeout: float | None = None  # of one call to a stage's program

    def kind_of(self, choice: StageChoice) -> UserStageKind:
        """Return the stage that an object, a class, a stage file or a name stands for."""
        if isinstance(choice, type) and issubclass(choice, UserReduction):
            return UserStageKind.of(_instance_of(choice))
        if isinstance(choice, UserReduction):
            return UserStageKind.of(choice)
        if not isinstance(choice, str | os.PathLike):
            raise UsageError(
                f"{show(repr(choice))} is not a stage. Give its words, its file, or an object of "
                "a subclass of reductions_cli.Reduction."
            )
        word = os.fspath(choice)
        if not _is_path(word):
            for kind in self._named(word):
                return kind
        if _is_path(word) or os.path.isfile(word):
            return self._read(word)
        known = [*STAGES, *user_words()]
        raise UsageError(
            f"there is no stage called {show(word)}. Give a stage file, or one of "
            f"{', '.join(known)}."
        )

    def _read(self, path: str | Path) -> UserStageKind:
        from reductions_cli.user_stages.stage_file import read_stage_file

        return UserStageKind.of(read_stage_file(str(path), self.timeout))

    def _named(self, name: str) -> Iterator[UserStageKind]:
        """Yield each stage that has this name, the one that the user most plainly meant first."""
        given = [StageFinder((), self.timeout).kind_of(choice) for choice in self.given]
        yield from (kind for kind in given if kind.name == name)
        files = user_files()
        if name in files:
            yield self._read(files.pop(name))
        if entry := registered().get(name):
            yield UserStageKind.of(_load(entry))
        for path in files.values():  # a file need not be called after its stage
            with suppress(ReductionsError):
                kind = self._read(path)
                if kind.name == name:
                    yield kind

    def with_code(self, stack: Stack, required: bool = True) -> Stack:
        """Return a stack that was read from a file, with the code of its user's stages found."""
        stages = list(stack.every_stage)
        for index, stage in enumerate(stages):
            if isinstance(stage, UserStage) and not stage.code:
                stages[index] = self._in_place_of(stage, required)
        return replace(stack, every_stage=tuple(stages))

    def load_model(self, path: str, limits: Limits) -> TrainedModel:
        """Return the model in a file, ready to decode."""
        model = load_model(path, limits)
        return replace(model, stack=self.with_code(model.stack))

    def _in_place_of(self, stored: UserStage, required: bool) -> UserStage:
        differing = None
        for kind in self._named(stored.name):
            if kind.name != stored.name:
                continue
            if stored.context.problem not in kind.takes:
                raise _not_the_same(stored, f"takes a {kind.takes[0]} problem")
            found = kind(stored.context, stored.settings)
            if found.outline == stored.outline:
                return found
            differing = differing or found
        if differing:
            raise _not_the_same(stored, _difference(differing.outline, stored.outline))
        if required:
            raise stage_needed(stored.name, printable(str(user_folder())))
        return stored


def _is_path(word: str) -> bool:
    return os.sep in word or word.endswith((".yaml", ".yml"))


def _difference(found: Outline, stored: Outline) -> str:
    if found.makes != stored.makes:
        return f"makes {found.makes} subproblems, not {stored.makes} ones"
    if found.subproblems != stored.subproblems:
        return f"makes {count(found.subproblems, 'subproblem')}, not {stored.subproblems:,}"
    return "encodes the labels in another way"


def _not_the_same(stored: UserStage, difference: str) -> StageError:
    return StageError(
        f"the stage `{stored.name}` is not the one that made these subproblems: it {difference}. "
        "Give that one, or train again."
    )


def _instance_of(kind: type[UserReduction]) -> UserReduction:
    try:
        return kind()
    except Exception as error:  # the user's code may raise anything
        raise StageError(f"{kind.__name__}() {describe_exception(error)}") from error


def _load(entry: "EntryPoint") -> UserReduction:
    """Return an object of the class that a package has registered."""
    about = f"the stage {show(entry.name)}, which a package registers as {printable(entry.value)},"
    try:
        loaded = entry.load()
    except Exception as error:  # importing a package may raise anything
        raise StageError(f"{about} cannot be imported: {printable(repr(error))}.") from error
    if not (isinstance(loaded, type) and issubclass(loaded, UserReduction)):
        raise StageError(f"{about} is not a subclass of reductions_cli.Reduction.")
    if getattr(loaded, "name", None) != entry.name:
        raise StageError(f"{about} has another `name`, so a model could not find it again.")
    return _instance_of(loaded)


def code_fingerprint(stack: Stack) -> list[object]:
    """Return what changes when the code of a stack's user's stages does."""
    from reductions_cli.learners.external.dependencies import checksums
    from reductions_cli.user_stages.stage_file import ProgramReduction

    found: list[object] = []
    for stage in user_stages_of(stack.stages):
        if stage.code:
            reduction = stage.code.original
            if isinstance(reduction, ProgramReduction):
                found.append(repr(reduction))
                files = reduction.sources()
            else:
                files = [Path(inspect.getfile(type(reduction)))]
            found.append(checksums({str(path): path for path in files}))
    return found
