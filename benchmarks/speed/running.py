"""Running a command, to learn its time and memory."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
_LAUNCHER = Path(__file__).with_name("launcher.py")


class Failed(Exception):
    """A command failed, or did other work than it should have, so it has no figure."""


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    one_core: bool = True
    cap: int = 0  # bytes of address space for each process, as `ulimit -v` sets
    output: Path | None = None


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float  # user and system seconds, with its children's
    peak: int  # resident bytes of its largest process
    said: str  # on standard error


def command(*words: object, one_core: bool = True) -> Command:
    return Command(tuple(map(str, words)), one_core)


def module(name: str, *words: object, one_core: bool = True) -> Command:
    return command(sys.executable, "-m", name, *words, one_core=one_core)


def environment(folder: Path) -> dict[str, str]:
    """The same for us and for the peers. Scratch files go in `folder`, as /tmp may be memory."""
    given = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return given | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{given['PATH']}",
        "PYTHONPATH": str(ROOT),
        "OPENBLAS_NUM_THREADS": "1",
        "TMPDIR": str(folder),
        "XDG_CACHE_HOME": str(folder),
    }


def run(what: Command, folder: Path) -> Usage:
    report = folder / "usage.json"
    settings = map(str, (_LAUNCHER, report, int(what.one_core), what.cap))
    with open(what.output or os.devnull, "wb") as output:
        done = subprocess.run(
            [sys.executable, "-I", "-S", *settings, *what.words],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=environment(folder),
        )
    said = done.stderr.decode(errors="replace")
    if done.returncode:
        last_words = said.strip().rpartition("\n")[2]
        raise Failed(f"`{shlex.join(what.words)}` failed: {last_words}")
    wall, cpu, peak = json.loads(report.read_text())
    return Usage(wall, cpu, peak, said)
