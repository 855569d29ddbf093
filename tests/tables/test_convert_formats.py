"""ARFF, libsvm and CSV output, the escapes, and input that makes no sense."""

import csv
import io
from contextlib import suppress
from pathlib import Path

import pytest
from converting import convert
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from shell import sh

from reductions_cli.data.classes import unescape
from reductions_cli.errors import DataError, ReductionsError, UsageError
from reductions_cli.features.escapes import (
    escape,
    escape_label,
    escape_tag,
    guard,
    unguard,
)
from reductions_cli.formats.vw.features import parse_features
from reductions_cli.formats.vw.labels import parse_class

ARFF = """% A comment
@RELATION pets
@attribute 'body mass' REAL
@attribute note string
@attribute code {1, 2}
@attribute class {cat, 'big dog'}
@data
"""
AWKWARD = ["a b", "x:1", "p|q", "it's", '"hi"', "#1", "1,2", "50%25", "k=v", "shared", "=1+1", "é"]


def awkward_table():
    table = io.StringIO()
    rows = [[word, word, word, n + 0.5] for n, word in enumerate(AWKWARD)]
    csv.writer(table).writerows([["label", "tag", "a: b", "c|d"], *rows])
    return table.getvalue()


def test_arff_rows_may_be_quoted_sparse_weighted_or_missing():
    rows = "1.234,NA,1,cat\n?, 'it\\'s, ok', 2, 'big dog' % why\n{0 2, 3 'big dog'}, {5}\n"
    assert convert(ARFF + rows).lines == [
        "cat |f body%20mass:1.234 note=NA code=1",
        "big%20dog |f note=it%27s%2C%20ok code=2",
        "big%20dog 5 |f body%20mass:2 code=1",
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (ARFF + "1,a,1,fox\n", 'in.txt:8: "fox" is not among'),
        (ARFF + "1,a,1\n", "3 values, for 4 attributes"),
        (ARFF + "1,'a,1,cat\n", "never closed"),
        (ARFF + "{9 1}\n", "sparse row"),
        (ARFF.replace("string", "relational"), "in.txt:4: .*relational"),
        (ARFF.replace("@data", ""), "no @data"),
        ("1 1:2\n1 2:nan\n", "in.txt:2: .*not a number"),
        ("1 1:2 1:3\n", "comes twice"),
        ("1 1:2\n1 a:3\n", "not a libsvm feature"),
    ],
)
def test_faulty_arff_and_libsvm_are_refused(data, message):
    with pytest.raises(DataError, match=message):
        convert(data)


def test_libsvm_keeps_its_numbers_there_and_back():
    lines = convert("-1\n+1 qid:4 3:0.5\t2000000000:1E2 # r 1\n").lines
    assert lines == ["-1 |f", "+1 'r%201 |f 3:0.5 2000000000:100.0"]
    assert convert("\n".join(lines), "--to libsvm").lines == ["-1", "+1 3:0.5 2000000000:100"]


def test_a_schema_keeps_libsvm_numbers_the_same_between_files():
    options = "--to libsvm --save-schema s.yaml --save-weights w.txt"
    assert convert("yes 2 |f b:2 a\nno |f a a c:0\n", options).lines == ["1 1:2 2:1", "-1 2:2"]
    assert Path("w.txt").read_text() == "2\n1\n"
    done = convert("no 3 |f new a:5 b\n", "--to libsvm --schema s.yaml")
    assert done.lines == ["-1 1:1 2:5"]
    assert "1 value of features that are not in the schema" in done.err
    assert "no weights" in done.err


def test_costs_go_to_csv_but_not_to_libsvm():
    costs = "p:1 q:0 |f a:2\nq:3 |f b\n"
    assert convert(costs, "--to csv").lines == ["p,q,a,b", "1,0,2,0", ",3,0,1"]
    with pytest.raises(UsageError, match="costs"):
        convert(costs, "--to libsvm")


def test_a_schema_keeps_csv_columns_the_same_between_files():
    done = convert("1 2 'r1 |f a:3 job=cook w=x w=y\n", "--to csv --save-schema s.yaml")
    assert done.lines == ["label,weight,tag,a,job,w=x,w=y", "1,2,r1,3,cook,1,1"]
    later = convert("|f job=vet new\n", "--to csv --schema s.yaml")
    assert later.lines == [done.lines[0], ",,,0,vet,0,0"]
    assert "left out 1 value" in later.err


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "+x", "-x", "007", "1E5", "3/4", "MARCH1"])
def test_a_spreadsheet_keeps_our_text_as_text(text):
    table = convert(f"-1 |f a={escape(text)} n:-2\n", "--to csv")
    assert table.lines == ["label,a,n", f"-1,'{text},-2"]
    assert convert(table.out, "--label label").lines == [f"-1 |f a={escape(text)} n:-2"]


def test_awkward_text_survives_the_trip_to_vw_lines_and_back():
    lines = convert(awkward_table(), "--label label --tag tag").out
    table = convert(lines, "--to csv").out
    assert table.startswith("\ufefflabel,tag,a: b,c|d\n")
    rows = list(csv.reader(io.StringIO(table)))[1:]
    assert [[unguard(cell) for cell in row[:3]] for row in rows] == [[w] * 3 for w in AWKWARD]
    assert convert(table, "--label label --tag tag").out == lines


def test_real_vw_reads_awkward_text_with_no_warning(capfd):
    import vowpalwabbit as vw

    lines = convert(awkward_table(), "--label label --tag tag").lines
    names = ",".join(line.split()[0] for line in lines)
    arguments = ["--oaa", str(len(lines)), "--named_labels", names, "--noconstant"]
    workspace = vw.Workspace(arg_list=arguments, enable_logging=True)
    for number, line in enumerate(lines):
        example = workspace.parse(line)
        assert example.get_multiclass_label() == number + 1
        assert unescape(example.get_tag()) == AWKWARD[number]
        assert [value for _, value in example.iter_features()] == [1, number + 0.5]
        workspace.learn(example)
        workspace.finish_example(example)
    workspace.finish()
    assert "warning" not in "".join([*workspace.get_log(), *capfd.readouterr()]).lower()


FUZZ = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


@FUZZ
@given(st.text(min_size=1) | st.sampled_from(["nan", "shared", "'=1", "%41"]))
def test_any_text_is_one_word_to_our_reader_and_can_be_had_back(text):
    ((name, value),) = parse_features(f"f a={escape(text)}".encode())
    assert (unescape(name.decode()), value) == (f"f|a={text}", 1)
    assert unescape(parse_class(escape_label(text).encode())[0]) == text
    assert unescape(escape_tag(text)) == text
    assert unguard(guard(text)) == text


PIECES = [
    *",,;\t\n\n\n \"'|:{}%#?\\.-()=$e",
    "y",
    "a",
    "1",
    "0",
    "234",
    "NA",
    "é",
    "Total",
    "1e999",
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@pytest.mark.parametrize(
    ("start", "options"),
    [
        ("", "--to csv"),
        ("", "--label 1 --no-header"),
        ("y,a\n", "--label y --skip-bad-lines --to libsvm"),
        ("y;a\n", "--amount y --action-cost a"),
        (ARFF, "--skip-bad-lines"),
        ("@attribute ", ""),
        ("1 1:", "--from libsvm --to csv"),
        ("y,a\n1,1\n", "--label y --cost-matrix noise"),
        ("y,a\n1,1\n", "--schema noise"),
    ],
)
@FUZZ
@given(noise=NOISE)
def test_nonsense_gives_whole_lines_or_a_message(start, options, noise):
    Path("noise").write_text(noise)
    with suppress(ReductionsError):
        done = convert(start if "noise" in options else start + noise, options)
        assert done.out[-1:] in ("", "\n")


def test_the_first_bad_line_is_the_one_reported_whichever_part_is_bad():
    said = sh("reductions convert --from vw --to libsvm", stdin="1 |f a:\n1,2 |f a\n", status=1).err
    assert ":1: " in said
