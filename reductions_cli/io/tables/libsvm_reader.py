"""libsvm (SVMlight) lines as VW lines."""

import re
from collections.abc import Iterator

from reductions_cli import log
from reductions_cli.data.classes import as_bytes, as_text
from reductions_cli.errors import BadLine, DataError, show
from reductions_cli.io.source import Source
from reductions_cli.io.tables.escapes import escape_label, escape_tag
from reductions_cli.text.numbers import parse_number

# Pairs that need no second look: no padded index, and no value that could be too large.
_USUAL = re.compile(rb"(?: (?:0|[1-9]\d*):-?\d{1,30}(?:\.\d+)?(?:e-\d{1,3})?)*")
_INDEX = re.compile(rb" (\d+):")


def libsvm_lines(source: Source, *, weighted: bool) -> Iterator[bytes]:
    """If `weighted`, a line may start with LABEL:WEIGHT, as XGBoost's do."""
    found = False
    for block in source.blocks(last=True):
        lines = []
        for number, line in enumerate(block.lines(), block.first_line):
            data, _, comment = line.partition(b"#")
            if words := data.split():
                if b":" in words[0] and not weighted and not words[0].startswith(b"qid:"):
                    log.warn(
                        f"{block.name}:{number}: {show(words[0])} is read as a feature, so the "
                        "line has no label. If it is LABEL:WEIGHT, give --from weighted-libsvm.",
                        topic="LABEL:WEIGHT",
                    )
                try:
                    lines.append(_line(words, comment.strip(), weighted))
                except BadLine as fault:
                    source.reject(block.name, number, fault)
        found = found or bool(lines)
        yield b"".join(lines)
    if not found:
        source.report_skipped()
        raise DataError(f"{source.name}: there are no examples. Check the file.")


def _line(words: list[bytes], comment: bytes, weighted: bool) -> bytes:
    head = ""
    if weighted or b":" not in words[0]:
        label, colon, weight = words.pop(0).partition(b":")
        if b"," in label:
            raise BadLine(
                f"the label {show(label)} lists several classes, which is not read. "
                "Give each example one class."
            )
        head = escape_label(as_text(label)) + " "
        if colon:
            if not label or parse_number(weight, "the weight") < 0:
                raise BadLine('start the line with a label and a weight of 0 or more: "1:0.5".')
            head += as_text(weight) + " "
    if comment:
        head += f"'{escape_tag(as_text(comment))} "
    if words and words[0].startswith(b"qid:"):
        log.warn("qid, which groups examples for ranking, is left out.")
        words.pop(0)
    pairs = b" ".join([b"", *words])
    if not _USUAL.fullmatch(pairs):
        pairs = b"".join(map(_pair, words))
    if len(set(_INDEX.findall(pairs))) < len(words):
        raise BadLine("a feature's number comes twice. Give each feature one value.")
    return as_bytes(head) + b"|f" + pairs + b"\n"


def _pair(word: bytes) -> bytes:
    index, colon, value = word.partition(b":")
    if not colon or not index.isdigit():
        raise BadLine(f'{show(word)} is not a libsvm feature. Write NUMBER:VALUE, as in "3:0.5".')
    number = parse_number(value, f"the value in {show(word)}")
    return b" %s:%r" % (index.lstrip(b"0") or b"0", number)
