"""What --scores prints for a model that may abstain, as the manual gives it."""

import csv
import json

import numpy as np
import pandas as pd
from shell import sh


def test_scores_alone_go_round_a_guarantee_and_joined_scores_stand_beside_it():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    y = np.where(x + 0.5 * rng.normal(size=2000) > 0, "yes", "no")
    pd.DataFrame({"x": x, "y": y}).to_csv("train.csv", index=False)
    sh("reductions train train.csv --label y --learner default:linear --max-error 0.08 -o m")
    rows = "x\n0.01\n3\n"
    assert sh("predict m", stdin=rows).out.split() == ["?", "yes"]
    assert "?" not in sh("predict m --scores", stdin=rows).out
    joined = list(csv.DictReader(sh("predict m --join --scores", stdin=rows).out.splitlines()))
    assert [row["prediction"] for row in joined] == ["?", "yes"]
    assert 0.3 < float(joined[0]["yes"]) < 0.7
    plain, scored = (sh(f"predict m --json {flag}", stdin=rows).out for flag in ("", "--scores"))
    first = json.loads(scored.splitlines()[0])
    assert first.pop("scores").keys() == {"no", "yes"}
    assert first == json.loads(plain.splitlines()[0])
