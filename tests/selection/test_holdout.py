"""--group, --time and --valid govern every validation set."""

import re
from pathlib import Path

import numpy as np
import pytest
from shell import run, sh, sh_json

from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.selection.cross_validation import Loss, optimism

RNG = np.random.default_rng(0)
GROUPS, TIMES, DRAWS = (
    RNG.integers(1, 61, size=400),
    RNG.integers(50, size=400),
    RNG.uniform(size=400),
)


@pytest.mark.parametrize("groups", [None, GROUPS])
@pytest.mark.parametrize("times", [None, TIMES])
def test_folds_keep_groups_whole_and_validate_on_later_rows(groups, times):
    folds = SamplingDesign(groups, times).folds(5, 5, np.zeros(400), DRAWS)
    assert len(folds) >= 2
    for training, validation in folds:
        assert not (training & validation).any()
        assert groups is None or not set(groups[training]) & set(groups[validation])
        assert times is None or times[training].max() < times[validation].min()


def write_people(name, seed, people=120):
    """A person's traits tell who they are, and only `x` tells anything about someone new."""
    rng, lines = np.random.default_rng(seed), ["person,a,b,x,y"]
    for person in range(people):
        a, b, x = rng.normal(size=3)
        y = int(x + 2 * rng.normal() > 0)
        lines += [f"p{person},{a:.3f},{b:.3f},{x + rng.normal() / 50:.3f},{y}" for _ in range(8)]
    Path(name).write_text("\n".join(lines))


def squared_error(flags):
    told = sh(f"reductions train train.csv --label y --task probability {flags} -o m").err
    return sh_json("reductions eval --json m test.csv")["loss"], told


@pytest.mark.slow
def test_early_stopping_by_group_or_on_a_file_does_not_memorise_people():
    for seed, name in enumerate(("train.csv", "test.csv", "valid.csv")):
        write_people(name, seed, 600 if name == "test.csv" else 200)
    assert squared_error("--ignore person")[0] > 0.3
    assert squared_error("--group person")[0] < 0.25
    assert squared_error("--ignore person --valid valid.csv")[0] < 0.25


def test_the_file_of_valid_is_never_trained_on():
    Path("t.vw").write_text("1 |f a\n-1 |f b\n" * 20)
    Path("v.vw").write_text("-1 |f a\n1 |f b\n" * 500)
    for command in (
        "reductions train t.vw",
        "reduce costing t.vw | reductions train",
        "reductions train t.vw --tune",
    ):
        sh(f"{command} --valid v.vw -o m")
        assert sh("predict m", stdin="|f a\n|f b\n").out == "1\n-1\n"
    assert (
        "--valid is not used"
        in sh("reductions train t.vw --valid v.vw --learner liblinear -o m").err
    )


@pytest.mark.slow
def test_tuning_by_group_reports_the_loss_on_new_people():
    write_people("train.csv", 0, 200)
    write_people("test.csv", 1, 600)
    tested, told = squared_error("--group person --tune")
    assert float(re.search(r"expect a loss of (\S+)", told)[1]) == pytest.approx(tested, rel=0.15)


def test_compare_keeps_groups_whole():
    write_people("t.csv", 0)
    data = "  - {name: %s, train: t.csv, folds: 3, table: {label: y, %s: person}}\n"
    Path("e.yaml").write_text(
        "version: 2\ndata:\n" + data % ("a", "group") + data % ("b", "ignore")
    )
    grouped, mixed = sh_json("reductions compare --json e.yaml")["results"]
    assert mixed["loss"] < 0.1 < 0.3 < grouped["loss"]


def test_the_allowance_for_luck_undoes_the_gain_of_the_best_of_equal_candidates():
    flattered, corrected = [], []
    for seed in range(10):
        table = np.random.default_rng(seed).normal(1, 1, size=(30, 200))
        flattered.append(table.mean(axis=1).min())
        corrected.append(
            flattered[-1] + optimism([Loss(row, 1, row, None, 200) for row in table], 0)
        )
    assert np.mean(flattered) < 0.88 and np.mean(corrected) == pytest.approx(1, abs=0.03)


def test_a_row_with_no_group_is_refused():
    Path("t.csv").write_text("who,x,y\na,1,0\n,2,1\n")
    assert (
        't.csv:3: column "who"'
        in sh("reductions train t.csv --label y --group who -o m", status=1).err
    )
    run("train t.csv --label y -o m")
