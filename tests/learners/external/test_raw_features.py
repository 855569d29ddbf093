"""With raw features, a program gets the user's own cells, in every command."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from copying import seen, write_copying_learner
from shell import FORMATS, run, sh, sh_json
from toy import write_learner

import reductions_cli
from reductions_cli.estimators import ReductionClassifier

ODD = ['say "hi"', "two\nlines", "=1+1", "-rf", "a,b", "$(touch x)", "naïve|b:2", "", "007", "NA"]
LEARNER = "--learner copying.yaml"
TRAIN = f"reductions train train.csv --label y {LEARNER}"
TIGHTROPE = FORMATS / "examples" / "tightrope.env.yaml"
COLOURS = ["red", "green", "blue"]


def write(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def colour_rows(first, count):
    """The label is told by a word. Each path is new, and so looks like an identifier."""
    return [
        {"path": f"img/{row}.png", "colour": COLOURS[row % 3], "y": "abc"[row % 3]}
        for row in range(first, first + count)
    ]


@pytest.fixture(autouse=True)
def colours():
    write_copying_learner()
    write("train.csv", colour_rows(0, 24))
    write("test.csv", colour_rows(100, 30))


def features_of(rows):
    return [{name: cell for name, cell in row.items() if name != "y"} for row in rows]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_cells_arrive_unchanged_in_training_and_in_prediction(form):
    write_copying_learner(form)
    rows = [
        {"note": cell, "price": f"{at}.50", "day": f"2024-03-{at + 10}", "y": at % 2}
        for at, cell in enumerate(ODD)
    ]
    new = [{"note": f"{cell}!", "price": "on request", "day": "soon", "y": 0} for cell in ODD]
    write("train.csv", rows)
    write("test.csv", new)
    sh(f"{TRAIN} -o m")
    assert seen("train", form) == features_of(rows)
    seen("predict", form)
    assert len(sh(f"predict m test.csv {LEARNER}").out.splitlines()) == len(new)
    assert seen("predict", form) == features_of(new)
    reductions_cli.load("m", learner="copying.yaml").predict_one(features_of(new)[1])
    assert seen("predict", form) == features_of(new[1:2])
    assert not Path("x").exists()


def test_only_columns_with_another_role_are_left_out():
    roles = [{"w": 1 + at % 2, "shop": at // 3, "id": f"r{at}", "old": at} for at in range(24)]
    write("train.csv", [row | own for row, own in zip(colour_rows(0, 24), roles, strict=True)])
    sh(f"{TRAIN} --stack 'oaa --soft' --weight w --group shop --tag id --ignore old -o m")
    assert seen("train") == features_of(colour_rows(0, 24))


def test_vw_lines_keep_the_names_that_training_never_saw():
    write_copying_learner("vw")
    Path("train.vw").write_text("1 |t b a a:0.50 |u c\n-1 |t d\n" * 3)
    sh(f"reductions train train.vw {LEARNER} -o m")
    assert set(seen("train", "vw")) == {"t b a a:0.50 |u c", "t d"}
    seen("predict", "vw")
    assert sh(f"predict m {LEARNER}", stdin="|t new a |v x:1e3\n").out == "1\n"
    assert seen("predict", "vw") == ["t new a |v x:1e3"]


def test_fasttext_reads_the_text_itself():
    rows = [{"text": f"{colour} __label__1\nthing", "y": colour} for colour in COLOURS[:2]] * 50
    write("train.csv", rows)
    sh("reductions train train.csv --label y --learner fasttext --features raw -o m")
    assert sh_json("reductions eval m train.csv --json")["loss"] == 0


@pytest.mark.parametrize("stack", ["oaa --soft", "ecoc", "oaa | probe --grid 1"])
def test_a_pipe_gives_the_model_of_a_stack(stack):
    first, *others = stack.split(" | ")
    pipe = [f"reduce {first} train.csv --label y --features raw", *(f"reduce {o}" for o in others)]
    sh(" | ".join([*pipe, f"reductions train {LEARNER} -o piped"]))
    sh(f"{TRAIN} --stack '{stack}' -o stacked")
    assert Path("piped").read_bytes() == Path("stacked").read_bytes()
    assert sh_json(f"reductions eval piped test.csv {LEARNER} --json")["loss"] == 0


def test_a_pipe_of_encoded_features_is_refused_with_the_remedy():
    failed = sh(f"reduce oaa train.csv --label y | reductions train {LEARNER} -o m", status=2)
    assert "--features raw to the first filter" in failed.err


def test_explain_and_calibrate_use_the_raw_columns():
    sh(f"{TRAIN} -o m")
    report = sh_json(f"reductions explain m test.csv {LEARNER} --json")
    assert "colour" in json.dumps(report).partition("path")[0]
    sh(f"reductions calibrate m test.csv {LEARNER} --coverage 0.8 -o sets")
    write("new.csv", colour_rows(300, 3))
    assert sh(f"predict sets new.csv {LEARNER}").out.split() == ["a", "b", "c"]


def test_compare_gives_each_learner_its_own_kind_of_features():
    study = f"reductions compare train.csv --label y --folds 2 {LEARNER} --learner default:linear"
    results = sh_json(f"{study} --json")["results"]
    assert [row["loss"] for row in results] == [0, 0]
    assert list(seen("train")[0]) == ["path", "colour"]


def test_split_writes_raw_files():
    run(f"split train.csv --label y --stack 'oaa --soft' {LEARNER} --test test.csv -o parts")
    assert pd.read_csv("parts/test.csv").path.tolist()[:2] == ["img/100.png", "img/101.png"]
    first, *_ = sorted(Path("parts").glob("*.train.csv"))
    assert pd.read_csv(first).colour.tolist() == COLOURS * 8


def test_the_cache_notices_a_change_that_encoding_would_erase():
    sh(f"{TRAIN} --cache cache -o m")
    seen("train")
    sh(f"{TRAIN} --cache cache -o m")
    assert not list(Path("seen").glob("train*"))
    Path("train.csv").write_text(Path("train.csv").read_text().replace("red", "Red"))
    sh(f"{TRAIN} --cache cache -o m")
    assert seen("train")[0]["colour"] == "Red"


@pytest.mark.slow
def test_dask_gives_the_same_model():
    from distributed import Client

    keywords = {"label": "y", "learner": str(Path("copying.yaml").absolute())}
    reductions_cli.train("train.csv", **keywords).save("local")
    with Client(n_workers=1, processes=False, dashboard_address=None) as client:
        reductions_cli.train("train.csv", scheduler=client, **keywords).save("remote")
    assert Path("local").read_bytes() == Path("remote").read_bytes()


@pytest.mark.parametrize("role", ["--task mean --label size", "--cost size,other"])
def test_regression_and_costs_work_on_raw_features(role):
    rows = [{"colour": COLOURS[at % 3], "size": 5 * (at % 3), "other": 7} for at in range(24)]
    write("train.csv", rows)
    role += " --ignore other" * ("mean" in role)
    sh(f"reductions train train.csv {role} {LEARNER} -o m")
    predictions = sh(f"predict m train.csv {LEARNER}").out.split()[:3]
    if "mean" in role:
        assert np.array(predictions, float) == pytest.approx([0, 5, 10], abs=0.01)
    else:
        assert predictions == ["size", "size", "other"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"{TRAIN} --one-classifier -o other", "--one-classifier"),
        (f"{TRAIN} --learner default --features raw -o other", "takes only encoded features"),
        (f"{TRAIN} --learner liblinear --features raw -o other", "holds only numbers"),
        (f"{TRAIN} --learner vw --features raw -o other", "this is a table"),
        (f"predict m test.csv {LEARNER} --join --reasons 1", "reductions explain"),
        (
            f"reductions rl train --env {TIGHTROPE} --horizon 2 {LEARNER} -o policy",
            "raw features",
        ),
    ],
)
def test_what_cannot_use_raw_features_says_why(words, cause):
    sh(f"{TRAIN} -o m")
    assert cause in sh(words, status=2).err


def test_the_check_gives_a_raw_learner_columns_and_says_so_if_it_needs_others():
    write_learner(format="csv", features="raw", train=["grep", "^label,path", "{train}"])
    assert "noise, signal" in sh("reductions learners check learner.yaml", status=1).err


def test_a_frame_reaches_a_program_as_its_cells():
    frame = pd.DataFrame(colour_rows(0, 6)).assign(size=[1, 2, 3, 4, 5, 6], share=0.25)
    reductions_cli.train(frame, label="y", stack="oaa --soft", learner="copying.yaml")
    assert seen("train")[0] == {"path": "img/0.png", "colour": "red", "size": "1", "share": "0.25"}


def test_an_estimator_gives_a_program_its_texts_and_arrays():
    write_copying_learner()
    texts = ["good film", "bad film"] * 10
    for rows in (texts, [[at % 2] for at in range(20)]):
        fitted = ReductionClassifier("copying.yaml").fit(rows, texts)
        assert fitted.predict(rows[:2]).tolist() == texts[:2]


def test_rows_with_decimal_commas_are_known_as_training_rows():
    write_copying_learner()
    rows = (f"img/{at}.png;{at % 7},50;{at % 2}\n" for at in range(200))
    Path("prices.csv").write_text("path;price;y\n" + "".join(rows))
    model = reductions_cli.train("prices.csv", label="y", learner="copying.yaml")
    assert model.evaluate("prices.csv")["training_share"] == 1


def test_a_new_category_is_not_said_to_be_ignored_by_a_raw_learner():
    write_copying_learner()
    for name, towns in (("old", ("York", "Hull")), ("new", ("Leeds", "Hull"))):
        rows = (f"{towns[at % 2]},{at % 3 % 2}\n" for at in range(200))
        Path(f"{name}.csv").write_text("town,y\n" + "".join(rows))
    sh("reductions train old.csv --label y --learner copying.yaml -o m")
    assert "The learner may not know them" in sh("predict m new.csv --learner copying.yaml").err


def test_new_paths_are_no_drift_even_if_paths_repeat():
    write_copying_learner()
    old, new = ([{"path": f"{to}/{at // 3}.png", "y": at % 2} for at in range(300)] for to in "ab")
    model = reductions_cli.train(old, label="y", learner="copying.yaml")
    assert len(model.predict(new, fail_on="drift")) == 300
