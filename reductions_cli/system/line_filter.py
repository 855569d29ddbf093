"""This module feeds a program that prints a line for each line that it reads.

Most programs hold their output back until a buffer is full, so one that is to stay running must be
pushed. After the real lines it is sent filler: a line that it has had before, and then another one
again and again. Their known replies also prove that it has not lost or added a line. Until two
such lines are known, or if the program waits for the end of its input, each call runs it anew.
"""

import array
import fcntl
import io
import itertools
import os
import selectors
import subprocess
import termios
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

import numpy as np

from reductions_cli.errors import count
from reductions_cli.system import janitor
from reductions_cli.system.processes import (
    ONE_THREAD,
    Output,
    ProgramOutcome,
    describe_exit,
    start_process,
    timed_out,
)

_MOST_FILLER = 1 << 16  # lines. A program that is silent after them waits for its input's end
_MOST_FILLER_BYTES = 16 << 20
_SPARE_BYTES = 4 << 20  # of output, beyond what its lines could need
_LINES_TO_LEARN_FROM = 1000
# To wake for each of a program's small writes would take as long as its work. So while many lines
# are still to come, a pause lets them gather in the pipe.
_SMALL_READ = 48 << 10
_MANY_LINES = 10_000
_PAUSE = 0.003


class FilterFailed(Exception):
    """The program failed, hung, or printed the wrong number of lines."""

    def __init__(self, outcome: ProgramOutcome) -> None:
        self.outcome = outcome


class _Exchange(NamedTuple):
    line: bytes
    reply: bytes


class LineFilter:
    """This gives a program's replies to lines. Threads may share it."""

    def __init__(self, command: Sequence[str], timeout: float | None) -> None:
        self._command = command
        self._timeout = timeout
        self._lock = threading.Lock()
        self._process: _Process | None = None
        self._known: list[_Exchange] = []  # up to two, whose replies differ
        self._needs_end_of_input = False

    def ask(self, text: bytes, reply_bytes: int) -> bytes:
        """Return a line for each line of `text`, each of which needs at most `reply_bytes`."""
        with self._lock:
            process = self._process
            self._process = None
            if process is None or process.parent != os.getpid():  # a fork must not share it
                process = _Process(self._command)
            try:
                replies = self._exchange(process, text, reply_bytes)
            except BaseException:
                process.end()
                raise
            if process.is_open:
                self._process = process
            else:
                process.end()
            self._learn(text, replies)
            return replies

    def _exchange(self, process: "_Process", text: bytes, reply_bytes: int) -> bytes:
        lines = text.count(b"\n")
        process.begin_call(self._timeout, reply_bytes)
        process.send(text)
        if len(self._known) == 2 and not self._needs_end_of_input:
            first, other = self._known
            process.send(first.line + other.line)
            self._needs_end_of_input = not process.push(lines + 2, other.line)
            replies, rest = process.received(lines)
            expected = first.reply + other.reply * (1 + rest.count(b"\n"))
            if rest.count(b"\n") >= 2 and expected.startswith(rest):
                return replies
        process.finish()
        return process.received(lines)[0]

    def _learn(self, text: bytes, replies: bytes) -> None:
        """Remember lines until two have had different replies."""
        if len(self._known) == 2:
            return
        pairs = zip(io.BytesIO(text), io.BytesIO(replies), strict=True)
        for line, reply in itertools.islice(pairs, _LINES_TO_LEARN_FROM):
            if not self._known or reply != self._known[0].reply:
                self._known.append(_Exchange(line, reply))
            if len(self._known) == 2:
                return


class _Process:
    """This is one run of the program, which counts the lines that go in and come out."""

    def __init__(self, command: Sequence[str]) -> None:
        self.parent = os.getpid()
        self.is_open = True
        cleanup = ExitStack()
        self.end = weakref.finalize(self, _close, cleanup, self.parent)
        pipe = subprocess.PIPE
        environment = {**ONE_THREAD, **os.environ}
        try:
            process = start_process(
                command, cleanup, stdin=pipe, stderr=pipe, env=environment, bufsize=0
            )
        except OSError as error:
            failure = f"could not be started ({error.strerror})"
            raise FilterFailed(ProgramOutcome(failure)) from error
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._input = process.stdin
        self._output = process.stdout
        os.set_blocking(process.stdin.fileno(), False)
        self._pipes = cleanup.enter_context(selectors.PollSelector())
        self._pipes.register(process.stdout, selectors.EVENT_READ)
        self._pipes.register(process.stderr, selectors.EVENT_READ)
        self._errors = Output()
        self._printed = bytearray()  # since the last call took its replies
        self._lines_sent = 0
        self._lines_printed = 0
        self._lines_dropped = 0  # from the start of `_printed`
        self._first_line = 0  # the lines that were sent before this call
        self._filler_step = 1
        self._reply_bytes = 0
        self._timeout: float | None = None
        self._started = 0.0

    def begin_call(self, timeout: float | None, reply_bytes: int) -> None:
        """Start the clock, and the count of this call's lines."""
        self._timeout = timeout
        self._reply_bytes = reply_bytes
        self._started = time.monotonic()
        self._first_line = self._lines_sent

    def send(self, text: bytes) -> None:
        """Write some lines, and meanwhile read, so that neither side waits for the other."""
        self._lines_sent += text.count(b"\n")
        unsent = memoryview(text)
        self._pipes.register(self._input, selectors.EVENT_WRITE)
        with suppress(BrokenPipeError):  # `finish` says why it stopped reading
            while unsent and self._process.poll() is None:
                self._read(0.05)
                with suppress(BlockingIOError):
                    unsent = unsent[os.write(self._input.fileno(), unsent) :]
        self._pipes.unregister(self._input)

    def push(self, lines: int, filler: bytes) -> bool:
        """Send filler until so many of this call's lines have replies. Return whether they do."""
        most = min(_MOST_FILLER, _MOST_FILLER_BYTES // len(filler))
        sent = 0
        self._filler_step = max(1, self._filler_step // 4)
        while self._lines_printed < self._first_line + lines:
            if self._read(0.001):
                continue
            if self._process.poll() is not None or sent > most:
                return False
            if not self._has_unread_input():
                self.send(filler * self._filler_step)
                sent += self._filler_step
                self._filler_step *= 2
        return True

    def _has_unread_input(self) -> bool:
        waiting = array.array("i", [0])
        fcntl.ioctl(self._input.fileno(), termios.FIONREAD, waiting)
        return waiting[0] > 0

    def finish(self) -> None:
        """End its input, and read to the end. It must succeed, and have replied to every line."""
        self.is_open = False
        self._input.close()
        while self._process.poll() is None:
            self._read(0.05 if self._pipes.get_map() else 0.001)
        janitor.end_group(self._process.pid)  # a child left behind would hold the pipes open
        while self._read(0):
            pass
        if self._process.returncode:
            raise self._failed(describe_exit(self._process.returncode))
        if self._printed and not self._printed.endswith(b"\n"):
            self._printed += b"\n"
            self._lines_printed += 1
        if self._lines_printed != self._lines_sent:
            raise self._miscounted()

    def received(self, lines: int) -> tuple[bytes, bytes]:
        """Return the replies to this call's first lines, and what it has printed after those."""
        earlier = self._first_line - self._lines_dropped  # replies to the calls before
        ends = np.flatnonzero(np.frombuffer(bytes(self._printed), np.uint8) == ord("\n")) + 1
        if len(ends) < earlier + lines:
            return b"", b""
        start = int(ends[earlier - 1]) if earlier else 0
        end = int(ends[earlier + lines - 1])
        del self._printed[:start]
        self._lines_dropped = self._first_line
        return bytes(self._printed[: end - start]), bytes(self._printed[end - start :])

    def _read(self, seconds: float) -> bool:
        """Take any output that comes within so long, and return whether there was some."""
        heard = False
        for key, _ in self._pipes.select(seconds):
            if key.fileobj is self._input:
                continue
            data = os.read(key.fd, 1 << 16)
            heard |= bool(data)
            if not data:
                self._pipes.unregister(key.fileobj)
            elif key.fileobj is self._output:
                self._printed += data
                self._lines_printed += data.count(b"\n")
                if len(data) < _SMALL_READ and self._lines_sent - self._lines_printed > _MANY_LINES:
                    time.sleep(_PAUSE)
            else:
                self._errors.add(data)
        self._check_limits()
        return heard

    def _check_limits(self) -> None:
        most = _SPARE_BYTES + self._reply_bytes * (self._lines_sent - self._lines_dropped)
        if len(self._printed) > most:
            raise self._failed(f"flooded its output with over {most:,} bytes")
        if failure := self._errors.flood() or timed_out(self._started, self._timeout):
            raise self._failed(failure)

    def _miscounted(self) -> FilterFailed:
        return self._failed(
            f"printed {count(self._lines_printed, 'line')} for the {self._lines_sent:,} that it "
            "was given, and must print one for each"
        )

    def _failed(self, what: str) -> FilterFailed:
        return FilterFailed(self._errors.outcome(what))


def _close(cleanup: ExitStack, parent: int) -> None:
    if os.getpid() == parent:  # and not a fork, which leaves its parent's program running
        cleanup.close()
