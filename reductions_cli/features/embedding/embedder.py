"""This module embeds texts with the encoder that a schema records, each different text once."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.errors import DataError, count, printable, show
from reductions_cli.features.embedding.encoder import Encoder, has_sentence_output
from reductions_cli.features.embedding.files import (
    DEFAULT_ENCODER,
    EncoderFiles,
    cached_revisions,
    read_encoder,
)
from reductions_cli.features.embedding.settings import EncoderSettings, read_settings
from reductions_cli.features.embedding.store import RecentVectors, VectorFile, key_of
from reductions_cli.features.schema import EncoderRecord, Schema
from reductions_cli.system.startup import cores

_CHARACTERS_READ = 10_000  # of a text, or more if the encoder reads many tokens
_LONGEST_TOKEN = 20  # characters, on average over a text
_CHECKED_TEXTS = 100  # of a batch, for a script that the encoder does not know
_CHECKED_CHARACTERS = 200
_UNKNOWN_LETTERS = 0.4  # of a text, from which its embedding says little
_UNKNOWN_TEXTS = 0.05  # of a batch, from which there is a warning
_DECIMALS = 5  # so that VW lines hold the same vector in little room
_MANY_TEXTS = 100  # at once, from which progress is shown
_FIRST_REPORT = 3  # seconds
_LONGEST_SILENCE = 30  # seconds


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
    """This is an encoder with its caches. Threads may share it."""

    def __init__(self, files: EncoderFiles, checksum: str, settings: EncoderSettings) -> None:
        self._encoder = Encoder(files, settings)
        self._recent = RecentVectors()
        self._cache_name = (
            f"vectors-1-{checksum[:32]}-{'-'.join(settings.pooling)}-{settings.tokens}"
        )
        self._characters = max(_CHARACTERS_READ, _LONGEST_TOKEN * settings.tokens)
        self.length = self._encoder.length
        self._encoded = 0
        self._seconds = 0.0
        self._next_report = float(_FIRST_REPORT)

    def vectors(self, texts: Sequence[str]) -> Floats:
        """Return a row for each text. That of an empty text is all zeros."""
        texts = [
            text.strip()[: self._characters].encode(errors="replace").decode() for text in texts
        ]
        keys = list(map(key_of, texts))
        resources = _resources.get()
        wanted = {key: text for key, text in zip(keys, texts, strict=True) if text}
        self._warn_of_unknown_script(list(wanted.values()))
        file = resources.cache and VectorFile(resources.cache / self._cache_name)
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

    def _warn_of_unknown_script(self, texts: list[str]) -> None:
        step = 1 + len(texts) // _CHECKED_TEXTS
        checked = [text[:_CHECKED_CHARACTERS] for text in texts[::step]]
        unknown = [
            text
            for text in checked
            if not text.isascii() and self._encoder.unknown_share(text) > _UNKNOWN_LETTERS
        ]
        if len(unknown) > _UNKNOWN_TEXTS * len(checked):
            log.warn(
                f"the encoder {printable(self._encoder.name)} does not know the script of texts "
                f"such as {show(unknown[0])}, so they get much the same embedding. Train with "
                "an --encoder for their language, or without --embed.",
                topic="unknown script",
            )

    def _encode(self, texts: dict[bytes, str], jobs: int) -> Iterator[tuple[bytes, bytes]]:
        keys = list(texts)
        last = time.monotonic()
        for indexes, vectors in self._encoder.encode(list(texts.values()), jobs):
            yield from zip(
                (keys[at] for at in indexes), map(np.ndarray.tobytes, vectors), strict=True
            )
            if len(keys) >= _MANY_TEXTS:
                before = last
                last = time.monotonic()
                self._advance(len(indexes), last - before)

    def _advance(self, texts: int, seconds: float) -> None:
        self._encoded += texts
        self._seconds += seconds
        if self._seconds >= self._next_report:
            self._next_report = self._seconds + min(self._seconds, _LONGEST_SILENCE)
            rate = self._encoded / self._seconds
            log.info(f"encoded {count(self._encoded, 'text')} so far, {rate:,.0f} a second.")


# By checksum and settings, so that models with one encoder share it.
_loaded: dict[tuple[str, EncoderSettings], Embedder] = {}
_loading = threading.Lock()


def choose_encoder(name: str | None) -> EncoderRecord:
    """Return the encoder that the user named, or the default, with its own settings."""
    files = read_encoder(name or DEFAULT_ENCODER, may_download=True)
    assert files
    settings = read_settings(files)
    pooling = ["sentence"] if has_sentence_output(files) else list(settings.pooling)
    return _loaded_from(
        files, EncoderRecord(None, files.checksum(), None, pooling, settings.tokens)
    )


def with_encoder_at(schema: Schema, name: str) -> Schema:
    """Return a stored schema whose encoder is found there, and is run as it was in training."""
    if not schema.columns.embed:
        log.warn("--encoder is not used, as training had no --embed.")
        return schema
    files = _recorded_files(schema, name, may_download=True)
    return replace(schema, encoder=_loaded_from(files, schema.encoder))


def embedder_of(schema: Schema) -> Embedder:
    """Return a schema's embedder. Only the default is downloaded, as the user named no other."""
    assert schema.encoder.name
    with _loading:
        if (key := _key(schema.encoder)) not in _loaded:
            files = _recorded_files(
                schema, schema.encoder.name, schema.encoder.name == DEFAULT_ENCODER
            )
            _loaded[key] = Embedder(files, *key)
        return _loaded[key]


def _key(encoder: EncoderRecord) -> tuple[str, EncoderSettings]:
    assert encoder.checksum
    return encoder.checksum, EncoderSettings(tuple(encoder.pooling), encoder.tokens)


def _loaded_from(files: EncoderFiles, encoder: EncoderRecord) -> EncoderRecord:
    """Load these files for an encoder, and return it under their name."""
    with _loading:
        if (key := _key(encoder)) not in _loaded:
            _loaded[key] = Embedder(files, *key)
    return replace(encoder, name=files.name, revision=files.revision)


def _recorded_files(schema: Schema, name: str, may_download: bool) -> EncoderFiles:
    """Return the files under this name that have the schema's checksum. No others are ever run."""
    recorded = str(schema.encoder.checksum)
    revision = schema.encoder.revision if name == schema.encoder.name else None
    files = read_encoder(name, may_download, revision)
    if files and files.checksum() == recorded:
        return files
    for earlier in cached_revisions(name):  # for a schema that records no revision
        if earlier.checksum() == recorded:
            return earlier
    if not files:
        raise DataError(
            f"training used the encoder {printable(name)}, which is not on this "
            "machine. Give --encoder its folder or, to download it, its name."
        )
    raise DataError(
        f"the encoder {printable(files.name)} has the checksum {files.checksum()[:12]}, and "
        f"training used {printable(schema.encoder.name or '')} with {recorded[:12]}. "
        "Give --encoder the same files, or train again."
    )
