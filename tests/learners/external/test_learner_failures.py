"""However a learner fails, the run ends with one useful message, and leaves nothing behind."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from shell import FORMATS, sh
from toy import OLD_MODEL

TRAIN = "reductions train data.vw --stack 'costing --rounds 2' --learner mine.yaml -o m"
SOUND = 'echo model > "$2"'
WITH_CHILD = "sleep 600 & echo $$ $! > new$$; mv new$$ pids$$"


@pytest.fixture(autouse=True)
def data():
    Path("data.vw").write_text("1 |f x:1\n-1 |f x:-1\n" * 10)


def write_learner(train=SOUND, predict='sed "s/.*/1/" "$1"', output="label", answers=()):
    """Both scripts get the examples as $1 and the model as $2."""
    spec = {"version": 1, "name": "mine", "format": "libsvm", "output": output}
    spec["train"] = ["sh", "-c", train, "sh", "{train}", "{model}"]
    spec["predict"] = ["sh", "-c", predict, "sh", "{test}", "{model}", *answers]
    Path("mine.yaml").write_text(yaml.safe_dump(spec))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def assert_nothing_is_left():
    pids = [pid for path in Path().glob("pids*") for pid in path.read_text().split()]
    assert pids
    wait_for(lambda: not any(map(is_running, pids)))
    wait_for(lambda: not os.listdir(os.environ["TMPDIR"]))


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("exit 3", "exited with status 3"),
        ("kill -SEGV $$", "killed by signal 11"),
        ("kill -KILL $$", "perhaps for lack of memory"),
        ("true", "wrote no model"),
        (': > "$2"', "an empty one"),
        ("exec yes", "flooded its output"),
    ],
)
def test_a_failed_training_names_the_subproblem_the_command_and_the_cause(script, said):
    write_learner(f"echo last' 'words >&2; {script}")
    Path("m").write_bytes(OLD_MODEL)
    message = sh(f"{TRAIN} -j 1", status=1).err
    assert re.search(f"on subproblem .*, learner mine .*{said}", message)
    assert re.search(r"command: sh -c .*/train.libsvm .*/model\n", message)
    assert "\n    last words\n" in message
    assert "--keep FOLDER" in message
    assert Path("m").read_bytes() == OLD_MODEL
    assert not os.listdir(os.environ["TMPDIR"])


@pytest.mark.parametrize(
    ("script", "output", "answers", "said"),
    [
        ("yes 1 | head -19", "label", (), "19 predictions for 20 examples"),
        ("yes 1 | head -21", "label", (), "21 predictions for 20 examples"),
        ("yes 0 | head -20", "label", (), "not one of its labels"),
        ("yes nan | head -20", "score", (), "not a finite number"),
        ("yes 1.5 | head -20", "probability", (), "not a probability"),
        (r"printf '\377\033[2J\n'", "score", (), r"\x1b[2J"),
        ("yes 1 | head -20; exit 4", "label", (), "status 4"),
        ("yes 1", "label", (), "flooded"),
        ('yes 1 | head -c 2000000 > "$3"; sleep 600', "label", ["{predictions}"], "flooded"),
        ("true", "label", ["{predictions}"], "wrote no predictions"),
    ],
)
def test_bad_answers_never_become_predictions(script, output, answers, said):
    write_learner(predict=script, output=output, answers=answers)
    done = sh(f"{TRAIN} && predict m data.vw --learner mine.yaml", status=1)
    assert said in done.err
    assert "on subproblem" in done.err
    assert done.out == ""


def test_a_long_log_is_cut_to_its_two_ends():
    write_learner("seq 1000000 >&2; exit 1")
    message = sh(TRAIN, status=1).err
    assert "\n    1\n" in message
    assert "\n    1000000\n" in message
    assert len(message) < 1000


def test_a_hang_ends_at_the_timeout_with_its_children():
    write_learner(f"trap '' TERM; {WITH_CHILD}; wait")
    assert "--timeout of 1 seconds" in sh(f"{TRAIN} --timeout 1", status=1).err
    assert_nothing_is_left()


def test_a_child_left_by_a_sound_learner_neither_blocks_nor_survives():
    write_learner(f"{WITH_CHILD}; {SOUND}")
    sh(TRAIN, timeout=120)
    assert_nothing_is_left()


def test_one_failure_ends_the_calls_beside_it():
    fail_later = "until ls pids*; do sleep 0.05; done; exit 1"
    write_learner(f"if mkdir first; then {fail_later}; fi; {WITH_CHILD}; wait")
    sh(f"{TRAIN} -j 2", status=1, timeout=120)
    assert_nothing_is_left()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_learners_end_with_the_run(number):
    # The pause lets the run note the process before it is killed.
    write_learner(f"sleep 0.3; {WITH_CHILD}; wait")
    with subprocess.Popen(["sh", "-c", f"exec {TRAIN} -j 1"]) as run:
        wait_for(lambda: list(Path().glob("pids*")))
        run.send_signal(number)
    assert_nothing_is_left()
    assert not Path("m").exists()


def test_retries_start_afresh_and_are_counted():
    twice = '[ -e "$2" ] && exit 9; echo half > "$2"; echo >> calls; [ $(wc -l < calls) -gt 2 ]'
    write_learner(twice)
    assert sh(f"{TRAIN} -j 1 --retries 2").err.count("status 1. Trying again") == 2
    write_learner("echo >> failures; exit 1")
    sh(f"{TRAIN} --stack none --retries 2", status=1)
    assert Path("failures").read_text() == "\n" * 3


def test_the_command_in_the_message_can_be_run_on_the_kept_files():
    write_learner('wc -l < "$1"; exit 7')
    message = sh(f"""{TRAIN} -j 1 --keep="-it's kept" """, status=1).err
    assert "Its files are kept in" in message
    assert sh(re.search("command: (.*)", message)[1], status=7).out.strip() == "20"


def test_a_program_that_cannot_start_is_named():
    write_learner()
    spec = yaml.safe_load(Path("mine.yaml").read_text()) | {"train": ["{here}/fit"]}
    Path("mine.yaml").write_text(yaml.safe_dump(spec))
    assert "/fit, which cannot be found" in sh(TRAIN, status=1).err
    Path("fit").write_text("#!/no/such/interpreter\n")
    Path("fit").chmod(0o755)
    assert "could not be started" in sh(TRAIN, status=1).err


def test_names_may_have_spaces_quotes_and_a_leading_dash():
    Path("-my 'own'.yaml").write_text((FORMATS / "examples/awk.learner.yaml").read_text())
    Path("data.vw").rename("-a $b.vw")
    learner = """--learner="-my 'own'.yaml" """
    sh(f"reductions train {learner} --output='-the model' -- '-a $b.vw'")
    assert sh(f"predict {learner} -- '-the model' '-a $b.vw'").out == "1\n-1\n" * 10
