"""Parquet, xlsx, frames and dicts have typed cells, and are never read as text."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias, TypeGuard

from reductions_cli.errors import DataError
from reductions_cli.limits import Limits, how_to_raise
from reductions_cli.system.opening import PARQUET, display_name, typed_kind, typed_kind_of_file

FRAME = "frame"
_MOST_EXPANSION = 2_000  # of a large table over its file. Real ones stay below a few hundred


class _DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...


# A pandas or polars DataFrame, an Arrow table, or a list with a dict for each row.
Frame: TypeAlias = _DataFrame | Sequence[Mapping[str, Any]]


def is_frame(data: object) -> TypeGuard[Frame]:
    """Return whether this is a data frame, an Arrow table or a list of dicts."""
    kind = type(data)
    if isinstance(data, list | tuple):
        return bool(data) and all(isinstance(row, Mapping) for row in data)
    return hasattr(kind, "columns") and (
        hasattr(kind, "iloc") or hasattr(kind, "__arrow_c_stream__")
    )


def is_workbook(file: str | IO[bytes]) -> bool:
    """Return whether a zip file is an Excel workbook."""
    import zipfile

    from reductions_cli.system.archives import DAMAGE

    with suppress(*DAMAGE), zipfile.ZipFile(file) as archive:
        return any(name.startswith("xl/") for name in archive.namelist())
    return False


@dataclass(eq=False)
class TypedFile:
    """This is an input with typed cells."""

    name: str
    kind: str  # PARQUET, SHEET or FRAME
    path: str = ""
    held: Any = None  # a frame, or the copy of a pipe
    parsed: Any = None  # what its reader keeps for the later passes

    @classmethod
    def of_path(cls, path: str) -> "TypedFile | None":
        """Return the file at a path, or None if it is text. A folder holds one Parquet table."""
        kind = PARQUET if path != "-" and os.path.isdir(path) else typed_kind_of_file(path)
        return cls(display_name(path), kind, path) if kind else None

    @classmethod
    def of_part(cls, path: Path) -> "TypedFile":
        """Return one file of such a folder."""
        if typed_kind_of_file(str(path)) != PARQUET:
            raise DataError(
                f"{display_name(str(path))}: this is not Parquet, and a folder is read only as the "
                "parts of a Parquet table. Give its files one by one."
            )
        return cls(display_name(str(path)), PARQUET, str(path))

    @classmethod
    def of_pipe(cls, name: str, start: bytes, rest: IO[bytes]) -> "TypedFile":
        """Return a pipe's copy on disk, as Parquet and xlsx are read from their end."""
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        copy.write(start)
        shutil.copyfileobj(rest, copy)
        copy.flush()
        typed = cls(name, typed_kind(start) or PARQUET, held=copy)
        weakref.finalize(typed, copy.close)
        return typed

    @property
    def is_folder(self) -> bool:
        """Return whether it is a folder of Parquet files."""
        return os.path.isdir(self.path)

    @property
    def size(self) -> int:
        """Return its size in bytes."""
        return os.stat(self.path or self.held.fileno()).st_size

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """Yield it as an open binary file."""
        if self.held:
            yield self.held
        else:
            with open(self.path, "rb") as file:
                yield file


def check_expansion(
    file: TypedFile, unpacked: int, limits: Limits, ratio: int = _MOST_EXPANSION
) -> None:
    """Refuse a file that unpacks to far more than any real table of its size."""
    if unpacked > 4 * limits.line_bytes and unpacked > ratio * file.size:
        raise DataError(
            f"{file.name}: its {file.size:,} bytes unpack to over {unpacked:,}. If it really holds "
            f"so much, allow it with {how_to_raise('line_bytes')}, for a quarter of the whole."
        )


def too_long(place: str, what: str, limits: Limits) -> DataError:
    """Return the error for a row or a cell that is over the limit."""
    return DataError(
        f"{place}: {what} holds over {limits.line_bytes:,} bytes in one example. "
        f"If it really should, allow it with {how_to_raise('line_bytes')}."
    )
