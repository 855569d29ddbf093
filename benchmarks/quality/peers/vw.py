"""Vowpal Wabbit's own reductions, with scaled features and shuffled rows."""

import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from vowpalwabbit import Workspace

from benchmarks.quality.peers.tuning import Predictions, Settings, decided, scaled, scalings, tuned
from benchmarks.quality.rows import Array, Features, Rows

_RATES = (0.1, 0.5, 2.5, 10)


def _lines(features: Features) -> list[str]:
    rows = csr_matrix(features)
    words = [f"{j}:{x:.5g}" for j, x in zip(rows.indices.tolist(), rows.data.tolist(), strict=True)]
    return [f"|f {' '.join(words[a:b])}\n" for a, b in pairwise(rows.indptr)]


def _labels(mode: str, train: Rows) -> list[str]:
    if mode == "logistic":
        return [f"{2 * y - 1} {w:.5g}" for y, w in zip(train.cheapest, train.stakes, strict=True)]
    if mode == "csoaa":
        regrets = train.costs - train.costs.min(axis=1, keepdims=True)
        rows = (regrets / regrets.mean()).tolist()
        return [" ".join(f"{n}:{cost:.5g}" for n, cost in enumerate(row, 1)) for row in rows]
    return [str(y + 1) for y in train.cheapest]


def _run(*arguments: object) -> None:
    Workspace(arg_list=["--quiet", *map(str, arguments)]).finish()


def _fit(mode: str, train: Rows, queries: Features, settings: Settings) -> Array:
    train = train.take(np.random.RandomState(0).permutation(len(train)))
    features, queries = scaled(train.features, queries, settings["scaling"])
    weighs_classes = mode == "oaa" and train.metric == "cost"
    flags = ["--link=logistic"] if mode == "logistic" else [f"--{mode}={len(train.classes)}"]
    flags += [f"--{name}={settings[name]}" for name in ("learning_rate", "passes", "loss_function")]
    flags += ["--quadratic=ff"] * settings["quadratic"] + ["--probabilities"] * weighs_classes
    with tempfile.TemporaryDirectory() as scratch:
        data, cache, model, out = (
            Path(scratch, name) for name in ("data", "cache", "model", "out")
        )
        data.write_text("".join(map("{} {}".format, _labels(mode, train), _lines(features))))
        _run("-d", data, "--cache_file", cache, "--holdout_off", "-b", 20, "-f", model, *flags)
        data.write_text("".join(_lines(queries)))
        _run("-d", data, "-t", "-i", model, "-p", out, *["--probabilities"] * weighs_classes)
        said = np.array([float(word.rpartition(":")[2]) for word in out.read_text().split()])
    if weighs_classes:
        return decided(train, said.reshape(-1, len(train.classes)))
    if mode == "logistic":
        return said if train.metric == "squared" else (said > 0.5).astype(int)
    return np.asarray(said - 1, int)


def search(mode: str, train: Rows, queries: Features) -> Predictions:
    losses = ["squared"] if mode == "csoaa" else ["logistic"]
    if train.metric == "error" and mode != "logistic":
        losses.append("squared")
    return tuned(
        partial(_fit, mode),
        train,
        queries,
        [{"passes": 4, "loss_function": losses[0], **scalings(train)[0]}],
        [
            {"quadratic": quadratic, "learning_rate": rate}
            for quadratic in ([False] if train.is_wide else [False, True])
            for rate in _RATES
        ],
        scalings(train),
        [{"loss_function": loss} for loss in losses],
        [{"passes": passes} for passes in (1, 4, 20)],
    )
