"""From a raw table to its predictions, beside the scripts that people write."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from benchmarks.speed.bench import Bench, Finding, ratio
from benchmarks.speed.running import command
from benchmarks.tables.sets import table_sets

_READ_CSV = (
    "import sys; from pyarrow import csv; "
    "csv.read_csv(sys.argv[1], csv.ReadOptions(use_threads=False))"
)
_NUMBERS = 20  # columns


def tables(bench: Bench) -> Iterator[Finding]:
    """CPU time of plain `train` and `predict` on each [raw table](results.md#raw-tables), over that
    of the LightGBM script, or the tf-idf one where the table is text. The mean is geometric."""
    model, answers, ratios = bench.folder / "table.model", bench.folder / "answers", []
    for data in table_sets(bench.tables):
        ours, script = data.train(model), data.peer("lightgbm", answers)
        bench.once(script)
        if not answers.stat().st_size:
            script = data.peer("tfidf", answers)
        trained, predicted, peer = bench.in_turn(ours, data.predict(model, answers), script)
        yield (found := ratio(data.name, trained.cpu + predicted.cpu, peer.cpu, 5, ours))
        ratios.append(found.figure)
    yield Finding(f"the mean of {len(ratios)} tables", "", geometric_mean(ratios), 2, is_mean=True)


def tune(bench: Bench) -> Iterator[Finding]:
    """CPU time of `train --tune` with no budget, over that of plain `train`, as a geometric mean
    over the same tables."""
    model, ratios = bench.folder / "table.model", {}
    for data in table_sets(bench.tables):
        tuned, plain = bench.once(data.train(model, "--tune")), bench.once(data.train(model))
        ratios[data.name] = tuned.cpu / plain.cpu
    each = ", ".join(f"{name} {figure:.1f}" for name, figure in ratios.items())
    yield Finding(f"the mean of {len(ratios)} tables", each, geometric_mean(ratios.values()), 10)


def _table(bench: Bench, rows: int, mixed: bool) -> Path:
    """Twenty numbers and a label. If `mixed`, half are whole numbers, categories and a date."""
    rng, path = np.random.default_rng(0), bench.folder / f"table-{rows}-{mixed}.csv"
    values = rng.normal(size=(_NUMBERS, rows)).round(4)
    score = values[0] * values[1] + np.sin(values[2]) + values[3] + rng.normal(size=rows)
    columns = [*values.astype(str), np.where(score > 0, "yes", "no")]
    if mixed:
        columns[10:15] = rng.integers(1000, size=(5, rows)).astype(str)
        columns[15:19] = np.char.add("kind-", rng.integers(50, size=(4, rows)).astype(str))
        columns[19] = (np.datetime64("2020-01-01") + rng.integers(1500, size=rows)).astype(str)
    with open(path, "w", encoding="utf-8") as file:
        print(*(f"x{number}" for number in range(_NUMBERS)), "y", sep=",", file=file)
        file.writelines(
            ",".join(row) + "\n" for row in zip(*map(np.ndarray.tolist, columns), strict=True)
        )
    return path


def csv(bench: Bench) -> Iterator[Finding]:
    """CPU time of `convert`, and of `inspect`, which makes every feature as `train` does, over that
    of pyarrow's `read_csv` on one thread. The table has 21 columns of numbers, categories and
    dates."""
    rows = bench.rows(500_000)
    path = _table(bench, rows, mixed=True)
    for name in ("convert", "inspect"):
        ours = command("reductions", name, path, "--label", "y")
        used, peer = bench.in_turn(ours, command(sys.executable, "-c", _READ_CSV, path))
        yield ratio(f"`{name}`, {rows:,} rows", used.cpu, peer.cpu, 4, ours)


def segments(bench: Bench) -> Iterator[Finding]:
    """CPU time of `eval --by` over that of `eval`, on a table of 21 columns with 50 segments. The
    model is linear, so that prediction hides little of the cost."""
    rows = bench.rows(1_000_000)
    few = _table(bench, bench.rows(5_000), mixed=True)
    model = bench.model("segments", few, "--label", "y", "--learner", "default:linear")
    plain = ("reductions", "eval", model, _table(bench, rows, mixed=True))
    ours = command(*plain, "--by", "x15")
    used, without = bench.in_turn(ours, command(*plain))
    yield ratio(f"{rows:,} rows", used.cpu, without.cpu, 1.2, ours)


def rows(bench: Bench) -> Iterator[Finding]:
    """CPU time of plain `train` on a table of 20 numbers with ten times the rows, over that on the
    smaller one; and its peak memory, over the size of those numbers at 8 bytes each."""
    many = bench.rows(1_000_000)
    small, large = (
        command(
            "reductions", "train", _table(bench, size, False), "--label", "y", "-o", "rows.model"
        )
        for size in (many // 10, many)
    )
    on_small, on_large = bench.in_turn(small, large, repeats=1)
    yield ratio(f"time, {many:,} rows", on_large.cpu, on_small.cpu, 12, large)
    size = many * _NUMBERS * 8
    measured = f"{on_large.peak / 1e6:.0f} MB / {size / 1e6:.0f} MB"
    yield Finding(f"memory, {many:,} rows", measured, on_large.peak / size, 3)
