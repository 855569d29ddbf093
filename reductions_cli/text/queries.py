"""Reading examples to answer: their features, and their labels if they are to be judged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli import notes
from reductions_cli.arrays import Array, Bools
from reductions_cli.errors import BadLine, DataError, count, listing
from reductions_cli.matrix import Matrix
from reductions_cli.problems import TWO_CLASS, Labels, Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.text.census import with_sound_features
from reductions_cli.text.classes import class_key, polarity
from reductions_cli.text.fast_features import read_matrix
from reductions_cli.text.features import Vocabulary
from reductions_cli.text.labels import parse_allowed, parse_class, parse_costs, read_each
from reductions_cli.text.lines import Lines, split_block
from reductions_cli.text.source import Source
from reductions_cli.text.stream import looks_reduced

UNSEEN = -1  # the index of a class that the model does not know


@dataclass(frozen=True)
class Queries:
    matrix: Matrix
    keys: Array  # to break ties by. They come from the features, never from the position
    tags: Sequence[bytes]
    allowed: Bools | None  # for a cost problem, the classes that each example may be given
    labels: Labels | None  # targets are class indexes, UNSEEN among them, or costs

    def __len__(self) -> int:
        return len(self.matrix)

    @classmethod
    def join(cls, parts: Sequence["Queries"]) -> "Queries":
        allowed = [part.allowed for part in parts if part.allowed is not None]
        labels = [part.labels for part in parts if part.labels is not None]
        return cls(
            Matrix.join([part.matrix for part in parts]),
            np.concatenate([part.keys for part in parts]),
            [tag for part in parts for tag in part.tags],
            np.concatenate(allowed) if allowed else None,
            Labels.join(labels) if labels else None,
        )


class QueryReader:
    def __init__(self, source: Source, stack: Stack, names: Sequence[bytes], judged: bool) -> None:
        """If the answers are to be `judged`, examples with no label are skipped."""
        self._source, self._stack, self._judged = source, stack, judged
        self._vocabulary = Vocabulary(names, grows=False)
        self._indexes = {class_key(name): index for index, name in enumerate(stack.classes)}
        self._spelled_as: dict[int, str] = {}
        self._unseen: dict[str, None] = {}
        self._unlabelled = self._examples = 0
        self._choices: set[int] = set()  # how many classes a cost example allows

    def read(self, most_rows: int) -> Iterator[Queries]:
        source = self._source
        if looks_reduced(source):
            raise DataError(
                f"{source.name}: this is a reduced stream, by its header or its tags, and a model "
                "answers the original problem. Give it the examples as they were before `reduce`."
            )
        for block in source.blocks(last=True):
            every = split_block(block, source)
            lines = every.labelled() if self._judged else every
            self._unlabelled += len(every) - len(lines)
            if source.skip_bad_lines:
                lines = with_sound_features(lines, source)
            for start in range(0, len(lines), most_rows):
                if queries := self._read(
                    lines.take(range(start, min(start + most_rows, len(lines))))
                ):
                    yield queries
        self._report()

    def _read(self, lines: Lines) -> Queries:
        allowed, labels, classes = None, None, len(self._stack.classes)
        if self._stack.problem is Problem.COST and self._judged:
            lines, costs = read_each(lines, self._costs, self._source)
            labels = Labels.of(np.array(costs, np.float64).reshape(len(lines), classes))
            allowed = ~np.isnan(labels.target)
        elif self._stack.problem is Problem.COST:
            lines, rows = read_each(lines, self._allowed, self._source)
            allowed = np.array(rows, bool).reshape(len(lines), classes)
        elif self._judged:
            lines, pairs = read_each(lines, self._index_and_weight, self._source)
            table = np.array(pairs, np.float64).reshape(len(lines), 2)
            labels = Labels.of(table[:, 0].astype(np.int64), table[:, 1])
        else:
            lines, _ = read_each(lines, _check_unused_label, self._source)

        if allowed is not None:
            self._choices.update(np.unique(allowed.sum(axis=1)).tolist())
            self._examples += len(lines)

        def reject(index: int, fault: BadLine) -> None:
            self._source.reject(lines.name, lines.numbers[index], fault)

        matrix = read_matrix(lines.features, self._vocabulary, reject)
        two_class = self._stack.problem in TWO_CLASS
        keys = np.zeros(len(matrix), np.uint64) if two_class else matrix.fingerprints()
        return Queries(matrix, keys, lines.tags, allowed, labels)

    def _index(self, name: str) -> int:
        key = class_key(name)
        index = self._indexes.get(key, UNSEEN)
        if index == UNSEEN and self._stack.problem in TWO_CLASS:
            # A model trained on -1 and 1 can be judged on 0 and 1, but not on all three.
            meanings = [polarity(known) for known in self._stack.classes]
            if polarity(name) is not None and set(meanings) == {False, True}:
                index = meanings.index(polarity(name))
        if index == UNSEEN:
            self._unseen[name] = None
        elif self._spelled_as.setdefault(index, key) != key:
            raise BadLine(
                f"the labels {self._spelled_as[index]} and {key} would both be the model's "
                f"{self._stack.classes[index]}. Spell the two classes one way each."
            )
        return index

    def _index_and_weight(self, text: bytes) -> tuple[int, float]:
        name, weight = parse_class(text)
        return self._index(name), weight

    def _check_some_known(self, indexes: Sequence[int]) -> None:
        if set(indexes) == {UNSEEN}:
            raise BadLine(
                f"this example allows none of the model's classes ({listing(self._stack.classes)})."
                " Allow one of them, or list no classes."
            )

    def _costs(self, text: bytes) -> list[float]:
        by_index = {self._index(name): cost for name, cost in parse_costs(text).items()}
        self._check_some_known(list(by_index))
        return [by_index.get(index, np.nan) for index in range(len(self._stack.classes))]

    def _allowed(self, text: bytes) -> list[bool]:
        indexes = {self._index(name) for name in parse_allowed(text)}
        self._check_some_known(list(indexes))
        return [not indexes or index in indexes for index in range(len(self._stack.classes))]

    def _report(self) -> None:
        self._source.report_skipped()
        if self._unlabelled:
            notes.warn(f"skipped {count(self._unlabelled, 'example')} with no label.")
        if self._unseen:
            cost = self._stack.problem is Problem.COST
            notes.warn(
                f"the model never saw {count(len(self._unseen), 'class', 'classes')} of this "
                f"file ({listing(self._unseen)}). "
                + ("It never answers with one." if cost else "Each example of one is a mistake.")
            )
        if self._choices == {1} and min(self._examples, len(self._stack.classes)) > 1:
            notes.warn(
                f"every example of {self._source.name} allows one class, so that is its answer. "
                "To a cost model, a label lists the classes allowed: remove it for a free choice."
            )
        seen, unknown = self._vocabulary.seen, self._vocabulary.unknown
        if unknown > 0.9 * seen and self._vocabulary:
            notes.warn(
                f"the model knows only {1 - unknown / seen:.0%} of the features in "
                f"{self._source.name}. It is probably the wrong file, or another namespace."
            )


def _check_unused_label(text: bytes) -> None:
    """The label is not needed, but a malformed one shows that the line is not what it seems."""
    if text.strip():
        parse_class(text)
