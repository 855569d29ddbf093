"""The values of a learner file's keys, read from YAML nodes so that a fault knows its line."""

import re
from collections.abc import Callable

import yaml

from reductions_cli.errors import show


class Fault(Exception):
    def __init__(self, node: yaml.Node, message: str) -> None:
        super().__init__(message)
        self.line = node.start_mark.line + 1


def text(node: yaml.Node) -> str:
    """Scalars keep their spelling: YAML would make 010 eight, and `no` false."""
    if not isinstance(node, yaml.ScalarNode):
        raise Fault(node, 'must hold plain text. Put quotes round braces or colons: "{train}".')
    if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag or "\0" in node.value:
        raise Fault(node, "must hold plain text, with no YAML tag or zero byte.")
    return str(node.value)


def words(node: yaml.Node) -> tuple[str, ...]:
    if not isinstance(node, yaml.SequenceNode):
        raise Fault(node, 'must be a list, never a shell string: [program, -q, "{train}"].')
    return tuple(map(text, node.value))


def command(node: yaml.Node) -> tuple[str, ...]:
    if not (given := words(node)) or not given[0]:
        raise Fault(node, "is empty. Start it with the program's name.")
    return given


def one_of(*choices: str) -> Callable[[yaml.Node], str]:
    def read(node: yaml.Node) -> str:
        if text(node) not in choices:
            raise Fault(node, f"is {show(text(node))}, and must be one of {', '.join(choices)}.")
        return text(node)

    return read


def flag(node: yaml.Node) -> bool:
    return one_of("true", "false", "yes", "no")(node) in ("true", "yes")


def row_count(node: yaml.Node) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", text(node)):
        raise Fault(node, "must be a whole number below a million, such as 100.")
    return int(text(node))


def name(node: yaml.Node) -> str:
    if not re.fullmatch(r"\w[\w.+ -]*", text(node)):
        raise Fault(node, "must be letters, digits, dots and dashes, such as my-svm.")
    return text(node)


def labels(node: yaml.Node) -> tuple[str, ...]:
    given = tuple(map(text, node.value)) if isinstance(node, yaml.SequenceNode) else ()
    if (
        len(set(given)) != 2
        or len(given) != 2
        or not all(re.fullmatch(r"[^\s,|]+", w) for w in given)
    ):
        raise Fault(node, "must be two different words, the negative one first: [-1, 1].")
    return given


def pattern(node: yaml.Node) -> str:
    try:
        re.compile(text(node))
    except re.error as error:
        raise Fault(node, f"is not a regular expression: {error}.") from error
    return text(node)


def answer_pattern(node: yaml.Node) -> str:
    if "answer" not in re.compile(pattern(node)).groupindex:
        raise Fault(node, "needs a group that finds the answer: (?P<answer>...).")
    return text(node)


def pairs(node: yaml.Node) -> list[tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise Fault(node, "must be lines of `key: value`.")
    return list(node.value)


def texts_by_pattern(node: yaml.Node) -> dict[str, str]:
    return {pattern(key): text(value) for key, value in pairs(node)}


def environment(node: yaml.Node) -> dict[str, str]:
    variables = {text(key): text(value) for key, value in pairs(node)}
    if not all(map(str.isidentifier, variables)):
        raise Fault(node, "must map variables' names to their values: {LC_ALL: C}.")
    return variables


def programs(node: yaml.Node) -> dict[str, tuple[tuple[str, ...], ...]]:
    found = {}
    for program, ways in pairs(node):
        if not isinstance(ways, yaml.SequenceNode):
            raise Fault(ways, "must give each program a list of ways to start it: [[vw], [vw8]].")
        found[text(program)] = tuple(map(command, ways.value))
    return found


def ways(node: yaml.Node) -> tuple[tuple[tuple[str, ...], ...], ...]:
    lists = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if all(isinstance(way, yaml.SequenceNode) for way in lists):
        found = tuple(tuple(tuple(step.split()) for step in words(way)) for way in lists)
        if all(way and all(way) for way in found):
            return found
    raise Fault(node, "must be lists of flags to try in turn: [[-c 10, -c 100], [-c 0.1]].")
