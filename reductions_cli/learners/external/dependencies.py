"""This module finds the files that a learner file lists under `depends_on`."""

import glob
import hashlib
from pathlib import Path

from reductions_cli.errors import LearnerError, printable, show
from reductions_cli.learners.external.command_lines import fill
from reductions_cli.learners.external.spec import Spec


def dependencies(spec: Spec, here: str) -> dict[str, Path]:
    """Return the matching files, by their names relative to `here`. Python modules are left out."""
    files: dict[str, Path] = {}
    for entry in spec.depends_on:
        if entry.startswith("{python:"):
            continue
        [pattern] = fill([entry.removeprefix("{here}/")], {"here": "."})
        if not (found := glob.glob(pattern, root_dir=here, recursive=True)):
            raise LearnerError(
                f"learner {spec.name} depends on {show(entry)}, which matches no file from "
                f"{printable(here)}. Correct `depends_on` in the learner file."
            )
        for name in found:
            top = Path(here, name)
            for path in (top, *top.rglob("*")):
                if path.is_file() and "__pycache__" not in path.parts:  # running it writes those
                    files[str(name / path.relative_to(top))] = path
    return files


def checksums(files: dict[str, Path]) -> list[tuple[str, str]]:
    """Return each file's name and SHA-256."""
    return [(name, _checksum(files[name])) for name in sorted(files)]


def _checksum(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
