"""Write scikit-learn's digits as image files, with two tables of their paths."""

import csv
import sys
from pathlib import Path

from sklearn.datasets import load_digits

folder = Path(sys.argv[1])
count = int(sys.argv[2])
digits = load_digits()
(folder / "images").mkdir(parents=True, exist_ok=True)
rows = []
for number, image in enumerate(digits.images[:count]):
    path = folder / "images" / f"{number}.pgm"
    path.write_bytes(b"P5 8 8 16\n" + image.astype("uint8").tobytes())
    rows.append((path, digits.target[number]))
for name, part in (("train", rows[: count * 3 // 4]), ("test", rows[count * 3 // 4 :])):
    with open(folder / f"{name}.csv", "w", newline="") as file:
        csv.writer(file).writerows([("path", "digit"), *part])
