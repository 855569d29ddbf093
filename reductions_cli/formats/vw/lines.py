"""This module cuts VW lines into label, tag and features, without reading any of them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Ints
from reductions_cli.data.spans import Spans
from reductions_cli.errors import BadLine, DataError, show
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.input_files import Block
from reductions_cli.formats.other_formats import other_format
from reductions_cli.formats.stream_header import END, HEADER, SCHEMA, parse_schema
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.text.numbers import NUMBER

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer

_LONG_LINE = 800  # bytes
_LONGEST_SEQUENCE = 500  # lines, on average. Longer runs are files that were joined
_EMPTY_LINES = re.compile(rb"\n[ \t]*\n")
_EXAMPLE_LINE = re.compile(rb"(?m)^[^|\n]*\|")
CONTROL = b"'@"
_LIBSVM = re.compile(rb"\S+(\s+qid:\S+)?(\s+\d+:\S+)+(\s*#.*)?")


def split_block(
    block: Block, bad_lines: BadLines, featurizer: Featurizer | None = None
) -> TextBatch:
    """Return a block's examples. A schema line among them must be that of the `featurizer`."""
    return _split_at_once(block) or split_plainly(block, bad_lines, featurizer)


def _split_at_once(block: Block) -> TextBatch | None:
    """Split a usual block, in which every line has a bar and any tag starts with a quote."""
    halves = _halves_at_bar(block.text)
    if halves is None:
        return None
    heads = halves[0].packed()
    features = halves[1]
    if b"{" in heads.text or b"#" in heads.text or b"\t" in heads.text:
        return None
    numbers = range(block.first_line, block.first_line + len(heads))
    if b"'" not in heads.text and (heads.end_with(b" ").all() or not heads.text):
        return TextBatch(block.name, numbers, [b""] * len(heads), heads, features)
    labels, tags = heads.cut_at(b"'")
    tags = tags.without_last(b" ")
    if (
        b"  " in heads.text
        or (heads.data < ord(" ")).any()
        or not (labels.end_with(b" ") | (labels.lengths == 0)).all()
        or b" " in tags.packed().text
    ):
        return None
    return TextBatch(block.name, numbers, tags, labels.without_last(b" "), features)


def _halves_at_bar(text: bytes) -> tuple[Spans, Spans] | None:
    """Return what is before each line's first bar, and what is after. None if a line has no bar."""
    long_lines = text.count(b"\n", 0, 10 * _LONG_LINE) < 10
    bars, ends = _bars_and_ends_in_turn(text) if long_lines else _bars_and_ends(text)
    if not len(ends) or (bars >= ends).any():
        return None
    return Spans(text, np.concatenate([[0], ends[:-1] + 1]), bars), Spans(text, bars + 1, ends)


def _bars_and_ends(text: bytes) -> tuple[Ints, Ints]:
    """Return each line's first bar, or its end if it has none; and its end."""
    data = np.frombuffer(text, np.uint8)
    marks = np.flatnonzero((data == ord("\n")) | (data == ord("|")))
    line_ends = np.flatnonzero(data[marks] == ord("\n"))
    return marks[np.concatenate([[0], line_ends[:-1] + 1])], marks[line_ends]


def _bars_and_ends_in_turn(text: bytes) -> tuple[Ints, Ints]:
    """Return the same as `_bars_and_ends`. `find` is quicker than numpy on long lines."""
    bars = []
    ends = []
    start = 0
    while (end := text.find(b"\n", start)) >= 0:
        bar = text.find(b"|", start, end)
        bars.append(end if bar < 0 else bar)
        ends.append(end)
        start = end + 1
    return np.array(bars, np.int64), np.array(ends, np.int64)


def split_plainly(
    block: Block, bad_lines: BadLines, featurizer: Featurizer | None = None
) -> TextBatch:
    """Return what `split_block` does, a line at a time. It alone reports faults."""
    rows: list[tuple[int, bytes, bytes, bytes]] = []
    touching: list[bytes] = []
    for number, line in enumerate(block.lines(), block.first_line):
        head, bar, features = line.partition(b"|")
        words = head.split()
        if not bar and (not words or words[0].startswith(b"#")):
            continue
        if not bar and words[0].startswith((HEADER, END)):
            raise DataError(
                f"{block.name}:{number}: a reduced stream starts or ends here, among plain "
                "examples. Join the original files, then reduce them together."
            )
        if not bar and line.startswith(SCHEMA):
            _check_schema_line(line, block.name, number, featurizer)
            continue
        if not bar or head.lstrip().startswith(b'{"') or words[:1] == [b"#"]:
            bad_lines.reject(block.name, number, _not_an_example(line.strip()))
            continue
        tag = b""
        if words and words[-1].startswith(b"'"):
            tag = words.pop()[1:]
        elif words and not head[-1:].isspace():
            tag = words.pop()
            touching.append(tag)
        if len(words) > 1 and len(head.partition(b"\t")[0].split()) in range(1, len(words)):
            log.warn(
                f"{block.name}:{number}: the tab in this label is read as a space, but VW drops "
                "what stands before it. If that is an identifier, remove it with `cut -f2-`.",
                topic="tabs in labels",
            )
        rows.append((number, b" ".join(words), tag, features))
    if touching and all(NUMBER.fullmatch(word) or b"," in word for word in touching):
        log.warn(
            f"{block.name}: a word that touches the bar, like {show(touching[0] + b'|')}, is a "
            "tag. If it is a label or a weight, put a space before the bar.",
            topic="numeric tags",
        )
    return TextBatch.of_rows(block.name, rows)


def _check_schema_line(line: bytes, name: str, number: int, expected: Featurizer | None) -> None:
    featurizer = parse_schema(line, f"{name}:{number}")
    if number > 1 or expected not in (None, featurizer):
        raise DataError(
            f"{name}:{number}: a table's schema line must come first, and only once. Keep it "
            "there, and give all the original tables to one filter."
        )


def _not_an_example(line: bytes) -> BadLine:
    if line.startswith(b"#"):
        return BadLine("a line with a bar is an example, even after a #. Remove the line or the #.")
    if line.startswith((b"{", b"[")):
        return BadLine('this looks like JSON, which is not read. Write VW text: "1 |f height:1.8".')
    if message := other_format(line):
        return BadLine(message)
    if _LIBSVM.fullmatch(line):
        return BadLine("there is no bar: this looks like libsvm, among VW lines. Give one format.")
    if re.search(rb"[,;\t]", line):
        looks_like = "TSV" if b"\t" in line else "CSV"
        return BadLine(
            f"there is no bar: this looks like {looks_like}, not VW text. To train on a table, "
            "give --label COLUMN. To predict one, use a model that was trained on a table, or "
            "give --schema FILE from `reductions convert --save-schema`."
        )
    return BadLine(
        f"{show(line)} has no bar, so it is not an example. "
        'Put "|" between the label and the features: "1 |f height:1.8".'
    )


def warn_of_empty_line(block: Block, examples: TextBatch) -> None:
    """Warn if an empty line will put the predictions out of step with the input."""
    if examples and examples.numbers[-1] - block.first_line >= len(examples):
        for number, line in enumerate(block.lines(), block.first_line):
            if not line.strip() and number < examples.numbers[-1]:
                log.warn(
                    f"{block.name}:{number}: an empty line gets no prediction, so later "
                    "predictions will not line up with their lines. An example with no features "
                    'is "|".',
                    topic="empty line",
                )
                return


def warn_of_sequences(name: str, head: bytes) -> None:
    """Warn if the start of a file is in runs that each end at an empty line, as for --search."""
    runs = _EMPTY_LINES.split(head)[:-1]
    lengths = [length for run in runs if (length := len(_EXAMPLE_LINE.findall(run)))]
    if len(lengths) > 1 and 1 < np.mean(lengths) < _LONGEST_SEQUENCE:
        log.warn(
            f"{name}: empty lines divide the examples into sequences, as for VW's --search. Their "
            "order is not used: each line is an independent example. To use a line's neighbours, "
            "add their features to it."
        )
