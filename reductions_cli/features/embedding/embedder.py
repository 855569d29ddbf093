"""Texts to vectors, by the encoder that a schema records. Each different text is encoded once."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.errors import DataError, count, printable
from reductions_cli.features.embedding.encoder import Encoder
from reductions_cli.features.embedding.files import DEFAULT_ENCODER, EncoderFiles, read_encoder
from reductions_cli.features.embedding.store import RecentVectors, VectorFile, key_of
from reductions_cli.features.schema import Schema
from reductions_cli.system.startup import cores

_MOST_CHARACTERS = 10_000  # far more than the tokens that are read
_DECIMALS = 5  # so that VW lines hold the same vector in little room
_MANY_TEXTS = 100  # at once, from which progress is shown
_FIRST_REPORT, _LONGEST_SILENCE = 3, 30  # seconds


@dataclass(frozen=True)
class _Resources:
    jobs: int | None = None
    cache: Path | None = None


_resources = ContextVar("resources", default=_Resources())  # noqa: B039


@contextmanager
def embedding_with(jobs: int, cache: Path | None = None) -> Iterator[None]:
    """Say how many threads may encode, and in which folder to keep the vectors."""
    token = _resources.set(_Resources(jobs, cache))
    try:
        yield
    finally:
        _resources.reset(token)


class Embedder:
    """Threads may share it."""

    def __init__(self, files: EncoderFiles, checksum: str) -> None:
        self._encoder, self._checksum, self._recent = Encoder(*files), checksum, RecentVectors()
        self.length = self._encoder.length
        self._encoded, self._seconds, self._next_report = 0, 0.0, float(_FIRST_REPORT)

    def vectors(self, texts: Sequence[str]) -> Floats:
        """A row for each text. An empty one's is zeros."""
        texts = [
            text.strip()[:_MOST_CHARACTERS].encode(errors="replace").decode() for text in texts
        ]
        keys, resources = list(map(key_of, texts)), _resources.get()
        wanted = {key: text for key, text in zip(keys, texts, strict=True) if text}
        file = resources.cache and VectorFile(resources.cache / f"vectors-1-{self._checksum[:32]}")
        stored = file.get(list(wanted)) if file else {}
        found = self._recent.get(list(wanted)) | stored
        try:
            new = {key: text for key, text in wanted.items() if key not in found}
            found.update(self._encode(new, resources.jobs or cores()))
        finally:  # an interrupted run keeps what it has made
            self._recent.put(found)
            if file:
                file.put({key: found[key] for key in found.keys() - stored.keys()})
        zeros = bytes(4 * self.length)
        table = np.frombuffer(b"".join(found.get(key, zeros) for key in keys), "<f4")
        return table.reshape(len(keys), self.length).astype(np.float64).round(_DECIMALS)

    def _encode(self, texts: dict[bytes, str], jobs: int) -> Iterator[tuple[bytes, bytes]]:
        keys, last = list(texts), time.monotonic()
        for indexes, vectors in self._encoder.encode(list(texts.values()), jobs):
            yield from zip(
                (keys[at] for at in indexes), map(np.ndarray.tobytes, vectors), strict=True
            )
            if len(keys) >= _MANY_TEXTS:
                before, last = last, time.monotonic()
                self._advance(len(indexes), last - before)

    def _advance(self, texts: int, seconds: float) -> None:
        self._encoded, self._seconds = self._encoded + texts, self._seconds + seconds
        if self._seconds >= self._next_report:
            self._next_report = self._seconds + min(self._seconds, _LONGEST_SILENCE)
            rate = self._encoded / self._seconds
            log.info(f"encoded {count(self._encoded, 'text')} so far, {rate:,.0f} a second.")


_loaded: dict[str, Embedder] = {}  # by checksum, so that models with one encoder share it
_loading = threading.Lock()


def choose_encoder(schema: Schema, name: str | None) -> None:
    """Record the encoder that the user named, or the default. It must be any that is recorded."""
    files = read_encoder(name or DEFAULT_ENCODER, may_download=True)
    assert files
    with _loading:
        schema.encoder_checksum = _load(files, schema)
    schema.encoder = files.name


def name_encoder(schema: Schema, name: str) -> None:
    """Say where a stored schema's encoder is."""
    if schema.embed:
        choose_encoder(schema, name)
    else:
        log.warn("--encoder is not used, as training had no --embed.")


def embedder_of(schema: Schema) -> Embedder:
    """A stored name is not the user's word, so only the default is downloaded for it."""
    assert schema.encoder and schema.encoder_checksum
    with _loading:
        if schema.encoder_checksum not in _loaded:
            if not (files := read_encoder(schema.encoder, schema.encoder == DEFAULT_ENCODER)):
                raise DataError(
                    f"training used the encoder {printable(schema.encoder)}, which is not on this "
                    "machine. Give --encoder its folder or, to download it, its name."
                )
            _load(files, schema)
        return _loaded[schema.encoder_checksum]


def _load(files: EncoderFiles, schema: Schema) -> str:
    """Returns the checksum. Files that do not match the schema's are never run."""
    checksum, recorded = files.checksum(), schema.encoder_checksum
    if recorded not in (None, checksum):
        raise DataError(
            f"the encoder {printable(files.name)} has the checksum {checksum[:12]}, and training "
            f"used {printable(schema.encoder or '')} with {str(recorded)[:12]}. Give --encoder "
            "the same files, or train again."
        )
    if checksum not in _loaded:
        _loaded[checksum] = Embedder(files, checksum)
    return checksum
