"""Examples as libsvm lines, where classes and features are numbers."""

import re
from typing import IO

from reductions_cli import notes
from reductions_cli.errors import DataError, UsageError, count, listing
from reductions_cli.limits import how_to_raise
from reductions_cli.tables.cells import number_text
from reductions_cli.tables.examples import check_feature_count, read_examples
from reductions_cli.tables.schema import Schema
from reductions_cli.text.classes import (
    as_bytes,
    class_key,
    in_order,
    negative_then_positive,
    polarity,
)
from reductions_cli.text.numbers import NUMBER
from reductions_cli.text.source import Source

_NUMBERED = re.compile(r"([^|]*)\|(0|[1-9][0-9]{0,9})")


def write_libsvm(source: Source, schema: Schema, out: IO[bytes], weights: IO[bytes] | None) -> None:
    _number(source, schema)
    classes = {class_key(name): str(n) for name, n in (schema.libsvm_classes or {}).items()}
    numbers = {name: number for number, name in enumerate(schema.libsvm_features or (), 1)}
    unknown = unlabelled = 0
    for example in read_examples(source, last=True):
        pairs = []
        for name, value in example.features.items():
            number = numbers.get(name) if numbers else _own_number(name)
            if value and number is None:
                unknown += 1
            elif value:
                pairs.append((number, value))
        unlabelled += not example.label
        label = classes.get(class_key(example.label), example.label) or "0"
        features = "".join([f" {number}:{number_text(value)}" for number, value in sorted(pairs)])
        out.write(as_bytes(f"{label}{features}\n"))
        if weights:
            weights.write(as_bytes(number_text(example.weight) + "\n"))
        elif example.weight != 1:
            notes.warn("libsvm lines have no weights. Keep them with --save-weights FILE.")
        if example.tag:
            notes.warn("libsvm lines have no tags, so they are left out.")
    if unknown:
        notes.warn(f"left out {count(unknown, 'value')} of features that are not in the schema.")
    if unlabelled:
        notes.warn(f"libsvm needs a label, so {count(unlabelled, 'example')} without one got 0.")


def _own_number(name: str) -> int | None:
    numbered = _NUMBERED.fullmatch(name)
    return int(numbered[2]) if numbered else None


def _number(source: Source, schema: Schema) -> None:
    """Give numbers to the classes and features that have none in the schema."""
    labels: dict[str, str] = {}
    names: dict[str, None] = {}
    for example in read_examples(source, last=False):
        if example.costs:
            raise UsageError("libsvm lines cannot hold costs. Give --to csv or --to vw.")
        if example.label:
            labels.setdefault(class_key(example.label), example.label)
        if len(labels) > source.limits.classes:
            raise DataError(
                f"there are over {source.limits.classes:,} classes. "
                f"Allow it with {how_to_raise('classes')}."
            )
        if schema.libsvm_features is None:
            names.update(dict.fromkeys(example.features))
            check_feature_count(len(names), source)
    if schema.libsvm_features is None:
        one_namespace = len({name.partition("|")[0] for name in names}) <= 1
        keep = one_namespace and all(map(_NUMBERED.fullmatch, names))
        schema.libsvm_features = [] if keep else list(names)
    schema.libsvm_classes = _class_numbers(list(labels.values()), schema.libsvm_classes)


def _class_numbers(labels: list[str], given: dict[str, int] | None) -> dict[str, int]:
    if not given and all(NUMBER.fullmatch(as_bytes(label)) for label in labels):
        return {}
    numbers = dict(given or {})
    if not numbers and (len(labels) == 2 or (len(labels) == 1 and polarity(labels[0]) is not None)):
        numbers = dict(zip(negative_then_positive(labels, None, False), (-1, 1), strict=True))
    known = set(map(class_key, numbers))
    new = [label for label in in_order(labels) if class_key(label) not in known]
    numbers |= {label: n for n, label in enumerate(new, max(numbers.values(), default=0) + 1)}
    notes.remark(f"the classes are numbered: {listing(f'{c}={n}' for c, n in numbers.items())}.")
    return numbers
