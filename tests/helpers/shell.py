"""Running the installed commands as a user does."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import in_process

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_data"
FORMATS = ROOT / "formats"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
# Without cached bytecode, every command that a test runs would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def sh(script, *, stdin=b"", status=0, timeout=600, processes=False):
    """Run a bash script in the test's folder. `out` and `err` are its output as text.

    A script of only our own commands runs in this process, unless `processes` is set.
    """
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    if not processes and (pipelines := in_process.parse(script)):
        done = subprocess.CompletedProcess(script, *in_process.execute(pipelines, stdin))
    else:
        bash = ["bash", "-o", "pipefail", "-c", script]
        done = subprocess.run(bash, input=stdin, capture_output=True, timeout=timeout)
    done.out = done.stdout.decode(errors="surrogateescape")
    done.err = done.stderr.decode(errors="replace")
    assert "Traceback" not in done.err, done.err
    assert done.returncode == status, f"exit {done.returncode} from {script}\n{done.err}"
    return done


def run(words):
    """The output of `reductions` with these words."""
    return sh(f"reductions {words}").out


def sh_json(script, **options):
    return json.loads(sh(script, **options).out)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
