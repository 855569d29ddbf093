"""What `reductions convert` makes of tables, and how it refuses them."""

import gzip
from pathlib import Path

import pytest
from converting import convert
from shell import FORMATS, SAMPLES, sh

from reductions_cli.errors import DataError, UsageError

CLEAN = "size,town,y\n1234.5,Köln,yes\n-2,Bonn,no\n"
LINES = ["yes |f size:1234.5 town=Köln", "no |f size:-2 town=Bonn"]
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "separate accents": CLEAN.replace("ö", "o\u0308"),
    "title": "Sales report,,\n,,\n" + CLEAN,
    "bare title": "Sales, by town\n\n" + CLEAN,
    "comments": "# Exported: today\n# Source: here\n" + CLEAN,
    "two-row header": "Values,Details,\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("yes\n", "yes\n\n  \n,,\n") + ",,\n",
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "spaces round cells": CLEAN.replace(",", " , "),
    "spaces round quotes": CLEAN.replace("Bonn", ' "Bonn" '),
    "repeated header": CLEAN.replace("yes\n", "yes\nsize,town,y\n"),
    "row of totals": CLEAN + "Total,,\n",
    "row names": ",size,town,y\n0,1234.5,Köln,yes\n1,-2,Bonn,no\n",
    "label in capitals": CLEAN.replace(",y\n", ",Y\n"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.50"'),
    "thousands points": CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
    "thousands spaces": CLEAN.replace(",", ";").replace("1234.5", "1\xa0234,5"),
    "exponent": CLEAN.replace("1234.5", "1.2345E+03"),
    "minus sign": CLEAN.replace("-2", "\u22122"),
    "brackets": CLEAN.replace("-2", "(2.00)"),
    "trailing minus": CLEAN.replace("-2", "2-"),
    "currency": CLEAN.replace("-2", "-$2").replace("1234", "$1234"),
    "per cent": CLEAN.replace("-2", "-200%"),
    "full-width digits": CLEAN.replace("-2", "-\uff12"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_a_table_gives_the_same_lines(form):
    assert convert(FORMS[form], "--label y").lines == LINES


@pytest.mark.parametrize(
    ("data", "options", "lines"),
    [
        ("a,b,y\nNA,,p\n1,x,q\n-,?,p\n", "", ["p |f", "q |f a:1 b=x", "p |f"]),
        ("a,y\n-999,p\nNA,p\n1,q\n", "--missing -999", ["p |f", "p |f", "q |f a:1"]),
        ("a,y\nNA,NA\nEU,q\n", "--missing ''", ["NA |f a=NA", "q |f a=EU"]),
        ("a,y\n1,Cat\n2, cat \n3,cat\n", "", ["cat |f a:1", "cat |f a:2", "cat |f a:3"]),
        ("a,y\n1,A\n2,a\n", "--keep-case", ["A |f a:1", "a |f a:2"]),
        ("a;y\n1;1,0\n2;1\n", "", ["1 |f a:1", "1 |f a:2"]),
        ("a,y\n1,cat\n2,dog\n", "--positive Dog", ["-1 |f a:1", "1 |f a:2"]),
        ('a,y\n"one\ntwo",p\n', "", ["p |f a=one%0Atwo"]),
        ('a\ty\n"Hi" he said\tp\n', "", ["p |f a=%22Hi%22%20he%20said"]),
        ('a,y\n"5,p\n', "--no-quotes", ["p |f a=%225"]),
        ("a,y\nTRUE,p\ntrue,q\n", "", ["p |f a=true", "q |f a=true"]),
        ("zip,y\n02134,p\n90210,q\n", "", ["p |f zip=02134", "q |f zip=90210"]),
        ("a,y\n1,p\n2,q\n", "--text a", ["p |f a=1", "q |f a=2"]),
        ("a,a,y\n1,2,p\n", "", ["p |f a:1 a_2:2"]),
        ("1,2,y\n5,6,p\n", "", ["p |f 1:5 2:6"]),
        ("a,b,c,y\n1,2,3,p\n", "--ignore a,c", ["p |f b:2"]),
        ("id,w,a,y\nr 1,2.5,1,p\n", "--tag id --weight w", ["p 2.5 'r%201 |f a:1"]),
        ("a;y\n1.234;p\n", "--decimal comma", ["p |f a:1234"]),
        ("a;y\n1.234;p\n", "--decimal point", ["p |f a:1.234"]),
        ("a;b;y\n1.234;0,5;p\n", "", ["p |f a:1234 b:0.5"]),
        ("a;y\n1,234;p\n0,5;q\n", "", ["p |f a:1.234", "q |f a:0.5"]),
        ("a,y\nПиж,p\n".encode("cp1251"), "--encoding cp1251", ["p |f a=Пиж"]),
    ],
)
def test_cells_are_read_as_they_were_meant(data, options, lines):
    assert convert(data, f"--label y {options}").lines == lines


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        ('a,y\n"1,234",p\n', "could be 1234 or 1.234. It is read as 1234"),
        ("a\ty\n1.234\tp\n", "It is read as 1.234"),
        ("a,y\né,p\n".encode("cp1252"), "Windows-1252"),
        ("a,y\n1,p\n2,\n", "in.txt:3: 1 row with no label"),
        ("a,y\n" + "1,p\n2,p\n3+,q\n" * 3, "mixes numbers with words"),
        ("a,y\nRed,p\nred,q\n", 'keeps "Red" and "red" apart'),
        ("a,y\nit's,p\nit\u2019s,q\n", "apart"),
        ("a,y\n1,cat\n2,cat.\n", "kept as two classes"),
        ("a,y\n" + "".join(f"{n} kg,p\n" for n in range(9)), "take the unit out"),
    ],
)
def test_a_doubtful_reading_is_never_silent(data, warning):
    assert warning in convert(data, "--label y -q").err


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("a,y\n1,p\n2,q\nabout 3,p\n", "", 'in.txt:4: column "a" holds "about 3"'),
        ('a,b,y\n1,"x\nz",p\n2,x,q\ninf,x,p\n', "", 'in.txt:5: column "a" holds "inf"'),
        ("a,y\n1e99,p\n", "", "too large"),
        ("a,y\nx,p\n", "--number a", "not a number"),
        ("a;y\n1.234;p\n", "", "could be 1.234 or 1234. Give --decimal"),
        ("a;y\n1,234;p\n", "", "could be 1234 or 1.234. Give --decimal"),
        ("a;y\n1.5;p\n2,5;q\n", "", "the other decimal mark"),
        ("a,y\n$1,p\n€2,q\n", "", "one currency"),
        ("a,y\n1,p\n1,234,q\n2,p\n", "", "in.txt:3: this row has 3 cells"),
        ("a,b,y\n1,2,p\n1,2", "", "in.txt:3: this row has 2 cells"),
        ('a,y\n1,p\n"2,q\n3,p\n', "--skip-bad-lines", "in.txt:3: a quote opens"),
        ("w,y\n-1,p\n", "--weight w", "weights must be 0 or more"),
        ("g,y\n5,yes\nx,no\n", "--amount g --action-cost 1", 'column "g" holds "x"'),
        ("w,y\n,p\n", "--weight w", "has no value"),
        ("a,y\n", "", "no rows"),
        ("", "", "no rows"),
        ('[{"y": 1}]\n', "", "JSON"),
        ('{"_label": 1, "f": {"a": 2}}\n', "", "VW's JSON"),
        (b"a,y\n\x81,p\n", "", "--encoding"),
        ("a,y\n1,p\n2,q\n3,r\n", "--limit classes=2", "over 2 classes"),
    ],
)
def test_bad_data_is_refused_with_its_cause_and_nothing_is_written(data, options, message):
    with pytest.raises(DataError) as refusal:
        convert(data, f"--label y --save-schema s.yaml {options}")
    assert message in str(refusal.value)
    assert [path.name for path in Path().iterdir()] == ["in.txt"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label z", "the columns of in.txt are size, town, y"),
        ("--label y --tag y", "Pick one"),
        ("--label y --cost size,town", "take the place of --label"),
        ("--cost size", "two or more"),
        ("--amount size", "go together"),
        ("--label town --amount size --action-cost 1", "--positive"),
        ("--label y --positive maybe", "the labels are"),
        ("--label y --encoding rot13", "not known"),
        ("--label y --save-schema in.txt", "overwritten"),
    ],
)
def test_options_that_cannot_be_met_are_bad_usage(options, message):
    with pytest.raises(UsageError, match=message):
        convert(CLEAN, options)


def test_classes_and_tags_are_escaped_only_where_they_must_be():
    table = "y,id,a\n<=50K,2024/17,x=1\n>50K,YQ==,z\nshared,3/r17,z\n"
    assert convert(table, "--label y --tag id").lines == [
        "<=50K '2024/17 |f a=x%3D1",
        ">50K 'YQ== |f a=z",
        "%73hared '3%2Fr17 |f a=z",
    ]


def test_standard_input_and_the_schema_are_not_overwritten():
    convert(CLEAN, "--label y --save-schema s.yaml")
    assert convert(CLEAN, "--schema s.yaml --save-schema ./s.yaml").lines == LINES
    with pytest.raises(UsageError, match="overwritten"):
        convert(CLEAN, "--schema s.yaml -o s.yaml")
    sh("! reductions convert --label y -o in.txt < in.txt")
    assert Path("in.txt").read_text() == CLEAN


def test_skipped_rows_are_counted_once():
    done = convert("a,y\n1,p\nx,q\n2\n3,q\n", "--label y --skip-bad-lines")
    assert done.lines == ["p |f a:1", "q |f a:3"]
    assert "skipped 2 bad lines" in done.err


def test_each_type_is_reported():
    report = convert(CLEAN + ",Ulm,no\n", "--label y").err
    assert "number: size (1 missing)\n  text: town\n  label: y (no, yes)" in report


def test_a_first_row_of_data_is_not_taken_for_a_header():
    with pytest.raises(DataError, match="--no-header"):
        convert("3,x,p\n4,z,q\n", "--label 3")
    done = convert(",,p\n4,z,q\n", "--label 3 --no-header --save-schema s.yaml")
    assert done.lines == ["p |f", "q |f c1:4 c2=z"]
    assert convert("5,x\n", "--schema s.yaml").lines == ["|f c1:5 c2=x"]


def test_cost_columns_leave_out_the_classes_with_empty_cells():
    done = convert("a,bus,by car\n1,2,3.5\n2,,1\n", "--cost bus --cost 'car=by car'")
    assert done.lines == ["bus:2 car:3.5 |f a:1", "car:1 |f a:2"]


def test_amounts_become_labels_and_weights():
    donors = "a,gift,stamp\n1,20,1\n2,,2\n3,0.5,3\n"
    fixed = convert(donors, "--amount gift --action-cost 0.68 --ignore stamp")
    assert fixed.lines == ["1 19.32 |f a:1", "-1 0.68 |f a:2", "-1 0.18 |f a:3"]
    by_row = convert(donors, "--amount gift --action-cost stamp")
    assert by_row.lines == ["1 19 |f a:1", "-1 2 |f a:2", "-1 2.5 |f a:3"]


def test_only_the_positive_class_earns_its_amount():
    done = convert("y,gain\nyes,5\nno,5\n", "--label y --amount gain --action-cost 2")
    assert done.lines == ["1 3 |f", "-1 2 |f"]


def test_the_example_cost_matrix_has_true_classes_as_rows_and_is_kept_in_the_schema():
    matrix = FORMATS / "examples" / "cost-matrix.csv"
    done = convert("a,y\n1,Yes\n2,no\n", f"--label y --cost-matrix {matrix} --save-schema s.yaml")
    assert done.lines == ["no:9 Yes:1 |f a:1", "no:0 Yes:1 |f a:2"]
    assert convert("a,y\n3,yes\n", "--schema s.yaml").lines == ["no:9 Yes:1 |f a:3"]


def test_a_cost_matrix_may_come_from_a_spreadsheet_and_forbid_a_choice():
    Path("m.csv").write_text(";pass;block\r\np;0;1,5\r\nq;;0\r\n", encoding="utf-16")
    done = convert("w,y\n2,p\n1,q\n", "--label y --weight w --cost-matrix m.csv")
    assert done.lines == ["pass:0 block:3 |f", "block:0 |f"]


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (",p,q\np,0,1\n", 'in.txt:3: the cost matrix has no row for the class "q"'),
        (",p,q\np,0,x\nq,1,0\n", 'm.csv:2: column "q" holds "x"'),
        (",p,q\np,0,1\nP,1,0\n", "m.csv:3: .* repeated"),
        (",p,q\np,0,1\nq,1\n", "m.csv:3: this row is shorter"),
        ("p,q,r\np,0,1,1\nq,1,0,1\n", "corner cell"),
        ("# version: 2\n,p,q\np,0,1\nq,1,0\n", "too new"),
    ],
)
def test_a_faulty_cost_matrix_is_refused(matrix, message):
    Path("m.csv").write_text(matrix)
    with pytest.raises(DataError, match=message):
        convert("a,y\n1,p\n2,q\n", "--label y --cost-matrix m.csv")


def test_a_schema_gives_a_test_file_the_types_and_spellings_of_the_training_file():
    convert("the_code,n,y\nA1,1,Cat\nB2,2,Dog\n", "--label y --save-schema s.yaml")
    done = convert("Y,N,The Code,new\ncat,3,17,x\n", "--schema s.yaml --label y")
    assert done.lines == ["Cat |f the_code=17 n:3"]
    assert "ignored columns that are new: new" in done.err
    assert convert("the_code,n\nA1,4\n", "--schema s.yaml").lines == ["|f the_code=A1 n:4"]
    with pytest.raises(DataError, match='holds "many"'):
        convert("the_code,n\nA1,many\n", "--schema s.yaml")
    with pytest.raises(DataError, match='no column "n"'):
        convert("the_code,y\nA1,Cat\n", "--schema s.yaml")
    with pytest.raises(UsageError, match="disagrees"):
        convert("the_code,n\nA1,4\n", "--schema s.yaml --label n")


def test_the_example_schema_is_what_the_sample_saves():
    bank, example = (SAMPLES / "bank.csv").read_text(), FORMATS / "examples" / "schema.yaml"
    options = "--label subscribed --tag id --amount interest --action-cost 1 --save-schema s.yaml"
    assert convert(bank, options).out == convert(bank, f"--schema {example}").out
    assert Path("s.yaml").read_text() == example.read_text()


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("version: 5", "upgrade"),
        ("columns: {}", "`version` is missing"),
        ("version: 1\ncolums: {}", "colums"),
        ("version: 1\ncolumns: \n  x: text\n  y: colour", "s.yaml:4: `columns`.*one of number"),
        ("version: 1\nclasses: [yes, no]", "quotes"),
        ("version: 1\ncolumns: {y: label, town: label}", "Keep one"),
        ("version: 1\ncolumns: !!python/name:os.getcwd", "s.yaml:2: this is not valid YAML"),
    ],
)
def test_a_faulty_schema_is_refused(schema, message):
    Path("s.yaml").write_text(schema)
    with pytest.raises(DataError, match=message):
        convert(CLEAN, "--schema s.yaml")


def test_files_and_pipes_each_have_their_own_header_and_dialect():
    Path("a.csv").write_text("a,y\n1.5,p\n")
    done = sh("reductions convert a.csv - --label y", stdin="y;a\nq;2,5\n")
    assert done.out == "p |f a:1.5\nq |f a:2.5\n"


def test_a_late_bad_row_leaves_the_next_stage_nothing():
    rows = "a,y\n" + f"1,{'p' * 100}\n" * 30_000 + "x,p\n"
    done = sh("reductions convert --label y", stdin=rows, status=1)
    assert done.out == ""
    assert "<stdin>:30002:" in done.err
