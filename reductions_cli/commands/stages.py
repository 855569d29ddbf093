"""A stage's words. A filter and --stack parse them with the same options, so they agree."""

import os
import re
import shlex
from dataclasses import replace
from typing import Any

import click

from reductions_cli.commands.shared import label_options
from reductions_cli.errors import UsageError, show
from reductions_cli.io.batch import LabelOptions
from reductions_cli.io.code_file import read_code_file
from reductions_cli.reductions import codes
from reductions_cli.reductions.base import Option
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.reductions.stack import StageRequest

# The stages that each word stands for.
STAGES = {name: (name,) for name in REDUCTIONS} | {"pecoc": ("ecoc", "probe")}


def _options(word: str) -> dict[str, Option]:
    options: dict[str, Option] = {}
    for name in STAGES[word]:
        options |= {option.name: option for option in REDUCTIONS[name].options}
    if len(STAGES[word]) > 1:
        options.pop("soft", None)  # the stage below gives the probabilities
    return options


def _as_click(option: Option) -> click.Option:
    if option.kind is bool:
        return click.Option([option.flag], is_flag=True, help=option.help)
    kind = click.Choice(option.choices) if option.choices else option.kind
    default = "" if option.default is None else f"  [default: {option.default}]"
    return click.Option([option.flag], type=kind, help=option.help + default)


def stage_options(word: str) -> list[click.Parameter]:
    return [*map(_as_click, _options(word).values()), *label_options()]


def requests_from(word: str, given: dict[str, Any], seed: int = 0) -> list[StageRequest]:
    settings = {name: given.get(name) for name in _options(word)}
    if settings["seed"] is None:
        settings["seed"] = seed
    for name, option in _options(word).items():
        option.check(settings[name])
    if (code := settings.get("code")) is not None:
        settings["code"] = _code(code)
    return [StageRequest(name, settings) for name in STAGES[word]]


def _code(choice: str) -> str:
    if choice in codes.NAMES or re.fullmatch(r"[01]+(,[01]+)*", choice):
        return choice
    if not os.path.exists(choice):
        raise UsageError(
            f"--code is {show(choice)}, which is not a file, nor one of {', '.join(codes.NAMES)}."
        )
    return read_code_file(choice)


def parse_stack(
    text: str | None, reading: LabelOptions, seed: int
) -> tuple[list[StageRequest] | None, LabelOptions]:
    """The stages in `text`, if there is one, and `reading` with what they say about the labels."""
    if text is None:
        return None, reading
    lexer = shlex.shlex(text, posix=True, punctuation_chars="|")
    lexer.whitespace_split, lexer.commenters = True, ""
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
        return [], reading
    requests = []
    for words in stages:
        if not words or words[0] not in STAGES:
            raise UsageError(
                f"--stack has {f'no stage called {show(words[0])}' if words else 'an empty stage'}."
                f" The stages are {', '.join(STAGES)}, with | between them."
            )
        parser = click.Command(words[0], params=stage_options(words[0]), add_help_option=False)
        try:
            given = parser.make_context(words[0], words[1:]).params
        except click.UsageError as error:
            raise UsageError(
                f"in --stack, at `{words[0]}`: {error.format_message()} "
                f"See `reduce {words[0]} --help`."
            ) from error
        requests += requests_from(words[0], given, seed)
        said = {
            name: given[name] for name in ("classes", "positive", "task", "cost_cap") if given[name]
        }
        reading = replace(reading, **said)
    return requests, reading
