"""This module runs jobs on a Dask cluster. Import it only on request, as Dask is optional."""

import logging
import queue
import secrets
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker

from reductions_cli import __version__, log
from reductions_cli.data.raw_rows import RawTable
from reductions_cli.errors import LearnerError, ReductionsError, UsageError, printable, show
from reductions_cli.learners.base import FeatureTable, Learner
from reductions_cli.learners.jobs import Job, RetryPolicy, RunJobs, run_job
from reductions_cli.model.classifiers import JobResult
from reductions_cli.system.files import scratch_folder
from reductions_cli.system.startup import owns_process

_CONNECT_SECONDS = 10
_NOTICE_SECONDS = 2
# Dask gives each its own level, so silencing a parent is not enough.
_LOGGERS = ("distributed", "distributed.client", "tornado", "tornado.application", "asyncio")


class _FeaturesPlugin(WorkerPlugin):
    """This carries a run's feature table to each worker once, even to one that joins late.

    Scattered data would not do: Dask drops spare copies, and loses it with its worker.
    """

    def __init__(self, learner: Learner[Any, Any], table: FeatureTable, retry: RetryPolicy) -> None:
        self._version = __version__
        self._learner = learner
        self._retry = retry
        self._files = learner.own_files()
        raw = table.raw and RawTable.of(table.raw.whole())
        self._table: FeatureTable | None = replace(
            table, blocks=partial(iter, list(table.blocks())), unscaled=None, raw=raw
        )

    def setup(self, worker: Any) -> None:
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._cleanup = ExitStack()
        self._prepared: Any = None

    def teardown(self, worker: Any) -> None:
        self._stop.set()
        threading.Thread(target=self._close).start()  # so the worker does not wait on the lock

    def _close(self) -> None:
        with self._lock:
            self._cleanup.close()

    def run(self, job: Job) -> JobResult:
        if self._version != __version__:
            raise LearnerError(
                f"a worker has reductions {__version__}, and this is {self._version}. "
                "Install the same version everywhere."
            )
        with self._lock:
            if self._table and not self._stop.is_set():
                folder = self._cleanup.enter_context(scratch_folder())
                self._learner = self._learner.with_own_files(self._files, folder / "learner")
                self._prepared = self._learner.prepare(self._table, folder)
                self._table = None
        return run_job(self._learner, self._prepared, job, self._retry, self._stop)


class _CleanupPlugin(SchedulerPlugin):
    """This removes a run's features from the cluster when its client goes, even by kill -9."""

    def __init__(self, run: str, client: str) -> None:
        self._run = run
        self._client = client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._run)
            if self._run in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self._run)


def _on_worker(run: str, job: Job) -> JobResult:
    features: Any = get_worker().plugins[run]
    result: JobResult = features.run(job)
    return result


class DaskPool:
    """This executor sends each job to a worker of a Dask cluster."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address

    @contextmanager
    def open(
        self, learner: Learner[Any, Any], table: FeatureTable, retry: RetryPolicy
    ) -> Iterator[RunJobs]:
        """Send the table to the workers, and yield the function that runs jobs on it."""
        client = self._client
        run = f"reductions-{secrets.token_hex(8)}"
        features = _FeaturesPlugin(learner, table, retry)
        with self._as_learner_errors("sending the features"):
            client.register_plugin(_CleanupPlugin(run, client.id), name=run)
            client.register_plugin(features, name=run)
            if not client.nthreads():
                log.info(f"waiting for a worker to join {self._address}.")
        del features
        try:
            yield lambda jobs: self._results(run, jobs)
        finally:
            if client.status == "running":
                with suppress(Exception):  # _CleanupPlugin does it, if the cluster is still up
                    client.unregister_worker_plugin(run)
                    client.unregister_scheduler_plugin(run)

    def _results(self, run: str, jobs: Iterable[Job]) -> Iterator[JobResult]:
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        running: dict[Any, str] = {}
        for job in jobs:
            with self._as_learner_errors(job.about):
                future = self._client.submit(_on_worker, run, job, pure=False)
                running[future] = job.about
                future.add_done_callback(finished.put)
                room = 2 * max(1, sum(self._client.nthreads().values()))
            while len(running) >= room:
                yield self._next(finished, running)
        while running:
            yield self._next(finished, running)

    def _next(self, finished: "queue.SimpleQueue[Any]", running: dict[Any, str]) -> JobResult:
        while True:
            with suppress(queue.Empty):
                future = finished.get(timeout=0.1)
                with self._as_learner_errors(running.pop(future)):
                    result: JobResult = future.result()
                return result
            if self._client.status == "closed":
                raise self._gone()

    def _lost_scheduler(self) -> bool:
        # A request can fail a moment before the client notices that its scheduler has gone.
        deadline = time.monotonic() + _NOTICE_SECONDS
        while self._client.status == "running" and time.monotonic() < deadline:
            time.sleep(0.05)
        return bool(self._client.status != "running")

    def _gone(self) -> LearnerError:
        return LearnerError(f"the scheduler at {self._address} went away. Start it again.")

    @contextmanager
    def _as_learner_errors(self, about: str) -> Iterator[None]:
        try:
            yield
        except ReductionsError:
            raise
        except KilledWorker as error:
            raise LearnerError(
                f"{about} killed each worker that tried it. Give the workers more memory."
            ) from error
        except (Exception, CancelledError) as error:  # Dask passes on whatever went wrong there
            if self._lost_scheduler():
                raise self._gone() from error
            raise LearnerError(
                f"on {about}, the cluster at {self._address} failed: "
                f"{printable(repr(error)[:300])}. "
                "Check that it is up, and that reductions is installed on every machine."
            ) from error


@contextmanager
def connect(scheduler: object) -> Iterator[DaskPool]:
    """Use an address, a cluster, or the caller's own client, which is left open."""
    if owns_process():
        for name in _LOGGERS:
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)  # we report failures, once
    if isinstance(scheduler, Client):
        if scheduler.status != "running" or scheduler.asynchronous:
            raise UsageError("`scheduler` is a closed or asynchronous Client. Give an open one.")
        yield DaskPool(scheduler, printable(scheduler.scheduler_info()["address"]))
        return
    address = getattr(scheduler, "scheduler_address", scheduler)
    if not isinstance(address, str):
        raise UsageError(
            f"`scheduler` is of type {type(scheduler).__name__}. Give an address such as "
            "tcp://HOST:8786, or a Dask Client or cluster."
        )
    if address.rpartition("://")[0] not in ("", "tcp", "tls", "ws", "wss", "ucx"):
        raise UsageError(
            f"--scheduler is {show(address)}. Give an address such as tcp://HOST:8786."
        )
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise LearnerError(
            f"no Dask scheduler answers at {printable(address)}. "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from error
    try:
        yield DaskPool(client, printable(address))
    finally:
        with suppress(Exception):
            client.close(timeout=_CONNECT_SECONDS)
