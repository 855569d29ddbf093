"""A tabular decision process in YAML, as formats/environment.md specifies it."""

import json
import re
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import yaml

from reductions_cli.errors import DataError, printable, show
from reductions_cli.io.opening import read_chunks
from reductions_cli.io.safe_yaml import compose_yaml
from reductions_cli.rl.environment import check_actions, sight
from reductions_cli.rl.tabular import Outcome, Tabular
from reductions_cli.text.numbers import LARGEST, NUMBER

VERSION = 1


def read_tabular(path: str) -> Tabular:
    name = printable(path)
    try:
        return _tabular(_as_typed(compose_yaml(b"".join(read_chunks(path)))))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise DataError(f"{name}:{line}: this is not valid YAML: {error.problem}.") from error
    except (yaml.YAMLError, ValueError) as error:
        raise DataError(f"{name}: {printable(str(error))}. See formats/environment.md.") from error


def _as_typed(node: yaml.Node | None, observed: bool = False) -> Any:
    """Names keep their spelling, where YAML would make 011 nine and 1_10 the same as 11_0."""
    if isinstance(node, yaml.SequenceNode):
        return [_as_typed(item, observed) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        values: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in values:
                line = key.start_mark.line + 1
                raise ValueError(f"the key on line {line} is given twice, or is not a name")
            values[key.value] = _as_typed(value, observed or key.value == "observation")
        return values
    if not isinstance(node, yaml.ScalarNode) or node.tag.endswith(":null"):
        return None
    if (
        observed
        and not node.style
        and (NUMBER.fullmatch(node.value.encode()) or node.value in ("true", "false"))
    ):
        with suppress(ValueError):  # such as 011, which stays a word
            return json.loads(re.sub(r"^([+-]?)\.", r"\g<1>0.", node.value).removeprefix("+"))
    return node.value


def _mapping(value: Any, where: str, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{where} must be lines of `key: value`")
    named: dict[str, Any] = value
    if unknown := [key for key in named if keys and key not in keys]:
        raise ValueError(f"{where} has {show(unknown[0])}, which is not one of {', '.join(keys)}")
    return named


def _name(value: Any, where: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{where} needs a name")
    return value


def _number(value: Any, where: str) -> float:
    """A decimal, or a fraction such as 1/3."""
    try:
        above, _, below = str(value).partition("/")
        number = float(above) / float(below or 1)
    except (ValueError, ZeroDivisionError):
        number = float("nan")
    if not abs(number) <= LARGEST:
        raise ValueError(f"{where} is {show(str(value))}, which is not a finite number")
    return number


def _check_chances(chances: list[float], where: str) -> list[float]:
    if min(chances, default=0) < 0 or abs(sum(chances) - 1) > 2e-3:
        raise ValueError(f"the probabilities of {where} must be 0 or more and add up to 1")
    return [chance / sum(chances) for chance in chances]


def _tabular(document: Any) -> Tabular:
    if _mapping(document, "the file").get("version") != str(VERSION):
        raise ValueError(f"`version` must be {VERSION}. If the file is newer, upgrade reductions")
    top = _mapping(document, "the file", ("version", "actions", "start", "states"))
    if not isinstance(top.get("actions"), list):
        raise ValueError("`actions` must be a list, such as [left, right]")
    actions = check_actions([_name(action, "`actions`") for action in top["actions"]])
    states = {
        state: _mapping(body or {}, f"state {state}", ("observation", "moves"))
        for state, body in _mapping(top.get("states"), "`states`").items()
    }
    moves: dict[Hashable, list[list[Outcome]]] = {}
    for state, body in states.items():
        if "moves" in body:
            given = _mapping(body["moves"], f"`moves` of state {state}", actions)
            moves[state] = [
                _outcomes(given.get(a), f"{a} in state {state}", states) for a in actions
            ]
    start = top.get("start")
    start = _mapping(start, "`start`") if isinstance(start, dict) else {_name(start, "`start`"): 1}
    if stuck := [state for state in start if state not in moves]:
        raise ValueError(f"`start` has {show(stuck[0])}, which is not a state with moves")
    chances = _check_chances(
        [_number(p, "a start's probability") for p in start.values()], "`start`"
    )
    seen: dict[Hashable, Any] = {s: body.get("observation", s) for s, body in states.items()}
    for observation in seen.values():
        sight(observation)
    return Tabular(actions, dict(zip(start, chances, strict=True)), moves, seen)


def _outcomes(given: Any, where: str, states: dict[str, dict[str, Any]]) -> list[Outcome]:
    if given is None:
        raise ValueError(f"nothing follows {where}. Give every action of a state that has moves")
    outcomes = []
    for each in given if isinstance(given, list) else [given]:
        keys = _mapping(
            each if isinstance(each, dict) else {"to": each}, where, ("to", "p", "reward")
        )
        after = _name(keys.get("to"), f"`to` of {where}")
        if after not in states:
            raise ValueError(f"{where} leads to {show(after)}, which is not a state")
        chance = _number(keys.get("p", 1), f"`p` of {where}")
        reward = _number(keys.get("reward", 0), f"`reward` of {where}")
        outcomes.append(Outcome(chance, after, reward, "moves" not in states[after]))
    chances = _check_chances([outcome.chance for outcome in outcomes], where)
    return [o._replace(chance=p) for o, p in zip(outcomes, chances, strict=True) if p]
