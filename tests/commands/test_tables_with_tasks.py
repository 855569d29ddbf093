"""Where tables meet the tasks and the flags on validation."""

import csv
import re
from pathlib import Path

import pandas as pd
import pytest
from shell import run, sh, sh_json

import reductions_cli

LINEAR = "--learner default:linear -j 1"


def save(name, heading, rows):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([heading.split(","), *rows])


def joined(words):
    return list(csv.DictReader(sh(f"predict --join {words}").out.splitlines()))


@pytest.fixture
def pets():
    kinds = ["big cat", "dog, old", "100%20"]
    rows = [
        [n % 7, "abc"[n % 3], f"2024-01-{1 + n % 28:02}", n // 4, kinds[n % 3]] for n in range(60)
    ]
    save("pets.csv", "size,coat,day,home,kind", rows)
    return f"reductions train pets.csv --label kind {LINEAR} -o m"


@pytest.fixture
def offers():
    save("offers.csv", "trip,price,paid", [[n // 3, n * n % 7, n * n % 7] for n in range(60)])
    return f"reductions train offers.csv --group trip --cost paid {LINEAR} -o m"


def test_joined_choices_have_their_scores(offers):
    sh(offers)
    printed = re.findall(r":(\S+)", sh("predict m offers.csv --scores").out)
    rows = joined("m offers.csv --scores")
    assert [float(row["score"]) for row in rows] == pytest.approx(list(map(float, printed)))
    assert [row["prediction"] for row in rows] == [r["prediction"] for r in joined("m offers.csv")]


def test_joined_top_labels_keep_their_scores_in_columns():
    save("tags.csv", "x,tags", [["ab"[n % 2], ["u", "v,w"][n % 2]] for n in range(40)])
    run(f"train tags.csv --label tags --task multilabel {LINEAR} -o m")
    first = joined("m tags.csv --scores --top-labels 1")[0]
    assert first["prediction"] == "u" and float(first["u"]) > 0.5 > float(first["v"])


def test_choices_cannot_be_balanced(offers):
    assert "this is a choice problem" in sh(f"{offers} --balanced", status=2).err


def test_classes_are_shown_as_they_were_written(pets):
    assert '(100%20, big cat, "dog, old")' in sh(f"{pets} --stack oaa").err
    stack = reductions_cli.load("m").predictor().model.stack
    described = {stack.describe(leaf) for leaf in range(3)}
    assert described == {f"class {k} against the rest" for k in ("100%20", "big cat", "dog, old")}


@pytest.mark.parametrize("command", ["eval", "audit", "explain"])
def test_a_missing_label_column_is_named(pets, command):
    sh(pets)
    save("new.csv", "size,coat,day,home", [[1, "a", "2024-01-01", 1]])
    assert 'no column "kind"' in sh(f"reductions {command} m new.csv", status=1).err


@pytest.mark.parametrize("row", [["big", "a", "2024-01-01", 1], [1, "a", "soon", 1]])
def test_predict_offers_only_flags_that_it_has(pets, row):
    sh(pets)
    save("new.csv", "size,coat,day,home", [row])
    assert re.findall(r"--\w+", sh("predict m new.csv", status=1).err) == ["--missing"]


def test_join_says_when_the_model_knows_no_table(pets):
    sh(f"reductions train {LINEAR} -o m", stdin="1 |f a\n-1 |f b\n")
    assert "was not trained on a table" in sh("predict m pets.csv --join", status=2).err


def test_a_validation_file_that_is_unlike_the_training_is_noticed(pets):
    heading, row = "size,coat,day,home,kind", [1, "z", "2024-01-01", 1]
    save("classes.csv", heading, [[*row, "fish"]] * 30)
    assert "no example has the classes" in sh(f"{pets} --valid classes.csv", status=1).err
    assert not Path("m").exists()
    save("renamed.csv", heading, [[*row, "big cat"]] * 30)
    assert 'column "coat" has values never seen' in sh(f"{pets} --valid renamed.csv").err
    Path("other.vw").write_text("big%20cat |f a b\n" * 30)
    assert "wrong file for --valid" in sh(f"{pets} --valid other.vw").err
    assert "pets.csv" not in sh(f"{pets} --valid pets.csv").err


@pytest.mark.parametrize("flag", ["--group", "--time"])
def test_one_group_or_time_gets_a_warning(pets, flag):
    assert "the same" not in sh(f"{pets} {flag} home").err
    save("one.csv", "x,at,y", [[n % 7, 2024, n % 2] for n in range(40)])
    train = f"reductions train one.csv --label y {flag} at {LINEAR} -o m"
    assert f"every row has the same {flag}" in sh(train).err


def test_a_column_is_not_both_group_and_time(pets):
    assert "--group and --time" in sh(f"{pets} --group day --time day", status=2).err


def test_learning_from_identifiers_alone_gets_a_warning():
    save("ids.csv", "id,y", [[f"c{n}", n % 2] for n in range(30)])
    assert "look like row identifiers" in sh("reductions train ids.csv --label y -o m").err


def test_help_lists_no_argument_among_the_options():
    assert not re.search(r"(?m)^  (MODEL|\[FILE\]\.\.\.)$", sh("predict --help").out)


@pytest.mark.parametrize("flags", ["", "--task multilabel", "--tag name", "--task mean --tag name"])
def test_eval_reads_back_what_predict_wrote_for_a_table(flags):
    kinds = [1, 2, 4] if "mean" in flags else ["big cat", "dog, old hen", "100%20"]
    rows = [[f"Pet no. {n % 9}", "abc"[n % 3], kinds[n % 3 * (n % 7 > 0)]] for n in range(60)]
    save("pets.csv", "name,coat,kind", rows)
    table = f"pets.csv --label kind {flags}"
    sh(f"reductions train {table} {LINEAR} -o m && predict m pets.csv > answers")
    own = sh_json("reductions eval --json m pets.csv")
    read = sh_json(f"reductions eval --json --predictions answers {table}")
    assert read["loss"] == pytest.approx(own["loss"]) and own["loss"] > 0
    assert read["constant_answer"] == own["constant_answer"]


def test_the_default_learner_finds_each_users_favourite():
    blocks = (
        f"shared |s user{n % 4}\n" + "".join(f"{a}:{int(a != n % 4)} |a a{a}\n" for a in range(4))
        for n in range(200)
    )
    Path("blocks").write_text("\n".join(blocks))
    assert sh_json("reductions train blocks -o m && reductions eval --json m blocks")["loss"] == 0


def test_top_says_which_of_two_named_classes_it_lists():
    save("t.csv", "x,y,z", [[n % 2, ["churned", "stayed"][n % 2], n % 2] for n in range(20)])
    train, top = f"reductions train t.csv {LINEAR} -q -o m", "predict m t.csv --top 1"
    assert 'most likely to be "stayed"' in sh(f"{train} --label y && {top}").err
    for flags in ("--label y --positive churned", "--label z"):
        assert "most likely" not in sh(f"{train} {flags} && {top}").err


@pytest.mark.parametrize("cell", ["a;b", "a|b", "['a', 'b']", "{a,b}", "a, b"])
def test_lists_in_another_style_get_a_warning(cell):
    save("t.csv", "x,y", [[1, cell], [2, "c"]])
    said = sh(f"reductions train t.csv --label y --task multilabel {LINEAR} -o m").err
    assert ("is read as one label" in said) == (cell in ("a;b", "a|b"))


@pytest.mark.parametrize("flags", ["--cost paid", "--label paid --task ranking"])
def test_the_rows_of_a_list_take_no_weights(offers, flags):
    train = f"reductions train offers.csv --group trip {flags} --weight price -o m"
    assert "Leave out --weight" in sh(train, status=2).err


@pytest.mark.parametrize("classes", [(True, False), (2, 7)])
def test_a_frames_classes_keep_their_type(classes):
    frame = pd.DataFrame({"x": ["a", "b"] * 10, "y": classes * 10})
    for positive in frame["y"].unique():
        model = reductions_cli.train(frame, label="y", positive=positive, learner="default:linear")
        assert model.classes[1] == str(positive)
        assert (model.predict(frame) == frame["y"]).all()
