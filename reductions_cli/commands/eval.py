"""`reductions eval` prints the metrics of a model, or of a file of predictions."""

from contextlib import nullcontext
from functools import partial
from typing import Any

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands import shared
from reductions_cli.commands.display import (
    facts_table,
    format_value,
    matrix_lines,
    show,
    spaced_tables,
)
from reductions_cli.commands.learner_options import (
    LoadModel,
    cost_matrix_option,
    describes_task,
    uses_model,
)
from reductions_cli.commands.reports import Report, prints_report
from reductions_cli.commands.table_options import names_roles
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.stack_words import label_options
from reductions_cli.datasets.task_options import with_task_options
from reductions_cli.errors import UsageError, count
from reductions_cli.evaluation import terminal_plots
from reductions_cli.evaluation.calibration import LEAST_PROBABILITY
from reductions_cli.evaluation.eval_plots import plot_evaluation
from reductions_cli.evaluation.guarantee_report import GuaranteeReport
from reductions_cli.evaluation.intervals import Estimate
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.metrics import Evaluation, evaluate
from reductions_cli.evaluation.terminal_plots import with_interval
from reductions_cli.evaluation.uplift_plots import uplift_facts, uplift_tables
from reductions_cli.formats.model_file import may_be_model
from reductions_cli.formats.source import Source
from reductions_cli.tasks.lists import AT_RANDOM
from reductions_cli.workflows.evaluate import evaluate_model
from reductions_cli.workflows.evaluate_predictions import read_predictions_file


class _Eval(shared.Command):
    def invoke(self, ctx: click.Context) -> Any:
        """With --predictions there is no model, so the first argument is one of the files."""
        given = ctx.params
        if given["predictions"] is None and given["model_path"] is None:
            raise click.UsageError("Give a MODEL, or --predictions FILE.", ctx)
        if given["predictions"] is not None and given["model_path"] is not None:
            given["files"] = (given["model_path"], *given["files"])
        return super().invoke(ctx)


@click.command("eval", cls=_Eval)
@kind.stream(
    "--predictions", help="Score these answers, a line for each example, in place of a MODEL's."
)
@kind.count(
    "--top",
    help="Measure a list of the N best examples, for two classes or an experiment. "
    "Default: a tenth of them.",
)
@kind.file("--against", metavar="MODEL", help="Say whether MODEL does better than this other one.")
@shared.propensities_option
@prints_report
@cost_matrix_option
@shared.describes_labels
@describes_task
@names_roles
@partial(uses_model, required=False)
def command(
    load: LoadModel,
    source: Source,
    predictions: str | None,
    top: int | None,
    against: str | None,
    estimate_propensities: bool,
    cost_matrix: str | None,
    **about_labels: Any,
) -> Report:
    """Measure a model on labelled examples: loss, profit, calibration and confusion.

    Ranges in brackets are 95% intervals. The flags on labels, like --task, go with --predictions.

    \b
    Example:
      reductions train sample_data/bank.train.vw.gz -o bank.model
      reductions eval bank.model sample_data/bank.test.vw.gz
    """
    reading = with_task_options(label_options(about_labels), about_labels)
    if reading.balanced:
        raise UsageError("--balanced is for training. The report has each class's own loss.")
    if predictions is not None:
        if cost_matrix is not None:
            raise UsageError("--cost-matrix changes a MODEL's answers, and --predictions are made.")
        if against is not None:
            raise UsageError("--against compares two models. Give a MODEL, and no --predictions.")
        labelled = _read_predictions(predictions, source, reading, estimate_propensities)
        found = evaluate(labelled, top)
    elif reading != LabelOptions():
        raise UsageError(
            "a model knows its task, classes and quantile. Give them only with --predictions."
        )
    else:
        other = load(False, against, cost_matrix=cost_matrix) if against else nullcontext()
        with load(cost_matrix=cost_matrix) as predictor, other as theirs:
            found = evaluate_model(predictor, source, top, estimate_propensities, theirs)
    return Report(found.as_json(), partial(_show, found), partial(plot_evaluation, found))


def _read_predictions(
    predictions: str, source: Source, reading: LabelOptions, estimate_propensities: bool
) -> LabelledPredictions:
    if source.bad_lines.skips:
        raise UsageError("--skip-bad-lines would put --predictions out of step. Mend the lines.")
    if predictions == "-" and "-" in source.files.paths:
        raise UsageError("the predictions are on standard input, so give the examples as a FILE.")
    if may_be_model(source.files.paths[0]):
        raise UsageError("--predictions takes the place of a MODEL. Give one or the other.")
    answers = Source.of([predictions], limits=source.limits)
    return read_predictions_file(answers, source, reading, estimate_propensities)


def _facts(found: Evaluation) -> dict[str, Any]:
    facts = {
        "examples": found.examples,
        **_overlap_facts(found),
        "metric": found.metric,
        "loss": with_interval(Estimate(found.loss, found.loss_interval)),
        "best constant": "none: no class is allowed on every example",
    }
    if found.constant_loss is not None:
        answer = format_value(found.constant_answer)
        answer = answer if answer == AT_RANDOM else f"always {answer}"
        facts["best constant"] = f"{format_value(found.constant_loss)} ({answer})"
        facts["gain over it"] = with_interval(found.gain_over_constant)
    if other := found.against:
        facts["the other model's loss"] = other.loss
        facts["gain over the other"] = f"{with_interval(other.gain)}: {other.verdict}"
    if kept := found.promise:
        facts |= _promise_facts(kept)
    if profit := found.profit:
        facts["acts on"] = f"{profit.share_acted_on:.1%}, by answering {profit.acts_on}"
        facts["profit over no one"] = with_interval(profit.model)
        facts["profit over everyone"] = with_interval(profit.gain_over_everyone)
    if top := found.top:
        if found.expected_gain_auc is not None:
            facts["AUC of the probability"] = found.auc
            facts["AUC of the expected gain"] = found.expected_gain_auc
        else:
            facts["AUC of the weighted score" if found.metric == "weighted" else "AUC"] = found.auc
        facts[f"precision of top {top.rows:,}"] = with_interval(top.precision, 3)
        facts["its lift and recall"] = f"{top.lift:.3g} times the base rate, {top.recall:.1%}"
        if top.gain is not None:
            facts["its total gain"] = top.gain
    if log := found.off_policy:
        facts["the log's own cost"] = with_interval(log.logged_cost)
        facts["gain over the log"] = with_interval(log.gain_over_log)
        facts["self-normalised loss"] = (
            "none" if log.self_normalised is None else log.self_normalised
        )
        if log.doubly_robust:
            facts["doubly robust loss"] = with_interval(log.doubly_robust)
            facts["its gain over the log"] = with_interval(log.doubly_robust_gain)
        facts["agrees with the log on"] = log.matched
        if log.rare_events is not None:
            facts["events among them"] = log.rare_events
        facts["effective examples"] = round(log.effective_examples)
    if coverage := found.coverage:
        facts["quantile"] = coverage.quantile
        facts["amounts below the answer"] = with_interval(coverage.below)
        facts["at or below it"] = with_interval(coverage.at_or_below)
    if calibration := found.calibration:
        facts["log loss"] = with_interval(calibration.log_loss)
        if calibration.clipped:
            misses = count(calibration.clipped, "certain answer was", "certain answers were")
            facts["clipped"] = f"{misses} wrong: each counts as {LEAST_PROBABILITY:g}, not 0"
        facts["calibration error"] = calibration.error
    return facts | {name: n for name, n in found.metrics.items() if not isinstance(n, list)}


def _overlap_facts(found: Evaluation) -> dict[str, str]:
    shares = {"training rows among them": found.training_share}
    if found.against:
        shares["the other's training rows"] = found.against.training_share
    return {name: f"about {share:.0%}" for name, share in shares.items() if share}


def _promise_facts(kept: GuaranteeReport) -> dict[str, Any]:
    facts: dict[str, Any] = {"the promise": kept.promised}
    if kept.answered is not None:
        error = kept.error_when_answered
        shown = None if error is None else with_interval(Estimate(error, kept.interval))
        return facts | {"answered": f"{kept.answered:.1%}", "error when answered": shown}
    facts["coverage"] = with_interval(Estimate(kept.coverage or 0, kept.interval))
    facts["mean size"] = kept.mean_size
    return facts


def _show(found: Evaluation) -> None:
    if gains := found.uplift:
        facts = {"examples": found.examples} | _overlap_facts(found) | uplift_facts(gains)
        if other := found.against:
            facts["gain over the other"] = f"{with_interval(other.gain)}: {other.verdict}"
        show(facts_table(facts), *spaced_tables(*uplift_tables(gains)))
        return
    tables = [rows for rows in found.metrics.values() if isinstance(rows, list) and len(rows) > 1]
    if found.promise and (by_class := found.promise.class_coverage):
        tables.append([{"class": name, "coverage": share} for name, share in by_class.items()])
    if found.calibration:
        tables.append(terminal_plots.reliability(found.calibration))
    if found.profit:
        tables.append(terminal_plots.profit_curve(found.profit))
    if found.top:
        tables.append(terminal_plots.cumulative_gains(found.top))
    parts = spaced_tables(*tables)
    if found.by_class:
        parts += spaced_tables(terminal_plots.classes(found))
        parts += ["", "Each class (a row) by its answers (columns):"]
        parts += matrix_lines(terminal_plots.confusion_table(found))
    if len(found.by_class) > (most := terminal_plots.MOST_CLASSES):
        parts += ["", f"These are the {most} costliest classes. --json lists all."]
    show(facts_table(_facts(found)), *parts)
