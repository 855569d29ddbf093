"""Print the log on standard error, with the command's name before each message."""

import logging
import os
import sys

from reductions_cli import log


class _Handler(logging.Handler):
    program = "reductions"

    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning: " if record.levelno == logging.WARNING else ""
        try:
            print(f"{self.program}: {kind}{record.getMessage()}", file=sys.stderr, flush=True)
        except OSError:  # a reader of messages that has gone away must not end the work
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


handler = _Handler()


def print_log(program: str) -> None:
    """Start to print the log, under this program's name."""
    handler.program = program
    log.logger.addHandler(handler)
    log.logger.setLevel(logging.INFO)
    log.start_run()
