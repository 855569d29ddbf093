"""Parse one number of VW text. Python's float() would also accept nan, inf and 1_000."""

import re

from reductions_cli.errors import BadLine, show
from reductions_cli.limits import LARGEST

NUMBER = re.compile(rb"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")


def parse_number(word: bytes, what: str) -> float:
    """Return the number in a word, or raise BadLine."""
    if not NUMBER.fullmatch(word):
        comma = NUMBER.fullmatch(word.replace(b",", b""))
        remedy = "Write decimals with a point and no commas" if comma else "Give a finite number"
        raise BadLine(f"{what} is {show(word)}, which is not a number. {remedy}.")
    number = float(word)
    if abs(number) > LARGEST:
        raise BadLine(f"{what} is {show(word)}, which is too large. Scale it below {LARGEST:g}.")
    return number
