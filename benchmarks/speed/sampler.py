"""sampler.py REPORT COMMAND...: run one of our commands, and write where its time went.

It looks at every thread each millisecond, where cProfile would see only the first, and charges the
time to the innermost function of ours.
"""

import runpy
import shutil
import sys
import threading
import time
from collections import Counter
from pathlib import Path
from types import FrameType

_SHOWN = 8


def _place(frame: FrameType | None) -> str | None:
    """None for a thread that only waits for another."""
    if frame and frame.f_globals.get("__name__") == "threading":
        return None
    while frame:
        name = frame.f_globals.get("__name__", "")
        if name.startswith("importlib."):
            return "imports"
        if name.startswith("reductions_cli."):
            return f"{name.partition('.')[2]}.{frame.f_code.co_qualname.partition('.<')[0]}"
        frame = frame.f_back
    return None


def _sample(seconds: dict[str, float], done: threading.Event) -> None:
    before = time.perf_counter()
    while not done.wait(0.001):
        now = time.perf_counter()
        for place in filter(None, map(_place, sys._current_frames().values())):
            seconds[place] = seconds.get(place, 0) + now - before
        before = now


def main(report: str, program: str, *words: str) -> None:
    seconds: dict[str, float] = {}
    done = threading.Event()
    sampler = threading.Thread(target=_sample, args=(seconds, done))
    sys.setswitchinterval(0.001)
    sampler.start()
    try:
        if words[0] == "-m":
            sys.argv = list(words[1:])
            runpy.run_module(words[1], run_name="__main__")
        else:
            sys.argv = [program, *words]
            runpy.run_path(shutil.which(program) or program, run_name="__main__")
    finally:
        done.set()
        sampler.join()
        total, top = sum(seconds.values()), Counter(seconds).most_common(_SHOWN)
        Path(report).write_text("".join(f"{part / total:4.0%} {place}\n" for place, part in top))


if __name__ == "__main__":
    main(*sys.argv[1:])
