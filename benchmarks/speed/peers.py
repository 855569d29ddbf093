"""peers.py NAME ARGUMENT...: the programs that our commands are timed against."""

import json
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reductions_cli.data.matrix import Matrix
    from reductions_cli.data.vocabulary import Vocabulary


def _matrices(path: str, vocabulary: "Vocabulary") -> Iterator["Matrix"]:
    from reductions_cli.errors import BadLine
    from reductions_cli.formats.source import Source
    from reductions_cli.formats.vw.fast_features import read_matrix
    from reductions_cli.formats.vw.lines import split_block

    def reject(index: int, fault: BadLine) -> None:
        raise fault

    source = Source.of([path])
    for block in source.files.blocks(last=True):
        yield read_matrix(split_block(block, source.bad_lines).features, vocabulary, reject)


def read_and_answer(model_path: str, path: str) -> None:
    """Read the features and ask each classifier, and print the seconds that each of those took.

    No label is checked, and no answer decoded or written. Building the learner's table is not
    counted, as that is our work and not the learner's.
    """
    import threading
    from pathlib import Path

    from reductions_cli.system.startup import own_process

    own_process()

    from reductions_cli.data.vocabulary import Vocabulary
    from reductions_cli.formats.model_file import load_model
    from reductions_cli.learners.base import Call, FeatureTable
    from reductions_cli.learners.catalog import learner_of_model
    from reductions_cli.limits import Limits
    from reductions_cli.model.classifiers import unpack

    model = load_model(model_path, Limits())
    names, call = model.space.names, Call("the benchmark", threading.Event())
    started = time.process_time()
    learner = learner_of_model(model.learner, None)
    classifiers = [learner.load(unpack(each)) for each in model.classifiers.values()]
    answering, preparing = time.process_time() - started, 0.0
    for matrix in _matrices(path, Vocabulary(names, grows=False)):
        read = time.process_time()
        table = learner.prepare(FeatureTable.of(names, model.space.scale(matrix)), Path())
        prepared = time.process_time()
        for classifier in classifiers:
            learner.predict(table, classifier, call)
        preparing += prepared - read
        answering += time.process_time() - prepared
    print(time.process_time() - answering - preparing, answering, file=sys.stderr)


def output_codes(path: str, code_rows: str, jobs: str, settings: str) -> None:
    """Fit scikit-learn's output codes to a libsvm file, and print how many rows it fitted."""
    from joblib import parallel_config  # type: ignore[import-untyped]
    from lightgbm import LGBMClassifier
    from sklearn.datasets import load_svmlight_file
    from sklearn.multiclass import OutputCodeClassifier

    features, classes = load_svmlight_file(path)
    trees = LGBMClassifier(n_jobs=1).set_params(**json.loads(settings))
    size = (int(code_rows) + 0.5) / len(set(classes))
    codes = OutputCodeClassifier(trees, code_size=size, n_jobs=int(jobs), random_state=0)
    with parallel_config("threading"):  # its own choice, processes, is slower here
        codes.fit(features.toarray(), classes)
    print(len(codes.estimators_), file=sys.stderr)


def one_vs_rest(path: str) -> None:
    """Fit a logistic regression for each class of a libsvm file, and print how many."""
    from sklearn.datasets import load_svmlight_file
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import scale

    features, classes = load_svmlight_file(path)
    fitted = OneVsRestClassifier(LogisticRegression()).fit(scale(features.toarray()), classes)
    print(len(fitted.estimators_), file=sys.stderr)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
