"""Input that cannot be used is refused by its real cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shell import sh

TRAIN = "reductions train data --learner default:linear -o m"
CCB = "ccb shared |u a\nccb action |a x\nccb action |a y\nccb slot 0:1:0.5 0,1 |s b\n\n"
CATS = "ca 185.1:0.65:6.2e-05 | a\nca 772.5:0.45:6.2e-05 | b\n"


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (CCB, "", "data:1: this looks like VW's format for conditional contextual bandits (CCB)"),
        (CCB, "--task bandit", "(CCB)"),
        (CCB, "--task choice", "(CCB)"),
        ("slates shared 0.8 |u a\nslates action 0 |a x\nslates slot 0:0.8 |s b\n", "", "slates,"),
        (CATS, "", "data:1: this looks like VW's format for continuous actions (CATS)"),
        (CATS, "--task bandit", "(CATS)"),
        ("300 20 5\n1,2 0:1.5 3:2\n3 1:1\n", "", 'data:1: "300 20 5" looks like the header of the'),
        ("2 20 5\n 0:1.5 3:2\n3 1:1\n", "--task multilabel", "Extreme Classification"),
        ("2 20 5\n1 0:1.5\n3 1:1\n", "--from libsvm", "Extreme Classification"),
        ("2, 3 1:1 4:2\n1 2:1\n", "", "data:1: this looks like multilabel libsvm"),
        ("1 2:1\n2, 3, 4 1:1\n", "--task multilabel", "data:2: this looks like multilabel libsvm"),
        ('# today\n{"a":1,"y":0}\n{"a":2,"y":1}\n', "--label y", 'data:1: "# today" is a comment'),
        ('// a, b\n{"a":1,"y":0}\n{"a":2,"y":1}\n', "--label y", 'data:1: "// a, b" is a comment'),
        ('{"a":1,"y":0}\n# end\n{"a":2,"y":1}\n', "--label y", 'data:2: "# end" is a comment'),
    ],
)
def test_a_format_that_is_not_read_is_named(text, flags, message):
    Path("data").write_text(text)
    assert message in sh(f"{TRAIN} {flags}", status=1).err


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("ca 2 | a\nccb | b\n", ""),
        ("300\t20\t5\n1\t2\t3\n4\t5\t5\n", "--no-header --label 3"),
        ('# today\n{"a":1,"y":0}\n{"a":2,"y":1}\n', "--label y --skip-bad-lines"),
    ],
)
def test_what_only_resembles_those_formats_is_read(text, flags):
    Path("data").write_text(text)
    sh(f"{TRAIN} {flags}")


@pytest.mark.parametrize(
    ("text", "flags", "warns"),
    [
        ("1 | a\n2 | b\n3 | c\n\n2 | a\n1 | c\n\n", "", True),
        ("1 | a\n\n2 | b\n\n1 | c\n\n", "", False),
        ("# one\n# two\n\n1 | a\n2 | b\n\n1 | c\n2 | a\n", "", False),
        ("1:0 | a\n2:1 | b\n\n1:1 | b\n2:0 | a\n\n", "", False),
        ("1 qid:1 | a\n0 qid:1 | b\n\n1 qid:2 | a\n0 qid:2 | c\n\n", "--task ranking", False),
    ],
)
def test_sequences_are_said_to_lose_their_order(text, flags, warns):
    Path("data").write_text(text)
    assert ("Their order is not used" in sh(f"{TRAIN} {flags}").err) == warns


@pytest.mark.parametrize("command", ["train data -o", "convert data -o"])
def test_a_missing_folder_is_named(command):
    Path("data").write_text("1 | a\n2 | b\n")
    said = sh(f"reductions {command} missing/folder/m", status=1).err
    assert "the folder missing/folder does not exist" in said and "room" not in said


@pytest.mark.parametrize("rows", [300, 12_000])
@pytest.mark.parametrize("flags", ["", "--control 0"])
def test_a_continuous_treatment_is_named(rows, flags):
    doses = 1 + np.arange(rows) / 7
    pd.DataFrame({"x": doses % 2, "dose": doses, "y": doses % 3}).to_csv("data", index=False)
    said = sh(f"{TRAIN} --treatment dose --outcome y {flags}", status=1).err
    assert "continuous treatments are not supported" in said
