"""The codecs of rows in lists: a grade to rank by, or a choice's cost."""

import math
from typing import NamedTuple

import numpy as np

from reductions_cli.data.classes import ClassLookup, as_bytes
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists, list_labels
from reductions_cli.data.spans import Unusual
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.label_codecs.regression import AmountCodec
from reductions_cli.errors import BadLine, show
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.label_arrays import LabelArrays
from reductions_cli.formats.other_formats import other_vw_label
from reductions_cli.formats.vw.labels import (
    is_logged,
    parse_class,
    parse_costs,
    parse_logged,
    read_each,
)
from reductions_cli.text.numbers import NUMBER

_HIGHEST_GRADE = 30


def _parse_grade(text: bytes) -> float:
    if not NUMBER.fullmatch(text.strip()):
        raise BadLine(
            f"the label {show(text.strip())} is not a grade. Give one number and no weight, "
            'as in "2 qid:7".'
        )
    if not 0 <= (grade := float(text)) <= _HIGHEST_GRADE:
        raise BadLine(
            f"the grade is {grade:g}, and must be from 0 to {_HIGHEST_GRADE}, as its gain is "
            "2^grade - 1. For an amount, give log2(1 + amount)."
        )
    return grade


def _check_unused(text: bytes) -> None:
    if words := [word for word in text.split() if not word.startswith(b"qid:")]:
        _parse_grade(b" ".join(words))


class ChoiceLabel(NamedTuple):
    name: bytes = b""
    cost: float = math.nan
    propensity: float = math.nan


def parse_choice(text: bytes) -> ChoiceLabel:
    """Blank, `class`, `class:cost`, or `action:cost:probability`, whose action means nothing."""
    words = text.split()
    if len(words) > 1:
        raise BadLine(
            other_vw_label(text)
            or f"{show(text.strip())} is more than one choice's label. Give each choice a line of "
            'its own, as in "1:0.5 |f a", and end each block with an empty line.'
        )
    if is_logged(text):
        return ChoiceLabel(b"", *parse_logged(text)[1:3])
    if b":" in text:
        ((name, cost),) = parse_costs(text).items()
        if name == "label":
            raise BadLine(
                f"{show(text.strip())} is one of VW's label definitions, which are not read. "
                "Put its features on each line of that choice, and remove it."
            )
        return ChoiceLabel(as_bytes(name), cost)
    return ChoiceLabel(as_bytes(parse_class(text)[0])) if words else ChoiceLabel()


class GradeCodec(AmountCodec):
    has_lists = True

    def _from_arrays(self, arrays: LabelArrays, lookup: ClassLookup, batch: Batch) -> Labels:
        grades = arrays.targets
        if (arrays.weights != 1).any() or not ((grades >= 0) & (grades <= _HIGHEST_GRADE)).all():
            raise Unusual
        assert batch.members is not None
        return list_labels(batch.members, grades)

    def _parse(self, batch: Batch, lookup: ClassLookup, dataset: Dataset) -> tuple[Batch, Labels]:
        batch, grades = read_each(batch, _parse_grade, dataset)
        assert batch.members is not None
        return batch, list_labels(batch.members, np.array(grades, np.float64))

    def check_unused(self, batch: Batch, dataset: Dataset) -> Batch:
        return read_each(batch, _check_unused, dataset)[0]


class ChoiceCodec(AmountCodec):
    column = "class"
    form = "costs"
    has_lists = True

    @classmethod
    def labelled(cls, batch: Batch) -> Batch:
        if isinstance(batch.labels, LabelArrays):  # a list's rows all have a cost, or none has
            return batch.labelled()
        assert batch.members is not None
        lists = Lists.of_members(batch.members)
        known = lists.sums(np.array([b":" in text for text in batch.labels], bool)) > 0
        return batch.take(np.flatnonzero(known[lists.of_row]).tolist())

    def _from_arrays(self, arrays: LabelArrays, lookup: ClassLookup, batch: Batch) -> Labels:
        assert batch.members is not None
        return list_labels(batch.members, arrays.targets, np.full(len(arrays), np.nan))

    def _parse(self, batch: Batch, lookup: ClassLookup, dataset: Dataset) -> tuple[Batch, Labels]:
        batch, rows = read_each(batch, parse_choice, dataset)
        assert batch.members is not None
        return batch, list_labels(batch.members, np.array([row[1:] for row in rows]).reshape(-1, 2))

    def check_unused(self, batch: Batch, dataset: Dataset) -> Batch:
        """The reader of blocks has checked them."""
        return batch
