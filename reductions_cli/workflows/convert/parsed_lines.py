"""This module parses VW lines for the libsvm and CSV writers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from reductions_cli.arrays import Array, Ints
from reductions_cli.data.classes import as_text
from reductions_cli.data.vocabulary import Entries, Vocabulary
from reductions_cli.errors import BadLine, DataError
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.source import Source
from reductions_cli.formats.vw.fast_features import read_entries
from reductions_cli.formats.vw.fast_labels import are_sound_classes
from reductions_cli.formats.vw.labels import has_costs, is_logged, parse_class, parse_costs
from reductions_cli.formats.vw.lines import split_block
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.limits import how_to_raise

_MOST_REMEMBERED = 200_000  # names, where they are kept only to save time


class Example(NamedTuple):
    """This is one parsed VW line."""

    label: str
    weight: float
    costs: dict[str, float]
    tag: str
    features: dict[str, float]  # by `namespace|name`
    line: bytes


class FeatureNames:
    """This caches what `read` makes of each feature's name. It starts again when large."""

    def __init__(self, read: Callable[[str], Any] = str, kind: type = object) -> None:
        self._vocabulary = Vocabulary()
        self._read = read
        self._values: Array = np.zeros(0, kind)

    def vocabulary(self) -> Vocabulary:
        """Return the vocabulary for the next block."""
        if len(self._vocabulary) > _MOST_REMEMBERED:
            self._vocabulary = Vocabulary()
            self._values = self._values[:0]
        return self._vocabulary

    def of(self, columns: Ints) -> Array:
        """Return what `read` makes of the features that have these numbers."""
        new = islice(reversed(self._vocabulary.numbers), len(self._vocabulary) - len(self._values))
        values = np.fromiter((self._read(as_text(name)) for name in new), self._values.dtype)
        self._values = np.append(self._values, values[::-1])
        return self._values[columns]


def read_blocks(
    source: Source, vocabulary: Callable[[], Vocabulary], *, last: bool
) -> Iterator[tuple[TextBatch, Entries]]:
    """Yield the sound lines, with their features."""
    found = False
    for block in source.files.blocks(last=last):
        with source.bad_lines.in_order():
            lines = split_block(block, source.bad_lines)
            if not are_sound_classes(lines):
                lines, _ = lines.parse_labels(_label, source.bad_lines)
            lines, entries = _with_entries(lines, vocabulary(), source)
        if lines:
            found = True
            yield lines, entries
    if not found:
        source.bad_lines.report()
        raise DataError(f"{source.name}: there are no examples. Check the file.")


def _with_entries(
    lines: TextBatch, vocabulary: Vocabulary, source: Source
) -> tuple[TextBatch, Entries]:
    sound = np.ones(len(lines), bool)

    def reject(index: int, fault: BadLine) -> None:
        source.bad_lines.reject(lines.name, lines.numbers[index], fault)
        sound[index] = False

    parts = list(read_entries(lines.features, vocabulary, reject))
    lengths = np.concatenate([np.bincount(part.rows, minlength=part.height) for part in parts])
    entries = Entries(
        int(sound.sum()),
        np.repeat(np.cumsum(sound) - 1, lengths),
        np.concatenate([part.columns for part in parts]),
        np.concatenate([part.values for part in parts]),
    )
    return lines.take(np.flatnonzero(sound).tolist()), entries


def read_examples(source: Source, *, last: bool) -> Iterator[Example]:
    """Yield each sound line, parsed."""
    names = FeatureNames()
    for lines, entries in read_blocks(source, names.vocabulary, last=last):
        keys = names.of(entries.columns).tolist()
        numbers = entries.values.tolist()
        bounds = pairwise(np.searchsorted(entries.rows, np.arange(len(lines) + 1)).tolist())
        labels = lines.parse_labels(_label, source.bad_lines)[1]
        rows = zip(labels, lines.tags, bounds, whole_lines(lines.labels, lines), strict=True)
        for label, tag, (start, end), line in rows:
            yield Example(*label, as_text(tag), _added(keys[start:end], numbers[start:end]), line)


def whole_lines(labels: Sequence[bytes], batch: Batch) -> Iterator[bytes]:
    """Yield a batch's rows as VW lines that have these labels."""
    for label, tag, features in zip(labels, batch.tags, batch.feature_texts(), strict=True):
        yield b" ".join(filter(None, [label.strip(), tag and b"'" + tag, b"|" + features]))


def _label(text: bytes) -> tuple[str, float, dict[str, float]]:
    if has_costs(text):
        if is_logged(text):
            raise BadLine("a bandit log cannot be converted. `train` and `eval` read it as it is.")
        return "", 1.0, parse_costs(text)
    name, weight = parse_class(text) if text.strip() else ("", 1.0)
    return name, weight, {}


def _added(names: list[str], values: list[float]) -> dict[str, float]:
    features = dict(zip(names, values, strict=True))
    if len(features) < len(names):
        features = dict.fromkeys(names, 0.0)
        for name, value in zip(names, values, strict=True):
            features[name] += value
    return features


def check_feature_count(features: int, source: Source) -> None:
    """Refuse input that has more features than the limit."""
    if features > source.limits.features:
        raise DataError(
            f"there are over {source.limits.features:,} features. Leave out columns of "
            f"identifiers with --ignore, or allow it with {how_to_raise('features')}."
        )
