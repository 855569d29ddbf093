"""`inspect` says how a model was made."""

from pathlib import Path

from shell import FORMATS, SAMPLES, sh, sh_json

import reductions_cli


def test_a_model_says_how_it_was_made_and_two_runs_give_the_same_bytes():
    flags = "--label subscribed --stack 'costing --rounds 1' --weight interest --seed 7"
    for name in ("one", "two"):
        learner = "--learner liblinear --learner-args='-c 2'"
        sh(f"reductions train {SAMPLES}/bank.csv {flags} {learner} -o {name}")
    assert Path("one").read_bytes() == Path("two").read_bytes()
    found = sh_json("reductions inspect one --json")
    assert (found["rows"], found["seed"], found["learner_settings"]) == (1000, 7, "-c 2")
    assert found["release"] == reductions_cli.__version__ and found["examples"] < 1000
    assert reductions_cli.load("one").inspect() == found


def test_an_old_model_keeps_its_release_when_it_is_saved_again():
    old = reductions_cli.load(FORMATS / "examples" / "v1.secoc.model")
    old.save("again")
    found = sh_json("reductions inspect again --json")
    assert found["seed"] is None
    assert found["release"] == old.inspect()["release"] != reductions_cli.__version__
