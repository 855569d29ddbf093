"""Whole commands on the files that people have: other test data, several inputs, and limits."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from shell import SAMPLES, sh, sh_json
from toy import toy_lines, write_toy


@pytest.mark.parametrize("stack", ["secoc --soft", "secoc --grid 4"])
def test_costs_with_classes_left_out_train_soundly_and_are_never_the_answer(stack):
    """Express is cheapest but seldom on offer, so any cost put in its gaps would hide that."""
    rng = np.random.default_rng(0)
    lines = [
        f"{'express:%.1f ' % rng.uniform(0, 1) if rng.uniform() < 0.15 else ''}"  # noqa: UP031
        f"van:{rng.uniform(2, 3):.1f} ship:{rng.uniform(5, 9):.1f} |f x:{rng.normal():.2f}\n"
        for _ in range(300)
    ]
    assert (
        "leave classes out"
        in sh(f"reduce {stack} | reductions train -o m", stdin="".join(lines)).err
    )
    rows = "|f x:1\nship van |f x:1\nship |f x:1\nexpress:9 ship:0 |f x:1\n"
    assert sh("predict m", stdin=rows).out == "express\nvan\nship\nexpress\n"
    assert sh("predict m --scores", stdin="van |f x:1").out.count(":") == 1
    assert "allows one class" in sh("predict m", stdin="van |f x:1\nship |f x:2").err
    assert "allows none" in sh("predict m", stdin="plane |f x:1", status=1).err


@pytest.mark.slow
def test_test_data_may_differ_from_training():
    write_toy("multiclass")
    sh("reductions train train.vw -o m")
    plain = sh("predict m test.vw")
    extra = sh("sed 's/$/ |new thing:3/' test.vw | predict m")
    assert (extra.out, extra.err) == (plain.out, "")

    unseen = sh("reductions eval m --json", stdin="cat |f x:0.1 y:5000\nyak |f x:0.1 y:5000\n")
    assert '"loss": 0.5' in unseen.out and "never saw 1 class of this file (yak)" in unseen.err
    assert "wrong file" in sh("predict m", stdin="|other a b c\n").err
    for edit in ("cat", "tail -9"):
        assert "reduced stream" in sh(f"reduce ecoc -q test.vw | {edit} | predict m", status=1).err
    assert "Give the model first" in sh("predict test.vw m", status=1).err


def test_several_files_compressed_or_substituted_are_read_as_one():
    lines = list(toy_lines("weighted", 90))
    Path("a").write_text("".join(lines[:30]).rstrip())
    Path("b.gz").write_bytes(gzip.compress("".join(lines[30:60]).encode()))
    Path("c").write_text("".join(lines[60:]))
    whole = sh("reduce costing", stdin="".join(lines)).out
    assert sh("reduce costing a - <(xz < c) < b.gz").out == whole
    assert "c:31: " in sh("echo oops >> c; reduce costing a b.gz c", status=1).err


def test_every_command_can_skip_bad_lines():
    write_toy("multiclass", 60)
    sh("reductions train train.vw -o clean; sed -i '5i cat |f x:1,5' train.vw test.vw")
    for command in (
        "reductions train train.vw -o m",
        "predict clean test.vw",
        "reductions eval clean test.vw",
        "reductions inspect test.vw",
    ):
        assert ".vw:5: " in sh(command, status=1).err
        assert "skipped 1 bad line" in sh(f"{command} --skip-bad-lines").err
    assert Path("m").read_bytes() == Path("clean").read_bytes()
    sh("reduce ecoc train.vw | reductions train --skip-bad-lines -o piped")
    assert sh_json("reductions inspect piped --json")["examples"] == 60


@pytest.mark.parametrize(
    ("script", "status", "remedy"),
    [
        ("seq 50000 | sed 's/$/ |f a/' | reductions train -o m", 1, "--limit classes="),
        ("echo '1 |f a' | reduce ecoc --classes 9000", 2, "--code random"),
        ("echo '1 |f a' | reduce pecoc --classes 999 --grid 99", 2, "--limit subproblems="),
        ("head -c 17000000 /dev/zero | tr '\\0' a > f; reduce probe f", 1, "--limit line-bytes="),
        ("echo '1 |f a b c' | reductions train --limit features=2 -o m", 1, "--limit features="),
    ],
)
def test_past_a_limit_the_refusal_names_what_helps(script, status, remedy):
    done = sh(script, status=status)
    assert remedy in done.err and done.out == ""


def test_a_feature_index_of_two_billion_costs_no_memory():
    Path("f").write_text("1 |f 2000000000:1\n-1 |f 7:1\n" * 20)
    capped = "ulimit -v 1000000; reductions train f --learner liblinear -j1 -o m && predict m f -j1"
    assert sh(capped).out.split()[:2] == ["1", "-1"]
    assert sh_json("reductions inspect m --json")["features"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bank", "spam", "satellite-costs", "soybean"])
def test_a_sample_saved_again_by_windows_gives_the_same_model_and_predictions(name):
    text = gzip.decompress((SAMPLES / f"{name}.train.vw.gz").read_bytes()).decode()
    lines = text.splitlines()[::10][:150]
    Path("unix").write_text("\n".join(lines) + "\n")
    Path("windows").write_bytes("\r\n\r\n".join(lines).replace(" ", "\t").encode("utf-16"))
    train = "reductions train --learner-args num_iterations=5"
    results = [sh(f"{train} {f} -o m; cksum m; predict m {f}").out for f in ("unix", "windows")]
    assert results[0] == results[1]
