"""A job fits one subproblem. An executor runs jobs, under a retry policy."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

from reductions_cli import log
from reductions_cli.arrays import Ints
from reductions_cli.errors import LearnerError, ReductionsError
from reductions_cli.learners.base import Call, FeatureTable, Learner, Subproblem
from reductions_cli.model.classifiers import JobResult, stored, unpack

Value = TypeVar("Value")


class OutOfTime(ReductionsError):
    """The deadline passed. This is not a learner's failure, so it is not retried."""


@dataclass(frozen=True)
class RetryPolicy:
    """This says what to do about a learner that hangs or fails."""

    timeout: float | None = None
    retries: int = 0
    keep: Path | None = None
    deadline: float = math.inf  # by the wall clock, which a cluster shares

    def attempt(self, work: Callable[[Call], Value], about: str, stop: threading.Event) -> Value:
        """Return the result of some work, which is tried again if the learner fails."""
        for _ in range(self.retries):
            try:
                return self._in_time(work, Call(about, stop, self.timeout))
            except LearnerError as error:
                log.info(f"{str(error).splitlines()[0]} Trying again.")
        return self._in_time(work, Call(about, stop, self.timeout, self.keep))

    def _in_time(self, work: Callable[[Call], Value], call: Call) -> Value:
        if (left := self.deadline - time.time()) <= 0:
            raise OutOfTime
        try:
            return work(replace(call, timeout=left) if left < (call.timeout or math.inf) else call)
        except LearnerError as error:
            if time.time() >= self.deadline:
                raise OutOfTime from error
            raise


@dataclass(frozen=True)
class Job:
    """This is one subproblem to fit."""

    leaf: int
    about: str
    subproblem: Subproblem
    asked: Ints | None = None  # rows of the table to predict, for an adaptive stage
    trained: bytes | None = None  # its classifier, if only the predictions are missing


def run_job(
    learner: Learner[Any, Any], table: Any, job: Job, retry: RetryPolicy, stop: threading.Event
) -> JobResult:
    """Fit a job's classifier and predict its `asked` rows. `table` is from `learner.prepare`."""

    def work(call: Call) -> JobResult:
        trained = job.trained
        files = unpack(trained) if trained else learner.fit(table, job.subproblem, call)
        answers = None
        if job.asked is not None:
            answers = learner.predict(table, learner.load(files), call, job.asked)
        return JobResult(job.leaf, trained or stored(files), answers)

    return retry.attempt(work, job.about, stop)


RunJobs = Callable[[Iterable[Job]], Iterator[JobResult]]


class Executor(Protocol):
    """This runs jobs, on this machine or on a cluster."""

    def open(
        self, learner: Learner[Any, Any], table: FeatureTable, retry: RetryPolicy
    ) -> AbstractContextManager[RunJobs]:
        """Make the table ready for jobs. Results come in any order; leaving ends all work.

        Jobs hold labels, so only a few may be taken from the iterable ahead of their results.
        """
