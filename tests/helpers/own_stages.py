"""Stages as a user would write them, and a few rows to try them on."""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
from shell import FORMATS, ROOT

ORDINAL = ROOT / "examples/ordinal/ordinal.yaml"
PROBE = FORMATS / "examples/v1.stage.yaml"
sys.path.append(str(ORDINAL.parent))
Ordinal = importlib.import_module("ordinal").Ordinal
EACH_CLASS = '{ line = ""; for (j = 0; j < k; j++) line = line " " ($1 == j ? 1 : -1); print line }'
SHARES = (
    '{ sum = 0; for (j = 1; j <= NF; j++) sum += $j + 1e-12; line = ""\n'
    '  for (j = 1; j <= NF; j++) line = line " " ($j + 1e-12) / sum; print line }'
)


def awk(program):
    return ["awk", "-v", "k={classes}", program]


def write_stage(path="own.yaml", **changes):
    """One against all in awk, with any keys changed. A key is on the line of its place here."""
    keys = {
        "version": 1,
        "name": "own",
        "takes": "multiclass",
        "makes": "probability",
        "encode": awk(EACH_CLASS),
        "decode": awk(SHARES),
    }
    lines = (f"{key}: {json.dumps(value)}\n" for key, value in (keys | changes).items())
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(lines))


def graded_rows(count, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, 2)).round(3)
    grades = np.digitize(x[:, 0] + rng.normal(size=count) / 2, [-0.8, 0, 0.8])
    return [
        {"a": a, "b": b, "grade": grade + 1}
        for (a, b), grade in zip(x.tolist(), grades.tolist(), strict=True)
    ]


def write_graded(path="train.vw", count=200, seed=0):
    rows = graded_rows(count, seed)
    if path.endswith(".csv"):
        text = "a,b,grade\n" + "".join("{a},{b},{grade}\n".format(**row) for row in rows)
    else:
        text = "".join("{grade} |f a:{a} b:{b}\n".format(**row) for row in rows)
    Path(path).write_text(text)
