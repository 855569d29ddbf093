"""This module prints the report of `eval` for people to read."""

from typing import Any

from reductions_cli.commands.display import (
    facts_table,
    format_value,
    matrix_lines,
    rows_table,
    show,
    spaced_tables,
)
from reductions_cli.errors import count
from reductions_cli.evaluation import terminal_plots
from reductions_cli.evaluation.calibration import LEAST_PROBABILITY
from reductions_cli.evaluation.guarantee_report import GuaranteeReport
from reductions_cli.evaluation.intervals import Estimate, Interval
from reductions_cli.evaluation.metrics import Evaluation
from reductions_cli.evaluation.off_policy import OffPolicy
from reductions_cli.evaluation.segments import Segment
from reductions_cli.evaluation.terminal_plots import with_interval
from reductions_cli.evaluation.uplift_plots import uplift_facts, uplift_tables
from reductions_cli.tasks.lists import AT_RANDOM


def _as_shown(found: Evaluation, loss: Estimate) -> Estimate:
    """Return a loss as it is or, on a log of rewards, as a reward."""
    return loss.negated() if found.reward else loss


def _number_as_shown(found: Evaluation, loss: float) -> float:
    return _as_shown(found, Estimate(loss, None)).value


def _loss_name(found: Evaluation) -> str:
    return "reward" if found.reward else "loss"


def _facts(found: Evaluation) -> dict[str, Any]:
    loss = _loss_name(found)
    facts = {
        "examples": found.examples,
        **_overlap_facts(found),
        "metric": found.metric,
        loss: with_interval(_as_shown(found, Estimate(found.loss, found.loss_interval))),
        "best constant": "none: no class is allowed on every example",
    }
    if found.constant_loss is not None:
        answer = format_value(found.constant_answer)
        answer = answer if answer == AT_RANDOM else f"always {answer}"
        constant = _number_as_shown(found, found.constant_loss)
        facts["best constant"] = f"{format_value(constant)} ({answer})"
        facts["gain over it"] = with_interval(found.gain_over_constant)
    if other := found.against:
        facts[f"the other model's {loss}"] = _number_as_shown(found, other.loss)
        facts["gain over the other"] = f"{with_interval(other.gain)}: {other.verdict}"
    if kept := found.promise:
        facts |= _guarantee_facts(kept)
    if profit := found.profit:
        facts["acts on"] = f"{profit.share_acted_on:.1%}, by predicting {profit.acts_on}"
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
    if found.off_policy:
        facts |= _log_facts(found, found.off_policy)
    if coverage := found.coverage:
        facts["quantile"] = coverage.quantile
        facts["targets below the prediction"] = with_interval(coverage.below)
        facts["at or below it"] = with_interval(coverage.at_or_below)
    if calibration := found.calibration:
        facts["log loss"] = with_interval(calibration.log_loss)
        if calibration.clipped:
            misses = count(
                calibration.clipped, "certain prediction was", "certain predictions were"
            )
            facts["clipped"] = f"{misses} wrong: each counts as {LEAST_PROBABILITY:g}, not 0"
        facts["calibration error"] = calibration.error
    return facts | {name: n for name, n in found.metrics.items() if not isinstance(n, list)}


def _log_facts(found: Evaluation, log: OffPolicy) -> dict[str, Any]:
    loss = _loss_name(found)
    own = "the log's own reward" if found.reward else "the log's own cost"
    facts: dict[str, Any] = {
        own: with_interval(_as_shown(found, log.logged_cost)),
        "gain over the log": with_interval(log.gain_over_log),
        f"self-normalised {loss}": "none",
    }
    if log.self_normalised is not None:
        facts[f"self-normalised {loss}"] = _number_as_shown(found, log.self_normalised)
    if log.doubly_robust:
        facts[f"doubly robust {loss}"] = with_interval(_as_shown(found, log.doubly_robust))
        facts["its gain over the log"] = with_interval(log.doubly_robust_gain)
    facts["agrees with the log on"] = log.matched
    if log.rare_events is not None:
        facts["events among them"] = log.rare_events
    facts["effective examples"] = round(log.effective_examples)
    return facts


def _segment_row(found: Evaluation, segment: Segment) -> dict[str, Any]:
    """Return a segment's figures, with None for each that it lacks."""

    def shown(value: float | None, interval: Interval) -> str | None:
        return None if value is None else with_interval(Estimate(value, interval), 3)

    row: dict[str, Any] = {
        "segment": "(missing)" if segment.value is None else segment.value,
        "examples": segment.examples,
    }
    if not found.uplift:  # whose report is of gains
        row[_loss_name(found)] = None
        row["best constant"] = None
        if segment.loss is not None:
            loss = _as_shown(found, Estimate(segment.loss, segment.loss_interval))
            row[_loss_name(found)] = with_interval(loss, 3)
        if segment.constant_loss is not None:
            row["best constant"] = _number_as_shown(found, segment.constant_loss)
    elif found.uplift.control is not None:
        row["gain over the control"] = with_interval(segment.gain_over_control, 3)
    else:
        row["loss"] = shown(segment.loss, segment.loss_interval)
    if found.against:
        row["gain over the other"] = with_interval(segment.gain_over_other, 3)
    if found.off_policy:
        row["effective examples"] = round(segment.effective_examples or 0)
    if segment.coverage is not None:
        row["coverage"] = shown(segment.coverage, segment.coverage_interval)
    if segment.answered is not None:
        row["answered"] = f"{segment.answered:.1%}"
        row["error when answered"] = shown(segment.error_when_answered, segment.error_interval)
    return row


def _overlap_facts(found: Evaluation) -> dict[str, str]:
    shares = {"training rows among them": found.training_share}
    if found.against:
        shares["the other's training rows"] = found.against.training_share
    return {name: f"about {share:.0%}" for name, share in shares.items() if share}


def _guarantee_facts(kept: GuaranteeReport) -> dict[str, Any]:
    facts: dict[str, Any] = {"the guarantee": kept.promised}
    if kept.answered is not None:
        error = kept.error_when_answered
        shown = None if error is None else with_interval(Estimate(error, kept.interval))
        return facts | {"answered": f"{kept.answered:.1%}", "error when answered": shown}
    facts["coverage"] = with_interval(Estimate(kept.coverage or 0, kept.interval))
    facts["mean size"] = kept.mean_size
    return facts


def show_evaluation(found: Evaluation) -> None:
    """Print the report, and then every segment."""
    _show_whole_file(found)
    if rows := [_segment_row(found, segment) for segment in found.segments]:
        show("", rows_table(rows, len(rows)))


def _show_whole_file(found: Evaluation) -> None:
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
        parts += ["", "Each class (a row) by its predictions (columns):"]
        parts += matrix_lines(terminal_plots.confusion_table(found))
    if len(found.by_class) > (most := terminal_plots.MOST_CLASSES):
        parts += ["", f"These are the {most} costliest classes. --json lists all."]
    show(facts_table(_facts(found)), *parts)
