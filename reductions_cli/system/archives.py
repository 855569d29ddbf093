"""This module writes reproducible zip files, and reads untrusted ones safely."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping

# All that zipfile raises on a damaged archive.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    RuntimeError,
    OSError,
    OverflowError,
)


def add(archive: zipfile.ZipFile, name: str, data: bytes, *, compress: bool = True) -> None:
    """Add a member, with a fixed date so that the bytes repeat."""
    member = zipfile.ZipInfo(name)  # with no date
    member.external_attr = 0o644 << 16
    archive.writestr(member, data, zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED, 1)


def checked_size(archive: zipfile.ZipFile) -> int:
    """Return the uncompressed size. An unsafe path or unknown compression raises ValueError."""
    for member in archive.infolist():
        parts = member.filename.replace("\\", "/").removesuffix("/").split("/")
        if "" in parts or ".." in parts or "." in parts:
            raise ValueError(f"it holds the path {member.filename!r}, which leads outside it")
        if member.compress_type not in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):
            raise ValueError("it is compressed by a method other than deflate")
    return sum(member.file_size for member in archive.infolist())


def check_members(archive: zipfile.ZipFile, expected: Iterable[str]) -> None:
    """Raise ValueError unless it holds each of these files once, and no other."""
    # Some zip programs add an empty entry for each folder.
    found = Counter(m.filename for m in archive.infolist() if m.file_size or not m.is_dir())
    wanted = Counter(expected)
    if extra := found - wanted:
        raise ValueError(f"it has an unexpected member, {min(extra)!r}")
    if missing := wanted - found:
        raise ValueError(f"its member {min(missing)!r} is missing")


def read(archive: zipfile.ZipFile, name: str) -> bytes:
    """Read a member, and never more than its stated size, which guards against zip bombs."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def pack(files: Mapping[str, bytes]) -> bytes:
    """Return some named files as one zip."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            add(archive, name, files[name])
    return buffer.getvalue()


def file_names(packed: bytes) -> list[str]:
    """Return the names in a packed classifier."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return sorted(name for name in archive.namelist() if not name.endswith("/"))


def unpacked_size(packed: bytes) -> int:
    """Return the size of a zip's contents."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return checked_size(archive)


def unpack(packed: bytes) -> dict[str, bytes]:
    """Return the named files of a packed classifier."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        checked_size(archive)
        return {name: read(archive, name) for name in archive.namelist() if name[-1] != "/"}
