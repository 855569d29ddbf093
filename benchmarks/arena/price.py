"""This measures the price of a reduction: a learner's error under `train`, over its own."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import click
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn import compose, ensemble, impute, linear_model, pipeline, preprocessing

from benchmarks.arena.tables import LABEL, METRICS, Fold, arena_tables
from benchmarks.publishing import markdown_table, publish_table
from benchmarks.quality.figures import Figure, read_figures, write_figures
from benchmarks.tables.peers import for_trees
from benchmarks.tables.sets import table_sets

_CATBOOST = {"iterations": 300, "thread_count": 1, "silent": True, "allow_writing_files": False}
# Each family's classifier and regressor.
_FAMILIES: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "CatBoost": (partial(CatBoostClassifier, **_CATBOOST), partial(CatBoostRegressor, **_CATBOOST)),
    "random forest": (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
    "histogram boosting": (
        ensemble.HistGradientBoostingClassifier,
        ensemble.HistGradientBoostingRegressor,
    ),
    "logistic regression": (
        partial(linear_model.LogisticRegression, max_iter=1000),
        linear_model.Ridge,
    ),
}
_SHIPPED = {"lending": "binary", "hotel": "regression"}
_MOST_CATEGORIES = 255  # that histogram boosting takes in a column
_PUBLISHED = Path(__file__).with_name("price.tsv")


def _encoder(family: str, categories: list[str]) -> Any:
    """Return the encoding that scikit-learn's guide advises for the family."""
    encoder = preprocessing.OneHotEncoder(handle_unknown="ignore")
    numbers = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    if family == "histogram boosting":
        encoder = preprocessing.OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=-1, max_categories=_MOST_CATEGORIES
        )
        numbers = "passthrough"
    return compose.make_column_transformer((encoder, categories), remainder=numbers)


def _direct_error(family: str, fold: Fold) -> float:
    classifier, regressor = _FAMILIES[family]
    model = (regressor if fold.task == "regression" else classifier)(random_state=0)
    categories = list(fold.train.drop(columns=LABEL).select_dtypes(exclude=["number", "bool"]))
    train, test = (
        rows.drop(columns=LABEL).astype(dict.fromkeys(categories, object))
        for rows in (fold.train, fold.test)
    )
    for rows in (train, test):
        rows[categories] = rows[categories].fillna("").astype(str)
    if family == "CatBoost":
        model.set_params(cat_features=categories)
    else:
        if family == "histogram boosting" and categories:
            model.set_params(categorical_features=list(range(len(categories))))
        model = pipeline.make_pipeline(_encoder(family, categories), model)
    model.fit(train, fold.train[LABEL])
    predict = model.predict if fold.task == "regression" else model.predict_proba
    return fold.error(predict(test))


def _reduced_error(family: str, fold: Fold) -> float:
    classifier, _ = _FAMILIES[family]
    features = "raw" if family == "CatBoost" else None
    return fold.our_error(learner=classifier(), features=features, jobs=1)


def _tables(folder: Path | None) -> Iterator[tuple[str, list[Fold]]]:
    for data in table_sets():
        if data.name in _SHIPPED:
            train, test = (pd.read_csv(data.file(part)) for part in ("train", "test"))
            labels = train.pop(data.label), test.pop(data.label)
            parts = zip(for_trees(train, test), labels, strict=True)
            frames = [rows.assign(**{LABEL: own.to_numpy()}) for rows, own in parts]
            yield data.name, [Fold(_SHIPPED[data.name], *frames)]
    for table in arena_tables():
        if folder and (folds := list(table.folds(folder))):
            yield table.name, folds


def _measure(name: str, folds: Sequence[Fold], family: str) -> Iterator[Figure]:
    for way, error_of in (("reduced", _reduced_error), ("direct", _direct_error)):
        started = time.process_time()
        error = fmean(error_of(family, fold) for fold in folds)
        seconds = (time.process_time() - started) / len(folds)
        click.echo(f"{name}, {family}, {way}: {error:.5g} in {seconds:.1f} s", err=True)
        yield Figure(name, METRICS[folds[0].task], f"{family}, {way}", error, seconds, "")


def as_markdown(figures: Sequence[Figure]) -> str:
    """Return the table of ratios, with each family's geometric mean and worst ratio."""
    errors = {(figure.set, figure.method): figure.loss for figure in figures}
    heading = ["table", "error", *_FAMILIES]
    rows = [heading, ["---"] * len(heading)]
    ratios: dict[str, list[float]] = {family: [] for family in _FAMILIES}
    for name, metric in sorted({(figure.set, figure.metric) for figure in figures}):
        row = [name, metric]
        for family, own in ratios.items():
            if (name, f"{family}, direct") in errors:
                own.append(errors[name, f"{family}, reduced"] / errors[name, f"{family}, direct"])
                row.append(f"{own[-1]:.2f}")
            else:
                row.append("-")
        rows.append(row)
    for title, summary in (("**geometric mean**", geometric_mean), ("worst", max)):
        rows.append(
            [title, "", *(f"{summary(own):.2f}" if own else "-" for own in ratios.values())]
        )
    return markdown_table(rows)


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--data",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Add the TabArena tables in this folder.",
)
@click.option("--set", "names", multiple=True, metavar="NAME", help="Run only this table.")
@click.option("--family", "families", multiple=True, type=click.Choice(list(_FAMILIES)))
@click.option("--publish/--no-publish", default=True, help="Rewrite the docs' table and the TSV.")
def main(folder: Path | None, names: Sequence[str], families: Sequence[str], publish: bool) -> None:
    """Print each family's test error under `train`, as a ratio to its error when used directly.

    A figure that is not measured keeps its published value.
    """
    figures = {(figure.set, figure.method): figure for figure in read_figures(_PUBLISHED)}
    for name, folds in _tables(folder):
        if names and name not in names:
            continue
        for family in families or _FAMILIES:
            figures |= {(name, each.method): each for each in _measure(name, folds, family)}
    table = as_markdown(list(figures.values()))
    click.echo(table, nl=False)
    if publish:
        write_figures(_PUBLISHED, sorted(figures.values()))
        publish_table(table, "bench-price")


if __name__ == "__main__":
    main()
