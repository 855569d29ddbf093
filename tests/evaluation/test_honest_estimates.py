"""Estimates that must not mislead: on ties, tiny propensities, rare events and skewed amounts."""

import numpy as np
import pytest
from fitting import write
from known import task
from shell import sh, sh_json

from reductions_cli.data.labels import Labels
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.metrics import evaluate
from reductions_cli.reductions.problems import Problem

LOG = "--label act --cost cost --propensity p"


@pytest.mark.parametrize(
    "tie", ["1:0.3 2:0.30000000000000004", "1:0.3 2:0.30000001192", "1:0 2:5.55e-17"]
)
def test_rounding_error_is_a_tie_and_sets_no_cost_cap(tie):
    write("t.vw", ["1:10 2:0 |f a", "1:0 2:10 |f b", f"{tie} |f tie"] * 100)
    assert "extreme" not in sh("reductions train t.vw -o m").err
    assert sh_json("reductions eval m t.vw --json")["loss"] < 0.11


def write_log(name, rows, seed, first=()):
    rng = np.random.default_rng(seed)
    x, acts = rng.normal(size=rows), rng.integers(2, size=rows)
    costs = rng.random(rows) < np.where(acts == (x > 0), 0.2, 0.8)
    lines = (f"{a:.3f},{b},{c:d},0.5" for a, b, c in zip(x, acts, costs.tolist(), strict=True))
    write(name, ["x,act,cost,p", *first, *lines])


@pytest.mark.slow
@pytest.mark.parametrize("stack", ["doubly-robust", "offset-tree"])
def test_tiny_propensities_are_clipped_in_training_and_named_in_evaluation(stack):
    write_log("log.csv", 2000, 0, ["1,0,0,1e-5", "-1,1,0,1e-5", "0.5,1,0,1.0000001"])
    write_log("new.csv", 2000, 1)
    assert "2 propensities" in sh(f"reductions train log.csv {LOG} --stack {stack} -o m").err
    assert sh_json("reductions eval m new.csv --json")["loss"] < 0.27
    assert "lines 2, 3 have propensities down to 1e-05" in sh("reductions eval m log.csv").err


def test_an_interval_on_rare_clicks_covers_their_rate():
    rng, covered, seen = np.random.default_rng(0), [], set()
    for _ in range(200):
        log = [rng.integers(20, size=4000), -1.0 * (rng.random(4000) < 0.004), np.full(4000, 0.05)]
        bandit, labels = (
            task(Problem.BANDIT, list(map(str, range(20)))),
            Labels.of(np.transpose(log)),
        )
        found = evaluate(LabelledPredictions(bandit, labels, np.full(4000, 7)))
        low, high = found.off_policy.gain_over_log.interval
        covered.append(
            found.loss_interval[0] <= -0.004 <= found.loss_interval[1] and low < 0 < high
        )
        seen.add(found.off_policy.rare_events)
    assert np.mean(covered) >= 0.95
    assert {0, 1} <= seen


def test_no_mistake_among_few_examples_is_not_certainty():
    labels = Labels.of(np.array([[0, 5.0], [5, 0]] * 20))
    found = evaluate(LabelledPredictions(task(Problem.COST, "ab"), labels, np.array([0, 1] * 20)))
    assert found.loss_interval == (0, pytest.approx(5 * 1.96**2 / 40, rel=1e-3))
    assert all(each.loss.interval[1] > 0 for each in found.by_class)


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["default", "liblinear"])
def test_a_quantile_of_skewed_amounts_covers_the_small_ones_too(learner):
    rng = np.random.default_rng(0)
    for name, x in (("a.vw", rng.normal(0, 2, 1500)), ("b.vw", rng.normal(-1.5, 1, 2000))):
        write(name, (f"{np.exp(each + rng.normal()):.5f} |f x:{each:.3f}" for each in x))
    sh(f"reductions train a.vw --quantile 0.9 --learner {learner} -o m")
    assert 0.86 < sh_json("reductions eval m b.vw --json")["coverage"]["below"]["value"] < 0.94


def test_too_few_rows_for_a_quantile_get_a_warning():
    write("t.vw", (f"{at} |f x:{at}" for at in range(18)))
    assert "Give 100 or more" in sh("reductions train t.vw --quantile 0.05,0.95 -o m").err


def test_lists_with_nothing_relevant_are_counted_apart():
    write("t.vw", ["0 qid:1 |f a", "0 qid:1 |f a", "1 qid:2 |f a", "0 qid:2 |f a"])
    write("answers", [1, 2, 1, 2])
    found = sh_json("reductions eval --predictions answers t.vw --task ranking --json")
    assert found["lists_with_nothing_relevant"] == 1
    assert found["ndcg_of_the_rest"] == pytest.approx(1 / np.log2(3))


def test_the_auc_of_the_probability_and_of_the_expected_gain_have_their_own_names():
    rng = np.random.default_rng(0)
    x, bills = rng.normal(size=600), rng.lognormal(3, 2, 600)
    rows = (
        f"{a:.3f},{b:.2f},{int(a + 0.3 * rng.normal() > 0)}" for a, b in zip(x, bills, strict=True)
    )
    write("t.csv", ["x,bill,y", *rows])
    train = "reductions train t.csv --label y --amount bill --action-cost 1 --task probability"
    found = sh_json(f"{train} -o m && reductions eval m t.csv --json")
    assert found["auc"] > 0.95 > found["expected_gain_auc"]


def test_label_definitions_are_refused():
    write("t.vw", ["label:1 |l cheap", "label:2 |l dear", "", *["1:0 |f a", "2:1 |f b", ""] * 3])
    assert "t.vw:1: " in (said := sh("reductions train t.vw -o m", status=1).err)
    assert "label definitions" in said
