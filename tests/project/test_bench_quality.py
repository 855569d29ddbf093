"""The benchmark scores as `eval` does, and its table says what its figures say."""

from pathlib import Path

import numpy as np
import pytest
from shell import ROOT, sh_json

from benchmarks.publishing import with_table
from benchmarks.quality.data.lines import split_at_random
from benchmarks.quality.figures import Figure, read_figures, write_figures
from benchmarks.quality.measuring import measure
from benchmarks.quality.rows import load
from benchmarks.quality.sets import sets_in
from benchmarks.quality.table import as_markdown


def tiny_set(name, labels):
    lines = [f"{labels[n % len(labels)]} |f is{n % len(labels)} noise:{n % 7}" for n in range(90)]
    split_at_random(lines, 60).write(Path(), name)
    return sets_in(Path())[name]


@pytest.mark.parametrize(
    ("name", "labels", "answers"),
    [
        ("classes", ["a", "b", "c"], [0, 2]),
        ("weights", ["-1 1", "1 7.5"], [0, 1]),
        ("costs", ["b:3 a:0 c:9", "b:1 a:2 c:0"], [0, 2]),
        ("spam", ["-1", "1"], [0.25, 0.5]),
    ],
)
def test_the_benchmarks_loss_is_evals(name, labels, answers):
    data = tiny_set(name, labels)
    _, test = load(data)
    said = np.resize(answers, len(test))
    words = said if data.wants_probability else np.array(test.classes)[said]
    task = "--task probability" * data.wants_probability
    script = f"reductions eval --json {task} --predictions - {data.test}"
    judged = sh_json(script, stdin="".join(f"{word}\n" for word in words))
    assert (test.metric, test.loss(said)) == (judged["metric"], pytest.approx(judged["loss"]))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["liblinear", "vw-oaa", "sklearn-logistic"])
def test_an_easy_set_is_solved_and_its_figure_kept(method):
    data = tiny_set("easy", ["c", "a", "b"])
    write_figures(Path("kept.tsv"), [measure(method, data, *load(data))])
    assert [figure[:4] for figure in read_figures(Path("kept.tsv"))] == [
        ("easy", "error", method, 0)
    ]


def test_the_table_compares_us_with_the_best_peer_of_each_set():
    losses = {
        "letter": {"train": 0.1, "tune": 0.1, "vw-oaa": 0.3, "vw-ect": 0.5, "lightgbm": 0.2},
        "soybean": {"train": 0.8, "vw-oaa": 0.1, "lightgbm": 0.4},
    }
    table = as_markdown(
        [
            Figure(name, "error", method, loss, 2, "")
            for name, methods in losses.items()
            for method, loss in methods.items()
        ]
    )
    assert "| - | 0.300 (2 s) | 0.200 (2 s) | lightgbm |" in table
    assert "mean ratio** |  | **2.00** | - |" in table
    assert "| 8.00 (soybean) |" in table and "| 1 of 2 |" in table


def test_the_docs_table_is_that_of_the_published_figures():
    page = (ROOT / "docs/results.md").read_text()
    figures = read_figures(ROOT / "benchmarks/quality/figures.tsv")
    assert with_table(page, as_markdown(figures), "bench-quality") == page
