"""A new file is read by what training saw, and what has changed is reported."""

import json
import logging
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shell import sh

import reductions_cli

LINEAR = "--learner default:linear"


def train(columns, flags="", **saving):
    pd.DataFrame(columns).to_csv("t.csv", index=False, **saving)
    return sh(f"reductions train t.csv --label y {LINEAR} {flags} -q -o m").err


def predict(text):
    Path("new.csv").write_text(text)
    return sh("predict m new.csv")


def numbers(size=300, seed=0):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, size)).round(2)
    return {"a": a, "b": b, "y": (100 + 10 * a + 5 * b + noise).round(1)}


def mixed(size, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(numbers(size, seed))
    table["kg"] = rng.uniform(1, 9, size).round(3)
    table["zip"] = rng.choice(["02134", "00501", "90210"], size)
    table["member"] = rng.random(size) < 0.5
    table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, size), "D")
    table["note"] = [" ".join(rng.choice(["so", "very", "good", "bad"], 6)) for _ in range(size)]
    table["y"] = np.where(
        table.y + 5 * table.member + 9 * (table.zip == "02134") > 105, "yes", "no"
    )
    table.loc[rng.random(size) < 0.1, "a"] = np.nan
    return table


def fit(data, learner="default:linear"):
    return reductions_cli.train(data, label="y", task="probability", learner=learner)


@pytest.mark.parametrize("learner", ["default", "liblinear"])
@pytest.mark.parametrize(("seed", "then", "now"), [(0, 0.19, 0.2), (1, "eu", "us"), (2, 1, 0)])
def test_an_added_constant_column_leaves_the_answers_alone(learner, seed, then, now):
    old, new = mixed(150, seed), mixed(20, seed + 10)
    expected = fit(old, learner).predict(new).tolist()
    assert fit(old.assign(c=then), learner).predict(new.assign(c=now)).tolist() == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_row_gets_the_same_answer_alone_as_in_a_file(seed):
    mixed(200, seed).to_csv("t.csv", index=False, sep=";", decimal=",")
    model, (header, *lines) = (
        fit("t.csv"),
        mixed(12, seed + 10).to_csv(index=False).splitlines(True),
    )
    Path("all.csv").write_text(header + "".join(lines))
    for line, expected in zip(lines, model.predict("all.csv"), strict=True):
        Path("one.csv").write_text(header + line)
        frame = pd.read_csv("one.csv")
        for form in ("one.csv", frame, [frame.to_dict("records")]):
            assert model.predict(form)[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_same_table_in_another_format_gives_the_same_answers(seed):
    table = mixed(100, seed)
    table.to_csv("t.csv", index=False)
    table.to_parquet("t.parquet")
    table.to_excel("t.xlsx", index=False)
    table.to_json("t.jsonl", orient="records", lines=True, date_format="iso")
    forms = ["t.csv", "t.parquet", "t.xlsx", "t.jsonl", table, [table.to_dict("records")]]
    model = fit("t.csv")
    expected = model.predict("t.csv").tolist()
    for form in forms:
        assert model.predict(form).tolist() == fit(form).predict("t.csv").tolist() == expected


def test_a_constant_feature_of_vw_lines_has_no_effect():
    lines = "".join(
        f"{y} |f a:{a} vat:0.19 bias\n" for a, _, y in zip(*numbers().values(), strict=True)
    )
    sh("reductions train --task mean --learner liblinear -o m", stdin=lines)
    assert len(set(sh("predict m", stdin="|f a:1 vat:0.19 bias\n|f a:1 vat:9\n").out.split())) == 1


def test_a_column_that_barely_varied_has_a_bounded_effect_and_is_named():
    train(numbers() | {"vat": np.random.default_rng(1).normal(0.19, 1e-4, 300)}, "--task mean")
    done = predict("a,b,vat\n0,0,0.25\n")
    assert float(done.out) == pytest.approx(100, abs=4)
    assert 'new.csv:2: column "vat" holds 0.25, far outside' in done.err


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda a: a * 100, "has left the training range"),
        (lambda a: a + 2.3, "has left the training range|has shifted"),
        (lambda a: a.abs() / 100 - 2, "has shifted"),
    ],
)
def test_a_change_of_unit_or_a_shift_is_reported_in_python(change, said, caplog):
    model = reductions_cli.train(pd.DataFrame(numbers()), label="y", task="mean")
    new = pd.DataFrame(numbers(100, 1))
    with caplog.at_level(logging.WARNING, "reductions_cli"):
        caplog.clear()
        model.predict(new)
        assert not caplog.text
        model.predict(new.assign(a=change(new.a)))
    assert any(f'column "a" {each}' in caplog.text for each in said.split("|"))


def test_the_passing_of_time_is_no_drift():
    days = pd.date_range("2020-01-01", periods=400)
    table = pd.DataFrame(
        numbers(400) | {"day": days, "year": days.year, "week": np.arange(400) // 7}
    )
    train(table[:300], "--task mean")
    assert not predict(table[300:].assign(year=2022).to_csv(index=False)).err


def test_amounts_that_follow_time_out_of_their_range_are_reported():
    table = pd.DataFrame({"day": pd.date_range("2022-01-01", periods=130), "y": range(130)})
    assert "later targets will leave" in train(table[:100], "--task mean --time day")
    assert "left the training range" in predict(table[100:].to_csv(index=False)).err
    assert '"y" has left the training range' in sh("reductions eval m new.csv").err


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (["False", "True"], "01"),
        ("01", ["FALSE", "true"]),
        ("NY", ["no", "yes"]),
        (["02134", "00501"], ["2134.0", "501"]),
    ],
)
def test_a_flag_or_a_code_is_known_in_another_spelling(trained, given):
    train({"x": [*trained] * 30, "y": ["no", "yes"] * 30})
    assert predict("\n".join(["x", *given, ""])).out == "no\nyes\n"


def test_codes_that_training_told_apart_stay_apart():
    train({"x": ["038", "38", "0038"] * 30, "y": [*"abc"] * 30})
    assert predict("x\n38\n0038\n038\n").out == "b\nc\na\n"


def test_a_year_of_two_digits_is_in_the_century_that_training_saw():
    born = [date(1935, 1, 1) + timedelta(days=84 * n) for n in range(300)]
    train({"born": born, "y": [2025 - each.year for each in born]}, "--task mean")
    answers = predict("born\n25/03/55\n25/03/99\n25/03/1955\n").out.split()
    assert answers[0] == answers[2] and float(answers[0]) > 60 > 35 > float(answers[1])


def test_a_doubtful_decimal_mark_is_the_one_that_fits_training():
    kg = np.random.default_rng(0).uniform(1, 9, 200).round(2)
    train({"kg": kg, "shop": ["a", "b"] * 100, "y": 10 * kg}, "--task mean", sep=";", decimal=",")
    done = predict("kg,shop\n2.234,a\n")
    assert float(done.out) == pytest.approx(22, abs=4) and not done.err


def test_times_of_another_zone_are_put_on_the_clock_of_training():
    times = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=7 * n) for n in range(200)]
    train({"at": times, "y": [each.hour < 12 for each in times]})
    done = predict(
        "at\n2024-02-01 14:00:00+09:00\n2024-02-01 05:00:00+09:00\n1 Feb 2024 14:00+09\n"
    )
    assert done.out == "True\nFalse\nTrue\n" and "+09:00, and in training" in done.err


def test_the_models_own_columns_are_a_header_whatever_they_look_like():
    train({"2023": numbers()["a"], "2024": numbers()["b"], "y": numbers()["y"]}, "--task mean")
    assert float(predict("2023,2024\n0,0\n").out) == pytest.approx(100, abs=3)
    train(
        {
            "note": [f"{word} food {n}" for n in range(30) for word in ("good", "bad")],
            "y": [*"ab"] * 30,
        }
    )
    assert predict("note\ngood food; slow staff\n").out == "a\n"


def test_a_row_of_units_gets_a_warning():
    train(numbers(), "--task mean")
    assert "new.csv:2: this row has no value in any column" in predict("a,b\n-,-\n1,2\n").err


def types():
    return {
        each["column"]: each["type"]
        for each in json.loads(sh("reductions inspect m --json").out)["columns"]
    }


def test_years_are_kept_and_a_guessed_identifier_is_a_warning():
    table = numbers(44) | {"built": range(1980, 2024), "code": [f"k{n}" for n in range(44)]}
    assert "warning: left out as row identifiers: code." in train(table, "--task mean")
    assert types()["built"] == "number"


def test_durations_are_amounts_of_time():
    seconds = np.random.default_rng(0).integers(0, 7000, 300)
    train({"took": [f"{s // 60}:{s % 60:02}" for s in seconds], "y": seconds / 60}, "--task mean")
    short, long, same = map(float, predict("took\n2:01\n90:00\n1:30:00\n").out.split())
    assert short < 12 and long == same == pytest.approx(90, abs=8)


@pytest.mark.parametrize("written", [",".join, ";".join, str])
def test_a_set_of_items_has_a_feature_for_each(written):
    rng, foods = np.random.default_rng(0), ["fig", "mint", "rice", *(f"x{n}" for n in range(20))]
    baskets = [rng.choice(foods, rng.integers(2, 7), replace=False).tolist() for _ in range(200)]
    train({"basket": list(map(written, baskets)), "y": ["fig" in each for each in baskets]})
    assert types()["basket"] == "items"
    assert predict('basket\n"rice,fig"\n"mint,rice"\n').out == "True\nFalse\n"


def test_labels_may_be_lists_as_pandas_writes_them():
    a, b, _ = numbers().values()
    labels = [["wood"] * int(x > 0) + ["garden"] * int(z > 0) for x, z in zip(a, b, strict=True)]
    assert not train({"a": a, "b": b, "y": labels}, "--task multilabel")
    assert predict("a,b\n2,2\n").out == "garden,wood\n"


def test_a_frame_of_one_row_gets_its_warnings_and_errors(caplog):
    model = fit(mixed(100, 0))
    row = mixed(1, 1).assign(a=0.5)
    model.predict(row.assign(kg=5000.0, b=np.nan))
    assert '"kg" holds 5000, far outside' in caplog.text and "no values: b" in caplog.text
    with pytest.raises(reductions_cli.ReductionsError, match=':1: column "kg" holds "oops"'):
        model.predict(row.assign(kg="oops"))
