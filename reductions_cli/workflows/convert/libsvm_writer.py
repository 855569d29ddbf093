"""Write examples as libsvm lines, numbering their classes and features."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import IO

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Floats, Ints, objects
from reductions_cli.data.classes import (
    as_bytes,
    as_text,
    class_key,
    in_order,
    negative_then_positive,
    polarity,
)
from reductions_cli.data.vocabulary import Entries, Vocabulary
from reductions_cli.errors import DataError, UsageError, count, listing
from reductions_cli.features.cells import number_text
from reductions_cli.features.schema import Exports
from reductions_cli.formats.source import Source
from reductions_cli.formats.vw.fast_labels import read_classes
from reductions_cli.formats.vw.labels import has_costs
from reductions_cli.limits import how_to_raise
from reductions_cli.text import formatting
from reductions_cli.text.numbers import NUMBER
from reductions_cli.workflows.convert.parsed_lines import (
    FeatureNames,
    check_feature_count,
    read_blocks,
)

_NUMBERED = re.compile(r"([^|]*)\|(0|[1-9][0-9]{0,9})")
_MOST_SHIFTED = 100_000  # past this, the schema lists only the indexes that occur


def write_libsvm(
    source: Source, given: Exports, out: IO[bytes], weights: IO[bytes] | None
) -> Exports:
    """Write the lines, and return the numbers that their classes and features got."""
    exports = _numbered(source, given)
    classes = {class_key(name): str(n) for name, n in (exports.libsvm_classes or {}).items()}
    listed = {name: number for number, name in enumerate(exports.libsvm_features or (), 1)}
    features = FeatureNames(
        (lambda name: listed.get(name, -1)) if listed else _own_number, np.int64
    )
    unknown = 0
    unlabelled = 0
    for lines, entries in read_blocks(source, features.vocabulary, last=True):
        lines, names, kinds, own_weights = read_classes(lines, str, source.bad_lines)
        if "" in names:
            unlabelled += int(np.count_nonzero(kinds == names.index("")))
        labels = [as_bytes(classes.get(class_key(name), name) or "0") for name in names]
        rows, columns, values = _added_up(entries)
        numbers = features.of(columns)
        unknown += int(np.count_nonzero(numbers < 0))
        pairs = _pairs(entries.height, rows, numbers, values)
        out.write(b"\n".join([*map(bytes.__add__, objects(labels)[kinds], pairs), b""]))
        if weights:
            weights.write(formatting.joined(_formatted(own_weights), b"\n"))
        elif (own_weights != 1).any():
            log.warn("libsvm lines have no weights. Keep them with --save-weights FILE.")
        if any(lines.tags):
            log.warn("libsvm lines have no tags, so they are left out.")
    if unknown:
        log.warn(f"left out {count(unknown, 'value')} of features that are not in the schema.")
    if unlabelled:
        log.warn(f"libsvm needs a label, so {count(unlabelled, 'example')} without one got 0.")
    return exports


def _formatted(values: Floats) -> Array:
    return formatting.significant(values, 15, lambda value: number_text(value).encode())


def _added_up(entries: Entries) -> tuple[Ints, Ints, Floats]:
    """Sum repeated features and drop zeros. The order of addition is kept, as it affects digits."""
    keys = entries.rows << 32 | entries.columns
    values = entries.values
    if (np.diff(keys) <= 0).any():
        keys, kinds = np.unique(keys, return_inverse=True)
        values = np.bincount(kinds, values).astype(np.float64)
    keys = keys[values != 0]
    values = values[values != 0]
    return keys >> 32, keys & 0xFFFFFFFF, values


def _pairs(height: int, rows: Ints, numbers: Ints, values: Floats) -> list[bytes]:
    """Return each row's NUMBER:VALUE pairs, in order, without those whose number is -1."""
    keys = rows << 34 | numbers
    order = np.flatnonzero(numbers >= 0)
    if (np.diff(keys[order]) <= 0).any():
        order = order[np.lexsort([values[order], keys[order]])]
    starts = np.searchsorted(rows[order], np.arange(height + 1))
    pairs = b" ", formatting.whole(numbers[order]), b":", _formatted(values[order])
    return formatting.by_row(starts, *pairs)


def _own_number(name: str) -> int:
    numbered = _NUMBERED.fullmatch(name)
    if numbered and numbered[2] == "0":
        log.warn("this schema keeps index 0, which LIBSVM's tools refuse. Save a new one.")
    return int(numbered[2]) if numbered else -1


def _numbered(source: Source, exports: Exports) -> Exports:
    """Return the exports with numbers for the classes and features that had none."""
    labels: dict[str, str] = {}
    met = Vocabulary(grows=exports.libsvm_features is None)
    for lines, _ in read_blocks(source, lambda: met, last=False):
        if any(map(has_costs, lines.labels)):
            raise UsageError("libsvm lines cannot hold costs. Give --to csv or --to vw.")
        for label in filter(None, read_classes(lines, str, source.bad_lines)[1]):
            labels.setdefault(class_key(label), label)
        if len(labels) > source.limits.classes:
            raise DataError(
                f"there are over {source.limits.classes:,} classes. "
                f"Allow it with {how_to_raise('classes')}."
            )
        check_feature_count(len(met), source)
    features = exports.libsvm_features
    if features is None:
        features = _feature_list(list(map(as_text, met.numbers)))
    classes = _class_numbers(list(labels.values()), exports.libsvm_classes)
    return replace(exports, libsvm_features=features, libsvm_classes=classes)


def _feature_list(names: list[str]) -> list[str]:
    """Return the features in libsvm order, or [] if their names are already indexes from 1."""
    namespaces = {name.partition("|")[0] for name in names}
    if len(namespaces) != 1 or not all(map(_NUMBERED.fullmatch, names)):
        return names
    indexes: Sequence[int] = sorted(int(name.partition("|")[2]) for name in names)
    if indexes[0] > 0:
        return []
    if indexes[-1] < _MOST_SHIFTED:
        indexes = range(indexes[-1] + 1)
    log.info("the features are numbered from 0, and libsvm's from 1, so they are renumbered.")
    return [f"{namespace}|{index}" for namespace in namespaces for index in indexes]


def _class_numbers(labels: list[str], given: Mapping[str, int] | None) -> dict[str, int]:
    if not given and all(NUMBER.fullmatch(as_bytes(label)) for label in labels):
        return {}
    numbers = dict(given or {})
    if not numbers and (len(labels) == 2 or (len(labels) == 1 and polarity(labels[0]) is not None)):
        numbers = dict(zip(negative_then_positive(labels, None, False), (-1, 1), strict=True))
    known = set(map(class_key, numbers))
    new = [label for label in in_order(labels) if class_key(label) not in known]
    numbers |= {label: n for n, label in enumerate(new, max(numbers.values(), default=0) + 1)}
    log.info(f"the classes are numbered: {listing(f'{c}={n}' for c, n in numbers.items())}.")
    return numbers
