"""A source is what the user gave to read, before its format is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.input_files import InputFiles
from reductions_cli.formats.table_options import TableOptions
from reductions_cli.formats.typed_files import Frame
from reductions_cli.limits import Limits


@dataclass(frozen=True, eq=False)
class Source:
    """These are some files, with the options on reading them. `datasets/opening.py` opens them."""

    files: InputFiles
    table: TableOptions

    @classmethod
    def of(
        cls,
        inputs: Sequence[str | Frame],
        *,
        skip_bad_lines: bool = False,
        limits: Limits = Limits(),  # noqa: B008
        table: TableOptions = TableOptions(),  # noqa: B008
    ) -> "Source":
        """Return the source of these paths and frames. With none, it is standard input."""
        return cls(InputFiles(inputs, limits, table.encoding, BadLines(skip_bad_lines)), table)

    @property
    def name(self) -> str:
        """Return its files' names, for messages."""
        return self.files.name

    @property
    def limits(self) -> Limits:
        """Return the limits on its size."""
        return self.files.limits

    @property
    def bad_lines(self) -> BadLines:
        """Return the object to which its readers report a bad line."""
        return self.files.bad_lines

    def with_raw_features(self, form: str | None) -> "Source":
        """Return the same files, set to keep their cells for a learner that takes this form."""
        return replace(self, table=replace(self.table, raw=form))

    def beside(self, *inputs: str | Frame) -> "Source":
        """Return other files with the same layout, which this one's schema will describe."""
        table = replace(self.table, roles=(), schema=None, cost_matrix=None)
        skips = self.bad_lines.skips
        return Source.of(inputs, skip_bad_lines=skips, limits=self.limits, table=table)
