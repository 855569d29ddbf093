"""The peers, as a script that takes PEER TRAIN TEST LABEL TASK [FLAG COLUMN].

Each prints a prediction for each test row, on one core. A tree peer prints nothing for a table that
holds only text.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

Fit = Callable[[Any, str], Any]  # from the training labels and their task, to test predictions


def column_kinds(table: Any) -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = {"number": [], "date": [], "text": [], "category": []}
    for name, column in table.items():
        cells = column.dropna()
        if pd.api.types.is_numeric_dtype(column):
            kind = "number"
        elif cells.str.match(r"\d{4}-\d\d-\d\d").all():
            kind = "date"
        elif cells.str.split().str.len().mean() > 2.5 and 3 * cells.nunique() > len(cells):
            kind = "text"
        else:
            kind = "category"
        kinds[kind].append(name)
    return kinds


def for_trees(train: Any, test: Any) -> tuple[Any, Any]:
    kinds, rows = column_kinds(train), pd.concat([train, test], ignore_index=True)
    columns = [rows[name] for name in kinds["number"]]
    columns += [rows[name].fillna("").astype("category") for name in kinds["category"]]
    for name in kinds["date"]:
        when = pd.to_datetime(rows[name]).dt
        columns += [when.year, when.month, when.day, when.dayofweek, when.dayofyear, when.hour]
    if len(columns) < 2:
        raise SystemExit
    table = pd.concat(columns, axis=1, keys=[f"x{number}" for number in range(len(columns))])
    return table[: len(train)], table[len(train) :]


def _predict(model: Any, rows: Any, task: str) -> Any:
    return model.predict_proba(rows)[:, 1] if task == "probability" else model.predict(rows).ravel()


def lightgbm(train: Any, test: Any, groups: Any) -> Fit:
    """Early stopping on a fifth of the rows, or of the groups, and then a fit on all."""
    import lightgbm

    rows, new = for_trees(train, test)
    codes = np.arange(len(rows)) if groups is None else pd.factorize(groups)[0]
    held = (np.random.default_rng(0).permutation(codes.max() + 1) % 5 == 0)[codes]

    def fit(labels: Any, task: str) -> Any:
        kind: Any = lightgbm.LGBMRegressor if task == "amount" else lightgbm.LGBMClassifier
        model = kind(
            n_estimators=1500, learning_rate=0.05, colsample_bytree=0.7, n_jobs=1, verbose=-1
        )
        stop = lightgbm.early_stopping(40, verbose=False)
        model.fit(
            rows[~held], labels[~held], eval_set=[(rows[held], labels[held])], callbacks=[stop]
        )
        model.set_params(n_estimators=round(1.15 * model.best_iteration_))
        return _predict(model.fit(rows, labels), new, task)

    return fit


def catboost(train: Any, test: Any, groups: Any) -> Fit:
    import catboost

    rows, new = for_trees(train, test)
    settings = {"iterations": 500, "thread_count": 1, "silent": True, "allow_writing_files": False}

    def fit(labels: Any, task: str) -> Any:
        kind = catboost.CatBoostRegressor if task == "amount" else catboost.CatBoostClassifier
        model = kind(**settings, cat_features=list(rows.select_dtypes("category")))
        return _predict(model.fit(rows, labels), new, task)

    return fit


def _sentence_vectors(texts: list[str]) -> Any:
    """all-MiniLM-L6-v2's, mean-pooled and of length 1, in batches of like length."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    import tokenizers
    from huggingface_hub import hf_hub_download

    name, options = "Xenova/all-MiniLM-L6-v2", onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(name, "onnx/model.onnx"), options)
    loaded: Any = tokenizers.Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
    encoded = [tokenizer.encode(text) for text in texts]  # each padded or cut to 128 tokens
    ids = np.array([each.ids for each in encoded], np.int64)
    masks = np.array([each.attention_mask for each in encoded], np.int64)
    vectors = np.zeros((len(texts), 384))
    for rows in np.array_split(np.argsort(masks.sum(axis=1)), 1 + len(texts) // 32):
        own, mask = (each[rows, : masks[rows].sum(axis=1).max()] for each in (ids, masks))
        feed = {"input_ids": own, "attention_mask": mask, "token_type_ids": 0 * own}
        vectors[rows] = (session.run(None, feed)[0] * mask[:, :, None]).sum(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def for_linear_models(train: Any, test: Any, with_vectors: bool = False) -> tuple[Any, Any]:
    """Tf-idf, indicators, standardised numbers and, if asked for, doubled sentence vectors."""
    from scipy import sparse
    from sklearn import feature_extraction, impute, pipeline, preprocessing

    kinds, words = column_kinds(train), feature_extraction.text.TfidfVectorizer
    numbers = impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler()
    steps: list[tuple[Any, Any]] = [
        (kinds["number"], pipeline.make_pipeline(*numbers)),
        (kinds["category"], preprocessing.OneHotEncoder(handle_unknown="ignore")),
    ]
    for name in kinds["text"]:
        length = train[name].str.len().mean()
        steps.append(
            (name, words(ngram_range=(1, 2), sublinear_tf=True, min_df=1 + (length > 300)))
        )
        if length < 600:
            pieces = words(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2)
            steps.append((name, pieces))
    parts = [(step.fit_transform(train[of]), step.transform(test[of])) for of, step in steps if of]
    for name in kinds["text"] if with_vectors else ():
        vectors = 2 * _sentence_vectors([*train[name], *test[name]])
        parts.append((vectors[: len(train)], vectors[len(train) :]))
    rows, new = (
        sparse.hstack(list(map(sparse.csr_matrix, side)), "csr")
        for side in zip(*parts, strict=True)
    )
    return rows, new


def tfidf(train: Any, test: Any, groups: Any, with_vectors: bool = False) -> Fit:
    from sklearn import linear_model, svm

    rows, new = for_linear_models(train, test, with_vectors)

    def fit(labels: Any, task: str) -> Any:
        model = linear_model.Ridge() if task == "amount" else svm.LinearSVC()
        if task == "probability":
            model = linear_model.LogisticRegressionCV(
                Cs=np.logspace(-2, 2, 5), cv=3, scoring="neg_brier_score", solver="liblinear"
            )
        return _predict(model.fit(rows, labels), new, task)

    return fit


def main(peer: str, train_path: str, test_path: str, label: str, task: str, *flags: str) -> None:
    train, test = pd.read_csv(train_path), pd.read_csv(test_path).drop(columns=label)
    labels, groups = train.pop(label), None
    if flags[:1] == ("--group",):
        groups, test = train.pop(flags[1]), test.drop(columns=flags[1])
    peers: dict[str, Callable[..., Fit]] = {"lightgbm": lightgbm, "catboost": catboost}
    peers |= {"tfidf": tfidf, "vectors": partial(tfidf, with_vectors=True)}
    fit = peers[peer](train, test, groups)
    if task == "labels":
        has = labels.fillna("").astype(str).str.get_dummies(",")
        given = np.column_stack([fit(has[name], "class") for name in has]) == 1
        answers = [",".join(has.columns[row]) for row in given]
    else:
        answers = fit((labels == "yes").astype(int) if task == "probability" else labels, task)
    print(*answers, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
