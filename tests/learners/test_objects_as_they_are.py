"""An object gets the columns that it expects, and does inside a model what it does alone."""

import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from lightgbm import LGBMClassifier
from scipy.stats import uniform
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    HistGradientBoostingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, KFold, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, SplineTransformer
from sklearn.svm import SVC
from xgboost import XGBClassifier

import reductions_cli
from reductions_cli.estimators import ReductionClassifier

SEEN = []


class Recorder(ClassifierMixin, BaseEstimator):
    """It notes its input, and lists the positive class first."""

    def fit(self, X, y):
        SEEN.append(X)
        self.classes_ = np.array([1, 0])
        return self

    def predict_proba(self, X):
        SEEN.append(X)
        return np.tile([0.8, 0.2], (len(X), 1))


def shop(rows=240, seed=0):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rows).round(3)
    likes = size + 0.5 * rng.normal(size=rows) > 0.5
    return pd.DataFrame(
        {
            "size": size,
            "town": rng.choice(["Leeds", "York", "Hull"], rows),
            "review": [
                f"order {at} was {'good' if yes else 'bad'} in the end"
                for at, yes in enumerate(likes)
            ],
            "count": rng.integers(9, size=rows),
            "y": likes.astype(int),
        }
    )


def train(rows, learner, **keywords):
    return reductions_cli.train(rows, label="y", learner=learner, jobs=1, **keywords)


def test_a_frame_keeps_its_names_order_and_types_and_a_file_gets_categories():
    rows = shop().astype({"count": "int16"})
    model = train(rows, Recorder(), features="raw")
    pd.testing.assert_frame_equal(SEEN[-1], rows.drop(columns="y")[: len(SEEN[-1])])
    model.predict(rows[rows.columns[::-1]])
    pd.testing.assert_frame_equal(SEEN[-1], rows.drop(columns="y"))
    rows.to_csv("rows.csv", index=False)
    train("rows.csv", Recorder(), features="raw").predict("rows.csv")
    assert [dtype.kind for dtype in SEEN[-1].dtypes] == ["f", "O", "O", "i"]
    assert SEEN[-1].town.dtype == "category"
    assert SEEN[-1].review.tolist() == rows.review.tolist()


@pytest.mark.parametrize("source", ["frame", "file"])
def test_a_pipeline_that_names_columns_predicts_as_it_does_alone(source):
    columns = make_column_transformer(
        (TfidfVectorizer(), "review"), (OneHotEncoder(), ["town"]), ("passthrough", [0])
    )
    pipeline = make_pipeline(columns, LogisticRegression())
    rows, new = shop(), shop(seed=1)
    rows.to_csv("rows.csv", index=False)
    train(rows if source == "frame" else "rows.csv", pipeline, task="probability").save("m")
    alone = pipeline.fit(rows.drop(columns="y"), rows.y).predict_proba(new.drop(columns="y"))[:, 1]
    model = reductions_cli.load("m")
    assert model.predict(new) == pytest.approx(alone)
    assert model.predict_one(new.iloc[0].to_dict()) == pytest.approx(alone[0])


def test_a_bare_vectoriser_gets_the_texts():
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100))
    rows = shop()
    assert train(rows[["review", "y"]], pipeline).predict(rows).tolist() == rows.y.tolist()
    Path("lines.vw").write_text("1 |f good\n-1 |f bad\n")
    with pytest.raises(reductions_cli.ReductionsError, match="Give it a table"):
        reductions_cli.train("lines.vw", learner=pipeline)
    texts = rows.review.tolist()
    assert ReductionClassifier(pipeline).fit(texts, rows.y).score(texts, rows.y) == 1


def test_catboost_keeps_its_own_handling_of_categories():
    rows = shop().drop(columns="review")
    settings = {"iterations": 20, "thread_count": 1, "random_seed": 1}
    model = train(rows, CatBoostClassifier(**settings, cat_features=["town"]), task="probability")
    alone = CatBoostClassifier(**settings, silent=True, allow_writing_files=False)
    alone.fit(rows.drop(columns="y"), rows.y, cat_features=["town"])
    assert model.predict(rows) == pytest.approx(alone.predict_proba(rows.drop(columns="y"))[:, 1])


def test_catboost_learns_the_means_of_many_categories():
    rng = np.random.default_rng(0)
    codes = rng.integers(60, size=900)
    rows = pd.DataFrame({"code": [f"c{n}" for n in codes], "y": rng.normal(size=60)[codes]})
    learner = CatBoostClassifier(100, thread_count=1)
    train(rows, learner, task="mean", features="raw").save("m")
    predictions = reductions_cli.load("m", learner=CatBoostClassifier).predict(rows)
    assert np.std(predictions - rows.y) < 0.65 * rows.y.std()


@pytest.mark.parametrize("kind", [np.asarray, pd.DataFrame])
def test_the_estimators_pass_numbers_through_unchanged(kind):
    numbers = np.array([[5.0, 0, np.nan], [5, 0, 2], [5, 0, 3], [5, 0, 4]])
    fitted = ReductionClassifier(Recorder()).fit(kind(numbers), [0, 1, 0, 1])
    assert fitted.predict_proba(kind(numbers))[0] == pytest.approx([0.2, 0.8])
    assert type(SEEN[-1]) is type(kind(numbers))
    np.testing.assert_array_equal(SEEN[-1], numbers)


def test_class_weights_go_to_the_users_classes_or_are_refused():
    rows = shop()[["size", "y"]]
    rows["y"] = np.where(rows.y, "no", "yes")
    weighted = LogisticRegression(class_weight={"no": 20, "yes": 1})
    alone = weighted.fit(rows[["size"]], rows.y).predict(rows[["size"]])
    assert np.mean(train(rows, weighted).predict(rows) == alone) > 0.97
    with pytest.raises(reductions_cli.ReductionsError, match="class_weight"):
        train(rows.assign(y=rows["size"]), LogisticRegression(class_weight="balanced"), task="mean")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "learner",
    [SVC(probability=True), make_sampling_pipeline(SMOTE(), LogisticRegression())],
    ids=["ignores", "fails"],
)
def test_costing_stands_in_for_weights_that_do_not_work(learner, caplog):
    rows = shop()[["size", "y"]]
    model = train(rows.assign(w=1 + 3 * rows.y), learner, weight="w", task="probability")
    assert "Costing was added" in caplog.text
    assert model.predict(rows).mean() > rows.y.mean() + 0.05


def test_a_classifiers_own_threshold_decides():
    rows = shop()[["size", "y"]]
    eager = FixedThresholdClassifier(LogisticRegression(), threshold=0.05)
    train(rows, eager).save("m")
    alone = eager.fit(rows[["size"]], rows.y).predict(rows[["size"]])
    assert np.mean(reductions_cli.load("m").predict(rows) == alone) > 0.97


@pytest.mark.parametrize(
    "learner",
    [
        make_pipeline(SplineTransformer(), LogisticRegression()),
        RandomizedSearchCV(LogisticRegression(), {"C": uniform(0.1, 3)}, n_iter=2, cv=2),
        CalibratedClassifierCV(GaussianNB(), cv=KFold(2, shuffle=True)),
        StackingClassifier([("bayes", GaussianNB())], cv=2),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_stock_parts_are_seeded_and_saved(learner):
    rows = shop()[["size", "y"]]
    train(rows, learner, task="probability").save("m")
    again = train(rows, learner, task="probability").predict(rows)
    assert reductions_cli.load("m").predict(rows).tolist() == again.tolist()


def test_regression_under_bagged_trees_is_as_good_as_the_matching_regressor():
    rows, new = (shop(500, seed)[["size", "count"]] for seed in (0, 1))
    for seed, part in enumerate((rows, new)):
        part["y"] = 3 * part["size"] + np.random.default_rng(seed + 5).normal(size=500)
    alone = BaggingRegressor(random_state=0).fit(rows[["size", "count"]], rows.y)
    ours = train(rows, BaggingClassifier(), task="mean").predict(new)
    assert np.std(ours - new.y) < 1.1 * np.std(alone.predict(new[["size", "count"]]) - new.y)


def typed_rows(rows=60):
    at = np.arange(rows)
    return pd.DataFrame(
        {
            0: pd.Categorical(np.array(["low", "high"])[at % 2], ["low", "mid", "high"], True),
            1: np.array(["NA", "EU", "?"])[at % 3],
            2: pd.date_range("2024-03-30", periods=rows, freq="h", tz="Europe/Paris"),
            3: pd.to_timedelta(at, "h"),
            4: pd.Series(at % 4, dtype=object),
        }
    )


@pytest.mark.parametrize("form", ["dict", "csv", "utc"])
def test_new_rows_get_the_names_categories_and_times_of_training(form):
    rows = typed_rows()
    model = train(rows.assign(y=[0, 1] * 30), Recorder(), features="raw")
    new = rows[[at % 6 == 3 for at in range(60)]].reset_index(drop=True)
    if form == "dict":
        new = new[:1]
        model.predict_one(new.iloc[0].to_dict())
    elif form == "csv":
        new.to_csv("new.csv", index=False)
        model.predict("new.csv", header=True)
    else:
        in_utc = new.copy()
        in_utc[2] = new[2].dt.tz_convert("UTC")
        model.predict(in_utc)
    assert SEEN[-1].to_dict("list") == new.to_dict("list")
    assert SEEN[-1][0].cat.codes.tolist() == new[0].cat.codes.tolist()
    assert SEEN[-1][2].dt.hour.tolist() == new[2].dt.hour.tolist()


def test_a_name_with_spaces_around_it_is_found_in_new_rows():
    model = train(shop().rename(columns={"town": " town"}), Recorder(), features="raw")
    model.predict_one(shop().iloc[0].to_dict())
    assert list(SEEN[-1]) == ["size", " town", "review", "count"]


@pytest.mark.parametrize(
    "learner",
    [
        LGBMClassifier(n_estimators=20, n_jobs=1),
        make_pipeline(DictVectorizer(), LogisticRegression()),
    ],
)
def test_text_is_given_in_the_form_that_the_object_takes(learner):
    rows = shop()[["town"]].assign(y=lambda frame: 1 * (frame.town == "York"))
    model = train(rows, learner, features="raw")
    assert [model.predict_one({"town": town}) for town in ("York", "Hull")] == [1, 0]


def test_rare_categories_that_the_object_ignores_stay_out_of_the_model():
    rows = shop().assign(name=pd.Categorical([f"Person{at}" for at in range(240)]))
    sizes = make_pipeline(make_column_transformer(("passthrough", ["size"])), LogisticRegression())
    assert b"Person17" not in pickle.dumps(train(rows, sizes))


@pytest.mark.parametrize(
    "learner",
    [
        XGBClassifier(n_estimators=3, enable_categorical=True, n_jobs=1, random_state=0),
        HistGradientBoostingClassifier(max_iter=3, monotonic_cst={"size": -1}),
    ],
)
def test_settings_about_columns_get_those_columns_and_survive_saving(learner):
    rows = shop().drop(columns="review").astype({"town": "category"})
    train(rows, learner, task="probability").save("m")
    model = reductions_cli.load("m", learner=learner)
    features = rows.drop(columns="y")
    alone = learner.fit(features, rows.y).predict_proba(features)[:, 1]
    assert model.predict_one(rows.iloc[0].to_dict()) == pytest.approx(alone[0])
    assert 0 < model.predict_one({"size": 1, "town": "Bath", "count": 1}) < 1


def test_a_vectoriser_gets_text_inside_an_ensemble_and_where_a_cell_is_empty():
    words = make_pipeline("passthrough", TfidfVectorizer(), LogisticRegression())
    by_name = make_pipeline(
        make_column_transformer((TfidfVectorizer(), "review")), LogisticRegression()
    )
    for learner in (VotingClassifier([("words", words)], voting="soft"), by_name):
        model = train(shop()[["review", "y"]], learner)
        assert model.predict([{"review": "good"}, {"review": ""}]).tolist() == [1, 0]


def test_a_partial_does_not_hide_a_function_that_is_not_trusted():
    step = FunctionTransformer(partial(np.round, decimals=1))
    model = train(shop()[["size", "y"]], make_pipeline(step, LogisticRegression()))
    with pytest.raises(reductions_cli.ReductionsError, match=r"numpy\.round"):
        model.save("m")
