"""This module finds a table's classes. Letter case and spaces do not tell classes apart."""

import csv
import re
from collections import Counter
from itertools import islice, pairwise

from reductions_cli import log
from reductions_cli.data.classes import in_order, polarity
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.features.cells import Blanks, listed, lookalikes, tidy
from reductions_cli.features.columns import NUMERIC, count_cells
from reductions_cli.features.escapes import escape_label
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.features.schema import Schema
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.table import RowBatch
from reductions_cli.limits import how_to_raise
from reductions_cli.tables.arms import refuse_continuous
from reductions_cli.tables.layout import FileLayout

_OTHER_LIST = re.compile(r"""[;|]|^[\[{'"]""")


class LabelCounts:
    """This counts how often each cell of the label column occurs."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._counts = Counter[str]()
        self._after_each_file: list[Counter[str]] = []
        self._kinds: set[str] = set()  # of the column, in typed files
        self._alone: dict[str, str] = {}  # where a class first came, if its row has nothing else

    def add(self, rows: RowBatch, name: str, layout: FileLayout) -> None:
        """Count the labels of a batch, and refuse a column that has too many classes."""
        counts = self._counts
        known = len(self._counts)
        at = layout.places[name]
        if layout.table.typed and rows.columns[at].has_value(layout.blanks):
            self._kinds.add(rows.columns[at].kind)
        if layout.schema.labels.form == "list":
            counts.update(each for cell in rows.columns[at] for each in listed(cell))
        else:
            counts.update(count_cells(rows.columns[at]))
            for cell in islice(reversed(counts), len(counts) - known):
                if counts[cell] == 1 and len(layout.table.names) > 1 and _is_alone(rows, at, cell):
                    self._alone[cell] = f"{layout.table.name}:{rows.line_of(at, cell)}"
        if len(counts) > (most := self._source.limits.classes):
            if layout.schema.labels.experiment:
                doses = [cell for cell in counts if not layout.blanks.among_text(cell)]
                refuse_continuous(layout.schema.with_labels(classes=doses), self._source.name)
            raise DataError(
                f"{self._source.name}: column {show(name)} has over {most:,} classes "
                f"({listing(map(show, counts), 3)}). For regression, give `train` --task mean. If "
                f"they are classes, use {how_to_raise('classes')}."
            )

    def stored_type(self, schema: Schema) -> str | None:
        """Return the type of a typed file's classes, if their names alone would give another."""
        if "float" in self._kinds and self._kinds <= set(NUMERIC):
            return "float"
        by_names = Featurizer(Schema()).class_values(schema.labels.classes)
        return "string" if self._kinds == {"string"} and by_names.dtype.kind != "U" else None

    def end_file(self, blanks: Blanks) -> None:
        """Drop the missing values, and note the counts so far."""
        for cell in list(filter(blanks.among_text, self._counts)):
            del self._counts[cell]
        self._after_each_file.append(self._counts.copy())

    def by_file(self, schema: Schema) -> list[Counter[str]]:
        """Return each file's rows of each class, once the classes are settled."""
        names = {schema.label_key(name): name for name in schema.labels.classes}
        files = []
        for before, after in pairwise([Counter[str](), *self._after_each_file]):
            rows = Counter[str]()
            for cell, times in (after - before).items():
                rows[names[schema.label_key(cell)]] += times
            files.append(rows)
        return files

    def with_classes(self, schema: Schema) -> Schema:
        """Return the schema, with the classes that it lacked after its own."""
        classes = [*schema.labels.classes, *_new_classes(self._counts, schema)]
        for cell, place in self._alone.items():
            if self._counts[cell] == 1:
                log.warn(
                    f"{place}: the class {show(cell)} comes only in this row, which is otherwise "
                    "empty. If it is a heading or a note, remove it.",
                    topic="lone label",
                )
        return schema.with_labels(classes=classes)


def _is_alone(rows: RowBatch, at: int, cell: str) -> bool:
    row = rows.columns[at].index(cell)
    return not any(column[row].strip() for index, column in enumerate(rows.columns) if index != at)


def _new_classes(cells: Counter[str], schema: Schema) -> list[str]:
    """Return each class that the schema lacks, in its commonest spelling."""
    known = {schema.label_key(name): name for name in schema.labels.classes}
    new: dict[str, str] = {}
    merged = []
    spellings: Counter[str] = Counter()
    first: dict[str, str] = {}
    for cell, times in cells.items():
        spellings[name := tidy(cell)] += times
        if (other := first.setdefault(schema.label_key(name), name)).casefold() != name.casefold():
            log.warn(
                f"the labels {show(other)} and {show(name)} are one number, so they are one "
                "class. If they are different codes, put a letter before every label.",
                topic="merged labels",
            )
    for name, _ in spellings.most_common():
        key = schema.label_key(name)
        chosen = known.get(key) or new.setdefault(
            key, key if "," in name and "," not in key else name
        )
        if chosen != name and chosen.casefold() == name.casefold():
            merged.append(f"{show(name)} as {show(chosen)}")
    if merged:
        log.info(f"read the labels {listing(dict.fromkeys(merged), 4)}. See --keep-case.")
    if known and new:
        log.warn(f"some classes are not in the schema: {listing(map(show, new.values()))}.")
    elif not schema.notation.keep_case and (pair := lookalikes(new.values())):
        log.warn(f"the labels {show(pair[0])} and {show(pair[1])} are kept as two classes.")
    if schema.labels.form == "list" and (odd := next(filter(_OTHER_LIST.search, new.values()), "")):
        log.warn(
            f"{show(odd)} is read as one label. In a list, put commas between the labels: "
            "a,b,c or ['a', 'b', 'c']."
        )
    return in_order(new.values())


def with_negative_class(schema: Schema) -> Schema:
    """Return the schema with a name for all classes but the positive one, if it has two sides."""
    positive = _positive_class(schema)
    if positive is None:
        return schema
    others = [name for name in schema.labels.classes if name != positive]
    return schema.with_labels(negative=others[0] if len(others) == 1 else f"not-{positive}")


def escaped_positive(schema: Schema) -> str | None:
    """Return the positive class as its labels have it, or None if those are -1 and 1."""
    positive = _positive_class(schema) if schema.labels.negative else None
    return None if positive is None else escape_label(positive)


def _positive_class(schema: Schema) -> str | None:
    has_two_sides = schema.labels.positive is not None or schema.named("amount")
    if not (has_two_sides and schema.named("label")):
        return None
    key = positive_key(schema)
    return next((name for name in schema.labels.classes if schema.label_key(name) == key), None)


def escaped_classes(text: str, schema: Schema) -> str:
    """Return --classes as a table's labels have them. A name with a comma is given in quotes."""
    if re.fullmatch(r"(?:-?[0-9]+\.\.)?[0-9]+", text):
        return text
    spelled = {schema.label_key(name): name for name in schema.labels.classes}
    names = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True))
    return ",".join(
        escape_label(spelled.get(schema.label_key(name), name.strip())) for name in names
    )


def positive_key(schema: Schema) -> str:
    """Return the class that counts as yes: the one that was named, or the one that says so."""
    keys = [schema.label_key(name) for name in schema.labels.classes]
    classes = listing(map(show, schema.labels.classes))
    if schema.labels.positive is not None:
        key = schema.label_key(schema.labels.positive)
        if keys and key not in keys:
            raise UsageError(
                f"--positive is {show(schema.labels.positive)}, but the labels are {classes}."
            )
        return key
    if any(polarity(key) is None for key in keys) or sum(map(bool, map(polarity, keys))) > 1:
        raise UsageError(f"the labels are {classes}. Say which earns the amount, with --positive.")
    return next((key for key in keys if polarity(key)), "")
