"""The example service, started as its page says and called over HTTP."""

import json
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request

import pandas as pd
import pytest
from shell import ROOT, SAMPLES

import reductions_cli


def test_the_service_answers_as_the_model_does_and_names_a_bad_cell():
    model = reductions_cli.train(
        SAMPLES / "bank.csv", label="subscribed", task="probability", ignore="interest", output="m"
    )
    row = pd.read_csv(SAMPLES / "bank-new.csv").to_dict("records")[0]
    flask = [
        sys.executable,
        "-m",
        "flask",
        "--app",
        ROOT / "examples/service/app.py",
        "run",
        "-p",
        "0",
    ]
    environment = os.environ | {"MODEL": "m"}
    with subprocess.Popen(flask, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                filter(None, map(re.compile(r"http://127\.0\.0\.1:\d+").search, server.stderr))
            )[0]

            def post(body):
                request = urllib.request.Request(
                    f"{address}/predict",
                    json.dumps(body).encode(),
                    {"Content-Type": "application/json"},
                )
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                return json.load(direct.open(request, timeout=60))

            with pytest.raises(urllib.error.HTTPError) as refusal:
                post(row | {"age": "old"})
            assert refusal.value.code == 422 and '"age"' in json.load(refusal.value)["error"]
            assert post(row) == {"prediction": model.predict_one(row)}
        finally:
            server.terminate()
