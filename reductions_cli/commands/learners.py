"""`reductions learners` lists, checks and shows learners."""

from dataclasses import asdict

import click

from reductions_cli.commands.display import rows_table, show
from reductions_cli.commands.learner_options import learner_args_option, retries_learner
from reductions_cli.commands.shared import Group, json_option, print_json
from reductions_cli.errors import LearnerError, listing
from reductions_cli.learners.catalog import learner_to_train, presets
from reductions_cli.learners.check import check_learner
from reductions_cli.learners.inventory import inventory
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.system.files import write_output


@click.group("learners", cls=Group, invoke_without_command=True)
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List the learners, whether each is installed, and how to install it.

    \b
    Example:
      reductions learners
    """
    if ctx.invoked_subcommand:
        return
    entries = [asdict(entry) for entry in inventory()]
    if as_json:
        print_json({"learners": entries})
    else:
        columns = ("name", "installed", "about", "install")
        show(rows_table([{key: entry[key] for key in columns} for entry in entries], len(entries)))


@command.command("check")
@click.argument("choice", metavar="NAME|FILE")
@learner_args_option
@retries_learner
@json_option
def check(choice: str, learner_args: tuple[str, ...], retry: RetryPolicy, as_json: bool) -> None:
    """Run a small known problem through a learner, and say what is wrong.

    \b
    Example:
      reductions learners check formats/examples/awk.learner.yaml
    """
    learner = learner_to_train(choice, learner_args)
    findings = list(check_learner(learner, retry))
    failed = [finding.check for finding in findings if not finding.passed]
    if as_json:
        checks = list(map(asdict, findings))
        print_json({"learner": learner.record.name, "passed": not failed, "checks": checks})
    else:
        rows = [
            {"check": f.check, "result": "ok" if f.passed else "FAILED", "detail": f.detail}
            for f in findings
        ]
        show(rows_table(rows))
    if failed:
        raise LearnerError(f"{learner.record.name} failed on: {listing(failed)}.")


@command.command("show")
@click.argument("name", metavar="PRESET", type=click.Choice(list(presets())))
def show_preset(name: str) -> None:
    """Print a preset's learner file, to read or to start your own from.

    \b
    Example:
      reductions learners show libsvm > my-svm.yaml
    """
    write_output(presets()[name].read_bytes())
