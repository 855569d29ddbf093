"""The Python interface, beside the objects that it stands in for. Both run in one process."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.speed.bench import Bench, Finding
from benchmarks.speed.running import ROOT, module

_ROWS = 300


def _finding(bench: Bench, work: str, most: float, *words: object) -> Finding:
    both = module(__name__, *words, bench.repeats)
    ours, theirs = map(float, bench.once(both).said.split()[-2:])
    return Finding(
        work, f"{1e3 * ours:.3g} ms / {1e3 * theirs:.3g} ms", ours / theirs, most, ours=both
    )


def one_row(bench: Bench) -> Iterator[Finding]:
    """CPU time of `predict_one` with the default learner. On a mixed table, it is over that of
    `LGBMClassifier.predict` on a frame of one row. On made-up texts of 12 words in 60 classes, it
    is over that of scikit-learn's pipeline of tf-idf and a linear SVM."""
    yield _finding(bench, "a row of lending", 0.5, "table_row", bench.rows(6_899))
    yield _finding(bench, "a short text", 1, "text_row", max(600, bench.rows(6_000)))


def estimator(bench: Bench) -> Iterator[Finding]:
    """CPU time of `fit` and `predict` of `ReductionClassifier(LogisticRegression(), stack="oaa")`,
    over that of `OneVsRestClassifier`, on standardised features."""
    yield _finding(bench, "letter, 26 classes", 1.3, "one_vs_rest", bench.letter())


def _race(repeats: str, *sides: tuple[Callable[[Any], Any], Sequence[Any]]) -> None:
    """Print each side's least time for a call."""
    least = [np.inf] * len(sides)
    for _ in range(int(repeats) + 1):
        for at, (call, inputs) in enumerate(sides):
            started = time.process_time()
            for each in inputs:
                call(each)
            least[at] = min(least[at], (time.process_time() - started) / len(inputs))
    print(*least, file=sys.stderr)


def table_row(rows: str, repeats: str) -> None:
    import pandas as pd
    from lightgbm import LGBMClassifier

    import reductions_cli

    table = pd.read_csv(ROOT / "sample_data/tables/lending.train.csv.gz", nrows=max(500, int(rows)))
    model, labels = reductions_cli.train(table, label="bad", jobs=1), table.pop("bad")
    dicts = table[:_ROWS].to_dict("records")
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    peer = LGBMClassifier(n_jobs=1, verbose=-1).fit(table, labels)
    frames = [table[at : at + 1] for at in range(_ROWS)]
    _race(repeats, (model.predict_one, dicts), (peer.predict, frames))


def text_row(rows: str, repeats: str) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    import reductions_cli

    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("etaoinshrdlu"), rng.integers(2, 9))) for _ in range(3_000)]
    classes = rng.integers(60, size=int(rows))
    ranks = rng.zipf(1.3, (len(classes), 12)) + 40 * classes[:, None] * (np.arange(12) < 3)
    texts = [" ".join(words[rank % len(words)] for rank in row) for row in ranks]
    table = [{"text": text, "class": int(c)} for text, c in zip(texts, classes, strict=True)]
    model = reductions_cli.train(table, label="class", jobs=1)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2)
    features = make_union(TfidfVectorizer(ngram_range=(1, 2)), pieces)
    peer = make_pipeline(features, LinearSVC()).fit(texts, classes)
    _race(repeats, (model.predict_one, table[:_ROWS]), (peer.predict, [[t] for t in texts[:_ROWS]]))


def one_vs_rest(path: str, repeats: str) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import scale

    from reductions_cli.estimators import ReductionClassifier

    with open(path, encoding="utf-8") as file:
        lines = [line.partition("|")[::2] for line in file]
    rows = [dict(word.split(":") for word in features.split()[1:]) for _, features in lines]
    names = sorted({name for row in rows for name in row})
    x = scale([[float(row.get(name, 0)) for name in names] for row in rows])
    y = np.array([label for label, _ in lines])
    ours, peer = (
        ReductionClassifier(LogisticRegression(), "oaa"),
        OneVsRestClassifier(LogisticRegression()),
    )
    _race(repeats, *((lambda each: each.fit(x, y).predict(x), [side]) for side in (ours, peer)))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
