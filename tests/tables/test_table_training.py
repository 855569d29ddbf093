"""From a raw table to a model, and back to predictions."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from shell import FORMATS, run, sh, sh_json

import reductions_cli
from reductions_cli.features.dates import read_time
from reductions_cli.features.words import split_words

EXAMPLES = FORMATS / "examples"
GUESTS = EXAMPLES / "v2.train.csv"
LIKED = f"{GUESTS} --label liked --positive 'liked it' --task probability"


def save(name, rows, **dialect):
    with open(name, "w", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def guests():
    return list(csv.reader(GUESTS.read_text().splitlines()))


def types(words):
    return {
        c["column"]: c["type"] for c in sh_json(f"reductions inspect --json {words}")["columns"]
    }


def loss(train, test):
    run(f"train {train} -o m")
    return sh_json(f"reductions eval --json m {test}")["loss"]


def test_each_column_is_guessed_and_a_flag_overrides_the_guess():
    assert list(types(f"{GUESTS} --label liked").values()) == [
        *("ignore", "category", "date", "category", "number", "words", "label")
    ]
    said = types(f"{GUESTS} --number ticket --category spent,day --words town --group guest")
    assert [said[name] for name in ("ticket", "spent", "day", "town", "guest")] == [
        *("number", "category", "category", "words", "group")
    ]
    told = sh(f"reductions train {GUESTS} --label liked -o m").err
    assert "words: remark" in told and "row identifiers: ticket" in told


def test_whole_numbers_that_measure_something_are_not_identifiers():
    rng = random.Random(0)
    save("t.csv", [("income", "y"), *((rng.randrange(10**6), n % 2) for n in range(200))])
    assert types("t.csv --label y")["income"] == "number"


def test_columns_are_found_by_name_and_classes_come_back_as_written():
    run(f"train {GUESTS} --label liked -o m")
    rows = guests()
    assert sh(f"predict m {GUESTS}").out.splitlines() == [row[-1] for row in rows[1:]]
    save("new.csv", [[*map(str.upper, row[-2::-1]), "extra"] for row in rows], delimiter=";")
    assert sh("predict m new.csv").out == sh(f"predict m {GUESTS}").out
    save("short.csv", [row[:4] + row[5:] for row in rows])
    assert 'no column "spent"' in sh("predict m short.csv", status=1).err


@pytest.mark.parametrize("held_out", ["", "--group guest", "--time day"])
def test_a_pipe_and_a_stack_make_the_same_model_from_a_table(held_out):
    run(f"train {LIKED} {held_out} --stack 'probe --grid 3' -o stack")
    sh(f"reduce probe --grid 3 {LIKED} {held_out} | reductions train -o pipe")
    assert Path("pipe").read_bytes() == Path("stack").read_bytes()


def test_featurized_lines_get_the_predictions_of_their_table():
    run(f"train {LIKED} -o m")
    run(f"convert {GUESTS} --label liked --featurize -o lines.vw")
    assert sh("predict m lines.vw").out == sh(f"predict m {GUESTS}").out


@pytest.mark.slow
def test_the_stored_examples_of_version_2_are_read():
    answers = (EXAMPLES / "v3.table.txt").read_text()
    assert sh(f"predict {EXAMPLES}/v3.table.model {GUESTS}").out == answers
    assert loss(f"{EXAMPLES}/v2.stream.vw", GUESTS) < 0.3
    assert loss(f"{GUESTS} --schema {EXAMPLES}/v2.schema.yaml", GUESTS) == 0
    results = sh_json(f"reductions compare --json {EXAMPLES}/v2.experiment.yaml")["results"]
    assert [each["loss"] < 0.1 for each in results] == [True, True]


@pytest.mark.parametrize("learner", ["default", "liblinear", "vw"])
def test_text_is_learnt_in_a_script_with_no_spaces(learner):
    rng = random.Random(0)
    for name in ("train", "test"):
        rows = [("text", "y")]
        for n in range(200):
            before, after = (
                "".join(rng.choices("的一是在了有和人这中大为上个", k=6)) for _ in "ab"
            )
            rows.append((before + ["难吃", "美味"][n % 2] + after, n % 2))
        save(f"{name}.csv", rows)
    assert loss(f"train.csv --label y --learner {learner}", "test.csv") == 0


def test_words_are_split_whatever_their_case_or_script():
    assert split_words("Très BON, 2x!") == ["très", "bon", "2x", "!"]
    assert split_words("हिन्दी भाषा") == ["हिन्दी", "भाषा"]


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%Y%m%d"])
def test_a_weekday_is_learnt_from_dates_however_they_are_written(spelling):
    days = [date(2022, 1, 1) + timedelta(n) for n in range(500)]
    rows = [(day.strftime(spelling), int(day.weekday() > 4)) for day in days]
    save("train.csv", [("day", "busy"), *rows[:400]])
    save(
        "test.csv",
        [
            ("day", "busy"),
            *((day, row[1]) for day, row in zip(days[400:], rows[400:], strict=True)),
        ],
    )
    assert loss("train.csv --label busy --time day", "test.csv") == 0


def test_times_of_day_are_read_on_their_own_clock():
    same = ["2024-01-31T15:04:05+09:00", "Wed, 31 Jan 2024 15:04:05 GMT", "1/31/2024 3:04:05 PM"]
    assert {read_time(cell, "mdy") for cell in same} == {1706713445}


def test_dates_that_could_be_read_two_ways_are_refused_by_name():
    save("t.csv", [("paid", "y"), ("03/04/2024", "a"), ("05/06/2024", "b")])
    error = sh("reductions train t.csv --label y -o m", status=1).err
    assert 't.csv:2: column "paid"' in error and "--date-order" in error
    assert not Path("m").exists()
    run("train t.csv --label y --date-order dmy -o m")
    save("t.csv", [("paid", "y"), ("13/04/2024", "a"), ("05/26/2024", "b")])
    assert "alike" in sh("reductions train t.csv --label y -o m", status=1).err


@pytest.mark.parametrize("learner", ["default", "liblinear"])
def test_a_gap_is_not_0(learner):
    save(
        "t.csv", [("k", "x", "y"), *(("a", ["", 0, -1, 1][n % 4], n % 4 == 0) for n in range(200))]
    )
    assert loss(f"t.csv --label y --learner {learner}", "t.csv") == 0


def test_a_bad_cell_is_named_or_skipped():
    rows = guests()
    rows[7][4] = "lots"
    save("t.csv", rows)
    assert (
        't.csv:8: column "spent"' in sh("reductions train t.csv --label liked -o m", status=1).err
    )
    assert not Path("m").exists()
    assert (
        "skipped 1 bad line" in sh("reductions train t.csv --label liked --skip-bad-lines -o m").err
    )


def test_a_table_with_no_label_named_says_which_flag_to_give():
    assert "--label" in sh(f"reductions train {GUESTS} -o m", status=1).err


def test_libsvm_and_arff_are_read_as_they_are():
    Path("t.svm").write_text(
        "".join(f"{n % 2} qid:{n // 4} 1:{n % 2 + n / 99}\n" for n in range(60))
    )
    assert loss("t.svm", "t.svm") == 0
    head = "@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n"
    Path("t.arff").write_text(
        head + "".join(f"{n % 2 + n / 99},{'ab'[n % 2]}\n" for n in range(60))
    )
    assert loss("t.arff", "t.arff") == 0


def test_python_takes_the_flags_for_tables():
    model = reductions_cli.train(GUESTS, label="liked", ignore=["town", "day"], group="guest")
    assert model.classes == ("did not", "liked it")
    assert np.array_equal(model.predict(GUESTS), [row[-1] for row in guests()[1:]])
    with pytest.raises(reductions_cli.ReductionsError, match="lable"):
        reductions_cli.train(GUESTS, lable="liked")


def test_raw_words_on_vw_lines_are_weighted_and_categories_are_not():
    rng = random.Random(0)
    with open("t.vw", "w") as file:
        for n in range(300):
            words = " ".join(f"w{rng.randrange(900)}" for _ in range(rng.randrange(3, 40)))
            codes = " ".join(f"c{k}_{rng.randrange(60)}" for k in range(8))
            print(n % 2, "|text", words, "|codes", codes, file=file)
    space = reductions_cli.train("t.vw", learner="default:linear")._trained.space
    weighted = {
        name.partition(b"|")[0]
        for name, bag in zip(space.names, space.words.bags, strict=True)
        if bag >= 0
    }
    assert weighted == {b"text"}
