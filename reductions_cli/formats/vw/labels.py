"""This module parses a line's label: a class or a target, costs, or a logged action."""

import re
from functools import lru_cache

from reductions_cli import log
from reductions_cli.data.classes import as_text, class_key
from reductions_cli.errors import BadLine, show
from reductions_cli.text.numbers import NUMBER, parse_number

_MULTI_LABEL = re.compile(rb"[^,]+(,[^,]*)+")
LEAST_PROPENSITY = 1e-12
MOST_PROPENSITY = 1 + 1e-6  # as a sum in single precision may pass 1
MULTI_LINE = (
    "`shared` starts one of VW's multi-line examples, and single lines are expected here. "
    "Keep such blocks in a file of their own, for a model that is trained with --task choice."
)
NO_PROBABILITIES = (
    "this log has no probabilities. Add the probability with which each action was chosen: "
    '"2:0.5:0.25" is action:cost:probability. If all K actions were equally likely, it is 1/K. '
    "In a table, name its column with --propensity. If it is not known, give "
    "--estimate-propensities to `train` or `eval`."
)


def has_costs(text: bytes) -> bool:
    """Return whether a label has a `class:cost` word."""
    words = text.split() if b":" in text else ()
    return any(b":" in word and NUMBER.match(word.rpartition(b":")[2]) for word in words)


def is_logged(text: bytes) -> bool:
    """Return whether a label has an `action:cost:probability` word."""
    return any(word.count(b":") == 2 for word in text.split())


@lru_cache(maxsize=1 << 15)
def _class_name(word: bytes) -> str:
    if word == b"shared":
        raise BadLine(MULTI_LINE)
    if _MULTI_LABEL.fullmatch(word):
        raise BadLine(
            f"the label {show(word)} lists several classes (multi-label mode). "
            "Train with --task multilabel, or give each example one class."
        )
    if word.lower() == b"nan":
        raise BadLine("the label is NaN. Give the example a class, or no label at all.")
    return as_text(word)


def parse_class(text: bytes) -> tuple[str, float]:
    """Parse `label [weight [initial]]`."""
    words = text.split()
    if has_costs(text):
        parse_costs(text)  # names the mode, if it is another
        raise BadLine(
            f"the label {show(text.strip())} gives costs, where one class was expected. "
            "Give every example costs and use `secoc`, or give none."
        )
    return _class_name(words[0]), _weight(text, words)


def parse_label_list(text: bytes) -> tuple[list[str], float]:
    """Parse `label,label,... [weight]`. A blank or a lone comma is the empty list."""
    words = text.split()
    names = words[0].split(b",") if words and words[0] != b"," else []
    if has_costs(text):
        raise BadLine(
            f"the label {show(text.strip())} gives costs, where a list of labels was expected. "
            'Write "a,b,c", or leave out --task multilabel.'
        )
    if not all(names) or not all(map(NUMBER.fullmatch, words[1:])) or len(words) > 2:
        raise BadLine(
            f"{show(text.strip())} is not a list of labels. Put one comma between labels, and no "
            'spaces: "a,b,c". A weight may follow, and a tag starts with \'.'
        )
    if any(name.lower() == b"nan" for name in names):
        raise BadLine("a label is NaN. Leave it out of the list.")
    distinct = {class_key(name): name for name in map(as_text, names)}
    return list(distinct.values()), _weight(text, words) if words else 1.0


def parse_target(text: bytes) -> tuple[float, float]:
    """Parse a regression's `target [weight [initial]]`."""
    words = text.split()
    return parse_number(words[0], "the target"), _weight(text, words)


def parse_logged(text: bytes) -> tuple[str, float, float, float]:
    """Parse `action:cost:probability [weight]`."""
    words, weight = _without_weight(text)
    if len(words) > 1 and is_logged(text):
        raise BadLine(
            f"{show(text.strip())} lists more than the action that was taken, so give just "
            '"action:cost:probability". If actions vary, give each a line, as VW\'s --cb_adf does.'
        )
    parts = words[0].split(b":")
    if len(words) == 1 and len(parts) == 2:
        raise BadLine(
            f"{show(words[0])} is not a line of a bandit log: it has no probability. "
            'Give "action:cost:probability", as in "2:0.5:0.25". If it is not known, give '
            "--estimate-propensities to `train` or `eval`."
        )
    if len(words) > 1 or len(parts) != 3 or not parts[0]:
        raise BadLine(
            f"the label {show(text.strip())} is not a line of a bandit log. "
            'Give "action:cost:probability", as in "2:0.5:0.25".'
        )
    chance = parse_number(parts[2], "the probability")
    if not LEAST_PROPENSITY <= chance <= MOST_PROPENSITY:
        raise bad_propensity(chance)
    return _class_name(parts[0]), parse_number(parts[1], "the cost"), min(chance, 1), weight


def bad_propensity(chance: float) -> BadLine:
    """Return the fault of a propensity that is out of range."""
    return BadLine(
        f"the action's probability is {chance:.10g}, and must be from {LEAST_PROPENSITY:g} to 1. "
        "Give the probability with which the logging policy took it."
    )


def split_unlogged(text: bytes) -> tuple[bytes, float, float]:
    """Parse `action:cost [weight]`, from a log with no probabilities. A blank has no action."""
    if not text.strip():
        return b"", 0.0, 1.0
    words, weight = _without_weight(text)
    action, _, cost = words[0].partition(b":")
    if len(words) > 1 or not action or not cost or b":" in cost:
        raise BadLine(
            '--estimate-propensities is for labels like "2:0.5", an action and its cost, and this '
            f"is {show(text.strip())}. Leave the flag out, or fix the line."
        )
    _class_name(action)
    return action, parse_number(cost, "the cost"), weight


def _without_weight(text: bytes) -> tuple[list[bytes], float]:
    """Return the words of a logged label, and its weight.

    To VW, `1:0:0.5 3` says that 3 was allowed.
    """
    words = text.split()
    if words[0] == b"shared":
        raise BadLine(MULTI_LINE)
    if len(words) != 2 or b":" not in words[0] or not NUMBER.fullmatch(words[1]):
        return words, 1.0
    if words[1].isdigit() and words[0].partition(b":")[0].isdigit():
        raise BadLine(
            f"{show(text.strip())} lists more than the action that was taken, as VW reads it. "
            f"If {show(words[1])} is a weight, write {show(words[1] + b'.0')}. If actions vary, "
            "give each a line, as VW's --cb_adf does."
        )
    return words[:1], _weight(text, words)


def _weight(text: bytes, words: list[bytes]) -> float:
    if len(words) == 1:
        return 1.0
    if len(words) > 3:
        raise BadLine(
            f"{show(text.strip())} is more than a label and a weight. "
            "A class is one word, and a tag starts with '."
        )
    for word in words[1:]:
        if not NUMBER.match(word) and word.lower().lstrip(b"+-") not in (b"nan", b"inf"):
            raise BadLine(
                f"{show(word)} follows the label, and is not a weight. "
                "A class is one word, and a tag starts with '."
            )
    weight = parse_number(words[1], "the weight")
    if weight < 0:
        raise BadLine(
            f"the weight is {weight:g}, and weights must be 0 or more. "
            'To reward a choice, give costs: "1:0 2:-3".'
        )
    if len(words) == 3:
        parse_number(words[2], "the initial prediction")
        log.warn(
            "a third number in a label is VW's initial prediction, which is ignored.",
            topic="initial prediction",
        )
    return weight


def parse_costs(text: bytes) -> dict[str, float]:
    """Parse `class:cost ...`. A class that is left out is not allowed on this example."""
    costs: dict[str, float] = {}
    if b" qid:" in text and b":" not in text.partition(b" qid:")[0]:
        raise BadLine("qid names this row's list. Give --task ranking, or --task choice.")
    for word in text.split():
        name, colon, cost = word.partition(b":")
        spelled = _class_name(name)
        if not colon:
            raise BadLine(
                f"class {show(name)} has no cost, and an unknown cost cannot be learnt from. "
                f"Give it one, as in {show(name + b':1')}, or leave the class out."
            )
        if b":" in cost:
            raise BadLine(
                f"{show(word)} is VW's contextual-bandit mode (action:cost:probability), "
                "which this stage or model does not take. Use `train --stack offset-tree`, or "
                'give a cost for each class: "1:0.5 2:0".'
            )
        if not name:
            raise BadLine(f'the cost {show(word)} has no class. Write it as "class:cost".')
        if spelled in costs:
            raise BadLine(f"class {show(name)} has two costs. Give it one.")
        costs[spelled] = (
            float(cost) if _plain(cost) else parse_number(cost, f"the cost of {show(name)}")
        )
    return costs


def _plain(number: bytes) -> bool:
    return len(number) < 30 and number.replace(b".", b"", 1).isdigit()


def parse_allowed(text: bytes) -> list[str]:
    """Return the classes that an example of a cost problem allows, with or without costs."""
    words = text.split()
    parse_costs(b" ".join(word for word in words if b":" in word))
    return [class_key(_class_name(word.partition(b":")[0])) for word in words]


def check_label(text: bytes) -> None:
    """Raise BadLine unless it is a class, a logged action or blank."""
    if b":" in text and is_logged(text):
        parse_logged(text)
    elif text.strip():
        parse_class(text)
