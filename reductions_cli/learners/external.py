"""The subprocess oracle: any program that a learner file describes."""

import copy
import os
import shlex
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from reductions_cli.arrays import Floats
from reductions_cli.errors import DataError, LearnerError, UsageError, printable
from reductions_cli.learners.answers import BadAnswers, read_answers
from reductions_cli.learners.base import Abilities, Call, Files, Learner, Record, Subproblem, Table
from reductions_cli.learners.command_lines import fill, merge_args, with_program
from reductions_cli.learners.example_files import SpelledTable
from reductions_cli.learners.spec import Spec, Words, uses
from reductions_cli.system import janitor
from reductions_cli.system.files import scratch_folder
from reductions_cli.system.processes import run_program

_LARGEST_PRINTED_MODEL = 1 << 30


class ExternalLearner(Learner[SpelledTable, Files]):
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
        self._here, self._given_args = str(here.absolute()), args
        spec = replace(spec, variant=variant or spec.variant)
        if spec.weighted_variants is not None and spec.variant not in spec.weighted_variants:
            spec = replace(spec, weights="none")
        self.spec = replace(spec, scale=spec.scale or spec.format == "fasttext")
        contract = f"format {spec.format}, labels {' '.join(spec.labels)}"
        options = shlex.join([spec.variant, *args] if spec.variant else args)
        self.record = Record(spec.name, preset, contract, options)
        self.abilities = _abilities(self.spec)

    def for_probabilities(self) -> "ExternalLearner":
        if self.spec.for_probabilities is None:
            return self
        changed = copy.copy(self)
        changed.spec = replace(self.spec, output="probability", **self.spec.for_probabilities)
        return changed

    def check_installed(self) -> None:
        self._command(self.spec.predict, {})

    def settle_abilities(self) -> None:
        """Before training: check its program, and ask what the chosen variant can do."""
        self._command(self.spec.train, {})
        if not self.spec.abilities:
            return
        with scratch_folder() as folder:
            run = _Run(self, Call("its own settings", threading.Event(), timeout=300), folder)
            run.program(self._command(self.spec.abilities, {}), stdout=folder / "abilities")
            words = (folder / "abilities").read_text(errors="replace").split()
        if "no-weights" in words:
            self.spec = replace(self.spec, weights="none")
        if "no-probabilities" in words:
            self.spec = replace(self.spec, output="label", for_probabilities=None)
        self.abilities = _abilities(self.spec)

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

    def fingerprint(self) -> str:
        """The settings, and the size and age of every file that the command names."""
        command = self._command(self.spec.train, {})
        paths = [shutil.which(command[0]) or "", *(word.rpartition("=")[2] for word in command[1:])]
        stats = [os.stat(path) for path in paths if os.path.isfile(path)]
        return repr((self.spec, command, [(stat.st_size, stat.st_mtime_ns) for stat in stats]))

    def prepare(self, table: Table, folder: Path) -> SpelledTable:
        return SpelledTable(self.spec, table, folder)

    def fit(self, table: SpelledTable, subproblem: Subproblem, call: Call) -> Files:
        spec = self.spec
        with self._running(table, call) as run:
            train = run.folder / f"train.{table.format.suffix}"
            with open(train, "wb") as file:
                table.write(file, subproblem)
            if spec.weights == "file":
                with open(run.folder / "weights", "wb") as file:
                    table.write_weights(file, subproblem)
            values = run.values(table, train=train, weights=run.folder / "weights")
            run.program(
                self._command(spec.train, values | {"seed": str(subproblem.seed)}),
                stdin=None if uses(spec.train, "train") else train,
                stdout=None if uses(spec.train, "model") else run.folder / "model",
                most_output=_LARGEST_PRINTED_MODEL,
            )
            files = _model_files(run.folder, spec.model_suffix)
            # A learner whose `predict` reads no model, such as a fixed rule, need not write one.
            if not any(files.values()) and uses(spec.predict, "model"):
                raise run.failure("exited with status 0, but wrote no model or an empty one")
            return files

    def load(self, files: Files) -> Files:
        return files

    def answer(self, table: SpelledTable, classifier: Files, call: Call) -> Floats:
        spec = self.spec
        with self._running(table, call) as run:
            _restore(classifier, run.folder)
            test, predictions = table.test_file(), run.folder / "predictions"
            if call.keep:
                test = Path(shutil.copy(test, run.folder))
            most = (1 << 20) + 1024 * table.height
            run.program(
                self._command(spec.predict, run.values(table, test=test, predictions=predictions)),
                stdin=None if uses(spec.predict, "test") else test,
                stdout=None if uses(spec.predict, "predictions") else predictions,
                most_output=most,
            )
            if not predictions.is_file():
                raise run.failure("exited with status 0, but wrote no answers")
            if predictions.stat().st_size > most:
                raise run.failure(f"flooded its output with over {most:,} bytes")
            try:
                return read_answers(predictions.read_bytes(), spec, table.height)
            except BadAnswers as fault:
                raise run.failure(str(fault)) from fault

    @contextmanager
    def _running(self, table: SpelledTable, call: Call) -> Iterator["_Run"]:
        """A fresh folder for each call, so that no earlier file can pass for a result."""
        if call.keep:
            call.keep.mkdir(parents=True, exist_ok=True)
        folder = tempfile.mkdtemp(prefix="call-", dir=(call.keep or table.folder).absolute())
        keep = False
        try:
            yield _Run(self, call, Path(folder))
        except LearnerError as error:
            keep = call.keep is not None
            hint = "Add --keep FOLDER to keep its files, and try the command by hand."
            error.add_note(f"Its files are kept in {printable(folder)}." if keep else hint)
            raise
        finally:
            if not keep:
                janitor.remove(folder)


class _Run:
    """One command in one folder, and how to report its failure."""

    def __init__(self, learner: ExternalLearner, call: Call, folder: Path) -> None:
        self.name, self.call, self.folder = learner.spec.name, call, folder
        self._command = self._last_words = ""

    def values(self, table: SpelledTable, **paths: Path) -> dict[str, str]:
        paths |= {"folder": self.folder, "model": self.folder / "model"}
        return {"features": str(table.width)} | {name: str(path) for name, path in paths.items()}

    def program(
        self,
        command: Sequence[str],
        *,
        stdin: Path | None = None,
        stdout: Path | None = None,
        most_output: int = 1 << 20,
    ) -> None:
        redirects = [
            f" {sign} {shlex.quote(str(p))}" for sign, p in (("<", stdin), (">", stdout)) if p
        ]
        self._command = shlex.join(command) + "".join(redirects)
        outcome = run_program(
            command,
            stop=self.call.stop,
            stdin=stdin,
            stdout=stdout,
            most_output=most_output,
            timeout=self.call.timeout,
        )
        self._last_words = outcome.last_words
        if outcome.failure:
            raise self.failure(outcome.failure)

    def failure(self, what: str) -> LearnerError:
        lines = [printable(line.expandtabs()[:300]) for line in self._last_words.splitlines()[-12:]]
        said = "".join(f"\n    {line}" for line in lines)
        return LearnerError(
            f"on {self.call.about}, learner {self.name} {what}.\n  command: {self._command}"
            + (f"\n  its output ended:{said}" if said else "")
        )


def _abilities(spec: Spec) -> Abilities:
    probabilities = spec.output == "probability" or spec.for_probabilities is not None
    return Abilities(spec.weights != "none", probabilities, spec.scale, spec.shuffle, spec.linear)


def _model_files(folder: Path, suffix: str | None) -> dict[str, bytes]:
    """The file or folder {model}, and any whose name goes on from it."""
    found = folder.glob("model*") if suffix is None else [folder / f"model{suffix}"]
    paths = [each for path in found for each in (path, *path.rglob("*")) if each.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _restore(files: Files, folder: Path) -> None:
    for name, data in files.items():
        if not name.startswith("model"):
            raise DataError(f"the model is damaged: it holds a stray file, {printable(name)}.")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
