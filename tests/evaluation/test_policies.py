"""Logs as people have them: rewards, stochastic policies, and propensities that are wrong."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shell import sh, sh_json

import reductions_cli

ACTIONS = np.array(["big banner", "10:30", "text"])
LOG = "--label action --propensity p"
LINEAR = "--learner default:linear"


def simulate(seed, rows=900, chances=(0.5, 0.3, 0.2)):
    """Each kind of visitor clicks most on one action."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=rows)
    action = rng.choice(3, rows, p=chances)
    click = (rng.random(rows) < np.where(kind == action, 0.7, 0.2)).astype(int)
    columns = {"kind": np.char.add("k", kind.astype(str)), "action": ACTIONS[action]}
    return pd.DataFrame(columns | {"click": click, "p": np.take(chances, action)})


@pytest.fixture(autouse=True)
def logs():
    simulate(0).to_csv("train.csv", index=False)
    simulate(1).to_csv("test.csv", index=False)


def reward_in_sample(rows, chance_of_favourite):
    """A policy's reward by this log's own click rates. The validity suite tests against truth."""
    is_favourite = ACTIONS[rows.kind.str[1].astype(int)] == rows.action
    rates = rows.click[is_favourite].mean(), rows.click[~is_favourite].mean()
    return np.average(rates, weights=[chance_of_favourite, 1 - chance_of_favourite])


def write_policy(probabilities, tags=None):
    lines = [
        " ".join(f"{name}:{p!r}" for name, p in zip(ACTIONS, row, strict=True))
        for row in probabilities.tolist()
    ]
    if tags is not None:
        lines = [f"{line} {tag}" for line, tag in zip(lines, tags, strict=True)]
    Path("policy").write_text("\n".join(lines) + "\n")


@pytest.mark.slow
def test_a_reward_is_a_negated_cost_and_reports_show_it_as_a_reward():
    for part in ("train", "test"):
        rows = pd.read_csv(f"{part}.csv")
        rows.assign(click=-rows.click).to_csv(f"{part}-costs.csv", index=False)
    sh(f"reductions train train.csv {LOG} --reward click {LINEAR} -o rewards")
    sh(f"reductions train train-costs.csv {LOG} --cost click {LINEAR} -o costs")
    ours = sh_json("reductions eval rewards test.csv --json")
    theirs = sh_json("reductions eval costs test-costs.csv --json")
    assert ours | {"reward": None} == theirs
    assert ours["reward"]["value"] == -ours["loss"] == pytest.approx(0.7, abs=0.15)
    report = sh("reductions eval rewards test.csv --by kind").out
    assert "doubly robust reward" in report and not {"loss", "cost"} & set(report.split())
    (best, *_) = csv.DictReader(io.StringIO(sh("predict rewards test.csv --join --scores").out))
    assert float(best[best["prediction"]]) == pytest.approx(0.7, abs=0.1)
    assert "mean reward" in sh(f"reductions inspect train.csv {LOG} --reward click").out
    assert "disagrees" in sh("reductions eval costs test.csv --reward click", status=2).err
    assert "disagrees" in sh("reductions eval rewards test.csv --cost click", status=2).err


@pytest.mark.slow
def test_every_way_to_read_a_log_takes_rewards():
    rows = pd.read_csv("train.csv")
    rows.assign(click=np.where(rows.click, "yes", "no")).to_csv("words.csv", index=False)
    about = {"label": "action", "reward": "click", "propensity": "p", "stack": "oaa"}
    reductions_cli.train("words.csv", learner="liblinear", output="python", **about)
    flags = f"train.csv {LOG} --reward click"
    sh(f"reduce oaa {flags} | reductions train --learner liblinear -o piped")
    for model in ("python", "piped"):
        assert sh_json(f"reductions eval {model} test.csv --json")["reward"]["value"] > 0.55
    assert ":-1:" in sh(f"reductions convert {flags}").out
    (row,) = sh_json(f"reductions compare {flags} {LINEAR} --folds 2 --json")["results"]
    assert row["loss"] == pytest.approx(-0.7, abs=0.1)
    for words in ("--reward click", f"{LOG} --reward click --cost kind"):
        assert "--reward is" in sh(f"reductions train train.csv {words} -o m", status=2).err


def test_a_stochastic_policy_gets_each_estimator_and_the_effective_sample_size():
    rows = pd.read_csv("test.csv")
    rng = np.random.default_rng(2)
    rows["w"] = rng.uniform(0.5, 2, len(rows)).round(2)
    rows["id"] = [f"visit {number}:1" for number in rows.index]
    rows.to_csv("test.csv", index=False)
    favourite = rows.kind.str[1].astype(int).to_numpy()
    policy = 0.4 * rng.dirichlet([1, 1, 1], len(rows)) + 0.6 * np.eye(3)[favourite]
    write_policy(policy, rows.id)
    flags = f"{LOG} --reward click --weight w --tag id --by kind --json"
    found = sh_json(f"reductions eval --predictions policy test.csv {flags}")

    logged = [ACTIONS.tolist().index(action) for action in rows.action]
    weights = rows.w / rows.w.mean() * policy[rows.index, logged] / rows.p
    estimates = found["off_policy"]
    assert found["loss"] == pytest.approx(-(weights * rows.click).mean())
    assert estimates["self_normalised"] == pytest.approx(-np.average(rows.click, weights=weights))
    assert estimates["effective_examples"] == pytest.approx(
        weights.sum() ** 2 / (weights @ weights)
    )
    low, high = estimates["doubly_robust"]["interval"]
    assert low < -reward_in_sample(rows, policy[rows.index, favourite].mean()) < high < low + 0.15
    assert found["warnings"] == [] and len(found["segments"]) == 3


@pytest.mark.parametrize(
    "columns", [f"{LOG} --reward click", "--treatment action --outcome click --control text"]
)
def test_certain_probabilities_give_what_the_actions_alone_give(columns):
    favourite = pd.read_csv("test.csv").kind.str[1].astype(int)
    Path("actions").write_text("\n".join(ACTIONS[favourite]) + "\n")
    write_policy((1 - 3e-12) * np.eye(3)[favourite] + 1e-12)
    flags = f"test.csv {columns} --json" + (" --ignore p" if "treatment" in columns else "")
    plain, soft = (
        sh_json(f"reductions eval --predictions {f} {flags}") for f in ("actions", "policy")
    )
    assert soft["loss_interval"] == pytest.approx(plain["loss_interval"])
    if "treatment" in columns:
        own, expected = (each["gain_over_control"] for each in (soft, plain))
    else:
        own, expected = (each["off_policy"]["doubly_robust"] for each in (soft, plain))
    assert own["interval"] == pytest.approx(expected["interval"])


def test_exploring_prints_a_policy_that_eval_takes():
    sh(f"reductions train train.csv {LOG} --reward click {LINEAR} -o m")
    evaluate = f"reductions eval --predictions - {LOG} --reward click --json"
    whole = sh_json(f"predict m test.csv --explore 0.6 --scores | {evaluate} test.csv")
    drawn = sh_json(f"predict m test.csv --explore 0.6 | {evaluate} test.csv")
    for found in (whole, drawn):
        low, high = found["reward"]["interval"]
        assert low < reward_in_sample(pd.read_csv("test.csv"), 0.6) < high
    assert np.ptp(whole["loss_interval"]) < np.ptp(drawn["loss_interval"])
    model = reductions_cli.load("m")
    policy = model.predict("test.csv", explore=0.6, scores=True)
    assert np.sort(policy) == pytest.approx(np.tile([0.2, 0.2, 0.6], (900, 1)))

    # On the log that those very draws made, only the whole policy gives an estimate.
    own = model.predict("test.csv", explore=0.6)
    rows = pd.read_csv("test.csv").assign(action=own["action"], p=own["probability"])
    rows.to_csv("own.csv", index=False)
    refusal = sh(f"predict m test.csv --explore 0.6 | {evaluate} own.csv", status=1)
    assert "made with its seed" in refusal.err
    found = sh_json(f"predict m test.csv --explore 0.6 --scores | {evaluate} own.csv")
    assert found["reward"]["value"] == pytest.approx(rows.click.mean())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1:0.5 2:0.3", "sum to 0.8"),
        ("1:1.5 2:-0.5", "from 0 to 1"),
        ("1:0.5 1:0.5", "listed twice"),
        ("1:0.5 7:0.5", "not among the classes"),
        ("1:0.5 2:0.5 other", "nor the example's tag"),
    ],
)
def test_a_line_that_is_no_distribution_is_named(line, cause):
    Path("log").write_text("1:1:0.5 'a |f x\n2:0:0.5 'b |f x\n")
    done = sh("reductions eval --predictions - log", stdin=f"1:0.5 2:0.5 a\n{line}\n", status=1)
    assert ":2: " in done.err and cause in done.err


def test_propensities_that_contradict_the_actions_are_refused():
    sh(f"reductions train train.csv {LOG} --reward click {LINEAR} -o m; predict m test.csv > p")
    wrong = pd.read_csv("test.csv").assign(p=1 / 3)
    wrong.to_csv("wrong.csv", index=False)
    flags = f"wrong.csv {LOG} --reward click"
    for words in (
        "eval m wrong.csv",
        f"eval --predictions p {flags}",
        f"compare {flags} {LINEAR} --folds 2",
    ):
        assert '"big banner" occurs 1.' in sh(f"reductions {words}", status=1).err
    wrong.drop(columns="p").to_csv("without.csv", index=False)
    found = sh_json("reductions eval m without.csv --estimate-propensities --json")
    assert found["reward"]["value"] == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize("design", ["rare action", "some on offer", "duplicates", "groups"])
def test_an_ordinary_log_is_not_refused(design):
    rng = np.random.default_rng(0)
    for seed in range(6):
        rows = simulate(seed, 28, (0.6, 0.39, 0.01) if design == "rare action" else (0.4, 0.3, 0.3))
        rows["x"] = rng.normal(size=len(rows))
        flags = f"{LOG} --reward click --classes '{','.join(ACTIONS)}'"
        if design == "some on offer":
            rows["p"] = 0.5
        if design in ("duplicates", "groups"):
            rows = rows.loc[rows.index.repeat(20 if seed < 1 else 1)]
        if design == "groups":
            rows = rows.assign(user=rows.index, x=rng.normal(size=len(rows)))
            flags += " --group user"
        rows.to_csv("log.csv", index=False)
        sh(f"reductions eval --predictions - log.csv {flags}", stdin="text\n" * len(rows))
