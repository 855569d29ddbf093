"""Run one method on one set, and time it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.quality.figures import Figure
from benchmarks.quality.peers import PEERS
from benchmarks.quality.peers.tuning import Predictions
from benchmarks.quality.rows import Rows
from benchmarks.quality.sets import DataSet

OURS = {"train": [], "tune": ["--tune"], "liblinear": ["--learner", "liblinear"]}


def _cpu_seconds() -> float:
    spent = os.times()
    return spent.user + spent.system + spent.children_user + spent.children_system


def _reductions(*arguments: str | Path) -> str:
    command = [sys.executable, "-m", "reductions_cli", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def _ours(method: str, data: DataSet, classes: list[str]) -> Predictions:
    task = ["--task", "probability"] if data.wants_probability else []
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        _reductions("train", data.train, *task, *OURS[method], "-o", model)
        said = _reductions("predict", model, data.test).split()
    answers = [float(word) if task else classes.index(word) for word in said]
    return Predictions(np.array(answers), {})


def is_entered(method: str, train: Rows) -> bool:
    return method in OURS or PEERS[method].takes(train)


def measure(method: str, data: DataSet, train: Rows, test: Rows) -> Figure:
    start = _cpu_seconds()
    if method in OURS:
        answers, settings = _ours(method, data, train.classes)
    else:
        with threadpool_limits(1):
            answers, settings = PEERS[method].answer(train, test.features)
    seconds = _cpu_seconds() - start
    chosen = " ".join(f"{name}={value}" for name, value in settings.items())
    return Figure(data.name, test.metric, method, test.loss(answers), seconds, chosen)
