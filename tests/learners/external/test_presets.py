"""Every preset, as the real program, under every reduction."""

import pickle
import random
from pathlib import Path

import pytest
from shell import sh, sh_json

from reductions_cli.learners.catalog import find_learner

PRESETS = ["vw", "liblinear", "libsvm", "xgboost", "fasttext", "weka", "sklearn"]
ARGS = {"sklearn": "n_estimators=10 min_samples_leaf=5"}
CENTRES = [(0, 0), (3, 0), (0, 3)]


def weighted(group, chance):
    """Yes is rare and dear, so a learner that dropped the weights would do worse."""
    return "1 8" if chance < (0.4 if group == 1 else 0.01) else "-1 1"


def noisy(group, chance):
    return "1" if chance < (0.9 if group == 1 else 0.1) else "-1"


def classes(group, chance):
    return str(group + 1)


def costs(group, chance):
    return " ".join(f"{k + 1}:{0 if k == group else 1 + chance:.2f}" for k in range(3))


# Each leaf starts the program twice, so the stacks are as small as they can be.
STACKS = {
    "costing": ("costing --rounds 1", weighted),
    "probe": ("probe --grid 2", noisy),
    "ecoc": ("ecoc --code 100,010", classes),
    "secoc": ("secoc --grid 1", costs),
}


def write_examples(name, label, count, seed):
    draw = random.Random(seed)
    with open(name, "w") as file:
        for row in range(count):
            x, y = (draw.gauss(centre, 0.7) for centre in CENTRES[row % 3])
            # The features' sizes differ a millionfold, as they do in real data.
            file.write(f"{label(row % 3, draw.random())} |f x:{x * 1000:.1f} y:{y / 1000:.6f}\n")


@pytest.mark.slow
@pytest.mark.parametrize("reduction", STACKS)
@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_beats_the_best_constant_under_each_reduction(preset, reduction):
    stack, label = STACKS[reduction]
    write_examples("train.vw", label, 600, seed=1)
    write_examples("test.vw", label, 600, seed=2)
    learner = f"--learner {preset} --learner-args '{ARGS.get(preset, '')}'"
    sh(f"reductions train train.vw --stack '{stack}' {learner} -o m")
    report = sh_json("reductions eval m test.vw --json")
    assert report["loss"] < 0.8 * report["constant_loss"]


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["lightgbm", *PRESETS])
def test_each_preset_passes_the_check_among_awkward_paths(preset, monkeypatch):
    scratch = Path('-it\'s a "b=c" {model} ?#;é').absolute()
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    args = ARGS.get(preset, "")
    report = sh_json(f"reductions learners check {preset} --learner-args '{args}' --json")
    checks = {check["check"]: check["passed"] for check in report["checks"]}
    assert all(checks[name] for name in ("runs", "learns", "repeats", "label order"))
    assert checks.get("weights", False) == (preset not in ("liblinear", "libsvm", "fasttext"))
    assert not list(scratch.iterdir())


def test_the_list_says_what_is_installed_and_how_to_install_the_rest():
    here = sh_json("reductions learners --json")["learners"]
    assert {each["name"] for each in here if each["installed"]} == {"default", "lightgbm", *PRESETS}
    bare = 'PATH=$(dirname "$(command -v reductions)") reductions'
    rows = {line.split()[0]: line for line in sh(f"{bare} learners").out.splitlines()}
    assert rows["fasttext"].split()[1] == "no"
    assert "apt-get install fasttext" in rows["fasttext"]
    assert "apt-get install weka" in sh(f"{bare} learners check weka", status=1).err


def test_a_preset_is_a_learner_file_and_nothing_more():
    sh("reductions learners show xgboost > mine.yaml")
    assert sh_json("reductions learners check mine.yaml --json")["passed"]


@pytest.mark.parametrize("name", ["default", *PRESETS])
def test_a_learner_can_be_pickled(name):
    learner = find_learner(name)
    assert vars(pickle.loads(pickle.dumps(learner))) == vars(learner)
