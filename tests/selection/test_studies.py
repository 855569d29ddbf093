"""`compare` from flags alone: failures, seeds, ranks and the plot."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fonts import one_font_cache  # noqa: F401
from scipy.stats import rankdata
from shell import sh, sh_json
from toy import toy_lines, write_learner, write_toy

import reductions_cli

RELEASED_COLUMNS = (
    "data learner stack trained metric examples seeds fits constant_loss loss loss_low loss_high "
    "difference difference_low difference_high baseline verdict"
)


def rows_of(words, status=0):
    return sh_json(f"reductions compare {words} --json", status=status)["results"]


def test_flags_and_keywords_give_what_the_same_experiment_file_gives():
    rng = np.random.default_rng(0)
    shops = np.repeat(np.arange(30), 4)
    x = rng.normal(size=30)[shops] + rng.normal(size=120)
    y = (x + rng.normal(size=120) > 0).astype(int)
    table = pd.DataFrame({"shop": shops, "x": x, "w": rng.uniform(1, 2, 120), "y": y})
    table.to_csv("t.csv", index=False)
    data = {"train": "t.csv", "folds": 2, "table": {"label": "y", "group": "shop", "weight": "w"}}
    keys = {"stacks": ["none", "costing --rounds 1"], "learners": ["default:linear"]}
    Path("e.yaml").write_text(json.dumps({"version": 2, "data": [data], "seeds": [0, 1], **keys}))
    flagged = rows_of(
        "t.csv --label y --group shop --weight w --stack none --stack 'costing --rounds 1' "
        "--learner default:linear --folds 2 --seeds 2"
    )
    assert all(row.pop("seconds") > 0 for row in flagged)
    in_python = reductions_cli.compare("t.csv", folds=2, seeds=2, **keys, **data["table"])
    for rows in (rows_of("e.yaml"), in_python):
        assert flagged == [{key: row[key] for key in flagged[0]} for row in rows]
    (row,) = reductions_cli.compare("t.csv", label="y", learners="lost", keep_going=True)
    assert "no learner called" in row["status"]


def test_a_study_survives_what_fails_and_gives_one_table_and_one_plot():
    Path("three.vw").write_text("".join(toy_lines("multiclass", 60)))
    Path("two.vw").write_text("".join(toy_lines("binary", 60)))
    write_learner("broken.yaml", train=["sh", "-c", "exit 9", "{train}", "{model}"])
    study = (
        "reductions compare three.vw two.vw --stack none --stack oaa --stack pairs --folds 2 "
        "--learner broken.yaml --learner liblinear --format tsv"
    )
    assert not sh(study, status=2).out
    done = sh(f"{study} --keep-going --plot study.svg", status=1)
    rows = list(csv.DictReader(io.StringIO(done.out), delimiter="\t"))
    assert list(rows[0]) == [*RELEASED_COLUMNS.split(), "seconds", "mean_rank", "status"]
    assert len(rows) == 12
    for row in rows:
        assert (row["status"] == "ok") == bool(row["loss"]) == (row["verdict"] != "failed")
        assert row["learner"] == "liblinear" or row["status"] != "ok"
    none, oaa, pairs = rows[3:6]  # `none` cannot take three classes, so `oaa` is the baseline
    assert "multiclass" in none["status"]
    assert (oaa["verdict"], pairs["baseline"]) == ("baseline", "oaa")
    assert "status 9" in rows[1]["status"]
    texts = re.findall(r">([^<]+)</text>", Path("study.svg").read_text())
    assert {"three.vw", "two.vw", "liblinear, pairs"} <= set(texts)
    assert texts.count("failed") == sum(row["status"] != "ok" for row in rows)
    assert "reused" in sh(f"{study} --keep-going", status=1).err


def test_ranks_are_averaged_over_data_sets_and_seeds_average_to_the_row():
    for seed in range(2):
        Path(f"{seed}.vw").write_text("".join(toy_lines("multiclass", 60, seed)))
    study = "0.vw 1.vw --stack oaa --stack ecoc --stack pairs --learner liblinear --folds 2"
    study += " --seeds 2 --cache cache"
    rows = rows_of(study)
    losses = np.reshape([row["loss"] for row in rows], (2, 3))
    assert [row["mean_rank"] for row in rows] == 2 * rankdata(losses, axis=1).mean(axis=0).tolist()
    by_seed = rows_of(f"{study} --per-seed")
    assert [(row["seed"], row["seeds"]) for row in by_seed] == [(0, 1), (1, 1)] * 6
    seed_losses = np.reshape([row["loss"] for row in by_seed], (2, 3, 2))
    assert seed_losses.mean(axis=2) == pytest.approx(losses)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("e.yaml --stack oaa", 2, "Give it alone"),
        ("train.vw", 1, "If it is data, give --stack"),
        ("train.vw train.vw", 2, "given twice"),
        ("train.vw --stack oaa --stack oaa", 2, "given twice"),
        ("- --stack oaa", 2, "Save the data in a file"),
        ("lost.vw --stack oaa", 1, "no such file"),
        ("train.vw --stack oaa --plot study.pdf", 2, ".png or .svg"),
    ],
)
def test_a_study_that_cannot_run_is_refused_with_its_cause(words, status, cause):
    write_toy("multiclass", rows=20)
    assert cause in sh(f"reductions compare {words}", status=status).err
