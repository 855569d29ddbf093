"""How time grows with the number of classes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed.bench import Bench, Finding, ratio
from benchmarks.speed.beside_learners import LIGHTGBM, predictor
from benchmarks.speed.running import command

_FEATURES = 8
_MOST = 3  # log k doubles, and each further classifier adds a little


def _clusters(bench: Bench, classes: int) -> Path:
    random, path = np.random.default_rng(0), bench.folder / f"classes-{classes}.vw"
    labels = random.integers(classes, size=bench.rows(200_000))
    points = random.normal(size=(classes, _FEATURES))[labels]
    points += 0.3 * random.normal(size=points.shape)
    line = " ".join(["%d |f", *(f"x{at}:%.3f" for at in range(_FEATURES))])
    np.savetxt(path, np.column_stack([labels, points]), fmt=line)
    return path


def classes(bench: Bench) -> Iterator[Finding]:
    """CPU time of `filter-tree` with 50 trees on 1,000 classes, over that on 32 with as many
    examples. Growth like log k would give 2, and growth like k would give 31."""
    files = [_clusters(bench, count) for count in (1000, 32)]
    options = "--stack", "filter-tree", *LIGHTGBM, "-j", 1
    training = [command("reductions", "train", f, *options, "-o", f"{f}.model") for f in files]
    predicting = [predictor(Path(f"{file}.model"), file) for file in files]
    for work, commands in (("`train`", training), ("`predict`", predicting)):
        many, few = bench.in_turn(*commands, repeats=1)
        yield ratio(f"{work}, {bench.rows(200_000):,} rows", many.cpu, few.cpu, _MOST, commands[0])
