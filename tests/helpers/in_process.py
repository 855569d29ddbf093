"""Running a simple script of our own commands in the test's process, which saves their start."""

import os
import re
import shlex
import signal
import sys
import tempfile
from contextlib import ExitStack, contextmanager

from reductions_cli import log
from reductions_cli.commands.main import run

_PROGRAMS = {"reductions": None, "reduce": "reduce", "predict": "predict"}
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"[^"$`\\]*")+"""
_TOKEN = re.compile(rf" *(&&|[|;\n<>]|(?!\d+[<>]){_WORD})")
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def parse(script):
    """Each pipeline with the operator before it, or None if the script needs bash.

    A pipeline is a list of commands, and a command is its words and its redirections.
    """
    script, tokens, at = script.strip(), [], 0
    while found := _TOKEN.match(script, at):
        tokens.append(found[1])
        at = found.end()
    if at < len(script):
        return None
    pipelines, rest = [(";", [([], {})])], iter(tokens)
    for token in rest:
        words, files = pipelines[-1][1][-1]
        if token in ("&&", ";", "\n"):
            pipelines.append((token, [([], {})]))
        elif token == "|":
            pipelines[-1][1].append(([], {}))
        elif token in ("<", ">"):
            if not re.fullmatch(r"[\w.-]+", name := next(rest, "")):
                return None
            files[token] = name
        else:
            words += shlex.split(token)
    commands = [words for _, pipeline in pipelines for words, _ in pipeline]
    return pipelines if all(words and words[0] in _PROGRAMS for words in commands) else None


@contextmanager
def _stream(number, name, file):
    saved, before = os.dup(number), getattr(sys, name)
    os.dup2(file.fileno(), number)
    errors = "backslashreplace" if name == "stderr" else "surrogateescape"
    try:
        with open(number, "w" if number else "r", 1, errors=errors, closefd=False) as stream:
            setattr(sys, name, stream)
            yield
    finally:
        setattr(sys, name, before)
        os.dup2(saved, number)
        os.close(saved)


def _command(words, *files):
    """Its exit status. All that a command sets in the process is put back."""
    with ExitStack() as undo:
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            undo.enter_context(_stream(number, name, files[number]))
        for number in _SIGNALS:
            undo.callback(signal.signal, number, signal.getsignal(number))
        undo.callback(setattr, log.logger, "handlers", list(log.logger.handlers))
        undo.callback(log.logger.setLevel, log.logger.level)
        undo.callback(setattr, sys, "argv", sys.argv)
        sys.argv = words
        try:
            run(_PROGRAMS[words[0]])
        except SystemExit as stop:
            return stop.code or 0
    return 0


def execute(pipelines, stdin):
    """The status, as with pipefail, the output and the errors. Files stand in for pipes."""
    with ExitStack() as opened:

        def scratch():
            return opened.enter_context(tempfile.TemporaryFile(buffering=0))

        given, out, err, status = scratch(), scratch(), scratch(), 0
        given.write(stdin)
        given.seek(0)
        for operator, pipeline in pipelines:
            if operator == "&&" and status:
                continue
            source, status = given, 0
            for place, (words, files) in enumerate(pipeline, 1):
                pipe = out if place == len(pipeline) else scratch()
                reads = opened.enter_context(open(files["<"], "rb")) if "<" in files else source
                writes = opened.enter_context(open(files[">"], "wb")) if ">" in files else pipe
                status = _command(words, reads, writes, err) or status
                if pipe is not out:
                    pipe.seek(0)
                source = pipe
        out.seek(0)
        err.seek(0)
        return status, out.read(), err.read()
