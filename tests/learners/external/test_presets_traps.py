"""What each real program gets wrong unless its preset takes care."""

import os
import random
import shlex
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
from shell import sh, sh_json
from toy import write_learner

from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import LearnerError, UsageError
from reductions_cli.learners.base import Call, FeatureTable, Subproblem
from reductions_cli.learners.catalog import learner_to_train
from reductions_cli.learners.check import check_learner
from reductions_cli.learners.jobs import RetryPolicy


def learner(name, args=""):
    return learner_to_train(name, tuple(shlex.split(args)))


def prepared(chosen, values):
    rows, columns = np.nonzero(values)
    matrix = Matrix.from_entries(len(values), rows, columns, values[rows, columns])
    names = [b"f|%04d" % column for column in range(values.shape[1])]
    return chosen.prepare(FeatureTable.of(names, matrix), Path(tempfile.mkdtemp()))


def fit_and_answer(chosen, values, yes, rows=None):
    """Train on `rows`, and answer them all."""
    rows = np.arange(len(values)) if rows is None else rows
    table, call = prepared(chosen, values), Call("a test", threading.Event())
    files = chosen.fit(table, Subproblem(rows, yes[rows], np.ones(len(rows)), 1), call)
    return files, chosen.predict(table, files, call)


def points(count=200, width=2):
    return np.random.RandomState(0).randn(count, width)


def loss(lines, options):
    Path("data.vw").write_text("".join(f"{line}\n" for line in lines))
    sh(f"reductions train data.vw {options} -o m")
    return sh_json("reductions eval m data.vw --json")["loss"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "args", "probabilities"),
    [
        ("vw", "-q ff", True),
        ("vw", "--passes 3", True),
        ("vw", "--nn 5", True),
        ("vw", "--link logistic --ftrl", True),
        ("vw", "--loss_function hinge", False),
        ("liblinear", "-s 2", False),
        ("liblinear", "-s 6 -c 10", True),
        ("libsvm", "-t 0", True),
        ("libsvm", "-b 0", False),
        ("xgboost", "subsample=0.5 num_round=20", True),
        ("xgboost", "objective=binary:hinge", False),
        ("fasttext", "-wordNgrams 2", True),
    ],
)
def test_presets_take_the_users_flags(name, args, probabilities):
    chosen = learner(name, args)
    assert chosen.abilities.gives_probabilities == probabilities
    assert [found for found in check_learner(chosen, RetryPolicy()) if not found.passed] == []


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("vw", "--binary"),
        ("vw", "--link glf1"),
        ("liblinear", "-s 11"),
        ("libsvm", "-s 2"),
        ("xgboost", "--max_depth"),
        ("xgboost", "objective=binary:logitraw"),
    ],
)
def test_flags_that_would_spoil_the_answers_are_refused_before_training(name, args):
    with pytest.raises(UsageError, match=f'cannot take "{args.split()[0]}'):
        learner(name, args)


@pytest.mark.parametrize("name", ["vw", "liblinear", "libsvm", "xgboost", "fasttext", "weka"])
def test_a_sample_may_lack_the_last_feature_and_a_row_may_have_none(name):
    values = points(width=3)
    values[:150, 2] = values[[0, -1]] = 0
    yes = values[:, 0] > 0
    _, answers = fit_and_answer(learner(name), values, yes, rows=np.arange(150))
    assert np.mean((answers > 0.5) == yes) > 0.8


@pytest.mark.parametrize("name", ["vw", "liblinear"])
def test_one_label_never_reaches_a_learner_that_would_accept_it(name):
    Path("data.vw").write_text("1 |f a:1\n1 |f a:2\n")
    assert "every prediction" in sh(f"reductions train data.vw --learner {name} -o m").err
    assert sh("predict m data.vw").out == "1\n1\n"
    sh(f"reductions train /dev/null --learner {name} -o empty", status=1)


def test_vw_is_not_misled_by_sorted_examples_or_by_tags():
    draw = random.Random(0)
    lines = [f"{y} 'row{n}|f x:{draw.gauss(y, 1):.3f}" for y in (-1, 1) for n in range(1000)]
    assert loss(lines, "--learner vw --learner-args '--passes 1 --power_t 0 --sgd -l 0.1'") < 0.18


def test_vw_sees_the_users_namespaces():
    lines = [f"{1 if x * y > 0 else -1} |a x:{x:.3f} |b y:{y:.3f}" for x, y in points()]
    assert loss(lines, "--learner vw --learner-args '-q ab'") < 0.2


def test_a_vw_on_the_path_is_preferred_and_agrees_with_the_package(monkeypatch):
    values = points()
    _, from_package = fit_and_answer(learner("vw"), values, values[:, 0] > 0)
    Path("bin").mkdir()
    python = shlex.quote(sys.executable)
    Path("bin/vw").write_text(f'#!/bin/sh\necho >> calls\nexec {python} -m vowpalwabbit "$@"\n')
    Path("bin/vw").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=os.pathsep)
    _, from_path = fit_and_answer(learner("vw"), values, values[:, 0] > 0)
    assert Path("calls").read_text() == "\n" * 3  # to train, to try the model, to answer
    assert from_path.tolist() == from_package.tolist()


def test_a_module_in_the_current_folder_is_not_run():
    Path("pylibvw.py").write_text("raise SystemExit(3)\n")
    values = points()
    assert fit_and_answer(learner("vw"), values, values[:, 0] > 0)[0]["model"]


def test_liblinear_has_a_bias_term():
    values = points()
    yes = values[:, 0] > 1
    assert np.mean(fit_and_answer(learner("liblinear"), values, yes)[1] == yes) > 0.9


def test_liblinear_without_probabilities_gets_a_stack_that_needs_none():
    lines = [f"{n % 3 + 1} |f word{n % 3}" for n in range(60)]
    assert loss(lines, "--learner liblinear --learner-args '-s 2'") == 0


def test_xgboost_takes_an_absent_feature_as_zero():
    """Were it missing, it would join the lowest values, and not those beside 0."""
    lines = [f"{1 if x < -3 else -1} |f x:{x}" for x in (-9, -8, -7, -6, -5, -2, -1, 1) * 20]
    assert loss(lines, "--learner xgboost") == 0
    assert sh("predict m", stdin="|f\n|f x:0\n|f x:-9\n").out.split() == ["-1", "-1", "1"]


def test_fasttext_keeps_only_the_file_that_predicts():
    values = points()
    files, _ = fit_and_answer(learner("fasttext"), values, values[:, 0] > 0)
    assert list(files) == ["model.bin"]


@pytest.mark.slow
def test_weka_reads_a_model_of_any_class_and_sparse_rows():
    values = np.hstack([points(), np.zeros((200, 600))])
    yes = values[:, 0] > 0
    files, _ = fit_and_answer(learner("weka:weka.classifiers.functions.Logistic"), values, yes)
    assert b"weka.classifiers.functions.Logistic" in files["model"]
    plain = learner("weka")
    answers = plain.predict(prepared(plain, values), files, Call("a test", threading.Event()))
    assert np.mean((answers > 0.5) == yes) > 0.9


@pytest.mark.slow
def test_weka_answers_fewer_rows_than_its_classifier_needs_to_train():
    lines = [f"{1 if x > 0 else -1} |f x:{x:.3f}" for x, _ in points()]
    assert loss(lines, "--learner weka:weka.classifiers.rules.JRip") == 0
    assert sh("predict m", stdin="|f x:2\n|f x:-2\n").out == "1\n-1\n"


def test_a_weka_classifier_that_ignores_weights_gets_costing():
    assert learner("weka:weka.classifiers.bayes.NaiveBayes").abilities.takes_weights
    assert not learner("weka:weka.classifiers.rules.OneR").abilities.takes_weights


def test_wekas_status_of_zero_does_not_hide_its_complaint():
    values = points()
    with pytest.raises(LearnerError, match=r"(?s)wrote no model.*Illegal options: -Z"):
        fit_and_answer(learner("weka", "-Z 3"), values, values[:, 0] > 0)


def test_a_vw_older_than_9_is_named_as_the_cause(monkeypatch):
    Path("vw").write_text(
        "#!/bin/sh\necho \"unrecognised option '--predict_only_model'\"; exit 1\n"
    )
    Path("vw").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    values = points()
    with pytest.raises(LearnerError, match=r"older than 9\.0.*pip install vowpalwabbit"):
        fit_and_answer(learner("vw"), values, values[:, 0] > 0)


@pytest.mark.parametrize(("label", "warned"), [("7\t1 ", True), ("1\t", False), ("1 2\t'a", False)])
def test_a_tab_in_a_label_that_vw_would_read_as_another_label_is_pointed_out(label, warned):
    said = sh("reduce costing --classes=1,7", stdin=f"{label}|f a\n").err
    assert ("VW drops what stands before it" in said) == warned


@pytest.mark.slow
def test_xgboosts_python_package_stands_in_for_its_executable(monkeypatch):
    values = points(width=3)
    values[:150, 2] = values[[0, -1]] = 0
    yes, call = values[:, 0] > 0, Call("a test", threading.Event())
    files, by_executable = fit_and_answer(learner("xgboost"), values, yes)
    with monkeypatch.context() as bare:
        bare.setenv("PATH", str(Path.cwd()))
        package = learner("xgboost")
        assert package.predict(prepared(package, values), files, call) == pytest.approx(
            by_executable
        )
        files, by_package = fit_and_answer(package, values, yes, rows=np.arange(150))
        assert np.mean((by_package > 0.5) == yes) > 0.95
        assert [found for found in check_learner(package, RetryPolicy()) if not found.passed] == []
    executable = learner("xgboost")
    assert executable.predict(prepared(executable, values), files, call) == pytest.approx(
        by_package
    )


def test_a_learner_file_can_set_its_programs_environment():
    write_learner(environment={"WORD": "a b"}, train=["sh", "-c", 'echo "$WORD" > $0', "{model}"])
    values = points()
    assert fit_and_answer(learner("learner.yaml"), values, values[:, 0] > 0)[0]["model"] == b"a b\n"
