"""`reductions audit` on real models."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from shell import run, sh, sh_json
from toy import write_toy

from reductions_cli.formats.model_file import load_model, save_model
from reductions_cli.system import archives


def sabotage(path, leaf):
    """Swap the two labels of one of LIBLINEAR's models, so that it always says the opposite."""
    model = load_model(path)
    ((name, text),) = archives.unpack(model.classifiers[leaf]).items()
    line = next(line for line in text.splitlines() if line.startswith(b"label "))
    swapped = text.replace(line, b"label " + b" ".join(line.split()[:0:-1]))
    classifiers = {**model.classifiers, leaf: archives.pack({name: swapped})}
    save_model(replace(model, classifiers=classifiers), path)


@pytest.mark.parametrize(
    ("problem", "stack"),
    [("multiclass", "pecoc --grid 3 | costing --rounds 1"), ("weighted", "costing --rounds 5")],
)
def test_a_sabotaged_classifier_is_ranked_first(problem, stack):
    write_toy(problem)
    run(f"train train.vw --stack '{stack}' --learner liblinear -o m")
    before = json.loads(run("audit m test.vw --json"))
    model, best = load_model("m"), before["subproblems"][-1]
    sabotage("m", next(leaf for leaf in model.classifiers if model.stack.tag(leaf) == best["tag"]))
    after = json.loads(run("audit m test.vw --json"))
    assert after["subproblems"][0]["about"] == best["about"]
    assert after["regret"] <= after["bound"] > before["bound"]


@pytest.mark.parametrize(
    ("problem", "options", "subproblems"),
    [
        ("binary", "--stack none", 1),
        ("binary", "--stack 'probe --grid 5 --on-demand'", 5),
        ("cost", "--stack 'secoc --grid 2 --thresholds even' --one-classifier", 6),
    ],
)
def test_audit_finds_evals_loss_and_a_bound_above_its_regret(problem, options, subproblems):
    write_toy(problem)
    run(f"train train.vw {options} --learner-args num_iterations=10 -o m")
    found = json.loads(run("audit m test.vw --json"))
    assert found["loss"] == json.loads(run("eval m test.vw --json"))["loss"]
    assert 0 < found["regret"] <= found["bound"]
    assert len(found["subproblems"]) == subproblems


def test_a_cost_that_every_action_shares_is_no_regret_under_effects():
    regrets = []
    for shared in (0, 100):
        rows = (f"{n % 2}:{shared + (n % 2 == n % 5)}:0.5 |f x={n % 5}\n" for n in range(300))
        Path("log.vw").write_text("".join(rows))
        sh("reductions train log.vw --stack 'effects --soft' --learner default:linear -o m")
        found = sh_json("reductions audit m log.vw --json")
        assert found["holds"]
        regrets.append(found["regret"])
    assert regrets[1] == pytest.approx(regrets[0])
