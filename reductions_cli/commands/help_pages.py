"""Help that fits a narrow terminal. Click's own never goes below 50 columns."""

import re
import sys
import textwrap
from collections.abc import Iterable

import click

from reductions_cli.system.terminal import columns

_ROOM_FOR_TWO_COLUMNS = 60
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")


def _continued(command: str, room: int) -> str:
    """Broken between words with backslashes, so that it can still be pasted."""
    if len(command) <= room:
        return command
    indent = " " * (len(command) - len(command.lstrip()))
    first, *words = _SHELL_WORD.findall(command)
    lines = [indent + first]
    for word in words:
        if len(f"{lines[-1]} {word} \\") <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(f"{indent}  {word}")
    return " \\\n".join(lines)


class FittedHelp(click.HelpFormatter):
    def __init__(self, width: int | None = None, max_width: int | None = None) -> None:
        super().__init__(width=width, max_width=max_width)
        self._columns = columns(sys.stdout)
        self.width: int = min(self.width, self._columns)

    def write_text(self, text: str) -> None:
        prose, mark, example = text.partition("\b\nExample:\n")
        room = self._columns - self.current_indent
        commands = [_continued(line, room) for line in example.split("\n")]
        super().write_text(prose + mark + "\n".join(commands))

    def write_dl(
        self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2
    ) -> None:
        if self._columns >= _ROOM_FOR_TWO_COLUMNS:
            super().write_dl(list(rows), col_max, col_spacing)
            return
        indent = " " * self.current_indent
        for term, meaning in rows:
            choices = textwrap.wrap(term.replace("|", "| "), self.width - len(indent))
            for line in choices:
                self.write(f"{indent}{line.replace('| ', '|')}\n")
            with self.indentation():
                self.write_text(meaning)
