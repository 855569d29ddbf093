"""A stage file describes a reduction as two programs, as formats/stage.md specifies."""

import difflib
import io
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from reductions_cli.arrays import Array, Floats
from reductions_cli.errors import StageError, count, show
from reductions_cli.learners.external.command_lines import fill
from reductions_cli.learners.external.runs import excerpt
from reductions_cli.learners.external.spec import PLACEHOLDER
from reductions_cli.reductions.user_reduction import Reduction as UserReduction
from reductions_cli.reductions.user_stage import MAKES, RESERVED, STAGE_NAME, TAKES
from reductions_cli.system.line_filter import FilterFailed, LineFilter
from reductions_cli.system.processes import ProgramOutcome
from reductions_cli.system.scripts import scripts_of, settings_of
from reductions_cli.text import formatting
from reductions_cli.text.typed_yaml import Location, matching, one_of, read_yaml

VERSION = 1
_PLACEHOLDERS = ("classes", "here", "python")
_BYTES_PER_NUMBER = 64
_A_LIST = 'a list, never a shell string: [awk, -f, "{here}/encode.awk"]'
_Command = Annotated[tuple[str, ...], Meta(min_length=1, description=_A_LIST)]


@dataclass(frozen=True)
class _Keys:
    name: Annotated[str, matching(STAGE_NAME, "a word of letters, digits, - and _: my-stage")]
    takes: Annotated[str, one_of(*TAKES)]
    makes: Annotated[str, one_of(*MAKES)]
    encode: _Command
    decode: _Command
    about: str = ""


def read_stage_file(path: str, timeout: float | None) -> "ProgramReduction":
    """Return the reduction in a stage file. A fault's message names its line."""
    keys, root = read_yaml(path, _Keys, VERSION, most_bytes=1 << 20)
    if keys.name in RESERVED:
        raise root["name"].error(f"`{keys.name}` is the name of a built-in stage. Choose another.")
    for key, command in (("encode", keys.encode), ("decode", keys.decode)):
        if not command[0]:
            raise root[key].error(f"`{key}` is empty. Start it with the program's name.")
        for index, word in enumerate(command):
            _check_placeholders(key, word, root[key][index])
    places = {key: str(root[key]) for key in ("encode", "decode")}
    return ProgramReduction(keys, os.path.dirname(os.path.abspath(path)), places, timeout)


def _check_placeholders(key: str, word: str, at: Location) -> None:
    if re.search(r"\s", word):  # braces are also awk's and Python's
        return
    for name in PLACEHOLDER.findall(word):
        close = difflib.get_close_matches(name, _PLACEHOLDERS, 1, 0.75)
        if close and close[0] != name:
            raise at.error(f"`{key}` has {{{name}}}. Did you mean {{{close[0]}}}?")


class ProgramReduction(UserReduction):
    """This reduction's `encode` and `decode` are programs, which read and print lines."""

    def __init__(
        self, keys: _Keys, here: str, places: Mapping[str, str], timeout: float | None
    ) -> None:
        self.name = keys.name
        self.takes = keys.takes
        self.makes = keys.makes
        self.__doc__ = keys.about
        self._commands = {"encode": keys.encode, "decode": keys.decode}
        self._here = here
        self._places = places  # of the commands, as FILE:LINE
        self._timeout = timeout
        self._programs: dict[str, LineFilter] = {}
        self._subproblems = 0  # until `encode` has shown them

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the running programs, as a copy starts its own."""
        return vars(self) | {"_programs": {}}

    def encode(self, y: Array) -> Floats:
        """Return what the encoding program prints for these labels."""
        weights = self._run("encode", _as_lines(y, digits=15), self._subproblems)
        self._subproblems = weights.shape[1]
        return weights

    def decode(self, answers: Floats) -> Floats:
        """Return what the decoding program prints for these predictions."""
        return self._run("decode", _as_lines(answers, digits=9), self.classes)

    def sources(self) -> list[Path]:
        """Return the scripts and the settings files that its commands may read."""
        words = [word for key in self._commands for word in self._command(key)]
        return sorted({*scripts_of(words, self._here), *settings_of(words, self._here)})

    def __repr__(self) -> str:
        return f"ProgramReduction({self.name}, {self._commands})"

    def _command(self, key: str) -> list[str]:
        return fill(self._commands[key], {"classes": str(self.classes), "here": self._here})

    def _run(self, key: str, lines: bytes, width: int) -> Floats:
        """Return a program's numbers, of which each line should have about `width`."""
        if key not in self._programs:
            self._programs[key] = LineFilter(self._command(key), self._timeout)
        try:
            replies = self._programs[key].ask(lines, _BYTES_PER_NUMBER * (width + 1))
        except FilterFailed as failed:
            raise self._error(key, failed.outcome) from None
        numbers = _as_numbers(replies)
        if numbers is None:
            raise self._error(key, ProgramOutcome(_first_fault(lines, replies)))
        return numbers

    def _error(self, key: str, outcome: ProgramOutcome) -> StageError:
        message = (
            f"{self._places[key]}: the {key} program of stage {self.name} {outcome.failure}.\n"
            f"  command: {shlex.join(self._command(key))}"
        )
        if said := excerpt(outcome):
            message += "\n  its output:" + "".join(f"\n    {line}" for line in said)
        return StageError(message)


def _as_lines(values: Array, digits: int) -> bytes:
    """Return a line for each row, with spaces between its numbers."""
    table = values.reshape(len(values), -1)
    ends = np.full(table.shape, ord(" "), np.uint8)
    ends[:, -1] = ord("\n")
    if table.dtype.kind == "i":
        words = formatting.whole(table.ravel())
    else:
        words = formatting.significant(table.ravel(), digits)
    return formatting.joined(words, ends.reshape(-1, 1))


def _as_numbers(replies: bytes) -> Floats | None:
    """Return a row for each line, or None unless all have the same number of numbers."""
    lines = replies.split(b"\n")[:-1]
    # Where the labels are classes, a few lines recur, and each is parsed only once.
    places = {line: place for place, line in enumerate(dict.fromkeys(lines))}
    if not any(map(bytes.strip, places)):
        return None
    try:
        numbers = np.loadtxt(list(places), ndmin=2, comments=None, encoding="latin-1")
    except ValueError:
        return None
    if len(numbers) != len(places):  # it skips blank lines
        return None
    return numbers.take(np.fromiter(map(places.__getitem__, lines), np.int64), axis=0)


def _first_fault(lines: bytes, replies: bytes) -> str:
    """Return what is wrong with replies that are not a table of numbers."""
    width = None
    for line, reply in zip(io.BytesIO(lines), io.BytesIO(replies), strict=True):
        words = reply.split()
        printed = f"printed {show(reply.strip())} for the line {show(line.strip())}"
        if not words or _as_numbers(reply) is None:
            return f"{printed}, and must print numbers with spaces between them"
        width = width or len(words)
        if len(words) != width:
            return f"{printed}, which has {count(len(words), 'number')}, and others have {width:,}"
    return "printed lines that are not a table of numbers"
