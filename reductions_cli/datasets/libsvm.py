"""This module reads libsvm (SVMlight) lines as a dataset."""

from collections.abc import Iterator

from reductions_cli import log
from reductions_cli.data.classes import as_bytes, as_text
from reductions_cli.data.design_features import as_group_feature, group_number
from reductions_cli.datasets.base import Dataset
from reductions_cli.errors import BadLine, DataError, show
from reductions_cli.features.escapes import escape_tag
from reductions_cli.formats.input_files import Block
from reductions_cli.formats.libsvm import other_dialect, parse_label, parse_pairs
from reductions_cli.formats.source import Source
from reductions_cli.formats.vw.text_batch import TextBatch


class LibsvmDataset(Dataset):
    """This gives the libsvm lines of a source as VW text."""

    def __init__(self, source: Source, form: str, *, groups: bool) -> None:
        """If `groups`, the examples of one qid stay in one fold."""
        super().__init__(source.name, source.bad_lines, source.limits)
        self.is_raw = source.table.raw == "text"
        self._files = source.files
        self._groups = groups
        self._weighted = form == "weighted-libsvm"  # LABEL:WEIGHT, as XGBoost writes it

    def batches(self, *, last: bool) -> Iterator[TextBatch]:
        """Yield a batch for each block of lines."""
        found = False
        for block in self._files.blocks(last=last):
            if rows := list(self._examples(block)):
                found = True
                yield TextBatch.of_rows(block.name, rows)
        if not found:
            self.bad_lines.report()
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
                label = parse_label(words.pop(0)) if self._weighted or b":" not in words[0] else b""
                qid = words.pop(0) if words and words[0].startswith(b"qid:") else b""
                features = parse_pairs(words)
            except BadLine as fault:
                self.bad_lines.reject(
                    block.name, number, other_dialect(data.strip(), number) or fault
                )
                continue
            if qid and self._groups:
                features += as_group_feature(group_number(qid))
            elif qid:
                log.warn("qid, which groups examples for ranking, is left out.")
            yield number, label, as_bytes(escape_tag(as_text(comment.strip()))), features
