"""Jobs on this machine's cores.

Threads are enough: a learner is either another process or C code that releases the interpreter.
They share one copy of the features, and leave no worker behind.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from reductions_cli.learners.base import Learner, Table
from reductions_cli.learners.jobs import RetryPolicy, RunJobs, run_job
from reductions_cli.system.files import scratch_folder

Item = TypeVar("Item")
Value = TypeVar("Value")


class Threads:
    def __init__(self, count: int) -> None:
        self.stop = threading.Event()
        self._count = count
        self._pool = ThreadPoolExecutor(count)

    def __enter__(self) -> "Threads":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        self._pool.shutdown(cancel_futures=True)

    def map(self, work: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
        """Results as they come. Only a few items are taken ahead of them."""
        running: set[Future[Value]] = set()
        for item in items:
            running.add(self._pool.submit(work, item))
            while len(running) > self._count:
                yield from self._finished(running)
        while running:
            yield from self._finished(running)

    @staticmethod
    def _finished(running: set[Future[Value]]) -> Iterator[Value]:
        # A signal may land on another thread, and is handled only when this one wakes.
        done = wait(running, 0.1, FIRST_COMPLETED).done
        running -= done
        for future in sorted(done, key=lambda future: future.exception() is not None):
            yield future.result()


class LocalPool:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs

    @contextmanager
    def open(
        self, learner: Learner[Any, Any], table: Table, retry: RetryPolicy
    ) -> Iterator[RunJobs]:
        with scratch_folder() as folder, Threads(self._jobs) as threads:
            prepared = learner.prepare(table, folder)
            yield lambda jobs: threads.map(
                lambda job: run_job(learner, prepared, job, retry, threads.stop), jobs
            )
