"""This binary classifier of texts reads JSON lines with a feature `text` on standard input.

It is logistic regression on the sentence embeddings of a pretrained transformer.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
TRANSFORMER = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
PENALTY = 0.02
NEWTON_STEPS = 10


class Transformer:
    """This embeds one text at a time."""

    def __init__(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # which is read on import
        import onnxruntime
        import tokenizers
        from huggingface_hub import hf_hub_download

        network = hf_hub_download(TRANSFORMER, "onnx/model.onnx", revision=REVISION)
        vocabulary = hf_hub_download(TRANSFORMER, "tokenizer.json", revision=REVISION)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(network, options)
        loaded: Any = tokenizers.Tokenizer.from_file(vocabulary)
        self.tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded

    def embed(self, text: str) -> Floats:
        """Return the text's embedding, of length 1, and then a 1 for the intercept."""
        encoded = self.tokenizer.encode(text)
        ids = np.array([encoded.ids[: sum(encoded.attention_mask)]], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        mean = self.session.run(None, feed)[0][0].mean(axis=0)
        return np.append(mean / np.linalg.norm(mean), 1.0)


def sigmoid(margins: Floats) -> Floats:
    """Return the probabilities that have these log-odds."""
    return 0.5 + 0.5 * np.tanh(margins / 2)


def train() -> None:
    """Print the coefficients, which are the model."""
    transformer = Transformer()
    rows = [json.loads(line) for line in sys.stdin]
    vectors = np.array([transformer.embed(row["features"]["text"]) for row in rows])
    labels = np.array([row["label"] for row in rows])
    weights = np.array([row["weight"] for row in rows])
    coefficients = np.zeros(vectors.shape[1])
    for _ in range(NEWTON_STEPS):
        probabilities = sigmoid(vectors @ coefficients)
        gradient = vectors.T @ (weights * (probabilities - labels)) + PENALTY * coefficients
        hessian = (vectors.T * weights * probabilities * (1 - probabilities)) @ vectors
        coefficients -= np.linalg.solve(hessian + PENALTY * np.eye(len(hessian)), gradient)
    print(json.dumps(coefficients.tolist()))


def predict(model: str) -> None:
    """Print each text's probability as soon as its line arrives."""
    transformer = Transformer()
    coefficients = np.array(json.loads(Path(model).read_text()))
    for line in sys.stdin:
        vector = transformer.embed(json.loads(line)["features"]["text"])
        print(sigmoid(vector @ coefficients), flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "train":
        train()
    else:
        predict(sys.argv[2])
