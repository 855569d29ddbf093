"""This module reads the tables' folds, and scores predictions as TabArena does."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score

import reductions_cli
from reductions_cli.arrays import Floats

LABEL = "y"
METRICS = {"regression": "RMSE", "binary": "1 - AUC", "multiclass": "log loss"}
_OUR_TASKS = {"regression": "mean", "binary": "probability", "multiclass": "multiclass"}


@dataclass(frozen=True)
class Fold:
    """This is a table's training rows and test rows. The label is in the column `y`."""

    task: str
    train: Any
    test: Any

    @property
    def classes(self) -> list[str]:
        """Return the classes in the order of the columns of probabilities."""
        return sorted(set(self.train[LABEL]))

    def error(self, predictions: Floats) -> float:
        """Return the error of estimates, or of probabilities with a column for each class."""
        truth = self.test[LABEL]
        if self.task == "regression":
            return float(np.sqrt(np.mean((truth - predictions) ** 2)))
        if self.task == "binary":
            return 1 - float(roc_auc_score(truth == self.classes[1], predictions[:, 1]))
        return float(log_loss(truth, predictions, labels=self.classes))

    def our_error(self, **keywords: Any) -> float:
        """Return the error of `train` with these keywords."""
        if self.task == "binary":
            keywords["positive"] = self.classes[1]
        model = reductions_cli.train(
            self.train, label=LABEL, task=_OUR_TASKS[self.task], **keywords
        )
        rows = self.test.drop(columns=LABEL)
        if self.task == "regression":
            return self.error(model.predict(rows))
        order = [list(model.classes).index(each) for each in self.classes]
        return self.error(model.predict(rows, scores=True)[:, order])


@dataclass(frozen=True)
class ArenaTable:
    """This is one table, with the test error of bagged CatBoost on the same folds."""

    name: str
    task: str
    catboost: float

    def folds(self, folder: Path) -> Iterator[Fold]:
        """Yield each pair of NAME.FOLD.train.csv.gz and NAME.FOLD.test.csv.gz in a folder."""
        for train in sorted(folder.glob(f"{self.name}.*.train.csv.gz")):
            test = train.with_name(train.name.replace(".train.", ".test."))
            yield Fold(self.task, pd.read_csv(train), pd.read_csv(test))


def arena_tables() -> list[ArenaTable]:
    """Return the tables that tables.tsv lists."""
    with Path(__file__).with_name("tables.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [ArenaTable(row["table"], row["task"], float(row["catboost"])) for row in rows]
