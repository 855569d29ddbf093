"""A learner that copies what it is given, so that tests can see it."""

import csv
import json
import sys
from pathlib import Path

from toy import write_learner

# It learns which words go with yes. Each call's input is kept in the folder seen/.
_PROGRAM = """
import csv, json, os, sys, tempfile
action, form, model = sys.argv[1:]
os.makedirs("seen", exist_ok=True)
copy = open(tempfile.mkstemp(prefix=action, dir="seen")[0], "w", newline="")

def lines():
    for line in open(0, newline=""):
        copy.write(line)
        copy.flush()
        yield line

def rows():
    if form == "csv":
        for row in csv.DictReader(lines()):
            yield float(row.pop("label")), float(row.pop("weight")), " ".join(row.values())
    elif form == "jsonl":
        for row in map(json.loads, lines()):
            yield row["label"], row["weight"], " ".join(map(str, row["features"].values()))
    else:
        for line in lines():
            head, _, text = line.partition("|")
            label, weight = [*head.split(), 1][:2]
            yield float(label), float(weight), text

if action == "train":
    sums = {}
    for label, weight, text in rows():
        for word in text.split():
            yes, total = sums.get(word, (0, 0))
            sums[word] = yes + weight * label, total + weight
    json.dump(sums, open(model, "w"))
else:
    sums = json.load(open(model))
    for _, _, text in rows():
        known = [sums[word] for word in text.split() if word in sums]
        print(sum(yes for yes, _ in known) / (sum(total for _, total in known) or 1), flush=True)
"""


def write_copying_learner(form="csv", path="copying.yaml", **keys):
    Path("copying.py").write_text(_PROGRAM)
    start = [sys.executable, "-IS", "{here}/copying.py"]
    spec = {
        "name": "copying",
        "format": form,
        "features": "raw",
        "labels": [0, 1],
        "weights": "inline",
        "output": "probability",
        "train": [*start, "train", form, "{model}"],
        "predict": [*start, "predict", form, "{model}"],
    }
    write_learner(path, **spec | keys)


def seen(action, form="csv"):
    """The features in the longest input that the learner had for an action. Then it forgets."""
    paths = list(Path("seen").glob(f"{action}*"))
    with max(paths, key=lambda path: path.stat().st_size).open(newline="") as file:
        if form == "csv":
            rows = list(csv.DictReader(file))
            found = [{k: v for k, v in row.items() if k not in ("label", "weight")} for row in rows]
        elif form == "jsonl":
            found = [json.loads(line)["features"] for line in file]
        else:
            found = [line.rstrip("\n").partition("|")[2] for line in file]
    for path in paths:
        path.unlink()
    return found
