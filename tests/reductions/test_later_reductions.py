"""Weighted all pairs, quanting, the least expected cost and bandit logs."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from known import answer, bound, build, leaf_problems, outcomes, perfect_answers, task
from shell import sh, sh_json
from toy import write_toy

from reductions_cli.data.labels import Labels
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.datasets.model_labels import ModelLabels
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.errors import DataError, UsageError
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.metrics import evaluate
from reductions_cli.evaluation.off_policy import reliability_warning
from reductions_cli.formats.source import Source
from reductions_cli.learners.base import Abilities
from reductions_cli.model.learner_record import LearnerRecord
from reductions_cli.model.trained import TrainedModel
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.plan import default_stages
from reductions_cli.workflows.cost_matrix_rule import rule_under


def test_weighted_all_pairs_shares_each_rise_in_cost_among_the_classes_below_it():
    example = outcomes([[7.0, 1.0, 3.0]], [1])  # values 2 + 4/2, 0 and 2
    leaves = leaf_problems(build(Problem.COST, example, 3, ("wap", {})), example)
    assert [(leaf.target[0], leaf.weight[0]) for leaf in leaves] == [(0, 4), (0, 2), (1, 2)]


def test_weighted_all_pairs_learns_nothing_about_a_class_that_is_left_out():
    example = outcomes([[7.0, np.nan, 3.0]], [1])
    stack = build(Problem.COST, example, 3, ("wap", {}))
    assert [leaf.weight.tolist() for leaf in leaf_problems(stack, example)] == [[], [4], []]
    assert stack.stages[0].bound(example, np.zeros(3), 0) is None


def test_least_cost_picks_a_choice_that_is_not_the_likeliest_class():
    truth = outcomes([[0.0, 1, 1], [50, 0, 9], [1, 1, 0]], [0.6, 0.1, 0.3])
    for settings in ({}, {"pairs": True}):
        stack = build(Problem.COST, truth, 3, ("least-cost", settings))
        heard = perfect_answers(stack, truth)
        assert answer(stack, heard) == 1
        assert stack.decode(lambda leaf, heard=heard: heard[[leaf]])[0] == pytest.approx(
            truth.weight @ truth.target, rel=1e-4
        )


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.9])
def test_quanting_is_within_its_bound_and_perfect_answers_give_the_quantile(quantile):
    rng = np.random.default_rng(0)
    for trial in range(60):
        truth = outcomes(rng.lognormal(size=7) - 1, rng.dirichlet(np.ones(7)))
        grid = 3 + trial % 6
        stack = build(
            Problem.QUANTILE, truth, 0, ("quanting", {"quantile": quantile, "grid": grid})
        )
        heard = np.abs(perfect_answers(stack, truth) - (rng.uniform(size=grid) < trial % 4 / 4))
        each = [
            task_of(stack).losses(truth, np.full(7, said)).sum()
            for said in (answer(stack, heard), *truth.target)
        ]
        regret = each[0] - min(each[1:])
        assert regret <= bound(stack, truth, heard) + 1e-9
        assert regret < 1e-9 or grid < 6 or trial % 4


@pytest.mark.parametrize("outliers", [[], [1e6], [-1e9, 1e4, 1e30]])
def test_rare_outliers_take_no_cell_from_quanting(outliers):
    amounts = Labels.of(np.append(np.random.default_rng(0).uniform(size=200), outliers))
    edges = build(Problem.QUANTILE, amounts, 0, ("quanting", {})).stages[0].edges
    assert len(set(edges)) == 33
    assert 0 <= edges[0] < edges[-1] <= 1


def test_outliers_common_enough_to_be_the_answer_keep_their_cell():
    amounts = Labels.of(np.append(np.random.default_rng(0).uniform(size=200), [1e6] * 20))
    assert build(Problem.QUANTILE, amounts, 0, ("quanting", {})).stages[0].edges[-1] == 1e6


def test_two_quantiles_are_not_compared_and_amounts_can_be_inspected():
    Path("q.vw").write_text("".join(f"{n / 7} |f x:{n}\n" for n in range(30)))
    stacks = "stacks: [quanting, quanting --quantile 0.9]"
    Path("e.yaml").write_text(
        f"version: 1\ndata: [{{train: q.vw, task: quantile, folds: 2}}]\n{stacks}\n"
    )
    assert "cannot be compared" in sh("reductions compare e.yaml", status=2).err
    assert sh_json("reductions inspect q.vw --task quantile --json")["examples"] == 30


@pytest.mark.slow
def test_a_quantile_model_covers_its_share_and_a_pipe_agrees():
    rng = np.random.default_rng(0)
    for name in ("train.vw", "test.vw"):
        x = rng.uniform(size=1500)
        y = 1e6 + 30 * x + 2 * rng.logistic(size=1500)
        Path(name).write_text("".join(f"{b:.3f} |f x:{a:.4f}\n" for a, b in zip(x, y, strict=True)))
    stage, learner = "quanting --quantile 0.8", "--learner default:linear"
    sh(f"reductions train train.vw --stack '{stage}' {learner} -o m")
    sh(f"reduce {stage} train.vw | reductions train {learner} -o piped && cmp m piped")
    found = sh_json("reductions eval m test.vw --json")
    assert found["metric"] == "pinball"
    assert found["loss"] == pytest.approx(1.0, rel=0.1)  # the least: 2 x the entropy of 0.8
    assert found["coverage"]["below"]["value"] == pytest.approx(0.8, abs=0.05)
    again = "predict m test.vw | reductions eval --predictions - test.vw --quantile 0.8 --json"
    assert sh_json(again)["loss"] == pytest.approx(found["loss"], rel=1e-5)


def test_a_cost_matrix_changes_the_answers_with_no_retraining():
    write_toy("multiclass")
    Path("plain.csv").write_text("true,fox,cat,dog\nCat,1,0,1\ndog,1,1,0\nfox,0,1,1\n")
    Path("wary.csv").write_text("true,pet it,run\ncat,0,1\ndog,0,1\nfox,200,0\n")
    sh("reductions train train.vw --learner default:linear -o m")
    assert sh("predict m test.vw --cost-matrix plain.csv").out == sh("predict m test.vw").out
    answers = np.array(sh("predict m test.vw --cost-matrix wary.csv").out.split())
    is_fox = np.array([line[:3] == "fox" for line in Path("test.vw").read_text().splitlines()])
    assert set(answers) == {"pet%20it", "run"}
    assert np.mean(answers == "run") > is_fox.mean() + 0.1
    found = sh_json("reductions eval m test.vw --cost-matrix wary.csv --json")
    paid = np.where(is_fox, 200 * (answers != "run"), answers == "run")
    assert (found["metric"], found["loss"]) == ("cost", pytest.approx(paid.mean()))


def test_a_cost_model_takes_a_new_matrix_too():
    write_toy("cost")
    Path("costs.csv").write_text("true,cat,dog,fox\ncat,1,0,1\ndog,1,0,1\nfox,1,0,1\n")
    sh("reduce least-cost train.vw | reductions train --learner default:linear -o m")
    assert set(sh("predict m test.vw --cost-matrix costs.csv").out.split()) == {"dog"}


@pytest.mark.parametrize(
    ("stage", "matrix", "error", "message"),
    [
        ({"soft": True}, "t,a,b\n1,0,1\n2,1,0\n", DataError, "no row for the model's class 3"),
        ({"soft": True}, "t,a,b\n1,0,1\n2,1,0\n3,,1\n", DataError, "class '3' has no cost for 'a'"),
        ({}, "t,a,b\n1,0,1\n2,1,0\n3,0,1\n", UsageError, "needs class probabilities"),
    ],
)
def test_a_cost_matrix_that_cannot_be_used_is_refused(stage, matrix, error, message):
    Path("costs.csv").write_text(matrix)
    stack = build(Problem.MULTICLASS, None, 3, ("oaa", stage))
    with pytest.raises(error, match=message.replace("'", ".")):
        rule_under(
            "costs.csv", TrainedModel(stack, None, LearnerRecord("vw", preset=True), {}, {}, 0)
        )


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("2:1:0", "probability is 0"),
        ("2:1:1.5", "probability is 1.5"),
        ("2:x:0.5", "not a number"),
        ("2:1", "not a line of a bandit log"),
        ("2", "not a line of a bandit log"),
        (":1:0.5", "not a line of a bandit log"),
        ("2:1:0.5 3 4", "more than the action"),
    ],
)
def test_a_bad_line_of_a_log_is_named(label, message):
    Path("log.vw").write_text(f"1:0:0.5 |f a\n2:1:0.5 |f b\n{label} |f a\n")
    with pytest.raises(DataError, match=f"log.vw:3: .*{message}"):
        open_examples(Source.of(["log.vw"]), LabelOptions(), None)


def test_one_action_does_not_bind_a_policy_until_a_list_is_seen():
    reader = ModelLabels(Source.of([]), task(Problem.BANDIT, ["1", "2", "3"]).rule(), None)
    allowed = [reader._allowed(label) for label in (b"", b"2:1:0.5", b"2", b"1 3", b"2:0 3:1")]
    assert allowed == [[1, 1, 1], [1, 1, 1], [1, 1, 1], [1, 0, 1], [0, 1, 1]]


def off_policy_of(log, answers):
    return evaluate(
        LabelledPredictions(
            task(Problem.BANDIT, ("a", "b")), Labels.of(np.array(log)), np.array(answers)
        )
    )


def test_the_off_policy_estimates_by_hand():
    found = off_policy_of([[0, 2, 0.5], [1, 3, 0.25], [1, 9, 0.5], [0, 1, 0.5]], [0, 1, 0, 1])
    assert (found.loss, found.off_policy.matched) == ((4 + 12) / 4, 2)
    assert found.off_policy.self_normalised == pytest.approx(16 / 6)
    assert found.off_policy.effective_examples == pytest.approx(36 / 20)
    assert (found.constant_answer, found.constant_loss) == ("a", 3.75 + (-3.5 - 5.5) / 4)


def test_gains_on_a_log_ignore_a_shift_in_costs_and_an_action_that_was_never_taken():
    log = np.array([[0, 2, 0.5], [0, 3, 0.25], [0, 9, 0.5]])
    plain, shifted = (off_policy_of(log + np.array([0, by, 0]), [0, 1, 0]) for by in (0, 100))
    assert plain.constant_answer == shifted.constant_answer == "a"
    assert plain.gain_over_constant.value == pytest.approx(shifted.gain_over_constant.value)
    assert plain.off_policy.gain_over_log.value == pytest.approx(
        shifted.off_policy.gain_over_log.value
    )


def test_a_two_class_model_is_judged_on_a_log():
    Path("log.vw").write_text("yes:3:0.5 |f a\n")
    reader = ExampleReader(
        Source.of(["log.vw"]),
        task(Problem.BINARY, ["no", "yes"]).rule(),
        None,
        Vocabulary([], grows=False),
        True,
    )
    (queries,) = reader.read(9)
    assert (reader.task.problem, queries.labels.target.tolist()) == (Problem.BANDIT, [[1, 3, 0.5]])


def test_a_log_that_cannot_support_an_estimate_is_doubted():
    def doubt_of(log):
        return (
            reliability_warning(off_policy_of(log, [0] * len(log)).off_policy, len(log)) or "none"
        )

    assert doubt_of([[0, 1, 0.5], [1, 1, 0.5], [0, 0, 0.5], [1, 0, 0.5]] * 250) == "none"
    assert "costs are alike" in doubt_of([[0, 1, 0.5], [1, 1, 0.5]] * 500)
    assert "rests on about 10" in doubt_of([[0, 1, 0.5], [1, 1, 0.5]] * 10)
    assert "biased" in doubt_of([[0, 1, 0.9], [1, 1, 0.1]] * 500)


SOFT, LINEAR, HARD = (
    Abilities(True, True),
    Abilities(True, True, linear=True),
    Abilities(True, False),
)


def training_set(width, labels=None):
    return SimpleNamespace(width=width, labels=labels, entries=0, stored=0, featurizer=None)


@pytest.mark.parametrize(
    ("problem", "classes", "width", "abilities", "chosen"),
    [
        (Problem.MULTICLASS, 26, 10, SOFT, "oaa"),
        (Problem.MULTICLASS, 1000, 10, SOFT, "oaa"),
        (Problem.MULTICLASS, 32, 10, LINEAR, "pairs"),
        (Problem.MULTICLASS, 33, 10, LINEAR, "shortlist"),
        (Problem.MULTICLASS, 33, 10**4, LINEAR, "oaa"),
        (Problem.MULTICLASS, 33, 10, replace(LINEAR, interactive=False), "oaa"),
        (Problem.MULTICLASS, 32, 10, HARD, "pairs"),
        (Problem.MULTICLASS, 1000, 10, HARD, "oaa"),
        (Problem.BANDIT, 5, 100, HARD, "offset-tree"),
        (Problem.BANDIT, 5, 100, Abilities(True, False, interactive=False), "oaa"),
        (Problem.QUANTILE, 0, 100, SOFT, "quanting"),
    ],
)
def test_the_default_follows_the_problem_its_size_and_the_learner(
    problem, classes, width, abilities, chosen
):
    stack = Stack(ProblemSpec(problem, tuple(str(number) for number in range(classes))))
    learner = SimpleNamespace(abilities=abilities)
    assert default_stages(stack, learner, 0, training_set(width))[0].name == chosen


def test_the_default_sees_whether_costs_go_by_class():
    rng = np.random.default_rng(0)
    by_class = (rng.uniform(1, 9, (4, 4)) * (1 - np.eye(4)))[rng.integers(4, size=300)]
    tables = by_class + rng.normal(size=(300, 1)), by_class * rng.exponential(size=(300, 1))
    stack = Stack(ProblemSpec(Problem.COST, tuple("abcd")))
    sets = [training_set(None, Labels.of(table)) for table in tables]
    chosen = [
        default_stages(stack, SimpleNamespace(abilities=SOFT), 0, data)[0].name for data in sets
    ]
    assert chosen == ["least-cost", "oaa"]
