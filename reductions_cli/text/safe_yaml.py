"""Load and dump YAML as plain values, refusing aliases and deep nesting."""

from typing import Any

import yaml

_DEEPEST = 32


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def dump_yaml(value: Any) -> bytes:
    """Return plain values as YAML."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, default_flow_style=None).encode()


def checked_loader(text: bytes) -> Any:
    """Return a safe loader of YAML that refuses what would take too long to read."""
    # The C parser is far faster, but refuses the escapes that keep names which are not UTF-8.
    fast = yaml.__with_libyaml__ and b"\\uDC" not in text
    loader = yaml.CSafeLoader if fast else yaml.SafeLoader
    depth = 0
    for event in yaml.parse(text, loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > _DEEPEST:
            raise yaml.YAMLError("aliases and deep nesting are not allowed")
    return loader


def load_yaml(text: bytes) -> Any:
    """Return the plain values in some YAML, or raise yaml.YAMLError."""
    try:
        return yaml.load(text, checked_loader(text))
    except ValueError as error:  # such as a date that does not exist
        raise yaml.YAMLError(str(error)) from error
