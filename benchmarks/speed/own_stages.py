"""A user's own one-against-all, in Python and in awk, is measured beside the built-in `oaa`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import reductions_cli
from benchmarks.speed import data
from benchmarks.speed.at_scale import IDLE_LEARNER
from benchmarks.speed.bench import Bench, Finding, ratio
from benchmarks.speed.running import command, module
from reductions_cli.arrays import Array, Floats

_ROWS = 1_000_000
_MEGABYTE = 10**6
_ENCODE = (
    f'{{ line = ""; for (j = 0; j < {data.GRADES}; j++) line = line " " ($1 == j ? 1 : -1); '
    "print line }"
)
_STAGE_FILE = {
    "version": 1,
    "name": "awk-oaa",
    "takes": "multiclass",
    "makes": "binary",
    "encode": ["awk", _ENCODE],
    "decode": ["cat"],
}


class OneAgainstAll(reductions_cli.Reduction):
    """This is `oaa`, as a user would write it."""

    name = "python-oaa"
    takes = "multiclass"
    makes = "binary"

    def encode(self, y: Array) -> Array:
        """Ask, for each class, whether it is the label."""
        return np.where(y[:, None] == np.arange(self.classes), 1, -1)

    def decode(self, answers: Floats) -> Array:
        """Score each class by its own subproblem."""
        return answers


def _written(bench: Bench, name: str, keys: object) -> Path:
    path = bench.folder / name
    path.write_text(json.dumps(keys))
    return path


def python_class(bench: Bench) -> Iterator[Finding]:
    """CPU time of `train` in Python with one-against-all as a `Reduction`, over that with `oaa`.
    There are 5 classes, and the learner does nothing, so all of the time is ours."""
    rows = bench.rows(_ROWS)
    given = bench.file(data.graded, rows), _written(bench, "idle.yaml", IDLE_LEARNER)
    ours, built_in = (module(__name__, *given, stack) for stack in ("own", "oaa"))
    own_usage, built_in_usage = bench.in_turn(ours, built_in)
    yield ratio(f"{rows:,} dense lines", own_usage.cpu, built_in_usage.cpu, 1.2, ours)


def stage_file(bench: Bench) -> Iterator[Finding]:
    """Our own added CPU time in `train` with the same stage in awk, over that of awk alone on the
    same labels. Ours is what is left when the times of awk and of `train --stack oaa` are taken
    off."""
    rows = bench.rows(_ROWS)
    labels = bench.folder / "labels.txt"
    labels.write_text("".join(f"{row % data.GRADES}\n" for row in range(rows)))
    idle = _written(bench, "idle.yaml", IDLE_LEARNER)
    train = ("reductions", "train", bench.file(data.graded, rows), "--learner", idle, "-o", "m")
    ours = command(*train, "--stack", _written(bench, "oaa.yaml", _STAGE_FILE))
    whole, built_in, program = bench.in_turn(
        ours, command(*train, "--stack", "oaa"), command("awk", _ENCODE, labels)
    )
    added = max(whole.cpu - built_in.cpu - program.cpu, 0)
    yield ratio(f"{rows:,} dense lines", added, max(program.cpu, 0.001), 1, ours)


def filter_memory(bench: Bench) -> Iterator[Finding]:
    """Peak resident memory of `reduce` with that stage file, over that on a tenth of the rows."""
    stage = _written(bench, "oaa.yaml", _STAGE_FILE)
    few = bench.rows(_ROWS // 10)
    small, large = (command("reduce", stage, bench.file(data.graded, n)) for n in (few, 10 * few))
    before, after = (bench.once(each).peak / _MEGABYTE for each in (small, large))
    measured = f"{after:.0f} MB / {before:.0f} MB"
    yield Finding(f"{10 * few:,} dense lines", measured, after / before, 1.2, ours=large)


if __name__ == "__main__":
    examples, learner, which = sys.argv[1:]
    stack = [OneAgainstAll()] if which == "own" else which
    reductions_cli.train(examples, stack=stack, learner=learner, jobs=1)
