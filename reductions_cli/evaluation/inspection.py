"""What a data file, a reduced stream or a model holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reductions_cli.data.classes import as_text
from reductions_cli.errors import BadLine
from reductions_cli.io.batch import Examples, LabelOptions
from reductions_cli.io.examples import open_examples
from reductions_cli.io.label_statistics import NoLabels
from reductions_cli.io.model import UNION, Model
from reductions_cli.io.source import Source
from reductions_cli.io.stream import StreamExamples
from reductions_cli.io.vw.fast_features import read_matrix
from reductions_cli.io.vw.features import Vocabulary
from reductions_cli.io.vw.lines import split_block
from reductions_cli.log import Progress
from reductions_cli.problems import Problem
from reductions_cli.reductions.stack import Stack

Report = dict[str, Any]


def _about_stack(stack: Stack) -> Report:
    return {
        "problem": str(stack.problem),
        "classes": list(stack.classes),
        "stack": stack.words(),
        "subproblems": stack.leaves,
    }


def inspect_model(model: Model) -> Report:
    return {
        "kind": "model",
        **_about_stack(model.stack),
        "constant_subproblems": len(model.constants),
        "one_classifier": UNION in model.classifiers,
        "learner": f"{model.learner.name} {model.learner.options}".strip(),
        "examples": model.examples,
        "features": len(model.space.names),
        "scaled": model.space.scaling is not None,
    }


def inspect_text(source: Source, reading: LabelOptions, progress: Progress) -> Report:
    progress.begin("reading")
    try:
        examples = open_examples(source, reading)
    except NoLabels:
        return _inspect_unlabelled(source)
    if isinstance(examples, StreamExamples):
        return _inspect_stream(examples, progress)
    return _inspect_data(examples, progress)


class _Features:
    def __init__(self, source: Source) -> None:
        self._source, self._vocabulary = source, Vocabulary()
        self.rows = self._entries = 0

    def add(self, texts: Sequence[bytes], name: str, numbers: Sequence[int]) -> None:
        def reject(index: int, fault: BadLine) -> None:
            self._source.reject(name, numbers[index], fault)

        self._entries += len(read_matrix(texts, self._vocabulary, reject).values)
        self.rows += len(texts)

    def report(self) -> Report:
        namespaces = {name.partition(b"|")[0] for name in self._vocabulary.numbers}
        return {
            "features": len(self._vocabulary),
            "features_per_example": self._entries / max(self.rows, 1),
            "namespaces": [as_text(name) or "(default)" for name in sorted(namespaces)],
        }


def _inspect_unlabelled(source: Source) -> Report:
    features = _Features(source)
    for block in source.blocks(last=True):
        lines = split_block(block, source)
        features.add(lines.features, lines.name, lines.numbers)
    source.report_skipped()
    return {"kind": "data", "problem": "unlabelled", "examples": features.rows, **features.report()}


def _inspect_data(examples: Examples, progress: Progress) -> Report:
    stack, features = examples.stack, _Features(examples.source)
    counts, costs = np.zeros(len(stack.classes), int), np.zeros(len(stack.classes))
    total, heaviest, weightless = 0.0, 0.0, 0
    for batch in examples.batches(last=True):
        labels = batch.labels
        features.add(batch.features, batch.name, batch.line_numbers)
        progress.advance(len(batch.features))
        total += float(labels.weight.sum())
        heaviest = float(labels.weight.max(initial=heaviest))
        weightless += len(batch.features) - len(labels)
        if stack.problem is Problem.COST:
            counts += (~np.isnan(labels.target)).sum(axis=0)
            costs += np.nansum(labels.target, axis=0)
        elif stack.problem is Problem.BANDIT:
            actions = labels.target[:, 0].astype(np.int64)
            counts += np.bincount(actions, minlength=len(counts))
            costs += np.bincount(actions, labels.target[:, 1], len(counts))
        elif stack.classes:
            counts += np.bincount(labels.target, minlength=len(counts))
    report: Report = {"kind": "data", "problem": str(stack.problem), "examples": features.rows}
    report["classes"] = list(stack.classes)
    if (heaviest, total) != (1, features.rows):
        report |= {"mean_weight": total / features.rows, "largest_weight": heaviest}
        report["examples_of_weight_0"] = weightless
    report |= features.report()
    has_costs = stack.problem in (Problem.COST, Problem.BANDIT)
    report["by_class"] = [
        {"class": name, "examples": int(count)}
        | ({"mean_cost": float(cost / max(count, 1))} if has_costs else {})
        for name, count, cost in zip(stack.classes, counts, costs, strict=True)
    ]
    return report


def _inspect_stream(examples: StreamExamples, progress: Progress) -> Report:
    stack = examples.stack
    counts, yeses, weights = np.zeros((3, stack.leaves))
    for batch in examples.batches(last=True):
        labels = batch.labels
        counts += np.bincount(labels.node, minlength=stack.leaves)
        yeses += np.bincount(labels.node, labels.target, stack.leaves)
        weights += np.bincount(labels.node, labels.weight, stack.leaves)
        progress.advance(len(labels))
    return {
        "kind": "stream",
        **_about_stack(stack),
        "constant_subproblems": int(((yeses == 0) | (yeses == counts)).sum()),
        "examples": int(counts.sum()),
        "whole": examples.ended,
        "by_subproblem": [
            {
                "tag": stack.tag(leaf),
                "about": stack.describe(leaf),
                "examples": int(counts[leaf]),
                "yes": int(yeses[leaf]),
                "weight": float(weights[leaf]),
            }
            for leaf in range(stack.leaves)
        ],
    }
