"""How much room there is to print in."""

import os
from typing import TextIO

_USUAL = 80
_IN_A_FILE = 200


def columns(stream: TextIO) -> int:
    """A terminal's width, which COLUMNS overrides. Text for a file or a pipe depends on neither."""
    if not stream.isatty():
        return _IN_A_FILE
    given = os.environ.get("COLUMNS", "")
    wanted = int(given) if given.isdecimal() else 0
    return wanted or os.get_terminal_size(stream.fileno()).columns or _USUAL
