"""These rows measure what a wrapped program pays for raw features, and gains by staying alive."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import data
from benchmarks.speed.bench import Bench, Finding, ratio
from benchmarks.speed.running import command

_MEGABYTE = 10**6
_ROWS_TO_SERVE = 50
_ALWAYS_YES = "import sys\nfor line in sys.stdin: print(1, flush=True)"
_SERVE = """
import sys, time, reductions_cli
model = reductions_cli.load(sys.argv[1], learner=sys.argv[2])
model.predict_one("|f x0:0")
started = time.perf_counter()
for row in range(int(sys.argv[3])):
    model.predict_one(f"|f x0:{row}")
print((time.perf_counter() - started) / int(sys.argv[3]), file=sys.stderr)
"""


def _learner_file(path: Path, **keys: object) -> Path:
    path.write_text(json.dumps({"version": 1, "name": "idle", "output": "label", **keys}))
    return path


def raw(bench: Bench) -> Iterator[Finding]:
    """CPU time and peak memory of `train --features raw` on a CSV file, over those with encoded
    features. The learner reads CSV and does nothing, so all of the work is ours."""
    idle = _learner_file(
        bench.folder / "idle-csv.yaml",
        format="csv",
        weights="inline",
        verify=False,
        train=["true", "{train}"],
        predict=["cat", "{test}"],
    )
    rows = bench.rows(1_000_000)
    table = bench.file(data.table, rows), "--no-header", "--label", 1
    train = "reductions", "train", *table, "--learner", idle, "-o", "idle.model", "--features"
    ours = command(*train, "raw")
    used, encoded = bench.in_turn(ours, command(*train, "encoded"))
    yield ratio(f"{rows:,} rows, time", used.cpu, encoded.cpu, 1, ours)
    peaks = f"{used.peak / _MEGABYTE:.0f} MB / {encoded.peak / _MEGABYTE:.0f} MB"
    yield Finding(f"{rows:,} rows, memory", peaks, used.peak / encoded.peak, 1)


def keep_running(bench: Bench) -> Iterator[Finding]:
    """Wall time of `predict_one` with `keep_running`, over that without. The learner is a Python
    script that imports nothing, which is the quickest kind to start again."""
    seconds = []
    for stays in (True, False):
        learner = _learner_file(
            bench.folder / f"stays-{stays}.yaml",
            format="vw",
            weights="inline",
            keep_running=stays,
            train=["true", "{train}"],
            predict=[sys.executable, "-c", _ALWAYS_YES],
        )
        model = bench.model(learner.stem, bench.file(data.dense, 25), "--learner", str(learner))
        serve = command(sys.executable, "-c", _SERVE, model, learner, _ROWS_TO_SERVE)
        seconds.append(float(bench.once(serve).said.split()[-1]))
    kept, started = seconds
    yield Finding("one row", f"{1000 * kept:.2f} ms / {1000 * started:.2f} ms", kept / started, 0.1)
