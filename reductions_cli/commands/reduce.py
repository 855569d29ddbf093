"""`reduce`: a filter for each reduction."""

import inspect
from typing import Any

import click

from reductions_cli.commands.shared import (
    Command,
    as_click,
    describes_labels,
    partial_option,
    reads_files,
)
from reductions_cli.commands.table_options import names_columns
from reductions_cli.io.source import Source
from reductions_cli.io.stack_words import label_options, requests_from
from reductions_cli.reductions.grammar import STAGES, options_of
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.system.files import write_output
from reductions_cli.training.filtering import reduce_lines

_PECOC = """There are many classes, and their probabilities are needed.

The same as `reduce ecoc | reduce probe`. `predict --scores` prints the probabilities."""
_PECOC_EXAMPLE = (
    "reduce pecoc sample_data/satellite.train.vw.gz --grid 3 | reductions train -o satellite.model"
)


@click.group("reduce")
def command() -> None:
    """Turn examples of one problem into examples of a simpler one.

    Each is a filter over Vowpal Wabbit text lines. Pipe the last into `reductions train`.

    \b
    Example:
      reduce probe sample_data/spam.train.vw.gz --grid 5 | reduce costing | head -3
    """


def _add_filter(word: str, about: str, example: str) -> None:
    @command.command(
        word,
        cls=Command,
        params=list(map(as_click, options_of(word).values())),
        help=f"{about}\n\n\b\nExample:\n  {example}",
    )
    @describes_labels
    @partial_option
    @names_columns
    @reads_files
    def run_filter(source: Source, **given: Any) -> None:
        for text in reduce_lines(source, label_options(given), requests_from(word, given)):
            write_output(text)


for _word in STAGES:
    if _word in REDUCTIONS:
        _add_filter(_word, inspect.getdoc(REDUCTIONS[_word]) or "", REDUCTIONS[_word].example)
_add_filter("pecoc", _PECOC, _PECOC_EXAMPLE)
