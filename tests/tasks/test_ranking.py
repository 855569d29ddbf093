"""Ranking, by estimated gain and by pairs."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shell import sh, sh_json
from sklearn.metrics import ndcg_score, roc_auc_score

import reductions_cli
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.datasets.training_input import open_training
from reductions_cli.formats.source import Source
from reductions_cli.learners.catalog import learner_to_train
from reductions_cli.log import Progress
from reductions_cli.reductions.list_losses import gains, misordered
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.selection.cross_validation import Validation
from reductions_cli.training.plan import plan_subproblems
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

YES_OR_NO = "--learner liblinear --learner-args '-s 2'"
LINEAR = "--learner default:linear"
FORMS = {
    "vw": ("", "{g} qid:{q} |f x:{x} z:{z}\n", ""),
    "svm": ("", "{g} qid:{q} 1:{x} 2:{z}\n", ""),
    "csv": ("query,grade,x,z\n", "q{q},{g},{x},{z}\n", "--label grade --group query"),
}


def write(form="vw", lists=60):
    rng, (header, line, flags) = np.random.default_rng(0), FORMS[form]
    for name in ("train", "test"):
        text = header
        for q in range(lists):
            for x, z in rng.uniform(size=(rng.integers(1, 15), 2)).round(3):
                text += line.format(g=int(max(0, 3 * x + rng.normal() / 4)), q=q, x=x, z=z)
        Path(f"{name}.{form}").write_text(text)
    return f"--task ranking {flags}"


def one_list(grades):
    return Labels.of(np.column_stack([0 * grades, np.arange(len(grades)), grades]).astype(float))


def pairs_stage(**settings):
    return (
        Stack(ProblemSpec(Problem.RANKING))
        .with_stage(StageRequest("list-pairs", settings))
        .stages[0]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "flags"),
    [
        ("vw", ""),
        ("svm", YES_OR_NO),
        ("csv", LINEAR),
        ("csv", "--stack 'list-pairs --soft'"),
        ("vw", f"--stack 'list-pairs --difference' {YES_OR_NO}"),
        ("svm", f"--stack 'list-pairs --soft --opponents 4' {LINEAR}"),
        ("vw", f"--tune {LINEAR}"),
    ],
)
def test_a_ranker_beats_a_random_order_within_its_bound(form, flags):
    sh(f"reductions train train.{form} {write(form)} {flags} -o m")
    found, audit = (sh_json(f"reductions {c} m test.{form} --json") for c in ("eval", "audit"))
    assert found["examples"] == audit["examples"] == 60
    assert found["loss"] == pytest.approx(1 - found["ndcg"])
    assert found["loss"] < found["constant_loss"] / 4
    assert audit["holds"] is (None if "--opponents" in flags else True)
    scores = [*map(float, sh(f"predict m test.{form}").out.splitlines())]
    assert len(scores) == found["rows"]
    assert reductions_cli.load("m").predict(f"test.{form}") == pytest.approx(scores)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("stage", ["gain --soft", "gain --cross --grid 3", "list-pairs --pairs 2"])
def test_a_pipe_and_a_stack_give_the_same_ranker(form, stage):
    flags = write(form, 30)
    sh(f"reduce {stage} train.{form} {flags} | reductions train {LINEAR} -o piped")
    sh(f"reductions train train.{form} {flags} --stack '{stage}' {LINEAR} -o stacked")
    assert Path("piped").read_bytes() == Path("stacked").read_bytes()


def test_valid_serves_pairs_in_a_pipe_as_in_a_stack():
    flags = write()
    sh("reduce list-pairs train.vw | reductions train --valid test.vw -o piped")
    sh(f"reductions train train.vw {flags} --stack list-pairs --valid test.vw -o stacked")
    assert sh("predict piped test.vw").out == sh("predict stacked test.vw").out


@pytest.mark.parametrize("grades", [2, 5])
def test_ndcg_and_auc_are_scikit_learns_even_with_ties(grades):
    rng = np.random.default_rng(1)
    true, scores = rng.integers(grades, size=(20, 25)), rng.integers(4, size=(20, 25))
    lines = [f"{g} qid:{q} |f a\n" for q, row in enumerate(true) for g in row]
    Path("f").write_text("".join(lines) + "0 qid:none |f a\n0 qid:none |f b\n")
    Path("p").write_text("".join(f"{score}\n" for score in [*scores.ravel(), 1, 2]))
    found = sh_json("reductions eval --predictions p f --task ranking --json")
    assert found["ndcg"] == pytest.approx((20 * ndcg_score(2**true - 1, scores, k=10) + 1) / 21)
    auc = np.mean([*map(roc_auc_score, true, scores)]) if grades == 2 else None
    assert found["auc"] == pytest.approx(auc)


@pytest.mark.parametrize("size", [1, 2, 5, 6, 9, 40])
def test_a_short_list_gives_each_pair_once_and_a_long_one_a_sample_of_equal_weight(size):
    pairs, made = pairs_stage(pairs=4).training_rows(one_list(np.arange(size) / 4))
    assert len({frozenset(pair) for pair in zip(*pairs, strict=True)}) == len(made)
    assert len(made) == min(size * (size - 1) // 2, 4 * size) == len(set(made.row))
    assert made.weight.sum() == pytest.approx(size * (size - 1) / 2)
    assert ((made.target > 0) == (pairs.first > pairs.second)).all()


def test_sorting_by_wins_at_most_doubles_the_pairs_regret():
    rng, stage, shares = np.random.default_rng(0), pairs_stage(), []
    for _ in range(500):
        labels = one_list(rng.integers(rng.integers(2, 4), size=rng.integers(2, 9)))
        lists = Lists.of_labels(labels)
        pairs = stage.test_rows(lists, labels.row)
        assert {*zip(*pairs, strict=True)} == {*itertools.permutations(range(len(labels)), 2)}
        made = stage.test_labels(labels, pairs)
        wrong = rng.uniform(size=len(made)) < rng.uniform()
        scores = stage.row_scores(1.0 * ((made.target > 0) ^ wrong), pairs, len(labels))
        bound = stage.bound(made, np.array([made.weight * abs(made.target) @ wrong]), 0)
        shares.append(misordered(lists, gains(labels), scores)[0] / (bound or 1e-3))
    assert 0.6 < max(shares) <= 1 + 1e-9


def test_a_list_and_its_copy_share_a_fold_in_tuning():
    points = np.random.default_rng(0).normal(size=(120, 3))
    frame = pd.DataFrame(points).add_prefix("x").assign(grade=np.arange(120) % 3)
    copies = [frame.assign(query=np.arange(120) // 4 + first) for first in (0, 100)]
    pd.concat(copies).to_csv("train.csv", index=False)
    flags = "--label grade --group query --task ranking --stack 'gain --soft' --learner lightgbm"
    said = sh(
        f"reductions train train.csv {flags} --learner-args num_iterations=200 --tune -o m"
    ).err
    # The grades are noise, so only a leak could promise a good order.
    assert float(said.partition("expect a loss of ")[2].split()[0]) > 0.1


def test_lists_stay_whole_in_early_stopping_tuning_and_compare():
    write()
    sh("sed p train.vw > twice.vw")
    source, options = Source.of(["twice.vw"]), LabelOptions(Problem.RANKING)
    examples = open_examples(source, options)
    data = TrainingSet(examples, Progress())
    validation = Validation(examples.stack, data, Training(), 1)
    for number in range(validation.folds):
        fold = validation.fold(number, validation.training)
        assert len(fold.held) + len(fold.training) == len(data.labels)
        assert not {*fold.held.target[:, 0]} & {*fold.training.target[:, 0]}
    requests, learner = [StageRequest("list-pairs")], learner_to_train("default", ())
    pairs = plan_subproblems(
        open_training(source, options, requests), requests, learner, Training()
    ).data
    lists = data.labels.target[pairs.labels.row // 1000 - 1, 0]
    assert (pairs.design.groups == lists).all()
    Path("e.yaml").write_text(
        "version: 2\ndata:\n  - {train: train.vw, task: ranking, folds: 3}\n"
        "stacks: [gain --soft, list-pairs]\nlearners: ['default:linear']\n"
    )
    assert "ndcg" in sh("reductions compare e.yaml").out


def test_a_table_needs_its_group_to_predict_only_by_pairs():
    flags = write("csv")
    sh("cut -d, -f3,4 test.csv > bare.csv")
    sh(f"reductions train train.csv {flags} {LINEAR} -o gain")
    sh(f"reductions train train.csv {flags} {LINEAR} --stack list-pairs -o pairs")
    assert sh("predict gain bare.csv").out == sh("predict gain test.csv").out
    assert "--group" in sh("predict pairs bare.csv", status=1).err
    assert (
        "--group" in sh("cut -d, -f2- test.csv > g.csv; reductions eval gain g.csv", status=1).err
    )
    joined = sh("predict pairs test.csv --join").out.splitlines()[1:]
    assert [line.split(",")[-1] for line in joined] == sh("predict pairs test.csv").out.splitlines()
    assert sh_json("reductions explain pairs test.csv --json")["features"][0]["name"] == "x"


@pytest.mark.parametrize("form", FORMS)
def test_lists_that_span_batches_stay_whole(form):
    header, line, flags = FORMS[form]
    rows = (line.format(g=n % 3, q=n // 20_001, x=n % 7, z=1e9 + n) for n in range(45_000))
    Path("f").write_text(header + "".join(rows))
    found = sh_json(f"reductions inspect f --task ranking {flags} --json")
    assert (found["examples"], found["rows"]) == (3, 45_000)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 qid:1 |f a", "began on line 1"),
        ("1 |f a", "in no list"),
        ("good qid:2 |f a", "not a grade"),
        ("1 2 qid:2 |f a", "no weight"),
        ("1:0.5 qid:2 |f a", "not a grade"),
        ("-1 qid:2 |f a", "from 0 to 30"),
    ],
)
def test_a_bad_row_is_named_with_its_line(line, cause):
    Path("f").write_text(f"1 qid:1 |f a\n0 qid:2 |f b\n{line}\n")
    said = sh("reductions train f --task ranking -o m", status=1).err
    assert "f:3: " in said
    assert cause in said


def test_a_qid_with_no_task_says_which_to_give():
    write()
    assert "--task ranking" in sh("reductions train train.vw -o m", status=1).err


def test_lists_of_one_row_can_be_scored_but_teach_no_pair():
    sh(f"reductions train train.vw {write()} --stack list-pairs {YES_OR_NO} -o m")
    Path("f").write_text("1 qid:1 |f x:1\n0 qid:2 |f x:0\n")
    assert sh("predict m f").out.splitlines() == ["0.5", "0.5"]
    assert sh_json("reductions audit m f --json")["regret"] == 0
    assert "nothing to compare" in sh("reductions train f --stack list-pairs -o n", status=1).err
