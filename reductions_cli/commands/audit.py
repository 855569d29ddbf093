"""`reductions audit` prints a model's regret and bounds."""

from dataclasses import asdict
from functools import partial

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.display import facts_table, rows_table, show
from reductions_cli.commands.learner_options import LoadModel, uses_model
from reductions_cli.commands.reports import Report, prints_report
from reductions_cli.commands.shared import Command
from reductions_cli.errors import listing
from reductions_cli.evaluation import terminal_plots
from reductions_cli.evaluation.advice import Advice, advise, verdict
from reductions_cli.evaluation.audit import Audit
from reductions_cli.evaluation.audit_plots import plot_audit
from reductions_cli.formats.source import Source
from reductions_cli.workflows.audit import audit_model


@click.command("audit", cls=Command)
@kind.count(
    "--top", default=10, show_default=True, help="List this many subproblems. --json lists all."
)
@prints_report
@uses_model
def command(load: LoadModel, source: Source, top: int) -> Report:
    """Show each stage's regret beside its bound, the costliest subproblems and what to change.

    \b
    Example:
      reductions train sample_data/satellite.train.vw.gz --stack ecoc -o satellite.model
      reductions audit satellite.model sample_data/satellite.test.vw.gz
    """
    with load() as predictor:
        stack = predictor.model.stack
        found = audit_model(predictor, source)
    advice = advise(stack, found)
    record = asdict(found) | {"verdict": verdict(found), "advice": list(map(asdict, advice))}
    return Report(record, partial(_show, found, advice, top), partial(plot_audit, found))


def _show(found: Audit, advice: list[Advice], top: int) -> None:
    facts = {
        "stack": found.stack,
        "examples": found.examples,
        "metric": found.metric,
        "loss": found.loss,
        "regret": found.regret,
        "bound": "none" if found.bound is None else found.bound,
    }
    if found.bound is not None:
        facts |= {"  the grid's share": found.grid_share, "  the learner's": found.learner_share}
        if found.outside_examples:
            facts["  outside the stack"] = found.outside_share
    parts = [facts_table(facts), "", verdict(found), "", rows_table(terminal_plots.stages(found))]
    if code := found.code:
        classes = listing(code.classes, terminal_plots.WIDEST_CODE)
        heading = f"The {code.name} code, over classes {classes}:"
        parts += ["", heading, rows_table(terminal_plots.code_matrix(code), 32)]
    if curve := found.boosting:
        heading = "Boosting, on its training examples:"
        parts += ["", heading, rows_table(terminal_plots.boosting_rounds(curve))]
    costliest = [
        {
            "tag": each.tag,
            "costliest subproblems": each.about,
            "regret": each.regret,
            "a constant's": each.constant_regret,
            "share": f"{each.share:.1%}",
        }
        for each in found.subproblems[:top]
    ]
    parts += ["", rows_table(costliest, top)]
    if len(found.subproblems) > top:
        parts.append(f"and {len(found.subproblems) - top:,} more")
    if advice:
        parts += ["", *(each.why for each in advice)]
    show(*parts)
