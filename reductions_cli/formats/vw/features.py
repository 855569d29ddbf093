"""This module reads features as VW does. A feature's full name is `namespace|name`."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary
from reductions_cli.errors import BadLine, show
from reductions_cli.limits import LARGEST
from reductions_cli.text.numbers import NUMBER, parse_number

_SPACE_AFTER_COLON = re.compile(rb":\s+(?=[^\s|])(?![^\s|]*:)")
_MEANT_AS_NUMBER = re.compile(rb"[+-]?(?:\.?\d|(?:nan|inf|infinity)$)", re.IGNORECASE)


def parse_features(text: bytes) -> Iterator[tuple[bytes, float]]:
    """Yield the full name and value of each feature in the text after a line's first bar."""
    for section in _SPACE_AFTER_COLON.sub(b":", text).split(b"|"):
        words = section.split()
        namespace = b""
        scale = 1.0
        if words and not section[:1].isspace():
            namespace, scale = _namespace(words.pop(0))
        nameless = 0
        for word in words:
            name, colon, value = word.partition(b":")
            number = scale
            if colon and ((given := _value(word, value)) is not None):
                number *= given
                if not name:
                    name = b":%d" % nameless
                    nameless += 1
            elif colon and not value:
                raise BadLine(f"feature {show(word)} has no value. Give one, or leave it out.")
            elif colon:
                # a text value makes one feature, which VW never scales
                name = word
                number = 1.0
            if abs(number) > LARGEST:
                raise BadLine(f"{show(word)} is too large, times its namespace's scale. Lower it.")
            yield namespace + b"|" + name, number


def _value(word: bytes, value: bytes) -> float | None:
    """Return the number after a feature's colon, or None if it is text."""
    if NUMBER.fullmatch(value) and abs(number := float(value)) <= LARGEST:
        return number
    if _MEANT_AS_NUMBER.match(value):
        return parse_number(value, f"the value in {show(word)}")
    return None


def _namespace(word: bytes) -> tuple[bytes, float]:
    name, colon, scale = word.partition(b":")
    if not colon:
        return name, 1.0
    if not name or not NUMBER.match(scale):
        raise BadLine(
            f"{show(b'|' + word)} touches the bar, so it must be a namespace, with a number if it "
            "has a scale. If it is a feature, put a space after the bar."
        )
    return name, parse_number(scale, f"the scale of namespace {show(name)}")


def read_entries_plainly(texts: Sequence[bytes], vocabulary: Vocabulary, reject: Reject) -> Entries:
    """Return a row for each text. A bad one goes to `reject` by its index, and its row is empty."""
    lengths: list[int] = []
    entries: list[tuple[bytes, float]] = []
    for index, text in enumerate(texts):
        try:
            row = list(parse_features(text))
        except BadLine as fault:
            reject(index, fault)
            row = []
        lengths.append(len(row))
        entries += row
    columns = np.array([vocabulary.number(name) for name, _ in entries], np.int64)
    values = np.array([value for _, value in entries], np.float64)
    rows = np.repeat(np.arange(len(texts)), lengths)
    return Entries(len(texts), rows, columns, values)
