"""`python -m benchmarks.conformal`: our conformal prediction, beside MAPIE's."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import click
import numpy as np
import pandas as pd

import reductions_cli
from benchmarks.publishing import markdown_table, publish_table
from benchmarks.tables import peers
from benchmarks.tables.sets import TableSet, data_option, table_sets

_OF_CLASSES = [("coverage", 0.9), ("coverage", 0.98), ("max_error", 0.05)]
_GUARANTEES = {"class": _OF_CLASSES, "amount": [("coverage", 0.9)]}
Kept = tuple[float, float]  # the coverage and the mean size, or the error and the share answered


def ours(data: TableSet, kind: str, level: float, seed: int) -> Kept:
    how: dict[str, Any] = {kind: level, "task": "quantile" if data.task == "amount" else None}
    model = reductions_cli.train(data.file("train"), label=data.label, seed=seed, **how)
    achieved = model.evaluate(data.file("test"))["promise"]
    keys = ("coverage", "mean_size") if kind == "coverage" else ("error_when_answered", "answered")
    return achieved[keys[0]], achieved[keys[1]]


def theirs(data: TableSet) -> Iterator[Kept]:
    """MAPIE over LightGBM, or over logistic regression for text, calibrated on a fifth."""
    from lightgbm import LGBMClassifier, LGBMRegressor
    from mapie.regression import ConformalizedQuantileRegressor
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import train_test_split

    train, test = (pd.read_csv(data.file(part)) for part in ("train", "test"))
    labels, truth = train.pop(data.label).to_numpy(), test.pop(data.label).to_numpy()
    is_text = bool(peers.column_kinds(train)["text"])
    rows, new = (peers.for_linear_models if is_text else peers.for_trees)(train, test)
    if not is_text:
        rows, new = (
            each.apply(lambda c: c.cat.codes if c.dtype == "category" else c)
            for each in (rows, new)
        )
    fit_x, held_x, fit_y, held_y = train_test_split(rows, labels, test_size=0.2, random_state=0)
    trees: dict[str, Any] = {"learning_rate": 0.05, "n_jobs": 1, "verbose": -1}
    if data.task == "amount":
        regressor = LGBMRegressor(objective="quantile", alpha=0.5, n_estimators=400, **trees)
        ranges = ConformalizedQuantileRegressor(regressor, 0.9).fit(fit_x, fit_y)
        low, high = ranges.conformalize(held_x, held_y).predict_interval(new)[1][:, :, 0].T
        yield float(np.mean((low <= truth) & (truth <= high))), float(np.mean(high - low))
        return
    model = (
        LogisticRegression(C=30, max_iter=200)
        if is_text
        else LGBMClassifier(n_estimators=120, **trees)
    )
    held, given = (model.fit(fit_x, fit_y).predict_proba(held_x), model.predict_proba(new))
    for kind, level in _OF_CLASSES:
        keep = _sets if kind == "coverage" else _abstention
        yield keep(model.classes_, held, held_y, given, truth, level)


def _sets(classes: Any, held: Any, held_y: Any, given: Any, truth: Any, level: float) -> Kept:
    from mapie.classification import SplitConformalClassifier
    from sklearn.dummy import DummyClassifier

    # MAPIE takes no sparse matrix, so its classifier is handed the probabilities themselves.
    echo = DummyClassifier().fit(classes[:, None], classes)
    echo.predict_proba, echo.predict = np.asarray, lambda rows: classes[rows.argmax(axis=1)]
    echo.n_features_in_ = len(classes)
    sets = (
        SplitConformalClassifier(echo, level)
        .conformalize(held, held_y)
        .predict_set(given)[1][:, :, 0]
    )
    return float(sets[classes == truth[:, None]].sum() / len(truth)), float(sets.sum(axis=1).mean())


def _abstention(classes: Any, held: Any, held_y: Any, given: Any, truth: Any, level: float) -> Kept:
    """One sequence of binomial tests, from the most confident fifth on."""
    from scipy.stats import binom

    order = np.argsort(-held.max(axis=1))
    mistakes = np.cumsum((classes[held.argmax(axis=1)] != held_y)[order])
    sizes = (np.linspace(0.2, 1, 81) * len(held)).astype(int)
    passed = sizes[np.logical_and.accumulate(binom.cdf(mistakes[sizes - 1], sizes, level) <= 0.1)]
    sure = given.max(axis=1) >= (held[order[passed[-1] - 1]].max() if len(passed) else np.inf)
    return float(np.mean((classes[given.argmax(axis=1)] != truth)[sure])), float(sure.mean())


@click.command()
@data_option
@click.option("--seed", default=0, help="Of our split and our learner.")
@click.option("--publish", is_flag=True, help="Rewrite the table in docs/results.md.")
def main(folders: Sequence[Path], seed: int, publish: bool) -> None:
    """Print each guarantee's coverage or error on the test rows, and its efficiency."""
    rows = [["set", "guarantee", "achieved", "MAPIE", "efficiency", "MAPIE", "ratio"], ["---"] * 7]
    ratios = []
    for data in table_sets(folders):
        guarantees = _GUARANTEES.get(data.task, [])
        for (kind, level), peer in zip(guarantees, theirs(data), strict=False):
            own = ours(data, kind, level, seed)
            ratios.append((own[1] / peer[1]) ** (1 if kind == "coverage" else -1))
            figures = [f"{each:.3f}" for each in (own[0], peer[0], own[1], peer[1])]
            flag = f"`--{kind.replace('_', '-')} {level}`"
            rows.append([data.name, flag, *figures, f"{ratios[-1]:.2f}"])
    rows.append(["**mean ratio**", *[""] * 5, f"**{geometric_mean(ratios):.2f}**"])
    click.echo(table := markdown_table(rows), nl=False)
    if publish:
        publish_table(table, "bench-conformal")


if __name__ == "__main__":
    main()
