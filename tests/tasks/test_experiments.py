"""From an experiment to whom to treat."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fonts import one_font_cache  # noqa: F401
from shell import FORMATS, SAMPLES, sh, sh_json

import reductions_cli
from reductions_cli.data.labels import Labels
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.uplift import uplift
from reductions_cli.reductions.problem_spec import Arms, ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.registry import task_of

ROLES = "--treatment arm --outcome spend --control none"


def trial(rows=1500, seed=0, effect=lambda table: 2 * (table.kind == "new") - 1, arms=None):
    """`wealth` raises every outcome. Mail gains 1 on new customers, and else loses 1."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"wealth": random.normal(size=rows).round(2), "kind": random.choice(["new", "old"], rows)}
    )
    table["arm"] = arms(table, random) if arms else random.choice(["none", "mail"], rows)
    noise = 3 * table.wealth + random.normal(size=rows)
    return table.assign(spend=(noise + (table.arm == "mail") * effect(table)).round(2))


def train(table, flags="", **how):
    table.to_csv("trial.csv", index=False)
    return sh(f"reductions train trial.csv {ROLES} {flags} -o trial.model", **how)


def listed(flags):
    trial(400, seed=1).drop(columns=["arm", "spend"]).to_csv("new.csv", index=False)
    return pd.read_csv(io.StringIO(sh(f"predict trial.model new.csv {flags}").out))


def test_the_list_has_those_whom_the_treatment_changes_and_no_others():
    assert "warning" not in train(trial(), "--action-cost 0.25").err
    every, top = listed("--join --scores"), listed("--top 400")
    assert ((every.prediction == "mail") == (every.kind == "new")).all()
    assert (every.uplift[every.kind == "old"] == 0).all()
    assert every.uplift.to_numpy() == pytest.approx((every.mail - every.none).clip(0), abs=1e-4)
    assert np.corrcoef(every.none, every.wealth)[0, 1] > 0.9
    assert set(top.kind) == {"new"} and len(top) == (every.kind == "new").sum()
    assert top.uplift.is_monotonic_decreasing and top.uplift.mean() == pytest.approx(0.75, abs=0.2)
    assert "uplift" in json.loads(sh("predict trial.model new.csv --json").out.splitlines()[0])
    columns = sh_json("reductions explain trial.model trial.csv --json")["features"]
    assert columns[0]["name"] == "kind" and columns[0]["importance"] > 4 * columns[1]["importance"]


def test_the_report_gives_gains():
    train(trial(), "--action-cost mail=0.25")
    (later := trial(20_000, seed=2)).to_csv("later.csv", index=False)
    found = sh_json("reductions eval trial.model later.csv --top 1000 --json --plot uplift.svg")
    means, (mail, none) = later.groupby("arm").spend.mean(), found["arms"]
    assert mail["effect"]["value"] == pytest.approx(means.mail - means.none)
    assert (mail["cost"], none["effect"], found["best_arm"]) == (0.25, None, "none")
    for gain, truth in [(found["gain_over_control"], 0.375), (found["top"]["gain"], 750)]:
        assert gain["interval"][0] < truth < gain["interval"][1] < 2 * truth
    gains = [point["gain"] for point in found["qini"]]
    assert gains[0] == 0 and gains[-1] == pytest.approx(mail["effect"]["value"] - 0.25)
    assert np.argmax(gains) in (9, 10, 11) and "Qini" in Path("uplift.svg").read_text()
    shown = sh("reductions eval trial.model later.csv").out
    assert "gain over the control   +0." in shown and "loss" not in shown
    sh("predict trial.model later.csv > arms.txt")
    words = f"--predictions arms.txt later.csv {ROLES} --action-cost 0.25 --json"
    assert sh_json(f"reductions eval {words}")["gain_over_control"] == found["gain_over_control"]


def test_with_no_difference_between_rows_all_get_the_best_arm():
    said = train(trial(effect=lambda table: 0.5), "--tune").err
    assert 'every row gets "mail"' in said and "--tune is not used" in said
    assert set(listed("--join").prediction) == {"mail"}
    assert "file's order" in sh("predict trial.model new.csv --top 5").err


def test_the_control_wins_a_tie():
    assert 'every row gets "none"' in train(trial(200).assign(spend=0)).err
    assert set(listed("--join").prediction) == {"none"}


@pytest.mark.parametrize("flags", ["", "--weight size"])
def test_arms_shares_allow_for_weights_and_for_rows_with_no_outcome(flags):
    table = trial(3000).assign(spend=lambda table: table.spend - 3 * table.wealth)
    if flags:
        table["size"] = np.where(table.arm == "mail", 1, 9)
    else:
        table["spend"] = table.spend.where((table.arm == "none") | (table.index % 4 == 0))
    assert ("with no arm or no outcome" in train(table, flags).err) == (not flags)
    assert listed("--top 400").uplift.mean() == pytest.approx(1, abs=0.2)
    gain = sh_json("reductions eval trial.model trial.csv --json")["gain_over_control"]
    assert gain["value"] == pytest.approx(0.5, abs=0.1)


def test_a_blank_control_needs_a_name():
    trial(200).replace("none", "").to_csv("trial.csv", index=False)
    words = "trial.csv --treatment arm --outcome spend --control '' -o trial.model"
    assert "read as a missing value" in sh(f"reductions train {words}", status=2).err


def test_boosting_under_effects_sees_its_own_rows_and_answers_for_the_fold():
    stumps = "--learner sklearn:DecisionTreeClassifier --learner-args max_depth=1"
    train(trial(), f"--stack 'effects | boost --rounds 5' {stumps}")
    every = listed("--join")
    assert ((every.prediction == "mail") == (every.kind == "new")).mean() > 0.95


def test_a_list_by_an_arm_is_as_if_it_were_the_only_one():
    table = trial(arms=lambda table, random: random.choice(["none", "mail", "call"], len(table)))
    train(table.assign(spend=table.spend + 3 * (table.arm == "call")))
    assert set(listed("--top 50").prediction) == {"call"}
    top = listed("--top 50 --by MAIL")
    assert set(zip(top.prediction, top.kind, strict=True)) == {("mail", "new")}
    assert "the control" in sh("predict trial.model new.csv --top 5 --by none", status=2).err


def test_yes_and_no_in_any_spelling_are_1_and_0():
    table, found = trial(600), []
    for no, yes in [(0, 1), ("No", "YES"), (False, True)]:
        table["bought"] = np.where(table.spend > 0, yes, no)
        roles = {"treatment": "arm", "outcome": "bought", "control": "NONE", "ignore": "spend"}
        model = reductions_cli.train(table, **roles, action_cost={"Mail": 0.01})
        found.append((model.evaluate(table), model.predict_one(table.iloc[0], scores=True)))
    assert found[0] == found[1] == found[2]


def test_without_a_control_it_only_chooses():
    trial().to_csv("trial.csv", index=False)
    sh("reductions train trial.csv --treatment arm --outcome spend -o trial.model")
    assert list(listed("--join")) == ["wealth", "kind", "prediction"]
    found = sh_json("reductions eval trial.model trial.csv --json --plot arms.png")
    assert found["gain_over_control"] is None and found["gain_over_best_arm"]["value"] > 0.3
    assert "--control" in sh("reductions eval trial.model trial.csv --top 5", status=2).err


@pytest.mark.parametrize("flags", ["", "--learner liblinear", "--stack effects"])
def test_any_learner_finds_the_effect_within_the_bound(flags):
    train(trial(), flags)
    every = listed("--join")
    assert ((every.prediction == "mail") == (every.kind == "new")).mean() > 0.95
    trial(seed=3).to_csv("later.csv", index=False)
    found = sh_json("reductions audit trial.model later.csv --json")
    assert found["stack"].startswith("effects") and 0 < found["regret"] <= found["bound"]


def test_a_vw_log_can_use_effects():
    rows = trial().itertuples()
    Path("log.vw").write_text(
        "".join(f"{r.arm}:{-r.spend}:0.5 |f {r.kind} w:{r.wealth}\n" for r in rows)
    )
    sh("reductions train log.vw --stack 'effects --soft' -o log.model")
    assert sh("predict log.model", stdin="|f new w:1\n|f old w:1\n").out.split() == ["mail", "none"]


def by_wealth(table, random):
    return np.where(
        random.random(len(table)) < np.where(table.wealth > 0, 0.8, 0.2), "mail", "none"
    )


def test_a_trial_that_is_not_random_is_found_and_can_be_corrected():
    table = trial(4000, arms=by_wealth, effect=lambda table: -0.5)
    refusal = train(table, status=1).err
    assert 'differ in column "wealth", ' in refusal and "--estimate-propensities" in refusal
    assert "differ in" not in train(table, "--estimate-propensities").err
    assert (listed("--join").prediction == "none").mean() > 0.9
    chances = np.where((table.wealth > 0) == (table.arm == "mail"), 0.8, 0.2)
    assert "differ in" not in train(table.assign(p=chances), "--propensity p").err
    low, high = sh_json("reductions eval trial.model trial.csv --json")["arms"][0]["effect"][
        "interval"
    ]
    assert low < -0.5 < high < 0


def test_a_column_that_the_treatment_changed_is_named():
    table = trial(3000)
    visited = np.random.default_rng(5).random(len(table)) < np.where(table.arm == "mail", 0.2, 0.1)
    refusal = train(table.assign(visit=1 * visited), status=1).err
    assert 'differ in column "visit", ' in refusal and "--ignore" in refusal


def test_a_number_is_the_propensity_of_each_arm_but_the_control():
    table = trial(
        arms=lambda table, random: np.where(random.random(len(table)) < 0.8, "mail", "none")
    )
    table.to_csv("trial.csv", index=False)
    lines = sh(f"reductions convert trial.csv {ROLES} --propensity 0.8").out.splitlines()
    labels = [line.split()[0].split(":") for line in lines]
    assert {(arm, round(float(p), 9)) for arm, _, p in labels} == {("mail", 0.8), ("none", 0.2)}
    assert "should have the arm" in train(table, "--propensity 0.5").err


@pytest.mark.parametrize(
    ("change", "flags", "said"),
    [
        ({"none": "nothing"}, "", '--control names "none", but the arms of trial.csv are "mail"'),
        ({"mail": "none"}, "", 'only the arm "none"'),
        ({}, "--action-cost call=1", '--action-cost names "call"'),
        ({}, "--action-cost wealth", "ARM=NUMBER"),
        ({}, "--propensity 1.5", "a column, or a probability"),
        ({}, "--label kind", "take the place of --label"),
        ({}, "--one-classifier", "for each fold"),
        ({}, "--task mean", "--task"),
    ],
)
def test_a_slip_is_refused_by_name(change, flags, said):
    trial(200).replace({"arm": change}).to_csv("trial.csv", index=False)
    done = sh(f"reductions train trial.csv {ROLES} {flags} -o trial.model || echo refused")
    assert said in done.err and done.out and not Path("trial.model").exists()


def test_bad_rows_are_refused_by_name():
    table = trial(200).astype({"spend": object})
    table.loc[:2, "arm"] = "mial"
    assert 'too few: "mial" (3 rows)' in train(table, status=1).err
    table.loc[:2, ["arm", "spend"]] = "mail", "lots"
    assert 'trial.csv:2: column "spend" holds "lots"' in train(table, status=1).err
    train(table := trial(200))
    table[table.arm == "mail"].to_csv("later.csv", index=False)
    assert 'arm "none"' in sh("reductions eval trial.model later.csv", status=1).err


@pytest.mark.parametrize(
    ("rows", "rate", "treated", "spread"),
    [(1000, 0.3, 0.5, 0), (2000, 0.01, 0.5, 0), (3000, 0.03, 0.85, 1), (2000, 0.005, 0.5, 1.3)],
)
def test_the_gains_interval_covers_the_truth(rows, rate, treated, spread):
    random, covered = np.random.default_rng(1), []
    spec = ProblemSpec(Problem.BANDIT, ("none", "mail"), arms=Arms(0, (0, 0)))
    stack = Stack(spec).with_stage(StageRequest("effects"))
    for _ in range(400):
        helped, arms = random.random(rows) < 0.5, 1 * (random.random(rows) < treated)
        buys = random.random(rows) < rate * (1 + 0.6 * arms * helped)
        outcomes = buys * random.lognormal(-(spread**2) / 2, spread, rows)
        shares = np.where(arms, arms.mean(), 1 - arms.mean())
        labels = Labels.of(np.column_stack([arms, -outcomes, shares]))
        labelled = LabelledPredictions(task_of(stack), labels, 1 * helped)
        low, high = uplift(labelled, spec.arms, None).gain_over_control.interval
        covered.append(low <= 0.3 * rate <= high)
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.slow
def test_the_sample_trials_miss_little_of_the_possible_gain():
    losses = {}
    for path in sorted(SAMPLES.glob("trials/*.train.csv.gz")):
        model = reductions_cli.train(path, treatment="arm", outcome="outcome", control="none")
        test = pd.read_csv(str(path).replace(".train.", ".test."))
        truth = test[[f"true_{arm}" for arm in model.classes]]
        chosen = model.predict(test.drop(columns=list(truth)), scores=True).argmax(axis=1)
        best, truth = truth.max(axis=1).mean(), truth.to_numpy()
        losses[path.name] = (best - truth[np.arange(len(test)), chosen].mean()) / (
            best - truth.mean()
        )
    assert np.mean(list(losses.values())) <= 0.2 and losses["same-for-all.train.csv.gz"] <= 0.05


def test_a_stored_model_of_an_experiment_answers_as_it_did():
    model = FORMATS / "examples/v4.experiment.model"
    printed = sh(f"predict {model} --join", stdin="wealth,kind\n0.5,new\n0.5,old\n").out
    new, old = csv.DictReader(io.StringIO(printed))
    assert (new["prediction"], old["prediction"], old["uplift"]) == ("mail", "none", "0")
    assert float(new["uplift"]) == pytest.approx(0.5449821, abs=1e-5)
