"""Whatever goes wrong: one message, a non-zero exit, the older model intact and nothing left."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from shell import is_running, sh, wait_until
from toy import OLD_MODEL, write_learner, write_toy

# More output than a pipe holds: the ids appear only once the learner is started and being read.
HANG = ["sh", "-c", 'seq 30000; sleep 600 & echo $$ $! >> "$0"; wait', "pids", "{model}"]


@pytest.fixture(autouse=True)
def older_model_and_no_litter():
    write_toy("weighted", 3000)
    Path("out").mkdir()
    Path("out/m").write_bytes(OLD_MODEL)
    yield
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == {"m": OLD_MODEL}
    assert os.listdir(os.environ["TMPDIR"]) == []


def message(script, status=1):
    [line] = [line for line in sh(script, status=status).err.splitlines() if "keeps" not in line]
    return line


@pytest.mark.parametrize(
    ("line", "cause"),
    [("1 -3 |f a", "the weight is -3"), ("1 |f a:nan", '"a:nan"'), ("1 f a", "no bar")],
)
def test_a_malformed_line_is_named(line, cause):
    sh(f"sed -i '2500i {line}' train.vw")
    said = message("reductions train train.vw -o out/m")
    assert "train.vw:2500: " in said and cause in said


def test_a_bad_feature_in_a_stream_names_its_original_example():
    sh("sed -i '25i 1 |f a:1,5' train.vw")
    assert "example 25 of" in message("reduce probe train.vw | reductions train -o out/m")


@pytest.mark.parametrize("cut", ["head -100", "head -c 5003", "head -1"])
def test_a_cut_pipe_leaves_no_model(cut):
    assert "--partial" in message(f"reduce probe train.vw | {cut} | reductions train -o out/m")


def test_a_cut_passes_down_the_pipe_unless_it_is_meant():
    cut = "reduce probe train.vw --grid 2 | head -c 9000 | reduce costing --max-weight 6"
    assert sh(f"{cut} | reductions train -o out/m", status=1).err.count("--partial") == 2
    sh(f"{cut} --partial | reductions train -o meant")


def test_a_stage_that_dies_late_leaves_no_model():
    sh("for i in $(seq 10); do cat train.vw; done > long.vw; echo '1 oops |f a' >> long.vw")
    done = sh("reduce probe long.vw --grid 1 | reductions train -o out/m", status=1)
    assert "long.vw:30001: " in done.err and "no end line" in done.err


def test_a_missing_file_or_empty_input_says_so():
    assert "nowhere.vw: cannot be read" in message("reductions train nowhere.vw -o out/m")
    assert "no examples" in message("reductions train -o out/m")
    assert "cannot be written" in message("reductions train train.vw -o nowhere/m")
    assert "also an input" in message("reductions train out/m -o out/m", status=2)


def test_a_closed_stream_neither_ends_the_work_nor_spoils_the_data():
    assert "also an input" in message("reductions train -o out/m < out/m", status=2)
    assert "no examples" in message("reduce probe <&-")
    assert sh("reduce costing train.vw 2>&- | tail -1").out.startswith("'@end")
    sh("reductions train test.vw -o made 2>&1 | true; test -s made")


def test_a_missing_learner_says_how_to_install_it():
    without_path = "ours=$(command -v reductions); PATH=/nowhere $ours"
    said = message(f"{without_path} train train.vw --learner libsvm -o out/m")
    assert "apt-get install libsvm-tools" in said


def test_a_failing_learner_is_quoted_once():
    write_learner(train=["sh", "-c", 'echo "$0 of luck" >&2; exit 3', "out", "{model}"])
    said = sh("reductions train train.vw --learner learner.yaml -j 4 -o out/m", status=1).err
    assert said.count("out of luck") == 1 and "status 3" in said


@pytest.mark.parametrize(
    "script",
    [
        "reduce costing train.vw > /dev/full",
        "reductions train -q train.vw -o /dev/full",
        "reductions train -q train.vw -o m && predict m test.vw > /dev/full",
        "ulimit -f 4; reductions train -q train.vw -o out/m",
        "ulimit -f 1; head -40 train.vw | reductions train -q -o out/m",
    ],
)
def test_a_full_disk_is_one_message(script):
    said = sh(script, status=1).err.splitlines()
    assert sum("Make room" in line or "make room" in line for line in said) == 1


def start_hanging():
    write_learner(train=HANG)
    command = ["reductions", "train", "train.vw", "-q", "-j2", "--learner", "learner.yaml"]
    command = ["env", "--default-signal", *command]  # the tests may be running under nohup
    process = subprocess.Popen([*command, "-o", "out/m"], stderr=subprocess.PIPE, text=True)
    wait_until(lambda: Path("pids").exists() and len(Path("pids").read_text().split()) == 4)
    return process, Path("pids").read_text().split()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_ends_the_learners_and_their_children(stop):
    process, learners = start_hanging()
    process.send_signal(stop)
    assert process.communicate()[1] == "reductions train: interrupted before the end.\n"
    assert process.returncode == 128 + stop
    wait_until(lambda: not any(map(is_running, learners)))


def test_even_kill_9_leaves_no_learner_or_scratch_file():
    process, learners = start_hanging()
    process.kill()
    process.communicate()
    wait_until(lambda: not any(map(is_running, learners)) and not os.listdir(os.environ["TMPDIR"]))


def test_ctrl_c_stops_the_default_learner():
    endless = "--learner-args=num_iterations=100000000"
    command = ["reductions", "train", "train.vw", endless, "-o", "out/m"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) > 1)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate(timeout=120)[1]
    assert process.returncode == 130


@pytest.mark.parametrize("pack", ["cp train.vw d", "gzip < train.vw > d"])
def test_a_model_is_never_written_over_the_data_that_feeds_the_pipe(pack):
    sh(f"{pack}; cp d copy")
    said = sh("reduce costing d | reductions train -o d", status=2).err
    assert "d exists and is not a model" in said
    assert Path("d").read_bytes() == Path("copy").read_bytes()


def test_neither_a_model_nor_a_policy_replaces_a_zip_of_other_files():
    sh("echo 'a: 1' > manifest.yaml; python -m zipfile -c d manifest.yaml train.vw; cp d copy")
    assert "not a model" in message("reductions train train.vw -o d", status=2)
    assert "not a model" in message(
        "reductions rl train --env gym:FrozenLake-v1 --horizon 2 -o d", status=2
    )
    assert Path("d").read_bytes() == Path("copy").read_bytes()


@pytest.mark.parametrize("old", [OLD_MODEL, OLD_MODEL[:200], b""], ids=["whole", "cut", "empty"])
def test_an_old_model_or_an_empty_file_is_replaced(old):
    Path("m").write_bytes(old)
    train = "reductions train test.vw --learner liblinear"
    sh(f"{train} -o m && {train} -o fresh && cmp m fresh")


def test_a_model_that_cannot_predict_is_neither_saved_nor_cached():
    write_learner(predict=["sh", "-c", "echo cut short >&2; exit 1", "{model}"])
    said = sh("reductions train train.vw --learner learner.yaml --cache c -o out/m", status=1).err
    assert "trial of the new model" in said and "cut short" in said
    assert os.listdir("c") == []


@pytest.mark.parametrize("learner", ["vw", "fasttext"])
def test_a_learner_that_runs_out_of_room_leaves_no_model_and_names_the_disk(learner):
    """These exit with 0 when a write fails. The limit admits their input, but not their model."""
    sh('seq 400 | awk \'{ print ($1 % 2 ? 1 : -1), "|f a" $1, "b" $1 }\' > few.vw')
    args = {"vw": "--nn 20 --passes 1", "fasttext": "-dim 100"}[learner]
    Path("fasttext").write_text(f'#!/bin/sh\ntrap "" XFSZ; exec {shutil.which("fasttext")} "$@"\n')
    Path("fasttext").chmod(0o755)
    train = f"reductions train few.vw --learner {learner} --learner-args='{args}' --cache c -q"
    said = message(f"ulimit -f 64; PATH=$PWD:$PATH {train} -o out/m")
    assert f"{os.environ['TMPDIR']}: this disk is too full" in said
    assert os.listdir("c") == []


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["default", "liblinear"])
def test_a_full_temporary_folder_is_named(learner):
    sh("for i in $(seq 200); do cat train.vw; done > long.vw")  # too long to stay in memory
    said = message(f"ulimit -f 20; reductions train -q long.vw --learner {learner} -o out/m")
    assert f"{os.environ['TMPDIR']}: " in said
