"""Reasons explain the score that is shown, against rows as common as training's."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from shell import sh

import reductions_cli
from reductions_cli.data.matrix import Matrix
from reductions_cli.prediction.feature_groups import feature_groups
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.typical_rows import typical_rows


def normal(rng, *names):
    return pd.DataFrame(rng.normal(size=(3000, len(names))).round(3), columns=list(names))


def listed(flags):
    """Return the list, having checked that JSON gives the same reasons."""
    command = f"predict m t.csv --reasons 2 {flags}"
    rows = pd.read_csv(io.StringIO(sh(command).out))
    objects = map(json.loads, sh(f"{command} --json").out.splitlines())
    assert [each["reason_1"] or "" for each in objects] == list(rows.reason_1.fillna(""))
    return rows


@pytest.mark.parametrize("flags", ["", "--task probability", "--coverage 0.9"])
def test_a_list_is_explained_by_what_ranks_it(flags):
    rows = normal(rng := np.random.default_rng(0), "debt", "age")
    rows["y"] = np.where(rows.debt + 0.2 * rows.age + rng.logistic(size=3000) > 4, "yes", "no")
    rows.to_csv("t.csv", index=False)
    sh(f"reductions train t.csv --label y --learner default:linear {flags} -o m")
    for by in ("", "--by no"):
        assert set(listed(f"--top 10 {by}").reason_1) == {"debt"}


def test_a_list_by_a_class_is_explained_by_that_class():
    rows = normal(rng := np.random.default_rng(0), "complaints", "usage")
    gains = np.column_stack([np.full(3000, 3), rows.complaints, 2 * rows.usage])
    rows["y"] = np.array(["stay", "churn", "buy"])[(gains + rng.gumbel(size=gains.shape)).argmax(1)]
    rows.to_csv("t.csv", index=False)
    sh("reductions train t.csv --label y --learner default:linear -o m")
    assert set(listed("--top 10 --by churn").reason_1) == {"complaints"}
    assert set(listed("--top 10 --by buy").reason_1) == {"usage"}


def test_an_experiment_is_explained_by_the_uplift_of_the_arm():
    rows = normal(rng := np.random.default_rng(0), "wealth", "reads", "talks")
    rows["arm"] = rng.choice(["none", "mail", "call"], 3000)
    effect = (rows.arm == "mail") * rows.reads + (rows.arm == "call") * 3 * rows.talks
    rows.assign(y=3 * rows.wealth + effect + rng.normal(size=3000)).to_csv("t.csv", index=False)
    experiment = "--treatment arm --control none --outcome y"
    sh(f"reductions train t.csv {experiment} --learner default:linear -o m")
    assert set(listed("--top 20 --by mail").reason_1) == {"reads"}
    assert set(listed("--top 20").reason_1) == {"talks"}
    mailed = listed("--join").query("prediction == 'mail' and reads > 1")
    assert set(mailed.reason_1) == {"reads"}


def test_only_the_final_list_is_explained_and_no_row_is_asked_about_twice(monkeypatch):
    rows = pd.DataFrame(np.random.default_rng(0).integers(2, size=(40_000, 3)), columns=[*"abc"])
    rows.assign(y=rows.a & rows.b).to_csv("t.csv", index=False)
    sh("reductions train t.csv --label y --learner default:linear -o m")
    asked, predict = [], Predictor.predict
    monkeypatch.setattr(
        Predictor, "predict", lambda self, rows: asked.append(len(rows)) or predict(self, rows)
    )
    assert set(listed("--top 500").reason_1) <= {"a", "b"}
    assert len(asked) == 2 and max(asked) <= 8


def test_the_baseline_has_trainings_frequencies():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "status": rng.choice(["ok", "late", "fraud", ""], 4000, p=[0.61, 0.25, 0.015, 0.125]),
            "member": (rng.random(4000) < 0.75).astype(int),
            "score": np.where(rng.random(4000) < 0.25, np.nan, rng.random(4000)),
            "tags": [["new"] * (at % 2) + ["vip"] * (at % 4 == 0) + ["all"] for at in range(4000)],
            "y": rng.random(4000) < 0.5,
        }
    )
    predictor = reductions_cli.train(rows, label="y", learner="default:linear").predictor()
    groups, names = feature_groups(predictor.model, Matrix.empty(0))[1], predictor.input_names
    means = dict(
        zip(names, typical_rows(predictor, groups, 8).dense(len(names)).mean(0), strict=True)
    )
    expected = {"status=ok": 0.625, "status=late": 0.25, "status=fraud": 0, "status=missing": 0.125}
    expected |= {"member": 0.75, "score=missing": 0.25, "tags=new": 0.5, "tags=vip": 0.25}
    assert {name: means[f"f|{name}".encode()] for name in expected} == expected


@pytest.mark.slow
def test_a_common_value_is_not_the_reason_for_an_unusual_amount():
    rows = normal(rng := np.random.default_rng(0), "income")
    rows["status"] = rng.choice(["ok", "court", "debt", "fraud"], 3000, p=[0.94, 0.02, 0.02, 0.02])
    rows["y"] = 40 * (rows.status != "ok") - 4 * rows.income + rng.normal(size=3000)
    model = reductions_cli.train(rows, label="y", task="mean")
    new = pd.DataFrame({"income": [-2.5, 0], "status": ["ok", "fraud"]})
    assert [each[0] for each in model.reasons(new, 1)] == ["income", "status"]


def test_the_baseline_of_vw_lines_has_trainings_frequencies():
    rng = np.random.default_rng(0)
    with open("t.vw", "w") as file:
        for status in rng.choice(["ok", "fraud"], 1000, p=[0.94, 0.06]):
            age, debt = rng.normal([50, 0], 1)
            y = 20 * (status != "ok") + 2 * age + 4 * debt
            print(f"{y:.2f} |f status={status} age:{age:.2f} debt:{debt:.2f}", file=file)
    sh("reductions train t.vw --task mean -o m")
    new = "|f status=ok age:50 debt:2\n|f status=fraud age:50 debt:0.1\n"
    lines = sh("predict m --json --reasons 1", stdin=new).out.splitlines()
    assert [json.loads(line)["reason_1"] for line in lines] == ["debt", "status=fraud"]
