"""Doubly robust training and evaluation, estimated propensities, weights, tables and exploring."""

import csv
import io
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from shell import FORMATS, sh, sh_json

import reductions_cli
from reductions_cli.training import cross_fitting

LINEAR = "--learner default:linear"
SCHEMA_LINE = FORMATS / "examples" / "v1.schema-line.vw"
# The mean cost of each action (a column) for each kind of visitor (a row).
MEANS = np.array([[2.0, 3, 4], [8, 6, 7], [5, 5, 3]])
BEST = MEANS.min(axis=1).mean()
SKEWED = np.array([[0.6, 0.2, 0.2], [0.2, 0.2, 0.6], [0.5, 0.3, 0.2]])


def simulate(rows, seed=0):
    """Each visitor's kind, the logged action, its cost and its propensity."""
    random = np.random.default_rng(seed)
    kinds = random.integers(3, size=rows)
    actions = (random.random((rows, 1)) > SKEWED[kinds].cumsum(axis=1)).sum(axis=1)
    costs = (MEANS[kinds, actions] + random.normal(0, 0.5, rows)).round(3)
    return list(zip(kinds, actions, costs, SKEWED[kinds, actions], strict=True))


def write(name, log, label="{a}:{c}:{p}"):
    lines = (f"{label.format(a=a + 1, c=c, p=p)} |f kind={x}\n" for x, a, c, p in log)
    Path(name).write_text("".join(lines))
    Path("kinds.vw").write_text("".join(f"|f kind={x}\n" for x in range(3)))


def write_blocks(name, log):
    with open(name, "w") as file:
        for x, taken, c, p in log:
            print(f"shared |s kind={x}", file=file)
            for a in range(3):
                print(f"0:{c}:{p}" * int(a == taken), f"|a pair={x}{a}", file=file)
            print(file=file)


def answers(model="m"):
    return sh(f"predict {model} kinds.vw").out.split()


@pytest.fixture
def model():
    write("log", simulate(400))
    sh(f"reductions train log {LINEAR} -o m")


@pytest.mark.parametrize(
    "flags",
    [
        f"--stack doubly-robust {LINEAR}",
        f"--stack 'doubly-robust --folds 2 | secoc --soft' {LINEAR}",
        "--stack 'doubly-robust --folds 2' --learner liblinear",
    ],
)
def test_doubly_robust_training_finds_the_best_policy_and_its_bound_holds(flags):
    write("log", simulate(400))
    sh(f"reductions train log {flags} -o m")
    assert answers() == ["1", "2", "3"]
    write("new", simulate(200, 1))
    found = sh_json("reductions audit m new --json")
    assert found["stack"].startswith("doubly-robust")
    assert found["holds"]


def test_the_filter_writes_unbiased_costs_and_agrees_with_the_stack():
    log = simulate(600)
    write("log", log, "{a}:{c}:{p} 'id")
    lines = sh(f"reduce doubly-robust {LINEAR} < log").out
    assert lines.splitlines()[0].endswith(f" 'id |f kind={log[0][0]}")
    costs = np.array([[float(w[2:]) for w in line.split()[:3]] for line in lines.splitlines()])
    kinds = np.array([row[0] for row in log])
    assert np.array([costs[kinds == x].mean(axis=0) for x in range(3)]) == pytest.approx(
        MEANS, abs=0.25
    )
    sh(f"reductions train --stack oaa --cost-cap inf {LINEAR} -o piped", stdin=lines)
    sh(f"reductions train log --stack 'doubly-robust | oaa' {LINEAR} -o m")
    assert sh("predict m kinds.vw --scores").out == sh("predict piped kinds.vw --scores").out


@pytest.mark.parametrize(
    "command", [f"train log --stack doubly-robust {LINEAR} -o other", "eval m log"]
)
def test_no_cost_model_has_seen_a_row_that_it_corrects(model, monkeypatch, command):
    trained, corrected = [], []
    plan, score = cross_fitting.Subproblems, cross_fitting._scores

    def planning(stack, data):
        trained.append(set(data.labels.row))
        return plan(stack, data)

    def scoring(predictor, data, held):
        corrected.append(set(data.labels.row[held]))
        return score(predictor, data, held)

    monkeypatch.setattr(cross_fitting, "Subproblems", planning)
    monkeypatch.setattr(cross_fitting, "_scores", scoring)
    sh(f"reductions {command}")
    assert sum(map(len, corrected)) == len(set().union(*corrected)) == 400
    assert all(one and not one & other for one, other in zip(trained, corrected, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("writer", [write, write_blocks])
def test_the_doubly_robust_estimate_is_unbiased_and_varies_less(writer):
    writer("log", simulate(400))
    policy, found = reductions_cli.train("log", learner="default:linear"), []
    for seed in range(1, 13):
        writer("new", simulate(200, seed))
        report = policy.evaluate("new")
        found.append([report["loss"], report["off_policy"]["doubly_robust"]["value"]])
    means, (plain, robust) = np.mean(found, axis=0), np.std(found, axis=0, ddof=1)
    print(f"true {BEST:.3f}, means {means}, deviations {plain:.3f} and {robust:.3f}")
    assert abs(means[1] - BEST) < 3 * robust / np.sqrt(len(found))
    assert robust < plain / 2


def test_tuning_tries_doubly_robust_training():
    write("log", simulate(100))
    assert "doubly-robust | oaa" in sh(f"reductions train log --tune {LINEAR} -o m").err


def test_a_pipe_and_a_file_of_predictions_get_the_same_estimate(model):
    own = sh_json("reductions eval m log --json")["off_policy"]
    assert sh_json("cat log | reductions eval m --json")["off_policy"] == own
    sh("predict m log > answers")
    assert sh_json("reductions eval --predictions answers log --json")["off_policy"] == own
    assert "doubly robust loss" in sh("reductions eval m log").out


@pytest.mark.slow
def test_propensities_are_estimated_only_on_request():
    write("log", simulate(900), "{a}:{c}")
    assert "--estimate-propensities" in sh("reductions train log -o m", status=1).err
    trained = sh(f"reductions train log --estimate-propensities --stack offset-tree {LINEAR} -o m")
    assert "only if the features explain" in trained.err
    assert answers() == ["1", "2", "3"]
    found = sh_json("reductions eval m log --json")  # as the model was trained that way
    assert found["off_policy"]["mean_weight"] == pytest.approx(1, abs=0.06)
    assert found["loss"] == pytest.approx(BEST, abs=0.3)
    write("known", simulate(9))
    assert "known:1: " in sh("reductions eval m known --estimate-propensities", status=1).err
    sh(f"reductions train known --stack offset-tree {LINEAR} -o other")
    assert "--estimate-propensities" in sh("reductions eval other log", status=1).err


def test_a_skipped_line_does_not_shift_the_estimates(model):
    write("log", simulate(100), "{a}:{c}")
    Path("spoilt").write_text("1:2 |f a:nan\n|f kind=0\n1:x |f a\n" + Path("log").read_text())
    evaluate = "reductions eval m --estimate-propensities --skip-bad-lines --json"
    spoilt = sh(f"{evaluate} spoilt")
    assert "skipped 2 bad lines" in spoilt.err
    unwarned = {"warnings": []}
    assert json.loads(spoilt.out) | unwarned == sh_json(f"{evaluate} log") | unwarned


def test_an_action_that_the_features_rule_out_has_its_propensity_clipped():
    Path("log").write_text("1:1 |f a\n2:1 |f b\n" * 200 + "2:1 |f a\n")
    Path("answers").write_text("2\n" * 401)
    done = sh("reductions eval --predictions answers log --estimate-propensities")
    assert "0.2% of them were clipped at 0.05" in done.err
    assert "all but decide the action" in done.err


def test_a_weighted_line_counts_as_that_many():
    Path("weighted").write_text(
        "1:1:0.5 3.0 |f a\n1:5:0.5 |f a\n2:2.5:0.5 |f a\n2:0:0.5 0.0 |f a\n"
    )
    Path("repeated").write_text("1:1:0.5 |f a\n" * 3 + "1:5:0.5 |f a\n2:2.5:0.5 |f a\n")
    for stack in ("oaa", "offset-tree"):
        sh(f"reductions train weighted --stack {stack} {LINEAR} -o m")
        assert sh("predict m", stdin="|f a\n").out == "1\n"  # unweighted, 2 is the cheaper
    one, other = (sh_json(f"reductions eval m {name} --json") for name in ("weighted", "repeated"))
    for found in (one, other):
        assert (found["loss"], found["constant_loss"]) == pytest.approx((3.2, 1.94))
        assert found["off_policy"]["logged_cost"]["value"] == pytest.approx(2.1)


def test_a_whole_number_that_vw_reads_as_an_action_is_not_taken_for_a_weight():
    vw = pytest.importorskip("vowpalwabbit")
    label = vw.Workspace("--cb 3 --quiet").parse("1:2:0.5 3 |f a").get_label()
    assert ([cost.action for cost in label.costs], label.weight) == ([1, 3], 1)
    assert "3.0" in sh("reductions train -o m", stdin="1:2:0.5 3 |f a\n", status=1).err
    sh("reductions train -o m", stdin="mail:2:0.5 3 |f a\ncall:1:0.5 |f a\n")


def write_table():
    rows = [f"k{x},offer {a},{c},{p}\n" for x, a, c, p in simulate(400)]
    Path("log.csv").write_text("kind,offer,paid,chance\n" + "".join(rows))
    Path("new.csv").write_text("kind\nk0\nk1\nk2\n")


def test_the_filter_passes_a_tables_schema_on_to_the_model():
    write_table()
    columns = f"log.csv --label offer --cost paid --propensity chance {LINEAR}"
    sh(f"reduce doubly-robust {columns} > costs")
    sh(f"reductions train {columns} --stack 'doubly-robust | oaa' -o m")
    sh(f"reductions train costs --stack oaa --cost-cap inf {LINEAR} -o piped")
    assert sh("predict piped new.csv --scores").out == sh("predict m new.csv --scores").out
    sh(f"reduce secoc costs --soft | reductions train {LINEAR} -o piped")
    assert sh("predict piped new.csv").out == "offer 0\noffer 1\noffer 2\n"
    assert sh("predict piped costs").out == sh("predict piped log.csv").out
    found = sh_json("reductions eval piped log.csv --json")["off_policy"]
    assert found["doubly_robust"]["value"] == pytest.approx(BEST, abs=0.3)


def test_a_stored_schema_line_still_opens():
    sh(f"reductions train {SCHEMA_LINE} {LINEAR} -o m")
    assert sh("predict m", stdin="kind\nk1\nk0\n").out == "offer 1\noffer 0\n"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ("tac", "must come first"),
        ("sed 1s/kind/sort/g", "only once"),
        ("sed 1s/columns//", "damaged"),
        ("sed 1s,schema/1,schema/2,", "later version"),
    ],
)
def test_a_schema_line_that_is_moved_or_changed_is_refused(edit, cause):
    sh(f"{edit} {SCHEMA_LINE} > edited")
    for files in (f"{SCHEMA_LINE} edited", f"edited {SCHEMA_LINE}"):
        assert cause in sh(f"reductions train {files} -o m", status=1).err


def test_a_table_is_a_log():
    write_table()
    train, best = f"reductions train log.csv --label offer --cost paid {LINEAR}", range(3)
    assert "--propensity" in sh(f"{train} --ignore chance -o m", status=1).err
    assert "Give one column" in sh(f"{train} --task choice --group kind -o m", status=2).err
    for flags in ("--ignore chance --estimate-propensities", "--propensity chance"):
        sh(f"{train} {flags} -o m")
        assert sh("predict m new.csv").out == "".join(f"offer {a}\n" for a in best)
    assert len(sh("predict m log.csv").out.splitlines()) == 400
    found = sh_json("reductions eval m log.csv --json")["off_policy"]
    assert found["doubly_robust"]["value"] == pytest.approx(BEST, abs=0.3)
    joined = list(csv.DictReader(io.StringIO(sh("predict m log.csv --join --explore 0.3").out)))
    assert {(row["kind"][-1] == row["prediction"][-1], row["propensity"]) for row in joined} == {
        (True, "0.8"),
        (False, "0.1"),
    }


def test_actions_are_drawn_as_often_as_their_printed_probabilities_say(model):
    Path("same").write_text("'t |f kind=0\n" * 3000 + "2 3 |f kind=0\n" * 3000)
    out = sh("predict m same --explore 0.3 --seed 1").out
    expected = {"1:0.8 t": 0.8, "2:0.1 t": 0.1, "3:0.1 t": 0.1, "2:0.85": 0.85, "3:0.15": 0.15}
    shares = {line: times / 3000 for line, times in Counter(out.splitlines()).items()}
    assert shares == pytest.approx(expected, abs=0.025)
    assert out != sh("predict m same --explore 0.3 --seed 2").out
    assert out == sh("predict m --explore 0.3 --seed 1 --line-buffered --labels allowed < same").out
    drawn = reductions_cli.load("m").predict("same", explore=0.3, seed=1)
    assert [f"{a}:{p:.7g}" for a, p in drawn] == out.replace(" t", "").split()
    assert sh("predict m kinds.vw --explore 0").out == "1:1\n2:1\n3:1\n"


def test_a_block_is_explored_among_its_own_choices():
    write_blocks("log", simulate(300))
    sh(f"reductions train log {LINEAR} -o m")
    Path("same").write_text("shared |s kind=0\n|a pair=01\n|a pair=00\n\n" * 1000)
    counts = Counter(sh("predict m same --explore 0.5").out.split())
    assert counts == pytest.approx({"1:0.25": 250, "2:0.75": 750}, abs=45)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--explore 1.5", "from 0 to 1"),
        ("--explore nan", "from 0 to 1"),
        ("--explore 0.1 --top 3", "Leave out --top"),
        ("--seed 1", "--explore"),
    ],
)
def test_exploring_refuses_what_it_cannot_do(model, flags, cause):
    assert cause in sh(f"predict m kinds.vw {flags}", status=2).err


def test_an_amount_cannot_be_explored():
    done = sh(f"predict {FORMATS}/examples/v3.mean.model --explore 0.1", stdin="|f a\n", status=2)
    assert "chooses a class" in done.err
