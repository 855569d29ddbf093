"""The scikit-learn program. Most tests call it in this process, as importing takes seconds."""

import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from shell import sh, sh_json

from reductions_cli.learners import sklearn_file
from reductions_cli.learners.catalog import learner_to_train
from reductions_cli.learners.sklearn_program import main


@pytest.fixture
def yes():
    values = np.random.RandomState(0).randn(120)
    Path("data").write_text("".join(f"{int(x > 0)} 1:{x}\n" for x in values))
    Path("weights").write_text("1\n" * len(values))
    return values > 0


@pytest.mark.slow
@pytest.mark.parametrize("features", ["1", "50"], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    ("words", "abilities"),
    [
        ("LogisticRegression C=10 fit_intercept=false", "weights probabilities"),
        ("HistGradientBoostingClassifier max_iter=5", "weights probabilities"),
        ("KNeighborsClassifier weights=distance", "no-weights probabilities"),
        ("sklearn.svm.SVC", "weights no-probabilities"),
        ("LinearDiscriminantAnalysis", "no-weights probabilities"),
        ("BaggingClassifier estimator=LinearSVC estimator__C=3", "weights probabilities"),
    ],
)
def test_any_classifier_trains_and_says_what_it_can_do(words, abilities, features, yes, capsys):
    main("abilities", *words.split())
    assert capsys.readouterr().out.split() == abilities.split()
    main("train", features, "data", "weights", "model", "1", *words.split())
    main("predict", features, "data", "model")
    answers = np.array(capsys.readouterr().out.split(), float)
    assert np.mean((answers > 0.5) == yes) > 0.9
    assert zipfile.is_zipfile("model")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("RandomForest", "Try RandomForestClassifier"),
        ("LinearRegression", "no classifier LinearRegression"),
        ("SVC depth=3", "depth"),
        ("SVC -c 3", "NAME=VALUE"),
    ],
)
def test_a_wrong_name_or_setting_is_named(words, said):
    with pytest.raises(SystemExit, match=said):
        main("abilities", *words.split())


@pytest.mark.parametrize("stranger", [os.system, np.load, np.memmap])
def test_a_model_that_names_other_code_is_not_loaded(stranger, yes):
    with pytest.raises(ValueError, match="not safe"), open("model", "w+b") as file:
        sklearn_file.save({"classifier": stranger, "dense": True}, file)
    with pytest.raises(SystemExit, match="not safe"):
        main("predict", "1", "data", "model")


@pytest.mark.slow
def test_a_classifier_without_weights_or_probabilities_is_not_asked_for_them():
    can = learner_to_train("sklearn:OneVsOneClassifier", ("estimator=LinearSVC",)).abilities
    assert (can.takes_weights, can.gives_probabilities) == (False, False)


@pytest.mark.slow
def test_a_model_of_any_classifier_predicts_with_no_more_options():
    Path("data.vw").write_text("1 |f x:1\n-1 |f x:-1\n" * 30)
    sh("reductions train data.vw --learner sklearn:RidgeClassifier -o m")
    assert sh_json("reductions eval m data.vw --json")["loss"] == 0


OWN = """
import os, time
from sklearn.linear_model import LogisticRegression

with open("imports", "a") as file:
    print(os.getpid(), file=file)

class Own(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        if self.C == 2:
            time.sleep(60)
        if self.C == 3:
            raise RuntimeError("out of luck")
        return super().fit(X, y, sample_weight)
"""


@pytest.fixture
def own():
    Path("mine.py").write_text(OWN)
    Path("data.vw").write_text("".join(f"c{n % 5} |f x{n % 5}\n" for n in range(100)))
    return "reductions train data.vw --learner sklearn:mine.Own --stack oaa -j 1 -o m"


@pytest.mark.slow
def test_a_class_of_the_users_is_imported_once_and_only_when_named(own):
    sh(own, processes=True)
    (worker,) = Path("imports").read_text().split()
    assert not Path(f"/proc/{worker}").exists()
    assert "sklearn:module.Class" in sh("predict m data.vw", status=1).err
    assert Path("imports").read_text().split() == [worker]
    assert sh_json("reductions eval m data.vw --json --learner sklearn:mine.Own -j 1")["loss"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "said"),
    [("C=2 --timeout 1", "--timeout of 1 seconds"), ("C=3", "RuntimeError: out of luck")],
)
def test_a_classifier_that_hangs_or_fails_is_reported(own, options, said):
    message = sh(f"{own} --learner-args {options}", status=1).err
    assert said in message and "sklearn_program train" in message
