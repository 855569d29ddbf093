"""This thread pool's `map` is lazy: it reads only a few items ahead of the results."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


class Threads:
    """This runs work on some threads, and stops it all on leaving."""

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
        """Yield the results in order of completion."""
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
