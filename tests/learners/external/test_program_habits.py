"""A learner file can describe the habits of real programs, and its claims are tested."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shell import sh, sh_json
from sklearn.metrics import roc_auc_score
from toy import write_learner, write_toy


def write_table(path, seed, rows=300):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=rows).round(3)})
    table["y"] = (table.x + rng.normal(size=rows) > 0).astype(int)
    table.to_csv(path, index=False)
    return table


def write_rule(expression, path="learner.yaml", **keys):
    """A learner that learns nothing, and prints an expression of x."""
    program = f"{{ x = $NF; print {expression} }}"
    write_learner(path, format="csv", train=["true"], predict=["awk", "-F,", program], **keys)


def test_timbl_needs_no_script():
    Path("timbl.yaml").write_text(
        """
version: 1
name: timbl
format: csv
label_column: last
labels: [no, yes]
output: label
success: [0, 1]
scale: true
relative_paths: true
answer_pattern: ',(?P<answer>no|yes)$'
train: [cp, "{train}", "{model}"]
predict: [timbl, -mN, -k5, -F, C4.5, -f, "{model}", -t, "{test}", -o, "{predictions}"]
"""
    )
    sh("reductions learners check timbl.yaml")
    write_toy("multiclass")
    sh("reductions train train.vw --stack oaa --learner timbl.yaml -o m")
    assert sh_json("reductions eval m test.vw --learner timbl.yaml --json")["loss"] < 0.25


def test_a_header_names_encoded_features_and_the_label_can_come_last():
    write_table("train.csv", 0, 20)
    keys = {"header": True, "label_column": "last", "weights": "inline", "verify": False}
    write_learner(format="csv", train=["cp", "{train}", "seen.csv"], predict=["cat"], **keys)
    sh("reductions train train.csv --label y --learner learner.yaml -o m")
    header, first, *_ = csv.reader(Path("seen.csv").read_text().splitlines())
    assert (header, first[:2]) == (["x", "weight", "label"], ["0.126", "1"])


def test_an_allowed_status_does_not_excuse_a_missing_model():
    write_toy("binary")
    write_learner(train=["sh", "-c", "exit 1", "{model}"], success=[0, 1])
    failed = sh("reductions train train.vw --learner learner.yaml -o m", status=1)
    assert "exited with status 1, but wrote no model" in failed.err


def test_verbose_prints_each_command():
    write_toy("binary")
    said = sh("reductions train train.vw --learner liblinear -v -o m").err
    assert "running liblinear-train -q" in said
    assert "running liblinear-predict" in sh("predict m test.vw -v").err


def test_margins_rank_the_rows():
    write_table("train.csv", 0)
    test = write_table("test.csv", 1)
    write_rule("40 * x", output="score")
    sh("reductions train train.csv --label y --learner learner.yaml -o m")
    report = sh_json("reductions eval m test.csv --learner learner.yaml --json")
    assert report["auc"] == pytest.approx(roc_auc_score(test.y, test.x))
    assert report["loss"] == pytest.approx(np.mean((test.x > 0) != test.y))
    top = pd.read_csv(io.StringIO(sh("predict m test.csv --learner learner.yaml --top 5").out))
    assert top.x.tolist() == test.x.nlargest(5).tolist()


def test_each_model_under_against_finds_its_own_learner_file():
    write_table("train.csv", 0)
    test = write_table("test.csv", 1)
    for name, cut in (("new", 0), ("old", 1)):
        write_rule(f"(x > {cut} ? 1 : -1)", f"{name}.yaml", name=name)
        sh(f"reductions train train.csv --label y --learner {name}.yaml -o {name}")
    both = "--learner old.yaml --learner new.yaml"
    report = sh_json(f"reductions eval new test.csv --against old {both} --json")
    expected = [np.mean((test.x > cut) != test.y) for cut in (0, 1)]
    assert [report["loss"], report["against"]["loss"]] == pytest.approx(expected)


@pytest.mark.parametrize(("sign", "is_warned_of"), [("-", False), ("", True)])
def test_probabilities_that_are_worse_than_a_constant_get_a_warning(sign, is_warned_of):
    write_table("train.csv", 0)
    write_rule(f"1 / (1 + exp({sign}2 * x))", output="probability")
    said = sh("reductions train train.csv --label y --task probability --learner learner.yaml -o m")
    assert ("worse than a constant" in said.err) == is_warned_of


def test_weights_that_are_declared_and_ignored_bring_costing():
    write_toy("weighted")
    write_learner(weights="inline")
    said = sh("reductions train train.vw --learner learner.yaml -o m").err
    assert "ignores weights" in said
    assert "Costing was added" in said


def test_probabilities_that_are_only_labels_bring_probing():
    write_table("train.csv", 0)
    write_rule("(x > 0)", output="probability")
    sh("reductions train train.csv --label y --task probability --learner learner.yaml -o m")
    assert sh_json("reductions inspect m --json")["stack"].startswith("probe")
