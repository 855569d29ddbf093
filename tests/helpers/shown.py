"""Comparing a command's output with what a page of the manual shows."""

import re

_NUMBER = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d+)?)")
_PLOTS_AND_SPACES = re.compile(r"[\s█░●─·|]+")
_TOLERANCE = 0.02


def _is_close(shown, printed):
    """Within 2%, or one in the last decimal shown."""
    decimals = len(shown.partition(".")[2])
    expected, found = (float(number.replace(",", "")) for number in (shown, printed))
    return abs(expected - found) <= max(
        _TOLERANCE * expected, 1.01 * 0.1**decimals * bool(decimals)
    )


def _line_agrees(shown, printed):
    shown, printed = (_PLOTS_AND_SPACES.sub(" ", line).strip() for line in (shown, printed))
    parts = _NUMBER.split(shown)
    words = (re.escape(part).replace(re.escape("..."), ".*") for part in parts[::2])
    found = re.fullmatch(_NUMBER.pattern.join(words), printed)
    return bool(found) and all(map(_is_close, parts[1::2], found.groups()))


def agrees(shown, printed):
    """The same lines of words and nearly the same figures. `...` stands for any part of a line."""
    expected, found = shown.strip().splitlines(), printed.strip().splitlines()
    return len(expected) == len(found) and all(map(_line_agrees, expected, found))
