"""A cache keeps finished classifiers, so that an interrupted run trains only what is missing."""

import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from reductions_cli import __version__, log
from reductions_cli.errors import DataError, count, printable
from reductions_cli.learners.base import FeatureTable, Subproblem
from reductions_cli.system.files import replacing

_MARK = b"reductions-classifier/1\n"
_ABANDONED_AFTER = 14 * 24 * 3600


def table_key(table: FeatureTable, learner_fingerprint: str) -> bytes:
    """Return a hash of all that the subproblems share: the version, the learner and the table."""
    digest = hashlib.sha256(f"{__version__}\n{learner_fingerprint}\n".encode(errors="replace"))
    digest.update(b"\n".join(table.names))
    digest.update(table.digest)
    if not table.digest:
        for block in table.blocks():
            for array in (block.starts, block.columns, block.values):
                digest.update(array.tobytes())
    return digest.digest()


def subproblem_key(table: bytes, subproblem: Subproblem) -> str:
    """Return the name under which a subproblem's classifier is cached."""
    digest = hashlib.sha256(table)
    for value in vars(subproblem).values():
        is_array = isinstance(value, np.ndarray)
        digest.update(np.ascontiguousarray(value).data if is_array else repr(value).encode())
    return digest.hexdigest()


class Cache:
    """A cache is a folder of entries, each named by a hash of its inputs, and with a checksum."""

    def __init__(self, folder: Path, *, required: bool) -> None:
        self.folder = folder
        self._required = required
        self.reused = 0
        self.added = 0

    def get(self, key: str) -> bytes | None:
        """Return a stored classifier, or None if it is missing or damaged."""
        try:
            entry = (self.folder / key).read_bytes()
        except OSError:
            return None
        classifier = entry[len(_MARK) + 32 :]
        if entry != _entry(key, classifier):
            return None
        self.reused += 1
        return classifier

    def put(self, key: str, classifier: bytes) -> None:
        """Store a classifier. A failure is only a warning, unless the user asked for the cache."""
        try:
            with replacing(str(self.folder / key), durable=False) as file:
                os.fchmod(file.fileno(), 0o600)  # as a folder that the user made may be open
                file.write(_entry(key, classifier))
            self.added += 1
        except DataError as error:
            if self._required:
                raise
            log.warn(f"this run cannot be resumed: {error.__cause__}.", topic="resume")


def _entry(key: str, classifier: bytes) -> bytes:
    return _MARK + hashlib.sha256(key.encode() + classifier).digest() + classifier


@contextmanager
def open_cache(
    asked_for: Path | None, output: str, unit: str = "subproblem"
) -> Iterator[Cache | None]:
    """Open the --cache folder, or else a private cache for `output` that success removes."""
    if asked_for:
        asked_for.mkdir(0o700, parents=True, exist_ok=True)
        yield Cache(asked_for, required=True)
        return
    with ExitStack() as stack:
        try:
            root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "reductions")
            name = hashlib.sha256(os.fsencode(os.path.realpath(output))).hexdigest()[:16]
            cache = Cache(root / f"resume-{name}", required=False)
            lock = _share(cache.folder)
            stack.callback(os.close, lock)
        except (OSError, RuntimeError) as error:
            log.info(f"this run cannot be resumed ({error}). To allow it, give --cache FOLDER.")
            lock = None
        if lock is None:
            yield None
            return
        _forget_abandoned(root)
        try:
            yield cache
        except BaseException as error:
            if finished := cache.added + cache.reused:
                error.add_note(
                    f"The same command will reuse {count(finished, f'finished {unit}')}, "
                    f"kept in {printable(str(cache.folder))}."
                )
            elif not any(cache.folder.glob("*")):
                _remove_unless_in_use(cache.folder, lock)
            raise
        _remove_unless_in_use(cache.folder, lock)


def _share(folder: Path) -> int:
    """Open the folder, with a lock that stops another run from removing it."""
    for _ in range(5):
        with suppress(FileNotFoundError):  # another run removed it between two of these steps
            folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(0o700, exist_ok=True)
            lock = os.open(folder, os.O_RDONLY)
            fcntl.flock(lock, fcntl.LOCK_SH)
            if os.fstat(lock).st_nlink:
                return lock
            os.close(lock)
    raise OSError(f"{folder} cannot be made")


def _remove_unless_in_use(folder: Path, lock: int) -> None:
    with suppress(OSError):
        fcntl.flock(lock, fcntl.LOCK_UN)  # or two runs that end together would each leave it
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(folder)
        folder.parent.rmdir()


def _forget_abandoned(root: Path) -> None:
    for folder in root.glob("resume-*"):
        with suppress(OSError), ExitStack() as stack:
            if time.time() - folder.stat().st_mtime > _ABANDONED_AFTER:
                lock = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, lock)
                _remove_unless_in_use(folder, lock)
