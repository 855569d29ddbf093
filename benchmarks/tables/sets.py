"""The tables, the commands that answer them, and their losses."""

import csv
import gzip
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.speed.running import ROOT, Command, command
from benchmarks.tables.peers import column_kinds

SHIPPED = ROOT / "sample_data" / "tables"
# For each kind of label, the task that we are told and the name of the loss.
_TASKS = {
    "class": ([], "error"),
    "probability": (["--task", "probability"], "squared"),
    "amount": (["--task", "mean"], "RMSE"),
    "labels": (["--task", "multilabel"], "1 - micro F1"),
}

data_option = click.option(
    "--data",
    "folders",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Add the sets that this folder's sets.tsv lists.",
)


@dataclass(frozen=True)
class TableSet:
    name: str
    label: str
    task: str
    flags: str  # --group or --time
    folder: Path

    @property
    def metric(self) -> str:
        return _TASKS[self.task][1]

    def file(self, part: str) -> Path:
        return self.folder.absolute() / f"{self.name}.{part}.csv.gz"

    def texts(self) -> list[str]:
        """The columns of free text, as the peers find them."""
        return column_kinds(pd.read_csv(self.file("train")).drop(columns=self.label))["text"]

    def train(self, model: Path, *options: str) -> Command:
        flags = "--label", self.label, *_TASKS[self.task][0], *shlex.split(self.flags), *options
        return command(
            "reductions", "train", self.file("train"), *flags, "-o", model, one_core=False
        )

    def predict(self, model: Path, answers: Path) -> Command:
        return Command(("predict", str(model), str(self.file("test"))), False, output=answers)

    def peer(self, name: str, answers: Path) -> Command:
        """One process that reads both files, fits and predicts."""
        files = map(str, (self.file("train"), self.file("test")))
        words = "-m", "benchmarks.tables.peers", name, *files, self.label, self.task
        return Command((sys.executable, *words, *shlex.split(self.flags)), output=answers)

    def loss(self, answers: Path) -> float:
        with gzip.open(self.file("test"), "rt", encoding="utf-8", newline="") as file:
            truth = [row[self.label] for row in csv.DictReader(file)]
        pairs = list(zip(truth, answers.read_text(encoding="utf-8").splitlines(), strict=True))
        if self.task == "class":
            return float(np.mean([true != given for true, given in pairs]))
        if self.task == "labels":
            sets = [[set(cell.split(",")) - {""} for cell in pair] for pair in pairs]
            return sum(len(a ^ b) for a, b in sets) / sum(len(a) + len(b) for a, b in sets)
        if self.task == "probability":
            return float(np.mean([((true == "yes") - float(given)) ** 2 for true, given in pairs]))
        return float(np.mean([(float(true) - float(given)) ** 2 for true, given in pairs]) ** 0.5)


def table_sets(folders: Sequence[Path] = ()) -> list[TableSet]:
    """Those that each folder's sets.tsv lists, with the shipped ones."""
    found: dict[str, TableSet] = {}
    for folder in (SHIPPED, *folders):
        with open(folder / "sets.tsv", encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                # A list with no column of flags does not take a shipped table's away.
                flags = row.get("flags", found[row["set"]].flags if row["set"] in found else "")
                about = row["label"], row["task"], flags or ""
                found[row["set"]] = TableSet(row["set"], *about, folder)
    return [found[name] for name in sorted(found)]
