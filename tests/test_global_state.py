"""Calling the library leaves the caller's process as it was."""

import subprocess
import sys

import pytest

CALLER = """
import csv, decimal, gc, locale, logging, os, random, signal, sys, warnings
import numpy as np, pandas as pd, pyarrow, lightgbm, sklearn.linear_model, scipy.stats, skops.io
import reductions_cli

def state():
    loggers = logging.root.manager.loggerDict.items()
    return {
        "csv": csv.field_size_limit(),
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "paths": (sys.path[:], sys.meta_path[:], sys.getrecursionlimit()),
        "collector": (gc.isenabled(), gc.get_threshold()),
        "signals": [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)],
        "levels": {name: each.level for name, each in loggers if getattr(each, "level", 0)},
        "handlers": logging.root.handlers[:],
        "warnings": warnings.filters[:],
        "random": (random.getstate(), np.random.get_state()[1].tolist()),
        "numpy": (np.geterr(), np.get_printoptions()),
        "threads": (pyarrow.cpu_count(), pyarrow.io_thread_count()),
        "text": (locale.setlocale(locale.LC_ALL), decimal.getcontext().prec),
    }

x = np.random.default_rng(0).normal(size=200)
rows = pd.DataFrame({"x": x, "day": "2024-01-31", "note": "a few words", "y": x > 0})
rows.to_csv("rows.csv", index=False)
before = state()
for data, learner in [("rows.csv", None), (rows, sklearn.linear_model.LogisticRegression())]:
    reductions_cli.train(data, label="y", **{"learner": learner} if learner else {}).save("m")
    model = reductions_cli.load("m")
    model.predict(data), model.evaluate(data), model.reasons(rows[:2], 1)
print([name for name, value in state().items() if value != before[name]])
"""


@pytest.mark.slow
def test_training_and_predicting_change_no_global_state():
    done = subprocess.run([sys.executable, "-c", CALLER], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
