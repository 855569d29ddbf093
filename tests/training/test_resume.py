"""A run that is cut short loses no finished work."""

import os
import random
import subprocess
import time
from pathlib import Path

import pytest
from shell import sh, wait_until
from toy import OLD_MODEL, write_noting_awk, write_toy

TRAIN = "reductions train train.vw --learner learner.yaml --stack 'costing --rounds 12'"


def calls():
    return len(Path("calls").read_text().splitlines()) if Path("calls").exists() else 0


def leftovers():
    return os.listdir(os.environ["XDG_CACHE_HOME"]) + os.listdir(os.environ["TMPDIR"])


def prepare(before=""):
    write_toy("weighted")
    write_noting_awk(f"echo >> calls; {before}")


def test_after_kill_9_the_same_command_trains_only_what_is_missing():
    prepare('if [ -e hang ] && [ "$(wc -l < calls)" -gt 8 ]; then sleep 600; fi')
    sh(f"{TRAIN} -o whole; rm calls; touch hang")
    with subprocess.Popen(["sh", "-c", f"exec {TRAIN} -j1 -o m"]) as process:
        cache = Path(os.environ["XDG_CACHE_HOME"])
        wait_until(lambda: calls() == 9 and len(list(cache.glob("*/*/[0-9a-f]*"))) == 8)
        process.kill()
    assert "reused 8 subproblems" in sh(f"rm calls hang; {TRAIN} -o m").err
    assert calls() == 4
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    wait_until(lambda: not leftovers())


@pytest.mark.slow
def test_twenty_runs_killed_at_random_moments_each_resume_to_the_same_model():
    prepare("sleep 0.01")
    sh(f"{TRAIN} -o m")
    whole, moments = Path("m").read_bytes(), random.Random(0)
    for _ in range(20):
        Path("calls").unlink(missing_ok=True)
        Path("m").write_bytes(OLD_MODEL)
        with subprocess.Popen(["sh", "-c", f"exec {TRAIN} -q -j2 -o m"]) as process:
            started = moments.randint(0, 12)
            wait_until(lambda: calls() >= started)  # noqa: B023
            time.sleep(moments.uniform(0, 0.04))
            process.kill()
        assert Path("m").read_bytes() in (OLD_MODEL, whole)
        sh(f"{TRAIN} -o m")
        assert Path("m").read_bytes() == whole
    wait_until(lambda: not leftovers() and not list(Path().glob(".reductions*")))


def test_a_failure_keeps_what_was_finished_and_says_so():
    prepare('[ -e fixed ] || [ "$(wc -l < calls)" -le 5 ] || exit 1')
    assert "will reuse 5 finished" in sh(f"{TRAIN} -j1 -o m", status=1).err
    sh(f"touch fixed; rm calls; {TRAIN} -o m")
    assert calls() == 7 and not leftovers()


def test_a_half_written_or_misplaced_entry_is_never_used():
    prepare()
    sh(f"{TRAIN} --cache cache -o whole; rm calls")
    cut, flipped, moved, source, *_ = sorted(Path("cache").iterdir())
    cut.write_bytes(cut.read_bytes()[:-9])
    flipped.write_bytes(flipped.read_bytes().replace(b"model", b"modem"))
    moved.write_bytes(source.read_bytes())
    sh(f"{TRAIN} --cache cache -o m")
    assert calls() == 3
    assert Path("m").read_bytes() == Path("whole").read_bytes()


def test_an_entry_is_stale_once_the_data_the_seed_or_the_learner_changes():
    write_toy("weighted")
    Path("note.sh").write_text('echo >> calls; exec "$@"\n')
    write_noting_awk('shift; exec sh note.sh "$@"')
    learner = Path("learner.yaml").read_text().replace("- sh\n- awk", "- sh\n- note.sh\n- awk")
    Path("learner.yaml").write_text(learner)
    for change, options, expected in [
        ("true", "", 12),
        ("true", "-j1", 0),
        ("true", "--seed 1", 12),
        ("sed -i 's/x:/x:1/; s/1-/-1/' train.vw", "", 12),
        ("sed -i 's/scale: true/scale: false/' learner.yaml", "", 12),
        ("echo >> note.sh", "", 12),
    ]:
        sh(f"rm -f calls; {change}; {TRAIN} --cache cache -o m {options}")
        assert calls() == expected, change


def test_two_runs_at_once_do_not_collide():
    prepare("sleep 0.02")
    sh(f"{TRAIN} -o whole; {TRAIN} -o m & first=$!; {TRAIN} -o m && wait $first")
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert not leftovers()


def test_a_stack_that_adapts_resumes_too():
    prepare()
    train = "reductions train train.vw --learner learner.yaml --cache cache"
    stack = "--stack 'probe --grid 5 --on-demand | costing --rounds 1'"
    sh(f"{train} {stack} -o whole; rm calls; {train} {stack} -o m")
    assert calls() == 0
    assert Path("m").read_bytes() == Path("whole").read_bytes()


def test_a_home_that_cannot_be_written_only_costs_the_resuming():
    prepare()
    assert "cannot be resumed" in sh(f"XDG_CACHE_HOME=/dev/null {TRAIN} -o m").err
    assert Path("m").exists()


def test_scratch_disk_grows_with_j_not_with_the_subproblems():
    prepare('find "$TMPDIR" -name "train.*" 2>/dev/null | wc -l >> files')
    sh(f"{TRAIN} -j2 -o m")
    files = [int(line) for line in Path("files").read_text().split()]
    assert len(files) == 12 and 1 <= max(files) <= 2


def test_an_entry_is_stale_once_something_that_the_learner_depends_on_changes():
    prepare()
    sh("mkdir -p lib/deep; echo 1 > lib/deep/a.py; echo 1 > b.txt; echo 1 > c.cfg")
    sh("""echo 'depends_on: [lib, "{here}/b.txt", "*.cfg", "{python:yaml}"]' >> learner.yaml""")
    for change, expected in [
        ("true", 12),
        ("touch b.txt; mkdir lib/__pycache__; echo 1 > lib/__pycache__/a.pyc", 0),
        ("echo 2 > lib/deep/a.py", 12),
        ("echo 2 > b.txt", 12),
        ("touch new.cfg", 12),
    ]:
        sh(f"rm -f calls; {change}; {TRAIN} --cache cache -o m")
        assert calls() == expected, change
    assert "b.txt" in sh(f"rm b.txt; {TRAIN} --cache cache -o m", status=1).err
