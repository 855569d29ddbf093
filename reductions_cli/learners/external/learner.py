"""This learner runs an external program, as its learner file describes."""

import copy
import os
import re
import shlex
import shutil
import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.errors import DataError, LearnerError, UsageError, printable, show
from reductions_cli.learners.base import (
    ALL_VERIFIED,
    Abilities,
    Call,
    FeatureTable,
    Learner,
    Serve,
    Subproblem,
)
from reductions_cli.learners.external.command_lines import (
    fill,
    merge_args,
    named_files,
    sklearn_launcher,
    with_program,
)
from reductions_cli.learners.external.dependencies import checksums, dependencies
from reductions_cli.learners.external.example_files import FormattedTable
from reductions_cli.learners.external.formats import Format
from reductions_cli.learners.external.kept import KeptClassifier
from reductions_cli.learners.external.output import BadPredictions, read_predictions
from reductions_cli.learners.external.raw_formats import check_takes_raw, format_of
from reductions_cli.learners.external.runs import Run, fresh_run
from reductions_cli.learners.external.spec import Spec, Words, uses
from reductions_cli.learners.objects.names import is_from_elsewhere, module_files
from reductions_cli.model.classifiers import Files, StoredClassifier, unpack
from reductions_cli.model.learner_record import LearnerRecord
from reductions_cli.system.files import scratch_folder, stamps
from reductions_cli.system.processes import Redirects
from reductions_cli.system.scripts import scripts_of, settings_of

_LARGEST_PRINTED_MODEL = 1 << 30
_TRIAL_ROWS = 32
_MOST_KEPT_RUNNING = 32  # processes. A model with more classifiers starts each when it is needed


class ExternalLearner(Learner[FormattedTable, Files]):
    """This runs a program's `train` and `predict` commands on files."""

    def __init__(
        self, spec: Spec, here: Path, *, preset: bool, variant: str = "", args: Words = ()
    ) -> None:
        """`here` is the learner file's folder. `variant` and `args` are the user's choices."""
        for given, placeholder, what in (
            (args, "args", "--learner-args"),
            (variant, "variant", "NAME:VARIANT"),
        ):
            if given and not uses(spec.train, placeholder):
                raise UsageError(
                    f"{spec.name} takes no {what}: its `train` command has no {{{placeholder}}}."
                )
        for pattern, reason in spec.refused_args.items():
            if found := re.search(pattern, " ".join(args)):
                raise UsageError(
                    f"{spec.name} cannot take {show(found[0])} in --learner-args: {reason}."
                )
        self._here = str(here.absolute())
        self._given_args = args
        spec = replace(spec, variant=variant or spec.variant)
        if spec.weighted_variants is not None and spec.variant not in spec.weighted_variants:
            spec = replace(spec, weights="none")
        if spec.features == "raw":
            check_takes_raw(spec)
        self.spec = replace(spec, scale=spec.scale or spec.format == "fasttext")
        self._gives_margins = False
        contract = f"format {spec.format}, labels {' '.join(spec.labels)}"
        if spec.label_column == "last":
            contract += ", label last"
        options = shlex.join([spec.variant, *args] if spec.variant else args)
        self.record = LearnerRecord(spec.name, preset, contract, options)
        self.abilities = self._declared_abilities()

    def _declared_abilities(self) -> Abilities:
        spec = self.spec
        args = " ".join(merge_args(self.for_probabilities().spec.args, self._given_args))
        offered = spec.output == "probability" or spec.for_probabilities is not None
        probabilities = offered and re.search(spec.probability_args, args) is not None
        takes_weights = spec.weights != "none"
        ordered = spec.ordered_args is not None and re.search(spec.ordered_args, args) is not None
        return Abilities(
            takes_weights,
            probabilities,
            spec.scale,
            spec.shuffle,
            spec.linear,
            ordered=ordered,
            centre=spec.centre,
            encoded=spec.features != "raw",
            raw="text" if spec.features == "raw" else None,
            # The tests run every preset, but a variant that is asked for its abilities is anyone's.
            verified=ALL_VERIFIED if self.record.preset and not spec.abilities else frozenset(),
        )

    def with_margins(self) -> Self | None:
        """Return it set to keep the order of its scores, if it prints scores."""
        if self.spec.output != "score":
            return None
        changed = copy.copy(self)
        changed._gives_margins = True
        return changed

    def for_probabilities(self) -> Self:
        """Return it with the commands that its file lists for probabilities."""
        if self.spec.for_probabilities is None:
            return self
        changed = copy.copy(self)
        changed.spec = replace(self.spec, output="probability", **self.spec.for_probabilities)
        return changed

    def own_files(self) -> Files:
        """Return the scripts beside its file."""
        spec = self.spec
        launchers = [each for program in spec.programs.values() for each in program]
        words = chain(spec.train, spec.predict, spec.args, *launchers)
        names = {word.partition("{here}/")[2] for word in words}
        names |= dependencies(spec, self._here).keys()
        here = Path(os.path.abspath(self._here))
        scripts = self._scripts(spec.train, spec.predict, spec.args, *launchers)
        names |= {str(path.relative_to(here)) for path in scripts if path.is_relative_to(here)}
        inside = (name for name in names if not {"..", "/"} & set(Path(name).parts))
        beside = {name: Path(self._here, name) for name in inside}
        return {name: path.read_bytes() for name, path in beside.items() if path.is_file()}

    def with_own_files(self, files: Files, folder: Path) -> "ExternalLearner":
        """Return a copy whose scripts are in `folder`."""
        _write_files(files, folder, mode=0o700)
        moved = copy.copy(self)
        moved._here = str(folder) if files else self._here
        return moved

    def check_installed(self) -> None:
        """Raise LearnerError unless its `predict` program is here."""
        self._command(self.spec.predict, {})

    def check_can_train(self) -> None:
        """Check for the training program, which a machine that only predicts need not have."""
        self._command(self.spec.train, {})

    def query_abilities(self) -> None:
        """Check its program before training, and ask what the chosen variant can do."""
        self.check_can_train()
        dependencies(self.spec, self._here)
        if not self.spec.abilities:
            return
        with scratch_folder() as folder:
            run = Run(self.spec, Call("its own settings", threading.Event(), timeout=300), folder)
            run.program(
                self._command(self.spec.abilities, {}), Redirects(stdout=folder / "abilities")
            )
            words = (folder / "abilities").read_text(errors="replace").split()
        if "no-weights" in words:
            self.spec = replace(self.spec, weights="none")
        self.abilities = self._declared_abilities()
        if "no-probabilities" in words:
            self.abilities = replace(self.abilities, gives_probabilities=False)

    def _command(self, command: Words, values: Mapping[str, str]) -> list[str]:
        found = with_program(self.spec, command, self._here)
        if found is None:
            remedy = self.spec.install and f"Install it: {self.spec.install}"
            program = printable(fill(command[:1], {"here": self._here})[0])
            raise LearnerError(
                f"learner {self.spec.name} needs the program {program}, which cannot be found or "
                f"is not executable. {remedy or 'Install it, or correct the learner file.'}"
            )
        known = {"here": self._here, "variant": self.spec.variant, **values}
        return fill(found, known, merge_args(self.spec.args, self._given_args))

    def _scripts(self, *commands: Words) -> list[Path]:
        """Return the scripts that these commands may run. The interpreter is not one of them."""
        return scripts_of(_relative_words(*commands), self._here)

    def fingerprint(self) -> str:
        """Return a cache key from the settings, and each file that training or predicting uses."""
        spec = self.spec
        templates = (self.spec.train, self.spec.predict)
        commands = [self._command(template, {}) for template in templates]
        launchers = [with_program(spec, template, self._here) or () for template in templates]
        named = []
        for launcher, command in zip(launchers, commands, strict=True):
            named += stamps(named_files((*launcher, *spec.depends_on), command))
        if sklearn_launcher(commands[0]) and is_from_elsewhere(spec.variant):
            named += stamps(module_files(spec.variant))
        words = _relative_words(*launchers, spec.args, self._given_args)
        named += stamps(map(str, settings_of(words, self._here)))
        scripts = scripts_of(words, self._here)
        files = dependencies(spec, self._here) | {str(path): path for path in scripts}
        return repr((spec, commands, named, checksums(files)))

    def prepare(self, table: FeatureTable, folder: Path) -> FormattedTable:
        """Format every row once."""
        return FormattedTable(self.spec, table, folder)

    def fit(self, table: FormattedTable, subproblem: Subproblem, call: Call) -> Files:
        """Run `train`, and try the model on a few rows."""
        files = self._train(table, subproblem, call)
        if self.spec.verify:
            trial = replace(call, about=f"{call.about}, in a trial of the new model")
            self.predict(table, files, trial, np.arange(min(table.height, _TRIAL_ROWS)))
        return files

    def _train(self, table: FormattedTable, subproblem: Subproblem, call: Call) -> Files:
        spec = self.spec
        with fresh_run(spec, call, table.folder) as run:
            train = run.folder / f"train.{table.format.suffix}"
            table.write_training(subproblem, train, run.folder / "weights")
            values = run.values(table.width, train=train, weights=run.folder / "weights")
            values["seed"] = str(subproblem.seed)
            redirects = Redirects(
                stdin=None if uses(spec.train, "train") else train,
                stdout=None if uses(spec.train, "model") else run.folder / "model",
                most_bytes=_LARGEST_PRINTED_MODEL,
            )
            run.program(self._command(spec.train, values), redirects)
            files = _model_files(run.folder, spec.model_suffix)
            # A learner whose `predict` reads no model, such as a fixed rule, need not write one.
            if not any(files.values()) and uses(spec.predict, "model"):
                raise run.nothing_written("no model or an empty one")
            return files

    def load(self, files: Files) -> Files:
        """Return the files as they are."""
        return files

    def predict(
        self, table: FormattedTable, classifier: Files, call: Call, rows: Ints | None = None
    ) -> Floats:
        """Run `predict`, and return its checked output."""
        spec = self.spec
        height = table.height if rows is None else len(rows)
        if 0 < height < spec.min_test_rows:
            rows = np.arange(height) if rows is None else rows
            padded = np.pad(rows, (0, spec.min_test_rows - height), "edge")
            return self.predict(table, classifier, call, padded)[:height]
        with fresh_run(spec, call, table.folder) as run:
            test = run.folder / table.test_name
            predictions = run.folder / "predictions"
            if rows is not None:
                table.write_test(test, rows)
            elif call.keep:
                shutil.copy(table.test_file(), test)
            else:
                test = table.test_file()
            redirects = Redirects(
                stdin=None if uses(spec.predict, "test") else test,
                stdout=None if uses(spec.predict, "predictions") else predictions,
                watched=predictions,
                most_bytes=(1 << 20) + 1024 * height,
            )
            command = self._set_up(classifier, table.width, run, test=test, predictions=predictions)
            run.program(command, redirects)
            if not predictions.is_file():
                raise run.nothing_written("no predictions")
            try:
                return read_predictions(predictions.read_bytes(), spec, height, self._gives_margins)
            except BadPredictions as fault:
                raise run.failure(str(fault)) from fault

    def _set_up(self, classifier: Files, width: int, run: Run, **paths: Path) -> list[str]:
        """Write a classifier's files to a run's folder, and return the command that predicts."""
        if stray := [name for name in classifier if not name.startswith("model")]:
            raise DataError(f"the model is damaged: it holds a stray file, {printable(stray[0])}.")
        _write_files(classifier, run.folder)
        command = self._command(self.spec.predict, run.values(width, **paths))
        if sklearn_launcher(command) and is_from_elsewhere(self.spec.variant):
            command.append(self.spec.variant)  # the user has named it, and so trusts its package
        return command

    def keep_running(self, classifiers: Mapping[int, StoredClassifier]) -> Serve | None:
        """Return a predictor with a process for each classifier, if the learner file allows it."""
        if not self.spec.keep_running or len(classifiers) > _MOST_KEPT_RUNNING:
            return None
        lock = threading.Lock()
        formats: list[Format] = []  # one, made from the first table, as all have the same columns
        kept: list[KeptClassifier] = []

        def serve(table: FeatureTable, call: Call) -> Floats:
            with lock:
                if not formats:
                    formats.append(writer := format_of(self.spec, table))
                    for files in map(unpack, classifiers.values()):
                        set_up = partial(self._set_up, files, len(writer.names))
                        kept.append(
                            KeptClassifier(self.spec, set_up, writer.header(), self._gives_margins)
                        )
            lines = formats[0].test_lines(table)
            return np.array([each.predict(lines, table.height, call) for each in kept])

        return serve


def _relative_words(*commands: Words) -> list[str]:
    """Return the words without the folder's own path, at whose spaces a name would be cut."""
    return [word.replace("{here}/", "./") for word in chain(*commands)]


def _model_files(folder: Path, suffix: str | None) -> dict[str, bytes]:
    """Read the file or folder {model}, and any others whose names start with it."""
    found = folder.glob("model*") if suffix is None else [folder / f"model{suffix}"]
    paths = [each for path in found for each in (path, *path.rglob("*")) if each.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write_files(files: Files, folder: Path, mode: int = 0o666) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch(mode)
        (folder / name).write_bytes(data)
