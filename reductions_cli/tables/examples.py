"""VW lines, taken apart for writing in another format."""

from collections.abc import Iterator
from typing import NamedTuple

from reductions_cli.errors import BadLine, DataError
from reductions_cli.limits import how_to_raise
from reductions_cli.text.classes import as_text
from reductions_cli.text.features import parse_features
from reductions_cli.text.labels import has_costs, parse_class, parse_costs
from reductions_cli.text.lines import split_block
from reductions_cli.text.source import Source


class Example(NamedTuple):
    label: str
    weight: float
    costs: dict[str, float]
    tag: str
    features: dict[str, float]  # by `namespace|name`
    line: bytes


def read_examples(source: Source, *, last: bool) -> Iterator[Example]:
    found = False
    for block in source.blocks(last=last):
        lines = split_block(block, source)
        for number, label, tag, features in zip(
            lines.numbers, lines.labels, lines.tags, lines.features, strict=True
        ):
            try:
                example = _example(label.strip(), tag, features)
            except BadLine as fault:
                source.reject(lines.name, number, fault)
            else:
                found = True
                yield example
    if not found:
        source.report_skipped()
        raise DataError(f"{source.name}: there are no examples. Check the file.")


def _example(label: bytes, tag: bytes, text: bytes) -> Example:
    name, weight, costs = "", 1.0, {}
    if b":" in label and has_costs(label):
        costs = parse_costs(label)
    elif label:
        name, weight = parse_class(label)
    features: dict[str, float] = {}
    for full_name, value in parse_features(text):
        key = as_text(full_name)
        features[key] = features.get(key, 0.0) + value
    line = b" ".join(filter(None, [label, tag and b"'" + tag, b"|" + text]))
    return Example(name, weight, costs, as_text(tag), features, line)


def check_feature_count(features: int, source: Source) -> None:
    if features > source.limits.features:
        raise DataError(
            f"there are over {source.limits.features:,} features. Leave out columns of "
            f"identifiers with --ignore, or allow it with {how_to_raise('features')}."
        )
