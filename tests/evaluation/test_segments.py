"""`eval --by`: each segment has the figures that it would have as a file of its own."""

import json

import numpy as np
import pandas as pd
import pytest
from shell import sh, sh_json

import reductions_cli

LINEAR = "default:linear"


def table(seed, rows=600):
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, rows)).round(3)
    shop = np.arange(rows) // 5
    arm = rng.choice(["none", "offer"], rows)
    return pd.DataFrame(
        {
            "region": np.array(["10", "9", "far north"])[shop % 3],
            "shop": shop,
            "x": x,
            "z": z,
            "w": rng.uniform(0.5, 3, rows).round(2),
            "y": (x + z + noise > 0).astype(int),
            "arm": arm,
            "spend": (noise + 2 * x * (arm == "offer")).round(3),
        }
    )


PROBLEMS = {
    "groups": {"label": "y", "group": "shop"},
    "weights": {"label": "y", "weight": "w", "learner": "liblinear"},
    "duplicates": {"label": "spend", "task": "mean"},
    "lists": {"label": "y", "task": "ranking", "group": "shop"},
    "log": {"label": "arm", "reward": "spend", "propensity": 0.5, "weight": "w"},
    "experiment": {"treatment": "arm", "outcome": "spend", "control": "none"},
}


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_segment_is_evaluated_as_its_rows_alone_would_be(problem):
    about = {"learner": LINEAR} | PROBLEMS[problem]
    columns = ["x", "z", *(name for name in about.values() if name in table(0, 5))]
    model = reductions_cli.train(table(0)[columns], **about)
    other = reductions_cli.train(table(0)[columns], ignore="x", **about)
    test = table(1, 300)[["region", *columns]]
    if problem == "duplicates":
        test = pd.concat([test, test[:100], test[:100]])
    report = model.evaluate(test, by="region", against=other)
    assert not [each for each in report["warnings"] if "region" in each["message"]]
    assert [each["value"] for each in report["segments"]] == ["9", "10", "far north"]
    for segment in report["segments"]:
        alone = model.evaluate(test[test.region == segment["value"]], against=other)
        for key in ("examples", "loss", "loss_interval", "constant_loss"):
            assert segment[key] == pytest.approx(alone[key])
        for key in ("value", "interval"):
            assert segment["gain_over_other"][key] == pytest.approx(alone["against"]["gain"][key])


@pytest.mark.parametrize("guarantee", ["--coverage 0.9", "--max-error 0.1"])
def test_a_guarantee_that_holds_on_average_shows_its_bad_segment(guarantee):
    for name, rows in (("train.csv", table(0, 4000)), ("test.csv", table(1, 1500))):
        is_rare = rows.index % 25 == 0
        rows = rows.assign(y=(rows.x > 0) != is_rare, kind=np.where(is_rare, "", "usual"))
        rows[["x", "y", "kind"]].to_csv(name, index=False)
    sh(f"reductions train train.csv --label y --ignore kind --learner {LINEAR} {guarantee} -o m")
    report = sh_json("reductions eval m test.csv --by kind --fail-on promise --json")
    usual, rare = report["segments"]
    assert (usual["value"], rare["value"], rare["examples"]) == ("usual", None, 60)
    if "coverage" in guarantee:
        assert rare["coverage_interval"][1] < 0.5 < 0.9 < usual["coverage"]
        overall = 0.96 * usual["coverage"] + 0.04 * rare["coverage"]
        assert overall == pytest.approx(report["promise"]["coverage"])
    else:
        assert usual["error_when_answered"] < 0.1 < 0.5 < rare["error_interval"][0]
    assert "(missing)" in sh("reductions eval m test.csv --by kind").out.splitlines()[-1]


def test_skipped_rows_and_several_files_keep_each_row_in_its_segment():
    rows = table(0, 60)[["region", "x", "y"]].astype({"x": object, "y": object})
    rows.to_csv("clean.csv", index=False)
    sh(f"reductions train clean.csv --label y --learner {LINEAR} -o m; predict m clean.csv > p")
    by_model = sh_json("reductions eval m clean.csv --by 1 --json")["segments"]
    by_file = sh_json("reductions eval --predictions p clean.csv --label y --by region --json")
    assert by_file["segments"] == by_model
    rows.loc[0, "y"] = ""
    rows.to_csv("first.csv", index=False)
    with open("first.csv", "a") as file:
        file.write("9,1,1,one cell too many\n")
    rows[["y", "x", "region"]][5:10].to_csv("second.csv", index=False)
    done = sh("reductions eval m first.csv second.csv --by region --skip-bad-lines --json")
    assert [each["examples"] for each in json.loads(done.out)["segments"]] == [25, 19, 20]


def test_a_column_that_cannot_divide_the_rows_is_refused():
    table(0, 150)[["x", "y"]].to_csv("t.csv", index=False)
    sh(f"reductions train t.csv --label y --learner {LINEAR} -o m")
    refusal = sh("reductions eval m t.csv --by x", status=2).err
    assert "over 100 different values" in refusal and "--limit segments=N" in refusal
    assert (
        len(sh_json("reductions eval m t.csv --by x --limit segments=150 --json")["segments"]) > 100
    )
    assert "are x, y" in sh("reductions eval m t.csv --by lost", status=2).err
    assert "not a table" in sh("reductions eval m --by x", stdin="1 |f x:1\n", status=2).err
