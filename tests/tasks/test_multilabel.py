"""Several labels for each example."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from known import answer, bound, build, decide, perfect_answers
from shell import sh, sh_json
from sklearn.metrics import f1_score, hamming_loss

import reductions_cli
from reductions_cli.data.label_sets import label_sets
from reductions_cli.data.labels import Labels
from reductions_cli.data.sampling_design import INDEPENDENT
from reductions_cli.decisions.f1_threshold import HeldOut, validated_threshold
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.routing import Wanted
from reductions_cli.tasks.registry import task_of

NAMES = np.array(list("abcde"))
TRAIN = "reductions train --task multilabel -o m"


def write(name, seed, size=200):
    """Returns which example has which label. Some have none."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(size, 5))
    has = points + 0.3 * rng.normal(size=(size, 5)) > 0.5
    features = (" ".join(f"{i}:{x:.3f}" for i, x in enumerate(row, 1)) for row in points)
    lines = (f"{','.join(NAMES[own])} |f {text}\n" for own, text in zip(has, features, strict=True))
    Path(name).write_text("".join(lines))
    return has


def tree(classes, arity):
    sets = Labels.of(label_sets((c, (c + 2) % classes) for c in range(classes)))
    return build(Problem.MULTILABEL, sets, classes, ("label-tree", {"arity": arity}))


@pytest.mark.parametrize(
    "stages",
    [
        [("binary-relevance", {})],
        [("binary-relevance", {"threshold": 0.3})],
        [("binary-relevance", {"soft": True, "threshold": 0.3})],
        [("binary-relevance", {}), ("probe", {"grid": 5})],
        [("label-tree", {"arity": 2, "threshold": 0.4})],
    ],
    ids=str,
)
def test_regret_is_within_the_bound_and_the_bound_is_not_idle(stages):
    rng, shares = np.random.default_rng(0), []
    for _ in range(200):
        classes = int(rng.integers(1, 6))
        sets = (tuple(np.flatnonzero(rng.integers(0, 2, classes)).tolist()) for _ in range(4))
        truth = Labels.of(label_sets(sets), rng.dirichlet(np.ones(4)))
        stack = build(Problem.MULTILABEL, truth, classes, *stages)
        said, task = perfect_answers(stack, truth), task_of(stack).regret_problem(truth)[0]
        wrong = rng.uniform(size=len(said)) if stack.needs_probabilities else 1.0 - (said > 0.5)
        said = np.where(rng.uniform(size=len(said)) < rng.choice([0, 0.3, 1]), wrong, said)
        own, least = (
            task.losses(truth, np.full(4, each)).sum()
            for each in (answer(stack, said), task.best_constant(truth))
        )
        shares.append((own - least) / (bound(stack, truth, said) + 1e-9))
    assert 0.4 < max(shares) <= 1 + 1e-6


@pytest.mark.parametrize(("classes", "arity"), [(1, 2), (3, 2), (17, 4), (100, 3)])
def test_the_search_of_a_tree_finds_every_label_above_the_threshold(classes, arity):
    stack = tree(classes, arity)
    stage = stack.stages[0]
    said = np.random.default_rng(0).uniform(size=(50, stage.fanout)) ** 0.3
    full = decide(task_of(stack), stage.decode(said, 0), np.arange(50))
    for ranked_labels in (0, classes):
        routed = stage.route(
            lambda asked: {b: said[rows, b] for b, rows in asked.items()},
            50,
            Wanted(ranked_labels=ranked_labels),
        )
        for own, whole in zip(routed, full, strict=True):
            assert own.labels[: own.chosen] == whole.labels[: whole.chosen]
            assert not ranked_labels or own.labels[:5] == whole.labels[:5]


@pytest.mark.slow
def test_a_tree_asks_and_trains_on_logarithmically_many_nodes():
    def work(classes):
        stack, asked = tree(classes, 16), []
        stage, one = stack.stages[0], Labels.of(label_sets([(7,)]))
        said = perfect_answers(stack, one)

        def ask(questions):
            asked.extend(questions)
            return {branch: said[[branch]] for branch in questions}

        assert stage.route(ask, 1, Wanted())[0].labels == (7,)
        return len(asked), sum(len(stage.encode(one, b)) for b in range(stage.fanout))

    assert work(16) == (16, 16)
    assert work(16**3) == (48, 48)


@pytest.mark.parametrize(
    "flags",
    ["", "--stack 'label-tree --arity 2'", "--learner liblinear --learner-args '-s 2' -j 2"],
    ids=["default", "tree", "yes or no"],
)
def test_eval_agrees_with_scikit_learn_on_what_predict_prints(flags):
    write("train.vw", 0)
    truth = write("test.vw", 1)
    hard = "--stack binary-relevance" * ("liblinear" in flags)
    assert "no label" not in sh(f"{TRAIN} train.vw {flags} {hard}").err
    lines = sh("predict m test.vw").out.splitlines()
    given = np.array([np.isin(NAMES, line.split(",")) for line in lines])
    assert "" in lines
    found = sh_json("reductions eval m test.vw --json")
    assert found["micro_f1"] == pytest.approx(f1_score(truth, given, average="micro"))
    assert found["micro_f1"] == pytest.approx(1 - found["loss"])
    assert found["micro_f1"] > 0.75
    assert found["hamming_loss"] == pytest.approx(hamming_loss(truth, given))
    best = sh("predict m test.vw --top-labels 1").out.split()
    assert found["precision_at_1"] == pytest.approx(truth[np.array(best)[:, None] == NAMES].mean())
    again = "predict m test.vw | reductions eval --predictions - test.vw --task multilabel --json"
    assert sh_json(again)["micro_f1"] == pytest.approx(found["micro_f1"])
    assert sh_json("reductions audit m test.vw --json")["holds"]


@pytest.mark.parametrize("stage", ["binary-relevance --soft", "label-tree --arity 2"])
def test_a_pipe_agrees_with_the_stack(stage):
    write("train.vw", 0, 400)
    sh(f"reduce {stage} train.vw | reductions train --learner default:linear -o piped")
    sh(f"{TRAIN} train.vw --stack '{stage}' --learner default:linear")
    for flag in ("", "--scores"):
        assert sh(f"predict piped train.vw {flag}").out == sh(f"predict m train.vw {flag}").out


def test_the_likeliest_labels_are_those_with_the_highest_scores():
    has = write("train.vw", 0)
    model = reductions_cli.train(
        "train.vw", task="multilabel", learner="default:linear", output="m"
    )
    scores = model.predict("train.vw", scores=True)
    order = np.argsort(-scores, axis=1)[:, :2]
    assert model.predict("train.vw", top_labels=2).tolist() == NAMES[order].tolist()
    above = scores > model.evaluate("train.vw")["threshold"]
    assert model.predict("train.vw").tolist() == [NAMES[row].tolist() for row in above]
    first = sh("predict m train.vw --top-labels 2 --scores").out.splitlines()[0]
    assert first == " ".join(f"{NAMES[c]}:{scores[0, c]:.7g}" for c in order[0])
    by_class = sh_json("reductions inspect train.vw --task multilabel --json")["by_class"]
    assert [each["examples"] for each in by_class] == has.sum(axis=0).tolist()


@pytest.mark.parametrize(("shrinkage", "least", "most"), [(1, 0.35, 0.4), (0.4, 0.1, 0.2)])
def test_validation_lowers_the_threshold_only_if_the_probabilities_run_low(shrinkage, least, most):
    rng = np.random.default_rng(0)
    true = rng.uniform(size=(5, 2000))
    held = [
        HeldOut(shrinkage * row, 1.0 * (rng.uniform(size=2000) < row), INDEPENDENT) for row in true
    ]
    evidence = SimpleNamespace(
        yes_counts=lambda: np.full(5, 4000.0), validate=lambda leaves: {n: held[n] for n in leaves}
    )
    stage = build(Problem.MULTILABEL, None, 5, ("binary-relevance", {"soft": True})).stages[0]
    assert least <= validated_threshold(stage, evidence, 0.38) <= most


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ('tags,x\n"red wine, b",p\n,q\nb,r\n', "--label tags", ["b,red wine", "", "b"]),
        ('tags,x\n"a,b",p\n,q\nb,r\n', "--label tags --tune", ["a,b", "", "b"]),
        ("1,5 3:1\n 2:1\n5 1:1\n", "", ["1,5", "", "5"]),
        ("a,b,a 2 |f p\n, |f q\nb |f r\n", "", ["a,b", "", "b"]),
    ],
    ids=["csv", "tuned", "libsvm", "vw"],
)
def test_every_format_gives_lists_of_labels(text, flags, expected):
    header, *rows = text.splitlines(True) if "--label" in flags else ("", *text.splitlines(True))
    Path("data").write_text(header + "".join(rows) * 20)
    assert "warning" not in sh(f"{TRAIN} data {flags} --learner default:linear").err
    assert sh("predict m data").out.splitlines()[:3] == expected
    found = sh_json("reductions eval m data --json")
    assert (found["examples"], found["micro_f1"]) == (60, 1)


def test_labels_that_the_model_never_saw_are_misses():
    sh(TRAIN, stdin="a |f p\nb |f q\n" * 20)
    found = sh_json("reductions eval m --json", stdin="a,y,z |f p\n")
    assert found["micro_recall"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("label", ["1, 2", "a b", "a,,b", "1:0.5 2:0", "1:0.5:0.2", "a -1"])
def test_a_label_of_the_wrong_kind_is_refused_with_its_line(label):
    assert "<stdin>:2" in sh(TRAIN, stdin=f"a,b |f p\n{label} |f q\n", status=1).err


@pytest.mark.parametrize("text", ["1 |f a\n1,2 |f b\n", "1 1:1\n1,2 2:1\n"])
def test_a_list_without_the_task_points_to_the_flag(text):
    assert "--task multilabel" in sh("reductions train -o m", stdin=text, status=1).err
