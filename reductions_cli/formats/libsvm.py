"""This module parses libsvm (SVMlight) lines."""

import re

from reductions_cli.data.classes import as_bytes, as_text
from reductions_cli.errors import BadLine, show
from reductions_cli.features.escapes import escape_label
from reductions_cli.text.numbers import parse_number

# Pairs that need no second look: no padded index, and no value that could be too large.
_USUAL = re.compile(rb"(?: (?:0|[1-9]\d*):-?\d{1,30}(?:\.\d+)?(?:e-\d{1,3})?)*")

EXTREME_HEADER = re.compile(rb"\d+\s+\d+\s+\d+")  # the numbers of rows, features and labels

SPACED_LABELS = re.compile(rb"\d+(?:,\s+\d+)+(?:\s+\d+:[^\s,]+)+")

_INDEX = re.compile(rb" (\d+):")


def other_dialect(line: bytes, number: int) -> BadLine | None:
    """Return the fault of a line in a dialect of libsvm that is not read, if it is in one."""
    if number == 1 and EXTREME_HEADER.fullmatch(line):
        return BadLine(
            f"{show(line)} looks like the header of the Extreme Classification Repository's "
            "format. Remove this line, and read the rest, which is libsvm, with --task multilabel."
        )
    if SPACED_LABELS.fullmatch(line):
        return BadLine(
            "this looks like multilabel libsvm with spaces between its labels. Remove them, as in "
            '"2,3 1:0.5", and give --task multilabel.'
        )
    return None


def parse_label(word: bytes) -> bytes:
    """Return a libsvm label, with any weight, as VW text."""
    label, colon, weight = word.partition(b":")
    if colon and (not label or parse_number(weight, "the weight") < 0):
        raise BadLine('start the line with a label and a weight of 0 or more: "1:0.5".')
    names = (as_bytes(escape_label(as_text(name))) for name in label.split(b","))
    return b",".join(names) + (b" " + weight if colon else b"")


def parse_pairs(words: list[bytes]) -> bytes:
    """Return a line's NUMBER:VALUE words as VW features."""
    pairs = b" ".join([b"", *words])
    if not _USUAL.fullmatch(pairs):
        pairs = b"".join(map(_pair, words))
    if len(set(_INDEX.findall(pairs))) < len(words):
        raise BadLine("a feature's number comes twice. Give each feature one value.")
    return b"f" + pairs


def _pair(word: bytes) -> bytes:
    index, colon, value = word.partition(b":")
    if not colon or not index.isdigit():
        raise BadLine(f'{show(word)} is not a libsvm feature. Write NUMBER:VALUE, as in "3:0.5".')
    number = parse_number(value, f"the value in {show(word)}")
    return b" %s:%r" % (index.lstrip(b"0") or b"0", number)
