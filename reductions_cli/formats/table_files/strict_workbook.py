"""This module translates Strict Open XML workbooks into the namespaces that openpyxl reads."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

_STRICT = b"http://purl.oclc.org/ooxml/"
_USUAL = b"http://schemas.openxmlformats.org/"
_NAMESPACES = {
    _STRICT + b"spreadsheetml/main": _USUAL + b"spreadsheetml/2006/main",
    _STRICT + b"officeDocument/relationships": _USUAL + b"officeDocument/2006/relationships",
}
_LONGEST = max(map(len, _NAMESPACES))
_PIECE_BYTES = 1 << 20


@contextmanager
def in_usual_namespaces(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Give the workbook itself or, if it is Strict, a translated copy."""
    with zipfile.ZipFile(file) as archive:
        if not _is_strict(archive):
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            with zipfile.ZipFile(copy, "w") as translated:
                for name in archive.namelist():
                    with (
                        archive.open(name) as source,
                        translated.open(name, "w", force_zip64=True) as target,
                    ):
                        _translate(source, target)
            yield copy


def _is_strict(archive: zipfile.ZipFile) -> bool:
    return "_rels/.rels" in archive.namelist() and _STRICT in archive.read("_rels/.rels")


def _translate(source: IO[bytes], target: IO[bytes]) -> None:
    held_back = b""  # as a namespace may lie across two pieces
    while piece := source.read(_PIECE_BYTES):
        text = held_back + piece
        for strict, usual in _NAMESPACES.items():
            text = text.replace(strict, usual)
        target.write(text[:-_LONGEST])
        held_back = text[-_LONGEST:]
    target.write(held_back)
