"""Parquet, xlsx and frames give what the same table gives as CSV."""

import io
import json
import subprocess
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from converting import convert
from in_process import execute, parse

import reductions_cli
from reductions_cli import ReductionsError

LINEAR = "--learner default:linear"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(script, stdin=b""):
    status, out, err = execute(parse(script), stdin)
    return status, out.decode(), err.decode()


def parquet(table):
    pq.write_table(table if isinstance(table, pa.Table) else pa.table(table), file := io.BytesIO())
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def customers():
    rng, size = np.random.default_rng(0), 120
    bill = rng.uniform(10, 90, size).round(3)
    frame = pd.DataFrame(
        {
            "bill": np.where(rng.random(size) < 0.1, np.nan, bill),
            "calls": np.where(rng.random(size) < 0.1, np.nan, rng.integers(0, 9, size)),
            "plan": pd.Categorical(rng.choice(["basic", 'say "plus"', "a,b\nc", None], size)),
            "paper": rng.random(size) < 0.5,
            "since": pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 900, size), "D"),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 900, size), "h"),
            "churn": np.where(bill + rng.normal(0, 10, size) > 50, "yes", "no"),
        }
    )
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("t.parquet")
    frame.to_excel("t.xlsx", index=False)
    return frame


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx"])
def test_commands_give_what_they_give_for_csv_from_a_path_or_a_pipe(customers, name):
    for script in (
        "reductions convert {} --label churn --featurize",
        f"reductions train {{}} --label churn --task probability {LINEAR} -o m && predict m {{}}",
        "reductions eval m {} --json",
        "reductions inspect {} --label churn --json",
        "reduce probe {} --label churn",
    ):
        expected = run(script.replace("{}", "t.csv"))[1]
        assert expected
        assert run(script.replace("{}", name))[:2] == (0, expected.replace("t.csv", name))
    assert run("predict m", Path(name).read_bytes())[1] == run("predict m t.csv")[1]
    assert len(pd.read_csv(io.StringIO(run(f"predict m {name} --join")[1]))) == len(customers)


def test_a_real_pipe_is_read(customers):
    for name in ("t.parquet", "t.xlsx"):
        command = ["reductions", "convert", "--label", "churn", "--featurize"]
        out = subprocess.check_output(command, input=Path(name).read_bytes()).decode()
        assert out == run("reductions convert t.csv --label churn --featurize")[1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pa.array([3.0, 123456789012.0, float("nan"), None]), ["3", "123456789012", "", ""]),
        (pa.array([0.1, 2], pa.float32()), ["0.1", "2"]),
        (pa.array([True, False, None]), ["true", "false", ""]),
        (pa.array([Decimal("1.50"), None]), ["1.50", ""]),
        (pa.array([date(2024, 1, 31)]), ["2024-01-31"]),
        (pa.array([datetime(2024, 1, 31), None]), ["2024-01-31", ""]),
        (
            pa.array([datetime(2024, 1, 31), datetime(2024, 1, 31, 9)]),
            ["2024-01-31 00:00:00", "2024-01-31 09:00:00"],
        ),
        (pa.array([0], pa.timestamp("ms", "+05:30")), ["1970-01-01 05:30:00+05:30"]),
        (pa.array([timedelta(minutes=2)]), ["120"]),
        (pa.array(["b", None, "a"]).dictionary_encode(), ["b", "", "a"]),
        (pa.array([["a", "b"], [], None]), ["a,b", "", ""]),
        (pa.array([None, None]), ["", ""]),
    ],
)
def test_a_typed_cell_is_the_text_that_csv_would_hold(cells, expected):
    data = parquet({"y": [1] * len(cells), "x": [1] * len(cells), "cell": cells})
    text = "y,x,cell\n" + "".join(f'1,1,"{cell}"\n' for cell in expected)
    assert convert(data, "--label y --tag cell").out == convert(text, "--label y --tag cell").out


def test_a_column_that_is_not_read_gets_a_warning():
    done = convert(
        parquet({"y": [1], "x": [2], "vector": [[0.5, 1.5]], "s": [{"a": 1}]}), "--label y"
    )
    assert done.lines == ["1 |f x:2"]
    assert 'column "vector" holds vectors' in done.err and '"s" holds "struct<' in done.err


def test_a_pandas_index_is_row_names_or_a_first_column():
    frame = pd.DataFrame({"x": [5, 6, 7], "y": [1.0, 0.0, 1.0]}, index=[9, 4, 7])
    assert convert(frame.to_parquet(), "--label y").lines == ["1 |f x:5", "0 |f x:6", "1 |f x:7"]
    assert (
        convert(frame.rename_axis("id").to_parquet(), "--label y --tag 1").lines[0] == "1 '9 |f x:5"
    )


def test_a_stored_number_keeps_its_point_whatever_the_decimal_mark_of_text():
    data = workbook(s=[["y", "stored", "typed"], [1, 1.234, "2,5"]])
    for options in ("", "--decimal comma"):
        assert convert(data, f"--label y {options}").lines == ["1 |f stored:1.234 typed:2.5"]


def test_a_sheet_may_have_a_title_and_totals_and_is_named():
    rows = [
        ["Sales\nin March"],
        [],
        ["y", "x", "ok"],
        ["a", 1, True],
        ["b", 2.5],
        ["Total", "=B4+B5"],
    ]
    done = convert(workbook(Empty=[], March=rows, April=rows[2:4]), "--label y")
    assert done.lines == ["a |f x:1 ok=true", "b |f x:2.5"]
    for remark in ('"March" is read, and not "April"', "line 3", ":6: skipped", "formula in B6"):
        assert remark in done.err
    assert len(convert(workbook(March=rows, April=rows[2:4]), "--label y --sheet april").lines) == 1
    with pytest.raises(ReductionsError, match=r'--sheet is "May", but in\.txt has "March"'):
        convert(workbook(March=rows), "--label y --sheet May")


def test_a_bad_cell_is_reported_by_its_row_and_not_its_line():
    rows = [[1, "two\nlines", str(number)] for number in range(30)] + [[0, "a", "oops"]]
    with pytest.raises(ReductionsError, match=r'in\.txt:32: column "x" holds "oops"'):
        convert(workbook(s=[["y", "note", "x"], *rows]), "--label y")
    with pytest.raises(ReductionsError, match=r'in\.txt:31: column "x" holds "oops"'):
        convert(pd.DataFrame(rows, columns=["y", "note", "x"]).to_parquet(), "--label y")


def test_a_workbook_is_not_taken_for_a_model(customers):
    before = Path("t.xlsx").read_bytes()
    assert "is not a model" in run("reductions train t.csv --label churn -o t.xlsx")[2]
    assert "would be overwritten" in run("reductions convert t.xlsx -o t.xlsx")[2]
    assert "this is not a model" in run("predict t.xlsx t.csv")[2]
    assert Path("t.xlsx").read_bytes() == before


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx"])
def test_a_file_that_is_cut_short_or_has_no_label_is_refused(customers, name):
    with pytest.raises(ReductionsError, match=r"in\.txt: this .*(cut short|whole xlsx)"):
        convert(Path(name).read_bytes()[:-100], "--label churn")
    assert "Name the column to predict with --label" in run(f"reductions train {name} -o m")[2]


def test_without_openpyxl_the_extra_is_named(customers, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ReductionsError, match=r"pip install 'reductions\[xlsx\]'"):
        convert(Path("t.xlsx").read_bytes(), "--label churn")


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
@pytest.mark.parametrize("task", ["binary", "probability"])
def test_predictions_are_evaluated_against_a_table(customers, name, task):
    run(f"reductions train t.csv --label churn --task {task} {LINEAR} -o m && predict m t.csv > p")
    out = run(f"reductions eval --predictions p {name} --label churn --task {task} --json")[1]
    expected = json.loads(run("reductions eval m t.csv --json")[1])["loss"]
    assert json.loads(out)["loss"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_frame_gives_what_its_csv_file_gives(customers, library):
    frame, how = library(customers), {"label": "churn", "task": "probability"}
    how["learner"] = "default:linear"
    model = reductions_cli.train(frame, valid=frame, **how)
    expected = reductions_cli.train("t.csv", valid="t.csv", **how)
    assert model.predict(frame).tolist() == expected.predict("t.csv").tolist()
    unwarned = {"warnings": []}  # which name the file
    assert model.evaluate(frame) | unwarned == expected.evaluate("t.csv") | unwarned
    assert model.explain(frame) == expected.explain("t.csv")


def test_every_row_of_a_frame_gets_a_prediction():
    frame = pd.DataFrame({0: ["a", 1, None, "Total"] * 10, 1: pd.cut(range(40), 2), 2: [0, 1] * 20})
    model = reductions_cli.train(frame, label=2, learner="default:linear")
    new = pd.DataFrame({0: [None, "0", "Total"], 1: [None, "1", None]})
    assert len(model.predict(new)) == 3
    with pytest.raises(ReductionsError, match="the data is a Series"):
        model.predict(frame[0])


def test_a_date_that_a_sheet_holds_as_a_bare_number_is_refused_with_the_cause():
    data = workbook(s=[["y", "day"], [1, date(2024, 1, 31)], [0, 45350]])
    with pytest.raises(
        ReductionsError, match=r':3: column "day" holds "45350", which looks like a s'
    ):
        convert(data, "--label y --date day")
