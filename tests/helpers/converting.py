"""`reductions convert`, with its errors as exceptions."""

import contextlib
import io
import shlex
from pathlib import Path
from types import SimpleNamespace

from reductions_cli.commands.convert import command
from reductions_cli.commands.messages import print_log


def convert(data, options=""):
    """Run the command in this process, on a file that holds `data`."""
    Path("in.txt").write_bytes(data.encode() if isinstance(data, str) else data)
    print_log("reductions")
    with contextlib.redirect_stderr(err := io.StringIO()):
        command.main(["in.txt", "-o", "out.txt", *shlex.split(options)], standalone_mode=False)
    out = Path("out.txt").read_bytes().decode(errors="surrogateescape")
    return SimpleNamespace(out=out, lines=out.split("\n")[:-1], err=err.getvalue())
