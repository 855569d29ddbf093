"""A row's VW label, from its class, weight, costs or amount."""

from collections.abc import Sequence

from reductions_cli.errors import BadLine, listing, show
from reductions_cli.io.tables.cells import computed_text, number_in, number_text
from reductions_cli.io.tables.escapes import escape_label
from reductions_cli.io.tables.inference.classes import label_key, listed, positive_key
from reductions_cli.io.tables.schema import ANSWER_TYPES, Schema
from reductions_cli.io.tables.table import Plan

OWN_WEIGHT = "{weight}"  # the one that a row of an ARFF file may end with


class Answers:
    def __init__(self, schema: Schema, plan: Plan, own_weights: bool) -> None:
        self._schema, self._plan = schema, plan
        self._is_log = schema.is_log
        self._propensities = [name for name in schema.named("propensity") if name in plan.places]
        self._keys: dict[str, str] = {}
        self._label, self._amount, self._acting = (
            next(iter(schema.named(kind)), None) for kind in ("label", "amount", "action-cost")
        )
        self._weights = [name for name in schema.named("weight") if name in plan.places]
        self._weights += [OWN_WEIGHT] * own_weights
        self._costs = {
            name: escape_label(schema.cost_classes.get(name, name)) for name in schema.named("cost")
        }
        self._classes = {self._key(name): escape_label(name) for name in schema.classes}
        self._matrix = {
            self._key(true): {
                self._classes.get(self._key(name)) or escape_label(name): cost
                for name, cost in costs.items()
            }
            for true, costs in schema.cost_matrix.items()
        }
        two_sided = self._label and (schema.positive is not None or self._amount)
        self._positive = positive_key(schema) if two_sided else None
        self._sides = "-1", "1"
        if schema.negative and self._positive:
            self._sides = escape_label(schema.negative), self._classes[self._positive]
        self.columns: list[str] = []  # those whose cells `label` takes; none in a file of new cases
        if schema.knows_amount:
            self._amount = None
        outcome = schema.named("label", "cost", *["amount"] * bool(self._amount))
        if any(name in plan.places for name in outcome):
            present = [name for name in schema.named(*ANSWER_TYPES) if name in plan.places]
            self.columns = present + [OWN_WEIGHT] * own_weights

    def label(self, cells: Sequence[str]) -> str:
        """Empty for a row whose answer is not known."""
        row = dict(zip(self.columns, cells, strict=True))
        if self._is_log:
            return self._logged(row)
        if self._costs:
            costs = {chosen: self._number(row, name) for name, chosen in self._costs.items()}
            return self._with_costs({name: c for name, c in costs.items() if c is not None}, row)
        key = None
        if self._label is not None and self._schema.label_form != "class":
            return self._amount_or_list(row, self._label)
        if self._label is not None:
            if self._plan.blanks.among_text(row[self._label]):
                return ""
            key = self._key(row[self._label])
        if self._amount is not None:
            return self._from_amount(row, self._amount, key)
        assert key is not None
        if self._matrix:
            if key not in self._matrix:
                raise BadLine(
                    f"the cost matrix has no row for the class {show(row[self._label or ''])}, "
                    f"only for {listing(self._schema.cost_matrix)}. Add one."
                )
            return self._with_costs(self._matrix[key], row)
        if self._positive is not None:
            return self._with_weight(self._sides[key == self._positive], self._weight(row))
        return self._with_weight(self._classes[key], self._weight(row))

    def _logged(self, row: dict[str, str]) -> str:
        action, cost = row[self._label or ""], self._number(row, next(iter(self._costs)))
        if cost is None or self._plan.blanks.among_text(action):
            return ""
        numbers = [cost, *(self._required(row, name) for name in self._propensities)]
        text = ":".join([self._classes[self._key(action)], *map(number_text, numbers)])
        weight = self._weight(row)  # with a point, or it could be taken for an action
        return text if weight == 1 else f"{text} {weight!r}"

    def _amount_or_list(self, row: dict[str, str], column: str) -> str:
        if self._schema.label_form == "list":
            keys = (
                self._key(name)
                for name in listed(row[column])
                if not self._plan.blanks.among_text(name)
            )
            # A lone comma is the empty list, as a blank would be no label.
            text = ",".join(self._classes[key] for key in dict.fromkeys(keys)) or ","
        elif (amount := self._number(row, column)) is None:
            return ""
        else:
            text = number_text(amount)
        return self._with_weight(text, self._weight(row))

    def _from_amount(self, row: dict[str, str], column: str, key: str | None) -> str:
        """Act where that gains, and weigh the row by what the wrong choice would lose."""
        known = self._number(row, column)
        if known is None and self._plan.stored_schema:
            needed = [*self._weights, *filter(None, [self._acting])]
            earns = key is not None and key == self._positive
            if earns or any(self._number(row, name) is None for name in needed):
                return ""
        amount = known or 0.0
        if key is not None:
            amount = self._required(row, column) if key == self._positive else 0.0
        cost = self._required(row, self._acting) if self._acting else self._schema.action_cost
        gain = amount - (cost or 0.0)
        return self._with_weight(self._sides[gain > 0], abs(gain) * self._weight(row))

    def _with_weight(self, name: str, weight: float) -> str:
        return name if weight == 1 else f"{name} {computed_text(weight, 'the weight')}"

    def _with_costs(self, costs: dict[str, float], row: dict[str, str]) -> str:
        weight = self._weight(row) if costs else 1
        return " ".join(
            f"{name}:{computed_text(c * weight, 'a cost')}" for name, c in costs.items()
        )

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
        return number_in(row[column], column, self._plan.marks.get(column, "."), self._plan.blanks)

    def _required(self, row: dict[str, str], column: str) -> float:
        number = self._number(row, column)
        if number is None:
            raise BadLine(
                f"column {show(column)} has no value, and this row needs one. Fill it in."
            )
        return number

    def _key(self, cell: str) -> str:
        if cell not in self._keys:
            self._keys[cell] = label_key(cell, self._schema.keep_case)
        return self._keys[cell]
