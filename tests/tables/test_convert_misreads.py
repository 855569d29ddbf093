"""Tables and other files that could be misread in silence."""

from pathlib import Path

import pytest
from converting import convert

from reductions_cli.errors import DataError

ROWS = "y,x,z\ncat,1,1\ndog,2,0\ncat,3,1\n"


@pytest.mark.parametrize(
    "codes",
    [["038.1", "038.10", "250.0", "250.00"], ["0010", "007", "10"], ["08.1", "1", "2", "V4"]],
)
def test_codes_stay_codes(codes):
    table = "dx,y\n" + "".join(f"{code},p\n" for code in codes)
    assert convert(table, "--label y").lines == [f"p |f dx={code}" for code in codes]


def test_a_stored_schema_keeps_its_column_of_numbers():
    Path("s.yaml").write_text("version: 1\ncolumns: {a: number}\n")
    assert convert("a\n0010\n007\n", "--schema s.yaml").lines == ["|f a:10", "|f a:7"]


@pytest.mark.parametrize(
    ("data", "last", "warning"),
    [
        ("a,y\n" + "31,p\n" * 200 + "5,p\n05,p\n", "p |f a:5", '"05". If these are codes'),
        ("a,y\n-01.5,p\n002.5,p\n", "p |f a:2.5", "give --text"),
        ("a,y\n250.1,p\n250.10,p\n", "p |f a:250.1", '"250.1" and "250.10"'),
        ("a,y\n1,250\n2,250.0\n", "250 |f a:2", '"250" and "250.0" are one number'),
        ("a,y\nEU,p\nNA,p\n", "p |f", "--missing ''"),
        ("a,y\n1,p\n,\n2,p\n", "p |f a:2", "in.txt:3: skipped 1 empty row"),
        ("y\np\n\nq\n", "q |f", "in.txt:3: skipped 1 empty row"),
        ("y,a\np,1\nSection B,\np,2\n", "p |f a:2", 'in.txt:3: the class "Section B"'),
    ],
)
def test_a_doubtful_cell_or_row_gets_a_warning(data, last, warning):
    done = convert(data, "--label y -q")
    assert done.lines[-1] == last
    assert warning in done.err


def test_an_empty_first_row_is_reported_without_a_header():
    assert "in.txt:1: skipped 1 empty row" in convert(",\n1,p\n", "--no-header --label 2").err


def test_a_plain_table_gets_no_warning():
    table = "a,b,c,y\n0.5,NA,x,p\n10,2,?,q\n100,3,NULL,p\n\n"
    assert convert(table, "--label y -q --missing NULL").err == ""


@pytest.mark.parametrize(
    "footer",
    [
        "Source: annual report,,\n",
        "* provisional,,\nAll rights reserved,,\n",
        "Total,6,2\n,,\nFigures are in thousands,,\n",
    ],
)
@pytest.mark.parametrize("copies", [1, 2222])  # the second leaves the footer a batch of its own
def test_a_footnote_is_no_class(footer, copies):
    done = convert(ROWS + ROWS[6:] * (copies - 1) + footer, "--label y -q")
    assert done.lines == convert(ROWS, "--label y").lines * copies
    assert "as a footnote" in done.err


def test_a_last_row_with_only_a_name_is_data():
    done = convert("town,x,y\nBonn,1,p\nNew York,,\n", "--label y")
    assert done.lines[-1] == "|f town=New%20York"


def test_libsvm_weights_are_read_on_request_and_never_misread_in_silence():
    lines = "1:0.5 2:31\n0:2 2:3\n"
    assert "--from weighted-libsvm" in convert(lines).err
    assert convert(lines, "--from weighted-libsvm").lines == ["1 0.5 |f 2:31", "0 2 |f 2:3"]
    with pytest.raises(DataError, match="not a libsvm feature"):
        convert("-1:0.5 2:31\n")


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ("__label__pos good, fine\n__label__neg bad\n", "fastText"),
        ("good film __label__pos\n", "fastText"),
        ('<?xml version="1.0"?>\n<rows>\n', "XML"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n", "Matrix Market"),
        ("| a | y |\n|---|---|\n| 1 | p |\n", "Markdown"),
        ("1 0:3:1 1:7:0.5\n", "libffm"),
        ("CREATE TABLE t (a, y);\n", "SQL"),
        ("[1, 2, 3]\n", "JSON"),
        (b"SQLite format 3\0", "SQLite"),
    ],
)
def test_another_format_is_named(data, name):
    with pytest.raises(DataError, match=name):
        convert(data)


def test_libsvm_indexes_start_at_one_and_stay_the_same_between_files():
    options = "--label y --to libsvm --save-schema s.yaml"
    assert convert("0,1,3,y\n1.5,2,3,1\n", options).lines == ["1 1:1.5 2:2 4:3"]
    assert convert("1 3:7\n", "--to libsvm --schema s.yaml").lines == ["1 4:7"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_wide_encoding_is_obeyed(encoding, mark):
    data = f"{mark}город,y\nПиж,p\n".encode(encoding)
    assert convert(data, f"--label y --encoding {encoding}").lines == ["p |f город=Пиж"]


@pytest.mark.parametrize(
    ("options", "new"),
    [
        ("--label y --action-cost 1 --ignore c", "a,y\n5,\n"),
        ("--label y --action-cost 1 --ignore c", "a,gift\n5,\n"),
        ("--label y --action-cost 1 --ignore c", "a,y,gift\n5,yes,\n"),
        ("--action-cost c --ignore y", "a,c\n5,1\n"),
        ("--action-cost c --ignore y", "a,gift,c\n5,,\n"),
    ],
)
def test_a_schema_with_an_amount_reads_rows_that_have_none_yet(options, new):
    convert("a,y,gift,c\n1,yes,9,1\n2,no,0,1\n", f"--amount gift {options} --save-schema s.yaml")
    assert convert(new, "--schema s.yaml").lines == ["|f a:5"]


def test_valid_utf8_is_never_taken_for_a_code_page():
    joined = "a,y\naK£,p\n".encode() + "Köln,q\n".encode("cp1252")
    assert convert(joined, "--label y").lines == ["p |f a=aK£", "q |f a=Köln"]


def test_a_code_pages_letter_may_end_a_line():
    assert convert("y,a\np,CITTÀ\nq,x\n".encode("cp1252"), "--label y").lines[0] == "p |f a=CITTÀ"


def test_arff_may_mix_commas_and_tabs_and_weigh_its_attributes():
    header = "@attribute a real {2}\n@attribute b real\n@attribute y {p\tq, r} {0.5}\n@data\n"
    done = convert(header + "1,2\tq\n3\t4,r\n5\t6\tp\n")
    assert done.lines == ["q |f a:1 b:2", "r |f a:3 b:4", "p |f a:5 b:6"]
    assert "weights of attributes are ignored" in done.err


def test_a_category_is_one_however_it_was_typed_unless_case_is_kept():
    data = "y,town\n1,Oslo\n1,oslo.\n1,\uff2f\uff53\uff4c\uff4f\n0,...\n"
    lines = convert(data, "--label y --category town").lines
    assert lines == ["1 |f town=oslo"] * 3 + ["0 |f town=..."]
    assert len(set(convert(data, "--label y --category town --keep-case").lines)) == 4
