"""`predict`."""

import sys

import click

from reductions_cli import log
from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.learner_options import LoadModel, cost_matrix_option, uses_model
from reductions_cli.commands.shared import Command
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.decisions.base import DecisionRule, Predictions
from reductions_cli.decisions.exploration import Exploration, propensities_taken
from reductions_cli.errors import UsageError
from reductions_cli.formats.co_process import CoProcess
from reductions_cli.formats.predictions.codecs import AnswerCodec, answer_codec, check_has_scores
from reductions_cli.formats.predictions.json_lines import json_lines
from reductions_cli.formats.predictions.tags import plain_tags, with_tags
from reductions_cli.formats.source import Source
from reductions_cli.prediction.reasons import Reasons
from reductions_cli.system.files import write_output

scores_option = kind.flag("--scores", help="Print CLASS:VALUE pairs in place of the answer.")


def shown_answers(rule: DecisionRule, scores: bool) -> AnswerCodec:
    """The codec for what was asked for, with a remark if the scores need one."""
    answers = answer_codec(rule, scores=scores)
    stages = rule.stack.stages
    if scores:
        check_has_scores(rule)
    if answers.needs_scores and stages and (meaning := stages[0].scores_are()):
        log.info(f"the scores are {meaning}.")
    return answers


def as_text_lines(answers: AnswerCodec, part: Predictions) -> bytes:
    lines, tags = answers.lines(part)
    if part.propensities is not None:
        lines = [b"%s:%.7g" % pair for pair in zip(lines, propensities_taken(part), strict=True)]
    return with_tags(lines, plain_tags(tags) if answers.stack.spec.from_table else tags)


@click.command("predict", cls=Command)
@scores_option
@kind.flag("--join", help="Print a table's rows as CSV, each with its prediction.")
@kind.count("--top", help="Only the N rows most worth acting on, best first. Implies --join.")
@click.option("--by", metavar="CLASS", help="The class or choice that --top lists the rows for.")
@kind.count("--top-labels", metavar="K", help="The K likeliest classes or labels, best first.")
@kind.flag("--json", "as_json", help="Print a JSON object for each example.")
@kind.count("--reasons", help="With --join or --json: the N columns that did most for each answer.")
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
    as_json: bool,
    reasons: int | None,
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
        raise UsageError(
            "--join and --top read the whole table first, so take no --line-buffered or --labels."
        )
    if by is not None and not top:
        raise UsageError("--by says what --top ranks by. Give --top N too.")
    if reasons and not (join or top or as_json):
        raise UsageError("--reasons adds columns. Give --join or --json too.")
    co_process = CoProcess(source) if line_buffered else None
    lists = None if labels is None else labels == "allowed"
    with load(not sys.stdout.isatty() and not line_buffered, cost_matrix=cost_matrix) as predictor:
        exploration = Exploration.of(predictor.rule, explore, seed, scores or bool(top))
        predictor = predictor.with_rule(predictor.rule.with_top_labels(top_labels))
        answers = shown_answers(predictor.rule, scores)
        why = Reasons(predictor, reasons) if reasons else None
        if join or top:
            from reductions_cli.workflows.predict.lines import Asked, joined_lines

            asked = Asked(scores, why, exploration, as_json)
            for text in joined_lines(predictor, source, asked, top, by):
                write_output(text)
            return
        reader = ExampleReader.of(predictor, co_process or source, labelled=False, lists=lists)
        parts = reader.predictions(predictor, scores if as_json else answers.needs_scores)
        parts = exploration.apply(parts) if exploration else parts
        answers = answer_codec(predictor.rule, predictor.model.featurizer) if as_json else answers
        for part in parts:
            text = (
                as_text_lines(answers, part)
                if not as_json
                else b"\n".join([*json_lines(answers, part, scores, why), b""])
            )
            write_output(
                co_process.lined_up(text, part.examples.line_numbers) if co_process else text
            )
