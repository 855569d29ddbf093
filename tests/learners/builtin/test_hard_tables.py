"""The default learner on large categories, smooth functions, recurring rows and weak signals."""

import re
import threading

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from shell import SAMPLES, sh, sh_json

import reductions_cli
from reductions_cli.data.duplicates import Repeats
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.errors import DataError
from reductions_cli.learners.base import Call, Subproblem
from reductions_cli.learners.builtin.gaussian_process import GaussianProcess, ProcessFit, _knots
from reductions_cli.learners.builtin.mixture import DefaultLearner
from reductions_cli.learners.builtin.soft_examples import Clock, SoftExamples
from reductions_cli.learners.builtin.target_statistics import (
    StatisticsFit,
    TargetStatistics,
    find_categories,
)
from reductions_cli.model.classifiers import unpack


def train(rows, **keywords):
    return reductions_cli.train(rows, label="y", jobs=1, **keywords)


def files_of(model):
    return [unpack(each) for each in model.predictor().model.classifiers.values()]


def sample_of(yes, design=INDEPENDENT):
    examples = Subproblem(np.arange(len(yes)), yes, np.ones(len(yes)), 0)
    return SoftExamples(examples, None, design, False)


def one_hot(*columns):
    """The table of some categories, and each feature's category."""
    blocks = [column[:, None] == np.unique(column) for column in columns]
    names = [b"f|c%d=%d" % (c, n) for c, block in enumerate(blocks) for n in range(block.shape[1])]
    values = csr_matrix(np.hstack(blocks), dtype=np.float32)
    return values, find_categories(names, values)


def test_a_pair_of_large_categories_is_learnt_and_served_row_by_row():
    rng = np.random.default_rng(0)
    shops, goods = rng.integers(400, size=8000), rng.integers(10, size=8000)
    goods = (shops + goods % 2 * 3) % 10  # each shop has two kinds of goods
    chance = rng.choice([0.1, 0.9], size=(400, 10))[shops, goods]
    rows = pd.DataFrame({"shop": shops, "goods": goods}).map("n{}".format)
    rows["y"] = rng.random(8000) < chance
    train(rows[:7000], task="probability").save("m")
    model = reductions_cli.load("m")
    new = rows[7000:].drop(columns="y")
    predictions = model.predict(new)
    assert np.mean((predictions - chance[7000:]) ** 2) < 0.04  # either alone leaves 0.08
    assert model.predict_one(new.iloc[0].to_dict()) == pytest.approx(predictions[0])
    assert 0.1 < model.predict_one({"shop": "unseen", "goods": "n1"}) < 0.9


def test_no_pair_of_under_five_rows_is_stored():
    rng = np.random.default_rng(0)
    first, second = rng.integers(100, size=4000), rng.integers(10, size=4000)
    values, categories = one_hot(first, second)
    yes = rng.random((100, 10))[first, second] > 0.5
    stored = TargetStatistics(StatisticsFit(values, categories, sample_of(yes), 1).packed())
    rows_with = np.bincount(first * 10 + second)[first * 10 + second]
    pair_means = stored.of_rows(values)[:, 1]
    assert ((pair_means != 0) == (rows_with >= 5)).all()


def test_a_rows_statistics_come_from_other_groups():
    groups = np.repeat(np.arange(1, 101), 6)
    values, categories = one_hot(groups)
    sample = sample_of(groups % 2 == 0, SamplingDesign(groups=groups))
    assert not StatisticsFit(values, categories, sample, 1).of_rows(sample.training).any()


def test_a_rows_statistics_come_from_earlier_rows():
    codes = np.tile(np.arange(100), 8)
    values, categories = one_hot(codes)
    times = np.arange(800.0)
    sample = sample_of(times >= 400, SamplingDesign(times=times))
    means, counts = StatisticsFit(values, categories, sample, 1).of_rows(sample.training).T
    assert (counts <= times // 100).all()
    assert counts[-1] == 7
    assert (means[:500] <= 0).all()


def test_a_time_that_never_changes_leaves_the_statistics_as_they_are():
    codes = np.tile(np.arange(100), 8)
    values, categories = one_hot(codes)
    timed, plain = (
        StatisticsFit(values, categories, sample, 1).of_rows(sample.training)
        for design in (SamplingDesign(times=np.ones(800)), INDEPENDENT)
        for sample in [sample_of(codes % 2 == 0, design)]
    )
    assert plain.any() and (timed == plain).all()


def test_copies_of_one_row_do_not_make_its_pair_common():
    rng = np.random.default_rng(0)
    first, second = rng.integers(100, size=4000), rng.integers(10, size=4000)
    originals = np.repeat(np.arange(4000), 5)
    values, categories = one_hot(first[originals], second[originals])
    yes = rng.random((100, 10))[first, second] > 0.5
    sample = sample_of(yes[originals], SamplingDesign(duplicates=originals))
    stored = TargetStatistics(StatisticsFit(values, categories, sample, 1).packed())
    rows_with = np.bincount(first * 10 + second)[first * 10 + second]
    assert ((stored.of_rows(values)[::5, 1] != 0) == (rows_with >= 5)).all()


def test_damaged_statistics_are_refused():
    values, categories = one_hot(np.arange(400) % 100)
    packed = StatisticsFit(values, categories, sample_of(np.arange(400) < 150), 1).packed()
    header, _, arrays = packed.partition(b"\n")
    for damaged in (
        packed[:-3],
        header.replace(b"100", b"1e999") + b"\n" + arrays,
        header + b"\n" + np.array(-9, "<i2").tobytes() + arrays[2:],
    ):
        files = {"shares": b'{"trees": 1}', "trees": b"", "statistics": damaged}
        with pytest.raises(DataError, match=r"damaged \((?!its trees)"):
            DefaultLearner().load(files)


def test_one_classifier_is_not_validated_on_copies_of_its_training_rows():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.random((1200, 5)), columns=list("abcde"))
    chance = 0.15 + 0.7 * rows.a
    rows["y"] = rng.random(1200) < chance
    model = train(rows[:600], task="probability", stack="probe --grid 6", one_classifier=True)
    assert np.mean((model.predict(rows[600:]) - chance[600:]) ** 2) < chance.var() / 2


def smooth(seed, rows=500):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.random((rows, 5)), columns=list("abcde"))
    truth = 10 * np.sin(3 * table.a * table.b) + 8 * (table.c - 0.5) ** 2
    return table.assign(c=np.exp(8 * table.c), y=truth + 0.1 * rng.normal(size=rows))


def test_one_classifier_learns_though_a_rows_gradients_cancel_over_its_subproblems():
    sh(f"reductions train {SAMPLES}/dna.train.vw.gz --one-classifier -o m")
    assert sh_json(f"reductions eval m {SAMPLES}/dna.test.vw.gz --json")["loss"] < 0.06


def test_a_smooth_function_gets_a_process_that_halves_the_error():
    rows, new = smooth(0), smooth(1)
    train(rows, task="mean").save("m")
    model = reductions_cli.load("m")
    without = train(rows, task="mean", learner_args="kernel=0")
    assert model.evaluate(new)["rmse"] < 0.6 * without.evaluate(new)["rmse"]
    assert model.predict_one(new.iloc[0].to_dict()) == pytest.approx(model.predict(new)[0])


def test_a_process_has_no_knot_at_a_rows_value_and_is_refused_if_damaged():
    values = np.random.default_rng(0).normal(size=(120, 2)).astype(np.float32)
    fractions = 1 / (1 + np.exp(-values[:, 0]))
    weights = np.column_stack([1 - fractions, fractions]).ravel()
    examples = Subproblem(np.repeat(np.arange(120), 2), np.tile([False, True], 120), weights, 0)
    sample = SoftExamples(examples, None, INDEPENDENT, False)
    packed = ProcessFit(values, sample, Clock("", Call("", threading.Event()))).packed(
        sample.training
    )
    assert not np.isin(np.frombuffer(packed, "<f4"), values).any()
    for damaged in (b"", packed[:8], packed[:-4], b"\xff" * len(packed)):
        with pytest.raises(ValueError, match=r"weights|values"):
            GaussianProcess(damaged)


def test_a_lone_value_cannot_be_worked_out_from_a_knot():
    def knots(lone):
        return _knots(np.append(np.zeros(239), lone)[:, None])

    assert knots(12.3).any() and (knots(12.3) == knots(12.4)).all()


@pytest.mark.parametrize(
    ("copies_of_no", "copies_of_yes", "share"),
    [([3, 3], [3, 3], 0), ([1, 1], [9, 9], 0), ([1, 3], [1, 3], 0.5)],
)
def test_only_rows_that_recur_unevenly_are_expected_again(copies_of_no, copies_of_yes, share):
    sets = np.repeat(np.arange(100), np.repeat([*copies_of_no, *copies_of_yes], 25))
    examples = Subproblem(np.arange(len(sets)), sets >= 50, np.ones(len(sets)), 0)
    sample = SoftExamples(examples, Repeats(sets, np.full(len(sets), 99.0)), INDEPENDENT, False)
    assert (len(sample), sample.recurring_share) == (100, share)


def test_a_weak_signal_gets_small_trees():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(3000, 8)), columns=list("abcdefgh"))
    rows["y"] = rng.random(3000) < 0.05 + 0.08 * (rows.a > 0.5)
    (files,) = files_of(train(rows, task="probability", learner="default:trees"))
    assert max(map(int, re.findall(rb"num_leaves=(\d+)", files["trees"]))) <= 4
