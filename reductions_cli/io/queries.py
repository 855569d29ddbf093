"""Reading examples to answer: their features, and their labels if they are to be judged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Bools
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import BadLine, DataError, count
from reductions_cli.io.label_statistics import with_sound_features
from reductions_cli.io.query_labels import ClassCosts, QueryLabels
from reductions_cli.io.source import Block, Source
from reductions_cli.io.stream import looks_reduced
from reductions_cli.io.vw.fast_features import read_matrix
from reductions_cli.io.vw.features import Vocabulary
from reductions_cli.io.vw.lines import Lines, split_block
from reductions_cli.problems import TWO_CLASS, Labels, Problem
from reductions_cli.reductions.stack import Stack


@dataclass(frozen=True)
class Queries:
    matrix: Matrix
    keys: Array  # to break ties by. They come from the features, never from the position
    tags: Sequence[bytes]
    allowed: Bools | None  # for a cost problem, the classes that each example may be given
    labels: Labels | None  # targets are class indexes, UNSEEN among them, or costs
    problem: Problem | None = None  # that the labels pose, where it may not be the model's
    line_numbers: Sequence[int] = ()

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
            parts[0].problem,
            [number for part in parts for number in part.line_numbers],
        )


class QueryReader:
    def __init__(
        self,
        source: Source,
        stack: Stack,
        names: Sequence[bytes],
        judged: bool,
        class_costs: ClassCosts | None = None,
        lists: bool | None = None,
        ordered: bool = False,
    ) -> None:
        """If the answers are to be `judged`, examples with no label are skipped.

        `lists` says whether labels list the classes allowed. None is for finding out.
        """
        self._source, self._stack, self._judged = source, stack, judged
        self._vocabulary = Vocabulary(names, grows=False, ordered=ordered)
        self._labels = QueryLabels(source, stack, class_costs, lists)
        self._unlabelled = self._examples = 0
        self._choices: set[int] = set()  # how many classes a cost example allows

    def read(self, most_rows: int) -> Iterator[Queries]:
        source = self._source
        if looks_reduced(source):
            raise DataError(
                f"{source.name}: this is a reduced stream, by its header or its tags, and a model "
                "answers the original problem. Give it the examples as they were before `reduce`."
            )
        if not self._judged:
            self._labels.look_ahead()
        for block in source.blocks(last=True):
            every = split_block(block, source)
            if not (self._judged or source.interactive):
                _warn_of_empty_line(block, every)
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
        labels = None
        if self._judged:
            lines, labels = self._labels.truth(lines)
            allowed = ~np.isnan(labels.target) if self._labels.problem is Problem.COST else None
        else:
            lines, allowed = self._labels.allowed(lines)
        if allowed is not None:
            self._choices.update(np.unique(allowed.sum(axis=1)).tolist())
            self._examples += len(lines)

        def reject(index: int, fault: BadLine) -> None:
            self._source.reject(lines.name, lines.numbers[index], fault)

        matrix = read_matrix(lines.features, self._vocabulary, reject)
        two_class = self._stack.problem in TWO_CLASS
        keys = np.zeros(len(matrix), np.uint64) if two_class else matrix.fingerprints()
        return Queries(
            matrix, keys, lines.tags, allowed, labels, self._labels.problem, lines.numbers
        )

    def _report(self) -> None:
        self._source.report_skipped()
        if self._unlabelled:
            log.warn(f"skipped {count(self._unlabelled, 'example')} with no label.")
        self._labels.report()
        one_choice = self._choices == {1} and not self._labels.lists
        if one_choice and min(self._examples, len(self._stack.classes)) > 1:
            log.warn(
                f"every example of {self._source.name} allows one class, so that is its answer. "
                "To a cost model, a label lists the classes allowed: remove it for a free choice."
            )
        seen, unknown = self._vocabulary.seen, self._vocabulary.unknown
        if unknown > 0.9 * seen and self._vocabulary:
            log.warn(
                f"the model knows only {1 - unknown / seen:.0%} of the features in "
                f"{self._source.name}. It is probably the wrong file, or another namespace."
            )


def _warn_of_empty_line(block: Block, examples: Lines) -> None:
    if examples and examples.numbers[-1] - block.first_line >= len(examples):
        for number, line in enumerate(block.lines(), block.first_line):
            if not line.strip() and number < examples.numbers[-1]:
                log.warn(
                    f"{block.name}:{number}: an empty line gets no answer, so later answers will "
                    'not line up with their lines. An example with no features is "|".',
                    topic="empty line",
                )
                return
