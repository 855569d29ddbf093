"""Under `keep_running`, one process for each classifier predicts row after row."""

import os
import re
import threading
import weakref
from collections.abc import Callable
from contextlib import ExitStack

from reductions_cli.arrays import Floats
from reductions_cli.learners.base import Call
from reductions_cli.learners.external.output import BadPredictions, read_predictions
from reductions_cli.learners.external.runs import Run
from reductions_cli.learners.external.spec import Spec
from reductions_cli.system.files import scratch_folder
from reductions_cli.system.running_program import NoReply, RunningProgram

# Writes a classifier's files to the folder of a run, and returns the command that predicts.
SetUp = Callable[[Run], list[str]]


class KeptClassifier:
    """This is one classifier's process. It starts on first use, and again after a failure."""

    def __init__(self, spec: Spec, set_up: SetUp, header: bytes, margins: bool) -> None:
        self._margins = margins
        self._spec = spec
        self._set_up = set_up
        self._header = header
        self._lock = threading.Lock()
        self._running: tuple[Run, RunningProgram] | None = None
        self._owner = os.getpid()
        self._end: Callable[[], object] = lambda: None

    def predict(self, lines: bytes, rows: int, call: Call) -> Floats:
        """Return the prediction for each of some lines, or raise LearnerError."""
        with self._lock:
            if self._running is None or self._owner != os.getpid():  # a fork needs its own
                self._running = self._start(call)
                lines = self._header + lines
            run, program = self._running
            self._running = None  # until it is known to be in step
            try:
                replies = program.ask(lines, rows, self._is_reply, call.timeout)
                text = b"\n".join([*replies, b""])
                predictions = read_predictions(text, self._spec, rows, self._margins)
                self._running = run, program
            except NoReply as silence:
                raise run.failure_of(silence.outcome) from None
            except BadPredictions as fault:
                raise run.failure(str(fault)) from fault
            finally:
                if self._running is None:
                    self._end()
            return predictions

    def _start(self, call: Call) -> tuple[Run, RunningProgram]:
        with ExitStack() as cleanup:
            run = Run(self._spec, call, cleanup.enter_context(scratch_folder()))
            program = run.start(self._set_up(run), cleanup)
            self._owner = os.getpid()
            self._end = weakref.finalize(self, _end, cleanup.pop_all(), self._owner)
        return run, program

    def _is_reply(self, line: bytes) -> bool:
        text = line.decode(errors="replace").strip()
        return bool(text and re.search(self._spec.answer_pattern, text))


def _end(cleanup: ExitStack, owner: int) -> None:
    if owner == os.getpid():
        cleanup.close()
