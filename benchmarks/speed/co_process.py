"""`predict` as a co-process, which is sent a line only once it has answered the last."""

import select
import statistics
import subprocess
import time
from collections.abc import Iterator

from benchmarks.speed import data
from benchmarks.speed.bench import SHAPES, Bench, Finding
from benchmarks.speed.beside_learners import model_of
from benchmarks.speed.running import environment

_LINES = 100
_PATIENCE = 30  # seconds


def co_process(bench: Bench) -> Iterator[Finding]:
    """Lines that `predict --line-buffered` leaves without a prediction, with the default learner,
    when each is sent only after the prediction for the one before."""
    model = model_of(bench, *SHAPES["dense"], "default")
    waits = []
    with subprocess.Popen(
        ["predict", "--line-buffered", str(model)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        env=environment(bench.folder),
    ) as process:
        assert process.stdin and process.stdout
        for line in bench.file(data.dense, _LINES).read_bytes().splitlines(keepends=True):
            sent = time.perf_counter()
            process.stdin.write(line)
            ready = select.select([process.stdout], [], [], _PATIENCE)[0]
            if not ready or not process.stdout.readline():
                process.kill()
                break
            waits.append(time.perf_counter() - sent)
    measured = f"median wait {1000 * statistics.median(waits):.1f} ms" if waits else "no answer"
    yield Finding(f"{_LINES} dense lines", measured, _LINES - len(waits), 0, " lines")
