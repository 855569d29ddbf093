"""train, predict, eval and inspect, end to end."""

import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from shell import sh, sh_json
from toy import AWK, NAMES, write_learner, write_toy

from reductions_cli.errors import UsageError
from reductions_cli.learners.builtin.memory_table import lightgbm_module
from reductions_cli.learners.builtin.mixture import DefaultLearner

STACKS = [
    ("weighted", "costing --rounds 3 --seed 5"),
    ("weighted", "costing --quantile 0.9 --rounds 3"),
    ("binary", "probe --grid 4"),
    ("weighted", "probe --grid 3 | costing --rounds 2"),
    ("multiclass", "ecoc --code one-per-class"),
    ("multiclass", "ecoc | probe --grid 3 | costing --rounds 1"),
    ("multiclass", "pairs"),
    ("cost", "oaa | probe --grid 3 | costing --rounds 1"),
    ("cost", "secoc --grid 3 | costing --rounds 1"),
    ("cost", "secoc --grid 3 --thresholds random --estimate-costs | costing --rounds 1"),
    ("cost", "secoc --soft | probe --grid 3 | costing --rounds 1"),
]


def beats_the_constant(model, options="", by=0.6):
    result = sh_json(f"reductions eval {model} test.vw --json {options}")
    return result["loss"] < by * result["constant_loss"]


@pytest.mark.parametrize("learner", ["lightgbm", AWK])
@pytest.mark.parametrize(("problem", "stack"), STACKS)
def test_a_pipe_and_a_stack_write_the_same_good_model_for_any_j(problem, stack, learner):
    write_toy(problem)
    pipe = " | ".join(f"reduce {stage}" for stage in stack.split("|"))
    sh(f"cat train.vw | {pipe} | reductions train --learner {learner} -j 1 -o piped")
    sh(f"reductions train train.vw --stack '{stack}' --learner {learner} -j 3 -o stacked")
    assert Path("piped").read_bytes() == Path("stacked").read_bytes()
    assert beats_the_constant("piped", f"--learner {learner}")


def test_features_of_rows_that_no_subproblem_kept_do_not_shape_the_model():
    write_toy("weighted")
    with open("train.vw", "a") as file:
        file.write("1 1e-9 |f x:1e9 ghost\n1 0 |f spirit\n")
    sh("reduce costing train.vw | reductions train --learner liblinear -o piped")
    sh("reductions train train.vw --stack costing --learner liblinear -o stacked")
    assert Path("piped").read_bytes() == Path("stacked").read_bytes()
    assert sh_json("reductions inspect piped --json")["features"] == 5


@pytest.mark.parametrize(
    ("problem", "stack", "learner"),
    [
        ("weighted", "costing --rounds 2", "lightgbm"),
        ("binary", "probe --grid 5", "lightgbm"),
        ("binary", "probe --grid 3 --on-demand", "lightgbm"),
        ("multiclass", "pecoc --grid 3", "lightgbm"),
        ("multiclass", "ecoc", "liblinear"),
        ("cost", "secoc --soft", "lightgbm"),
        ("cost", "secoc --grid 3", "liblinear"),
    ],
)
def test_one_classifier_serves_any_stack(problem, stack, learner):
    write_toy(problem)
    sh(f"reductions train train.vw --stack '{stack}' --learner {learner} --one-classifier -o m")
    assert Path("m").read_bytes().count(b"classifiers/") == 2  # one member, named twice
    assert beats_the_constant("m")


@pytest.mark.parametrize(
    ("problem", "stack"),
    [("binary", "probe --grid 5 --on-demand"), ("multiclass", "pecoc --grid 3 --on-demand")],
)
def test_probing_on_demand_trains_in_waves_whatever_j_is(problem, stack):
    write_toy(problem)
    for jobs in (1, 3):
        train = f"reductions train train.vw --learner {AWK} -j {jobs} -o m{jobs}"
        sh(f"{train} --stack '{stack} | costing --rounds 2'")
    assert Path("m1").read_bytes() == Path("m3").read_bytes()
    assert beats_the_constant("m1", f"--learner {AWK}")


@pytest.mark.parametrize(
    ("problem", "task", "metric"),
    [
        ("binary", "", "error"),
        ("binary", "--task probability", "squared"),
        ("weighted", "", "weighted"),
        ("multiclass", "", "error"),
        ("cost", "", "cost"),
    ],
)
def test_with_no_stack_train_prints_one_that_can_be_pasted_back(problem, task, metric):
    write_toy(problem)
    said = sh(f"reductions train train.vw {task} -o chosen").err.splitlines()[0]
    sh(f"reductions train train.vw {said[said.index('--task') :]} -o pasted")
    assert Path("chosen").read_bytes() == Path("pasted").read_bytes()
    result = sh_json("reductions eval chosen test.vw --json")
    assert (result["metric"], result["examples"]) == (metric, 150)
    assert result["loss"] < 0.5 * result["constant_loss"]


def test_weights_are_never_dropped_in_silence():
    write_toy("weighted")
    write_learner()
    assert "Costing was added" in sh("reductions train train.vw --learner learner.yaml -o m").err
    assert sh_json("reductions inspect m --json")["stack"] == "costing"


def test_a_one_label_or_empty_subproblem_never_reaches_the_learner():
    write_learner(train=["false", "{model}"])
    Path("train.vw").write_text("b |f x\nb 2 |f y\n")
    stack = "ecoc --classes a,b,c | costing --rounds 20 --max-weight 10"
    done = sh(f"reductions train train.vw --stack '{stack}' --learner learner.yaml -o m")
    assert "every prediction will be the same" in done.err
    assert sh("predict m train.vw --learner learner.yaml").out == "b\nb\n"


def test_subproblems_train_side_by_side():
    """Each of the two waits for the other, so one at a time would run into the timeout."""
    write_toy("weighted", 50)
    meet = 'touch "here$$"; until [ "$(ls here* | wc -l)" = 2 ]; do sleep 0.05; done; echo >"$0"'
    write_learner(train=["sh", "-c", meet, "{model}"])
    stack = "--stack 'costing --rounds 2'"
    sh(f"reductions train train.vw {stack} --learner learner.yaml -j 2 --timeout 60 -o m")
    assert len(list(Path().glob("here*"))) == 2


def test_features_are_numbered_and_scaled_the_same_in_training_and_prediction():
    Path("train.vw").write_text("1 |f size:10 red\n-1 |f size:30 |e rare:4\n1 |f size:20\n")
    spy = ["sh", "-c", 'cp "$0" seen.test; sed s/.*/1/ "$0"', "{test}", "{model}"]
    train = ["sh", "-c", 'tee seen.train <"$0" >"$1"', "{train}", "{model}"]
    write_learner(scale=True, train=train, predict=spy)
    sh("reductions train train.vw --learner learner.yaml -o m")
    sh("predict m --learner learner.yaml", stdin="|e rare:2 |f new size:30\n|f red\n")
    assert Path("seen.train").read_text() == "1 2:1 3:-1.22474\n-1 1:1 3:1.22474\n1 3:0\n"
    assert Path("seen.test").read_text() == "-1 1:0.5 3:1.22474\n-1 2:1 3:-2.44949\n"


@pytest.mark.parametrize(
    ("no", "yes"), [("0", "1"), ("-1", "+1"), ("0.0", "1.0"), ("no", "yes"), ("False", "True")]
)
def test_answers_keep_the_training_files_spelling_and_the_tags(no, yes):
    Path("train.vw").write_text(f"{yes} |f a\n{no} |f b\n" * 20)
    sh("reductions train train.vw -o m")
    assert (
        sh("predict m", stdin="'one |f a\n\n|f b\ntwo|f b\n").out == f"{yes} one\n{no}\n{no} two\n"
    )
    assert sh_json("reductions eval m --json", stdin="1 |f a\n-1 |f b\n")["loss"] == 0


def test_a_line_buffered_predict_answers_each_line_as_it_arrives():
    sh("reductions train -o m", stdin="yes |f a\nno |f b\n" * 20)
    command, pipe = ["timeout", "120", "predict", "m", "--line-buffered"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as process:
        for line, answer in (("|f a\n", "yes\n"), ("|f b\n", "no\n"), ("'x |f a\n", "yes x\n")):
            process.stdin.write(line)
            assert process.stdout.readline() == answer
        process.stdin.close()


def test_a_probability_needs_to_know_which_named_class_is_meant():
    Path("train.vw").write_text("spam |f a\nham |f b\n" * 20)
    assert "--positive" in sh("reduce probe train.vw", status=2).err
    sh("reductions train train.vw --stack 'probe --grid 4 --positive ham' -o m")
    assert sh("predict m", stdin="|f a\n|f b\n").out == "0\n1\n"


def pairs_of(line):
    return {name: float(value) for name, value in (pair.split(":") for pair in line.split())}


def test_pecocs_scores_are_probabilities_that_agree_with_its_answers():
    write_toy("multiclass")
    sh("reductions train train.vw --stack 'pecoc --grid 4' -o m")
    answers = sh("predict m test.vw").out.split()
    for answer, line in zip(
        answers, sh("predict m test.vw --scores").out.splitlines(), strict=True
    ):
        probabilities = pairs_of(line)
        assert list(probabilities) == NAMES and min(probabilities.values()) >= 0
        assert sum(probabilities.values()) == pytest.approx(1, abs=1e-5)
        assert probabilities[answer] == max(probabilities.values())


def test_secocs_scores_are_called_shares_unless_they_are_costs():
    Path("train.vw").write_text("1:10 2:20 3:40 |f a\n1:300 2:100 3:200 |f b\n" * 100)
    sh("reductions train train.vw --stack 'secoc --soft' -o shares")
    sh("reductions train train.vw --stack 'secoc --soft --estimate-costs' -o costs")
    assert "shares" in sh("predict shares --scores", stdin="|f b\n").err
    costs = sh("predict costs --scores", stdin="|f b\n")
    assert pairs_of(costs.out) == pytest.approx({"1": 300, "2": 100, "3": 200}, rel=0.03)
    assert costs.err == ""


def test_an_examples_answer_does_not_depend_on_its_neighbours_even_in_a_tie():
    write_toy("multiclass")
    write_learner()  # yes to every class, so all three tie
    stack = "--stack 'ecoc --code one-per-class'"
    sh(f"reductions train train.vw {stack} --learner learner.yaml -o m")
    forwards = sh("predict m test.vw --learner learner.yaml").out
    assert set(forwards.split()) == set(NAMES)
    assert sh("tac test.vw | predict m --learner learner.yaml | tac").out == forwards


@pytest.mark.parametrize(
    ("train", "task", "test", "expected"),
    [
        ("1 |a", "weighted", "1 1 |a\n-1 5 |a\n1 2 |a", (5 / 3, 1, "-1")),
        ("1 |a", "probability", "1 |a\n-1 |a\n-1 |a\n-1 |a", (0.75, 0.1875, 0.25)),
        ("a:0 b:1 |a", "cost", "a:4 b:1 |a\na:2 b:3 |a", (3, 2, "b")),
    ],
)
def test_eval_shows_the_mean_loss_beside_the_best_constant(train, task, test, expected):
    sh(f"reductions train --task {task} -o m", stdin=train)
    result = sh_json("reductions eval m --json", stdin=test)
    assert (result["loss"], result["constant_loss"], result["constant_answer"]) == expected
    assert f"(always {expected[2]})" in sh("reductions eval m", stdin=test).out


def test_inspect_describes_data_a_stream_and_a_model():
    Path("train.vw").write_text("[b]a |f x:1\nb 3 |f x:2 |g y\nc |f x:3\nb |f x:2\n")
    data = sh_json("reductions inspect train.vw --json")
    assert (data["problem"], data["examples"], data["features"]) == ("multiclass", 4, 2)
    assert [row["examples"] for row in data["by_class"]] == [1, 2, 1]
    assert "[b]a" in sh("reductions inspect train.vw").out
    stream = sh_json("reduce ecoc train.vw | reductions inspect --json")
    assert (stream["subproblems"], stream["examples"], stream["whole"]) == (3, 12, True)
    assert stream["by_subproblem"][1]["about"] == "classes [b]a, b against the rest"
    assert not sh_json("reduce ecoc train.vw | head -5 | reductions inspect --json")["whole"]
    sh("reductions train train.vw --stack ecoc -o m")
    model = sh_json("reductions inspect m --json")
    assert (model["kind"], model["stack"], model["learner"]) == ("model", "ecoc", "default")
    assert sh_json("reductions inspect --json", stdin="|f a b\n")["problem"] == "unlabelled"


def test_a_terminal_gets_a_progress_bar_and_a_makefile_gets_nothing():
    write_toy("binary")
    command = ["reductions", "train", "train.vw", "--stack", "probe --grid 4", "-o", "m"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    screen, terminal = pty.openpty()
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = subprocess.run(["cat"], stdin=screen, capture_output=True).stdout
    os.close(screen)
    assert b"training" in shown and "━".encode() in shown


@pytest.mark.parametrize("rows", [300, 60_000])
def test_the_default_learner_beats_lightgbms_own_settings_on_few_rows_and_on_many(
    rows,
):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows + 1000, 5))
    truth = 1 / (1 + np.exp(-2 * x[:, 0] - x[:, 1] * x[:, 2]))
    labels = rng.uniform(size=len(x)) < truth
    lines = [
        f"{int(y)} |f " + " ".join(f"x{i}:{v:.3f}" for i, v in enumerate(row)) + "\n"
        for y, row in zip(labels, x, strict=True)
    ]
    sh("reductions train --task probability -o m", stdin="".join(lines[:rows]))
    estimates = np.array(sh("predict m", stdin="".join(lines[rows:])).out.split(), float)
    lightgbm = lightgbm_module()
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    stock = lightgbm.train(settings, lightgbm.Dataset(x[:rows], labels[:rows])).predict(x[rows:])
    ours, theirs = (((each - truth[rows:]) ** 2).mean() for each in (estimates, stock))
    assert ours < theirs < truth.var()


@pytest.mark.parametrize("word", ["num_leafs=2", "metric=auc", "objective=l2", "num_leaves=many"])
def test_the_default_learner_refuses_a_setting_that_it_would_ignore_or_misuse(word):
    with pytest.raises(UsageError, match=word.partition("=")[0]):
        DefaultLearner("", (word,))


def test_a_stream_with_nothing_to_learn_gives_the_same_model_as_a_stack():
    Path("train.vw").write_text("1:1 2:0 |f a\n1:1 3:2 |f b\n")
    sh("reduce secoc --soft train.vw | reductions train -o piped")
    sh("reductions train train.vw --stack 'secoc --soft' -o stacked")
    assert Path("piped").read_bytes() == Path("stacked").read_bytes()
    answered = sh("predict piped train.vw")
    assert (answered.out, answered.err) == ("2\n1\n", "")


def test_the_default_learner_takes_wide_sparse_data_and_settings():
    rng = np.random.default_rng(0)
    noise = (" ".join(f"w{word}" for word in rng.integers(5000, size=5)) for _ in range(400))
    lines = "".join(f"{i % 2} |t cue{i % 2} {words}\n" for i, words in enumerate(noise))
    sh("reductions train -o m --learner-args 'n_estimators=7 num_leaves=4'", stdin=lines)
    assert sh("predict m", stdin="|t cue0 w1\n|t cue1 w1\n").out == "0\n1\n"
