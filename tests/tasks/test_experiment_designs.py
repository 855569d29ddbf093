"""An experiment's effects are right, or are refused, however its arms were given out."""

import numpy as np
import pandas as pd
import pytest
from shell import sh, sh_json

import reductions_cli

ROLES = "--treatment arm --control none --outcome spend"
LINEAR = "--learner default:linear"


def write_trial(name, seed=0, members=0.5, guests=0.5, usual=10, rows=3000):
    """Members spend 6 more than guests, and the offer lowers everyone's spending by 1."""
    rng = np.random.default_rng(seed)
    is_member = rng.random(rows) < 0.5
    chance = np.where(is_member, members, guests)
    is_treated = rng.random(rows) < chance
    table = pd.DataFrame(
        {
            "kind": np.where(is_member, "member", "guest"),
            "x": rng.normal(size=rows).round(3),
            "arm": np.where(is_treated, "offer", "none"),
            "spend": (usual + 6 * is_member - is_treated + rng.normal(size=rows)).round(2),
        }
    )
    table.to_csv(name, index=False)
    return table, chance


def effect(files):
    arms = sh_json(f"reductions eval m {files} --json")["arms"]
    return next(arm["effect"]["value"] for arm in arms if arm["name"] == "offer")


@pytest.mark.parametrize("flags", ["", "--stack doubly-robust", "--learner liblinear"])
def test_each_file_has_its_own_shares_of_the_arms(flags):
    write_trial("first.csv", 0, 0.1, 0.1, usual=10)
    write_trial("second.csv", 1, 0.5, 0.5, usual=15)
    sh(f"reductions train first.csv second.csv {ROLES} {flags} -o m")
    assert effect("first.csv second.csv") == pytest.approx(-1, abs=0.3)
    assert sh("predict m first.csv").out.split().count("offer") < 0.2 * 3000


def test_a_file_for_each_arm_is_one_trial_and_a_file_that_lacks_an_arm_is_refused():
    table, _ = write_trial("whole.csv")
    for arm, rows in table.groupby("arm"):
        rows.to_csv(f"{arm}.csv", index=False)
    sh(f"reductions train none.csv offer.csv {ROLES} {LINEAR} -o m")
    assert effect("none.csv offer.csv") == pytest.approx(effect("whole.csv"))
    write_trial("before.csv", 1, 0, 0, usual=5)
    refusal = sh(f"reductions train whole.csv before.csv {ROLES} -o m", status=1).err
    assert 'before.csv: there are no rows of the arm "offer"' in refusal


@pytest.mark.slow
def test_a_model_that_estimated_propensities_does_so_in_eval():
    write_trial("train.csv", 0, 0.85, 0.15)
    write_trial("test.csv", 1, 0.85, 0.15)
    sh(f"reductions train train.csv {ROLES} {LINEAR} --estimate-propensities -o m")
    assert effect("test.csv") == pytest.approx(-1, abs=0.4)


@pytest.mark.slow
def test_eval_refuses_a_confounded_file_until_it_may_estimate_propensities():
    write_trial("random.csv")
    write_trial("confounded.csv", 1, 0.85, 0.15)
    sh(f"reductions train random.csv {ROLES} {LINEAR} -o m")
    assert 'differ in column "kind"' in sh("reductions eval m confounded.csv", status=1).err
    assert effect("confounded.csv --estimate-propensities") == pytest.approx(-1, abs=0.4)


def test_a_column_of_propensities_must_be_of_each_rows_own_arm_and_must_come_to_eval():
    table, chance = write_trial("lacking.csv", 0, 0.85, 0.15)
    train = f"reductions train trial.csv {ROLES} {LINEAR} --propensity p -o m"
    table.assign(p=chance).to_csv("trial.csv", index=False)
    assert "probability of each row's own arm" in sh(train, status=1).err
    own = np.where(table.arm == "offer", chance, 1 - chance).round(2)
    table.assign(p=own).to_csv("trial.csv", index=False)
    sh(train)
    assert effect("trial.csv") == pytest.approx(-1, abs=0.3)
    assert 'there is no column "p"' in sh("reductions eval m lacking.csv", status=1).err


def test_an_arm_that_is_one_group_is_refused():
    table, _ = write_trial("trial.csv")
    table.assign(shop=np.where(table.arm == "offer", 0, 1 + table.index % 9)).to_csv(
        "trial.csv", index=False
    )
    refusal = sh(f"reductions train trial.csv {ROLES} --group shop -o m", status=1).err
    assert 'one group of "shop"' in refusal


def test_one_segments_large_orders_do_not_reverse_anothers_effect():
    rng = np.random.default_rng(0)
    rows = 40_000
    is_treated = rng.random(rows) < 0.5
    is_vip = rng.random(rows) < 0.3
    small_order = rng.random(rows) < 0.3 - 0.1 * is_treated
    large_order = is_vip & is_treated & (rng.random(rows) < 0.01)
    table = pd.DataFrame(
        {
            "kind": np.where(is_vip, "vip", "ordinary"),
            "noise": rng.normal(size=rows).round(2),
            "arm": np.where(is_treated, "offer", "none"),
            "spend": 10.0 * small_order + 1000.0 * large_order,
        }
    )
    model = reductions_cli.train(table, treatment="arm", control="none", outcome="spend")
    assert (model.predict(table[~is_vip]) == "offer").mean() < 0.05
