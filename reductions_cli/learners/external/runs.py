"""This module makes one call to a learner's program in its own folder, and reports failure."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from reductions_cli import log
from reductions_cli.errors import DataError, LearnerError, printable
from reductions_cli.learners.base import Call
from reductions_cli.learners.external.command_lines import sklearn_launcher
from reductions_cli.learners.external.spec import Spec
from reductions_cli.system import janitor
from reductions_cli.system.files import NO_ROOM, check_room
from reductions_cli.system.processes import ProgramOutcome, Redirects, run_program
from reductions_cli.system.running_program import NoReply, RunningProgram
from reductions_cli.system.workers import run_in_worker

_FIRST_LINES = 4
_LAST_LINES = 10
# Scratch folders that have filled. The call that finds one full then removes its files, which
# would hide from the calls beside it that theirs were cut short.
_filled: dict[Path, OSError] = {}


class Run:
    """This is one call, with its folder."""

    def __init__(self, spec: Spec, call: Call, folder: Path) -> None:
        self.folder = folder
        self._spec = spec
        self._call = call
        self._inside = folder if spec.relative_paths else None
        self._command = ""
        self._outcome = ProgramOutcome(None)

    def values(self, features: int, **paths: Path) -> dict[str, str]:
        """Return the values of the command's placeholders."""
        paths |= {"folder": self.folder, "model": self.folder / "model"}
        return {"features": str(features)} | {
            name: os.path.relpath(path, self._inside) if self._inside else str(path)
            for name, path in paths.items()
        }

    def program(self, command: Sequence[str], files: Redirects) -> None:
        """Run a command to its end, or raise LearnerError."""
        self._describe(command, files)
        how = self._spec.environment, self._call.timeout, self._call.stop
        if (launcher := sklearn_launcher(command)) and not self._inside:
            self._outcome = run_in_worker(launcher, command[len(launcher) :], files, *how)
        else:
            self._outcome = run_program(command, files, self._inside, *how, self._spec.success)
        check_room(self.folder)  # many programs exit with 0 after a failed write
        if self._outcome.failure:
            raise self.failure(self._outcome.failure)

    def start(self, command: Sequence[str], cleanup: ExitStack) -> RunningProgram:
        """Start a command that stays running until `cleanup`, or raise LearnerError."""
        self._describe(command, Redirects())
        try:
            return RunningProgram(command, self._inside, self._spec.environment, cleanup)
        except NoReply as silence:
            raise self.failure_of(silence.outcome) from None

    def _describe(self, command: Sequence[str], files: Redirects) -> None:
        """Write the command as a shell would take it, for -v and for a failure's message."""
        enter = f"cd {shlex.quote(str(self._inside))} && " if self._inside else ""
        signs = ("<", files.stdin), (">", files.stdout)
        redirects = [f" {sign} {shlex.quote(str(path))}" for sign, path in signs if path]
        settings = [f"{name}={shlex.quote(text)} " for name, text in self._spec.environment.items()]
        self._command = "".join([enter, *settings, shlex.join(command), *redirects])
        log.logger.debug(f"running {self._command}")

    def failure_of(self, outcome: ProgramOutcome) -> LearnerError:
        """Return the error for a program that stayed running, and then failed."""
        self._outcome = outcome
        return self.failure(outcome.failure or "failed")

    def nothing_written(self, what: str) -> LearnerError:
        """Return the error for a program that claimed success, and did not do its work."""
        return self.failure(f"exited with status {self._outcome.status}, but wrote {what}")

    def failure(self, what: str) -> LearnerError:
        """Return the error for this call, with its command and its output."""
        shown = "".join(f"\n    {line}" for line in excerpt(self._outcome))
        output = self._outcome.head + self._outcome.tail
        hints = [hint for pattern, hint in self._spec.hints.items() if re.search(pattern, output)]
        return LearnerError(
            f"on {self._call.about}, learner {self._spec.name} {what}.\n  command: {self._command}"
            + (f"\n  its output:{shown}" if shown else "")
            + "".join(f"\n{printable(hint)}" for hint in hints)
        )


def excerpt(outcome: ProgramOutcome) -> list[str]:
    """Return the first and last lines, as many programs give the cause and then pages of usage."""
    head, lines = (
        list(filter(str.strip, text.splitlines())) for text in (outcome.head, outcome.tail)
    )
    if head or len(lines) > _FIRST_LINES + _LAST_LINES:
        lines = [*(head or lines)[:_FIRST_LINES], "...", *lines[-_LAST_LINES:]]
    return [printable(_shortened(line.expandtabs())) for line in lines]


def _shortened(line: str) -> str:
    return line if len(line) <= 300 else f"{line[:150]}...{line[-150:]}"


@contextmanager
def _reporting_full_disk(spec: Spec, call: Call, scratch: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        _filled[scratch] = error
    finally:
        if cause := _filled.get(scratch):
            disk, choice = (call.keep, "--keep") if call.keep else (tempfile.gettempdir(), "TMPDIR")
            raise DataError(
                f"{printable(str(disk))}: this disk is too full for the files of learner "
                f"{spec.name} ({cause.strerror}). Make room, or point {choice} at a larger disk."
            )


@contextmanager
def fresh_run(spec: Spec, call: Call, scratch: Path) -> Iterator[Run]:
    """Yield a Run in a new folder, so that no earlier call's file can be taken for a result."""
    if call.keep:
        call.keep.mkdir(parents=True, exist_ok=True)
    folder = tempfile.mkdtemp(prefix="call-", dir=(call.keep or scratch).absolute())
    keep = False
    try:
        with _reporting_full_disk(spec, call, scratch):
            yield Run(spec, call, Path(folder))
    except LearnerError as error:
        keep = call.keep is not None
        hint = "Add --keep FOLDER to keep its files, and try the command by hand."
        error.add_note(f"Its files are kept in {printable(folder)}." if keep else hint)
        raise
    finally:
        if not keep:
            janitor.remove(folder)
