"""What a typed file says of its columns is kept, and a small file cannot expand without limit."""

import io
import zipfile
from datetime import datetime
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
from shell import FORMATS, sh, sh_json

import reductions_cli
from reductions_cli import ReductionsError


def parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file := io.BytesIO())
    return file.getvalue()


def train(data, **options):
    return reductions_cli.train(data, label="y", learner="default:linear", **options)


@pytest.mark.parametrize(
    "classes",
    [[0.0, 1.0], [0.5, 1.5, 2.0], ["1", "2", "03"], ["true", "false"], [True, False], [3, 4]],
)
def test_answers_have_the_type_of_the_label_column(classes):
    frame = pd.DataFrame({"x": [*"abc"][: len(classes)] * 20, "y": classes * 20})
    frame.to_parquet("t.parquet")
    train("t.parquet").save("m")
    answers = reductions_cli.load("m").predict(frame[: len(classes)]).tolist()
    assert answers == classes and set(map(type, answers)) == {type(classes[0])}


def test_a_categorical_of_integers_is_a_category():
    frame = pd.DataFrame({"shop": pd.Categorical([1, 2, 3] * 20), "y": [*"aba"] * 20})
    assert train(frame).predict(pd.DataFrame({"shop": [1, 2, 3]})).tolist() == [*"aba"]
    assert convert(frame.to_parquet(), "--label y").lines[1] == "b |f shop=2"


def test_decimals_old_timestamps_and_lists_of_one_size_are_read():
    columns = {
        "y": pa.array([Decimal(0), Decimal(1)], pa.decimal128(38, 18)),
        "until": [datetime(9999, 12, 31), datetime(2020, 1, 2)],
        "pair": pa.array([["a", "b"], ["c", "d"]], pa.list_(pa.string(), 2)),
    }
    lines = convert(parquet(columns, use_deprecated_int96_timestamps=True), "--label y").lines
    assert lines == ["0 |f until=9999-12-31 pair=a%2Cb", "1 |f until=2020-01-02 pair=c%2Cd"]


def test_a_type_that_pyarrow_lacks_is_not_called_damage():
    pl.DataFrame({"x": pl.Series([1], dtype=pl.Int128), "y": [1]}).write_parquet(
        file := io.BytesIO()
    )
    with pytest.raises(ReductionsError, match="a type that pyarrow does not read"):
        convert(file.getvalue(), "--label y")


def test_a_named_index_that_is_only_described_is_a_column():
    frame = pd.DataFrame({"y": [0, 1]}, pd.RangeIndex(5, 9, 2, name="day"))
    assert convert(frame.to_parquet(), "--label y").lines == ["0 |f day:5", "1 |f day:7"]


@pytest.mark.parametrize("files", ["parts", "parts/*/*.parquet"])
def test_a_folder_of_parts_is_one_table_with_its_partitions(files):
    frame = pd.DataFrame({"region": ["n w", "s"], "x": [1, 2], "y": [0, 1]})
    frame.to_parquet("parts", partition_cols=["region"], index=False)
    Path("parts/_SUCCESS").touch()
    lines = sh(f"reductions convert {files} --label y", processes=True).out
    assert lines == "0 |f x:1 region=n%20w\n1 |f x:2 region=s\n"


def test_an_error_in_a_sheet_is_a_gap_and_a_merged_cell_is_in_each_row():
    rows = [["region", "x", "y"], ["n", 1, "a"], [None, 2, "#VALUE!"], [None, 3, "b"]]
    done = convert(workbook(rows, lambda sheet: sheet.merge_cells("A2:A3")), "--label y")
    assert done.lines == ["a |f region=n x:1", "|f region=n x:2", "b |f x:3"]
    assert 'C3 is the error "#VALUE!"' in done.err


def test_a_space_in_the_last_cell_of_a_sheet_is_nothing():
    data = workbook([["x", "y"], [1, 0]], lambda sheet: sheet.cell(1_048_576, 16_384, " "))
    assert convert(data, "--label y").lines == ["0 |f x:1"]


def test_a_cost_matrix_may_be_a_workbook():
    Path("m.xlsx").write_bytes(workbook([["true", "a", "b"], ["a", 0, 1.5], ["b", 2, 0]]))
    assert convert("x,y\n1,a\n", "--label y --cost-matrix m.xlsx").lines == ["a:0 b:1.5 |f x:1"]


def test_a_long_cell_is_refused_by_the_limit_on_lines():
    repeated = pa.DictionaryArray.from_arrays([0] * 99, ["ab " * 2000])
    for data in (parquet({"x": repeated}, store_schema=False), workbook([["x"], ["ab " * 2000]])):
        with pytest.raises(ReductionsError, match=r"over 5,000 bytes.*--limit line-bytes"):
            convert(data, "--limit line-bytes=5000")


def test_a_small_file_that_expands_hugely_is_refused():
    repeated = pa.DictionaryArray.from_arrays([0] * 50_000, ["ab " * 300])
    with zipfile.ZipFile(
        book := io.BytesIO(workbook([["x"]])), "a", zipfile.ZIP_DEFLATED
    ) as archive:
        archive.writestr("xl/more.xml", " " * 9_000_000)
    for data in (parquet({"x": repeated}, store_schema=False), book.getvalue()):
        with pytest.raises(ReductionsError, match=r"bytes unpack to over.*--limit line-bytes"):
            convert(data, "--limit line-bytes=100000")


@pytest.fixture
def vectors():
    values = np.random.default_rng(0).normal(size=(120, 6)).astype(np.float32) * [
        1,
        1,
        1,
        1,
        1,
        0.01,
    ]
    frame = pd.DataFrame({"v": list(values), "x": np.arange(120) % 3})
    return frame.assign(y=np.where(values[:, 0] > values[:, 1], "a", "b"))


def test_a_list_of_numbers_is_a_vector_in_every_format(vectors):
    vectors.to_parquet("t.parquet")
    vectors.to_json("t.jsonl", orient="records", lines=True)
    fixed = pa.table(vectors).set_column(0, "v", pa.array(vectors.v, pa.list_(pa.float64(), 6)))
    for form in (vectors, "t.parquet", "t.jsonl", fixed, [vectors.to_dict("records")]):
        assert np.mean(train(form).predict(form) == vectors.y) > 0.95
    sh("reductions train t.parquet --label y --learner liblinear -o m")
    assert [
        each["name"] for each in sh_json("reductions explain m t.parquet --json")["features"]
    ] == ["v", "x"]
    with zipfile.ZipFile("m") as model:
        spreads = [line.split()[1] for line in model.read("scaling.txt").splitlines()]
    assert len(spreads) == 7 and len(set(spreads[1:])) == 1


def test_a_vector_of_another_length_is_an_error_that_names_its_row(vectors):
    vectors.at[40, "v"] = [1.0, 2.0]
    with pytest.raises(ReductionsError, match=r':41: column "v" holds a vector of length 2, and'):
        train(vectors)


def test_the_stored_examples_of_the_latest_versions_are_read():
    examples = FORMATS / "examples"
    answers = sh(f"predict {examples}/v4.table.model {examples}/v4.rows.jsonl").out
    assert answers == (examples / "v4.table.txt").read_text()
    lines = sh(
        f"reductions convert {examples}/v4.rows.jsonl --schema {examples}/v3.schema.yaml"
    ).out
    assert all(name in lines for name in ("took:", "basket=fig", "|taste=vector"))
