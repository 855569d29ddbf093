"""This module caches embeddings: the latest in memory, and all of them under --cache."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from reductions_cli.errors import DataError, printable

_MOST_IN_MEMORY = 1 << 16  # 100 MB of the default encoder's


def key_of(text: str) -> bytes:
    """Return the hash under which a text's embedding is cached."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


class RecentVectors:
    """This keeps the most recently used embeddings in memory."""

    def __init__(self) -> None:
        self._vectors = OrderedDict[bytes, bytes]()
        self._lock = threading.Lock()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return those of the embeddings that it has."""
        with self._lock:
            return {key: self._vectors[key] for key in keys if key in self._vectors}

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        """Add embeddings, and drop the oldest if there are too many."""
        with self._lock:
            for key, vector in vectors.items():
                self._vectors[key] = vector
                self._vectors.move_to_end(key)
            while len(self._vectors) > _MOST_IN_MEMORY:
                self._vectors.popitem(last=False)


class VectorFile:
    """This is an SQLite file, which several runs may share.

    A row that fails its checksum is absent.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return those of the embeddings that it has."""
        query = "SELECT vector, checksum FROM vectors WHERE key = ?"
        with self._opened() as database:
            rows = {key: database.execute(query, [key]).fetchone() for key in keys}
        return {key: row[0] for key, row in rows.items() if row and row[1] == _sum(key, row[0])}

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        """Add embeddings."""
        rows = [(key, vector, _sum(key, vector)) for key, vector in vectors.items()]
        with self._opened() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        import sqlite3

        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(0o600)
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector, checksum)"
                )
                yield database
        except (sqlite3.Error, OSError) as error:
            raise DataError(
                f"{printable(str(self._path))}: embeddings cannot be cached here ({error}). "
                "Delete this file, or give --cache another folder."
            ) from error


def _sum(key: bytes, vector: bytes) -> bytes:
    return hashlib.blake2b(vector, digest_size=8, key=key).digest()
