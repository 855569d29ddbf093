"""One call to a learner's program, in a folder of its own, and how to report its failure."""

import os
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from reductions_cli.errors import LearnerError, printable
from reductions_cli.learners.base import Call
from reductions_cli.learners.spec import Spec
from reductions_cli.system import janitor
from reductions_cli.system.processes import Outcome, run_program

_FIRST_LINES, _LAST_LINES = 4, 10


class Run:
    def __init__(self, spec: Spec, call: Call, folder: Path) -> None:
        self.folder, self._name, self._call = folder, spec.name, call
        self._inside = folder if spec.relative_paths else None
        self._command = ""
        self._outcome = Outcome(None)

    def values(self, features: int, **paths: Path) -> dict[str, str]:
        """What its placeholders stand for."""
        paths |= {"folder": self.folder, "model": self.folder / "model"}
        return {"features": str(features)} | {
            name: os.path.relpath(path, self._inside) if self._inside else str(path)
            for name, path in paths.items()
        }

    def program(
        self,
        command: Sequence[str],
        *,
        stdin: Path | None = None,
        stdout: Path | None = None,
        most_output: int = 1 << 20,
        watched: Path | None = None,
    ) -> None:
        enter = f"cd {shlex.quote(str(self._inside))} && " if self._inside else ""
        redirects = [
            f" {sign} {shlex.quote(str(p))}" for sign, p in (("<", stdin), (">", stdout)) if p
        ]
        self._command = enter + shlex.join(command) + "".join(redirects)
        self._outcome = run_program(
            command,
            stop=self._call.stop,
            stdin=stdin,
            stdout=stdout,
            most_output=most_output,
            watched=watched,
            folder=self._inside,
            timeout=self._call.timeout,
        )
        if self._outcome.failure:
            raise self.failure(self._outcome.failure)

    def failure(self, what: str) -> LearnerError:
        said = "".join(f"\n    {line}" for line in _excerpt(self._outcome))
        return LearnerError(
            f"on {self._call.about}, learner {self._name} {what}.\n  command: {self._command}"
            + (f"\n  its output:{said}" if said else "")
        )


def _excerpt(outcome: Outcome) -> list[str]:
    """The end, and the start too: many programs give the cause, and then pages of usage."""
    opening, lines = (
        list(filter(str.strip, text.splitlines())) for text in (outcome.opening, outcome.last_words)
    )
    if opening or len(lines) > _FIRST_LINES + _LAST_LINES:
        lines = [*(opening or lines)[:_FIRST_LINES], "...", *lines[-_LAST_LINES:]]
    return [printable(_shortened(line.expandtabs())) for line in lines]


def _shortened(line: str) -> str:
    return line if len(line) <= 300 else f"{line[:150]}...{line[-150:]}"


@contextmanager
def fresh_run(spec: Spec, call: Call, scratch: Path) -> Iterator[Run]:
    """A new folder for each call, so that no earlier file can pass for a result."""
    if call.keep:
        call.keep.mkdir(parents=True, exist_ok=True)
    folder = tempfile.mkdtemp(prefix="call-", dir=(call.keep or scratch).absolute())
    keep = False
    try:
        yield Run(spec, call, Path(folder))
    except LearnerError as error:
        keep = call.keep is not None
        hint = "Add --keep FOLDER to keep its files, and try the command by hand."
        error.add_note(f"Its files are kept in {printable(folder)}." if keep else hint)
        raise
    finally:
        if not keep:
            janitor.remove(folder)
