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
    with pytest.raises(ValueError, match="not safe"):
        sklearn_file.save({"classifier": stranger, "dense": True}, "model")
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
