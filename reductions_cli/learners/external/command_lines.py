"""Turn a learner file's command templates into argument lists that can run on this machine."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cache

from reductions_cli.learners.external.spec import PLACEHOLDER, Spec, Words


def fill(command: Sequence[str], values: Mapping[str, str], args: Words = ()) -> list[str]:
    """Substitute the placeholders, in one pass so that braces in a path stay as they are."""

    def value(found: re.Match[str]) -> str:
        if found[1].startswith("env:"):
            return os.environ.get(found[1].removeprefix("env:"), "")
        if found[1].startswith("python:"):
            return sys.executable if _module_file(found[1].removeprefix("python:")) else ""
        return sys.executable if found[1] == "python" else values.get(found[1], found[0])

    filled: list[str] = []
    for word in command:
        filled += args if word == "{args}" else [PLACEHOLDER.sub(value, word)]
    return filled


def merge_args(defaults: Words, given: Words) -> Words:
    """Return the user's flags, after those defaults that they do not replace."""
    replaced = {_flag_name(word) for word in given} - {None}
    kept = []
    dropping = False
    for word in defaults:
        if (name := _flag_name(word)) is not None:
            dropping = name in replaced
        if not dropping:
            kept.append(word)
    return (*kept, *given)


def _flag_name(word: str) -> str | None:
    found = re.match(r"--?[A-Za-z][^=]*|\w+(?==)", word)
    return found[0] if found else None


def with_program(spec: Spec, command: Words, here: str) -> Words | None:
    """Return `command` with the first launcher of its program that is installed, or None."""
    for launcher in spec.programs.get(command[0], (command[:1],)):
        if _can_start(tuple(fill(launcher, {"here": here}))):
            return (*launcher, *command[1:])
    return None


def sklearn_launcher(command: Sequence[str]) -> list[str] | None:
    """Return the words that start our scikit-learn program, if the command is for that."""
    launcher = [sys.executable, "-P", "-m", "reductions_cli.learners.sklearn_program"]
    return launcher if list(command[: len(launcher)]) == launcher else None


def named_files(unfilled: Words, command: Sequence[str]) -> list[str]:
    """Return the program, the files among its arguments and the Python modules that it needs."""
    modules = re.findall(r"\{python:(\w+)\}", " ".join(unfilled))
    arguments = (word.rpartition("=")[2] for word in command[1:])
    paths = [shutil.which(command[0]), *arguments, *map(_module_file, modules)]
    return [path for path in paths if path and os.path.isfile(path)]


def _module_file(module: str) -> str | None:
    found = importlib.util.find_spec(module)
    return found.origin if found else None


def _can_start(launcher: Words) -> bool:
    if not all(launcher) or not shutil.which(launcher[0]):
        return False
    if len(launcher) > 2 and launcher[1] == "-m":
        return _has_module(launcher[0], launcher[2].partition(".")[0])
    return all(os.path.exists(word) for word in launcher[1:] if os.path.isabs(word))


@cache
def _has_module(python: str, module: str) -> bool:
    if python == sys.executable:
        return importlib.util.find_spec(module) is not None
    test = "import importlib.util as u, sys; sys.exit(u.find_spec(sys.argv[1]) is None)"
    return subprocess.run([python, "-c", test, module], capture_output=True).returncode == 0
