"""What `train` does unasked must be sound: its stacks, its folds and its warnings."""

import sys

import numpy as np
import pytest
from fitting import Fitted, rows, write
from shell import ROOT, sh

from reductions_cli.datasets.vw_lines import VwDataset
from reductions_cli.reductions.problems import Problem
from reductions_cli.selection.splits import split_into_folds

CONSTANT = "no better than a constant"
PROBABILITY = {"task": Problem.PROBABILITY}


def clusters(classes, seed, each=12, width=6, spread=0.3):
    centres = np.random.default_rng(0).normal(size=(classes, width))
    labels = np.arange(classes * each) % classes
    noise = np.random.default_rng(seed).normal(0, spread, (len(labels), width))
    return rows(labels + 1, (centres[labels] + noise).round(2))


def noisy(seed, height=300, signal=1.0):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(height, 5)).round(3)
    return rows((signal * points[:, 0] + rng.logistic(size=height) > 0).astype(int), points)


@pytest.mark.parametrize("learner", ["default", "lightgbm"])
def test_features_that_each_occur_once_give_a_model_and_a_warning(learner, capsys):
    lines = [f"{n % 2} |f id{n}" for n in range(200)]
    assert len(Fitted(lines, learner).on(lines).predictions) == 200
    assert CONSTANT in capsys.readouterr().err


@pytest.mark.parametrize("tune", [False, True])
def test_a_model_of_noise_gets_one_warning_and_a_useful_one_gets_none(tune, capsys):
    learner = "default:linear" if tune else "default"
    for seed in range(3):
        Fitted(noisy(seed, signal=0), learner, tune=tune)
        assert capsys.readouterr().err.count(CONSTANT) == 1
        Fitted(noisy(seed, signal=2), learner, tune=tune)
        assert "warning" not in capsys.readouterr().err


def test_few_clear_examples_of_many_classes_get_no_warning(capsys):
    Fitted(clusters(8, 1, each=5))
    assert "warning" not in capsys.readouterr().err


@pytest.mark.slow
def test_there_is_no_cliff_where_pairs_give_way_to_a_shortlist():
    def outcome(classes, stack=None):
        fitted = Fitted(clusters(classes, 1, width=3, spread=0.15), "liblinear", stack)
        return fitted.stack, fitted.on(clusters(classes, 2, width=3, spread=0.15))

    stacks, judged = zip(outcome(32), outcome(33), outcome(33, "oaa --soft"), strict=True)
    paired, listed, against_all = (each.losses().mean() for each in judged)
    assert stacks[:2] == ("pairs --soft", "shortlist")
    assert listed < min(paired + 0.04, against_all - 0.04)


@pytest.mark.slow
def test_there_is_no_cliff_at_257_classes():
    fitted = Fitted(clusters(257, 1, each=5, width=10), "default:linear penalty=0.1")
    assert fitted.loss(clusters(257, 2, each=2, width=10)) < 0.15


def test_a_shortlist_gives_probabilities_and_is_no_filter():
    lines = clusters(10, 1)
    scores = Fitted(lines, "default:linear", "shortlist").scores(lines)
    assert scores.min() >= 0 and scores.sum(axis=1) == pytest.approx(1)
    assert "--stack" in sh("reduce shortlist train.vw", status=2).err


def test_copies_of_the_rows_do_not_make_the_default_learner_memorise():
    once, test = noisy(0), noisy(1, 1000)
    losses = [Fitted(once * copies, **PROBABILITY).loss(test) for copies in (1, 2, 5)]
    assert max(losses) < losses[0] + 0.005


@pytest.mark.parametrize("copied", [150, 100])
def test_copies_of_the_rows_do_not_make_tuning_choose_what_memorises(copied):
    once, test = noisy(0, 150), noisy(1, 1000)
    lines = once + once[:copied] * 2
    tuned = Fitted(lines, "libsvm", tune=True).loss(test)
    assert tuned < Fitted(lines, "libsvm").loss(test) + 0.02
    if copied == len(once):  # uneven copies also reweight the rows, with or without tuning
        assert tuned < Fitted(once, "libsvm").loss(test) + 0.03


def test_compare_keeps_copies_in_one_fold():
    source = write("train.vw", noisy(0, 50) * 3)

    def lines(dataset):
        return [line for batch in dataset.batches(last=True) for line in batch.features]

    for fold in split_into_folds(VwDataset(source), 5, 0):
        train, test = lines(fold.train), lines(fold.test)
        assert (len(train), len(test)) == (120, 30)
        assert not set(train) & set(test)


@pytest.mark.slow
@pytest.mark.parametrize("tune", [False, True])
def test_a_lookup_table_of_categories_is_still_learnt(tune, capsys):
    """Its rows repeat, but they are independent examples, and each will be met again."""
    rng = np.random.default_rng(0)
    table, cells = rng.integers(2, size=(5, 5)), rng.integers(5, size=(400, 2))
    lines = [f"{table[a, b]} |f a{a} b{b}" for a, b in cells]
    assert Fitted(lines, "lightgbm" if tune else "default", tune=tune).loss(lines) < 0.03
    assert CONSTANT not in capsys.readouterr().err


def test_tuning_keeps_the_default_where_the_gains_are_noise(capsys):
    for seed in range(4):
        lines = noisy(seed, 150)
        plain, tuned = (Fitted(lines, "liblinear", tune=tune) for tune in (False, True))
        assert tuned.classifiers == plain.classifiers
    assert "no candidate beat the default" in capsys.readouterr().err


@pytest.mark.parametrize("learner", ["vw --ngram 2", "fasttext -wordNgrams 2"])
def test_a_learner_of_n_grams_gets_the_words_in_order(learner):
    lines = ["1 |t dog bites man", "-1 |t man bites dog"] * 100
    assert Fitted(lines, learner).loss(lines) == 0
    assert Fitted(lines, learner.split()[0]).loss(lines) == 0.5


def test_a_program_that_imports_us_can_still_use_lightgbms_classifier():
    write("train.vw", noisy(0, 50))
    script = f"""
        import sys
        sys.path.insert(0, {str(ROOT / "tests/helpers")!r})
        from fitting import Fitted
        Fitted(open("train.vw").read().splitlines())
        from lightgbm import LGBMClassifier
        print(LGBMClassifier(verbose=-1).fit([[0], [1], [2]], [0, 1, 1]).predict([[1]]))
    """
    assert sh(f"{sys.executable} -", stdin=script.replace("\n        ", "\n")).out == "[1]\n"


def test_bagging_fraction_takes_effect():
    lines = noisy(0)
    whole, bagged = (
        Fitted(lines, f"lightgbm num_iterations=10 bagging_fraction={share}", **PROBABILITY)
        for share in (1, 0.5)
    )
    assert np.abs(whole.scores(lines) - bagged.scores(lines)).mean() > 0.01
