"""This module finds the names of an experiment's arms, and their propensities."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.features.cells import Blanks, is_number
from reductions_cli.features.schema import Schema
from reductions_cli.tables.layout import FileLayout

FEWEST_ARM_ROWS = 20  # so that each fold has a few
_FALSE_ALARMS = 0.001
_ROUNDING = 0.02  # as where each of three arms is given 0.33
_MOST_DOSES = 20  # numbers that are still likely to be meant as separate arms


def refuse_continuous(schema: Schema, file: str) -> None:
    """Name the cause, where the arms will not do because they are the values of a quantity."""
    if len(schema.labels.classes) > _MOST_DOSES and all(map(is_number, schema.labels.classes)):
        raise DataError(
            f"{file}: the treatment {listing(map(show, schema.named('label')))} has "
            f"{len(schema.labels.classes):,} different numbers, and continuous treatments are not "
            "supported. Group them into a few arms, such as none, low and high."
        )


def with_arms_as_spelled(schema: Schema, file: str) -> Schema:
    """Return the schema, with its control and the arms that have costs spelled as its classes."""
    arms = {schema.label_key(name): name for name in schema.labels.classes}

    def spelled(flag: str, name: str) -> str:
        if (key := schema.label_key(name)) not in arms:
            refuse_continuous(schema, file)
            if Blanks(schema.notation.missing).among_text(name):
                raise UsageError(
                    f"{flag} names {show(name)}, which is read as a missing value. Write a name "
                    f"such as `control` for that arm in {file}."
                )
            raise UsageError(
                f"{flag} names {show(name)}, but the arms of {file} are "
                f"{listing(map(show, schema.labels.classes))}. Give one of them."
            )
        return arms[key]

    if not arms:
        return schema
    control = schema.labels.control
    return schema.with_labels(
        control=None if control is None else spelled("--control", control),
        arm_costs={spelled("--action-cost", a): c for a, c in schema.labels.arm_costs.items()},
    )


def arm_propensities(schema: Schema, rows: Mapping[str, int]) -> dict[str, float]:
    """Return each arm's share of the `rows`, or the stated one and the control's remainder."""
    if (stated := schema.labels.propensity) is None:
        total = sum(rows.values())
        return {arm: size / total for arm, size in rows.items()}
    rest = 1 - stated * (len(schema.labels.classes) - 1)
    if rest <= 0 or (schema.labels.control is None and abs(rest - stated) > _ROUNDING):
        raise UsageError(
            f"--propensity is {stated:g}, which cannot be that of each of the arms "
            f"{listing(show(a) for a in schema.labels.classes if a != schema.labels.control)}. "
            "Leave it out, and each arm's share of the rows is used."
        )
    return {arm: rest if arm == schema.labels.control else stated for arm in schema.labels.classes}


def count_arms(
    schema: Schema, layouts: Sequence[FileLayout], files: Sequence[Counter[str]]
) -> None:
    """Tell each file's layout the rows whose shares of the arms are its propensities.

    A file that has every arm is a trial of its own. The others must be parts of one trial.
    """
    pooled = sum(files, Counter[str]())
    filled = [(layout, rows) for layout, rows in zip(layouts, files, strict=True) if rows]
    lacking = [(layout, rows) for layout, rows in filled if len(rows) < len(pooled)]
    for layout, rows in zip(layouts, files, strict=True):
        layout.arm_rows.update(pooled if lacking else rows)
        layout.all_arm_rows.update(pooled)

    is_stated = schema.labels.propensity is not None or schema.named("propensity")
    is_file_per_arm = all(len(rows) == 1 for _, rows in filled)
    # Too small an arm, such as a misspelt one, has a better message of its own.
    if not lacking or is_stated or is_file_per_arm or min(pooled.values()) < FEWEST_ARM_ROWS:
        return
    if _shares_differ([rows for _, rows in filled], list(pooled)):
        layout, rows = lacking[0]
        raise DataError(
            f"{layout.table.name}: there are no rows of the arm "
            f"{listing(show(arm) for arm in pooled if arm not in rows)}, which other files have, "
            "so a difference between the files would be taken for an effect. Leave this file out "
            "or, if the files are parts of one trial, join them."
        )


def _shares_differ(files: Sequence[Counter[str]], arms: Sequence[str]) -> bool:
    """Return whether the files' shares of the arms differ, by a chi-squared test."""
    from scipy.special import chdtrc

    seen = np.array([[rows[arm] for arm in arms] for rows in files])
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    freedom = (len(files) - 1) * (len(arms) - 1)
    return bool(chdtrc(freedom, ((seen - expected) ** 2 / expected).sum()) < _FALSE_ALARMS)
