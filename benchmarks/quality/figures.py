"""One method's result on one set, and the TSV files that keep such results."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Figure(NamedTuple):
    set: str
    metric: str
    method: str
    loss: float
    cpu_seconds: float
    settings: str


def read_figures(path: Path) -> list[Figure]:
    if not path.exists():
        return []
    with path.open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    return [
        Figure(name, metric, method, float(loss), float(seconds), settings)
        for name, metric, method, loss, seconds, settings in rows
    ]


def write_figures(path: Path, figures: Iterable[Figure]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    with unfinished.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(Figure._fields)
        for name, metric, method, loss, seconds, settings in figures:
            writer.writerow(
                [name, metric, method, f"{loss:.5g}", f"{seconds:.1f}", settings or "-"]
            )
    unfinished.replace(path)
