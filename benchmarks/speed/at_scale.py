"""How our time and memory grow with the input."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.speed import data
from benchmarks.speed.bench import SHAPES, Bench, Finding, ratio
from benchmarks.speed.beside_learners import LIGHTGBM, model_of, predictor
from benchmarks.speed.beside_vw import costing_filter, probe_filter, reader
from benchmarks.speed.running import Command, command

_MEGABYTE, _GIGABYTE = 10**6, 10**9
_ROWS_IN_2_GB = {"sparse": 1_400_000, "dense": 15_800_000}
IDLE_LEARNER = {
    "version": 1,
    "name": "idle",
    "format": "vw",
    "weights": "inline",
    "output": "label",
    "scale": True,
    "shuffle": True,
    "train": ["true", "{train}"],
    "predict": ["cat", "{test}"],
}
Work = tuple[str, data.Spell, int, Callable[[Path], Command]]


def _to(form: str, path: Path) -> Command:
    return command("reductions", "convert", path, "--to", form)


def _from_csv(path: Path) -> Command:
    return command("reductions", "convert", path, "--no-header", "--label", 1, "--weight", 2)


def _streaming(bench: Bench) -> Iterator[Work]:
    """The commands whose memory should be flat, each with the size of its larger input."""
    yield "`convert` from CSV", data.table, 500_000, _from_csv
    yield "`convert --to csv`, dense", data.dense, 100_000, partial(_to, "csv")
    for shape, (spell, rows) in SHAPES.items():
        yield f"`convert --to libsvm`, {shape}", spell, rows, partial(_to, "libsvm")
        yield f"`reduce costing`, {shape}", spell, rows, costing_filter
        yield f"`reduce probe`, {shape}", spell, rows, probe_filter
        model = model_of(bench, spell, rows, "lightgbm")
        yield f"`predict`, {shape}", spell, rows, partial(predictor, model)


def growth(bench: Bench) -> Iterator[Finding]:
    """CPU time on ten times the rows, over that on the smaller file, each less the time on 20
    lines. `train` has a learner that does nothing, so all of its time is ours."""
    idle = bench.folder / "idle.yaml"
    idle.write_text(json.dumps(IDLE_LEARNER))
    train = partial(command, "reductions", "train", "--learner", idle, "-o", "idle.model")
    works = list(_streaming(bench))
    for shape, (spell, rows) in SHAPES.items():
        works.append((f"`inspect`, {shape}", spell, rows, reader))
        works.append((f"`train`, {shape}", spell, rows, train))
    for work, spell, rows, on in works:
        few = bench.rows(rows // 10)
        tiny, small, large = (on(bench.file(spell, count)) for count in (20, few, 10 * few))
        start, *used = bench.in_turn(tiny, small, repeats=2) + bench.in_turn(large, repeats=1)
        before, after = (max(each.cpu - start.cpu, 0.01) for each in used)
        yield ratio(f"{work}, {10 * few:,} rows", after, before, 11, large)


def memory(bench: Bench) -> Iterator[Finding]:
    """Peak resident memory of each command that streams."""

    def peak(work: str, small: Command, large: Command) -> Finding:
        before, after = (bench.once(each).peak / _MEGABYTE for each in (small, large))
        return Finding(work, f"from {before:.0f} MB", after, 200, " MB", large)

    for work, spell, rows, on in _streaming(bench):
        few = bench.rows(rows // 10)
        small, large = (on(bench.file(spell, count)) for count in (few, 10 * few))
        yield peak(f"{work}, {10 * few:,} rows", small, large)
    model = model_of(bench, *SHAPES["dense"], "lightgbm")
    for work, on in (
        ("`predict`", partial(predictor, model)),
        ("`convert`", partial(_to, "libsvm")),
    ):
        small, large = (on(bench.file(data.letters, bench.rows(n))) for n in (10_000, 100_000))
        yield peak(f"{work}, one-letter names and a long one", small, large)
    letter, tenfold = bench.letter(), bench.folder / "letter-tenfold.vw"
    tenfold.write_bytes(letter.read_bytes() * 10)
    model = bench.model("letter", letter, "--stack", "ecoc", *LIGHTGBM)
    small, large = (command("predict", model, each, one_core=False) for each in (letter, tenfold))
    yield peak("`predict`, ECOC on letter ten times over", small, large)


def cap(bench: Bench) -> Iterator[Finding]:
    """Peak resident memory of `train --learner vw` with one pass, where neither we nor VW may take
    over 1 GB of address space (`ulimit -v`)."""
    options = "--learner", "vw", "--learner-args", "--passes 1", "-o", "capped.model"
    for shape, rows in _ROWS_IN_2_GB.items():
        path = bench.file(SHAPES[shape][0], bench.rows(rows))
        used = bench.once(replace(command("reductions", "train", path, *options), cap=_GIGABYTE))
        work = f"{path.stat().st_size / _GIGABYTE:.2f} GB of {shape} lines"
        path.unlink()
        yield Finding(work, f"done in {used.wall:.0f} s", used.peak / _MEGABYTE, 1000, " MB")
