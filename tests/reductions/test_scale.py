"""Neither the size of the numbers nor a few extreme ones may spoil a model."""

import re
from pathlib import Path

import numpy as np
import pytest
from fitting import Fitted, cost_rows, rows, write
from known import decide, task
from shell import sh, sh_json

from reductions_cli.errors import UsageError
from reductions_cli.reductions.cost_cap import excess
from reductions_cli.reductions.problems import Problem

LEARNERS = ["default", "liblinear"]
CAPPED = "they are capped at"


def halves(seed, height=300):
    """Training points, test points, and the labels of each: a line parts the classes."""
    points = np.random.default_rng(seed).uniform(size=(2, height, 2)).round(3)
    return *points, *(points @ [3, 1] > 2).astype(int)


def distances(seed, height=400):
    """Costs, and their points: each of three choices costs the distance to its depot."""
    points = np.random.default_rng(seed).uniform(0, 4, (height, 2)).round(3)
    return np.linalg.norm(points[:, None] - [[0, 0], [4, 0], [2, 4]], axis=2).round(3), points


@pytest.mark.parametrize("learner", LEARNERS)
def test_shifting_or_rescaling_a_feature_changes_next_to_no_answer(learner):
    train, test, labels, later = halves(0)
    plain = Fitted(rows(labels, train), learner).on(rows(later, test)).predictions
    assert np.mean(plain != later) < 0.05
    for scale, shift in [(1e-12, 0), (1e12, 0), (1, 1e9), (-1000, -1e12), (1e-3, 2e4)]:
        moved = [(points * [scale, 1] + [shift, 0]) for points in (train, test)]
        answers = Fitted(rows(labels, moved[0]), learner).on(rows(later, moved[1])).predictions
        assert np.mean(answers != plain) < 0.02, (scale, shift)


@pytest.mark.parametrize("learner", [*LEARNERS, "xgboost"])
def test_one_wild_cell_does_not_erase_its_feature(learner):
    for seed, wild in enumerate([1e12] if learner == "xgboost" else [1e12, -1e6, 1e30, 500]):
        train, test, labels, later = halves(seed)
        train[seed, 0] = wild
        assert Fitted(rows(labels, train), learner).loss(rows(later, test)) < 0.07, wild


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_common_sentinel_does_not_erase_its_feature(learner):
    for seed, (sentinel, share) in enumerate([(-999, 0.05), (99999999, 0.05), (-999, 0.3)]):
        train, test, labels, later = halves(seed)
        train[: int(share * len(train)), 0] = sentinel
        loss = Fitted(rows(labels, train), learner).loss(rows(later, test))
        # One line must fit the sentinel's rows too, so it bends. With no feature it errs by 0.42.
        assert loss < (0.07 if learner == "default" else 0.07 + share), (sentinel, share)


@pytest.mark.parametrize("learner", ["lightgbm", *LEARNERS])
def test_large_values_that_differ_by_one_stay_apart(learner):
    lines = ["1 |f day:20240315", "-1 |f day:20240316"] * 50
    assert Fitted(lines, learner).loss(lines) == 0


def test_ties_are_judged_among_the_best_and_not_by_a_huge_rival():
    keys = np.arange(200, dtype=np.uint64)

    def chosen(*costs):
        return set(decide(task(Problem.COST), np.tile(costs, (len(keys), 1)), keys).tolist())

    assert chosen(0.5, 0.4, 0.6, 1e15) == {1}
    assert chosen(1e9 + 1, 1e9, 1e9 + 2) == {1}
    assert chosen(2e-20, 1e-20, 3e-20) == {1}
    assert chosen(0.1 + 0.2, 0.3, 0.6, 1e15) == {0, 1}


def test_a_huge_cost_in_a_matrix_leaves_the_other_choices_apart():
    costs, points = distances(0)
    fitted = Fitted(lines := rows(costs.argmin(axis=1), points), "default:linear")
    Path("costs.csv").write_text("true,0,1,2,never\n0,0,1,1,1e9\n1,1,0,1,1e9\n2,1,1,0,1e9\n")
    report = sh_json("reductions eval fitted.model train.vw --cost-matrix costs.csv --json")
    assert report["loss"] == pytest.approx(fitted.loss(lines))


@pytest.mark.slow
@pytest.mark.parametrize("learner", LEARNERS)
def test_an_amount_added_to_a_rows_costs_does_not_hide_their_differences(learner):
    for seed, size in enumerate([10, 1e3, -1e9]):
        costs, points = distances(seed)
        shared = size * np.random.default_rng(seed + 10).uniform(size=(len(costs), 1))
        fitted = Fitted(cost_rows(costs + shared, points), learner)
        judged = fitted.on(cost_rows(*(later := distances(99))))
        assert (judged.losses() - later[0].min(axis=1)).mean() < 0.06, (size, fitted.stack)


@pytest.mark.slow
def test_relative_costs_are_added_up_again_in_the_scores():
    costs, points = distances(0)
    costs += 100 * points[:, :1]
    fitted = Fitted(lines := cost_rows(costs, points))
    assert fitted.stack == "oaa --relative"
    assert np.abs(fitted.scores(lines) - costs).mean() < 10


def test_plain_oaa_names_the_remedy_for_a_shared_amount():
    costs, points = distances(0, 50)
    write("train.vw", cost_rows(costs + 100 * points[:, :1], points))
    assert "oaa --relative" in sh("reduce oaa train.vw").err


@pytest.mark.parametrize(
    "lines", [["a |f x", "b |f y", "c |f z"], ["a:1 b:0 |f x", "a:1 c:0 |f y"]]
)
def test_relative_costs_need_every_cost(lines):
    with pytest.raises(UsageError, match="every class's cost"):
        Fitted(lines, stack="oaa --relative")


def with_blocked_choices(seed):
    costs, points = distances(seed, 1000)
    blocked = np.arange(len(costs)) % 25 == 0
    costs[blocked, 0] = 1e6
    return costs, np.column_stack([points, blocked])


@pytest.mark.slow
def test_a_few_huge_costs_do_not_flatten_the_rest(capsys):
    fitted = Fitted(cost_rows(*with_blocked_choices(0)))
    assert CAPPED in capsys.readouterr().err
    costs, points = with_blocked_choices(1)
    assert fitted.loss(cost_rows(costs, points)) - costs.min(axis=1).mean() < 0.08


@pytest.mark.parametrize(
    ("learner", "once_in"), [("default", 20), ("default", 100), ("default", 400), ("liblinear", 50)]
)
def test_a_rare_catastrophe_that_no_feature_predicts_is_still_avoided(learner, once_in):
    points = np.random.default_rng(0).normal(size=(1000, 2)).round(2)
    costs = np.tile([0.0, 1], (len(points), 1))
    costs[::once_in, 0] = 1e6
    fitted = Fitted(cost_rows(costs, points), learner)
    assert fitted.on(cost_rows(costs, points[::-1] + 0.005)).predictions.mean() > 0.98


@pytest.mark.parametrize("wild", [1, 2])
def test_one_or_two_wild_costs_do_not_enlarge_the_cap_or_spoil_a_linear_model(wild, capsys):
    costs, points = distances(0, 1000)
    later = cost_rows(*distances(1, 1000))
    clean = Fitted(cost_rows(costs, points), "default:linear").loss(later)
    usual = excess(costs)[excess(costs) > 0].mean()
    costs[:wild, 0] = 1e9
    fitted = Fitted(cost_rows(costs, points), "default:linear")
    cap = float(re.search(r"capped at (\S+) above", capsys.readouterr().err)[1])
    assert cap == pytest.approx(usual * np.sqrt(len(costs)), rel=0.05)
    assert fitted.loss(later) < 1.05 * clean


def test_the_cost_cap_can_be_set_or_lifted(capsys):
    lines = ["a:5 b:6 |f x", "a:6 b:5 |f y"] * 20 + ["a:1000005 b:5 |f z"]

    def largest(**how):
        return Fitted(lines, "default:linear", **how).scores(lines[-1:]).max()

    assert 15 < largest(stack="oaa") < 5 + 30  # the least cost, and the least cap
    assert CAPPED in capsys.readouterr().err
    assert largest(stack="oaa --cost-cap 3") <= 8
    assert largest(stack="oaa", cost_cap=np.inf) > 1e4
    assert CAPPED not in capsys.readouterr().err


@pytest.mark.slow
def test_a_cost_cap_gives_the_same_model_in_a_pipe():
    write("train.vw", cost_rows(*distances(0, 60)))
    sh("reduce oaa --cost-cap 1 train.vw | reductions train -o piped")
    sh("reductions train train.vw --stack oaa --cost-cap 1 -o stacked")
    assert Path("piped").read_bytes() == Path("stacked").read_bytes()
    assert "--cost-cap" in sh("reduce oaa --cost-cap 0 train.vw", status=2).err


def test_ordinary_costs_are_not_capped(capsys):
    rng = np.random.default_rng(0)
    Fitted(cost_rows(rng.lognormal(0, 1.5, (500, 3)), np.ones((500, 1))), "default:linear")
    assert "--cost-cap" not in capsys.readouterr().err


def amounts(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(size=(1000, 1)).round(4)
    return (20 + 100 * points[:, 0] + rng.normal(0, 5, len(points))).round(2), points


@pytest.mark.slow
@pytest.mark.parametrize("strays", [[], ["1e6 |f x0:0.5"]], ids=["clean", "outlier"])
def test_a_high_quantile_covers_its_share_and_ignores_an_outlier(strays):
    fitted = Fitted(rows(*amounts(0)) + strays, stack="quanting --quantile 0.99")
    later, points = amounts(1)
    judged = fitted.on(rows(later, points))
    assert np.mean(later <= judged.predictions) > 0.97
    assert judged.losses().mean() < 0.2  # the true quantile has 0.13, and the best constant 0.55
