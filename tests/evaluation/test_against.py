"""`--against` scores both models with the same labels, weights and costs."""

import numpy as np
import pandas as pd
import pytest
from fitting import write
from shell import sh, sh_json

import reductions_cli


def write_customers(name, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=1000).round(3)
    buys = np.where(x + rng.normal(size=1000) > 1, "yes", "no")
    table = pd.DataFrame({"x": x, "w": rng.integers(1, 20, 1000), "y": buys})
    table.to_csv(name, index=False)
    return table


@pytest.mark.parametrize(
    "theirs", ["--ignore w", "--ignore w --balanced", "--ignore w --positive no"]
)
def test_the_other_model_is_scored_with_this_models_weights(theirs):
    write_customers("train.csv", 0)
    test = write_customers("test.csv", 1)
    train = "reductions train train.csv --label y --learner default:linear"
    sh(f"{train} --weight w -o ours && {train} {theirs} -o theirs")
    report = sh_json("reductions eval ours test.csv --against theirs --json")
    loss = (test.w * (reductions_cli.load("theirs").predict("test.csv") != test.y)).mean()
    assert report["against"]["loss"] == pytest.approx(loss)
    assert report["against"]["gain"]["value"] == pytest.approx(loss - report["loss"])


def test_the_other_model_is_scored_with_this_models_costs():
    write_customers("train.csv", 0)
    test = write_customers("test.csv", 1)
    write("dear.csv", ["truth,no,yes", "no,0,1", "yes,9,0"])
    write("cheap.csv", ["truth,no,yes", "no,0,0.01", "yes,0.01,0"])
    train = "reductions train train.csv --label y --ignore w --learner default:linear"
    sh(f"{train} --cost-matrix dear.csv -o ours && {train} --cost-matrix cheap.csv -o theirs")
    is_wrong = reductions_cli.load("theirs").predict("test.csv") != test.y
    loss = (is_wrong * np.where(test.y == "yes", 9, 1)).mean()
    report = sh_json("reductions eval ours test.csv --against theirs --json")
    assert report["against"]["loss"] == pytest.approx(loss)


def test_models_of_different_columns_are_not_compared():
    write_customers("train.csv", 0)
    train = "reductions train train.csv --learner default:linear"
    sh(f"{train} --label y -o ours && {train} --label w -o theirs")
    refusal = sh("reductions eval ours train.csv --against theirs", status=2).err
    assert "predict different columns" in refusal
