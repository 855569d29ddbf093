"""Spans are substrings of one buffer, held as arrays of offsets so that numpy can work on them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import overload

import numpy as np

from reductions_cli.arrays import Array, Bools, Ints, ranges

LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


class Unusual(Exception):
    """A fast reader cannot handle this text. The plain reader takes over, and reports any fault."""


class Spans(Sequence[bytes]):
    """This sequence of bytes cuts its pieces out of the buffer only when they are asked for."""

    def __init__(self, text: bytes, starts: Ints, ends: Ints) -> None:
        self.text = text
        self.starts = starts
        self.ends = ends

    @classmethod
    def of(cls, pieces: Sequence[bytes]) -> "Spans":
        """Return these pieces as spans of one buffer."""
        if isinstance(pieces, Spans):
            return pieces
        lengths = lengths_of(pieces)
        ends = np.cumsum(lengths)
        return cls(b"".join(pieces), ends - lengths, ends)

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, which: int) -> bytes: ...
    @overload
    def __getitem__(self, which: slice) -> "Spans": ...
    def __getitem__(self, which: int | slice) -> "bytes | Spans":
        return self.take(which) if isinstance(which, slice) else self._pieces[which]

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._pieces)

    @cached_property
    def _pieces(self) -> list[bytes]:
        text = self.text
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [text[start:end] for start, end in bounds]

    @cached_property
    def lengths(self) -> Ints:
        """Return the length of each piece."""
        return self.ends - self.starts

    @property
    def data(self) -> Array:
        """Return the whole buffer as an array of bytes."""
        return np.frombuffer(self.text, np.uint8)

    def take(self, which: Ints | Bools | slice) -> "Spans":
        """Return some of the pieces, over the same buffer."""
        return Spans(self.text, self.starts[which], self.ends[which])

    def all_start_with_a_word(self) -> bool:
        """Return whether no piece is empty or starts with white space."""
        return bool(self.lengths.all() and (self.data[self.starts] > ord(" ")).all())

    def packed(self) -> "Spans":
        """Return the same pieces in a buffer of their own, which is quicker to search."""
        ends = np.cumsum(self.lengths)
        text = self.data[ranges(self.starts, self.lengths)].tobytes()
        return Spans(text, ends - self.lengths, ends)

    def joined(self) -> bytes:
        """Return the pieces one straight after another."""
        if len(self) and (self.starts[1:] == self.ends[:-1]).all():
            return self.text[self.starts[0] : self.ends[-1]]
        return b"".join(self)

    def cut_at(self, byte: bytes) -> tuple["Spans", "Spans"]:
        """Return what is before and after each piece's first `byte`, as `bytes.partition` does."""
        offsets = np.append(np.flatnonzero(self.data == ord(byte)), len(self.text))
        cuts = np.minimum(offsets[np.searchsorted(offsets, self.starts)], self.ends)
        after = np.minimum(cuts + 1, self.ends)
        return Spans(self.text, self.starts, cuts), Spans(self.text, after, self.ends)

    def end_with(self, byte: bytes) -> Bools:
        """Return which pieces end with this byte."""
        if not self.text:
            return np.zeros(len(self), bool)
        ending: Bools = (self.data[self.ends - 1] == ord(byte)) & (self.lengths > 0)
        return ending

    def without_last(self, byte: bytes) -> "Spans":
        """Return the pieces, less a last byte that is this one."""
        return Spans(self.text, self.starts, self.ends - self.end_with(byte))

    def eight_bytes(self, offsets: Ints) -> Array:
        """Return the eight bytes at each offset, as a little-endian integer, padded with zeros."""
        text = self.text.ljust(8, b"\0")
        last = max(len(self.text) - 8, 0)
        windows = np.ndarray(last + 1, "<u8", text, strides=(1,))
        if offsets.view(np.uint64).max(initial=0) <= last:  # as unsigned, a negative one is huge
            return windows[offsets]
        inside = np.clip(offsets, 0, last)
        right = 8 * np.maximum(offsets - inside, 0)
        left = 8 * np.maximum(inside - offsets, 0)
        shifted: Array = windows[inside] >> right.astype(np.uint64) << left.astype(np.uint64)
        return shifted

    def in_eights(self, longest: int) -> list[Array]:
        """Return each piece as zero-padded 64-bit integers.

        Raise Unusual if one exceeds `longest`.
        """
        width = int(self.lengths.max(initial=1))
        if width > longest:
            raise Unusual
        parts = [self.eight_bytes(self.starts) & LOW_BYTES.take(self.lengths, mode="clip")]
        for at in range(8, width, 8):
            kept = LOW_BYTES.take(self.lengths - at, mode="clip")
            parts.append(self.eight_bytes(self.starts + at) & kept)
        return parts


def lengths_of(texts: Sequence[bytes]) -> Ints:
    """Return the length of each text."""
    if isinstance(texts, Spans):
        return texts.lengths
    return np.fromiter(map(len, texts), np.int64, len(texts))


def taken(texts: Sequence[bytes], which: Sequence[int] | Ints) -> Sequence[bytes]:
    """Return some of the texts, without cutting out any that are still spans."""
    if take := getattr(texts, "take", None):  # it may not have cut its pieces out yet
        chosen: Sequence[bytes] = take(np.asarray(which, np.int64))
        return chosen
    return [texts[index] for index in (which.tolist() if isinstance(which, np.ndarray) else which)]
