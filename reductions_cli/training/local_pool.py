"""This module runs jobs on this machine's cores.

Threads are enough: a learner is either another process or C code that releases the interpreter.
They share one copy of the features, and leave no worker behind.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reductions_cli.learners.base import FeatureTable, Learner
from reductions_cli.learners.jobs import RetryPolicy, RunJobs, run_job
from reductions_cli.system.files import scratch_folder
from reductions_cli.system.threads import Threads


class LocalPool:
    """This executor runs each job on one of a few threads."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs

    @contextmanager
    def open(
        self, learner: Learner[Any, Any], table: FeatureTable, retry: RetryPolicy
    ) -> Iterator[RunJobs]:
        """Prepare the table for the learner, and yield the function that runs jobs on it."""
        with scratch_folder() as folder, Threads(self._jobs) as threads:
            prepared = learner.prepare(table, folder)
            yield lambda jobs: threads.map(
                lambda job: run_job(learner, prepared, job, retry, threads.stop), jobs
            )
