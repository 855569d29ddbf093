"""`reductions completion`, and what Tab offers where click knows of nothing."""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import BashComplete, CompletionItem, FishComplete, ZshComplete

from reductions_cli.commands.shared import Command
from reductions_cli.system.files import write_output

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}
_PROGRAMS = ("reductions", "reduce", "predict")


def _learners() -> list[str]:
    from reductions_cli.learners.catalog import DEFAULT, presets, user_learners

    return [DEFAULT, *presets(), *user_learners()]


def _stages() -> list[str]:
    from reductions_cli.reductions.grammar import STAGES

    return [*STAGES, "none"]


class _Offers(click.types.StringParamType):
    def __init__(self, names: Callable[[], Iterable[str]] = list, files: bool = True) -> None:
        self._names, self._files = names, files

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list["CompletionItem[str]"]:
        names = [CompletionItem(name) for name in self._names() if name.startswith(incomplete)]
        return names or [CompletionItem(incomplete, type="file")] * self._files


def add_offers(to: click.Command) -> None:
    """A value that --help calls a FILE or a MODEL completes as a file, whatever reads it."""
    for param in to.params:
        if param.type is not click.STRING:
            continue
        if param.name == "stack":
            param.type = _Offers(_stages, files=False)
        elif param.metavar == "NAME|FILE":
            param.type = _Offers(_learners)
        elif param.name == "code" or param.metavar in ("FILE", "MODEL", "ENV"):
            param.type = _Offers()
    for each in getattr(to, "commands", {}).values():
        add_offers(each)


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
