"""The `inspect` verb summarises a data file, a reduced stream or a model."""

from typing import Any

import numpy as np

from reductions_cli.data.classes import as_text
from reductions_cli.data.lists import Lists
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.label_codecs.registry import codec_of
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.label_statistics import NoLabels
from reductions_cli.datasets.labelled_input import LabelledInput
from reductions_cli.datasets.opening import open_for_training
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.datasets.stream_input import StreamExamples, looks_reduced
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.model_file import load_model, may_be_model
from reductions_cli.formats.source import Source
from reductions_cli.log import Progress
from reductions_cli.model.trained import UNION, TrainedModel
from reductions_cli.prediction.stored_rows import HOLDS_SUPPORT_VECTORS, holds_support_vectors
from reductions_cli.reductions.stack import Stack
from reductions_cli.reductions.user_stage import user_stages_of

Report = dict[str, Any]


def _about_stack(stack: Stack) -> Report:
    report: Report = {
        "problem": str(stack.problem),
        "classes": stack.spec.as_written(stack.classes),
        "stack": stack.words(),
        "subproblems": stack.leaves,
    }
    if own := user_stages_of(stack.stages):
        report["needs_stages"] = [stage.name for stage in own]
    return report


def _about_columns(featurizer: Featurizer | None) -> Report:
    if not featurizer:
        return {}
    schema = featurizer.schema
    types = dict(schema.columns.types)
    if schema.labels.rewards:
        types |= dict.fromkeys(schema.named("cost"), "reward")
    return {"columns": [{"column": name, "type": kind} for name, kind in types.items()]}


def inspect_model(model: TrainedModel) -> Report:
    """Return what a model does, and how it was made."""
    table_rows = model.featurizer.schema.profile.rows if model.featurizer else None
    report = {
        "kind": "model",
        **_about_stack(model.stack),
        **_about_columns(model.featurizer),
        "constant_subproblems": len(model.constants),
        "one_classifier": UNION in model.classifiers,
        "learner": f"{model.learner.name} {model.learner.options}".strip(),
        "learner_settings": model.learner.options,
        "seed": model.seed,
        "release": model.release,
        "rows": table_rows or model.examples,
        "examples": model.examples,
        "features": len(model.space.names),
        "scaled": model.space.scaling is not None,
    }
    if model.guarantee:
        report["promise"] = model.guarantee.sentence(bool(model.stack.classes))
    if holds_support_vectors(model):
        report["privacy"] = HOLDS_SUPPORT_VECTORS
    return report


def inspect_source(source: Source, options: LabelOptions, progress: Progress) -> Report:
    """Return the summary of whichever of those the source holds."""
    if len(source.files.paths) == 1 and may_be_model(source.files.paths[0]):
        return inspect_model(load_model(source.files.paths[0], source.limits))
    progress.begin("reading")
    given = (
        source if looks_reduced(source) else open_for_training(source, options, needs_label=False)
    )
    try:
        examples = open_examples(given, options)
    except NoLabels:
        dataset = open_for_training(given, options)
        return _inspect_unlabelled(dataset) | _about_columns(dataset.featurizer)
    if isinstance(examples, StreamExamples):
        return _inspect_stream(examples, progress)
    return _inspect_data(examples, progress) | _about_columns(examples.featurizer)


class _Features:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._vocabulary = Vocabulary()
        self.rows = 0
        self._entries = 0

    def add(self, batch: Batch) -> None:
        self._entries += len(batch.matrix(self._vocabulary, self._dataset.bad_lines).values)
        self.rows += len(batch)

    def report(self) -> Report:
        namespaces = {name.partition(b"|")[0] for name in self._vocabulary.numbers}
        return {
            "features": len(self._vocabulary),
            "features_per_example": self._entries / max(self.rows, 1),
            "namespaces": [as_text(name) or "(default)" for name in sorted(namespaces)],
        }


def _inspect_unlabelled(dataset: Dataset) -> Report:
    features = _Features(dataset)
    for batch in dataset.batches(last=True):
        features.add(batch)
    dataset.bad_lines.report()
    return {"kind": "data", "problem": "unlabelled", "examples": features.rows, **features.report()}


def _inspect_data(examples: LabelledInput, progress: Progress) -> Report:
    stack = examples.stack
    features = _Features(examples.dataset)
    codec = codec_of(stack.spec)
    totals = np.zeros((1, len(stack.classes)))
    total = 0.0
    heaviest = 0.0
    weightless = 0
    lists = 0
    for batch, labels in examples.batches(last=True):
        features.add(batch)
        progress.advance(len(batch))
        total += float(labels.weight.sum())
        heaviest = float(labels.weight.max(initial=heaviest))
        weightless += len(batch) - len(labels)
        lists += 0 if batch.members is None else len(Lists.of_members(batch.members))
        totals = totals + codec.class_totals(labels)
    report: Report = {"kind": "data", "problem": str(stack.problem), "examples": features.rows}
    if lists:
        report |= {"examples": lists, "rows": features.rows}
    report["classes"] = stack.spec.as_written(stack.classes)
    if (heaviest, total) != (1, features.rows):
        report |= {"mean_weight": total / features.rows, "largest_weight": heaviest}
        report["examples_of_weight_0"] = weightless
    report |= features.report()
    report["by_class"] = []
    for name, (count, *costs) in zip(report["classes"], totals.T.tolist(), strict=True):
        row = {"class": name, "examples": int(count)}
        if costs and stack.spec.has_rewards:
            row["mean_reward"] = 0 - costs[0] / max(count, 1)
        elif costs:
            row["mean_cost"] = costs[0] / max(count, 1)
        report["by_class"].append(row)
    return report


def _inspect_stream(examples: StreamExamples, progress: Progress) -> Report:
    stack = examples.stack
    counts, yeses, weights = np.zeros((3, stack.leaves))
    for _, labels in examples.batches(last=True):
        counts += np.bincount(labels.node, minlength=stack.leaves)
        yeses += np.bincount(labels.node, labels.target, stack.leaves)
        weights += np.bincount(labels.node, labels.weight, stack.leaves)
        progress.advance(len(labels))
    return {
        "kind": "stream",
        **_about_stack(stack),
        **_about_columns(examples.featurizer),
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
