"""JSON Lines as a table, and tables under `predict --line-buffered`."""

import json
import subprocess
from pathlib import Path

import pytest
from converting import convert
from shell import sh

from reductions_cli.errors import DataError


@pytest.fixture
def model():
    rows = [{"id": n, "x": n % 7, "kind": "ab"[n % 2], "y": "pq"[n % 2]} for n in range(60)]
    Path("t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    sh("reductions train t.jsonl --label y --ignore id --learner default:linear -o m")


def test_the_columns_of_json_lines_are_the_keys_of_all_its_rows():
    text = '{"y": 1, "x": 1.5}\n\n{"note": "a |b", "y": 0, "x": null}\n'
    for options in ("", "--from jsonl"):
        assert convert(text, f"--label y {options}").lines == ["1 |f x:1.5", "0 |f note=a%20%7Cb"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"y": 1', "is not JSON"),
        ("[1]", "is not an object"),
        ('{"_label": 1, "f": {"a": 1}}', "VW's JSON"),
        (r'{"y": "\ud800"}', "is not JSON"),
    ],
)
def test_a_line_that_is_no_flat_object_is_named(line, said):
    with pytest.raises(DataError, match=rf"in\.txt:2: .*{said}"):
        convert('{"y": 1}\n' + line + "\n", "--label y")


def test_json_lines_can_be_joined_with_their_answers(model):
    assert sh("predict m t.jsonl --join").out.splitlines()[:2] == [
        "id,x,kind,y,prediction",
        "0,0,a,p,p",
    ]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("kind;x\n", ["a;1,5", "b;oops", "b", '"a;1', "b;2"]),
        (
            "",
            [
                '{"x": 1, "kind": "a"}',
                '{"x": "oops", "kind": "b"}',
                '{"x": 1}',
                "{",
                '{"X": 2, "kind": "b"}',
            ],
        ),
    ],
)
def test_each_row_is_answered_as_it_arrives_and_a_bad_one_gets_an_empty_reply(model, header, rows):
    command = ["timeout", "60", "predict", "m", "--line-buffered", "--skip-bad-lines"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:
        process.stdin.write(header)
        replies = []
        for row in rows:
            process.stdin.write(row + "\n")
            replies.append(process.stdout.readline())
        out, err = process.communicate()
    assert replies == ["p\n", "\n", "\n", "\n", "q\n"] and not out and process.returncode == 0
    assert err.count("skipped") == len(err.splitlines()) == 3
    assert sh(
        "predict m --line-buffered --skip-bad-lines", stdin=header + "\n".join([*rows, ""])
    ).out == "".join(replies)


def test_a_bad_row_ends_a_co_process_with_one_message(model):
    err = sh("predict m --line-buffered", stdin="x,kind\noops,a\n", status=1).err
    assert err.count("\n") == 1 and ':2: column "x" holds "oops"' in err
    assert 'no column "kind"' in sh("predict m --line-buffered", stdin="x,z\n1,a\n", status=1).err
    assert 'no column "x"' in sh("predict m --line-buffered", stdin="1,a\n", status=1).err


def test_a_co_process_of_a_table_still_takes_vw_lines_and_warns_of_an_extreme_row(model):
    assert sh("predict m --line-buffered", stdin="|f kind=b x:2\n").out == "q\n"
    assert "far outside" in sh("predict m --line-buffered", stdin="x,kind\n900,a\n").err
