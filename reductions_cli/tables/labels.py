"""This module makes each row's tag, and its label from its class, weight, costs or amount."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import filterfalse
from typing import Any, NamedTuple, cast

import numpy as np

from reductions_cli import log
from reductions_cli.data.classes import polarity
from reductions_cli.data.label_sets import label_sets
from reductions_cli.errors import BadLine, count, listing, show
from reductions_cli.features.cells import computed_text, listed, number_in, tidy
from reductions_cli.features.column_values import Faults, read_distinct, read_numbers
from reductions_cli.features.escapes import escape_label, escape_tag
from reductions_cli.features.schema import LABEL_TYPES
from reductions_cli.formats.label_arrays import Form, LabelArrays
from reductions_cli.formats.table_files.table import RowBatch, TableFile
from reductions_cli.tables.arms import arm_propensities
from reductions_cli.tables.classes import positive_key
from reductions_cli.tables.layout import FileLayout

_OWN_WEIGHT = "{weight}"  # the one that a row of an ARFF file may end with


_Label = tuple[Any, float] | None  # a target and a weight, if the row's label is known


class LabelledRows(NamedTuple):
    """This is a batch of rows with their labels, their tags and the faults found so far."""

    rows: RowBatch
    labels: LabelArrays
    tags: list[str]
    faults: Faults


def labelled_rows(table: TableFile, layout: FileLayout) -> Iterator[LabelledRows]:
    """Yield each batch of a file with its labels, and warn of rows that have none."""
    encoder = _LabelEncoder(layout)
    first_unlabelled = unlabelled = 0
    for rows in table.batches:
        faults: Faults = {}
        labels = LabelArrays.unknown(len(rows))
        tags = [""] * len(rows)
        if encoder.columns:
            labels = encoder.labels(rows, faults)
            if len(unknown := np.flatnonzero(~labels.known)):
                first_unlabelled = first_unlabelled or rows.lines[unknown[0]]
                unlabelled += len(unknown) - len(faults)
        for name in layout.present("tag"):
            tags = [escape_tag(tidy(cell)) for cell in rows.columns[layout.places[name]]]
        yield LabelledRows(rows, labels, tags, faults)
    if unlabelled:
        lacking = "label"
        remedy = "If NA is a class, give --missing ''."
        if layout.schema.labels.experiment:
            lacking = "arm or no outcome"
            remedy = (
                "If a blank means the control or no sale, the effects will be wrong: fill it in."
            )
        log.warn(
            f"{table.name}:{first_unlabelled}: {count(unlabelled, 'row')} with no {lacking}, from "
            f"this one on, will not be learnt from or scored. {remedy}",
            topic="no label",
        )


def _weighted(target: Any, weight: float) -> _Label:
    return target, 1.0 if weight == 1 else float(computed_text(weight, "the weight"))


class _LabelEncoder:
    def __init__(self, layout: FileLayout) -> None:
        schema = layout.schema
        self._layout = layout
        self._schema = schema
        self._is_log = schema.is_log
        self._key = cache(schema.label_key)
        self._label = schema.column_of("label")
        self._amount = schema.column_of("amount")
        self._acting = schema.column_of("action-cost")
        own_weight = [_OWN_WEIGHT] if layout.table.declared else []
        self._weights = layout.present("weight") + own_weight
        self._propensities = layout.present("propensity")
        self._costs = {
            name: escape_label(schema.labels.cost_classes.get(name, name))
            for name in schema.named("cost")
        }
        self._classes = {self._key(name): escape_label(name) for name in schema.labels.classes}
        self._matrix = {
            self._key(true): {
                self._classes.get(self._key(name)) or escape_label(name): cost
                for name, cost in costs.items()
            }
            for true, costs in schema.labels.cost_matrix.items()
        }
        two_sided = self._label and (schema.labels.positive is not None or self._amount)
        self._positive = positive_key(schema) if two_sided else None
        self._sides = "-1", "1"
        if schema.labels.negative and self._positive:
            self._sides = escape_label(schema.labels.negative), self._classes[self._positive]
        if schema.knows_amount:
            self._amount = None
        self.columns: list[str] = []  # those that make the label; none in a file of new cases
        if layout.present("label", "cost") or self._amount in layout.places:
            self.columns = layout.present(*LABEL_TYPES) + own_weight
        self._form, names = self._form_and_names()
        self._names = list(dict.fromkeys(names))
        self._indexes = {name: index for index, name in enumerate(self._names)}

    def _form_and_names(self) -> tuple[Form, Iterable[str]]:
        if self._is_log:
            return "logged", self._classes.values()
        if self._costs:
            return "costs", self._costs.values()
        if self._matrix:
            return "costs", (name for costs in self._matrix.values() for name in costs)
        two_sided = self._label is None or self._amount or self._positive is not None
        if two_sided and self._schema.labels.form == "class":
            return "class", self._sides
        return cast(Form, self._schema.labels.form), self._classes.values()

    def labels(self, rows: RowBatch, faults: Faults) -> LabelArrays:
        columns = [rows.columns[self._layout.places.get(name, -1)] for name in self.columns]
        name, *others = self.columns
        if others:
            found = read_distinct(list(zip(*columns, strict=True)), self._encode_cells, faults)
        elif name == self._label and self._form == "amount":  # they seldom repeat
            amounts = read_numbers(
                name,
                columns[0],
                self._layout,
                faults,
                lambda cell: self._number({name: cell}, name),
            )
            return LabelArrays("amount", (), amounts + 0.0, np.ones(len(rows)), ~np.isnan(amounts))
        else:
            found = read_distinct(columns[0], lambda cell: self._encode({name: cell}), faults)
        labels, of_row = found
        return self._as_arrays(labels).take(of_row)

    def _encode_cells(self, cells: Sequence[str]) -> _Label:
        return self._encode(dict(zip(self.columns, cells, strict=True)))

    def _as_arrays(self, labels: Sequence[_Label]) -> LabelArrays:
        blank = {"list": (), "costs": [np.nan] * len(self._names), "logged": [0.0] * 3}
        no_label = blank.get(self._form, 0), 1.0
        targets, weights = zip(*(each or no_label for each in labels), strict=True)
        array = label_sets(targets) if self._form == "list" else np.array(targets)
        known = np.array(list(map(bool, labels)))
        return LabelArrays(self._form, self._names, array, np.array(weights), known)

    def _encode(self, row: dict[str, str]) -> _Label:
        if self._is_log:
            return self._logged(row)
        if self._costs:
            costs = {chosen: self._number(row, name) for name, chosen in self._costs.items()}
            return self._with_costs({name: c for name, c in costs.items() if c is not None}, row)
        if self._label is None:
            return self._from_amount(row, self._amount or "", None)
        if self._schema.labels.form != "class":
            return self._amount_or_list(row, self._label)
        if self._layout.blanks.among_text(row[self._label]):
            return None
        key = self._key(row[self._label])
        if self._amount is not None:
            return self._from_amount(row, self._amount, key)
        if self._matrix:
            if key not in self._matrix:
                raise BadLine(
                    f"the cost matrix has no row for the class {show(row[self._label])}, "
                    f"only for {listing(self._schema.labels.cost_matrix)}. Add one."
                )
            return self._with_costs(self._matrix[key], row)
        name = self._classes[key] if self._positive is None else self._sides[key == self._positive]
        return _weighted(self._indexes[name], self._weight(row))

    def _logged(self, row: dict[str, str]) -> _Label:
        schema = self._schema
        action = row[self._label or ""]
        (column,) = self._costs
        is_outcome = schema.labels.experiment or schema.labels.rewards
        cost = self._outcome(row, column) if is_outcome else self._number(row, column)
        if cost is None or self._layout.blanks.among_text(action):
            return None
        propensity = schema.labels.propensity or np.nan
        if schema.labels.experiment:
            arm = self._arms[self._key(action)]
            cost = schema.labels.arm_cost(arm) - cost
            propensity = self._arm_propensities[arm]
        elif schema.labels.rewards:
            cost = -cost
        if self._propensities:
            propensity = self._required(row, self._propensities[0])
        return [self._index(action), cost + 0.0, propensity], self._weight(row)

    def _outcome(self, row: dict[str, str], column: str) -> float | None:
        word = tidy(row[column]).casefold()
        is_yes = polarity(word) if word.isalpha() else None
        if is_yes is not None:
            return float(is_yes)
        mark = self._layout.marks[column]
        noun = "a reward" if self._schema.labels.rewards else "an outcome"
        remedy = f": {noun} is a number, or yes and no"
        return number_in(row[column], column, mark, self._layout.blanks, remedy)

    @cached_property
    def _arms(self) -> dict[str, str]:
        return {self._key(name): name for name in self._schema.labels.classes}

    @cached_property
    def _arm_propensities(self) -> dict[str, float]:
        return arm_propensities(self._schema, self._layout.arm_rows)

    def _index(self, cell: str) -> int:
        return self._indexes[self._classes[self._key(cell)]]

    def _amount_or_list(self, row: dict[str, str], column: str) -> _Label:
        if self._form == "list":
            names = filterfalse(self._layout.blanks.among_text, listed(row[column]))
            return _weighted(tuple(dict.fromkeys(map(self._index, names))), self._weight(row))
        amount = self._number(row, column)
        return None if amount is None else _weighted(amount + 0.0, self._weight(row))

    def _from_amount(self, row: dict[str, str], column: str, key: str | None) -> _Label:
        """Act where that gains, and weigh the row by what the wrong choice would lose."""
        known = self._number(row, column)
        if known is None and self._layout.stored_schema:
            needed = [*self._weights, *filter(None, [self._acting])]
            earns = key is not None and key == self._positive
            if earns or any(self._number(row, name) is None for name in needed):
                return None
        amount = known or 0.0
        if key is not None:
            amount = self._required(row, column) if key == self._positive else 0.0
        cost = (
            self._required(row, self._acting) if self._acting else self._schema.labels.action_cost
        )
        gain = amount - (cost or 0.0)
        return _weighted(self._indexes[self._sides[gain > 0]], abs(gain) * self._weight(row))

    def _with_costs(self, costs: dict[str, float], row: dict[str, str]) -> _Label:
        if not costs:
            return None
        weight = self._weight(row)
        scaled = {name: float(computed_text(c * weight, "a cost")) for name, c in costs.items()}
        return [scaled.get(name, np.nan) for name in self._names], 1.0

    def _weight(self, row: dict[str, str]) -> float:
        product = 1.0
        for column in self._weights:
            weight = self._required(row, column)
            if weight < 0:
                raise BadLine(
                    f"column {show(column)} holds {show(row[column])}, and weights must be 0 or "
                    "more. For gains and losses, give --amount or --cost."
                )
            product *= weight
        return product

    def _number(self, row: dict[str, str], column: str) -> float | None:
        return number_in(row[column], column, self._layout.marks[column], self._layout.blanks)

    def _required(self, row: dict[str, str], column: str) -> float:
        number = self._number(row, column)
        if number is None:
            raise BadLine(
                f"column {show(column)} has no value, and this row needs one. Fill it in."
            )
        return number
