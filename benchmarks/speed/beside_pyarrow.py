"""Reading a table, beside pyarrow's CSV reader."""

import sys
from collections.abc import Iterator

from benchmarks.speed import data
from benchmarks.speed.bench import Bench, Finding, ratio
from benchmarks.speed.running import command

_PEER = "import sys, pyarrow.csv as c; c.read_csv(sys.argv[1], c.ReadOptions(use_threads=False))"


def table(bench: Bench) -> Iterator[Finding]:
    """CPU time of `convert`, and of `inspect`, which reads as `train` does, on a CSV file with 20
    columns of floats, integers, categories, quoted cells, gaps and dates, over that of pyarrow's
    `read_csv` on one thread. Both times include imports."""
    path = bench.file(data.mixed_table, rows := bench.rows(500_000))
    names = "convert", "inspect"
    ours = [command("reductions", name, path, "--no-header", "--label", 1) for name in names]
    peer, *used = bench.in_turn(command(sys.executable, "-c", _PEER, path), *ours)
    for name, what, usage in zip(names, ours, used, strict=True):
        yield ratio(f"`{name}`, {rows:,} rows", usage.cpu, peer.cpu, 4, what)
