"""Copies of a Python environment, in this process or shared among several."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from reductions_cli.errors import printable
from reductions_cli.rl.environment import Environment, Facts, Request, WorldError


class LocalFleet:
    def __init__(self, make: Callable[[], Environment], facts: Facts) -> None:
        self._make, self.facts = make, facts
        self.capacity = 2048 if facts.restores else 64  # one that cannot be copied is made anew
        self._copies: dict[int, Environment] = {}

    def call(self, method: str, requests: Sequence[Request]) -> list[Any]:
        replies = []
        for copy, arguments in requests:
            try:
                if copy not in self._copies:
                    self._copies[copy] = self._make()
                replies.append(getattr(self._copies[copy], method)(*arguments))
            except Exception as error:  # another project's code can raise anything
                asked = printable(f"{method}{arguments!r}"[:200])
                raise WorldError(f"the environment failed on {asked}: {error!r}.") from error
        return replies


class SharedFleet:
    """Each worker process holds some of the copies."""

    def __init__(self, local: LocalFleet, pipes: list[Connection], timeout: float) -> None:
        self.facts, self.capacity = local.facts, local.capacity
        self._pipes, self._timeout = pipes, timeout

    def call(self, method: str, requests: Sequence[Request]) -> list[Any]:
        workers = len(self._pipes)
        shares = [[r for r in requests if r[0] % workers == index] for index in range(workers)]
        try:
            for pipe, share in zip(self._pipes, shares, strict=True):
                pipe.send((method, share))
            replies = [iter(self._receive(pipe, method)) for pipe in self._pipes]
        except (EOFError, OSError) as error:
            raise WorldError(f"the environment's process died during `{method}`.") from error
        return [next(replies[copy % workers]) for copy, _ in requests]

    def _receive(self, pipe: Connection, method: str) -> list[Any]:
        if not pipe.poll(self._timeout):
            raise WorldError(
                f"the environment was still in `{method}` at the --env-timeout of "
                f"{self._timeout:g} seconds."
            )
        replies: list[Any] | WorldError = pipe.recv()
        if isinstance(replies, WorldError):
            raise replies
        return replies


def _serve(local: LocalFleet, pipe: Connection, parents_ends: list[Connection]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # the parent reports it, and ends us
    for end in parents_ends:
        end.close()  # or the parent's death would not close the pipe
    with suppress(EOFError, OSError):
        while True:
            method, requests = pipe.recv()
            try:
                pipe.send(local.call(method, requests))
            except WorldError as error:
                pipe.send(error)


@contextmanager
def in_processes(local: LocalFleet, jobs: int, timeout: float) -> Iterator[SharedFleet]:
    """Enter this before any thread starts, as it forks."""
    context, pipes, workers = multiprocessing.get_context("fork"), list[Connection](), []
    try:
        for _ in range(jobs):
            ours, theirs = context.Pipe()
            pipes.append(ours)
            workers.append(context.Process(target=_serve, args=(local, theirs, pipes)))
            workers[-1].start()
            theirs.close()
        yield SharedFleet(local, pipes, timeout)
    finally:
        for worker in workers:
            worker.kill()
            worker.join()
