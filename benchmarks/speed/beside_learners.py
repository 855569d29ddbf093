"""Training and prediction, beside the learners' own work."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.speed import data
from benchmarks.speed.bench import SHAPES, Bench, Finding, ratio
from benchmarks.speed.running import Command, Failed, command, module
from reductions_cli.learners.builtin.trees import SETTINGS

_PEERS = "benchmarks.speed.peers"
_TREES = {
    "num_iterations": 50,
    "extra_trees": "false",
    "feature_fraction": 0.5,
    "min_data_in_leaf": 10,
}
_TREE_WORDS = [f"{name}={value}" for name, value in _TREES.items()]
LIGHTGBM = "--learner", "lightgbm", "--learner-args", " ".join(_TREE_WORDS)
_LIBLINEAR = "--learner", "liblinear"


def _train_ecoc(bench: Bench, jobs: int, *learner: str) -> Command:
    options = "--stack", "ecoc", *learner, "-j", jobs, "-o", "ecoc.model"
    return command("reductions", "train", bench.letter(), *options, one_core=False)


def liblinear(bench: Bench) -> Iterator[Finding]:
    """Wall time of `train --stack ecoc --learner liblinear -j 2`, over that of
    `xargs -P 2 liblinear-train` with the same flags on the files that `split` wrote."""
    letter, folder = bench.letter(), bench.folder / "parts"
    split = "split", letter, "--stack", "ecoc", *_LIBLINEAR, "--test", letter, "-o", folder
    bench.once(command("reductions", *split))
    files = sorted(folder.glob("*.train.libsvm"))
    listed = bench.folder / "parts.txt"
    listed.write_text("".join(f"{path}\0{path}.model\0" for path in files))
    each = "liblinear-train", "-q", "-s", 0, "-B", 1
    xargs = command("xargs", "-0", "-a", listed, "-P", 2, "-n", 2, *each, one_core=False)
    ours = _train_ecoc(bench, 2, *_LIBLINEAR)
    used, peer = bench.in_turn(ours, xargs)
    yield ratio(f"letter, {len(files)} subproblems", used.wall, peer.wall, 1.4, ours)


def sklearn(bench: Bench) -> Iterator[Finding]:
    """Wall time of `train --stack ecoc --learner lightgbm -j 2` with 50 trees, over that of a
    script that reads a libsvm file and fits scikit-learn's `OutputCodeClassifier` in two threads,
    with as many code rows and the same LightGBM settings."""
    ours = _train_ecoc(bench, 2, *LIGHTGBM)
    libsvm, about = _letter_as_libsvm(bench), bench.folder / "ecoc.json"
    model = bench.model("letter", bench.letter(), "--stack", "ecoc", *LIGHTGBM)
    bench.once(replace(command("reductions", "inspect", "--json", model), output=about))
    code_rows = json.loads(about.read_text())["subproblems"]
    settings = json.dumps(SETTINGS | _TREES)
    theirs = module(_PEERS, "output_codes", libsvm, code_rows, 2, settings, one_core=False)
    used, peer = bench.in_turn(ours, theirs)
    if peer.said.split()[-1] != str(code_rows):
        raise Failed(f"scikit-learn did not fit {code_rows} classifiers")
    yield ratio(f"letter, {code_rows} subproblems", used.wall, peer.wall, 0.8, ours)


def sklearn_preset(bench: Bench) -> Iterator[Finding]:
    """Wall time of `train --stack oaa --learner sklearn:LogisticRegression -j 2`, over that of a
    script that reads a libsvm file, standardises it and fits `OneVsRestClassifier`."""
    options = "--stack", "oaa", "--learner", "sklearn:LogisticRegression", "-j", 2
    ours = command("reductions", "train", bench.letter(), *options, "-o", "m", one_core=False)
    theirs = module(_PEERS, "one_vs_rest", _letter_as_libsvm(bench), one_core=False)
    used, peer = bench.in_turn(ours, theirs)
    yield ratio(f"letter, {peer.said.split()[-1]} subproblems", used.wall, peer.wall, 2, ours)


def _letter_as_libsvm(bench: Bench) -> Path:
    path = bench.folder / "letter.libsvm"
    bench.once(command("reductions", "convert", bench.letter(), "--to", "libsvm", "-o", path))
    return path


def jobs(bench: Bench) -> Iterator[Finding]:
    """Wall time of `train --stack ecoc -j 2`, over that of `-j 1`."""
    for learner in (LIGHTGBM, _LIBLINEAR):
        two, one = (_train_ecoc(bench, count, *learner) for count in (2, 1))
        on_two, on_one = bench.in_turn(two, one)
        yield ratio(f"letter, {learner[1]}", on_two.wall, on_one.wall, 0.6, two)


def model_of(bench: Bench, spell: data.Spell, rows: int, learner: str) -> Path:
    """One classifier, trained on a fiftieth of `rows`."""
    options = LIGHTGBM if learner == "lightgbm" else ()
    examples = bench.file(spell, bench.rows(rows // 50))
    return bench.model(f"{spell.__name__}-{learner}", examples, *options)


def predictor(model: Path, path: Path) -> Command:
    return command("predict", "-j", 1, model, path)


def predict(bench: Bench) -> Iterator[Finding]:
    """CPU time of `predict` with one classifier, over that of a script that only reads the
    features, with our reader, and calls the learner. `lightgbm` has 50 trees, and
    `default` is plain `train`."""
    for shape, learner in (("dense", "lightgbm"), ("dense", "default"), ("sparse", "lightgbm")):
        spell, rows = SHAPES[shape]
        model, path = model_of(bench, spell, rows, learner), bench.file(spell, bench.rows(rows))
        ours, theirs = predictor(model, path), module(_PEERS, "read_and_answer", model, path)
        runs = [bench.in_turn(ours, theirs, repeats=1) for _ in range(min(2, bench.repeats))]
        least = min(used.cpu for used, _ in runs)
        peers = min(sum(map(float, peer.said.split()[-2:])) for _, peer in runs)
        yield ratio(f"{bench.rows(rows):,} {shape} lines, {learner}", least, peers, 1.2, ours)
