"""Cutting VW lines into label, tag and features, without reading any of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reductions_cli import notes
from reductions_cli.errors import BadLine, DataError, show
from reductions_cli.text.numbers import NUMBER
from reductions_cli.text.source import Block, Source

CONTROL = b"'@"
_LIBSVM = re.compile(rb"\S+(\s+qid:\S+)?(\s+\d+:\S+)+(\s*#.*)?")


@dataclass(frozen=True)
class Lines:
    name: str
    numbers: Sequence[int]
    labels: Sequence[bytes]  # all before the tag; blank on a line with no label
    tags: Sequence[bytes]
    features: Sequence[bytes]  # all after the first bar

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, which: Sequence[int]) -> "Lines":
        if len(which) == len(self):
            return self
        return Lines(
            self.name,
            [self.numbers[index] for index in which],
            [self.labels[index] for index in which],
            [self.tags[index] for index in which],
            [self.features[index] for index in which],
        )

    def labelled(self) -> "Lines":
        if all(map(bytes.strip, self.labels)):
            return self
        return self.take([index for index, text in enumerate(self.labels) if text.strip()])


def split_block(block: Block, source: Source) -> Lines:
    lines = block.lines()
    heads, bars, features = zip(*[line.partition(b"|") for line in lines], strict=True)
    joined = b"|".join(heads) + b"|"
    # The usual block: every line has a label, then a space, then a bar.
    if all(bars) and joined.count(b" |") == len(lines) and not re.search(rb"['{#]", joined):
        numbers = range(block.first_line, block.first_line + len(lines))
        return Lines(block.name, numbers, heads, [b""] * len(lines), features)
    return _split_each(block, lines, source)


def _split_each(block: Block, lines: list[bytes], source: Source) -> Lines:
    rows: list[tuple[int, bytes, bytes, bytes]] = []
    touching: list[bytes] = []
    for number, line in enumerate(lines, block.first_line):
        head, bar, features = line.partition(b"|")
        words = head.split()
        if not bar and (not words or words[0].startswith(b"#")):
            continue
        if not bar and words[0].startswith((CONTROL + b"reductions/", CONTROL + b"end,")):
            raise DataError(
                f"{block.name}:{number}: a reduced stream starts or ends here, among plain "
                "examples. Join the original files, then reduce them together."
            )
        if not bar or head.lstrip().startswith(b'{"') or words[:1] == [b"#"]:
            source.reject(block.name, number, _not_an_example(line.strip()))
            continue
        tag = b""
        if words and words[-1].startswith(b"'"):
            tag = words.pop()[1:]
        elif words and not head[-1:].isspace():
            tag = words.pop()
            touching.append(tag)
        rows.append((number, b" ".join(words), tag, features))
    if touching and all(map(NUMBER.fullmatch, touching)):
        notes.warn(
            f"{block.name}: a word that touches the bar, like {show(touching[0] + b'|')}, is a "
            "tag. If it is a label or a weight, put a space before the bar.",
            topic="numeric tags",
        )
    if not rows:
        return Lines(block.name, (), (), (), ())
    return Lines(block.name, *zip(*rows, strict=True))


def _not_an_example(line: bytes) -> BadLine:
    if line.startswith(b"#"):
        return BadLine("a line with a bar is an example, even after a #. Remove the line or the #.")
    if line.startswith((b"{", b"[")):
        return BadLine('this looks like JSON, which is not read. Write VW text: "1 |f height:1.8".')
    if _LIBSVM.fullmatch(line):
        looks_like = "libsvm"
    elif line.lower().startswith((b"@relation", b"@attribute", b"%")):
        looks_like = "ARFF"
    elif re.search(rb"[,;\t]", line):
        looks_like = "TSV" if b"\t" in line else "CSV"
    else:
        return BadLine(
            f"{show(line)} has no bar, so it is not an example. "
            'Put "|" between the label and the features: "1 |f height:1.8".'
        )
    return BadLine(
        f"there is no bar: this looks like {looks_like}, not VW text. "
        "Turn it into VW lines with `reductions convert`."
    )
