"""One subproblem's training, and the interface of whatever runs many of them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from reductions_cli import notes
from reductions_cli.arrays import Floats, Ints
from reductions_cli.errors import LearnerError
from reductions_cli.learners.base import Call, Learner, Subproblem, Table
from reductions_cli.system import archives

Value = TypeVar("Value")


@dataclass(frozen=True)
class Patience:
    """What to do about a learner that hangs or fails."""

    timeout: float | None = None
    retries: int = 0
    keep: Path | None = None

    def attempt(self, work: Callable[[Call], Value], about: str, stop: threading.Event) -> Value:
        for _ in range(self.retries):
            try:
                return work(Call(about, stop, self.timeout))
            except LearnerError as error:
                notes.remark(f"{str(error).splitlines()[0]} Trying again.")
        return work(Call(about, stop, self.timeout, self.keep))


@dataclass(frozen=True)
class Job:
    leaf: int
    about: str
    subproblem: Subproblem
    asked: Ints | None = None  # rows of the table to answer, for a stage that adapts to answers
    trained: bytes | None = None  # its classifier, if only the answers are missing


@dataclass(frozen=True)
class Result:
    leaf: int
    classifier: bytes  # its files, zipped
    answers: Floats | None


def run_job(
    learner: Learner[Any, Any], table: Any, job: Job, patience: Patience, stop: threading.Event
) -> Result:
    """`table` is what `learner.prepare` gave."""

    def work(call: Call) -> Result:
        files = (
            archives.unpack(job.trained)
            if job.trained
            else learner.fit(table, job.subproblem, call)
        )
        answers = None
        if job.asked is not None:
            answers = learner.answer(table, learner.load(files), call, job.asked)
        return Result(job.leaf, job.trained or archives.pack(files), answers)

    return patience.attempt(work, job.about, stop)


RunJobs = Callable[[Iterable[Job]], Iterator[Result]]


class Executor(Protocol):
    def open(
        self, learner: Learner[Any, Any], table: Table, patience: Patience
    ) -> AbstractContextManager[RunJobs]:
        """Make the table ready for jobs. Results come in any order; leaving ends all work.

        Jobs hold labels, so only a few may be taken from the iterable ahead of their results.
        """
