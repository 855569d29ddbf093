"""`reduce` has a filter for each reduction."""

import inspect
from typing import Any

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands import shared
from reductions_cli.commands.table_options import names_columns
from reductions_cli.datasets.stack_words import label_options, requests_from
from reductions_cli.formats.source import Source
from reductions_cli.learners.builtin.arguments import DEFAULT
from reductions_cli.reductions.grammar import STAGES, options_of
from reductions_cli.reductions.options import SEED
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.system.files import write_output
from reductions_cli.workflows.reduce import reduce_lines

_PECOC = """There are many classes, and their probabilities are needed.

This is the same as `reduce ecoc | reduce probe`. `predict --scores` prints the probabilities."""
_PECOC_EXAMPLE = (
    "reduce pecoc sample_data/satellite.train.vw.gz --grid 3 | reductions train -o satellite.model"
)


class _Filters(click.Group):
    """Only the filter that is run is built, as each has some fifty options."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from reductions_cli.user_stages.inventory import users_entries

        return sorted([*STAGES, *(entry.name for entry in users_entries())])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in STAGES:
            return _users_filter(cmd_name)
        if cmd_name not in self.commands:
            (_add_cost_filter if cmd_name == "doubly-robust" else _add_filter)(cmd_name)
        return self.commands.get(cmd_name)


@click.group("reduce", cls=_Filters)
def command() -> None:
    """Turn examples of one problem into examples of a simpler one.

    Each reads a table or Vowpal Wabbit lines. Pipe the last into `reductions train`. COMMAND may
    also be a stage file of your own.

    \b
    Example:
      reduce probe sample_data/spam.train.vw.gz --grid 5 | reduce costing | head -3
    """


def _filter(word: str) -> kind.Decorator:
    about = _PECOC
    example = _PECOC_EXAMPLE
    if word in REDUCTIONS:
        about = inspect.getdoc(REDUCTIONS[word]) or ""
        example = REDUCTIONS[word].example
    text = f"{about}\n\n\b\nExample:\n  {example}"
    flags = map(shared.as_click, options_of(word).values())
    return kind.group(command.command(word, cls=shared.Command, help=text), *flags)


def _add_filter(word: str) -> None:
    @_filter(word)
    @shared.describes_labels
    @kind.choice(
        "--features",
        of=["encoded", "raw"],
        help="With raw, each line also has its table's own cells, for a learner that takes those.",
    )
    @shared.reads_examples
    def run_filter(source: Source, features: str | None, **given: Any) -> None:
        if features == "raw":
            source = source.with_raw_features("text")
        for text in reduce_lines(source, label_options(given), requests_from(word, given)):
            write_output(text)


def _users_filter(word: str) -> click.Command:
    """Return the filter of a stage file, or of a stage that a package registers."""
    # The other filters must start without these.
    from reductions_cli.reductions.user_reduction import summary_of
    from reductions_cli.user_stages.catalog import StageFinder

    own = StageFinder().kind_of(word)
    assert own.reduction
    about = summary_of(own.reduction) or f"A {own.takes[0]} problem is reduced by {own.name}."

    @click.command(word, cls=shared.Command, help=about)
    @shared.as_click(SEED)
    @shared.stage_timeout_option
    @shared.describes_labels
    @shared.reads_examples
    def run_filter(source: Source, seed: int | None, timeout: float | None, **given: Any) -> None:
        timed = StageFinder(timeout=timeout).kind_of(word) if timeout else own
        request = StageRequest(own.name, {"seed": seed}, timed)
        for text in reduce_lines(source, label_options(given), [request]):
            write_output(text)

    return run_filter


def _add_cost_filter(word: str) -> None:
    @_filter(word)
    @click.option("--learner", metavar="NAME|FILE", help="Fit the cost model with this learner.")
    @click.option("--learner-args", default="", metavar="WORDS", help="Pass it these flags.")
    @shared.jobs_option
    @shared.describes_labels
    @names_columns
    @shared.reads_files
    def estimate_costs(
        source: Source, learner: str | None, learner_args: str, jobs: int, **given: Any
    ) -> None:
        # The other filters must start without these.
        from reductions_cli.learners.catalog import learner_to_train, split_learner_args
        from reductions_cli.training.local_pool import LocalPool
        from reductions_cli.training.trainer import Training
        from reductions_cli.workflows.reduce_to_costs import cost_lines

        chosen = learner_to_train(learner or DEFAULT, split_learner_args(learner_args))
        source = source.with_raw_features(chosen.abilities.raw)
        (request,) = requests_from(word, given)
        how = Training(executor=LocalPool(jobs))
        for text in cost_lines(source, label_options(given), request, chosen, how):
            write_output(text)
