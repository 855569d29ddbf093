"""This is XGBoost's command line over its Python package, as from 3.2 it has no executable.

CONFIGURATION task=train data=FILE model_out=FILE [NAME=VALUE]...
CONFIGURATION task=pred test:data=FILE model_in=FILE name_pred=FILE
"""

import importlib
import sys
from typing import Any

import numpy as np


def _read(xgboost: Any, uri: str) -> Any:
    """Read a libsvm file with weights. The package's own reader of text is deprecated."""
    from scipy.sparse import csr_matrix

    with open(uri.partition("?")[0], "rb") as file:
        rows = [np.array(line.replace(b":", b" ").split(), float).reshape(-1, 2) for line in file]
    labels, weights = np.array([row[0] for row in rows]).T
    columns, values = np.concatenate([row[1:] for row in rows]).T
    starts = np.cumsum([0, *(len(row) - 1 for row in rows)])
    matrix = csr_matrix((values, columns.astype(int), starts))
    return xgboost.DMatrix(matrix, labels, weight=weights, nthread=1)


def main(_configuration: str, *words: str) -> None:
    """Train or predict, as the NAME=VALUE words say."""
    xgboost = importlib.import_module("xgboost")
    settings = {name: value for name, _, value in (word.partition("=") for word in words)}
    if settings.pop("task") == "train":
        examples = _read(xgboost, settings.pop("data"))
        model = settings.pop("model_out")
        rounds = int(settings.pop("num_round"))
        # Older releases start from 0.5, and misread a model that starts elsewhere.
        xgboost.train({"base_score": 0.5, **settings}, examples, rounds).save_model(model)
    else:
        booster = xgboost.Booster({"nthread": 1}, model_file=settings["model_in"])
        answers = booster.predict(_read(xgboost, settings["test:data"]))
        np.savetxt(settings["name_pred"], answers, "%.9g")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (ValueError, OSError) as error:  # XGBoost's own errors are ValueErrors
        sys.exit(f"xgboost: {str(error).partition('Stack trace')[0]}")
