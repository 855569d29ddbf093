"""A model recognises its training rows, and a guarantee is never calibrated on them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fitting import rows, write
from shell import sh, sh_json

import reductions_cli

TRAIN = "reductions train train.csv --label y --learner default:linear"


def patients(count, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(count, 4)).round(3), columns=list("abcd"))
    table["ward"] = rng.choice(["east", "west", "north"], count)
    table["note"] = [
        " ".join(rng.choice(list("pqrstuvw"), 6)) + f" word{n % 9}" for n in range(count)
    ]
    return table.assign(y=np.where(2 * table.a + rng.normal(size=count) > 0, "yes", "no"))


@pytest.fixture
def old():
    table = patients(1500, 0)
    table.to_csv("train.csv", index=False)
    patients(1500, 1).to_csv("new.csv", index=False)
    return table


def training_share(files):
    return sh_json(f"reductions eval m {files} --json")["training_share"]


@pytest.mark.parametrize("flags", ["", "--learner liblinear", "--stack 'costing --rounds 3'"])
def test_eval_says_what_share_of_the_rows_are_training_rows(old, flags):
    sh(f"{TRAIN} {flags} -o m")
    old.sample(frac=1, random_state=0).iloc[:, ::-1].to_parquet("same.parquet")
    assert training_share("same.parquet") == 1
    assert training_share("train.csv new.csv") == pytest.approx(0.5, abs=0.05)
    assert training_share("new.csv") == 0
    report = sh("reductions eval m train.csv")
    assert "training rows of the model" in report.err
    assert "training rows among them" in report.out


@pytest.mark.parametrize("twice", [400, 700])
def test_training_rows_are_recognised_where_some_of_them_came_twice(old, twice):
    pd.concat([old, old.head(twice)]).to_csv("train.csv", index=False)
    old.head(twice).to_csv("twice.csv", index=False)
    sh(f"{TRAIN} -o m")
    assert [training_share(f"{name}.csv") for name in ("train", "twice", "new")] == [1, 1, 0]
    sh("reductions calibrate m train.csv --max-error 0.2 -o sure", status=1)


def test_against_says_when_the_other_model_is_scored_on_its_training_rows(old):
    sh(f"{TRAIN} -o other && {TRAIN.replace('train.csv', 'new.csv')} -o m")
    assert "training rows of the other" in sh("reductions eval m train.csv --against other").err


def test_lines_are_recognised_alike_by_a_pipes_model():
    rng = np.random.default_rng(0)
    write("train.vw", rows(rng.integers(1, 4, 300), rng.normal(size=(300, 3))))
    sh("reduce oaa train.vw | reductions train --learner liblinear -o m")
    sh("reductions train train.vw --stack oaa --learner liblinear -o stacked")
    assert Path("m").read_bytes() == Path("stacked").read_bytes()
    assert training_share("train.vw") == 1


@pytest.mark.parametrize("levels", [2, 6, 12])
def test_rows_that_agree_by_chance_are_neither_overlap_nor_duplicates(levels):
    def answers(seed):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.integers(levels, size=(2000, 3)), columns=list("abc"))
        return table.assign(y=table.a / levels + 0.3 * rng.normal(size=2000) > 0.5)

    model = reductions_cli.train(answers(0), label="y", learner="default:linear")
    report = model.evaluate(answers(1))
    assert report["training_share"] == 0
    binomial_width = 2 * 1.96 * np.sqrt(report["loss"] * (1 - report["loss"]) / 2000)
    assert np.ptp(report["loss_interval"]) == pytest.approx(binomial_width, rel=0.02)


def test_a_guarantee_is_not_calibrated_on_training_rows(old):
    sh(f"{TRAIN} --task probability -o m")
    calibrate = "reductions calibrate m --max-error 0.1 -o sure"
    assert "100% of these rows are" in sh(f"{calibrate} train.csv", status=1).err
    assert (
        "100% of these rows are"
        in sh(f"{TRAIN} --valid train.csv --coverage 0.9 -o sure", status=1).err
    )
    assert not Path("sure").exists()
    old.head(400).to_csv("some.csv", index=False)
    assert "that are certainly new" in sh(f"{calibrate} some.csv new.csv").err


def test_validating_on_training_rows_gets_a_warning(old):
    assert "--valid are training rows" in sh(f"{TRAIN} --valid train.csv -o m").err
    assert "--valid are training rows" not in sh(f"{TRAIN} --valid new.csv -o m").err


def test_a_guarantee_counts_groups_and_duplicates_as_units(old):
    old.assign(shop=old.index % 10).to_csv("train.csv", index=False)
    refusal = sh(f"{TRAIN} --group shop --coverage 0.9 -o m", status=1).err
    assert "at least 18 groups" in refusal
    sh(f"{TRAIN} --task probability --ignore shop -o m")
    pd.concat([patients(8, 2)] * 50).to_csv("copies.csv", index=False)
    refusal = sh("reductions calibrate m copies.csv --coverage 0.9 -o sure", status=1).err
    assert "400, which count as 8 because of their duplicates" in refusal


def test_a_file_without_the_models_groups_has_no_intervals_and_no_guarantee(old):
    old.assign(shop=old.index % 50).to_csv("train.csv", index=False)
    sh(f"{TRAIN} --task probability --group shop -o m")
    assert sh_json("reductions eval m new.csv --json")["loss_interval"] is None
    refusal = sh("reductions calibrate m new.csv --coverage 0.9 -o sure", status=1).err
    assert 'there is no column "shop"' in refusal


def test_an_unseen_class_breaks_coverage_for_each_class(old):
    sh(f"{TRAIN} --coverage 0.9 --per-class -o m")
    new = patients(1500, 1)
    new.assign(y=new.y.where(new.b < 0.7, "maybe")).to_csv("later.csv", index=False)
    assert "never saw" in sh("reductions calibrate m later.csv -o renewed", status=1).err
    assert "broken" in sh("reductions eval m later.csv").err
