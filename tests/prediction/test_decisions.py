"""`predict --join` and `--top`, amounts, and classes as the user wrote them."""

from pathlib import Path

import numpy as np
import pytest
from customers import PLANS, QUICKLY, column, customers, rows_of, write_table
from shell import SAMPLES, sh, sh_json

import reductions_cli
from reductions_cli.formats.predictions.csv_cells import csv_cell, csv_cells
from reductions_cli.prediction import predictor

BILLS = "--label churn --amount bill --action-cost 20"


@pytest.fixture(autouse=True)
def tables():
    write_table("train.csv", customers())
    write_table("test.csv", customers(seed=1))
    write_table("new.csv", customers(seed=1), without=["churn"])


def train(flags="--label churn"):
    return sh(f"reductions train train.csv {flags} {QUICKLY} -o m")


@pytest.mark.parametrize(
    "flags",
    [
        "--label churn",
        "--label churn --task probability",
        "--label plan",
        "--label bill --task quantile",
        "--label bill --task mean",
        "--label plan --task multilabel",
        "--cost noise,bill",
        BILLS,
    ],
)
def test_join_prints_the_rows_and_then_what_predict_would(flags):
    train(flags)
    joined, given = sh("predict m test.csv --join").out, rows_of(Path("test.csv").read_text())
    assert [row[:6] for row in rows_of(joined)] == given
    assert list(column(joined, "prediction")) == sh("predict m test.csv").out.splitlines()


def test_join_keeps_odd_cells_and_repeated_names():
    train()
    given = (
        "\ufeffprediction,Daily Use ,plan,noise,bill,note,note\n"
        '00123,-1.50,One year,+2,1e2,"a ""b"",\nc",2024-01-31\n'
        "-,0,NA,,5,Zoë,03/04/2024\n"
    )
    done = sh("predict m --join", stdin=given)
    assert [row[:-1] for row in rows_of(done.out)] == rows_of(given)
    assert rows_of(done.out)[0][-1] == "prediction"
    assert "already has prediction" in done.err


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "-2+3", "+cmd", " =A1", "\tx", "--A1"])
def test_a_formula_is_printed_as_text(text):
    assert list(csv_cells(["a", text])) == ["a", "'" + text]


@pytest.mark.parametrize(
    "text", ["-3.5", "-1e-5", "-$5", "00123", "2024-01-31", "true", "-", "a=b"]
)
def test_other_cells_are_printed_as_they_were(text):
    assert csv_cell(text) == text


def test_join_lines_up_the_columns_of_several_files_past_bad_rows():
    train()
    Path("a.csv").write_text("daily use,plan,noise,bill\n9,One year,0,5\n-9,One year,0,x\n")
    Path("b.csv").write_text("bill;who;noise;plan;daily use\n6;Ann;1;One year;-9\n")
    assert sh("predict m a.csv b.csv --join --skip-bad-lines").out == (
        "daily use,plan,noise,bill,who,prediction\n9,One year,0,5,,yes\n-9,One year,1,6,Ann,no\n"
    )


@pytest.mark.parametrize("top", [1, 70, 900, 5000])
def test_top_is_the_start_of_a_stable_sort_by_probability(top, monkeypatch):
    model = reductions_cli.train("train.csv", label="churn", ignore="noise,bill,daily use")
    model.save("m")
    monkeypatch.setattr(predictor, "_MOST_DECODED", 100)
    order = np.argsort(-model.predict("new.csv", scores=True)[:, 1], kind="stable")
    header, *every = rows_of(sh("predict m new.csv --join --scores").out)
    assert header[-3:] == ["prediction", "no", "yes"]
    best = rows_of(sh(f"predict m new.csv --top {top} --scores").out)
    assert best == [header, *(every[row] for row in order[:top])]


def test_top_lists_the_largest_amounts_and_scores_go_beside_several_labels():
    train("--label 'daily use' --task mean")
    every = column(sh("predict m test.csv --join").out, "prediction", float)
    best = column(sh("predict m test.csv --top 9").out, "prediction", float)
    assert list(best) == sorted(every, reverse=True)[:9]
    train("--label plan --task multilabel")
    out = sh("predict m test.csv --join --scores").out
    assert set(rows_of(out)[0][7:]) == {"Month to month", "One year", "Two", "years"}
    assert list(column(out, "prediction")) == sh("predict m test.csv").out.splitlines()


def test_several_quantiles_get_a_column_each():
    train("--label bill --quantile 0.1,0.9")
    header, *rows = rows_of(sh("predict m test.csv --join").out)
    assert header[6:] == ["prediction_0.1", "prediction_0.9"]
    assert [row[6:] for row in rows] == list(
        map(str.split, sh("predict m test.csv").out.splitlines())
    )


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("--label plan", "One year"),
        ("--label plan --task multilabel", "Two"),
        ("--label churn", "no"),
    ],
)
def test_top_lists_the_rows_likeliest_to_be_of_a_named_class(flags, name):
    train(flags)
    every = column(sh("predict m test.csv --join --scores").out, name, float)
    best = sh(f"predict m test.csv --top 20 --scores --by '{name.upper()}'").out
    assert list(column(best, name, float)) == sorted(every, reverse=True)[:20]


def test_top_lists_the_surest_rows_where_no_class_is_named():
    train("--label plan")
    every, best = (
        np.max([column(sh(f"predict m test.csv {flag} --scores").out, n, float) for n in PLANS], 0)
        for flag in ("--join", "--top 20")
    )
    assert list(best) == sorted(every, reverse=True)[:20]


def test_top_lists_the_rows_where_a_choice_saves_most():
    train("--label churn --task probability")
    write_table("costs.csv", {"true": ["no", "yes"], "call": [1, 1], "wait": [0, 5]})
    chances = column(sh("predict m new.csv --join").out, "prediction", float)
    for by, savings in (
        ("--by call", 5 * chances - 1),
        ("--by wait", 1 - 5 * chances),
        ("", abs(5 * chances - 1)),
    ):
        out = sh(f"predict m new.csv --cost-matrix costs.csv --top 900 {by}").out
        expected = np.sort(savings)[::-1][:900]
        assert savings[column(out, "id", int)] == pytest.approx(expected, abs=1e-5)


def test_top_leaves_out_the_rows_that_do_not_allow_the_choice():
    costs = {"call": ["", "1", "1"] * 500, "wait": ["2", "", "3"] * 500}
    write_table("train.csv", customers() | costs)
    train("--cost call,wait")
    best = column(sh("predict m train.csv --top 1500 --by call").out, "id", int)
    assert list(best % 3) == [2] * 500 + [1] * 500


def test_a_table_with_no_rows_gets_no_answers():
    train()
    header = "daily use,plan,noise,bill"
    for text in (f"{header}\n", ""):
        done = sh("predict m -", stdin=text)
        assert not done.out and not done.err
    assert sh("predict m --top 3", stdin=f"{header}\n").out == f"{header},prediction\n"
    write_table("none.csv", customers(0))
    assert reductions_cli.load("m").predict("none.csv", scores=True).shape == (0, 2)
    assert "no rows" in sh("reductions eval m none.csv", status=1).err


def test_what_cannot_be_joined_or_ranked_is_refused():
    write_table("offers.csv", customers() | {"who": np.arange(1500) // 3})
    sh(f"reductions train offers.csv --cost bill --group who {QUICKLY} -o m")
    assert "one number to rank" in sh("predict m offers.csv --top 3", status=2).err
    assert "no classes" in sh("predict m offers.csv --top 3 --by a", status=2).err
    train("--label plan")
    assert '"One year"' in sh("predict m test.csv --top 3 --by gold", status=2).err
    assert "Give --top" in sh("predict m new.csv --by 'One year'", status=2).err
    done = sh(f"predict m {SAMPLES}/vehicle.test.vw.gz --join", status=2)
    assert "is not a table" in done.err and not done.out


def test_top_says_when_the_learner_gave_nothing_to_rank_by():
    sh("reductions train train.csv --label churn --learner liblinear -o m")
    assert "--task probability" in sh("predict m new.csv --top 5").err


def test_classes_and_tags_come_back_as_written():
    write_table("new.csv", customers(3) | {"id": ["Ann Lee", "50%", "a|b"]})
    listed = "'one year,\"Two, years\",Month to month'"
    train(f"--label plan --tag id --classes {listed} --stack 'oaa --soft'")
    assert reductions_cli.load("m").classes == (PLANS[1], PLANS[2], PLANS[0])
    lines = sh("predict m new.csv").out.splitlines()
    for line, tag in zip(lines, ["Ann Lee", "50%", "a|b"], strict=True):
        assert line.removesuffix(f" {tag}") in PLANS
    assert "Two, years:" in sh("predict m new.csv --scores").out
    found = sh_json("reductions eval m test.csv --json")
    assert {row["name"] for row in found["by_class"]} == set(PLANS)
    assert {row["truth"] for row in found["confusion"]} == set(PLANS)
    assert found["constant_answer"] == "One year"
    costs = {"true": PLANS, "Call now": [0, 0, 0], "Let be": [1, 1, 1]}
    write_table("costs.csv", costs)
    assert set(
        column(sh("predict m new.csv --join --cost-matrix costs.csv").out, "prediction")
    ) == {"Call now"}
    done = sh("reductions train train.csv --label plan --classes 'One year,b c,d' -o x", status=1)
    assert "One year, b c" in done.err and "%" not in done.err


@pytest.mark.parametrize("filtered", [False, True])
def test_a_known_amount_gives_an_expected_gain_that_ranks_and_decides(filtered):
    if filtered:
        sh(f"reduce costing --rounds 2 train.csv {BILLS} | reductions train {QUICKLY} -o m")
    else:
        assert "known beforehand" in train(BILLS).err
    out = sh("predict m test.csv --top 1500 --scores").out
    gains, bills = column(out, "expected_gain", float), column(out, "bill", float)
    assert gains == pytest.approx(column(out, "yes", float) * bills - 20, abs=1e-3)
    assert (np.diff(gains) <= 0).all()
    assert ((column(out, "prediction") == "yes") == (gains > 0)).all()
    true = (column(out, "churn") == "yes") * bills - 20
    found = sh_json("reductions eval m test.csv --top 100 --json")
    assert found["top"]["gain"] == pytest.approx(true[:100].sum())
    assert found["profit"]["model"]["value"] == pytest.approx((true * (gains > 0)).mean())
    assert found["profit"]["model"]["value"] > 5
    assert not sh("predict m new.csv").err


def test_decisions_on_amounts_have_the_same_loss_from_a_file_as_from_the_model():
    train(BILLS)
    sh("predict m test.csv > answers")
    found = sh_json(f"reductions eval --predictions answers test.csv {BILLS} --json")
    assert found["loss"] == pytest.approx(sh_json("reductions eval m test.csv --json")["loss"])


def test_a_known_amount_goes_with_probabilities_and_a_column_of_costs():
    write_table("train.csv", customers() | {"fee": np.arange(1500) % 30})
    train("--label churn --amount bill --action-cost fee --task probability")
    out = sh("predict m train.csv --join").out
    chance, bill, fee = (column(out, name, float) for name in ("prediction", "bill", "fee"))
    assert column(out, "expected_gain", float) == pytest.approx(chance * bill - fee, abs=1e-2)


def test_a_flag_overrides_the_guess_of_whether_the_amount_is_known():
    write_table("bare.csv", customers(5), without=["churn", "bill"])
    train(BILLS)
    assert "--amount-unknown" in sh("predict m bare.csv", status=1).err
    train(f"{BILLS} --amount-unknown")
    assert "expected_gain" not in sh("predict m bare.csv --join").out
    assert set(sh("predict m new.csv").out.split()) == {"no", "yes"}
    table = customers()
    write_table("train.csv", table | {"bill": table["bill"] * (table["churn"] == "yes")})
    assert "only afterwards, so" in train(BILLS).err
    assert "target leakage" in train(f"{BILLS} --amount-known").err


@pytest.mark.parametrize("cost", ["20", "fee"])
def test_a_gift_is_no_feature_and_the_top_still_gains_most(cost):
    for name, seed in (("train.csv", 0), ("test.csv", 1)):
        table = customers(seed=seed) | {"fee": 10 + np.arange(1500) % 3 * 10}
        table["gift"] = table["bill"] * (table["churn"] == "yes")
        write_table(name, table, without=["churn", "bill"])
    write_table("new.csv", table, without=["churn", "bill", "gift"])
    flags = f"--amount gift --action-cost {cost}"
    sh(f"reduce costing train.csv {flags} | reductions train {QUICKLY} -o m")
    best = column(sh("predict m new.csv --top 150").out, "id", int)
    gains = table["gift"] - (table["fee"] if cost == "fee" else 20)
    assert gains[best].mean() > gains.mean() + 20
    found = sh_json("reductions eval m test.csv --json")
    assert found["top"]["gain"] == pytest.approx(gains[best].sum())


def test_balanced_weights_give_each_class_the_same_total():
    lines = "1 3 |f a\n" + "-1 |f b\n" * 9
    stream = sh("reduce costing --balanced --rounds 1", stdin=lines).out
    assert '"caps":[6.0]' in stream  # half of 12


def test_balanced_finds_more_of_the_rare_class_alike_in_a_pipe_and_in_python():
    train()
    plain = sh("predict m new.csv").out.count("yes")
    train("--label churn --balanced --valid test.csv")
    assert sh("predict m new.csv").out.count("yes") > 1.4 * plain
    sh(f"reduce oaa train.csv --label plan --balanced | reductions train {QUICKLY} -o m")
    model = reductions_cli.train(
        "train.csv", label="plan", balanced=True, stack="oaa", learner="default:linear"
    )
    assert list(model.predict("test.csv")) == sh("predict m test.csv").out.splitlines()


@pytest.mark.parametrize("flags", [BILLS, "--label bill --task quantile", "--cost noise,bill"])
def test_balanced_is_refused_where_labels_are_not_plain_classes(flags):
    assert "--balanced" in sh(f"reductions train train.csv {flags} --balanced -o m", status=2).err
