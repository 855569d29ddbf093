"""`train --tune`."""

import itertools
import math
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fitting import Fitted, rows, write
from shell import sh
from toy import write_learner, write_toy

from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.datasets.training_input import open_training
from reductions_cli.errors import DataError, UsageError
from reductions_cli.evaluation.on_dataset import predict_labelled
from reductions_cli.formats.source import Source
from reductions_cli.learners.builtin.mixture import DefaultLearner
from reductions_cli.learners.catalog import find_learner
from reductions_cli.log import Progress
from reductions_cli.model.classifiers import unpack
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.selection.cross_validation import Validation, evaluate_folds
from reductions_cli.selection.halving import gap, sigmas
from reductions_cli.selection.tune import Tuning, tune_and_train
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

LINEAR = partial(find_learner, "default:linear")


def tuned(make=LINEAR, requests=None, args=(), budget=None, task=None):
    tuning = Tuning(requests, args, make, budget)
    return tune_and_train(
        open_training(Source.of(["train.vw"]), LabelOptions(task), requests), tuning, Training()
    )


def loss_on(name, model):
    return (
        predict_labelled(Predictor(model, find_learner("default")), Source.of([name]))
        .losses()
        .mean()
    )


def write_points(name, label, height=300, seed=0):
    points = np.random.default_rng(seed).normal(size=(height, 2))
    Path(name).write_text("".join(f"{label(x, y)} |f x:{x:.3f} y:{y:.3f}\n" for x, y in points))


def test_folds_are_apart_in_proportion_and_cover_the_examples():
    Path("train.vw").write_text("".join(f"{c} |f a\n" for c in "a" * 70 + "b" * 20 + "c" * 10))
    examples = open_examples(Source.of(["train.vw"]), LabelOptions())
    data = TrainingSet(examples, Progress())
    validation = Validation(examples.stack, data, Training(), 1)
    folds = [validation.fold(number, validation.training) for number in range(validation.folds)]
    assert sorted(np.concatenate([fold.held.row for fold in folds])) == list(range(1, 101))
    for fold in folds:
        assert sorted([*fold.training.row, *fold.held.row]) == list(range(1, 101))
        assert np.bincount(fold.held.target).tolist() == [14, 4, 2]


def test_it_finds_the_part_that_suits_the_data_and_drops_the_one_that_does_not(capsys):
    for name, seed in (("train.vw", 0), ("test.vw", 1)):
        write_points(name, lambda x, y: int(np.hypot(x, y) < 1.2), seed=seed)
    model = tuned(partial(find_learner, "default"), task=Problem.PROBABILITY, requests=[])
    lines = capsys.readouterr().err.splitlines()
    assert "fourier" in unpack(model.classifiers[0])
    assert any("dropped early" in line and line.endswith("linear=1") for line in lines)
    assert loss_on("test.vw", model) < 0.02


def test_the_tuned_model_is_better_than_the_plain_one_on_test_data():
    """A chequerboard, whose squares are too small for LIBSVM's default settings."""
    for name, seed in (("train.vw", 0), ("test.vw", 1)):
        write_points(name, lambda x, y: int(np.sin(2.5 * x) * np.sin(2.5 * y) > 0), 400, seed)
    train, test = (Path(name).read_text().splitlines() for name in ("train.vw", "test.vw"))
    plain, better = (Fitted(train, "libsvm", tune=tune).loss(test) for tune in (False, True))
    assert better < 0.7 * plain


def test_it_leaves_the_default_stack_where_another_is_better_on_test_data():
    """The cheapest choice goes by the sign of x, but no line fits the costs themselves."""

    def label(x, y):
        return f"a:{4 * (y < 0) * (x < 0) + (x < 0) * y**4:.2f} b:{0.2 * (x > 0)}"

    for name, seed in (("train.vw", 0), ("test.vw", 1)):
        write_points(name, label, 400, seed)
    train, test = (Path(name).read_text().splitlines() for name in ("train.vw", "test.vw"))
    plain, better = (Fitted(train, "default:linear", tune=tune) for tune in (False, True))
    assert better.stack != plain.stack
    assert better.loss(test) < 0.7 * plain.loss(test)


def test_copies_of_a_row_are_never_on_both_sides_of_a_fold():
    points = np.random.default_rng(0).normal(size=(50, 4))
    source = write("train.vw", rows(np.arange(50) % 2, points) * 3)
    examples = open_examples(source, LabelOptions())
    data = TrainingSet(examples, Progress())
    validation = Validation(examples.stack, data, Training(), 1)
    for number in range(validation.folds):
        fold = validation.fold(number, validation.training)
        assert (len(fold.training), len(fold.held)) == (120, 10)
        assert not set(fold.training.row % 50) & set(fold.held.row % 50)
        assert fold.recurring is None


@pytest.mark.parametrize("group_of_copy", [lambda n: n // 4, lambda n: n % 25])
def test_a_copy_in_another_group_is_not_validated_on(group_of_copy):
    points = np.random.default_rng(0).normal(size=(100, 4))
    frame = pd.DataFrame(points).add_prefix("x").assign(y=np.arange(100) % 2)
    first = frame.assign(g=[f"a{n // 4}" for n in range(100)])
    copied = frame.assign(g=[f"b{group_of_copy(n)}" for n in range(100)])
    pd.concat([first, copied]).to_csv("train.csv", index=False)
    # The labels are noise, so only a leak could promise few errors.
    memoriser = "--learner lightgbm --learner-args num_iterations=200"
    said = sh(f"reductions train train.csv --label y --group g {memoriser} --tune -o m").err
    assert float(said.partition("expect a loss of ")[2].split()[0]) > 0.3


@pytest.mark.parametrize(
    "way", ["--one-classifier --stack oaa", "--stack 'oaa | boost --rounds 2'"]
)
def test_parts_are_not_mixed_where_they_would_differ_in_a_mixture(way):
    write_points("train.vw", lambda x, y: int(x > 0.5) + 2 * int(x < -0.5), 60)
    said = sh(f"reductions train train.vw {way} --tune -j 1 -o m").err
    assert "linear=1" in said
    assert "linear=0." not in said and "+ linear=1" not in said


def unevenly_copied():
    """Return the validation of 200 noisy rows, of which the first 100 occur three times."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(200, 4))
    lines = rows((points[:, 0] + rng.logistic(size=200) > 0).astype(int), points)
    examples = open_examples(write("train.vw", lines + lines[:100] * 2), LabelOptions())
    return Validation(examples.stack, TrainingSet(examples, Progress()), Training(), 1)


def test_only_training_rows_that_recur_stand_for_later_copies():
    validation = unevenly_copied()
    for number in range(validation.folds):
        fold = validation.fold(number, validation.training)
        assert 0 < len(fold.recurring) <= len(fold.held)
        assert set(fold.recurring.row) <= set(fold.training.row)
        assert not set(fold.recurring.row) & set(range(101, 201))


def test_a_candidate_wins_only_if_it_gains_both_on_new_rows_and_on_recurring_ones():
    validation = unevenly_copied()
    folds = [validation.fold(number, validation.training) for number in range(validation.folds)]
    smooth, memoriser = (
        evaluate_folds([validation.predict([], learner, fold, math.inf) for fold in folds])
        for learner in (LINEAR(()), find_learner("lightgbm", ("num_iterations=300",)))
    )
    assert smooth.examples == memoriser.examples == 200
    assert smooth.mean < memoriser.mean
    assert memoriser.with_recurring.mean < smooth.with_recurring.mean
    for compare in (gap, sigmas):
        assert min(compare(smooth, memoriser), compare(memoriser, smooth)) > 0


@pytest.mark.parametrize(
    ("label", "task"),
    [
        (lambda x, y: f"{int(x > 0)} {abs(y):.2f}", None),
        (lambda x, y: int(x > 0) + 2 * int(y > 0), None),
        (lambda x, y: f"a:{x:.1f} b:{y:.1f}" + " c:0" * int(x > -1), None),
        (lambda x, y: f"{int(y > 0)}:{int((x > 0) == (y > 0))}:0.5", None),
        (lambda x, y: f"{round(x)}", Problem.QUANTILE),
    ],
    ids=["weighted", "multiclass", "cost", "bandit", "quantile"],
)
def test_every_problem_can_be_tuned(label, task, capsys):
    write_points("train.vw", label, 60)
    model = tuned(args=("penalty=1",), task=task)
    said = capsys.readouterr().err
    assert said.count("--stack") >= 3
    assert f"chose --task {model.stack.problem} --stack '{model.stack.words()}'" in said


def test_the_choice_can_be_pasted_back_and_an_external_learners_flags_are_tried():
    write_toy("binary", 100)
    said = sh("reductions train train.vw --tune --learner liblinear --seed 3 -o tuned").err
    assert "--learner-args '-c 10'" in said
    choice = said.partition("chose ")[2].splitlines()[0]
    sh(f"reductions train train.vw {choice} --learner liblinear --seed 3 -o pasted")
    assert Path("tuned").read_bytes() == Path("pasted").read_bytes()


@pytest.mark.parametrize(
    ("budget", "remark"), [(2, "too short"), (18, "ended the search"), (60, "c=")]
)
def test_the_search_fits_the_budget(budget, remark, monkeypatch, capsys):
    """By a clock on which each fit takes a second."""
    fits = itertools.count(1)
    now = 0

    class Slow(DefaultLearner):
        def fit(self, table, subproblem, call):
            nonlocal now
            now = next(fits)
            return super().fit(table, subproblem, call)

    monkeypatch.setattr(time, "time", lambda: now)
    write_toy("multiclass", 100)
    model = tuned(partial(Slow, "kernel"), budget=budget)
    assert remark in capsys.readouterr().err
    assert now <= max(budget, 4)
    assert (model.examples, loss_on("test.vw", model) < 0.15) == (100, True)


def test_a_budget_averages_candidates_that_tie_and_the_average_can_be_pasted_back():
    noise = np.random.default_rng(1)
    write_points("train.vw", lambda x, y: int(x * y + noise.normal() > 0), 150)
    common = "reductions train train.vw --task probability --stack none --learner lightgbm -j 1"
    said = sh(f"{common} --tune --budget 600 -o tuned").err
    words = said.partition("chose ")[2].splitlines()[0].partition("--learner-args ")[2]
    assert "their average" in said
    assert words.count(" + ") == 4
    sh(f"{common} --learner-args {words} -o pasted")
    assert Path("tuned").read_bytes() == Path("pasted").read_bytes()


def test_a_setting_that_fails_is_left_out(capsys):
    write_toy("binary", 30)
    train = ["sh", "-c", 'cp "$0" "$1" && test -z "$2"', "{train}", "{model}", "{args}"]
    write_learner(train=train, tune=[["--broken"]])
    assert tuned(partial(find_learner, "learner.yaml")).learner.options == ""
    assert "It is left out" in capsys.readouterr().err


@pytest.mark.parametrize("tune", [["-c 1"], [[]], [[""]], "-c 1"])
def test_a_malformed_list_of_settings_is_refused(tune):
    write_learner(train=["cp", "{args}", "{train}", "{model}"], tune=tune)
    with pytest.raises(DataError, match=r"learner.yaml:\d+: `tune` .*must be"):
        find_learner("learner.yaml")


def test_what_cannot_be_tuned_says_so(capsys):
    write_toy("binary", 10)
    assert tuned(requests=[StageRequest("costing")]).stack.words() == "costing"
    assert "too few" in capsys.readouterr().err
    assert "--tune" in sh("reductions train train.vw --budget 5 -o m", status=2).err
    sh("reduce costing train.vw > stream && mv stream train.vw")
    with pytest.raises(UsageError, match="original labels"):
        tuned()
