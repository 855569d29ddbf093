"""This module reads VW's multi-line examples. A block has a line for each choice."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from reductions_cli.data.design_features import as_group_feature
from reductions_cli.data.lists import members_of
from reductions_cli.datasets.base import Derived
from reductions_cli.datasets.label_codecs.lists import ChoiceLabel, parse_choice
from reductions_cli.datasets.vw_lines import VwDataset
from reductions_cli.errors import BadLine
from reductions_cli.formats.input_files import Block, InputFiles
from reductions_cli.formats.vw.features import parse_features
from reductions_cli.formats.vw.labels import has_costs, is_logged
from reductions_cli.formats.vw.text_batch import TextBatch

_SHARED = re.compile(rb"(?:[ \t]*(?:#[^|\n]*)?\n)*+[ \t]*shared[ \t|]")
_EMPTY_LINE = re.compile(rb"\n[ \t]*\n")
# Its words each end in a space, as one that touches the bar is a tag.
_LABEL = re.compile(rb"(?m)^((?:[^|'\s]*+[ \t])*+)[^|\n]*\|")
_ENOUGH_TO_TELL = 1 << 20  # bytes
_parse_choice = lru_cache(1 << 12)(parse_choice)


def holds_blocks(files: InputFiles) -> bool:
    """Return whether there is a `shared` line at the top, or runs of labels that are blocks'."""
    text = b""
    for chunk in files.blocks(last=False):
        text += chunk.text
        if _SHARED.match(text):
            return True
        first = _LABEL.search(text)
        if len(text) >= _ENOUGH_TO_TELL or (first and not _may_be_a_choice(first[1])):
            break
    runs = [_LABEL.findall(run) for run in _EMPTY_LINE.split(text, 200)[:200]]
    several = [labels for labels in runs if len(labels) > 1]
    if len(runs) < 2 or 2 * len(several) < sum(map(bool, runs)):
        return False
    return 2 * sum(map(_are_one_blocks_labels, several)) > len(several)


def _may_be_a_choice(label: bytes) -> bool:
    return not label.strip() or (len(label.split()) == 1 and has_costs(label))


def _are_one_blocks_labels(labels: Sequence[bytes]) -> bool:
    given = [label.strip() for label in labels if label.strip() not in (b"", b"shared")]
    if not given or not all(map(_may_be_a_choice, given)):
        return False
    if any(map(is_logged, given)):
        return len(given) == 1
    return len({label.partition(b":")[0] for label in given}) == len(given) > 1


class _Line(NamedTuple):
    number: int
    label: bytes
    tag: bytes
    features: bytes


class _BadBlock(Exception):
    def __init__(self, line: _Line, message: str) -> None:
        self.number = line.number
        self.fault = BadLine(message)


class BlockDataset(Derived):
    """This has a row for each choice, with any shared features. A bad line spoils its block."""

    def __init__(self, lines: VwDataset) -> None:
        super().__init__(lines)
        self._lines = lines
        self.interactive = lines.interactive
        self.has_lists = True
        self._blocks = 0
        self._is_log: bool | None = None

    def batches(self, *, last: bool) -> Iterator[TextBatch]:
        """Yield batches of whole blocks."""
        self._blocks = 0
        self._is_log = None
        name = ""
        lines: list[_Line | None] = []
        for chunk in self._lines.files.blocks(last=last):
            if chunk.first_line == 1:  # the end of a file ends a block
                yield from self._batch(name, [lines])
                name = chunk.name
                lines = []
            *whole, lines = self._runs(chunk, lines)
            yield from self._batch(name, whole)
        yield from self._batch(name, [lines])

    def _runs(self, chunk: Block, begun: list[_Line | None]) -> list[list[_Line | None]]:
        """Return the lines between empty ones. None stands for one that was rejected."""
        batch = self._lines.split(chunk)
        found = map(_Line, batch.numbers, batch.labels, batch.tags, batch.features)
        examples = {line.number: line for line in found}
        runs = [begun]
        for number, text in enumerate(chunk.lines(), chunk.first_line):
            if not text.strip():
                runs.append([])
            elif b"|" in text or not text.lstrip().startswith(b"#"):
                runs[-1].append(examples.get(number))
        return runs

    def _batch(self, name: str, runs: list[list[_Line | None]]) -> Iterator[TextBatch]:
        rows: list[tuple[int, bytes, bytes, bytes, int, int, bytes]] = []
        for run in runs:
            if not run or None in run:
                continue
            try:
                shared, choices = _shared_and_choices([line for line in run if line])
                names = self._names(choices)
            except _BadBlock as bad:
                self.bad_lines.reject(name, bad.number, bad.fault)
                continue
            self._blocks += 1
            before, tag = (shared.features + b" |", shared.tag) if shared else (b"", b"")
            after = as_group_feature(self._blocks)
            for at, (line, called) in enumerate(zip(choices, names, strict=True)):
                features = before + line.features + after
                rows.append(
                    (line.number, line.label, line.tag or tag, features, self._blocks, at, called)
                )
        if rows:
            numbers, labels, tags, texts, blocks, positions, every_name = zip(*rows, strict=True)
            members = members_of(np.array(blocks), np.array(positions), every_name)
            yield TextBatch(name, numbers, tags, labels, texts, members=members)

    def _names(self, choices: Sequence[_Line]) -> list[bytes]:
        """Check a block's labels, and return each choice's class or else its position from 1."""
        labels = list(map(_label, choices))
        pairs = list(zip(choices, labels, strict=True))
        known = [line for line, label in pairs if not math.isnan(label.cost)]
        is_log = any(not math.isnan(label.propensity) for label in labels)
        if is_log and len(known) > 1:
            raise _BadBlock(
                known[1],
                f"line {known[0].number} has a cost too, and a logged block has just one. "
                "Check that an empty line ends each block.",
            )
        if known and not is_log and len(known) < len(choices):
            raise _BadBlock(
                next(line for line in choices if line not in known),
                'this choice has no cost, and others of its block do. Give it one: "2:0.5". '
                'In a log, give the choice that was made its probability: "0:0.5:0.25".',
            )
        if known and self._is_log == (not is_log):
            raise _BadBlock(
                known[0],
                "logged blocks and blocks with every cost are mixed, from here. Give one kind.",
            )
        self._is_log = is_log if known else self._is_log
        return [
            b"%d" % at if is_log or not label.name else label.name
            for at, label in enumerate(labels, 1)
        ]


def _label(line: _Line) -> ChoiceLabel:
    try:
        return _parse_choice(line.label)
    except BadLine as fault:
        raise _BadBlock(line, str(fault)) from fault


def _shared_and_choices(lines: list[_Line]) -> tuple[_Line | None, list[_Line]]:
    for at, line in enumerate(lines):
        if line.tag == b"shared" and not line.label.strip():
            raise _BadBlock(line, '"shared" touches the bar, so it is a tag. Put a space between.')
        if at and line.label.strip() == b"shared":
            raise _BadBlock(
                line,
                "a `shared` line starts a block, so the one before it is cut short. "
                "End each block with an empty line.",
            )
    first, *others = lines
    if first.label.strip() != b"shared":
        return None, lines
    if not others:
        raise _BadBlock(
            first, "this block is cut short: it has no choices. Put them just below this line."
        )
    try:  # here, or its fault would be blamed on a choice's line
        list(parse_features(first.features))
    except BadLine as fault:
        raise _BadBlock(first, str(fault)) from fault
    return first, others
