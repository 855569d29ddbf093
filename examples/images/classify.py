"""This binary classifier of images reads CSV with a column `path` on standard input.

It is kernel ridge regression, whose model holds the training images.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
WIDTH = 6.0
PENALTY = 0.05


def pixels(path: str) -> Floats:
    """Return a PGM file's pixels, from 0 to 1."""
    _, _, body = Path(path).read_bytes().partition(b"\n")
    return np.frombuffer(body, np.uint8) / 16


def similarities(images: Floats, others: Floats) -> Floats:
    """Return the Gaussian kernel between two sets of images."""
    distances = (images**2).sum(1)[:, None] + (others**2).sum(1) - 2 * images @ others.T
    kernel: Floats = np.exp(-distances / WIDTH)
    return kernel


def train(model: str) -> None:
    """Fit the labels, and save the images with their coefficients."""
    rows = list(csv.DictReader(sys.stdin))
    images = np.array([pixels(row["path"]) for row in rows])
    labels = np.array([float(row["label"]) for row in rows])
    kernel = similarities(images, images) + PENALTY * np.eye(len(rows))
    with open(model, "wb") as file:
        np.savez_compressed(file, images=images, coefficients=np.linalg.solve(kernel, labels - 0.5))


def predict(model: str) -> None:
    """Print each image's probability as soon as its row arrives."""
    saved = dict(np.load(model))
    for row in csv.DictReader(sys.stdin):
        score = similarities(pixels(row["path"])[None], saved["images"]) @ saved["coefficients"]
        print(np.clip(0.5 + score[0], 0, 1), flush=True)


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](sys.argv[2])
