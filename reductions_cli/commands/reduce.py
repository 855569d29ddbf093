"""`reduce`: a filter for each reduction."""

import inspect
from typing import Any

import click

from reductions_cli.commands.shared import Command, partial_option, reads_files
from reductions_cli.commands.stages import STAGES, requests_from, stage_options
from reductions_cli.io.batch import LabelOptions
from reductions_cli.io.source import Source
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
        word, cls=Command, params=stage_options(word), help=f"{about}\n\n\b\nExample:\n  {example}"
    )
    @partial_option
    @reads_files
    def run_filter(source: Source, partial: bool, **given: Any) -> None:
        reading = LabelOptions(
            given["task"], given["classes"], given["positive"], partial, given["cost_cap"]
        )
        for text in reduce_lines(source, reading, requests_from(word, given)):
            write_output(text)


for _word in STAGES:
    if _word in REDUCTIONS:
        _add_filter(_word, inspect.getdoc(REDUCTIONS[_word]) or "", REDUCTIONS[_word].example)
_add_filter("pecoc", _PECOC, _PECOC_EXAMPLE)
