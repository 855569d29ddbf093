"""VW lines are the simplest dataset, with an example on each line."""

from collections.abc import Iterator

from reductions_cli.datasets.base import Dataset
from reductions_cli.formats.input_files import Block
from reductions_cli.formats.source import Source
from reductions_cli.formats.stream_header import SCHEMA, parse_schema
from reductions_cli.formats.vw.lines import split_block, warn_of_empty_line
from reductions_cli.formats.vw.text_batch import TextBatch


class VwDataset(Dataset):
    """These are the VW lines of a source."""

    def __init__(self, source: Source, for_training: bool = False) -> None:
        """Lines that a filter made of a table start with its schema, which training keeps."""
        super().__init__(source.name, source.bad_lines, source.limits)
        self.files = source.files
        self.is_raw = source.table.raw == "text"
        self.interactive = source.files.interactive
        if for_training and (head := self.files.head()).startswith(SCHEMA):
            self.featurizer = parse_schema(head.partition(b"\n")[0], f"{self.name}:1")

    def batches(self, *, last: bool) -> Iterator[TextBatch]:
        """Yield a batch for each block of lines."""
        return map(self.split, self.files.blocks(last=last))

    def batches_to_predict(self) -> Iterator[TextBatch]:
        """Yield the last reading, with a warning of any empty line, which gets no prediction."""
        for block in self.files.blocks(last=True):
            batch = self.split(block)
            if not self.interactive:
                warn_of_empty_line(block, batch)
            yield batch

    def split(self, block: Block) -> TextBatch:
        """Return the examples among a block's lines."""
        return split_block(block, self.bad_lines, self.featurizer)
