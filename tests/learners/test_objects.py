"""Python classifier objects as learners."""

import copy
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from shell import sh_json
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import reductions_cli
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import LearnerError, UsageError
from reductions_cli.learners.base import Call, FeatureTable, Subproblem
from reductions_cli.learners.catalog import learner_of_model, learner_to_train, learner_words
from reductions_cli.model.classifiers import ClassifierStore, pack, stored, unpack

CALL = Call("a test", threading.Event())


class Centroids:
    """It has nothing but `fit` and `predict`."""

    def fit(self, X, y):
        self.centres = np.array([X[y == label].mean(axis=0) for label in (0, 1)])

    def predict(self, X):
        return ((X[:, None] - self.centres) ** 2).sum(axis=2).argmin(axis=1)


class Unstorable(Centroids):
    def fit(self, X, y):
        super().fit(X, y)
        self.hook = lambda: None


def library(name):
    module, kind = name.split(".")
    return getattr(__import__(module), kind)(n_estimators=20, learning_rate=0.5)


def scaled(classifier):
    return make_pipeline(StandardScaler(), classifier)


OBJECTS = {  # how to make it, and whether it takes weights and gives probabilities
    "logistic": (LogisticRegression, True, True),
    "svm": (LinearSVC, True, False),
    "only dense": (GaussianNB, True, True),
    "neighbours": (KNeighborsClassifier, False, True),
    "bag of neighbours": (lambda: BaggingClassifier(KNeighborsClassifier(), 3), False, True),
    "calibrated": (lambda: CalibratedClassifierCV(LinearSVC(), cv=2), True, True),
    "pipeline": (lambda: scaled(LinearSVC()), True, False),
    "search": (lambda: GridSearchCV(LogisticRegression(), {"C": [1, 9]}, cv=2), True, True),
    "search of a pipeline": (
        lambda: GridSearchCV(scaled(LinearSVC()), {"linearsvc__C": [1]}, cv=2, scoring="roc_auc"),
        True,
        False,
    ),
    "lightgbm": (lambda: library("lightgbm.LGBMClassifier"), True, True),
    "xgboost": (lambda: library("xgboost.XGBClassifier"), True, True),
    "catboost": (lambda: library("catboost.CatBoostClassifier"), True, True),
    "in a pipeline": (lambda: scaled(library("catboost.CatBoostClassifier")), True, True),
    "plain": (Centroids, False, False),
}


def problem(learner, width=1, seed=0):
    values = np.random.default_rng(0).normal(size=200)
    matrix = Matrix.from_lengths(np.ones(200, int), np.zeros(200, np.int32), values)
    table = learner.prepare(FeatureTable.of([b"f|x"] * width, matrix), Path())
    weights = np.tile([0.5, 1.5], 100)
    return table, Subproblem(np.arange(200), values > 0, weights, seed), matrix


@pytest.mark.parametrize("width", [1, 20], ids=["dense", "sparse"])
@pytest.mark.parametrize("name", OBJECTS)
def test_any_object_learns_quietly_and_answers_the_same_once_saved(name, width, capfd):
    make, *can = OBJECTS[name]
    learner = pickle.loads(pickle.dumps(learner_to_train(make())))
    assert [learner.abilities.takes_weights, learner.abilities.gives_probabilities] == can
    table, examples, matrix = problem(learner, width)
    before = os.listdir()
    files = learner.fit(table, examples, CALL)
    answers = learner.predict(table, learner.load(files), CALL)
    assert np.mean((answers > 0.5) == examples.yes) > 0.9
    assert (os.listdir(), *capfd.readouterr()) == (before, "", "")
    store, later = ClassifierStore([(0, stored(files))]), learner_of_model(learner.record, make())
    copies = pickle.loads(pickle.dumps(store))[0], copy.deepcopy(store)[0], pack(store[0])
    together = later.load_together([b""] * width, dict(enumerate(map(unpack, copies))))
    assert together(matrix).tolist() == [answers.tolist()] * 3


def test_weights_reach_the_last_step_of_a_searched_pipeline():
    learner = learner_to_train(GridSearchCV(scaled(LogisticRegression()), {}, cv=2))
    table, examples, _ = problem(learner)
    rows, yes = np.repeat(examples.rows, 3), (examples.yes[:, None] ^ [False, True, True]).ravel()
    outvoted = Subproblem(rows, yes, np.tile([2.8, 0.1, 0.1], 200), 0)
    answers = learner.predict(table, learner.fit(table, outvoted, CALL), CALL)
    assert np.mean((answers > 0.5) == examples.yes) > 0.9


@pytest.mark.parametrize(("own", "expected"), [(None, 7), (3, 3)])
def test_a_copy_is_seeded_unless_it_has_a_seed(own, expected):
    given = scaled(RandomForestClassifier(2, random_state=own))
    learner = learner_to_train(given)
    fitted = learner.fit(*problem(learner, seed=7)[:2], CALL)
    assert (fitted.classifier[-1].random_state, given[-1].random_state) == (expected, own)
    assert not hasattr(given[-1], "classes_")


def test_a_class_from_elsewhere_is_loaded_only_when_named():
    learner = learner_to_train(Centroids)
    files = unpack(pack(learner.fit(*problem(learner)[:2], CALL)))
    with pytest.raises(LearnerError, match=r"Centroids.*learner=Class"):
        learner_of_model(learner.record, None).load(files)
    for named in (Centroids, Centroids(), f"sklearn:{__name__}.Centroids"):
        assert learner_of_model(learner.record, named).load(files).classifier.centres.any()


def test_an_object_that_cannot_be_stored_still_answers():
    learner = learner_to_train(Unstorable())
    table, examples, _ = problem(learner)
    classifier = stored(learner.fit(table, examples, CALL))
    assert learner.predict(table, learner.load(unpack(classifier)), CALL).any()
    with pytest.raises(LearnerError, match="Pickle the model yourself"):
        pack(classifier)


@pytest.mark.parametrize(
    ("predict", "said"),
    [
        (lambda self, X: 1 / 0, "on a test, Odd failed: ZeroDivisionError"),
        (lambda self, X: [1], "1 predictions for 200"),
        (lambda self, X: X[:, 0] + 9, "not 0, 1 or a probability"),
    ],
)
def test_a_failure_names_its_cause(predict, said):
    learner = learner_to_train(type("Odd", (Centroids,), {"predict": predict})())
    table, examples, _ = problem(learner)
    with pytest.raises(LearnerError, match=said):
        learner.predict(table, learner.fit(table, examples, CALL), CALL)


@pytest.mark.parametrize("given", [3, StandardScaler(), LinearRegression()])
def test_what_is_no_classifier_is_refused(given):
    with pytest.raises(UsageError, match="classifier"):
        learner_to_train(given)


def test_a_mapping_of_settings_keeps_its_values():
    assert learner_words({"-c": 3, "-q": True}) == ("-c", "3", "-q")
    words = learner_words({"C": np.float64(3), "fit_intercept": False, "class_weight": {0: 2}})
    learner = learner_to_train(LogisticRegression(), words)
    fitted = learner.fit(*problem(learner)[:2], CALL).classifier
    assert (fitted.C, fitted.fit_intercept, fitted.class_weight) == (3, False, {0: 2})


def three_classes():
    Path("d.vw").write_text("".join(f"c{n % 3} |f x{n % 3} n:{n}\n" for n in range(90)))
    return "d.vw"


@pytest.mark.parametrize("learner", [LogisticRegression(), Centroids()], ids=["own", "other"])
def test_a_model_of_objects_is_copied_saved_and_loaded(learner):
    data = three_classes()
    model = reductions_cli.train(data, learner=learner, stack="oaa", cache="cache")
    expected = model.predict(data, scores=True).tolist()
    assert model.evaluate(data)["loss"] < 0.2
    model.save("m")
    named = None if isinstance(learner, LogisticRegression) else Centroids
    loaded = reductions_cli.load("m", learner=named)
    for each in (copy.deepcopy(model), pickle.loads(pickle.dumps(model)), loaded):
        assert each.predict(data, scores=True).tolist() == expected
    assert sh_json("reductions inspect m --json")["learner"] == type(learner).__name__


def test_a_model_that_cannot_be_saved_leaves_no_file():
    model = reductions_cli.train(three_classes(), learner=Unstorable(), stack="oaa")
    with pytest.raises(LearnerError, match="cannot be saved safely"):
        model.save("m")
    assert os.listdir() == ["d.vw"]


def test_learner_args_may_be_a_mapping():
    reductions_cli.train(three_classes(), learner_args={"max_depth": -1}, output="m")
    assert sh_json("reductions inspect m --json")["learner"] == "default max_depth=-1"


def test_a_plain_object_needs_no_scikit_learn():
    script = """
import sys, reductions_cli
class Yes:
    def fit(self, X, y): pass
    def predict(self, X): return X[:, 0] > 0
open("d.vw", "w").write("1 |f x:1\\n-1 |f x:-1\\n" * 9)
model = reductions_cli.train("d.vw", learner=Yes())
print(model.evaluate("d.vw")["loss"], "sklearn" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"0.0", b"False"]
