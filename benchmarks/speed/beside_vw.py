"""Filters and reading, beside Vowpal Wabbit doing nothing but read."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.speed import data
from benchmarks.speed.bench import SHAPES, Bench, Finding, ratio
from benchmarks.speed.running import Command, Failed, command, module

_GRID = 20


def costing_filter(path: Path) -> Command:
    return command("reduce", "costing", "--rounds", 1, "--max-weight", data.MOST_WEIGHT, path)


def probe_filter(path: Path) -> Command:
    return command("reduce", "probe", "--grid", _GRID, path)


def reader(path: Path) -> Command:
    return command("reductions", "inspect", "--json", path)


def _noop(path: object) -> Command:
    if shutil.which("vw"):
        return command("vw", "--noop", "-d", path)
    return module("reductions_cli.learners.vw_program", "--noop", "-d", path)


def _beside_noop(
    bench: Bench, work: str, ours: Command, path: Path, rows: int, most: float
) -> Finding:
    used, vw, start = bench.in_turn(ours, _noop(path), _noop(os.devnull))
    counted = re.search(r"number of examples = (\d+)", vw.said)
    if not counted or not rows <= int(counted[1]) <= rows + 2:  # a stream has two control lines
        raise Failed(f"VW did not read the {rows:,} examples of {path.name}")
    return ratio(work, used.cpu, max(vw.cpu - start.cpu, 0.001), most, ours)


def costing(bench: Bench) -> Iterator[Finding]:
    """CPU time of `reduce costing --rounds 1 --max-weight 100`, which keeps half of the lines,
    over that of `vw --noop` on the same file."""
    for shape, (spell, rows) in SHAPES.items():
        path, rows = bench.file(spell, bench.rows(rows)), bench.rows(rows)
        yield _beside_noop(bench, f"{rows:,} {shape} lines", costing_filter(path), path, rows, 1)


def probe(bench: Bench) -> Iterator[Finding]:
    """CPU time of `reduce probe --grid 20`, over that of `vw --noop` on its output."""
    for shape, (spell, rows) in SHAPES.items():
        rows, output = bench.rows(rows // 10), bench.folder / "probed.vw"
        ours = probe_filter(bench.file(spell, rows))
        bench.once(replace(ours, output=output))
        yield _beside_noop(bench, f"{rows:,} {shape} lines", ours, output, rows * _GRID, 0.5)
        output.unlink()


def reading(bench: Bench) -> Iterator[Finding]:
    """CPU time of `reductions inspect`, which reads every label and puts every feature in a
    matrix, over that of `vw --noop`."""
    for shape, (spell, rows) in SHAPES.items():
        path, rows = bench.file(spell, bench.rows(rows)), bench.rows(rows)
        yield _beside_noop(bench, f"{rows:,} {shape} lines", reader(path), path, rows, 1.5)


def start(bench: Bench) -> Iterator[Finding]:
    """Wall time of `reduce costing` on ten lines, over `python -c 'import numpy, click'`."""
    ours = command("reduce", "costing", bench.file(data.dense, 10))
    imports = command(sys.executable, "-c", "import numpy, click")
    used, peer = bench.in_turn(ours, imports, repeats=3 * bench.repeats)
    yield ratio("10 dense lines", used.wall, peer.wall, 1.35, ours)
