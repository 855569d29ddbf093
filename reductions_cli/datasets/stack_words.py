"""This module turns the words of a filter or of --stack into requests for stages."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import UsageError, show
from reductions_cli.formats.code_file import read_code_file
from reductions_cli.reductions.codes import NAMES
from reductions_cli.reductions.grammar import STAGES, options_of, parse_flags, split_stages
from reductions_cli.reductions.options import Option
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest

if TYPE_CHECKING:
    from reductions_cli.user_stages.catalog import StageChoice, StageFinder

# The words of --stack or, from Python, a list of words, stage files and a user's own objects.
GivenStack: TypeAlias = "StageChoice | Sequence[StageChoice]"

# What the user can say about the labels: to a filter, to train, or inside --stack.
LABEL_OPTIONS = (
    Option(
        "classes",
        str,
        None,
        "List the classes, as in 26 (for 1 to 26), 0..9 or cat,dog,fox. This saves a pass over "
        "the data.",
    ),
    Option("positive", str, None, "Name the positive class, if there are two."),
    Option(
        "task",
        str,
        None,
        "Name the problem, if the labels and the stack do not imply it. For regression, give mean "
        "or quantile.",
        choices=tuple(map(str, Problem)),
    ),
    Option(
        "balanced",
        bool,
        None,
        "Correct class imbalance, by giving every class the same total weight.",
    ),
    Option(
        "cost_cap",
        float,
        None,
        "In training, cap each cost at this much above its example's lowest, or give inf for no "
        "cap. By default only extreme costs are capped.",
        above=0,
    ),
)


def label_options(given: Mapping[str, Any], base: LabelOptions | None = None) -> LabelOptions:
    """Return `base`, with those of `LABEL_OPTIONS` that are in `given`."""
    said = {each.name: each.check(given.get(each.name)) for each in LABEL_OPTIONS}
    said["task"] = Problem(said["task"]) if said["task"] else None
    said["partial"] = given.get("partial")
    # A flag that is off was not given, so it must leave the base's value as it is.
    said["balanced"] = said["balanced"] or None
    said["estimates_propensities"] = given.get("estimate_propensities") or None
    changes = {name: value for name, value in said.items() if value is not None}
    return replace(base or LabelOptions(), **changes)


def requests_from(word: str, given: Mapping[str, Any], seed: int = 0) -> list[StageRequest]:
    """Return the stages that one word asks for, with their settings checked."""
    settings = {name: given.get(name) for name in options_of(word)}
    if settings["seed"] is None:
        settings["seed"] = seed
    for name, option in options_of(word).items():
        option.check(settings[name])
    if (code := settings.get("code")) is not None:
        settings["code"] = _code(code)
    return [StageRequest(name, settings) for name in STAGES[word]]


def _code(choice: str) -> str:
    if choice in NAMES or re.fullmatch(r"[01]+(,[01]+)*", choice):
        return choice
    if not os.path.exists(choice):
        raise UsageError(
            f"--code is {show(choice)}, which is not a file, nor one of {', '.join(NAMES)}."
        )
    return read_code_file(choice)


def parse_stack(
    stack: "GivenStack | None",
    options: LabelOptions,
    seed: int,
    finder: "StageFinder | None" = None,
) -> tuple[list[StageRequest] | None, LabelOptions]:
    """Return a stack's stages, if one is given, and `options` with what their flags add."""
    if stack is None:
        return None, options
    requests = []
    for item in stack if isinstance(stack, list | tuple) else [stack]:
        if not isinstance(item, str):
            requests.append(_users_request(item, finder, seed))
            continue
        for words in split_stages(item):
            own = None if words[0] in STAGES else _users_request(words[0], finder, seed)
            given = parse_flags(words, LABEL_OPTIONS)
            if own:
                requests.append(replace(own, settings={"seed": given.get("seed", seed)}))
            else:
                requests += requests_from(words[0], given, seed)
            options = label_options(given, options)
    return requests, options


def _users_request(choice: Any, finder: "StageFinder | None", seed: int) -> StageRequest:
    # Imported here, so that a built-in filter starts without it.
    from reductions_cli.user_stages.catalog import StageFinder

    kind = (finder or StageFinder()).kind_of(choice)
    return StageRequest(kind.name, {"seed": seed}, kind)
