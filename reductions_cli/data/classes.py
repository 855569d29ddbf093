"""This module says which words are the same class, their order, and which of two is positive."""

import re
from collections.abc import Iterable, Sequence
from typing import Protocol
from urllib.parse import unquote

import numpy as np

from reductions_cli.arrays import Array
from reductions_cli.errors import UsageError, listing, show

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_INTEGER = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:\.0*)?")
_SCIENTIFIC = re.compile(r"[+-]?[0-9]\.[0-9]+[eE][+-][0-9]{1,2}")  # as numpy.savetxt writes
_PAIRS = [
    ("-1", "1"),
    ("0", "1"),
    ("no", "yes"),
    ("n", "y"),
    ("false", "true"),
    ("f", "t"),
    ("neg", "pos"),
    ("negative", "positive"),
]
_ANY_CASE = {word for pair in _PAIRS for word in pair if len(word) > 1}


def as_text(word: bytes) -> str:
    """Return a name as text. Names are bytes, and not always UTF-8."""
    return word.decode("utf-8", "surrogateescape")


def as_bytes(name: str) -> bytes:
    """Return the bytes that `as_text` was given."""
    return name.encode("utf-8", "surrogateescape")


def class_key(name: str) -> str:
    """Return what the spellings of a class share.

    So 1, +1 and 1.0 are one class, as are yes and Yes. Other words are taken as they are.
    """
    if integer := _INTEGER.fullmatch(name):
        return "0" if integer[1] == "-0" else integer[1]
    if _SCIENTIFIC.fullmatch(name) and float(name).is_integer():
        return str(int(float(name)))
    return name.lower() if name.lower() in _ANY_CASE else name


def in_order(names: Iterable[str]) -> list[str]:
    """Sort numbers by value, and then words, so that the order of the rows does not matter."""

    def rank(name: str) -> tuple[float, str]:
        return float(name) if _NUMBER.fullmatch(name) else float("inf"), name

    return sorted(names, key=rank)


def polarity(name: str) -> bool | None:
    """Return whether a conventional label means yes, or None for any other word."""
    key = class_key(name).lower()
    for negative, positive in _PAIRS:
        if key in (negative, positive):
            return key == positive
    return None


def negative_then_positive(
    names: Sequence[str], positive: str | None, order_matters: bool, escaped: bool = False
) -> list[str]:
    """Order the one or two classes of a binary problem. A missing one gets its usual name."""
    if positive is not None:
        others = [name for name in names if class_key(name) != class_key(positive)]
        if len(others) == 2:
            raise UsageError(
                f"--positive is {show(positive)}, but the labels are {listing(names)}."
            )
        spelled = next((name for name in names if name not in others), positive)
        return [others[0] if others else _opposite(spelled), spelled]
    pair = in_order(names if len(names) == 2 else [names[0], _opposite(names[0])])
    if {polarity(name) for name in pair} == {False, True}:
        return sorted(pair, key=lambda name: bool(polarity(name)))
    if order_matters:
        raise UsageError(
            f"the labels are {listing(map(unescape if escaped else str, in_order(names)))}. "
            "Say which one's probability you want, with --positive CLASS."
        )
    return pair


def _opposite(name: str) -> str:
    key = class_key(name).lower()
    for negative, positive in _PAIRS:
        if key in (negative, positive):
            return positive if key == negative else negative
    return f"not-{name}"


def parse_class_list(text: str, most: int) -> list[str]:
    """Parse --classes: a count (26 means 1 to 26), a range (0..9) or names (cat,dog)."""
    if numbered := re.fullmatch(r"(?:(-?[0-9]{1,999})\.\.)?([0-9]{1,999})", text):
        numbers = range(int(numbered[1] or 1), int(numbered[2]) + 1)
        names = [str(number) for number in numbers[: most + 1]]
    else:
        names = [name.strip() for name in text.split(",")]
    if len(names) > most:
        raise UsageError(f"--classes gives over {most:,}. Allow that with --limit classes=N.")
    words = all(re.fullmatch(r"[^\s|]+", name) for name in names)
    if not names or not words or len({class_key(name) for name in names}) < len(names):
        raise UsageError(
            f"--classes is {show(text)}. Give a count (26), a range (0..9) "
            "or different words with commas between them (cat,dog,fox)."
        )
    return names


def typed_classes(names: Sequence[str]) -> Array:
    """Return the classes as integers, if every name is plainly one, and else as text."""
    numbered = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
    return np.array(names).astype(np.int64 if numbered else str)


def unescape(word: str) -> str:
    """Return a VW word with its %XX escapes undone."""
    return unquote(word, errors="surrogateescape")


class ClassLookup(Protocol):
    """A lookup turns a class's name into its index."""

    strict: bool  # an unknown class is an error, and not UNSEEN

    def __call__(self, name: str) -> int:
        """Return the index of a class, or raise BadLine."""
