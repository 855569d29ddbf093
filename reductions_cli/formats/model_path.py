"""This module checks, before training, the path that a model or policy will be written to."""

import os
import zipfile
from collections.abc import Sequence
from contextlib import suppress

from reductions_cli.errors import UsageError, printable
from reductions_cli.system import archives
from reductions_cli.system.files import check_writable

_MANIFESTS = ("manifest.yaml", "policy.yaml")
_FIRST_NAME = 30  # where a zip file names its first member


def check_model_output(path: str, inputs: Sequence[str] = ()) -> None:
    """Refuse to replace anything but a model, as a pipe's earlier stages may be reading it."""
    for read in ("/dev/stdin" if each == "-" else each for each in inputs):
        if os.path.isfile(path) and os.path.isfile(read) and os.path.samefile(read, path):
            raise UsageError(f"{printable(path)} is also an input. Give -o another name.")
    check_writable(path)
    if path != "-" and os.path.isfile(path) and os.path.getsize(path) and not _is_model(path):
        raise UsageError(
            f"{printable(path)} exists and is not a model, so it was left as it is. "
            "Give -o another name, or remove the file."
        )


def _is_model(path: str) -> bool:
    with suppress(*archives.DAMAGE), zipfile.ZipFile(path) as archive:
        return any(
            b"format: reductions-" in archives.read(archive, name)
            for name in _MANIFESTS
            if name in archive.namelist()
        )
    with open(path, "rb") as file:  # a damaged model is known by its start
        start = file.read(2 * _FIRST_NAME).decode("latin-1")
    return start.startswith("PK") and start.startswith(_MANIFESTS, _FIRST_NAME)
