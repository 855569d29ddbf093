"""Read a hand-written YAML file and check it against a type, with line numbers in errors.

msgspec does the checking. A type's `Meta(description=...)` completes "`key` must be ...".
"""

import difflib
import re
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import inspect as types

from reductions_cli.errors import DataError, printable, show
from reductions_cli.system.opening import display_name, read_chunks
from reductions_cli.text.safe_yaml import checked_loader

Document = TypeVar("Document")
_RECORDS = (types.DataclassType, types.TypedDictType)
# In these keys of a learner file, a name may be given twice and the last counts.
_LAST_WINS = ("`environment`", "`hints`", "`programs`", "`refused_args`")
_BOOLEANS = {"true": True, "false": False, "yes": True, "no": False}
_EXPECTED = {
    types.StrType: 'plain text. Put quotes round braces, colons and names such as "yes"',
    types.BoolType: "one of true, false",
    types.CollectionType: "a list: [a, b], or a `- ` on each line",
    types.Type: "lines of `key: value`",
}


def matching(pattern: str, description: str) -> msgspec.Meta:
    """Return the constraint that a string matches a pattern."""
    return msgspec.Meta(pattern=rf"\A(?:{pattern})\Z", description=description)


def one_of(*choices: str) -> msgspec.Meta:
    """Return the constraint that a string is one of some words."""
    return matching("|".join(map(re.escape, choices)), f"one of {', '.join(choices)}")


@dataclass(frozen=True)
class Location:
    """This is a YAML node, which prints as FILE:LINE. Indexing it by an absent key gives itself."""

    file: str
    node: yaml.Node

    def __str__(self) -> str:
        return f"{self.file}:{self.node.start_mark.line + 1}"

    def __getitem__(self, key: str | int) -> "Location":
        children = {}
        if isinstance(self.node, yaml.MappingNode):
            children = {str(name.value): value for name, value in self.node.value}
        elif isinstance(self.node, yaml.SequenceNode):
            children = {str(index): item for index, item in enumerate(self.node.value)}
        return Location(self.file, children.get(str(key), self.node))

    def error(self, message: str) -> DataError:
        """Return an error that names this node's file and line."""
        return DataError(f"{self}: {printable(message)}")


def read_yaml(
    path: str,
    kind: type[Document],
    version: int,
    *,
    aliases: bool = False,
    resolve: bool = False,
    most_bytes: int | None = None,
) -> tuple[Document, Location]:
    """Return the file as a `kind`, and its root for later errors.

    Its `version` key is checked first. Scalars stay as typed unless `resolve`, under which YAML
    makes 010 eight and `no` false.
    """
    name = display_name(path)
    text = bytearray()
    for chunk in read_chunks(path):
        text += chunk
        if most_bytes and len(text) > most_bytes:
            raise DataError(f"{name}: this is too large to be the YAML file that was expected.")
    try:
        loader = yaml.SafeLoader if aliases else checked_loader(bytes(text))
        if (node := yaml.compose(bytes(text), loader)) is None:
            raise DataError(f"{name}: the file is empty. Start it with `version: {version}`.")
        root = Location(name, node)
        if resolve and isinstance(node, yaml.MappingNode):
            yaml.constructor.SafeConstructor().flatten_mapping(node)
        _take_version(root, version)
        plain = _plain(root, types.type_info(kind), "the file", resolve)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = printable(" ".join(str(getattr(error, "problem", None) or error).split()))
        raise DataError(
            f"{name}{f':{mark.line + 1}' if mark else ''}: this is not valid YAML ({cause}). "
            "Save it as UTF-8, check the indents, and put quotes round braces, commas or colons."
        ) from error
    try:
        return msgspec.convert(plain, kind), root
    except msgspec.ValidationError as error:
        raise _located(str(error), plain, kind, root) from error


def _take_version(root: Location, version: int) -> None:
    given = root["version"]
    if given.node is root.node:
        raise root.error(f"`version` is missing. Start the file with `version: {version}`.")
    if str(given.node.value).lstrip("+0") not in map(str, range(1, version + 1)):
        known = " or ".join(map(str, range(1, version + 1)))
        raise given.error(f"`version` must be {known}. If the file is newer, upgrade reductions.")
    root.node.value = [pair for pair in root.node.value if pair[0].value != "version"]


def _bare(info: types.Type, node: yaml.Node) -> Any:
    """Return the type without its metadata. Of a union, the member that has the node's shape."""
    if isinstance(info, types.Metadata):
        return _bare(info.type, node)
    if not isinstance(info, types.UnionType):
        return info
    members = [_bare(member, node) for member in info.types]
    shapes: dict[type, Any] = {
        yaml.MappingNode: (types.DictType, *_RECORDS),
        yaml.SequenceNode: types.CollectionType,
    }
    shape = shapes.get(type(node), types.StrType)
    fallback = types.NoneType() if info.includes_none and node.tag.endswith(":null") else members[0]
    return next((member for member in members if isinstance(member, shape)), fallback)


def _plain(at: Location, info: types.Type, key: str, resolve: bool = False) -> Any:
    """Return a node as plain values. A type with `Meta(extra={"read": function})` reads its own."""
    node = at.node
    bare = _bare(info, at.node)
    if isinstance(info, types.Metadata) and info.extra:
        return info.extra["read"](at)
    if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag or "\0" in node.value:
        raise at.error(f"{key} must be plain, with no YAML tag or zero byte.")
    if isinstance(node, yaml.MappingNode) and isinstance(bare, (types.DictType, *_RECORDS)):
        return _plain_mapping(at, bare, key, resolve)
    if isinstance(node, yaml.SequenceNode) and isinstance(bare, types.CollectionType):
        return [_plain(Location(at.file, item), bare.item_type, key) for item in node.value]
    if not isinstance(node, yaml.ScalarNode):
        return node  # of the wrong shape, which msgspec will report
    if isinstance(bare, types.BoolType):
        return _BOOLEANS.get(node.value, node.value)
    if isinstance(bare, types.IntType) and node.value.isdecimal() and len(node.value) < 19:
        return int(node.value)
    return None if isinstance(bare, types.NoneType) else node.value


def _plain_mapping(at: Location, bare: Any, key: str, resolve: bool) -> dict[str, Any]:
    fields = {field.name: field for field in getattr(bare, "fields", ())}
    values: dict[str, Any] = {}
    for name_node, node in at.node.value:
        name_at = Location(at.file, name_node)
        name = name_node.value
        if not isinstance(name, str) or "\0" in name:
            raise name_at.error(f"a key in {key} is not plain text. Put quotes round it.")
        if fields and name not in fields:
            close = difflib.get_close_matches(name, fields, 1)
            remedy = f"Did you mean `{close[0]}`?" if close else f"Use {', '.join(fields)}."
            raise name_at.error(f"{show(name)} is not a key here. {remedy}")
        if resolve:
            values[name] = yaml.constructor.SafeConstructor().construct_document(node)
        elif name in values and (fields or key not in _LAST_WINS):
            raise name_at.error(f"`{name}` is given twice. Keep one.")
        else:
            kind = fields[name].type if fields else bare.value_type
            values[name] = _plain(Location(at.file, node), kind, f"`{name}`" if fields else key)
    if missing := [name for name in fields if fields[name].required and name not in values]:
        raise at.error(f"`{missing[0]}` is missing. Add it.")
    return values


def _located(message: str, plain: Any, kind: Any, root: Location) -> DataError:
    """Follow the path in msgspec's message, such as `$.data[0].folds`, to its node and type."""

    def is_at_fault(mapping: dict[str, Any], name: str, entry: Any) -> bool:
        """msgspec does not name a dict's key, so each entry is tried alone."""
        mapping.clear()
        mapping[name] = entry
        try:
            msgspec.convert(plain, kind)
        except msgspec.ValidationError as error:
            return str(error) == message
        return False

    at = root
    info = types.type_info(kind)
    value = plain
    key = "the file"
    for field, index in re.findall(r"\.([\w-]+)|\[(\d+|\.\.\.)\]", message.rpartition("`$")[2]):
        bare = _bare(info, at.node)
        if field:
            step = field
            key = f"`{field}`"
            info = next(each.type for each in bare.fields if each.name == field)
        elif index == "...":
            step = next(
                name for name, entry in list(value.items()) if is_at_fault(value, name, entry)
            )
            info = bare.value_type
        else:
            step = int(index)
            info = bare.item_type
        at = at[step]
        value = value[step]
    if " - at `key`" in message:
        info = _bare(info, at.node).key_type
        key = f"each key of {key}"
    if isinstance(info, types.UnionType):
        info = info.types[0]
    described = getattr(info, "extra_json_schema", None) or {}
    usual = next(text for each, text in _EXPECTED.items() if isinstance(_bare(info, at.node), each))
    given = f" is {show(at.node.value)}, and" if isinstance(at.node, yaml.ScalarNode) else ""
    return at.error(f"{key}{given} must be {described.get('description', usual)}.")
