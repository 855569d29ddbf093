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


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _Streams:
    """Raises EOFError if the archive is truncated, and OSError if it is damaged."""

    def __init__(
        self, packed: Readable, start: Callable[[], _Decompressor], fault: type[Exception]
    ) -> None:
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
                if unpacked := self._stream.decompress(data, size):
                    return unpacked
            except self._fault as error:
                raise OSError(str(error)) from error


def unpacked(stream: "io.BufferedReader[Any]", start: bytes) -> Readable:
    """`start` is the stream's first ten bytes, which tell how it was packed, if at all."""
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
