"""This is the folder that `split` writes and `decode` reads, as formats/split.md specifies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from reductions_cli.data.examples import Examples
from reductions_cli.data.matrix import Matrix
from reductions_cli.datasets.label_codecs.registry import CODECS
from reductions_cli.errors import DataError, printable
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.formats.stack_state import read_stack, stack_state
from reductions_cli.learners.external.spec import Spec
from reductions_cli.limits import Limits
from reductions_cli.reductions.stack import Stack
from reductions_cli.text.safe_yaml import dump_yaml, load_yaml

VERSION = 1
_KIND = "reductions-split"
PLAN = "split.yaml"
NAMES = "subproblems.txt"
EXAMPLES = "examples.txt"
TEST = "test"


@dataclass(frozen=True)
class SplitPlan:
    """This is what `decode` must know of a split."""

    stack: Stack
    constants: dict[int, float]
    featurizer: Featurizer | None
    spec: Spec  # only how examples and predictions are formatted: it has no commands

    def files(self) -> Iterator[tuple[int, str]]:
        """Yield each leaf that needs a learner, and the start of its files' names."""
        leaves = (leaf for leaf in range(self.stack.leaves) if leaf not in self.constants)
        return ((leaf, file_stem(self.stack, leaf)) for leaf in leaves)

    def text(self) -> bytes:
        """Return the contents of its file."""
        spec = self.spec
        answers = {
            "labels": list(spec.labels),
            "output": spec.output,
            "pattern": spec.answer_pattern,
        }
        return dump_yaml(
            {
                "format": _KIND,
                "version": VERSION,
                "examples": spec.format,
                "answers": answers,
                "stack": stack_state(self.stack, self.featurizer),
                "constants": self.constants,
            }
        )


def file_stem(stack: Stack, leaf: int) -> str:
    """Return the start of the names of a subproblem's files."""
    return stack.tag(leaf).replace("/", "-")


def read_plan(folder: Path, limits: Limits) -> SplitPlan:
    """Return the plan in a folder, or raise DataError."""
    name = printable(str(folder / PLAN))
    if not (folder / PLAN).is_file():
        raise DataError(f"{name} is missing. Give a folder that `reductions split` finished.")
    try:
        plan = load_yaml((folder / PLAN).read_bytes())
        if plan["format"] == _KIND and plan["version"] > VERSION:
            raise DataError(f"{name}: it was written by a newer program. Upgrade reductions.")
        answers = plan["answers"]
        no, yes = map(str, answers["labels"])
        re.compile(pattern := str(answers["pattern"]))
        spec = Spec(
            "", plan["examples"], answers["output"], (), (), (no, yes), answer_pattern=pattern
        )
        constants = {int(leaf): float(answer) for leaf, answer in plan["constants"].items()}
        stack, featurizer = read_stack(plan["stack"], limits.subproblems)
        return SplitPlan(stack, constants, featurizer, spec)
    except (yaml.YAMLError, re.error, LookupError, TypeError, ValueError, AttributeError) as error:
        cause = printable(" ".join(str(error).split())[:200])
        raise DataError(f"{name}: it is damaged ({cause}). Split again.") from error


def examples_text(examples: Examples) -> bytes:
    """Format what decoding needs of each test example: its key, allowed classes and tag."""
    allowed = [b"-"] * len(examples)
    if examples.allowed is not None:
        allowed = [row.tobytes() for row in examples.allowed.astype(np.uint8) + ord("0")]
    rows = zip(examples.keys.tolist(), allowed, examples.tags, strict=True)
    return b"".join(b"%x %s %s\n" % row for row in rows)


def read_examples(folder: Path, stack: Stack) -> Examples:
    """Return the test examples as `examples_text` stored them."""
    try:
        rows = [line.split(b" ") for line in (folder / EXAMPLES).read_bytes().split(b"\n")[:-1]]
        keys = np.array([int(key, 16) for key, _, _ in rows], np.uint64)
        allowed = None
        if CODECS[stack.problem].restricts_choices:
            digits = np.frombuffer(b"".join(row[1] for row in rows), np.uint8)
            allowed = digits.reshape(len(rows), len(stack.classes)) == ord("1")
    except (ValueError, OverflowError) as error:
        raise DataError(
            f"{printable(str(folder / EXAMPLES))}: it is damaged. Split again."
        ) from error
    return Examples(Matrix.empty(len(rows)), keys, allowed=allowed, tags=[row[2] for row in rows])
