"""This module finds a column by its name, however that is spelled."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from reductions_cli.features.cells import tidy


def loose(name: str) -> str:
    """Return a name in the form that Unit Price, unit_price and unitPrice share."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_columns(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Return where each wanted name is: spelled the same or, if only one column fits, loosely."""
    exact = {name: index for index, name in enumerate(names)}
    similar: dict[str, int | None] = {}
    taken = set(wanted)
    for index, name in enumerate(names):
        if name not in taken:
            similar[loose(name)] = None if loose(name) in similar else index
    return [exact[name] if name in exact else similar.pop(loose(name), None) for name in wanted]


def unique_names(names: Iterable[str]) -> list[str]:
    """Return the names, with a number after each that is repeated: age, age_2."""
    uses: dict[str, int] = {}
    for name in names:
        unique = name
        while unique in uses:
            uses[name] += 1
            unique = f"{name}_{uses[name]}"
        uses[unique] = 1
    return list(uses)


def find_keys(wanted: Sequence[str], keys: Sequence[Any]) -> dict[str, Any]:
    """Return the key of a row that has each wanted name. An absent name is left out."""
    found = find_columns(wanted, [tidy(str(key)) for key in keys])
    return {name: keys[at] for name, at in zip(wanted, found, strict=True) if at is not None}
