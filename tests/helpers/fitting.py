"""Training and evaluating in the test's own process, which saves each command's start."""

from pathlib import Path

import numpy as np

import reductions_cli
from reductions_cli.evaluation.on_dataset import predict_labelled
from reductions_cli.formats.model_file import load_model
from reductions_cli.formats.source import Source


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return Source.of([name])


def features(point):
    return "|f " + " ".join(f"x{column}:{value:.15g}" for column, value in enumerate(point))


def rows(labels, points):
    return [f"{label} {features(point)}" for label, point in zip(labels, points, strict=True)]


def cost_rows(costs, points):
    labels = (" ".join(f"c{n}:{cost:.15g}" for n, cost in enumerate(row)) for row in costs)
    return rows(labels, points)


class Fitted:
    """A model that has been trained on `lines`, saved and read back."""

    def __init__(self, lines, learner="default", stack=None, **keywords):
        name, *args = learner.split()
        write("train.vw", lines)
        reductions_cli.train(
            "train.vw", learner=name, learner_args=args, stack=stack, jobs=1, **keywords
        ).save("fitted.model")
        self.model = reductions_cli.load("fitted.model", jobs=1)
        stored = load_model("fitted.model")
        self.stack, self.classifiers = stored.stack.words(), dict(stored.classifiers)

    def on(self, lines):
        """The predictions beside their labels."""
        return predict_labelled(self.model.predictor(), write("test.vw", lines))

    def scores(self, lines):
        write("test.vw", lines)
        return self.model.predict("test.vw", scores=True)

    def loss(self, lines):
        return float(np.mean(self.on(lines).losses()))
