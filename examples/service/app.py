"""A model behind HTTP: MODEL=churn.model flask --app examples/service/app.py run"""

import os

from flask import Flask, request

import reductions_cli

app = Flask(__name__)
model = reductions_cli.load(os.environ["MODEL"])  # once, and shared by the threads


@app.post("/predict")
def predict():
    row = request.get_json()
    if not isinstance(row, dict):
        return {"error": "send one JSON object, with a key for each column."}, 400
    return {"prediction": model.predict_one(row)}


@app.errorhandler(reductions_cli.ReductionsError)
def bad_row(error):
    return {"error": str(error)}, 422
