"""The `decode` verb turns the learner's output in a folder from `split` into predictions."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from reductions_cli.decisions.base import DecisionRule, Predictions
from reductions_cli.errors import DataError, UsageError, count, listing, printable
from reductions_cli.learners.external.output import BadPredictions, read_predictions
from reductions_cli.limits import Limits
from reductions_cli.model.trained import about_leaf
from reductions_cli.tasks.registry import task_of
from reductions_cli.user_stages.catalog import StageFinder
from reductions_cli.workflows.split import SUFFIXES
from reductions_cli.workflows.split_folder import TEST, read_examples, read_plan


def decode_folder(
    folder: Path, output: str | None, limits: Limits, finder: StageFinder
) -> tuple[DecisionRule, Predictions]:
    """Decode a folder's .answers files. `output` overrides the plan's kind of prediction."""
    plan = read_plan(folder, limits)
    stack = finder.with_code(plan.stack)
    spec = replace(plan.spec, output=output or plan.spec.output)
    if stack.needs_probabilities and spec.output != "probability":
        raise UsageError(f"`{stack.words()}` needs probabilities. Split again, with `probe` added.")
    paths = {leaf: folder / f"{stem}.answers" for leaf, stem in plan.files()}
    _check_answered(folder, list(paths.values()))
    examples = read_examples(folder, stack)
    answers = np.empty((stack.leaves, len(examples)))
    for leaf in plan.constants.keys() & range(stack.leaves):
        answers[leaf] = plan.constants[leaf]
    for leaf, path in paths.items():
        try:
            answers[leaf] = read_predictions(path.read_bytes(), spec, len(examples))
        except BadPredictions as fault:
            raise DataError(
                f"{printable(str(path))}: on {about_leaf(stack, leaf)}, the learner {fault}."
                " Make the file again, or say what it holds with --output."
            ) from fault
    rule = task_of(stack).rule().with_top_labels(None)
    return rule, rule.apply(examples, answers)


def _check_answered(folder: Path, paths: list[Path]) -> None:
    where = printable(str(folder))
    if missing := [path.name for path in paths if not path.exists()]:
        raise DataError(
            f"{where}: {len(missing):,} of {count(len(paths), '.answers file')} missing: "
            f"{listing(missing, 50)}. Train those subproblems, and have each predict the test "
            "file."
        )
    # Inputs that the user has cleared away cannot have changed.
    written: dict[str, int] = {}
    for suffix in SUFFIXES:
        for path in folder.glob(f"*.{suffix}"):
            stem = path.name.partition(".")[0]
            written[stem] = max(written.get(stem, 0), path.stat().st_mtime_ns)
    stale = [
        path.name
        for path in paths
        if path.stat().st_mtime_ns < max(written.get(path.stem, 0), written.get(TEST, 0))
    ]
    if stale:
        raise DataError(
            f"{where}: some .answers files are older than the files that they come from: "
            f"{listing(stale, 50)}. Make them again, or if they are right, touch them."
        )
