"""These vector environments run Python environments, in this process or in workers."""

import multiprocessing
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any

from reductions_cli.errors import printable
from reductions_cli.rl.environment import EnvError, Environment, EnvSpec, Request


class SyncVectorEnv:
    """These copies of an environment run in this process."""

    def __init__(self, make: Callable[[], Environment], spec: EnvSpec) -> None:
        self._make = make
        self.spec = spec
        self.capacity = 2048 if spec.restores else 64  # one that cannot be copied is made anew
        self._copies: dict[int, Environment] = {}

    def call(self, method: str, requests: Sequence[Request]) -> list[Any]:
        """Give each copy its request, and return the replies."""
        replies = []
        for copy, arguments in requests:
            try:
                if copy not in self._copies:
                    self._copies[copy] = self._make()
                replies.append(getattr(self._copies[copy], method)(*arguments))
            except Exception as error:  # another project's code can raise anything
                asked = printable(f"{method}{arguments!r}"[:200])
                raise EnvError(f"the environment failed on {asked}: {error!r}.") from error
        return replies


class AsyncVectorEnv:
    """These copies of an environment run in forked workers. Make it before any thread starts."""

    def __init__(self, local: SyncVectorEnv, jobs: int, timeout: float, cleanup: ExitStack) -> None:
        self.spec = local.spec
        self.capacity = local.capacity
        self._timeout = timeout
        context = multiprocessing.get_context("fork")
        self._pipes: list[Connection] = []
        for _ in range(jobs):
            ours, theirs = context.Pipe()
            self._pipes.append(ours)
            worker = context.Process(target=_serve, args=(local, theirs, self._pipes))
            worker.start()
            cleanup.callback(worker.join)
            cleanup.callback(worker.kill)
            theirs.close()

    def call(self, method: str, requests: Sequence[Request]) -> list[Any]:
        """Give each copy its request, and return the replies."""
        workers = len(self._pipes)
        shares = [[r for r in requests if r[0] % workers == index] for index in range(workers)]
        try:
            for pipe, share in zip(self._pipes, shares, strict=True):
                pipe.send((method, share))
            replies = [iter(self._receive(pipe, method)) for pipe in self._pipes]
        except (EOFError, OSError) as error:
            raise EnvError(f"the environment's process died during `{method}`.") from error
        return [next(replies[copy % workers]) for copy, _ in requests]

    def _receive(self, pipe: Connection, method: str) -> list[Any]:
        if not pipe.poll(self._timeout):
            raise EnvError(
                f"the environment was still in `{method}` at the --env-timeout of "
                f"{self._timeout:g} seconds."
            )
        replies: list[Any] | EnvError = pipe.recv()
        if isinstance(replies, EnvError):
            raise replies
        return replies


def _serve(local: SyncVectorEnv, pipe: Connection, parents_ends: list[Connection]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # the parent reports it, and ends us
    for end in parents_ends:
        end.close()  # or the parent's death would not close the pipe
    with suppress(EOFError, OSError):
        while True:
            method, requests = pipe.recv()
            try:
                pipe.send(local.call(method, requests))
            except EnvError as error:
                pipe.send(error)
