"""Read a user's output code for ECOC or SECOC from a file."""

import re

from reductions_cli.errors import DataError, show
from reductions_cli.formats.source import Source

VERSION = 1


def read_code_file(path: str) -> str:
    """Return the code's rows, with commas between them."""
    rows: list[bytes] = []
    for block in Source.of([path]).files.blocks(last=True):
        for number, line in enumerate(block.lines(), block.first_line):
            where = f"{block.name}:{number}"
            version = re.fullmatch(rb"#\s*version:\s*(\d{1,9})\s*", line)
            if version and int(version[1]) > VERSION:
                raise DataError(f"{where}: this code file is too new. Upgrade reductions.")
            cells = re.split(rb"[\s,;]+", line.partition(b"#")[0].strip())
            row = b"".join({b"-1": b"0", b"+1": b"1"}.get(cell, cell) for cell in cells)
            if b"-1" in cells and b"0" in cells:
                raise DataError(f"{where}: a code has two symbols. Use 0 and 1, or -1 and 1.")
            if row.strip(b"01"):
                raise DataError(f"{where}: {show(line)} is not a row of 0s and 1s, such as 1100.")
            if row and rows and len(row) != len(rows[0]):
                raise DataError(
                    f"{where}: this row has {len(row)} columns and the first has {len(rows[0])}. "
                    "Give each row a 0 or 1 for every class."
                )
            if row:
                rows.append(row)
    if not rows:
        raise DataError(f"{path}: the code has no rows. Write one on each line, such as 1100.")
    return b",".join(rows).decode()
