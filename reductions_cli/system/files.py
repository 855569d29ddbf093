"""This module has temporary folders, atomic writes and standard output."""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from reductions_cli.errors import DataError, printable
from reductions_cli.system import janitor

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SPARE_BYTES = 32 << 10


class OutputClosed(Exception):
    """The reader of standard output has closed it, as `head` does."""


@contextmanager
def _temporary_name(folder: str, prefix: str) -> Iterator[str]:
    """Yield a temporary path. The janitor knows it before it exists, so it cannot leak."""
    path = os.path.join(os.path.abspath(folder), prefix + os.urandom(8).hex())
    with janitor.watching(path):
        try:
            yield path
        finally:
            janitor.remove(path)


@contextmanager
def scratch_folder(beside: Path | None = None) -> Iterator[Path]:
    """Yield a temporary folder.

    With `beside` it is on that folder's disk, so files can be renamed in.
    """
    parent = tempfile.gettempdir()
    prefix = "reductions-"
    if beside:
        parent = str(beside if beside.is_dir() else beside.parent)
        prefix = ".reductions-"
    with _temporary_name(parent, prefix) as path:
        os.mkdir(path, 0o700)
        try:
            yield Path(path)
        except OSError as error:
            if error.errno in NO_ROOM:
                error.filename = error.filename or parent
            raise


def check_room(folder: Path) -> None:
    """Raise OSError if the files in `folder` could not grow, and so may have been cut short."""
    largest = max((path.stat().st_size for path in folder.rglob("*") if path.is_file()), default=0)
    with tempfile.TemporaryFile(dir=folder) as file:
        file.seek(max(0, largest + 1 - _SPARE_BYTES))  # to meet a limit on file size too
        file.write(bytes(_SPARE_BYTES))


def stamps(paths: Iterable[str]) -> list[tuple[int, int]]:
    """Return the size and modification time of each path that is a file, to detect changes."""
    stats = [os.stat(path) for path in paths if os.path.isfile(path)]
    return [(each.st_size, each.st_mtime_ns) for each in stats]


def _cannot_write(path: str, error: OSError) -> DataError:
    cause = error.strerror
    remedy = "Choose another path"
    folder = os.path.dirname(os.path.realpath(path) if os.path.islink(path) else path)
    if error.errno in NO_ROOM:
        remedy = "Make room, or choose another path"
    elif error.errno == errno.ENOENT and folder and not os.path.isdir(folder):
        cause = f"the folder {printable(folder)} does not exist"
        remedy = "Create it, or choose another path"
    return DataError(
        f"{printable(path)}: cannot be written: {cause}. Nothing there was changed. {remedy}."
    )


def _is_device(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def check_writable(path: str) -> None:
    """Raise DataError unless `path` can be written, before any work is done for it."""
    try:
        if os.path.isdir(path) or path.endswith(os.sep):
            raise IsADirectoryError(0, "it is a folder")
        if path != "-" and not _is_device(path):
            tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()
    except OSError as error:
        raise _cannot_write(path, error) from error


@contextmanager
def replacing(path: str, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """Write atomically: the file replaces `path` only once it is whole. `-` is standard output."""
    try:
        if path == "-" or _is_device(path):
            with tempfile.TemporaryFile() as whole:
                yield whole
                whole.seek(0)
                target = 1 if path == "-" else path
                with open(target, "wb", closefd=path != "-") as device:
                    shutil.copyfileobj(whole, device)
            return
        real = os.path.realpath(path)
        with _temporary_name(os.path.dirname(real), ".reductions-") as temporary:
            with open(temporary, "xb") as file:
                yield file
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(real).st_mode))
            os.replace(temporary, real)
    except OSError as error:
        if path == "-" and isinstance(error, BrokenPipeError):
            raise OutputClosed from error
        raise _cannot_write(path, error) from error


def write_output(data: bytes) -> None:
    """Write to standard output now, so that the next stage need not wait."""
    rest = memoryview(data)
    try:
        while rest:
            rest = rest[os.write(1, rest) :]
    except BrokenPipeError as error:
        raise OutputClosed from error
    except OSError as error:
        raise DataError(
            f"the output cannot be written: {error.strerror}. It is incomplete: "
            "make room, and run the command again."
        ) from error


def describe_os_error(error: OSError) -> str:
    """Return the message for a failure of the operating system."""
    full = error.errno in NO_ROOM
    path = error.filename or (full and tempfile.gettempdir())  # scratch files have no names
    where = f"{printable(os.fsdecode(path))}: " if path else ""
    remedy = " Make room, or point TMPDIR at a larger disk." if full else ""
    return f"{where}{error.strerror or error}.{remedy}"
