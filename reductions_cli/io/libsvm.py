"""libsvm (SVMlight) lines as a dataset."""

import re
from collections.abc import Iterator

from reductions_cli import log
from reductions_cli.data.classes import as_bytes, as_text
from reductions_cli.data.design_features import as_group_feature, group_number
from reductions_cli.errors import BadLine, DataError, show
from reductions_cli.features.escapes import escape_label, escape_tag
from reductions_cli.io.dataset import Batch, Derived
from reductions_cli.io.source import Source
from reductions_cli.io.vw.lines import Block
from reductions_cli.text.numbers import parse_number

# Pairs that need no second look: no padded index, and no value that could be too large.
_USUAL = re.compile(rb"(?: (?:0|[1-9]\d*):-?\d{1,30}(?:\.\d+)?(?:e-\d{1,3})?)*")
EXTREME_HEADER = re.compile(rb"\d+\s+\d+\s+\d+")  # the numbers of rows, features and labels
SPACED_LABELS = re.compile(rb"\d+(?:,\s+\d+)+(?:\s+\d+:[^\s,]+)+")
_INDEX = re.compile(rb" (\d+):")


class LibsvmDataset(Derived):
    def __init__(self, source: Source, form: str, *, groups: bool) -> None:
        """If `groups`, the examples of one qid stay in one fold."""
        super().__init__(source)
        self._source, self._groups = source, groups
        self._weighted = form == "weighted-libsvm"  # LABEL:WEIGHT, as XGBoost writes it

    def batches(self, *, last: bool) -> Iterator[Batch]:
        found = False
        for block in self._source.blocks(last=last):
            if rows := list(self._examples(block)):
                found = True
                yield Batch(block.name, *zip(*rows, strict=True))
        if not found:
            self.report_skipped()
            raise DataError(f"{self.name}: there are no examples. Check the file.")

    def _examples(self, block: Block) -> Iterator[tuple[int, bytes, bytes, bytes]]:
        for number, line in enumerate(block.lines(), block.first_line):
            data, _, comment = line.partition(b"#")
            if not (words := data.split()):
                continue
            # A line that starts with a space is how an empty list of labels is written.
            if b":" in words[0] and not self._weighted and not line.startswith((b"qid:", b" ")):
                log.warn(
                    f"{block.name}:{number}: {show(words[0])} is read as a feature, so the "
                    "line has no label. If it is LABEL:WEIGHT, give --from weighted-libsvm.",
                    topic="LABEL:WEIGHT",
                )
            try:
                label = _label(words.pop(0)) if self._weighted or b":" not in words[0] else b""
                qid = words.pop(0) if words and words[0].startswith(b"qid:") else b""
                features = _features(words)
            except BadLine as fault:
                self.reject(block.name, number, _other_dialect(data.strip(), number) or fault)
                continue
            if qid and self._groups:
                features += as_group_feature(group_number(qid))
            elif qid:
                log.warn("qid, which groups examples for ranking, is left out.")
            yield number, label, as_bytes(escape_tag(as_text(comment.strip()))), features


def _other_dialect(line: bytes, number: int) -> BadLine | None:
    if number == 1 and EXTREME_HEADER.fullmatch(line):
        return BadLine(
            f"{show(line)} looks like the header of the Extreme Classification Repository's "
            "format. Remove this line, and read the rest, which is libsvm, with --task multilabel."
        )
    if SPACED_LABELS.fullmatch(line):
        return BadLine(
            "this looks like multilabel libsvm with spaces between its labels. Remove them, as in "
            '"2,3 1:0.5", and give --task multilabel.'
        )
    return None


def _label(word: bytes) -> bytes:
    label, colon, weight = word.partition(b":")
    if colon and (not label or parse_number(weight, "the weight") < 0):
        raise BadLine('start the line with a label and a weight of 0 or more: "1:0.5".')
    names = (as_bytes(escape_label(as_text(name))) for name in label.split(b","))
    return b",".join(names) + (b" " + weight if colon else b"")


def _features(words: list[bytes]) -> bytes:
    pairs = b" ".join([b"", *words])
    if not _USUAL.fullmatch(pairs):
        pairs = b"".join(map(_pair, words))
    if len(set(_INDEX.findall(pairs))) < len(words):
        raise BadLine("a feature's number comes twice. Give each feature one value.")
    return b"f" + pairs


def _pair(word: bytes) -> bytes:
    index, colon, value = word.partition(b":")
    if not colon or not index.isdigit():
        raise BadLine(f'{show(word)} is not a libsvm feature. Write NUMBER:VALUE, as in "3:0.5".')
    number = parse_number(value, f"the value in {show(word)}")
    return b" %s:%r" % (index.lstrip(b"0") or b"0", number)
