"""`python -m benchmarks.boosting`: boosted stumps, beside scikit-learn's AdaBoostClassifier."""

import gzip
from pathlib import Path

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.tree import DecisionTreeClassifier

import reductions_cli
from benchmarks.publishing import markdown_table, publish_table

_DATA = Path(__file__).parents[1] / "sample_data"
_STACKS = {"spam": "boost", "dna": "oaa | boost", "vehicle": "oaa | boost"}
_ROUNDS = 100


def _read(path: Path) -> tuple[list[dict[str, float]], list[str]]:
    rows, labels = [], []
    for line in gzip.decompress(path.read_bytes()).decode().splitlines():
        label, _, features = line.partition("|")
        pairs = (word.partition(":") for word in features.split()[1:])
        rows.append({name: float(value or 1) for name, _, value in pairs})
        labels.append(label.split()[0])
    return rows, labels


def _peer_error(train: Path, test: Path) -> float:
    (rows, labels), (later, truth) = _read(train), _read(test)
    columns = DictVectorizer(sparse=False).fit(rows)
    peer = AdaBoostClassifier(n_estimators=_ROUNDS, random_state=0)
    answers = peer.fit(columns.transform(rows), labels).predict(columns.transform(later))
    return float(np.mean(answers != np.array(truth)))


def main() -> None:
    """Print the test errors, and write them into docs/results.md."""
    rows = [["set", "stack", "error", "scikit-learn's", "ratio"], ["---"] * 5]
    for name, stack in _STACKS.items():
        train, test = (_DATA / f"{name}.{part}.vw.gz" for part in ("train", "test"))
        stump, words = DecisionTreeClassifier(max_depth=1), f"{stack} --rounds {_ROUNDS}"
        ours = reductions_cli.train(train, stack=words, learner=stump).evaluate(test)["loss"]
        theirs = _peer_error(train, test)
        shown = stack.replace("|", "\\|")
        rows.append([name, f"`{shown}`", f"{ours:.4f}", f"{theirs:.4f}", f"{ours / theirs:.2f}"])
    table = markdown_table(rows)
    print(table, end="")
    publish_table(table, "bench-boosting")


if __name__ == "__main__":
    main()
