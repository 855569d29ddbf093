"""The scikit-learn estimators."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from reductions_cli.estimators import (
    CostSensitiveClassifier,
    ReductionClassifier,
    ReductionRegressor,
)

WEIGHT_IS_NO_COPY = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "scaling, thresholds and validation sets count rows, and not their weights",
)


@parametrize_with_checks(
    [
        ReductionClassifier(),
        ReductionClassifier(LogisticRegression(), stack="oaa"),
        ReductionRegressor(),
        ReductionRegressor(LogisticRegression()),
        CostSensitiveClassifier(),
    ],
    expected_failed_checks=lambda estimator: WEIGHT_IS_NO_COPY,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


X, Y = make_classification(300, 6, n_informative=4, n_classes=3, class_sep=2, random_state=0)


@pytest.mark.parametrize(
    "labels", [["a,b", "NA", "x y"], [1.0, 2.0, 5.0], ["01", "1", "2"], [7, 3, 5]]
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array, pd.DataFrame, pl.DataFrame])
def test_answers_keep_the_labels_type(labels, form):
    y = np.array(labels)[Y]
    answers = ReductionClassifier(LogisticRegression(), "oaa").fit(form(X), y).predict(form(X))
    assert answers.dtype == y.dtype and np.mean(answers == y) > 0.85


def test_a_frame_may_hold_text_categories_and_gaps():
    rng = np.random.default_rng(0)
    kind, word = rng.choice(["a", "b"], 400), rng.choice(["good", "poor"], 400)
    notes = [f"a {each} thing number {at}" for at, each in enumerate(word)]
    frame = pd.DataFrame(
        {"kind": pd.Categorical(kind), "target 0": notes, "n": [np.nan, 1.5] * 200}
    )
    y = (kind == "a") & (word == "good")
    assert ReductionClassifier().fit(frame, y, np.ones(400) + y).score(frame, y) > 0.95
    assert ReductionRegressor().fit(frame, 10.0 * y).score(frame, 10.0 * y) > 0.9
    costs = np.column_stack([y, ~y, np.where(y, np.nan, 0.5)])
    assert (CostSensitiveClassifier().fit(frame, costs).predict(frame) == y).mean() > 0.95


@pytest.mark.parametrize(
    ("classes", "stack"), [(2, "probe"), (2, None), (3, "probe --grid 5"), (3, "oaa --soft")]
)
def test_a_classifier_with_no_probabilities_gets_them_from_probing(classes, stack):
    y = Y % classes
    fitted = ReductionClassifier(LinearSVC(), stack=stack).fit(X, y, sample_weight=1 + y)
    probabilities = fitted.predict_proba(X)
    assert np.allclose(probabilities.sum(axis=1), 1) and len(np.unique(probabilities)) > 5
    assert probabilities[np.arange(len(y)), y].mean() > 0.7


def test_votes_are_not_passed_off_as_probabilities():
    assert not hasattr(ReductionClassifier(LinearSVC(), "pairs").fit(X, Y), "predict_proba")


def test_a_classifier_that_takes_no_weights_still_follows_them():
    fitted = ReductionClassifier(KNeighborsClassifier()).fit(X[:, :1], Y == 0, 1 + 30 * (Y == 0))
    assert fitted.predict(X[:, :1]).mean() > 0.7


def test_a_quantile_covers_its_share():
    y = X[:, 0] + np.random.default_rng(0).normal(size=len(X))
    answers = ReductionRegressor(LogisticRegression(), quantile=0.9).fit(X, y).predict(X)
    assert 0.84 < np.mean(y <= answers) < 0.97


def test_costs_are_searched_over_in_a_pipeline():
    costs = 3.0 * (Y[:, None] != np.arange(3))
    pipeline = make_pipeline(StandardScaler(), CostSensitiveClassifier(LogisticRegression()))
    grid = {"costsensitiveclassifier__estimator__C": [1e-6, 1]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, costs)
    assert list(search.best_params_.values()) == [1] and -0.6 < search.best_score_ < 0


ROWS = np.random.default_rng(0).normal(size=(150, 2))
COSTS = np.column_stack([ROWS[:, 0] > 0, ROWS[:, 0] <= 0, np.ones(150)]).astype(float)


@pytest.mark.parametrize(
    ("estimator", "y", "cause"),
    [
        (ReductionRegressor(stack="oaa"), ROWS[:, 0], "does not suit ReductionRegressor"),
        (ReductionClassifier(stack="quanting"), ROWS[:, 0] > 0, "takes a quantile problem"),
        (CostSensitiveClassifier(stack="mean"), COSTS, "takes a mean problem"),
        (ReductionClassifier(stack=[3]), ROWS[:, 0] > 0, "is not a stage"),
        (ReductionClassifier(n_jobs="2"), ROWS[:, 0] > 0, "n_jobs is '2'"),
    ],
)
def test_a_parameter_that_does_not_suit_is_named(estimator, y, cause):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(ROWS, y)


def test_a_stack_for_two_classes_goes_under_the_estimators_own_stage():
    how = {"estimator": LogisticRegression(), "stack": "costing --rounds 2", "n_jobs": np.int64(1)}
    for quantile in (None, 0.5):
        regressor = ReductionRegressor(**how, quantile=quantile).fit(ROWS, ROWS[:, 0])
        assert regressor.score(ROWS, ROWS[:, 0]) > 0.6
    chooser = CostSensitiveClassifier(**how).fit(ROWS, COSTS)
    assert chooser.score(ROWS, COSTS) > -0.1
    with pytest.raises(ValueError, match=r"must have \(150, 3\)"):
        chooser.score(ROWS, COSTS[:, :2])


def test_a_score_is_of_what_predict_gives():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(300, 2)), rng.random(300)
    costs = np.column_stack([X[:, 0], -X[:, 0], np.where(X[:, 1] > 0, -3, np.nan)])
    chooser = CostSensitiveClassifier("default:linear").fit(X, costs)
    paid = costs[np.arange(300), chooser.predict(X)]
    assert np.isnan(paid).any()
    paid[np.isnan(paid)] = np.nanmax(costs)
    assert chooser.score(X, costs, weights) == pytest.approx(-np.average(paid, weights=weights))

    classes = np.array(["a", "b", "c"])[rng.integers(3, size=300)]
    for kind in (CostSensitiveClassifier, ReductionClassifier):
        fitted = kind("default:linear").fit(X, classes)
        right = np.average(fitted.predict(X) == classes, weights=weights)
        assert fitted.score(X, classes, weights) == pytest.approx(right)

    y = X[:, 0] + rng.normal(size=300)
    regressor = ReductionRegressor("default:linear").fit(X, y)
    assert regressor.score(X, y) == pytest.approx(
        1 - np.mean((regressor.predict(X) - y) ** 2) / y.var()
    )


@pytest.mark.parametrize("as_frame", [False, True])
def test_groups_keep_a_model_from_learning_who_is_who(as_frame):
    rng = np.random.default_rng(0)
    groups = np.arange(60).repeat(10)
    X = rng.normal(size=(60, 4))[groups] + 0.01 * rng.normal(size=(600, 4))
    X = pd.DataFrame(X, columns=list("abcd")) if as_frame else X
    y = rng.integers(0, 2, 60)[groups]  # noise, which only a group's other rows predict
    strangers = rng.normal(size=(200, 4))
    strangers = pd.DataFrame(strangers, columns=list("abcd")) if as_frame else strangers
    by_row, by_group = (
        ReductionClassifier().fit(X, y, groups=given).predict_proba(strangers)[:, 1].std()
        for given in (None, groups)
    )
    assert by_group < 0.6 * by_row


def test_a_named_learner_takes_settings():
    X = np.random.default_rng(0).normal(size=(200, 2))
    loose, tight = (
        ReductionClassifier("default:linear", learner_args={"penalty": penalty})
        .fit(X, X[:, 0] > 0)
        .predict_proba(X)[:, 1]
        .std()
        for penalty in (0.01, 1e4)
    )
    assert tight < 0.1 * loose
