"""This module decompresses gzip, bzip2 and xz input, which is read whole or refused.

Python's bz2 and lzma readers take damage at the start of a later stream for the end of the file,
and parallel compressors write many streams. xopen does the same, and libarchive does it for gzip
and bzip2. So this drives the decompressors itself.
"""

import zlib
from collections.abc import Callable, Iterator
from typing import Any

PIECE_BYTES = 1 << 16


def decompressed(pieces: Iterator[bytes], start: bytes) -> Iterator[bytes]:
    """Return the pieces unpacked. `start`, their first ten bytes, gives their format."""
    if start.startswith(b"\x1f\x8b"):
        return _streams(pieces, lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), zlib.error)
    if start.startswith(b"BZh") and start[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        import bz2

        return _streams(pieces, bz2.BZ2Decompressor, OSError)
    if start.startswith(b"\xfd7zXZ"):
        import lzma

        return _streams(pieces, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ), lzma.LZMAError)
    return pieces


def _streams(
    pieces: Iterator[bytes], begin: Callable[[], Any], fault: type[Exception]
) -> Iterator[bytes]:
    """Yield concatenated streams. Cut ones raise EOFError, and damaged ones OSError."""
    stream = begin()
    for data in pieces:
        while not stream.eof or (data := data.lstrip(b"\0")):  # zeros may pad between streams
            stream = begin() if stream.eof else stream
            try:
                text = stream.decompress(data, PIECE_BYTES)
            except fault as error:
                raise OSError(str(error)) from error
            data = stream.unused_data if stream.eof else getattr(stream, "unconsumed_tail", b"")
            if not (text or data):
                break
            yield text
    if not stream.eof:
        raise EOFError
