"""These codecs read the rows of lists: a grade to rank by, or a choice's cost."""

import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from reductions_cli.data.classes import ClassLookup, as_bytes
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists, list_labels
from reductions_cli.datasets.base import AnyBatch
from reductions_cli.datasets.label_codecs.regression import RegressionCodec
from reductions_cli.errors import BadLine, show
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.label_arrays import Form
from reductions_cli.formats.other_formats import other_vw_label
from reductions_cli.formats.vw.labels import is_logged, parse_class, parse_costs, parse_logged
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.text.numbers import NUMBER

_HIGHEST_GRADE = 30


def _parse_grade(text: bytes) -> float:
    if not NUMBER.fullmatch(text.strip()):
        raise BadLine(
            f"the label {show(text.strip())} is not a grade. Give one number and no weight, "
            'as in "2 qid:7".'
        )
    if not 0 <= (grade := float(text)) <= _HIGHEST_GRADE:
        raise _bad_grade(grade)
    return grade


def _bad_grade(grade: float) -> BadLine:
    return BadLine(
        f"the grade is {grade:g}, and must be from 0 to {_HIGHEST_GRADE}, as its gain is 2^grade "
        "- 1. For a larger number x, give log2(1 + x)."
    )


def _check_unused(text: bytes) -> None:
    if words := [word for word in text.split() if not word.startswith(b"qid:")]:
        _parse_grade(b" ".join(words))


class ChoiceLabel(NamedTuple):
    """This is one choice's label. A number that it lacks is NaN."""

    name: bytes = b""
    cost: float = math.nan
    propensity: float = math.nan


def parse_choice(text: bytes) -> ChoiceLabel:
    """Parse a blank, `class`, `class:cost`, or `action:cost:probability` with any action."""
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


class GradeCodec(RegressionCodec):
    """This reads the relevance grade of each row of a list."""

    has_lists = True

    def _from_arrays(
        self, batch: ArrayBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[ArrayBatch, Labels]:
        batch, labels = super()._from_arrays(batch, lookup, bad_lines)
        grades = labels.target
        is_bad = (grades < 0) | (grades > _HIGHEST_GRADE)
        faults = {row: _bad_grade(grades[row]) for row in np.flatnonzero(is_bad).tolist()}
        batch = batch.without(faults, bad_lines)
        assert batch.members is not None
        return batch, list_labels(batch.members, grades[~is_bad])

    def _from_text(
        self, batch: TextBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[TextBatch, Labels]:
        batch, grades = batch.parse_labels(_parse_grade, bad_lines)
        assert batch.members is not None
        return batch, list_labels(batch.members, np.array(grades, np.float64))

    def check_unused(self, batch: TextBatch, bad_lines: BadLines) -> TextBatch:
        """Return the lines that have a grade or no label."""
        return batch.parse_labels(_check_unused, bad_lines)[0]


class ChoiceCodec(RegressionCodec):
    """This reads the cost of each choice in a list and, in a log, its propensity."""

    column: ClassVar[Form] = "class"
    has_lists = True

    @classmethod
    def labelled(cls, batch: AnyBatch) -> AnyBatch:
        """Return the lists in which some choice has a cost."""
        if isinstance(batch, ArrayBatch):  # a list's rows all have a cost, or none has
            return batch.labelled()
        assert batch.members is not None
        lists = Lists.of_members(batch.members)
        known = lists.sums(np.array([b":" in text for text in batch.labels], bool)) > 0
        return batch.take(np.flatnonzero(known[lists.of_row]).tolist())

    @property
    def forms(self) -> Sequence[Form]:
        """Return costs, which `GroupedChoices` has made of each row's label."""
        return ("costs",)

    def _from_arrays(
        self, batch: ArrayBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[ArrayBatch, Labels]:
        assert batch.members is not None
        no_propensities = np.full(len(batch), np.nan)
        return batch, list_labels(batch.members, batch.labels.targets, no_propensities)

    def _from_text(
        self, batch: TextBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[TextBatch, Labels]:
        batch, choices = batch.parse_labels(parse_choice, bad_lines)
        assert batch.members is not None
        table = np.array([(each.cost, each.propensity) for each in choices]).reshape(-1, 2)
        return batch, list_labels(batch.members, table)

    def check_unused(self, batch: TextBatch, bad_lines: BadLines) -> TextBatch:
        """Return every line, as the reader of blocks has checked them."""
        return batch
