"""Examples as VW text, and their split into two files."""

import gzip
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

_SPLIT_SEED = 0


class Split(NamedTuple):
    train: list[str]
    test: list[str]

    def write(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for part, lines in self._asdict().items():
            text = "".join(f"{line}\n" for line in lines).encode()
            (folder / f"{name}.{part}.vw.gz").write_bytes(gzip.compress(text, mtime=0))


def split_at_random(lines: list[str], train_rows: int, test_rows: int | None = None) -> Split:
    # RandomState, because numpy promises that its stream will never change.
    shuffled = [lines[i] for i in np.random.RandomState(_SPLIT_SEED).permutation(len(lines))]
    return Split(shuffled[:train_rows], shuffled[train_rows:][:test_rows])


def table_line(label: str, cells: Mapping[str, float | str]) -> str:
    features = [
        f"{name}={re.sub(r'[ :|]', '_', cell)}" if isinstance(cell, str) else f"{name}:{cell:.7g}"
        for name, cell in cells.items()
        if cell != 0
    ]
    return f"{label} |f {' '.join(features)}"


def text_line(label: str, text: str) -> str:
    counts = Counter(re.findall("[a-z]{2,}", text.lower()))
    return table_line(label, counts).replace(":1 ", " ").removesuffix(":1")


def cost_label(costs: Mapping[str, float]) -> str:
    return " ".join(f"{choice}:{round(cost, 1):g}" for choice, cost in costs.items())
