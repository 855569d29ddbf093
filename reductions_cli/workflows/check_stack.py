"""The verb `stages check` tests the consistency of the stack that some words or a file name."""

import os
from pathlib import Path

from reductions_cli.data.classes import parse_class_list
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.stack_words import parse_stack
from reductions_cli.errors import UsageError
from reductions_cli.limits import Limits
from reductions_cli.reductions.grammar import STAGES
from reductions_cli.user_stages.catalog import StageFinder
from reductions_cli.user_stages.consistency import Consistency, check_consistency


def check_stack(
    words: str, options: LabelOptions, finder: StageFinder, limits: Limits
) -> Consistency:
    """Return the stack's worst case. The words may be one file's name, even with spaces in it."""
    is_file = words not in STAGES and os.path.isfile(words)
    requests, options = parse_stack([Path(words)] if is_file else words, options, 0, finder)
    if not requests:
        raise UsageError("the stack is empty, so there is nothing to check. Name a stage.")
    classes = parse_class_list(options.classes, limits.classes) if options.classes else None
    return check_consistency(requests, options.task, classes, limits)
