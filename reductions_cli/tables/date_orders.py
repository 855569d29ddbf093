"""This module decides whether a file's dates start with the day or the month."""

from collections import defaultdict

from reductions_cli import log
from reductions_cli.errors import DataError, show
from reductions_cli.features.dates import possible_orders
from reductions_cli.features.schema import Schema
from reductions_cli.tables.sample import FileSample, TableSample


def with_date_orders(sample: TableSample, given: str | None) -> TableSample:
    """Give each file's layout its orders, and return a sample whose schema has the first ones."""
    schema = sample.schema
    for file in sample.files:
        file.layout.date_orders.update(_date_orders(schema, file, given))
        orders = {**file.layout.date_orders, **schema.notation.date_orders}
        schema = schema.with_notation(date_orders=orders)
    return sample.with_schema(schema)


def _date_orders(schema: Schema, sample: FileSample, given: str | None) -> dict[str, str]:
    """Return each column's order of day and month, by its cells, its file or the schema."""
    shown: dict[str, dict[str, str]] = defaultdict(dict)  # by column, a cell for each order
    ambiguous: dict[str, str] = {}
    for name in schema.named("date"):
        for cell in sample.cells[name].distinct()[0] if sample.cells[name].kind == "string" else ():
            if (orders := possible_orders(cell)) and len(orders) == 1:
                shown[name].setdefault(min(orders), cell)
            elif orders:
                ambiguous.setdefault(name, cell)

    def at(name: str, cell: str) -> str:
        line = sample.lines[sample.cells[name].index(cell)]
        return f"{sample.layout.table.name}:{line}: column {show(name)} holds {show(cell)}"

    of_file = {order for cells in shown.values() for order in cells}
    found = {}
    for name in [*shown, *ambiguous]:
        if len(own := shown.get(name, {})) > 1 and not given:
            raise DataError(
                f"{at(name, own['mdy'])}, which starts with its month, but {show(own['dmy'])} "
                "starts with its day. Write the dates alike."
            )
        order = given or next(iter(own), None) or (min(of_file) if len(of_file) == 1 else None)
        if not (order := order or schema.notation.date_orders.get(name)):
            raise DataError(
                f"{at(name, ambiguous[name])}, and no date there shows whether the day or the "
                "month is first. Give --date-order dmy or --date-order mdy."
            )
        usual = schema.notation.date_orders.get(name, order)
        if name in ambiguous and order != usual and not given:
            log.warn(
                f"{at(name, ambiguous[name])}, which is read as {order}, like this file's other "
                f"dates. Training's were {usual}, and so would this be in a row that came alone. "
                f"Give --date-order {order} wherever you send such rows."
            )
        found[name] = order
    return found
