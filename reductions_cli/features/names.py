"""Columns' names, and finding a column by one."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from reductions_cli.features.cells import tidy


def loose(name: str) -> str:
    """Unit Price, unit_price and unitPrice are the same column."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_columns(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name is: spelled the same, or else loosely, if only one column fits."""
    exact = {name: index for index, name in enumerate(names)}
    similar: dict[str, int | None] = {}
    taken = set(wanted)
    for index, name in enumerate(names):
        if name not in taken:
            similar[loose(name)] = None if loose(name) in similar else index
    return [exact[name] if name in exact else similar.pop(loose(name), None) for name in wanted]


def unique_names(names: Iterable[str]) -> list[str]:
    """A repeated name gets a number: age, age_2."""
    uses: dict[str, int] = {}
    for name in names:
        unique = name
        while unique in uses:
            uses[name] += 1
            unique = f"{name}_{uses[name]}"
        uses[unique] = 1
    return list(uses)


def find_keys(wanted: Sequence[str], keys: Sequence[Any]) -> dict[str, Any]:
    """Likewise among a row's keys, which need not be text. An absent name is left out."""
    found = find_columns(wanted, [tidy(str(key)) for key in keys])
    return {name: keys[at] for name, at in zip(wanted, found, strict=True) if at is not None}
