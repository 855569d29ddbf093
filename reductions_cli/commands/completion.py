"""`reductions completion` makes the shell complete commands, learners, stages and files."""

from collections.abc import Sequence

import click
from click.shell_completion import BashComplete, CompletionItem, FishComplete, ZshComplete

from reductions_cli.commands.shared import Command
from reductions_cli.learners.builtin.arguments import DEFAULT
from reductions_cli.system.files import write_output

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}
_PROGRAMS = ("reductions", "reduce", "predict")


class _Completions(click.types.StringParamType):
    def __init__(self, names: Sequence[str] = (), files: bool = True) -> None:
        self._names = names
        self._files = files

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list["CompletionItem[str]"]:
        names = [CompletionItem(name) for name in self._names if name.startswith(incomplete)]
        if self._files and not names:
            return [CompletionItem(incomplete, type="file")]
        return names


def add_completions(to: click.Command) -> None:
    """Give completions to the text options that name a stack, a learner or a file."""
    from reductions_cli.learners.catalog import presets, user_learners
    from reductions_cli.reductions.grammar import STAGES
    from reductions_cli.user_stages.catalog import user_words

    for param in to.params:
        if param.type is not click.STRING:
            continue
        if param.name in ("stack", "words"):
            param.type = _Completions([*STAGES, *user_words(), "none"])
        elif param.metavar == "NAME|FILE":
            param.type = _Completions([DEFAULT, *presets(), *user_learners()])
        elif param.name == "code" or param.metavar in ("FILE", "MODEL", "ENV"):
            param.type = _Completions()
    if isinstance(to, click.Group):
        context = click.Context(to)
        for each in filter(None, (to.get_command(context, n) for n in to.list_commands(context))):
            add_completions(each)


@click.command("completion", cls=Command)
@click.argument("shell", type=click.Choice(list(_SHELLS)))
def command(shell: str) -> None:
    """Print the script that makes Tab complete commands, flags and files.

    Load it from your shell's start-up file. It serves reductions, reduce and predict.

    \b
    Example:
      eval "$(reductions completion bash)"
    """
    for program in _PROGRAMS:
        script = _SHELLS[shell](command, {}, program, f"_{program.upper()}_COMPLETE").source()
        write_output(f"{script}\n".encode())
