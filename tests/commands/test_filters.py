"""The filters, as pipelines use them."""

import os
import select
import subprocess
import sys
from pathlib import Path

import pytest
from shell import sh, sh_json
from toy import AWK, toy_lines, write_toy

from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.formats.source import Source
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.system import opening
from reductions_cli.workflows.reduce import reduce_lines

PIPES = [
    ("weighted", "reduce costing train.vw"),
    ("binary", "reduce probe train.vw --grid 3 | reduce costing --rounds 2"),
    ("multiclass", "reduce ecoc train.vw --code random"),
    ("multiclass", "reduce pecoc train.vw --grid 3"),
    ("cost", "reduce secoc train.vw --grid 3 --estimate-costs"),
    ("cost", "reduce secoc train.vw --soft"),
]


def examples_of(text):
    return [line for line in text.splitlines() if not line.startswith("'@")]


@pytest.mark.parametrize(("problem", "pipe"), PIPES)
def test_real_vw_reads_every_line_with_no_warning(problem, pipe):
    write_toy(problem, 40)
    sh(f"{pipe} > stream.vw")
    vw = sh(f"{sys.executable} -m vowpalwabbit -d stream.vw --loss_function logistic")
    said = (vw.out + vw.err).lower()
    assert "warning" not in said and "error" not in said
    assert f"number of examples = {len(Path('stream.vw').read_text().splitlines())}\n" in said


def test_awkward_class_names_keep_the_header_one_word_and_come_back_whole():
    names = [b"caf\xe9", "猫".encode(), b'a"b\\', b"[red]"]
    Path("train.vw").write_bytes(
        b"".join(b"%s |f c%d\n" % (n, i) for i, n in enumerate(names)) * 20
    )
    header = sh("reduce ecoc train.vw | tee stream.vw").stdout.splitlines()[0]
    assert header.isascii() and len(header.split()) == 1 and b"|" not in header
    assert sh("reductions train stream.vw -o m && predict m train.vw").stdout.split()[:4] == names


def test_probe_writes_the_expected_lines():
    lines = sh("reduce probe --grid 2", stdin="yes 2 'mine |f a:1\nno |g b\n").out
    assert examples_of(lines) == [
        "1 1.5 '0/r1 |f a:1",
        "1 0.5 '1/r1 |f a:1",
        "-1 0.25 '0/r2 |g b",
        "-1 0.75 '1/r2 |g b",
    ]
    assert lines.endswith("'@end,lines=4\n")


def test_features_pass_through_as_bytes():
    features = b"f:2  caf\xe9:1.50\t\xff\xfe 'x/r3 |g  b:nan "
    out = sh("reduce costing --rounds 1", stdin=b"1 |" + features + b"\n").stdout
    assert out.splitlines()[1] == b"1 '0/r1 |" + features


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("probe", "1 |f a\n-1 |f b\n"),
        ("costing --max-weight 1", "1 |f a\n-1 |f b\n"),
        ("ecoc --classes 3", "1 |f a\n"),
        ("secoc --classes 2 --thresholds even", "1:0 2:1 |f a\n"),
        ("secoc --classes 2 --soft", "1:0 2:1 |f a\n"),
        ("ecoc --classes 3 | reduce probe", "1 |f a\n"),
    ],
)
def test_a_filter_writes_before_its_input_ends(command, lines):
    pipe = subprocess.PIPE
    with subprocess.Popen(["sh", "-c", f"reduce {command}"], stdin=pipe, stdout=pipe) as process:
        process.stdin.write(lines.encode())
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 120)[0]
        assert b"/r1 |f a" in os.read(process.stdout.fileno(), 1 << 16)
        process.communicate()


@pytest.mark.parametrize(
    ("problem", "stages"),
    [
        ("weighted", [("costing", {"quantile": 0.8})]),
        ("multiclass", [("ecoc", {}), ("probe", {"grid": 2}), ("costing", {"rounds": 2})]),
        ("cost", [("secoc", {"grid": 2, "estimate_costs": True})]),
    ],
)
def test_output_does_not_depend_on_chunks(problem, stages, monkeypatch):
    Path("train.vw").write_text("".join(toy_lines(problem, 60)), newline="\r\n")

    def stream():
        requests = [StageRequest(*stage) for stage in stages]
        return b"".join(reduce_lines(Source.of(["train.vw"]), LabelOptions(), requests))

    whole = stream()
    monkeypatch.setattr(opening, "CHUNK_BYTES", 37)
    assert stream() == whole


def test_a_file_and_a_pipe_give_the_same_stream_and_a_seed_changes_it():
    write_toy("weighted")
    from_file = sh("reduce costing train.vw").out
    assert sh("cat train.vw | reduce costing").out == from_file
    assert examples_of(sh("reduce costing train.vw --seed 1").out) != examples_of(from_file)


def test_pecoc_is_ecoc_then_probe():
    write_toy("multiclass", 30)
    piped = sh("reduce ecoc train.vw --code random --seed 2 | reduce probe --grid 4 --seed 2").out
    assert sh("reduce pecoc train.vw --code random --grid 4 --seed 2").out == piped


def test_a_closed_pipe_ends_a_filter_quietly():
    write_toy("binary", 5000)
    assert sh("reduce probe train.vw | head -1").err == ""


def test_a_filter_imports_nothing_heavy():
    script = f"{sys.executable} -X importtime -m reductions_cli reduce probe"
    imported = {line.split()[-1] for line in sh(script, stdin="1 |f a\n").err.splitlines()}
    assert "numpy" in imported and not imported & {"lightgbm", "rich", "yaml", "scipy"}


@pytest.mark.parametrize("edit", ["sort", "sort -r", "shuf --random-source train.vw"])
def test_lines_may_be_reordered_between_stages(edit):
    write_toy("multiclass", 80)
    rest = f"reduce costing --rounds 2 | {edit} | reductions train --learner {AWK} -o"
    sh(f"reduce pecoc train.vw --grid 2 | {edit} | {rest} edited")
    stack = "--stack 'pecoc --grid 2|costing --rounds 2'"
    sh(f"reductions train train.vw {stack} --learner {AWK} -o m")
    assert Path("edited").read_bytes() == Path("m").read_bytes()


def test_an_edit_to_one_subproblems_features_reaches_the_learner_and_a_lost_line_is_remarked():
    write_toy("multiclass", 30)
    edits = 'sed "/\'1\\//s/$/ extra/" | grep -v r7'
    done = sh(f"reduce ecoc train.vw | {edits} | reductions train -o m")
    assert "had 90 examples, and now has 87" in done.err
    assert sh_json("reductions inspect m --json")["features"] == 6


def test_a_code_file_sets_the_subproblems():
    Path("code.txt").write_text("# version: 1\n1 1 0  # not fox\n\n1,0,0\n")
    out = sh("reduce ecoc --code code.txt --classes cat,dog,fox", stdin="dog |f a\n")
    assert examples_of(out.out) == ["1 '0/r1 |f a", "-1 '1/r1 |f a"]
    assert "factor 4" in out.err


@pytest.mark.parametrize(
    ("problem", "command", "status", "remedy"),
    [
        ("multiclass", "reduce probe train.vw", 1, "put `ecoc` first"),
        ("multiclass", "reduce secoc train.vw", 2, "Use `ecoc` instead"),
        ("cost", "reduce ecoc train.vw", 2, "Use `secoc` instead"),
        ("cost", "reduce costing train.vw", 2, "Use `secoc` first"),
        ("binary", "reduce probe train.vw | reduce ecoc", 2, "can only come first"),
        ("binary", "reduce probe train.vw --on-demand", 2, "train --stack"),
        ("binary", "reduce probe train.vw --grid 0", 2, "--grid is 0"),
        ("binary", "reduce costing train.vw --max-weight nan", 2, "--max-weight"),
        ("cost", "reductions train train.vw --stack none -o m", 2, "with `secoc`"),
        ("binary", "reductions train train.vw --stack 'prob' -o m", 2, "or one of costing"),
        ("binary", "reductions train train.vw --stack 'probe --gird 3' -o m", 2, "--grid"),
        (
            "cost",
            f"reduce secoc train.vw --soft | reductions train --learner {AWK} -o m",
            2,
            "`probe`",
        ),
        ("binary", "reduce probe train.vw | grep -v @ | reduce costing", 1, "header line is gone"),
        ("binary", "reduce probe train.vw > s; cat s s | reduce costing", 1, "second stream"),
        ("binary", "reduce probe train.vw | cat train.vw - | reduce costing", 1, "among plain"),
        ("binary", "reduce probe train.vw | sed \"9s,'[0-9]*/,'99/,\" | reduce costing", 1, ":9: "),
    ],
)
def test_what_cannot_work_is_refused_with_what_would_fix_it(problem, command, status, remedy):
    write_toy(problem, 20)
    assert remedy in sh(command, status=status).err


def test_a_filter_of_vw_lines_imports_nothing_for_tables():
    start = "from reductions_cli.__main__ import reduce; reduce()"
    command = f"python -X importtime -c '{start}' costing"
    imported = sh(command, stdin="1 2 |f a\n-1 1 |f b\n").err
    assert "reductions_cli.formats.stream_writer" in imported
    assert "reductions_cli.features" not in imported
