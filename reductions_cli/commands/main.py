"""This is the top-level command, and the one place where failures become messages."""

import errno
import importlib
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

import click

from reductions_cli import __version__, log
from reductions_cli.commands.messages import handler, print_log
from reductions_cli.errors import ReductionsError
from reductions_cli.system.files import describe_os_error

# Each is a module here that defines `command`. Only the one that is run gets imported.
COMMANDS = (
    "reduce",
    "train",
    "predict",
    "eval",
    "explain",
    "calibrate",
    "inspect",
    "convert",
    "learners",
    "stages",
    "split",
    "decode",
    "audit",
    "compare",
    "rl",
    "completion",
)
_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _load(name: str) -> click.Command:
    command: click.Command = importlib.import_module(f"{__package__}.{name}").command
    if f"_{handler.program.upper()}_COMPLETE" in os.environ:
        from reductions_cli.commands.completion import add_completions

        add_completions(command)
    return command


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in COMMANDS else None


@click.group(cls=_LazyGroup)
@click.version_option(__version__, message="reductions %(version)s")
def cli() -> None:
    """Solve multiclass, cost-sensitive, regression and other problems with any binary classifier.

    \b
    Example:
      reduce ecoc sample_data/vehicle.train.vw.gz | reductions train -o vehicle.model
      predict vehicle.model sample_data/vehicle.test.vw.gz
    """


class _Stopped(BaseException):
    """A signal handler raises this, so that every `finally` block runs before the exit."""


def _stop(number: int, frame: FrameType | None) -> None:
    for each in _STOPPING:
        signal.signal(each, signal.SIG_IGN)  # a second Ctrl-C must not cut the cleanup short
    raise _Stopped(number)


def _fail(message: str, status: int, error: BaseException) -> NoReturn:
    if errno.EBADF in (getattr(each, "errno", None) for each in (error, error.__cause__)):
        message = "standard output is closed, so the output is lost. Send it to a file or a pipe."
    remarks = "".join(f"\n{note}" for note in getattr(error, "__notes__", ()))
    log.logger.error(message + remarks)
    sys.exit(status)


def run(name: str | None = None) -> None:
    """Run `reductions`, or one of its commands under that command's own name."""
    print_log(name or "reductions")
    for number in _STOPPING:
        if number == signal.SIGINT or signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            signal.signal(number, _stop)
    try:
        command = _load(name) if name else cli
        command.main(prog_name=handler.program, help_option_names=["-h", "--help"])
    except ReductionsError as error:
        _fail(str(error), error.exit_status, error)
    except _Stopped as stopped:
        _fail("interrupted before the end.", 128 + stopped.args[0], stopped)
    except MemoryError as error:
        _fail("out of memory. Try a smaller -j, a smaller stack or an external learner.", 1, error)
    except OSError as error:
        _fail(describe_os_error(error), 1, error)
