"""Tables with typed cells: Parquet, xlsx and frames. Each is read as the CSV text of its cells."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import IO, Any, Protocol, TypeGuard

from reductions_cli.errors import DataError
from reductions_cli.system.opening import COLUMNS, typed_kind


class Frame(Protocol):
    """A pandas or polars DataFrame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


def is_frame(data: object) -> TypeGuard[Frame]:
    kind = type(data)
    return hasattr(kind, "columns") and (
        hasattr(kind, "iloc") or hasattr(kind, "__arrow_c_stream__")
    )


def is_workbook(file: str | IO[bytes]) -> bool:
    import zipfile

    from reductions_cli.system.archives import DAMAGE

    with suppress(*DAMAGE), zipfile.ZipFile(file) as archive:
        return any(name.startswith("xl/") for name in archive.namelist())
    return False


def typed_text(file: IO[bytes], start: bytes, name: str, sheet: str | None) -> Iterator[bytes]:
    """`start` has been read from the file. Both formats are read from their end."""
    with ExitStack() as opened:
        if not (file.seekable() and file.tell() == len(start)):
            copy = opened.enter_context(tempfile.TemporaryFile())
            copy.write(start)
            shutil.copyfileobj(file, copy)
            file = copy
        if typed_kind(start) == COLUMNS:
            from reductions_cli.io.tables.readers.arrow_tables import parquet_text

            yield from parquet_text(file, name)
        elif is_workbook(file):
            from reductions_cli.io.tables.readers.workbook import sheet_text

            yield from sheet_text(file, name, sheet)
        else:
            raise DataError(
                f"{name}: this is a zip file, not text or a whole xlsx workbook. A model goes by "
                "its path, before the examples. Unpack a table, or save it as xlsx or CSV."
            )
