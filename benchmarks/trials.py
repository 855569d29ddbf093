"""`python -m benchmarks.trials`: whom to treat, beside EconML's causal forest.

Each side is a process that reads a trial, fits, and prints an arm for each new row.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.publishing import publish_table
from benchmarks.speed.running import ROOT

_TRUTH = "true_"
_SIDES = ("best constant", "causal forest", "ours", "ours, liblinear")


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=ROOT).stdout


def _ours(train: Path, new: Path, *flags: str) -> str:
    model, program = new.with_suffix(".model"), (sys.executable, "-m", "reductions_cli")
    roles = ("--treatment", "arm", "--outcome", "outcome", "--control", "none")
    _run(*program, "train", train, *roles, *flags, "--jobs", "1", "-o", model)
    return _run(*program, "predict", model, new, "--jobs", "1")


def _arms(side: str, train: Path, new: Path) -> list[str]:
    if side == "best constant":
        return [pd.read_csv(train).groupby("arm")["outcome"].mean().idxmax()]
    if side == "causal forest":
        return _run(sys.executable, "-m", "benchmarks.causal_forest", train, new).splitlines()
    return _ours(train, new, *["--learner", "liblinear"] * ("liblinear" in side)).splitlines()


def measure(train: Path, folder: Path) -> list[float]:
    """Each side's share of the possible gain that it misses, then our time over the forest's."""
    test = pd.read_csv(str(train).replace(".train.", ".test."), keep_default_na=False)
    truth = test.filter(regex=f"^{_TRUTH}")
    test.drop(columns=list(truth)).to_csv(new := folder / "new.csv", index=False)
    outcomes, losses, seconds = truth.to_numpy(), [], {}
    for side in _SIDES:
        started = time.perf_counter()
        arms = truth.columns.get_indexer([_TRUTH + arm for arm in _arms(side, train, new)])
        seconds[side] = time.perf_counter() - started
        best, got = outcomes.max(axis=1).mean(), outcomes[np.arange(len(test)), arms].mean()
        losses.append((best - got) / (best - outcomes.mean()))
    return [*losses, seconds["ours"] / seconds["causal forest"]]


@click.command()
@click.option("--data", type=Path, default=ROOT / "sample_data/trials", help="A folder of trials.")
@click.option("--publish", is_flag=True, help="Write the table into docs/results.md.")
def main(data: Path, publish: bool) -> None:
    _run(sys.executable, "-m", "compileall", "-q", "reductions_cli", "benchmarks")
    with tempfile.TemporaryDirectory() as folder:
        rows = {
            train.name.split(".")[0]: measure(train.absolute(), Path(folder))
            for train in sorted(data.glob("*.train.csv.gz"))
        }
    rows["mean"] = np.mean(list(rows.values()), axis=0).tolist()
    lines = [f"| trial | {' | '.join(_SIDES)} | our time over the forest's |", "|---" * 6 + "|"]
    lines += [f"| {name} | {' | '.join(f'{n:.2f}' for n in row)} |" for name, row in rows.items()]
    click.echo(table := "".join(f"{line}\n" for line in lines), nl=False)
    if publish:
        publish_table(table, "bench-trials")


if __name__ == "__main__":
    main()
