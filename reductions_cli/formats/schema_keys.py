"""A schema is stored as the flat keys that formats/schema.md lists."""

from collections import defaultdict
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

from reductions_cli.features.schema import Schema

VERSION = 4


class _Key(NamedTuple):
    part: str  # of the schema
    field: str  # of that part
    since: int = 1  # the version that a file needs if it has this key


# A file has them in this order.
KEYS = {
    "columns": _Key("columns", "types"),
    "header": _Key("notation", "header"),
    "decimal": _Key("notation", "decimal"),
    "missing": _Key("notation", "missing"),
    "classes": _Key("labels", "classes"),
    "keep-case": _Key("notation", "keep_case"),
    "positive": _Key("labels", "positive"),
    "cost-classes": _Key("labels", "cost_classes"),
    "cost-matrix": _Key("labels", "cost_matrix"),
    "action-cost": _Key("labels", "action_cost"),
    "libsvm-classes": _Key("exports", "libsvm_classes"),
    "libsvm-features": _Key("exports", "libsvm_features"),
    "csv-columns": _Key("exports", "csv_columns"),
    "featurize": _Key("columns", "featurize"),
    "label-form": _Key("labels", "form"),
    "negative": _Key("labels", "negative"),
    "time": _Key("columns", "time"),
    "fills": _Key("profile", "fills"),
    "date-orders": _Key("notation", "date_orders"),
    "short-spans": _Key("profile", "short_spans"),
    "long-texts": _Key("columns", "long_texts"),
    "known-beforehand": _Key("columns", "known_beforehand"),
    "decides": _Key("labels", "decides"),
    "rates": _Key("profile", "rates"),
    "label-type": _Key("labels", "stored_type", since=3),
    "rows": _Key("profile", "rows", since=3),
    "ranges": _Key("profile", "ranges", since=3),
    "rising": _Key("profile", "rising", since=3),
    "trend": _Key("profile", "trend", since=3),
    "codes": _Key("profile", "codes", since=3),
    "zones": _Key("profile", "zones", since=3),
    "vector-lengths": _Key("columns", "vector_lengths"),
    "embed": _Key("columns", "embed", since=3),
    "encoder": _Key("encoder", "name"),
    "encoder-checksum": _Key("encoder", "checksum"),
    "propensity": _Key("labels", "propensity", since=3),
    "experiment": _Key("labels", "experiment", since=3),
    "control": _Key("labels", "control"),
    "arm-costs": _Key("labels", "arm_costs"),
    "rewards": _Key("labels", "rewards", since=4),
    "code-page": _Key("notation", "code_page", since=4),
    "encoder-revision": _Key("encoder", "revision", since=4),
    "encoder-pooling": _Key("encoder", "pooling", since=4),
    "encoder-tokens": _Key("encoder", "tokens", since=4),
    "rare-codes": _Key("profile", "rare_codes", since=4),
    "seasons": _Key("profile", "seasons", since=4),
    "reads-by-row": _Key("notation", "reads_by_row", since=4),
    "whole-numbers": _Key("profile", "whole_numbers", since=4),
    "quantiles": _Key("profile", "quantiles", since=4),
    "shares": _Key("profile", "shares", since=4),
    "centres": _Key("profile", "centres", since=4),
    "spreads": _Key("profile", "spreads", since=4),
    "radii": _Key("profile", "radii", since=4),
    "raw": _Key("columns", "raw", since=4),
    "raw-types": _Key("columns", "raw_types", since=4),
}


def schema_state(schema: Schema) -> dict[str, Any]:
    """Return the keys that differ from their defaults, under the least version that has them."""
    defaults = Schema()
    given = {
        name: deepcopy(_value(schema, key))
        for name, key in KEYS.items()
        if _value(schema, key) != _value(defaults, key)
    }
    version = max([_version_of_types(schema), *(KEYS[name].since for name in given)])
    return {"version": version, **given}


def _value(schema: Schema, key: _Key) -> Any:
    return getattr(getattr(schema, key.part), key.field)


def _version_of_types(schema: Schema) -> int:
    """Return the least version whose readers understand these columns and labels."""
    if schema.named("items", "duration", "vector"):
        return 3
    labels = schema.labels
    if schema.columns.featurize or labels.form != "class" or labels.negative or schema.is_log:
        return 2
    return 1


def schema_from_state(state: Mapping[str, Any]) -> Schema:
    """Return the schema that has these keys, whose types have been checked."""
    by_part: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for name in state.keys() - {"version"}:
        by_part[KEYS[name].part][KEYS[name].field] = state[name]
    defaults = Schema()
    return Schema(
        **{part: replace(getattr(defaults, part), **fields) for part, fields in by_part.items()}
    )


def schema_text(schema: Schema) -> bytes:
    """Return the contents of a schema file."""
    import yaml

    state = schema_state(schema)
    return yaml.safe_dump(state, sort_keys=False, allow_unicode=True, encoding="utf-8")
