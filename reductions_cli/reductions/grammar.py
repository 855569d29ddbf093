"""This module parses --stack, which has stages with `|` between them, each with its flags."""

import shlex
from collections.abc import Sequence
from typing import Any

from reductions_cli.errors import UsageError, show
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.registry import REDUCTIONS

# The stages that each word stands for.
STAGES = {name: (name,) for name in REDUCTIONS} | {"pecoc": ("ecoc", "probe")}


def options_of(word: str) -> dict[str, Option]:
    """Return the options of the stages that a word stands for."""
    if word not in STAGES:  # it is a user's own
        return {SEED.name: SEED}
    options = {option.name: option for name in STAGES[word] for option in REDUCTIONS[name].options}
    if len(STAGES[word]) > 1:
        options.pop("soft", None)  # the stage below gives the probabilities
    return options


def split_stages(text: str) -> list[list[str]]:
    """Return the words of each stage: its name, and then its flags."""
    lexer = shlex.shlex(text, posix=True, punctuation_chars="|")
    lexer.whitespace_split = True
    lexer.commenters = ""
    stages: list[list[str]] = [[]]
    try:
        for token in lexer:
            if token == "|":
                stages.append([])
            elif stages[-1] or token != "reduce":
                stages[-1].append(token)
    except ValueError as error:
        raise UsageError(f"--stack cannot be split into words: {error}.") from error
    if stages == [["none"]]:
        return []
    if not all(stages):
        raise UsageError(
            f"--stack has an empty stage. The stages are {', '.join(STAGES)}, with | between them."
        )
    return stages


def parse_flags(words: Sequence[str], others: Sequence[Option]) -> dict[str, Any]:
    """Return the flags among one stage's words: its own, or any of the `others`."""
    name = words[0]
    rest = iter(words[1:])
    given: dict[str, Any] = {}
    options = {option.flag: option for option in (*options_of(name).values(), *others)}
    for word in rest:
        flag, equals, value = word.partition("=")
        try:
            option = options[flag]
            if option.kind is bool and equals:
                raise ValueError
            if option.kind is bool:
                given[option.name] = True
            else:
                given[option.name] = option.kind(value if equals else next(rest))
        except (KeyError, ValueError, StopIteration) as error:
            import difflib

            cause = "has no valid value" if flag in options else "is not one of its options"
            if flag not in options and (close := difflib.get_close_matches(flag, options, 1)):
                cause += f". Perhaps you meant {close[0]}"
            raise UsageError(
                f"in --stack, at `{name}`: {show(flag)} {cause}. See `reduce {name} --help`."
            ) from error
    return given
