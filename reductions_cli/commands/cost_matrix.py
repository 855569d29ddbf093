"""--cost-matrix, for the commands that use a model."""

import click

from reductions_cli.data.classes import class_key
from reductions_cli.errors import DataError, listing, printable, show
from reductions_cli.io.model import Model
from reductions_cli.prediction.cost_matrix import CostMatrixRule, check_gives_probabilities

cost_matrix_option = click.option(
    "--cost-matrix",
    type=click.Path(readable=False),
    metavar="FILE",
    help="Answer with the least expected cost, by these costs for each true class and choice.",
)


def read_cost_rule(path: str, model: Model) -> CostMatrixRule:
    """Names are matched as `convert` matches them, and keep the model's spelling."""
    from reductions_cli.io.tables.cost_matrix import read_cost_matrix
    from reductions_cli.io.tables.escapes import escape_label, unescape
    from reductions_cli.io.tables.labels import label_key

    check_gives_probabilities(model)
    stack = model.stack
    known = {label_key(unescape(name), False): name for name in stack.classes}
    keep_case = len(known) < len(stack.classes)
    known = {label_key(unescape(name), keep_case): name for name in stack.classes}

    def spelled(name: str) -> str:
        return known.get(label_key(name, keep_case)) or escape_label(name)

    matrix = read_cost_matrix(path, None, None, keep_case)
    choices = list(dict.fromkeys(choice for costs in matrix.values() for choice in costs))
    for true, costs in matrix.items():
        if gaps := [choice for choice in choices if choice not in costs]:
            raise DataError(
                f"{printable(path)}: class {show(true)} has no cost for {show(gaps[0])}. A model "
                "does not know the true class, so give every cell a cost, however large."
            )
    rows = {class_key(spelled(true)): [costs[c] for c in choices] for true, costs in matrix.items()}
    if missing := [name for name in stack.classes if class_key(name) not in rows]:
        raise DataError(
            f"{printable(path)}: there is no row for the model's class {listing(missing)}, only "
            f"for {listing(matrix)}. Add one."
        )
    return CostMatrixRule([spelled(choice) for choice in choices], rows)
