"""This module reads a reduced stream, which may have been through grep, sed, sort and shuf."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reductions_cli import log
from reductions_cli.data.design_features import split_design
from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import Labels
from reductions_cli.data.raw_rows import LineRows, RawRows
from reductions_cli.data.spans import taken
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.base import Input
from reductions_cli.datasets.labelled_input import LabelledBatch, LabelledInput
from reductions_cli.datasets.vw_lines import VwDataset
from reductions_cli.errors import BadLine, DataError, show
from reductions_cli.formats import stream_header
from reductions_cli.formats.batch_features import split_raw_cells
from reductions_cli.formats.input_files import Block, count_lines
from reductions_cli.formats.source import Source
from reductions_cli.formats.vw.fast_features import read_matrix
from reductions_cli.formats.vw.fast_labels import read_classes
from reductions_cli.formats.vw.lines import CONTROL
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.reductions.stack import as_printed

# The label and weight; the subproblem; and the source row with the features, which copies share.
_EXAMPLE = re.compile(rb"^([^|'\n]*)'((?:\d+/)+)r(\d{1,18}[ \t]*\|.*)", re.MULTILINE)
_SIGN_OF_STREAM = re.compile(rb"\s*(?:'@(?:reductions/|end,)|-?1 (?:\S+ )?'(?:\d+/)+r\d+ \|)")
_HEADER = re.compile(rb"^[ \t]*(" + re.escape(stream_header.HEADER) + rb".*)", re.MULTILINE)
_COMMENTS = re.compile(rb"(?:[ \t]*(?:#[^|\n]*)?\n)*")
_YES = {"1": True, "+1": True, "-1": False, "0": False}


def looks_reduced(given: Input) -> bool:
    """Return whether this is a reduced stream, by its header or by its first line's tag."""
    if not isinstance(given, Source):
        return False
    for block in given.files.blocks(last=False):
        comments = _COMMENTS.match(block.text)
        if comments and comments.end() < len(block.text):
            return bool(_SIGN_OF_STREAM.match(block.text, comments.end()))
    return False


def find_header(source: Source) -> bytes | None:
    """Return a stream's header line, wherever it has been moved to."""
    for block in source.files.blocks(last=False):
        if stream_header.HEADER in block.text and (found := _HEADER.search(block.text)):
            return found[1].strip()
    return None


class StreamExamples(LabelledInput):
    """These are the binary examples of a reduced stream."""

    def __init__(self, source: Source, header: bytes, *, partial: bool) -> None:
        self.source = source
        self._header = header
        self._partial = partial
        try:
            stack, featurizer = stream_header.parse_header(header, source.limits.subproblems)
        except BadLine as fault:
            raise DataError(f"{source.name}: {fault}") from fault
        super().__init__(VwDataset(source), stack, featurizer)
        if featurizer:
            self.is_raw = bool(featurizer.schema.columns.raw)
        self._shape = self.stack.shape  # as it is now: stages may be added under it
        self._nodes: dict[bytes, int] = {}
        self._headers = 0
        self._promised: int | None = None

    @property
    def ended(self) -> bool:
        """Return whether the latest reading met the end line."""
        return self._promised is not None

    def batches(self, *, last: bool) -> Iterator[LabelledBatch]:
        """Yield the examples, and refuse a stream that has no end line."""
        self._headers = 0
        self._promised = None
        found = 0
        for block in self.source.files.blocks(last=last):
            batch = self._read(self._split(block))
            found += len(batch.labels)
            yield batch
        if not (self.ended or self._partial):
            raise DataError(
                f"{self.source.name}: the stream stops after {found:,} examples with no end line, "
                "so an earlier stage failed or the pipe was cut. If you cut it on purpose, "
                "add --partial."
            )
        if last:
            self.source.bad_lines.report()
        if last and self._promised not in (None, found):
            log.warn(f"the stream had {self._promised:,} examples, and now has {found:,}.")

    def examples(self, vocabulary: Vocabulary, *, last: bool) -> Iterator[Examples]:
        """Yield the examples. A row's features are read once, however many lines have them."""
        indexes: dict[int, int] = {}
        skipped: list[int] = []  # indexes whose features were bad
        for batch, labels in self.batches(last=last):
            assert isinstance(batch, TextBatch)
            yield self._new_rows(batch, labels, vocabulary, indexes, skipped)

    def _new_rows(
        self,
        batch: TextBatch,
        labels: Labels,
        vocabulary: Vocabulary,
        indexes: dict[int, int],
        skipped: list[int],
    ) -> Examples:
        rows = np.zeros(len(batch), np.int64)
        done = len(indexes)
        rows[labels.index] = labels.row
        places = []
        new: list[int] = []
        checksums = []
        for at, (row, features) in enumerate(zip(rows.tolist(), batch.features, strict=True)):
            # An edit between stages may have made one copy of a row differ from another.
            checksum = zlib.crc32(features)
            if (key := row << 32 | checksum) not in indexes:
                indexes[key] = len(indexes)
                checksums.append(checksum)
                new.append(at)
            places.append(indexes[key])

        def reject(index: int, fault: BadLine) -> None:
            fault = BadLine(f"{fault} This is example {rows[new[index]]} of the original data.")
            self.source.bad_lines.reject(batch.name, batch.numbers[new[index]], fault)
            skipped.append(done + index)

        texts, raw = self._split_raw(taken(batch.features, new))
        matrix = read_matrix(texts, vocabulary, reject)
        labels = replace(labels, index=np.array(places, np.int64)[labels.index])
        labels = labels.take(~np.isin(labels.index, skipped)) if skipped else labels
        matrix, design = split_design(matrix, vocabulary)
        return Examples(matrix, np.array(checksums, np.uint64), labels, design=design, raw=raw)

    def _split_raw(self, texts: Sequence[bytes]) -> tuple[Sequence[bytes], RawRows | None]:
        """Return the lines' encoded features, and their raw ones if training takes those."""
        if not self.is_raw:
            return texts, None
        if not self.featurizer:
            return texts, LineRows.of(texts)
        try:
            return split_raw_cells(texts, self.featurizer.schema.raw_columns())
        except BadLine as fault:
            raise DataError(f"{self.source.name}: {fault}") from fault

    def _split(self, block: Block) -> TextBatch:
        """Return lines whose `tags` are subproblems, and whose `features` start with the row."""
        if block.cut_short and not (self.ended or block.text.startswith(stream_header.END)):
            block = replace(block, text=b"")  # half a line would be misread
        parts = _EXAMPLE.findall(block.text)
        numbers: Sequence[int] = range(block.first_line, block.first_line + len(parts))
        if len(parts) != count_lines(block.text):
            numbered = enumerate(block.lines(), block.first_line)
            numbers = [n for n, line in numbered if self._is_example(line, block.name, n)]
        if not parts:
            return TextBatch.of_rows(block.name, [])
        labels, paths, tails = zip(*parts, strict=True)
        return TextBatch(block.name, numbers, paths, labels, tails)

    def _is_example(self, line: bytes, name: str, number: int) -> bool:
        if _EXAMPLE.match(line):
            return True
        line = line.strip()
        promised = stream_header.parse_end(line)
        self._headers += line.startswith(stream_header.HEADER)
        if self._headers > 1 or (promised is not None and self.ended):
            raise DataError(
                f"{name}:{number}: a second stream meets the first here, and their rows would "
                "be confused. Give all the original files to one filter."
            )
        if promised is not None:
            self._promised = promised
        elif line and line != self._header and not (line.startswith(b"#") and b"|" not in line):
            what = "a control line" if line.startswith(CONTROL) else "an example of the stream"
            fault = BadLine(
                f"{show(line)} is not {what}. Each example must keep its tag, "
                'as in "1 0.5 \'3/r17 |f a".'
            )
            self.source.bad_lines.reject(name, number, fault)
        return False

    def _node(self, path: bytes) -> int:
        if path not in self._nodes:
            steps = [int(step[:18]) for step in path.split(b"/")[:-1]]
            fits = len(steps) == len(self._shape) and all(map(int.__lt__, steps, self._shape))
            if not fits:
                raise BadLine(
                    f"the stream's header has no subproblem {show(path[:-1])}. "
                    "Leave the tags as the filter wrote them."
                )
            self._nodes[path] = int(np.ravel_multi_index(steps, self._shape))
        return self._nodes[path]

    def _with_known_paths(self, lines: TextBatch) -> TextBatch:
        """Return the lines whose tags are subproblems of the stream's stack."""
        faults: dict[int, BadLine] = {}
        for path in set(lines.tags).difference(self._nodes):
            try:
                self._node(path)
            except BadLine as fault:
                faults |= {row: fault for row, tag in enumerate(lines.tags) if tag == path}
        return lines.without(faults, self.source.bad_lines)

    def _read(self, lines: TextBatch) -> LabelledBatch:
        lines = self._with_known_paths(lines)
        lines, meanings, kinds, weights = read_classes(lines, _is_yes, self.source.bad_lines)
        size = len(lines)
        nodes = np.fromiter(map(self._nodes.__getitem__, lines.tags), np.int64, size)
        tails: dict[bytes, int] = {}
        places = np.array([tails.setdefault(tail, len(tails)) for tail in lines.features], np.int64)
        cut = [tail.partition(b"|") for tail in tails]
        rows = np.array([int(row) for row, _, _ in cut], np.int64)
        numbers = np.zeros(len(tails), np.int64)
        numbers[places[::-1]] = np.fromiter(lines.numbers, np.int64, size)[::-1]
        labels = Labels(np.array(meanings, bool)[kinds], weights, rows[places], places, nodes)
        labels = labels.relabel(labels.target, as_printed(labels.weight))
        features = [features for _, _, features in cut]
        blank = [b""] * len(cut)
        return LabelledBatch(
            TextBatch(lines.name, numbers.tolist(), blank, blank, features), labels
        )


def _is_yes(name: str) -> bool:
    if name not in _YES:
        raise BadLine(f"the label is {show(name)}, and a reduced example's must be 1 or -1.")
    return _YES[name]
