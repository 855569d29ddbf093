"""Compressed input, read whole or refused.

Python's bz2 and lzma readers take damage at the start of a later stream for the end of the file,
and parallel compressors write many streams. xopen does the same, and libarchive does it for gzip
and bzip2. So this drives the decompressors itself.
"""

import io
from collections.abc import Callable
from typing import Any, Protocol

_READ_BYTES = 1 << 16


class Readable(Protocol):
    def read1(self, size: int, /) -> bytes: ...


class _Streams:
    """Reads concatenated bzip2 or xz streams. Raises EOFError if cut, and OSError if damaged."""

    def __init__(self, packed: Readable, start: Callable[[], Any], fault: type[Exception]) -> None:
        self._packed, self._start, self._fault = packed, start, fault
        self._stream = start()

    def read1(self, size: int, /) -> bytes:
        while True:
            data = b""
            if self._stream.eof:
                data = self._stream.unused_data.lstrip(b"\0")  # xz may pad between streams
                while not data:
                    if not (more := self._packed.read1(_READ_BYTES)):
                        return b""
                    data = more.lstrip(b"\0")
                self._stream = self._start()
            elif self._stream.needs_input and not (data := self._packed.read1(_READ_BYTES)):
                raise EOFError
            try:
                if decompressed := self._stream.decompress(data, size):
                    return bytes(decompressed)
            except self._fault as error:
                raise OSError(str(error)) from error


def decompressed(stream: "io.BufferedReader[Any]", start: bytes) -> Readable:
    """A reader of the decompressed stream. `start`, its first ten bytes, gives the format."""
    if start.startswith(b"\x1f\x8b"):
        import gzip

        return gzip.GzipFile(fileobj=stream)
    if start.startswith(b"BZh") and start[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        import bz2

        return _Streams(stream, bz2.BZ2Decompressor, OSError)
    if start.startswith(b"\xfd7zXZ"):
        import lzma

        return _Streams(stream, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ), lzma.LZMAError)
    return stream
