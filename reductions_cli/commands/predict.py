"""`predict`."""

import sys
from collections.abc import Iterable

import click

from reductions_cli import log
from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.learner_options import LoadModel, cost_matrix_option, uses_model
from reductions_cli.commands.shared import Command
from reductions_cli.errors import UsageError
from reductions_cli.io.co_process import CoProcess
from reductions_cli.io.predictions import format_scores, plain_tags, with_tags
from reductions_cli.io.source import Source
from reductions_cli.prediction.exploration import Exploration, propensities_taken
from reductions_cli.prediction.predictor import Predictions
from reductions_cli.system.files import write_output
from reductions_cli.tasks.base import PredictOptions, Task

scores_option = kind.flag("--scores", help="Print CLASS:VALUE pairs in place of the answer.")


def _describe_scores(task: Task, scores: bool) -> None:
    stack = task.stack
    if scores and stack.stages and (meaning := stack.stages[0].scores_are()):
        log.info(f"the scores are {meaning}.")


def print_predictions(
    task: Task, parts: Iterable[Predictions], scores: bool, co_process: CoProcess | None = None
) -> None:
    _describe_scores(task, scores)
    for part in parts:
        tags = part.queries.tags
        if scores:
            lines = format_scores(task, part.scores, part.queries.allowed)
        else:
            lines, tags = task.printed(part.decisions, part.scores, tags, part.queries.members)
        if part.propensities is not None:
            taken = propensities_taken(part)
            lines = [b"%s:%.7g" % pair for pair in zip(lines, taken, strict=True)]
        text = with_tags(lines, plain_tags(tags) if task.stack.from_table else tags)
        write_output(co_process.lined_up(text, part.queries.line_numbers) if co_process else text)


@click.command("predict", cls=Command)
@scores_option
@kind.flag("--join", help="Print a table's rows as CSV, each with its prediction.")
@kind.count("--top", help="Only the N rows most worth acting on, best first. Implies --join.")
@click.option("--by", metavar="CLASS", help="The class or choice that --top lists the rows for.")
@kind.count(
    "--top-labels", metavar="K", help="For a multilabel model: the K likeliest, best first."
)
@click.option(
    "--explore",
    type=float,
    metavar="EPSILON",
    help="Act at random with this probability, and print ACTION:PROBABILITY for the next log.",
)
@kind.count("--seed", type=int, help="Seed of --explore. Give each run its own. Default: 0.")
@kind.flag("--line-buffered", help="Answer each line as it arrives, as a co-process must.")
@kind.choice(
    "--labels",
    of=["allowed", "ignored"],
    help="For a cost or bandit model: whether labels list the choices allowed. Default: found.",
)
@cost_matrix_option
@uses_model
def command(
    source: Source,
    scores: bool,
    join: bool,
    top: int | None,
    by: str | None,
    top_labels: int | None,
    explore: float | None,
    seed: int | None,
    line_buffered: bool,
    labels: str | None,
    cost_matrix: str | None,
    load: LoadModel,
) -> None:
    """Answer the original problem: a line for each example, ANSWER or ANSWER TAG.

    \b
    Example:
      reductions train sample_data/vehicle.train.vw.gz -o vehicle.model
      predict vehicle.model sample_data/vehicle.test.vw.gz
    """
    if (join or top) and (line_buffered or labels):
        raise UsageError("--line-buffered and --labels are for VW lines, and --join for tables.")
    if by is not None and not top:
        raise UsageError("--by says what --top ranks by. Give --top N too.")
    co_process = CoProcess(source) if line_buffered else None
    lists = None if labels is None else labels == "allowed"
    with load(not sys.stdout.isatty() and not line_buffered, cost_matrix=cost_matrix) as predictor:
        exploration = Exploration.of(predictor.task, explore, seed, scores or bool(top))
        by_class = predictor.task.ask_for(PredictOptions(scores, top_labels))
        if join or top:
            from reductions_cli.io.joined import joined_lines

            if scores:  # they get columns of their own, beside the plain prediction
                predictor.task.ask_for(PredictOptions(top_labels=top_labels))
            _describe_scores(predictor.task, by_class)
            for text in joined_lines(predictor, source, scores, top, by, exploration):
                write_output(text)
            return
        parts = predictor.predict_file(
            co_process or source, line_buffered=line_buffered, all_scores=by_class, lists=lists
        )
        parts = exploration.apply(parts) if exploration else parts
        print_predictions(predictor.task, parts, by_class, co_process)
