"""The `split` verb writes each subproblem to a file, for the user's own scheduler."""

import filecmp
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from reductions_cli.data.examples import Examples
from reductions_cli.data.raw_rows import RawTable
from reductions_cli.data.scaling import FeatureSpace
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.base import Input
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.datasets.stack_words import parse_stack
from reductions_cli.datasets.training_input import open_training
from reductions_cli.errors import DataError, UsageError, printable
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.learners.base import ALL_VERIFIED, FeatureTable
from reductions_cli.learners.catalog import find_learner
from reductions_cli.learners.external.example_files import FormattedTable
from reductions_cli.learners.external.formats import FORMATS
from reductions_cli.learners.external.learner import ExternalLearner
from reductions_cli.learners.external.spec import Spec
from reductions_cli.log import Progress
from reductions_cli.reductions.stack import Stack
from reductions_cli.system.files import scratch_folder
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.plan import plan_subproblems
from reductions_cli.training.subproblems import as_subproblem, constant_prediction
from reductions_cli.training.trainer import Training
from reductions_cli.workflows.split_folder import (
    EXAMPLES,
    NAMES,
    PLAN,
    TEST,
    SplitPlan,
    examples_text,
    file_stem,
)

SUFFIXES = ("weights", *(kind.suffix for kind in FORMATS.values()))


def split(
    dataset: Input,
    test: Input,
    options: LabelOptions,
    stack_words: str | None,
    learner: ExternalLearner,
    folder: Path,
    seed: int,
    progress: Progress,
) -> SplitPlan:
    """Write a training file for each subproblem, one test file, and the plan for `decode`."""
    requests, options = parse_stack(stack_words, options, seed)
    if folder.is_dir() and any(folder.iterdir()) and not (folder / NAMES).exists():
        raise UsageError(
            f"{printable(str(folder))} holds files that `split` did not write, and some might be "
            "replaced. Give a new or empty folder."
        )
    # The learner runs elsewhere, so it can be neither asked nor tested.
    learner.abilities = replace(learner.abilities, interactive=False, verified=ALL_VERIFIED)
    subproblems = plan_subproblems(
        open_training(dataset, options, requests),
        requests,
        learner,
        Training(seed, progress=progress),
    )
    spec = learner.for_problem(subproblems.stack.makes).spec
    stack = subproblems.stack
    if adaptive := [stage.words() for stage in stack.every_stage if stage.adaptive]:
        raise UsageError(
            f"`{adaptive[0]}` plans its subproblems from the learner's predictions, so they "
            "cannot be written beforehand. Use `reductions train`."
        )
    if task_of(stack).rule().needs_lists:
        raise UsageError(
            f"`{stack.stages[0].words()}` predicts a whole list at once, and `decode` takes each "
            "row by itself. Use `reductions train`."
        )
    subproblems.fit_stages()
    space, table, positions = subproblems.data.arrange(subproblems.kept(), learner.abilities, seed)
    if not space.has_features:
        raise DataError("the examples have no features, so there is nothing to train on.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Beside the folder, so that a failure changes nothing in it and a success only renames.
    with scratch_folder(beside=folder) as new, scratch_folder() as scratch:
        featurizer = subproblems.data.featurizer
        _write_test(test, stack, featurizer, space, spec, new, scratch)
        formatted = FormattedTable(spec, table, scratch)
        constants = {}
        progress.begin("writing", stack.leaves)
        for leaf, labels in subproblems.leaves(range(stack.leaves)):
            progress.advance()
            if (constant := constant_prediction(labels, has_features=True)) is not None:
                constants[leaf] = constant
                continue
            subproblem = as_subproblem(labels, positions, seed)
            stem = file_stem(stack, leaf)
            train = new / f"{stem}.train.{formatted.format.suffix}"
            formatted.write_training(subproblem, train, new / f"{stem}.weights")
        plan = SplitPlan(stack, constants, featurizer, spec)
        (new / NAMES).write_text("".join(f"{stem}\n" for _, stem in plan.files()))
        _move_in(new, folder)
        (new / PLAN).write_bytes(plan.text())
        os.replace(new / PLAN, folder / PLAN)
    return plan


def _write_test(
    test: Input,
    stack: Stack,
    featurizer: Featurizer | None,
    space: FeatureSpace,
    spec: Spec,
    folder: Path,
    scratch: Path,
) -> None:
    heights = []
    vocabulary = Vocabulary(space.names, grows=False, ordered=space.ordered)
    rule = task_of(stack).rule()
    reader = ExampleReader(
        test, rule, featurizer, vocabulary, labelled=False, raw_columns=space.raw_columns
    )

    def parts() -> Iterator[Examples]:
        with open(folder / EXAMPLES, "wb") as file:
            for examples in reader.read(16_384):
                file.write(examples_text(examples))
                heights.append(len(examples))
                yield examples

    table = FeatureTable(space.names, 0, lambda: (space.scale(part.matrix) for part in parts()))
    if space.raw_columns is not None:
        raw = RawTable(space.raw_columns, lambda: filter(None, (part.raw for part in parts())))
        table = replace(table, raw=raw)
    formatted = FormattedTable(spec, table, scratch)
    formatted.height = sum(heights)  # known only now, as the test file may be a pipe
    if not formatted.height:
        raise DataError(f"{test.name}: there are no examples to predict. Check the file.")
    formatted.write_test(folder / formatted.test_name)


def _move_in(new: Path, folder: Path) -> None:
    """Move the new files into `folder`. An unchanged file keeps its date, for the sake of make."""
    folder.mkdir(exist_ok=True)
    (folder / PLAN).unlink(missing_ok=True)  # the folder is not whole again until it is back
    patterns = "[0-9]*.train.*", "[0-9]*.weights", f"{TEST}.*"
    for old in [path for pattern in patterns for path in folder.glob(pattern)]:
        if old.suffix[1:] in SUFFIXES and not (new / old.name).exists():
            old.unlink()
    for path in sorted(new.iterdir(), key=lambda path: path.name != NAMES):
        old = folder / path.name
        if not old.exists() or not filecmp.cmp(path, old, shallow=False):
            os.replace(path, old)


def learner_to_split_for(
    name: str | None, file_format: str | None, features: str | None
) -> ExternalLearner:
    """Return the learner whose format the files take: a real one, or one that only has a format."""
    if (name is None) == (file_format is None):
        raise UsageError("say how to write the files, with one of --learner and --format.")
    if file_format:
        spec = Spec(
            f"a {file_format} learner",
            file_format,
            "label",
            train=(),
            predict=(),
            weights="inline" if file_format in ("vw", "jsonl") else "none",
            features=features or "encoded",
            scale=True,
            shuffle=True,
        )
        return ExternalLearner(spec, Path(), preset=False)
    learner = find_learner(name or "", features=features)
    if not isinstance(learner, ExternalLearner):
        raise UsageError(f"{learner.record.name} reads no files. Choose another, or give --format.")
    if learner.spec.abilities:
        learner.query_abilities()
    return learner
