"""The mean of an amount, and several quantiles."""

from pathlib import Path

import numpy as np
import pytest
from known import answer, bound, build, outcomes, perfect_answers
from shell import sh, sh_json

import reductions_cli
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.survival import quantiles_of_curve
from reductions_cli.tasks.registry import task_of

YES_OR_NO = "--learner liblinear --learner-args '-s 2'"
LEVELS = np.array([0.1, 0.5, 0.9])


def write(name, amounts, xs):
    Path(name).write_text("".join(f"{y} |f x:{x}\n" for y, x in zip(amounts, xs, strict=True)))


def write_line(size=600):
    rng = np.random.default_rng(0)
    for name in ("train.vw", "test.vw"):
        xs = rng.uniform(size=size)
        write(name, 10 * xs + rng.normal(size=size), xs)


def regret(stack, truth, prediction, best):
    losses = (
        task_of(stack).losses(truth, np.full((len(truth), *np.shape(each)), each)).sum()
        for each in (prediction, best)
    )
    return next(losses) - next(losses)


@pytest.mark.parametrize(
    ("problem", "stages", "least_tightness"),
    [
        (Problem.MEAN, [("mean", {"soft": True})], 0.9),
        (Problem.MEAN, [("mean", {"grid": 5})], 0.9),
        (Problem.MEAN, [("mean", {"soft": True}), ("probe", {"grid": 5})], 0.5),
        (Problem.QUANTILE, [("quanting", {"quantile": "0.1,0.5,0.9", "grid": 4})], 0.5),
        (Problem.QUANTILE, [("quanting", {"quantile": "0.2,0.9", "soft": True, "grid": 3})], 0.2),
        (Problem.QUANTILE, [("quanting", {"soft": True, "grid": 8})], 0.2),
    ],
    ids=str,
)
def test_regret_is_within_the_bound_and_the_bound_is_not_idle(problem, stages, least_tightness):
    rng, shares = np.random.default_rng(0), []
    for _ in range(200):
        truth = outcomes(rng.normal(size=6) ** 3, rng.dirichlet(np.ones(6)))
        stack = build(problem, truth, 0, *stages)
        said = perfect_answers(stack, truth)
        wrong = rng.uniform(size=len(said)) if stack.needs_probabilities else 1.0 - (said > 0.5)
        said = np.where(rng.uniform(size=len(said)) < rng.choice([0, 0.3, 1]), wrong, said)
        if not stack.needs_probabilities:
            said = 1.0 * (said > 0.5)
        best = task_of(stack).best_constant(truth)
        shares.append(
            regret(stack, truth, answer(stack, said), best) / (bound(stack, truth, said) + 1e-9)
        )
    assert least_tightness < max(shares) <= 1 + 1e-6


@pytest.mark.parametrize(("settings", "error"), [({"soft": True}, 1e-9), ({}, 0.15)])
@pytest.mark.parametrize("zeros", [0, 0.9])
def test_perfect_answers_give_the_mean_of_a_skewed_amount(settings, error, zeros):
    rng = np.random.default_rng(0)
    amounts = Labels.of(rng.lognormal(0, 2, 5000) * (rng.uniform(size=5000) >= zeros))
    stack = build(Problem.MEAN, amounts, 0, ("mean", settings))
    estimate = answer(stack, perfect_answers(stack, amounts))
    assert estimate == pytest.approx(amounts.target.mean(), rel=error)


def test_a_model_of_a_skewed_amount_is_unbiased():
    rng = np.random.default_rng(0)
    xs = rng.uniform(size=4000)
    amounts = rng.lognormal(2 * xs, 1.5)
    write("train.vw", amounts, xs)
    predictions = reductions_cli.train("train.vw", task="mean").predict("train.vw")
    assert predictions.mean() == pytest.approx(amounts.mean(), rel=0.05)


@pytest.mark.parametrize("learner", ["", YES_OR_NO], ids=["default", "yes or no"])
def test_an_outlier_does_not_erase_the_other_amounts(learner):
    write_line(300)
    Path("strays.vw").write_text("1e9 |f x:0.5\n-1e8 |f x:0.1\n")
    said = sh(f"reductions train train.vw strays.vw --task mean {learner} -o m").err
    assert "--keep-outliers" in said
    found = sh_json("reductions eval m test.vw --json")
    assert found["rmse"] == pytest.approx(found["loss"] ** 0.5)
    assert found["rmse"] < 1.25  # the noise is 1, and a constant has 3


@pytest.mark.parametrize("stage", ["mean --soft", "quanting --soft --grid 4 --quantile 0.1,0.9"])
@pytest.mark.parametrize(
    ("code", "warns"), [(999999999, True), (-999, True), (1050, False), (0, False)]
)
def test_a_code_for_unknown_among_the_amounts_gets_a_warning(stage, code, warns):
    write("train.vw", [*range(1000, 1050)] * 4 + [code] * 8, range(208))
    assert (f"--missing={code}" in sh(f"reduce {stage} train.vw").err) == warns


@pytest.mark.slow
@pytest.mark.parametrize(
    "stage",
    [
        "mean --soft",
        "mean --grid 4",
        "quanting --quantile 0.1,0.9 --grid 3",
        "quanting --quantile 0.1,0.9 --grid 3 --soft",
    ],
)
def test_a_pipe_agrees_with_the_stack_and_the_audit_holds(stage):
    write_line(200)
    sh(f"reduce {stage} train.vw | reductions train -o piped")
    sh(f"reductions train train.vw --stack '{stage}' -o stacked")
    assert sh("predict piped test.vw").out == sh("predict stacked test.vw").out
    assert sh_json("reductions audit piped test.vw --json")["holds"]


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["", YES_OR_NO], ids=["default", "yes or no"])
def test_several_quantiles_rise_and_cover_their_shares(learner):
    write_line()
    grid = "--stack 'quanting --grid 12 | costing --rounds 1'" * bool(learner)
    sh(f"reductions train train.vw --task quantile --quantile 0.9,0.1,0.5 {grid} {learner} -o m")
    rows = np.loadtxt(sh("predict m test.vw").out.splitlines())
    assert rows.shape == (600, 3)
    assert (np.diff(rows) >= 0).all()
    assert reductions_cli.load("m").predict("test.vw") == pytest.approx(rows)
    found = sh_json("reductions eval m test.vw --json")
    assert [each["coverage"] for each in found["quantiles"]] == pytest.approx(LEVELS, abs=0.07)
    assert np.mean([each["pinball"] for each in found["quantiles"]]) == pytest.approx(found["loss"])
    assert found["loss"] < found["constant_loss"] / 2
    assert "coverage" in sh("reductions eval m test.vw").out
    again = "predict m test.vw | reductions eval --predictions - test.vw --quantile .1,.5,.9 --json"
    assert sh_json(again)["loss"] == pytest.approx(found["loss"])


def test_quantiles_of_any_curve_never_cross_nor_leave_the_grid():
    rng = np.random.default_rng(0)
    edges = np.array([0, 0, 1, 1.5, 1.5, 7, 100])
    means = np.clip(rng.normal(0.5, 0.6, (2000, 6)), 0, 1)
    amounts = quantiles_of_curve(means, edges, np.linspace(0.01, 0.99, 30))
    assert (np.diff(amounts) >= 0).all()
    assert 0 <= amounts.min() < amounts.max() <= 100


def test_the_curve_of_a_uniform_amount_is_read_exactly():
    edges = np.array([0, 0.2, 0.3, 0.7, 1])
    means = 1 - (edges[None, 1:] + edges[None, :-1]) / 2
    assert quantiles_of_curve(means, edges, LEVELS)[0] == pytest.approx(LEVELS)


@pytest.mark.slow
def test_the_default_for_a_tail_quantile_covers_its_share():
    write_line(3000)
    found = reductions_cli.train("train.vw", quantile=[0.01, 0.99]).evaluate("test.vw")
    assert [each["coverage"] for each in found["quantiles"]] == pytest.approx(
        [0.01, 0.99], abs=0.01
    )


@pytest.mark.parametrize("flags", ["--task mean", "--quantile 0.3,0.7"])
def test_a_table_of_amounts_can_be_tuned(flags):
    Path("t.csv").write_text("x,y\n" + "".join(f"{x},{x + x % 7}\n" for x in range(80)))
    sh(f"reductions train t.csv --label y {flags} --tune --learner default:linear -o m")
    found = sh_json("reductions eval m t.csv --json")
    assert found["loss"] < found["constant_loss"] / 3


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--task mean", 1, "train.vw:2"),
        ("--quantile 0.5,1", 2, "below 1"),
        ("--quantile half", 2, "0.1,0.5,0.9"),
        ("--task mean --quantile 0.5", 2, "is for --task quantile"),
        ("--quantile 0.5 --stack 'quanting --quantile 0.9'", 2, "Give it once"),
    ],
)
def test_slips_get_a_clear_error(flags, status, message):
    Path("train.vw").write_text("1 |f a\n1,2 |f b\n")
    assert message in sh(f"reductions train train.vw {flags} -o m", status=status).err
