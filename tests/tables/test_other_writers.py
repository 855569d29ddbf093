"""Workbooks and Parquet files as other programs write them."""

import decimal
import re
import warnings
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from converting import convert
from shell import sh

import reductions_cli
from reductions_cli.formats.table_files import strict_workbook


def workbook(edit=lambda xml: xml, totals=(1, 2, 3, 4)):
    """The bytes of a small workbook, after an edit to each part of its XML."""
    book = openpyxl.Workbook()
    book.active.append(["day", "total", "y"])
    for row, total in enumerate(totals, 1):
        book.active.append([45292 + row, total, "ab"[row % 2]])
        book.active.cell(row + 1, 1).number_format = "0.00"
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("book.xlsx", "w") as edited:
        for name in plain.namelist():
            edited.writestr(name, edit(plain.read(name).decode()))
    return Path("book.xlsx").read_bytes()


def as_formulas(xml):
    return re.sub(r'(<c r="B\d" t="n">)', r"\1<f>A2*2</f>", xml)


@pytest.mark.parametrize("piece", [7, 1 << 20])
def test_a_strict_workbook_is_read_as_the_usual_kind(piece, monkeypatch):
    def to_strict(xml):
        for part in ("spreadsheetml", "officeDocument"):
            usual = f"schemas.openxmlformats.org/{part}/2006/"
            xml = xml.replace(usual, f"purl.oclc.org/ooxml/{part}/")
        return xml.replace("<workbook ", '<workbook conformance="strict" ')

    monkeypatch.setattr(strict_workbook, "_PIECE_BYTES", piece)
    assert convert(workbook(to_strict), "--label y").out == convert(workbook(), "--label y").out


@pytest.mark.parametrize(
    "edit",
    [
        as_formulas,
        lambda xml: xml.replace('"B2" t="n">', '"B2" t="n"><f t="array" ref="B2:B5">A2:A5</f>'),
    ],
)
def test_the_placeholder_of_a_formula_is_a_missing_value(edit):
    done = convert(workbook(edit, totals=[0] * 4), "--label y --text total")
    assert "the formula in B2 has no saved value" in done.err
    assert "total" not in done.out


def test_a_formula_that_was_computed_may_be_zero():
    def saved_by_excel(xml):
        return as_formulas(xml).replace('fullCalcOnLoad="1"', "")

    for edit, totals in [(saved_by_excel, [0] * 4), (as_formulas, [0, 5, 0, 7])]:
        done = convert(workbook(edit, totals), "--label y --text total")
        assert re.findall(r"total=(\d)", done.out) == list(map(str, totals))
        assert "formula" not in done.err


@pytest.mark.parametrize("number", [27, 31, 36, 50, 58, 71, 81])
def test_the_built_in_dates_of_east_asia_are_dates(number):
    book = workbook(lambda xml: xml.replace('numFmtId="2"', f'numFmtId="{number}"'))
    assert "day=2024-01-02" in convert(book, "--label y").lines[0]


def test_a_refused_workbook_leaves_the_filters_of_warnings_as_they_were():
    workbook(totals=["long " * 100])
    before = list(warnings.filters)
    with pytest.raises(reductions_cli.ReductionsError, match="this row holds over") as kept:
        reductions_cli.train("book.xlsx", label="y", limit={"line_bytes": 400})
    assert kept.traceback and warnings.filters == before


@pytest.mark.parametrize("kind", [pa.decimal32, pa.decimal64])
def test_narrow_decimals_are_read_as_wide_ones(kind):
    prices = [decimal.Decimal("1.5"), decimal.Decimal("2.0"), None, decimal.Decimal("-0.1")]
    lines = []
    for each in (kind, pa.decimal128):
        pq.write_table(pa.table({"v": pa.array(prices, each(5, 1)), "y": list("pqpq")}), "t")
        lines.append(convert(Path("t").read_bytes(), "--label y --featurize").lines)
    assert lines[0] == lines[1]
    assert lines[0][0] == "p |f v:1.5"


def frame_of_periods():
    frequencies = ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "D", "h", "min", "s", "ms", "ns", "W"]
    frequencies += ["W-MON", "W-WED", "W-SAT"]
    columns = {
        f"every{at}": [pd.Period(day, each) for day in ("2024-03-09 05:06", "1965-12-31", None)]
        for at, each in enumerate(frequencies)
    }
    for closed in ("left", "right"):
        columns[closed] = pd.arrays.IntervalArray.from_tuples([(0, 1.5), (2, 3), None], closed)
    return pd.DataFrame(columns | {"y": list("pqp")})


@pytest.mark.parametrize("processes", [False, True], ids=["with pandas", "without"])
def test_periods_and_intervals_in_parquet_are_as_in_the_frame(processes):
    frame = frame_of_periods()
    frame.to_parquet("t.parquet")
    frame.astype(object).map(str, na_action="ignore").to_csv("t.csv", index=False)
    lines = sh("reductions convert t.parquet --label y", processes=processes).out
    assert lines == sh("reductions convert t.csv --label y").out


def test_a_schema_that_took_periods_for_counts_still_gets_counts():
    frame_of_periods().to_parquet("t.parquet")
    Path("s.yaml").write_text(
        "version: 3\ncolumns: {every0: number, every4: number}\nranges: {every0: [50, 51, 53, 54]}"
    )
    lines = sh("reductions convert t.parquet --schema s.yaml").out.splitlines()
    assert lines[0] == "|f every0:54 every4:650"
