"""A schema keeps only a hash and a pattern of each code, such as 02134, that few rows have."""

import re

from reductions_cli.data.classes import as_bytes
from reductions_cli.data.privacy import hashed

PATTERN = r"\A\+?#+(\.#*)?\Z"


def code_hash(column: str, key: str) -> str:
    """Return the hash under which a rare code's pattern is stored."""
    return hashed(as_bytes(f"{column}={key}")).decode()


def pattern_of(code: str) -> str:
    """Return how a code is written, with a # for each digit."""
    return re.sub("[0-9]", "#", code)


def in_pattern(key: str, pattern: str) -> str:
    """Return a code with the sign and the zeros that its key lacks."""
    whole, _, decimals = key.partition(".")
    before, point, after = pattern.partition(".")
    sign = "+" if before.startswith("+") else ""
    return sign + whole.zfill(before.count("#")) + point + decimals.ljust(len(after), "0")
