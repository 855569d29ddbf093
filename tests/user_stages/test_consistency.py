"""`stages check` passes the reductions that are consistent, and shows where the others fail."""

import numpy as np
import pytest
from own_stages import ORDINAL, PROBE, awk, write_stage
from shell import sh, sh_json

from reductions_cli import Reduction
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.stack_words import parse_stack
from reductions_cli.errors import UsageError
from reductions_cli.limits import Limits
from reductions_cli.reductions.grammar import STAGES, options_of
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.user_stages.consistency import CHECKED, check_consistency

# The manual says so of each. Any stage that is not listed must be consistent.
INCONSISTENT = {
    ("ecoc", "multiclass"),
    ("oaa", "multiclass"),
    ("wap", "cost"),
    ("least-cost", "cost"),
}
NEED_A_TRAINING_SET = {"boost", "effects", "doubly-robust"}


def check(stack, problem=None):
    return check_consistency(parse_stack(stack, LabelOptions(), 0)[0], problem, None, Limits())


def built_in_cases():
    for word, (first, *_) in STAGES.items():
        for problem in set(REDUCTIONS[first].takes) & set(CHECKED):
            yield word, problem
            if "soft" in options_of(word):
                yield f"{word} --soft", problem


@pytest.mark.parametrize(("words", "problem"), sorted(built_in_cases()))
def test_every_built_in_stage_is_as_consistent_as_the_manual_says(words, problem):
    if words.split()[0] in NEED_A_TRAINING_SET:
        with pytest.raises(UsageError, match="whole training set"):
            check(words, problem)
    else:
        assert check(words, problem).consistent == ((words, problem) not in INCONSISTENT)


def test_the_distribution_that_is_shown_has_the_regret_that_is_shown():
    found = sh_json("reductions stages check ecoc --json", status=1)
    shares = {each["label"]: each["probability"] for each in found["distribution"]}
    assert sum(shares.values()) == pytest.approx(1)
    regret = max(shares.values()) - shares.get(found["prediction"], 0)
    assert regret == pytest.approx(found["regret"]) and regret > 0.1


@pytest.mark.parametrize("words", [ORDINAL, PROBE, "own.yaml", f"'{ORDINAL} | {PROBE}'"], ids=str)
def test_sound_stage_files_pass(words):
    write_stage()
    assert sh(f"reductions stages check {words}").out.count("inconsistent") == 0


def test_a_sign_error_in_decode_fails():
    write_stage(decode=awk("{ for (j = 1; j <= NF; j++) $j = -$j; print }"))
    done = sh("reductions stages check own.yaml", status=1)
    assert "On this distribution it predicts" in done.out and "`own` is inconsistent" in done.err


def reduction(takes, makes, encode, decode):
    members = {"name": "own", "takes": takes, "makes": makes}
    members |= {"encode": staticmethod(encode), "decode": staticmethod(decode)}
    return type("Own", (Reduction,), members)()


def sweep(takes, edges, decode=lambda estimates: estimates):
    middles = (edges[1:] + edges[:-1]) / 2
    return reduction(
        takes,
        "weighted",
        lambda y: y[:, None] - middles,
        lambda answers: decode(edges[0] + answers @ np.diff(edges)),
    )


def thermometer(edges, decode=lambda estimates: estimates):
    return reduction(
        "mean",
        "probability",
        lambda y: np.where(y[:, None] > (edges[1:] + edges[:-1]) / 2, 1, -1),
        lambda answers: decode(edges[0] + answers @ np.diff(edges)),
    )


EVEN = np.linspace(0, 1, 21)


@pytest.mark.parametrize(
    ("stage", "is_consistent"),
    [
        (sweep("probability", EVEN), True),
        (sweep("probability", EVEN**4), True),
        (sweep("probability", EVEN, lambda p: 1 - p), False),
        (sweep("probability", EVEN, lambda p: 0.9 * p), False),
        (sweep("probability", EVEN, np.round), False),
        (sweep("mean", 500 + 1000 * EVEN), True),
        (sweep("mean", 500 + 1000 * EVEN, np.negative), False),
        (sweep("mean", 500 + 1000 * EVEN, lambda mean: 2000 - mean), False),
        (thermometer(100 * EVEN), True),
        (thermometer(100 * EVEN**4), True),
        (thermometer(100 * EVEN, lambda mean: 100 - mean), False),
        (thermometer(100 * EVEN, lambda mean: 0.9 * mean), False),
        # With no weights, the same questions find the median.
        (
            reduction("mean", "binary", lambda y: np.sign(y[:, None] - EVEN), lambda a: a.mean(1)),
            False,
        ),
    ],
)
def test_rounding_to_a_grid_excuses_no_more_than_a_cell(stage, is_consistent):
    assert check([stage]).consistent == is_consistent
