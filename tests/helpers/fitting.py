"""Training and evaluating in the test's own process, which saves each command's start."""

from functools import partial
from pathlib import Path

import numpy as np

from reductions_cli import log
from reductions_cli.evaluation.labelled import gather
from reductions_cli.io.model_file import load_model, save_model
from reductions_cli.io.source import Source
from reductions_cli.io.stack_words import parse_stack
from reductions_cli.learners.catalog import find_learner
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.selection.tune import Tuning, tune_and_train
from reductions_cli.tasks.base import LabelOptions
from reductions_cli.training.fit import Training, train


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return Source([name])


def features(point):
    return "|f " + " ".join(f"x{column}:{value:.15g}" for column, value in enumerate(point))


def rows(labels, points):
    return [f"{label} {features(point)}" for label, point in zip(labels, points, strict=True)]


def cost_rows(costs, points):
    labels = (" ".join(f"c{n}:{cost:.15g}" for n, cost in enumerate(row)) for row in costs)
    return rows(labels, points)


class Fitted:
    """A model that has been trained on `lines`, saved and read back."""

    def __init__(self, lines, learner="default", stack=None, tune=False, **reading):
        log._warned.clear()
        (name, *args), source = learner.split(), write("train.vw", lines)
        self.learner = find_learner(name, tuple(args))
        requests, reading = None, LabelOptions(**reading)
        if stack:
            requests, reading = parse_stack(stack, reading, 0)
        if tune:
            tuning = Tuning(requests, tuple(args), partial(find_learner, name), None)
            model = tune_and_train(source, reading, tuning, Training())
        else:
            model = train(source, reading, requests, self.learner, Training())
        save_model(model, "fitted.model")
        self.model = load_model("fitted.model")
        self.stack = self.model.stack.words()

    def _answered(self, lines):
        return Predictor(self.model, self.learner).predict_file(
            write("test.vw", lines), judged=True
        )

    def on(self, lines):
        return gather(self.model.stack, self._answered(lines), "test.vw")

    def scores(self, lines):
        return np.concatenate([part.scores for part in self._answered(lines)])

    def loss(self, lines):
        return float(np.mean(self.on(lines).losses()))
