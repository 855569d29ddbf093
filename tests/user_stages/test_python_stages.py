"""A subclass of the public `Reduction` works in `train`, the estimators and a package."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from own_stages import ORDINAL, Ordinal, graded_rows, write_graded
from shell import run, sh, sh_json
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from reductions_cli import Reduction, ReductionsError, load, train
from reductions_cli.estimators import (
    CostSensitiveClassifier,
    ReductionClassifier,
    ReductionRegressor,
)

ROWS = graded_rows(300)
X = np.array([[row["a"], row["b"]] for row in ROWS])
GRADES = np.array([row["grade"] for row in ROWS])


class Sweep(Reduction):
    """It estimates a mean between -4 and 4."""

    name, takes, makes = "sweep", "mean", "weighted"

    def encode(self, y):
        return y[:, None] - np.arange(-3.75, 4, 0.5)

    def decode(self, answers):
        return answers.sum(axis=1) / 2 - 4


class Cheaper(Reduction):
    """It asks whether the second of two choices is cheaper."""

    name, takes, makes = "cheaper", "cost", "weighted"

    def encode(self, y):
        return y[:, 0] - y[:, 1]

    def decode(self, answers):
        return np.column_stack([answers, 1 - answers])


def trained(*stack, **keywords):
    return train(ROWS, label="grade", stack=list(stack), learner="default:linear", **keywords)


def test_a_class_and_a_stage_file_make_the_same_model():
    model = trained(Ordinal(), "probe --grid 4", output="python.model")
    trained(ORDINAL, "probe --grid 4", output="awk.model")
    assert Path("python.model").read_bytes() == Path("awk.model").read_bytes()
    expected = model.predict(ROWS, scores=True)
    for stage in (Ordinal(), ORDINAL):
        again = pickle.loads(pickle.dumps(load("python.model", stages=[stage])))
        assert again.predict(ROWS, scores=True) == pytest.approx(expected)
        assert again.predict_one(ROWS[0]) == model.predict(ROWS)[0]
    with pytest.raises(ReductionsError, match=r"`ordinal` is needed.* stages=FILE"):
        load("python.model")


def test_the_labels_are_indexes_in_the_order_of_the_classes():
    names = ["poor", "fair", "good", "best"]
    rows = [row | {"grade": names[row["grade"] - 1]} for row in ROWS]
    model = train(
        rows, label="grade", classes=",".join(names), stack=[Ordinal], learner="liblinear"
    )
    numbered = train(ROWS, label="grade", stack=[Ordinal()], learner="liblinear")
    assert model.predict(rows).tolist() == [names[each - 1] for each in numbered.predict(ROWS)]


def test_it_is_tuned_and_guaranteed_with_groups():
    rows = [row | {"home": number // 2} for number, row in enumerate(ROWS)]
    model = train(
        rows, label="grade", group="home", stack=[Ordinal()], learner="liblinear", tune=True,
        coverage=0.8,
    )  # fmt: skip
    new = [row | {"home": -number} for number, row in enumerate(graded_rows(300, 1))]
    assert model.evaluate(new)["promise"]["coverage"] > 0.7


def test_a_learner_that_takes_no_weights_gets_costing():
    model = train(ROWS, label="a", ignore="b", stack=[Sweep()], learner="liblinear", output="m")
    assert sh_json("reductions inspect m --json")["stack"] == "sweep | costing"
    found = model.evaluate(ROWS)
    assert found["loss"] < found["constant_loss"] / 2


def test_the_estimators_take_a_list():
    classifier = clone(ReductionClassifier(LogisticRegression(), stack=[Ordinal()])).fit(X, GRADES)
    assert classifier.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert classifier.score(X, GRADES) > 0.5
    assert (
        ReductionRegressor(LogisticRegression(), [Sweep()]).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.8
    )
    costs = np.column_stack([X[:, 0], -X[:, 0]])
    chooser = CostSensitiveClassifier(LogisticRegression(), [Cheaper()]).fit(X, costs)
    assert (chooser.predict(X) == costs.argmin(axis=1)).mean() > 0.95


def test_costs_that_are_left_out_are_refused():
    Path("costs.vw").write_text("1:0 2:1 |f a\n1:1 |f b\n")
    with pytest.raises(ReductionsError, match="needs every class's cost"):
        train("costs.vw", stack=[Cheaper()])


@pytest.mark.slow
def test_it_trains_on_a_cluster_whose_workers_need_no_stage():
    from distributed import Client, LocalCluster

    trained(Ordinal(), output="here")
    cluster = LocalCluster(n_workers=1, processes=False, dashboard_address=None)
    with cluster, Client(cluster) as client:
        trained(Ordinal(), output="there", scheduler=client)
    assert Path("here").read_bytes() == Path("there").read_bytes()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": "two words"}, "Bad.name is 'two words'"),
        ({"name": "ecoc"}, "which is built in"),
        ({"takes": "classes"}, "Bad.takes is 'classes'. Give one of multiclass"),
        ({"encode": lambda self, y: y[:, None] > 1}, "encode gave True and False"),
        ({"encode": lambda self, y: None}, 'encode gave "None"'),
        ({"encode": lambda self, y: np.ones((2, 3))}, "encode gave 2 rows for 4 examples"),
        ({"encode": lambda self, y: np.ones((len(y), len(y)))}, "4 weights for each label, and"),
        ({"encode": lambda self, y: [[1] * (1 + each) for each in y]}, "different lengths"),
        ({"encode": lambda self, y: y - y.mean()}, "depend on nothing but that label"),
        ({"encode": lambda self, y: np.where(y < y.max(), 1, -1)}, "nothing but that label"),
        ({"encode": lambda self, y: np.log(y - 1.0)}, 'gave nan in column 1 for the input "0"'),
        ({"encode": lambda self, y: y.nothing}, r"raised AttributeError at .*python_stages.py:\d+"),
        ({"decode": lambda self, answers: answers}, "decode gave 3 numbers for each example"),
    ],
)
def test_a_bad_class_is_named(changes, cause):
    with pytest.raises(ReductionsError, match=cause):
        trained(type("Bad", (Ordinal,), changes)()).predict(ROWS)


@pytest.fixture
def package(monkeypatch):
    """An installed package that registers one sound stage, and one that cannot be imported."""
    Path("site/grades-1.dist-info").mkdir(parents=True)
    Path("site/grades-1.dist-info/METADATA").write_text("Name: grades\nVersion: 1\n")
    Path("site/grades-1.dist-info/entry_points.txt").write_text(
        "[reductions.stages]\nordinal = grades:Ordinal\nbroken = absent:Stage\n"
    )
    Path("site/grades.py").write_text(ORDINAL.with_suffix(".py").read_text())
    monkeypatch.syspath_prepend("site")
    yield
    sys.modules.pop("grades", None)


def test_a_registered_class_is_a_word_like_any_other(package):
    write_graded()
    sh("reduce ordinal train.vw | reductions train --learner liblinear -o piped")
    run("train train.vw --stack ordinal --learner liblinear -o stacked")
    assert Path("piped").read_bytes() == Path("stacked").read_bytes()
    assert len(sh("predict piped train.vw").out.split()) == 200
    assert "Asks, for each class" in sh("reduce --help").out
    assert "Asks, for each class" in sh("reduce ordinal --help").out
    done = sh("reductions stages --json")
    assert '"source": "grades:Ordinal"' in done.out and "absent:Stage" in done.err
    assert sh_json("reductions stages check ordinal --json")["consistent"]


def test_a_registered_class_is_completed_and_a_built_in_filter_looks_for_none(package):
    site = 'PYTHONPATH="$PWD/site:$PYTHONPATH"'
    words = "COMP_WORDS='reductions train --stack ord' COMP_CWORD=3"
    assert "ordinal" in sh(f"{site} {words} _REDUCTIONS_COMPLETE=bash_complete reductions").out
    write_graded()
    imports = sh(f"{site} PYTHONPROFILEIMPORTTIME=1 reduce oaa train.vw").err
    assert "reductions_cli.reductions.stack" in imports
    assert "user_stage" not in imports and "importlib.metadata" not in imports


def test_a_stage_for_probabilities_trains_under_a_learner_that_memorises():
    from sklearn.tree import DecisionTreeClassifier

    class Thresholds(Reduction):
        name, takes, makes = "thresholds", "probability", "weighted"

        def encode(self, y):
            return np.asarray(y, float)[:, None] - np.array([0.25, 0.5, 0.75])

        def decode(self, answers):
            return answers.mean(axis=1)

    rows = [{"x": x / 7, "y": int(x > 0)} for x in range(-50, 50)]
    learner = DecisionTreeClassifier()
    model = train(rows, label="y", task="probability", stack=[Thresholds()], learner=learner)
    assert model.predict([{"x": -3}, {"x": 3}]).tolist() == [0, 1]
