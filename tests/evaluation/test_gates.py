"""`--fail-on`, and the kinds of warning that it looks for."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from shell import sh, sh_json

import reductions_cli

TRAIN = "reductions train --label y --learner default:linear"


def write(path, seed, rows=600, flip=False, scale=1, **more):
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, rows)).round(3)
    y = (x + 0.4 * noise > 0) != flip
    pd.DataFrame({"x": x, "z": z * scale, "y": y.astype(int), **more}).to_csv(path, index=False)


@pytest.fixture(autouse=True)
def files():
    write("train.csv", 0)
    write("test.csv", 1)
    write("flipped.csv", 2, flip=True)
    write("drifted.csv", 3, scale=1000)


def kinds(report):
    return {(each["kind"], each.get("column")) for each in report["warnings"]}


@pytest.mark.parametrize("learner", ["default:linear", "liblinear"])
def test_a_worse_model_fails_only_the_gate_that_asks_and_the_report_is_still_printed(learner):
    sh(f"{TRAIN} train.csv -o good; {TRAIN} flipped.csv --learner {learner} -o bad")
    for baseline in ("", "--against good"):
        usual = sh(f"reductions eval bad test.csv {baseline}")
        gated = sh(f"reductions eval bad test.csv {baseline} --fail-on drift,worse", status=3)
        assert gated.out == usual.out
        (line,) = gated.err.removeprefix(usual.err).splitlines()
        assert "the gate failed on worse" in line and "drift" not in line
    sh("reductions eval bad test.csv --fail-on drift --fail-on promise")
    sh("reductions eval bad test.csv --against bad --fail-on worse")
    sh("predict bad test.csv > p")
    sh("reductions eval --predictions p test.csv --label y --fail-on worse", status=3)
    good = sh_json("reductions eval good test.csv --against bad --fail-on worse,drift --json")
    assert good["warnings"] == []


def test_drift_fails_eval_and_predict_and_names_its_column():
    sh(f"{TRAIN} train.csv -o m")
    done = sh("reductions eval m drifted.csv --fail-on drift --json -q", status=3)
    assert kinds(json.loads(done.out)) == {("drift", "z")}
    assert done.err.splitlines()[-1].endswith('in "z").')
    assert len(sh("predict m drifted.csv --fail-on drift", status=3).out.split()) == 600
    sh("predict m drifted.csv --top 2 --fail-on drift", status=3)
    sh("predict m --line-buffered --fail-on drift", stdin="x,z\n0,1e9\n", status=3)
    sh("predict m test.csv --fail-on drift")
    assert "takes only drift" in sh("predict m test.csv --fail-on worse", status=2).err


def test_a_reader_that_stops_early_does_not_open_the_gate():
    sh(f"{TRAIN} train.csv -o m")
    write("long.csv", 4, rows=60_000, scale=1000)
    sh("predict m long.csv --join --fail-on drift | true", status=3, processes=True)


def test_drift_from_the_old_models_data_does_not_hold_back_its_successor():
    write("recent.csv", 4, scale=1000)
    sh(f"{TRAIN} train.csv -o old; {TRAIN} recent.csv -o new")
    found = sh_json("reductions eval new drifted.csv --against old --fail-on drift --json")
    assert kinds(found) == {("other-model", "z")}
    sh("reductions eval old drifted.csv --against old --fail-on drift", status=3)


@pytest.mark.parametrize("guarantee", ["--coverage 0.9", "--max-error 0.15"])
def test_a_broken_guarantee_fails_the_gate(guarantee):
    write("train.csv", 0, rows=2000)
    sh(f"{TRAIN} train.csv {guarantee} -o m")
    sh("reductions eval m test.csv --fail-on promise")
    found = sh_json("reductions eval m flipped.csv --fail-on promise --json", status=3)
    assert ("promise", None) in kinds(found)


def test_a_file_that_gives_no_intervals_cannot_slip_through():
    write("train.csv", 0, rows=2000, shop=np.arange(2000) // 2)
    sh(f"{TRAIN} train.csv --group shop --coverage 0.9 -o m")
    found = sh_json("reductions eval m flipped.csv --fail-on worse,promise --json", status=3)
    assert kinds(found) == {("no-intervals", "shop"), ("worse", None), ("promise", None)}


def test_python_lists_the_same_warnings_on_every_thread_and_can_raise():
    sh(f"{TRAIN} train.csv -o m")
    model = reductions_cli.load("m")
    expected = sh_json("reductions eval m drifted.csv --json")["warnings"]
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(model.evaluate, ["drifted.csv"] * 4))
    assert expected and all(report["warnings"] == expected for report in reports)
    assert ("training-rows", None) in kinds(model.evaluate("train.csv", fail_on=["drift"]))
    for method in (model.evaluate, model.predict, model.predict_table):
        with pytest.raises(reductions_cli.ReductionsError, match="failed on drift"):
            method("drifted.csv", fail_on="drift")
