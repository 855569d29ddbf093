"""What `eval` reports, against figures worked by hand and by scikit-learn."""

from pathlib import Path

import numpy as np
import pytest
from known import task
from shell import sh, sh_json
from toy import write_toy

from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.data.sampling_design import INDEPENDENT
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import DataError
from reductions_cli.evaluation.intervals import mean_of, mean_over_seeds, rate_of
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.metrics import evaluate
from reductions_cli.formats.source import Source
from reductions_cli.reductions.problems import Problem
from reductions_cli.workflows.evaluate_predictions import read_predictions_file


def scored(examples, predictions, **reading):
    Path("x.vw").write_text(examples)
    Path("p.txt").write_bytes(predictions.encode())
    return evaluate(
        read_predictions_file(Source.of(["p.txt"]), Source.of(["x.vw"]), LabelOptions(**reading))
    )


def test_profit_is_shown_against_acting_on_everyone_and_on_no_one():
    profit = scored("1 10 |a\n1 4 |a\n-1 1 |a\n-1 1 |a\n", "1\n0\n1\n0\n").profit
    assert (profit.model.value, profit.everyone.value, profit.perfect) == (9 / 4, 12 / 4, 14 / 4)
    assert profit.gain_over_everyone.value == -3 / 4
    assert profit.curve[::25] == pytest.approx([0, 9 / 8, 9 / 4, 21 / 8, 3])


def test_probabilities_are_scored_as_scikit_learn_scores_them():
    from sklearn.calibration import calibration_curve
    from sklearn.metrics import brier_score_loss, log_loss

    rng = np.random.default_rng(0)
    said = rng.uniform(size=500)
    yes = (rng.uniform(size=500) < said**2).astype(int)
    found = evaluate(
        LabelledPredictions(task(Problem.PROBABILITY, ("0", "1")), Labels.of(yes), said)
    )
    assert found.loss == pytest.approx(brier_score_loss(yes, said))
    assert found.calibration.log_loss.value == pytest.approx(log_loss(yes, said))
    observed, predicted = calibration_curve(yes, said, n_bins=10)
    assert [each.observed.value for each in found.calibration.bins] == pytest.approx(observed)
    assert [each.predicted for each in found.calibration.bins] == pytest.approx(predicted)
    assert found.calibration.error == pytest.approx(1 / 6, abs=0.04)


def test_a_certain_miss_is_clipped_and_counted():
    found = scored("1 |a\n0 |a\n", "0\n0\n", task=Problem.PROBABILITY).calibration
    assert (found.clipped, found.log_loss.value) == (1, pytest.approx(np.log(1e6) / 2))


def test_cost_falls_on_the_cheapest_class():
    found = scored("a:0 b:4 |x\na:0 b:2 |x\na:5 b:1 |x\na:1 b:1 |x\n", "b\na\nb\nb\n")
    rows = [(row.name, row.examples, row.loss.value, row.adds) for row in found.by_class]
    assert rows == [("a", 2, 2, 1), ("b", 2, 1, 0.5)]
    cells = [(cell.truth, cell.answer, cell.examples) for cell in found.confusion]
    assert cells == [("a", "a", 1), ("a", "b", 1), ("b", "b", 2)]


def test_an_unseen_class_has_its_own_row():
    labels = Labels.of(np.array([0, 2, UNSEEN]))
    found = evaluate(
        LabelledPredictions(task(Problem.MULTICLASS, ("a", "b", "c")), labels, np.array([0, 2, 2]))
    )
    assert [(row.name, row.adds) for row in found.by_class][-1] == ("(unseen class)", 1 / 3)


def test_intervals_cover_the_truth_about_95_times_in_100():
    rng = np.random.default_rng(0)

    def coverage(estimate, truth):
        intervals = (estimate().interval for _ in range(600))
        return np.mean([low <= truth <= high for low, high in intervals])

    def seeded():
        return rng.normal(size=(4, 1)) * 0.2 + rng.normal(size=50)

    assert 0.92 < coverage(lambda: mean_of(rng.normal(size=100), INDEPENDENT), 0) < 0.98
    assert 0.92 < coverage(lambda: rate_of(rng.uniform(size=60) < 0.1, INDEPENDENT), 0.1) < 0.99
    assert 0.92 < coverage(lambda: mean_over_seeds(seeded(), INDEPENDENT), 0) < 0.99
    assert rate_of(np.zeros(10), INDEPENDENT).interval == pytest.approx((0, 0.2775), abs=1e-4)


def test_predictions_stay_in_step_past_unlabelled_and_weightless_examples():
    examples = "a 'one |x\n'two |x\nb 0 |x\n\nc |x\n"
    found = scored(examples, "\ufeffa one\r\nc two\r\na\r\nb\r\n\r\n")
    assert (found.examples, found.loss) == (3, 1 / 3)


@pytest.mark.parametrize(
    ("examples", "predictions", "task", "message"),
    [
        ("1 |a\n-1 |a\n", "1\n", None, "x.vw:2: there is no prediction"),
        ("1 |a\n-1 |a\n", "1\n1\n1\n", None, "p.txt:3: there is no example"),
        ("1 |a\n-1 |a\n", "1\n0.7\n", None, "p.txt:2: .* give --task probability"),
        ("1 |a\n-1 |a\n", "0\n-1\n", None, "p.txt:2: the predictions 0 and -1"),
        ("1 |a\n2 |a\n3 |a\n", "1\n0\n2\n", None, 'p.txt:2: "0" is not among'),
        ("1 'x |a\n-1 'y |a\n", "1 y\n1 x\n", None, 'p.txt:1: .* the tag "x"'),
        ("a:1 b:0 |a\na:1 |a\n", "a\nb\n", None, "p.txt:2: the example has no cost"),
        ("1 |a\n-1 |a\n", "0.2\n-1.5\n", Problem.PROBABILITY, "p.txt:2: the probability is -1.5"),
        ("1 |a\n-1 |a\n", "nan\n1\n", Problem.PROBABILITY, "p.txt:1: .* not a number"),
        (
            "1 |a\n-1 |a\n",
            "0.2 0.8\n1\n",
            Problem.PROBABILITY,
            "p.txt:1: .* follows the prediction",
        ),
    ],
)
def test_predictions_that_do_not_fit_are_refused_by_line(examples, predictions, task, message):
    with pytest.raises(DataError, match=message):
        scored(examples, predictions, task=task)


def test_a_models_predictions_score_as_the_model_does():
    write_toy("cost")
    sh("reductions train train.vw --learner-args num_iterations=5 -o m")
    piped = sh_json("predict m test.vw | reductions eval --predictions - test.vw --json")
    assert piped | {"training_share": 0} == sh_json("reductions eval m test.vw --json")
    assert "one or the other" in sh("reductions eval m test.vw --predictions x", status=2).err
    assert "Give a MODEL" in sh("reductions eval", status=2).err
