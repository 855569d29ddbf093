"""The pictures, in a terminal and in files."""

import importlib.util
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from fonts import one_font_cache  # noqa: F401
from known import task
from shell import run

from reductions_cli.commands.display import matrix_lines
from reductions_cli.data.labels import Labels
from reductions_cli.errors import ReductionsError
from reductions_cli.evaluation import terminal_plots
from reductions_cli.evaluation.canvas import check_plot
from reductions_cli.evaluation.eval_plots import plot_evaluation
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.metrics import evaluate
from reductions_cli.reductions.problems import Problem

NAMES = ["$x^2$", "[bold]b", "<b>&amp;", "$\\nope$"]


def words_in(path):
    return {element.text for element in ElementTree.parse(path).iter()}


def guessed(problem, classes, rows=300):
    rng = np.random.default_rng(0)
    truth, answers = rng.integers(classes, size=(2, rows))
    answers = rng.uniform(size=rows) if problem is Problem.PROBABILITY else answers
    return evaluate(
        LabelledPredictions(
            task(problem, tuple(map(str, range(classes)))), Labels.of(truth), answers
        )
    )


@pytest.mark.parametrize("command", ["audit", "eval"])
def test_class_names_stay_text(command):
    names = [*NAMES, "\x1b[31m"]
    Path("x.vw").write_text("".join(f"{name} |f x:{i}\n" for i, name in enumerate(names)) * 5)
    run("train x.vw --stack ecoc --learner liblinear -o m")
    printed = run(f"{command} m x.vw --plot p.svg")
    assert all(name in printed for name in NAMES)
    assert "\x1b" not in printed
    assert words_in("p.svg") >= {*NAMES, "\\x1b[31m"}


@pytest.mark.parametrize(
    ("problem", "classes", "title"),
    [
        (Problem.PROBABILITY, 2, "Reliability"),
        (Problem.WEIGHTED, 2, "Profit"),
        (Problem.MULTICLASS, 200, "Confusion, the 26 costliest classes"),
    ],
)
def test_each_problem_gets_its_own_picture(problem, classes, title):
    plot_evaluation(guessed(problem, classes), "p.svg")
    assert title in words_in("p.svg")


def test_one_example_is_enough_for_a_png():
    plot_evaluation(guessed(Problem.BINARY, 2, rows=1), "p.PNG")
    assert Path("p.PNG").read_bytes().startswith(b"\x89PNG")


def test_a_picture_that_cannot_be_made_is_refused_before_the_work(monkeypatch):
    with pytest.raises(ReductionsError, match=r"ends in \.png or \.svg"):
        check_plot("p.jpg")
    with pytest.raises(ReductionsError, match="cannot be written"):
        check_plot("missing/p.png")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ReductionsError, match="pip install matplotlib"):
        check_plot("p.png")


def test_the_terminal_shows_a_loss_on_the_other_side_of_zero_from_a_profit():
    labels = Labels.of(np.array([1, 0]), np.array([1.0, 3]))
    found = evaluate(
        LabelledPredictions(task(Problem.WEIGHTED, ("no", "yes")), labels, np.array([1, 0]))
    )
    drawn = [row[""] for row in terminal_plots.profit_curve(found.profit)]
    assert (drawn[4], drawn[9]) == (" " * 11 + "|" + "█" * 5, "░" * 11 + "|")
    lines = matrix_lines(terminal_plots.confusion_table(found))
    assert lines == ["    no yes", " no  1   ·", "yes  ·   1"]
