"""This module infers whether an amount is known before acting, and so is a feature."""

import numpy as np

from reductions_cli import log
from reductions_cli.errors import UsageError, show
from reductions_cli.tables.classes import positive_key
from reductions_cli.tables.sample import TableSample

_AS_OFTEN = 0.8  # as on the positive rows; less, and its zeros would tell of the label


def known_beforehand(sample: TableSample, said: bool | None) -> list[str]:
    """Return any column of action costs, and any amount that negative rows have too, as a bill."""
    schema = sample.schema
    labels = schema.named("label")
    amounts = schema.named("amount")
    if (said is not None and not amounts) or (said and not labels):
        raise UsageError("--amount-known and --amount-unknown go with --label and --amount.")
    known = schema.named("action-cost")
    known = [name for name in known if np.nan_to_num(sample.numbers(name)).any()]
    if not (labels and amounts):
        return known
    if said is None:
        keys = np.array(sample.values(labels[0]), object)
        filled = sample.numbers(amounts[0])
        filled = np.nan_to_num(filled) != 0
        yes = keys == positive_key(schema)
        no = ~yes & keys.astype(bool)
        said = bool(yes.any() and no.any() and filled[no].mean() > _AS_OFTEN * filled[yes].mean())
        log.info(
            f"{show(amounts[0])} is filled in on the negative rows too, so it is taken as known "
            "beforehand: it is a feature, and new rows need it. If not, give --amount-unknown."
            if said
            else f"{show(amounts[0])} is taken as known only afterwards, so it is not a feature. "
            "If new rows will have it, give --amount-known."
        )
    return amounts + known if said else known
