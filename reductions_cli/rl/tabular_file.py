"""Read a tabular Markov decision process from YAML, as formats/environment.md specifies it."""

import json
import re
from collections.abc import Hashable
from contextlib import suppress
from typing import Annotated, Any, Required, TypedDict

import yaml
from msgspec import Meta

from reductions_cli.errors import show
from reductions_cli.limits import LARGEST
from reductions_cli.rl.environment import check_actions, time_step
from reductions_cli.rl.tabular import TabularMdp, Transition
from reductions_cli.text.numbers import NUMBER
from reductions_cli.text.typed_yaml import Location, read_yaml

VERSION = 1


def _observation(at: Location) -> Any:
    """Read an observation as JSON would. YAML would make 011 nine, and 1_10 equal to 11_0."""
    node = at.node
    if isinstance(node, yaml.SequenceNode):
        return [_observation(Location(at.file, item)) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        values = {k.value: v for k, v in node.value if isinstance(k, yaml.ScalarNode)}
        if len(values) < len(node.value):
            raise at.error("a key of this observation is given twice, or is not a name.")
        return {key: _observation(Location(at.file, item)) for key, item in values.items()}
    is_literal = NUMBER.fullmatch(node.value.encode()) or node.value in ("true", "false")
    if is_literal and isinstance(node, yaml.ScalarNode) and not node.style:
        with suppress(ValueError):  # such as 011, which stays a word
            return json.loads(re.sub(r"^([+-]?)\.", r"\g<1>0.", node.value).removeprefix("+"))
    return None if node.tag.endswith(":null") else node.value


class _Transition(TypedDict, total=False):
    to: Required[str]
    p: str
    reward: str


class _State(TypedDict, total=False):
    observation: Annotated[Any, Meta(extra={"read": _observation})]
    moves: dict[str, str | _Transition | list[str | _Transition]]


class _File(TypedDict):
    actions: list[str]
    start: str | dict[str, str]
    states: dict[str, _State | None]


def read_tabular(path: str) -> TabularMdp:
    """Return the decision process in a YAML file."""
    file, root = read_yaml(path, _File, VERSION)
    states = {state: body or _State() for state, body in file["states"].items()}
    seen: dict[Hashable, Any] = {s: body.get("observation", s) for s, body in states.items()}
    moves: dict[Hashable, list[list[Transition]]] = {}
    try:
        keys: tuple[str, ...] = ("actions",)  # of the part that is being checked
        actions = check_actions(file["actions"])
        for state, body in states.items():
            keys = ("states", state)
            time_step(seen[state])
            if unknown := [name for name in body.get("moves", {}) if name not in actions]:
                raise ValueError(f"{show(unknown[0])} is not one of {', '.join(actions)}")
            if "moves" in body:
                moves[state] = [_outcomes(states, state, action) for action in actions]
        keys = ("start",)
        start = {file["start"]: "1"} if isinstance(file["start"], str) else file["start"]
        if stuck := [state for state in start if state not in moves]:
            raise ValueError(f"`start` has {show(stuck[0])}, which is not a state with moves")
        probabilities = _distribution(list(start.values()), "`start`")
    except ValueError as error:
        for key in keys:
            root = root[key]
        raise root.error(f"{error}. See formats/environment.md.") from error
    return TabularMdp(actions, dict(zip(start, probabilities, strict=True)), moves, seen)


def _outcomes(states: dict[str, _State], state: str, action: str) -> list[Transition]:
    where = f"{action} in state {state}"
    if (given := states[state]["moves"].get(action)) is None:
        raise ValueError(f"nothing follows {where}. Give every action of a state that has moves")
    listed = given if isinstance(given, list) else [given]
    transitions = [_Transition(to=each) if isinstance(each, str) else each for each in listed]
    probabilities = _distribution([each.get("p", "1") for each in transitions], where)
    outcomes = []
    for each, probability in zip(transitions, probabilities, strict=True):
        if (after := each["to"]) not in states:
            raise ValueError(f"{where} leads to {show(after)}, which is not a state")
        reward = _number(each.get("reward", "0"), f"`reward` of {where}")
        if probability:
            outcomes.append(Transition(probability, after, reward, "moves" not in states[after]))
    return outcomes


def _distribution(texts: list[str], where: str) -> list[float]:
    given = [_number(text, f"a probability of {where}") for text in texts]
    if min(given, default=0) < 0 or abs(sum(given) - 1) > 2e-3:
        raise ValueError(f"the probabilities of {where} must be 0 or more and add up to 1")
    return [probability / sum(given) for probability in given]


def _number(text: str, where: str) -> float:
    """Return a decimal, or a fraction such as 1/3."""
    numerator, _, denominator = text.partition("/")
    with suppress(ValueError, ZeroDivisionError):
        if abs(number := float(numerator) / float(denominator or 1)) <= LARGEST:
            return number
    raise ValueError(f"{where} is {show(text)}, which is not a finite number")
