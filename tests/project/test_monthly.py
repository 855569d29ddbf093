"""`examples/monthly` promotes a model only if it passes the gate."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shell import ROOT, sh, sh_json


def write(path, seed, flipped=0.0, scale=1):
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, 1500)).round(3)
    y = (x + 0.4 * noise > 0) != (rng.random(1500) < flipped)
    rows = {"x": x, "z": scale * z, "term": rng.choice(["short", "long"], 1500), "y": 1 * y}
    pd.DataFrame(rows).to_csv(path, index=False)


def month(train, latest, status=0):
    options = "--label y --coverage 0.9 --learner default:linear"
    makefile = ROOT / "examples" / "monthly" / "Makefile"
    settings = f"TRAIN={train} LATEST={latest} OPTIONS='{options}'"
    return sh(f"env -u MAKEFLAGS make -f {makefile} {settings}", status=status).err


@pytest.mark.slow
def test_the_live_model_stays_unless_the_new_one_passes():
    for seed, name in enumerate(["first", "second", "latest"]):
        write(f"{name}.csv", seed)
    write("mislabelled.csv", 3, flipped=1)
    write("drifted.csv", 4, scale=1000)
    write("noisier.csv", 5, flipped=0.25)
    live = Path("build/live.model")
    month("first.csv", "latest.csv")
    before = live.read_bytes()
    for train, latest, kind in [
        ("mislabelled.csv", "latest.csv", "worse"),
        ("second.csv", "drifted.csv", "drift"),
        ("second.csv", "noisier.csv", "promise"),
    ]:
        assert re.search(f"the gate failed on .*{kind}", month(train, latest, status=2))
        assert live.read_bytes() == before
    month("second.csv", "latest.csv")
    assert before != live.read_bytes() == Path("build/candidate.model").read_bytes()
    assert sh_json(f"reductions inspect {live} --json")["rows"] == 1500
