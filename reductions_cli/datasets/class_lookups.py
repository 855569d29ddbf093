"""A lookup gives the index of a class, or says why a label is none of the classes."""

import re
from collections.abc import Sequence

from reductions_cli.data.classes import class_key, polarity
from reductions_cli.data.labels import UNSEEN
from reductions_cli.errors import BadLine, listing, show
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import TWO_CLASS


def third_label(name: str, two: Sequence[str]) -> BadLine:
    """Return the fault of a label that is neither of a binary problem's classes."""
    remedy = "For many classes, put `ecoc` first, or give --task multiclass and `predict --scores`."
    if any(re.fullmatch(r"0?\.\d*[1-9]\d*", label) for label in (name, *two)):
        remedy = (
            "For a fraction p, give the example twice: as 1 with weight p, and as 0 with 1 - p."
        )
    return BadLine(
        f"{show(name)} is a third label, after {show(two[0])} and {show(two[1])}. {remedy}"
    )


class KnownClasses:
    """This looks up training labels, among which any other class is an error."""

    strict = True

    def __init__(self, spec: ProblemSpec) -> None:
        self._spec = spec
        self._by_key = {class_key(name): index for index, name in enumerate(spec.classes)}
        self._by_spelling: dict[str, int] = {}

    def __call__(self, name: str) -> int:
        """Return the index of a class, or raise BadLine."""
        if name not in self._by_spelling:
            if class_key(name) not in self._by_key:
                raise self._unknown(name)
            self._by_spelling[name] = self._by_key[class_key(name)]
        return self._by_spelling[name]

    def _unknown(self, name: str) -> BadLine:
        (stray,) = self._spec.as_written([name])
        if self._spec.kind in TWO_CLASS:
            return third_label(stray, self._spec.names)
        return BadLine(
            f"class {show(stray)} is not among {listing(self._spec.names)}. "
            "Give --classes a range (0..9) or every name (cat,dog), or leave it out."
        )


class ModelClasses:
    """This looks up test labels, among which a class that the model lacks is UNSEEN."""

    strict = False
    looks_up = "labels"

    def __init__(self, spec: ProblemSpec) -> None:
        self._spec = spec
        self.indexes = {class_key(name): index for index, name in enumerate(spec.classes)}
        self._spelled_as: dict[int, str] = {}
        self.unseen: dict[str, None] = {}

    def __call__(self, name: str) -> int:
        """Return the index of a class. Raise BadLine if two spellings would share one."""
        key = class_key(name)
        index = self.indexes.get(key, UNSEEN)
        if index == UNSEEN and self._spec.kind in TWO_CLASS:
            # A model trained on -1 and 1 can be judged on 0 and 1, but not on all three.
            meanings = [polarity(known) for known in self._spec.classes]
            if polarity(name) is not None and set(meanings) == {False, True}:
                index = meanings.index(polarity(name))
        if index == UNSEEN:
            self.unseen[name] = None
        elif self._spelled_as.setdefault(index, key) != key:
            raise BadLine(
                f"the {self.looks_up} {self._spelled_as[index]} and {key} would both be class "
                f"{self._spec.classes[index]}. Spell the two classes one way each."
            )
        return index
