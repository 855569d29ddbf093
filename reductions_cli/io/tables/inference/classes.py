"""The classes of a label column, where spellings that differ only in case are one class."""

import re
from collections import Counter

from reductions_cli import log
from reductions_cli.data.classes import class_key, in_order, polarity
from reductions_cli.errors import UsageError, listing, show
from reductions_cli.io.tables.cells import lookalikes, tidy
from reductions_cli.io.tables.schema import Schema

_WHOLE_WITH_COMMA = re.compile(r"(-?[0-9]+),00?")
_OTHER_LIST = re.compile(r"""[;|]|^[\[{'"]""")


def label_key(cell: str, keep_case: bool | None) -> str:
    name = tidy(cell)
    if whole := _WHOLE_WITH_COMMA.fullmatch(name):
        name = whole[1]
    return class_key(name if keep_case else name.casefold())


def settle_classes(cells: Counter[str], schema: Schema) -> None:
    """Add each new class to the schema, in its commonest spelling."""
    known = {label_key(name, schema.keep_case): name for name in schema.classes}
    new: dict[str, str] = {}
    merged = []
    spellings: Counter[str] = Counter()
    for cell, times in cells.items():
        spellings[tidy(cell)] += times
    for name, _ in spellings.most_common():
        key = label_key(name, schema.keep_case)
        chosen = known.get(key) or new.setdefault(
            key, key if "," in name and "," not in key else name
        )
        if chosen != name and chosen.casefold() == name.casefold():
            merged.append(f"{show(name)} as {show(chosen)}")
    _warn_of_merged_numbers(spellings, schema)
    if merged:
        log.info(f"read the labels {listing(dict.fromkeys(merged), 4)}. See --keep-case.")
    if known and new:
        log.warn(f"some classes are not in the schema: {listing(map(show, new.values()))}.")
    elif not schema.keep_case and (pair := lookalikes(new.values())):
        log.warn(f"the labels {show(pair[0])} and {show(pair[1])} are kept as two classes.")
    if schema.label_form == "list" and (odd := next(filter(_OTHER_LIST.search, new.values()), "")):
        log.warn(
            f"{show(odd)} is read as one label. In a list, put only commas between the labels, "
            "with no brackets or quotes: a,b,c."
        )
    schema.classes += in_order(new.values())


def _warn_of_merged_numbers(spellings: Counter[str], schema: Schema) -> None:
    first: dict[str, str] = {}
    for name in spellings:
        other = first.setdefault(label_key(name, schema.keep_case), name)
        if other.casefold() != name.casefold():
            log.warn(
                f"the labels {show(other)} and {show(name)} are one number, so they are one "
                "class. If they are different codes, put a letter before every label.",
                topic="merged labels",
            )


def positive_key(schema: Schema) -> str:
    """The class that counts as yes: the one that was named, or the one that says so."""
    keys = [label_key(name, schema.keep_case) for name in schema.classes]
    classes = listing(map(show, schema.classes))
    if schema.positive is not None:
        key = label_key(schema.positive, schema.keep_case)
        if keys and key not in keys:
            raise UsageError(
                f"--positive is {show(schema.positive)}, but the labels are {classes}."
            )
        return key
    if any(polarity(key) is None for key in keys) or sum(map(bool, map(polarity, keys))) > 1:
        raise UsageError(f"the labels are {classes}. Say which earns the amount, with --positive.")
    return next((key for key in keys if polarity(key)), "")


def listed(cell: str) -> list[str]:
    """The labels in a cell that may hold several."""
    return [name for name in map(str.strip, cell.split(",")) if name]
