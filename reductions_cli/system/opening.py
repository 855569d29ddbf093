"""Read a file or pipe as UTF-8 bytes, whether it is compressed, UTF-16 or UTF-32."""

import codecs
import json
import os
import select
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO

from reductions_cli.errors import DataError, printable
from reductions_cli.system.decompression import PIECE_BYTES, decompressed

SHEET = "xlsx"
PARQUET = "Parquet"
PARQUET_START = b"PAR1\x15"
ZIP_START = b"PK\x03\x04"
CHUNK_BYTES = 1 << 20
_PATIENCE = 50  # milliseconds
_EXPORT = "not text. Export it as CSV, and `reductions convert` that"
_NOT_TEXT = {
    ZIP_START: "a zip file, not text. Check that it is the right file",
    PARQUET_START: "a Parquet file, not text. Check that it is the right file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it on the way: <(zstdcat FILE)",
    b"SQLite for": f"an SQLite database, {_EXPORT}",
    b"\x93NUMPY": f"a NumPy file, {_EXPORT}",
    b"\x89HDF": f"an HDF5 file, {_EXPORT}",
    b"ARROW1\0": f"an Arrow or Feather file, {_EXPORT}",
    b"\x80\x04\x95": f"a pickle, {_EXPORT}",
    b"\x80\x05\x95": f"a pickle, {_EXPORT}",
    b"%PDF-": f"a PDF file, {_EXPORT}",
    b"7z\xbc\xaf": "a 7z archive. Unpack it first",
    b"\x04\x22\x4d\x18": "compressed with lz4. Unpack it on the way: <(lz4cat FILE)",
    b"\xd0\xcf\x11\xe0": "an old or locked Excel file. Save it as xlsx or CSV, with no password",
}


def display_name(path: str) -> str:
    """Return a path as messages show it."""
    return "<stdin>" if path == "-" else printable(path)


def read_chunks(
    path: str,
    at_once: bool = False,
    encoding: str | None = None,
    keep_typed: Callable[[bytes, IO[bytes]], None] | None = None,
) -> Iterator[bytes]:
    """Yield a file's bytes, unpacked, with UTF-16 and UTF-32 made UTF-8 and no byte-order mark.

    An `encoding` is applied here only if it is one of those two. A pipe's bytes are passed on
    after a short silence, or `at_once`. Parquet and xlsx give none: they go to `keep_typed`.
    """
    name = display_name(path)
    try:
        with open(0 if path == "-" else path, "rb", buffering=0, closefd=path != "-") as raw:
            start = b""
            while len(start) < 10 and b"\n" not in start and (more := raw.read(10 - len(start))):
                start += more
            if keep_typed and typed_kind(start):
                keep_typed(start, raw)
                return
            for magic, problem in _NOT_TEXT.items():
                if start.startswith(magic):
                    raise DataError(f"{name}: this is {problem}.")
            rest = iter(partial(os.read, raw.fileno(), PIECE_BYTES), b"")
            chunks = _gather(decompressed(chain([start], rest), start), raw.fileno(), at_once)
            yield from _as_utf8(chunks, name, encoding)
    except EOFError as error:
        raise DataError(
            f"{name}: the archive is truncated, so examples are missing. Fetch or make it again."
        ) from error
    except OSError as error:
        if error.strerror:
            raise DataError(f"{name}: cannot be read: {error.strerror}. Check the path.") from error
        message = f"{name}: the archive is damaged ({error}). Fetch or make it again."
        raise DataError(message) from error


def _gather(pieces: Iterator[bytes], descriptor: int, at_once: bool) -> Iterator[bytes]:
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)

    def has_more() -> bool:
        """On macOS, poll cannot watch a terminal, and says so at once with POLLNVAL."""
        events = waiting.poll(0 if at_once else _PATIENCE)
        return any(not flags & select.POLLNVAL for _, flags in events)

    chunk = []
    room = CHUNK_BYTES
    for piece in pieces:
        while piece:
            chunk.append(piece[:room])
            piece = piece[room:]
            room = room - len(chunk[-1])
            if not (room and has_more()):
                yield b"".join(chunk)
                chunk = []
                room = CHUNK_BYTES
    yield b"".join(chunk)


def is_wide(encoding: str) -> bool:
    """Return whether an encoding is UTF-16 or UTF-32."""
    return encoding.startswith(("utf-16", "utf-32"))


def _as_utf8(chunks: Iterator[bytes], name: str, given: str | None) -> Iterator[bytes]:
    first = next(chunks)
    encoding: str = json.detect_encoding(first)  # by the mark, or the zeros round ASCII letters
    if given and is_wide(given) and not encoding.startswith(given):
        encoding = given if given.endswith("e") else f"{given}-le"  # the order that Windows writes
    if not is_wide(encoding):
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
        return
    try:
        yield from map(str.encode, codecs.iterdecode(chain([first], chunks), encoding))
    except UnicodeError as error:
        raise DataError(
            f"{name}: it is read as {encoding.upper()} text, but is not. Save it as UTF-8."
        ) from error


def typed_kind_of_file(path: str) -> str | None:
    """Return `typed_kind` of a file. A pipe is not looked at, as that would use it up."""
    if is_regular_file(path):
        with suppress(OSError), open(path, "rb") as file:  # reading it in earnest will say why not
            return typed_kind(file.read(10))
    return None


def is_regular_file(path: str) -> bool:
    """Return whether a path is a file that can be read again, and not a pipe."""
    return path != "-" and os.path.isfile(path) and not path.startswith(("/dev/", "/proc/"))


def typed_kind(start: bytes) -> str | None:
    """Return whether these first bytes start Parquet or a workbook, and which."""
    if start.startswith(PARQUET_START):
        return PARQUET
    return SHEET if start.startswith(ZIP_START) else None
