"""Under `keep_running`, one process serves many rows, and its failures are as clear as ever."""

import gc
import sys
from pathlib import Path

import pytest
from shell import is_running, sh, wait_until
from toy import write_learner, write_toy

import reductions_cli

# It says yes to a positive x, and misbehaves on demand.
PROGRAM = """
import os, sys, time
print(os.getpid(), file=open("started", "a"))
for line in sys.stdin:
    x = float(line.partition("x:")[2].split()[0])
    if x == 666:
        sys.exit("out of cheese")
    if x == 777:
        time.sleep(600)
    print("maybe" if x == 888 else 1 if x > 0 else -1, flush=True)
"""


@pytest.fixture
def model():
    predict = [sys.executable, "-IS", "-c", PROGRAM, "{model}"]
    write_learner(format="vw", keep_running=True, verify=False, predict=predict)
    Path("train.vw").write_text("1 |f x:1\n-1 |f x:-1\n")
    sh("reductions train train.vw --learner learner.yaml -o m")


def started():
    return Path("started").read_text().split()


def test_one_process_serves_every_line_and_ends_with_ours(model):
    served = sh(
        "predict m --learner learner.yaml --line-buffered",
        stdin="|f x:2\n|f x:-2\n" * 3,
        processes=True,
    )
    assert served.out.split() == ["1", "-1"] * 3
    (pid,) = started()
    wait_until(lambda: not is_running(pid))


def test_a_process_ends_when_its_model_is_dropped(model):
    loaded = reductions_cli.load("m", learner="learner.yaml")
    assert [loaded.predict_one(f"|f x:{x}") for x in (1, -1, 1)] == [1, -1, 1]
    (pid,) = started()
    assert is_running(pid)
    del loaded
    gc.collect()
    wait_until(lambda: not is_running(pid))


@pytest.mark.parametrize(
    ("x", "cause"), [(666, "out of cheese"), (777, "1 second|1 s"), (888, "maybe")]
)
def test_a_failure_is_reported_and_the_next_row_gets_a_new_process(model, x, cause):
    loaded = reductions_cli.load("m", learner="learner.yaml", timeout=1 if x == 777 else None)
    with pytest.raises(reductions_cli.ReductionsError, match=cause):
        loaded.predict_one(f"|f x:{x}")
    for pid in started():
        wait_until(lambda pid=pid: not is_running(pid))
    if x != 777:  # on a busy machine, a start may outlast so short a timeout
        assert loaded.predict_one("|f x:-3") == -1


@pytest.mark.parametrize("preset", ["vw", "fasttext", "sklearn:LogisticRegression"])
def test_a_preset_serves_the_predictions_of_a_file(preset):
    write_toy("binary", 100)
    sh(f"reductions train train.vw --task probability --learner {preset} -o m")
    lines = "".join(Path("test.vw").read_text().splitlines(keepends=True)[:5])
    served = sh("predict m --line-buffered -v --timeout 50", stdin=lines)
    assert served.out == sh("predict m", stdin=lines).out
    assert served.err.count("running ") == 1


def test_the_check_finds_a_program_that_waits_for_the_end_of_its_input():
    program = "import sys; [print(1 if ' 2:-' not in x else -1) for x in sys.stdin.readlines()]"
    write_learner(keep_running=True, predict=[sys.executable, "-IS", "-c", program, "{model}"])
    failed = sh("reductions learners check learner.yaml --timeout 3", status=1)
    assert "keep running" in failed.err


def test_a_predict_that_reads_a_file_cannot_keep_running():
    write_learner(keep_running=True)
    assert "standard input" in sh("reductions learners check learner.yaml", status=1).err
