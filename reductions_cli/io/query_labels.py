"""The labels of examples to answer, in a model's terms: what they allow, and what is right."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Bools
from reductions_cli.data.classes import as_text, class_key, polarity
from reductions_cli.errors import BadLine, count, listing, show
from reductions_cli.io.label_statistics import kind_of
from reductions_cli.io.source import Source
from reductions_cli.io.vw.fast_labels import are_sound_classes, read_amounts, read_classes
from reductions_cli.io.vw.labels import (
    has_costs,
    is_logged,
    parse_allowed,
    parse_class,
    parse_costs,
    parse_logged,
    read_each,
)
from reductions_cli.io.vw.lines import Lines, split_block
from reductions_cli.problems import NUMERIC, TWO_CLASS, Labels, Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.text.numbers import NUMBER

UNSEEN = -1  # the index of a class that the model does not know
ClassCosts = Mapping[str, Sequence[float]]  # by class_key
_Form = Literal["class", "weighted", "list", "other"]  # "2", "2 0.5", "1 3"; costs or no label


class QueryLabels:
    def __init__(
        self,
        source: Source,
        stack: Stack,
        class_costs: ClassCosts | None,
        lists: bool | None = None,
    ) -> None:
        """With `class_costs`, a label that is one class stands for that class's row of costs."""
        self._source, self._stack, self._class_costs = source, stack, class_costs
        self._indexes = {class_key(name): index for index, name in enumerate(stack.classes)}
        self._spelled_as: dict[int, str] = {}
        self._unseen: dict[str, None] = {}
        self.problem: Problem | None = None  # that the labels pose, once some are judged
        self.lists = lists  # whether labels list the classes allowed, if the user has said
        self._forms: set[_Form] = set()
        self._only_classes = False  # there are several examples, and each names one class

    def look_ahead(self) -> None:
        """A lone class may be the true one or the only one allowed. The other labels tell which."""
        chooses = self._stack.problem in (Problem.COST, Problem.BANDIT)
        if not chooses or self.lists is not None or self._class_costs or self._source.interactive:
            return
        examples = 0
        for block in self._source.blocks(last=False):
            lines = split_block(block, self._source)
            examples += len(lines)
            self._forms.update(map(self._form, set(lines.labels)))
            if "list" in self._forms or (examples and not self._forms & {"class", "weighted"}):
                return
        self._only_classes = examples > 1 and self._forms <= {"class", "weighted"}

    def _form(self, text: bytes) -> _Form:
        words = [class_key(as_text(word)) for word in text.split()]
        if not words or has_costs(text):
            return "other"
        may_be_weight = len(words) == 2 and NUMBER.fullmatch(text.split()[1])
        if may_be_weight and (words[1] not in self._indexes or words[0] == words[1]):
            return "weighted"
        return "class" if len(words) == 1 else "list"

    def _is_ignored(self, text: bytes) -> bool:
        """Whether this label is taken for the true class, which must not decide the answer."""
        if self.lists is not None:
            return not self.lists
        if has_costs(text) or not text.strip():
            return False
        if self._class_costs:
            return True
        self._forms.add(self._form(text))
        bandit = self._stack.problem is Problem.BANDIT
        ignored = self._only_classes or (
            bandit and ("weighted" in self._forms or "list" not in self._forms)
        )
        if ignored:
            log.warn(
                f"{self._source.name}: labels like {show(text.strip())} look like true classes, "
                "and are ignored. If each allows one class, or lists those allowed, give "
                "`predict --labels allowed`. If not, `--labels ignored` says so.",
                topic="true classes",
            )
        return ignored

    def allowed(self, lines: Lines) -> tuple[Lines, Bools | None]:
        if self._stack.problem not in (Problem.COST, Problem.BANDIT):
            if not are_sound_classes(lines):
                lines, _ = read_each(lines, _check_unused_label, self._source)
            return lines, None
        lines, rows = read_each(lines, self._allowed, self._source)
        return lines, np.array(rows, bool).reshape(len(lines), len(self._indexes))

    def truth(self, lines: Lines) -> tuple[Lines, Labels]:
        """Any policy can be judged on a log, and one that a log taught on any labels."""
        if self.problem is None:
            own, kind = self._stack.problem, kind_of(lines.labels)
            self.problem = kind if own not in NUMERIC and Problem.BANDIT in (own, kind) else own
        if self.problem in (Problem.COST, Problem.BANDIT):
            logged = self.problem is Problem.BANDIT
            lines, rows = read_each(lines, self._logged if logged else self._costs, self._source)
            width = 3 if logged else len(self._indexes)
            return lines, Labels.of(np.array(rows, np.float64).reshape(len(lines), width))
        if self.problem is Problem.QUANTILE:
            lines, amounts, weights = read_amounts(lines, self._source)
            return lines, Labels.of(amounts, weights)
        lines, indexes, kinds, weights = read_classes(lines, self._index, self._source)
        return lines, Labels.of(np.array(indexes, np.int64)[kinds], weights)

    def _index(self, name: str) -> int:
        key = class_key(name)
        index = self._indexes.get(key, UNSEEN)
        if index == UNSEEN and self._stack.problem in TWO_CLASS:
            # A model trained on -1 and 1 can be judged on 0 and 1, but not on all three.
            meanings = [polarity(known) for known in self._stack.classes]
            if polarity(name) is not None and set(meanings) == {False, True}:
                index = meanings.index(polarity(name))
        if index == UNSEEN:
            self._unseen[name] = None
        elif self._spelled_as.setdefault(index, key) != key:
            raise BadLine(
                f"the labels {self._spelled_as[index]} and {key} would both be the model's "
                f"{self._stack.classes[index]}. Spell the two classes one way each."
            )
        return index

    def _check_some_known(self, indexes: Sequence[int]) -> None:
        if set(indexes) == {UNSEEN}:
            raise BadLine(
                f"this example allows none of the model's classes ({listing(self._stack.classes)})."
                " Allow one of them, or list no classes."
            )

    def _logged(self, text: bytes) -> list[float]:
        name, cost, chance = parse_logged(text)
        return [self._index(name), cost, chance]

    def _costs(self, text: bytes) -> list[float]:
        if self._class_costs and not has_costs(text):
            name, weight = parse_class(text)
            if class_key(name) not in self._class_costs:
                raise BadLine(f"the cost matrix has no row for the class {show(name)}. Add one.")
            return [weight * cost for cost in self._class_costs[class_key(name)]]
        by_index = {self._index(name): cost for name, cost in parse_costs(text).items()}
        self._check_some_known(list(by_index))
        return [by_index.get(index, np.nan) for index in range(len(self._indexes))]

    def _allowed(self, text: bytes) -> list[bool]:
        if is_logged(text) or self._is_ignored(text):
            if is_logged(text) or (self._class_costs and not has_costs(text)):
                _check_unused_label(text)
            else:
                parse_allowed(text)
            return [True] * len(self._indexes)
        indexes = {self._index(name) for name in parse_allowed(text)}
        self._check_some_known(list(indexes))
        return [not indexes or index in indexes for index in range(len(self._indexes))]

    def report(self) -> None:
        if self._unseen:
            never = (self.problem or self._stack.problem) in (Problem.COST, Problem.BANDIT)
            log.warn(
                f"the model never saw {count(len(self._unseen), 'class', 'classes')} of this "
                f"file ({listing(self._unseen)}). "
                + ("It never answers with one." if never else "Each example of one is a mistake.")
            )


def _check_unused_label(text: bytes) -> None:
    """The label is not needed, but a malformed one shows that the line is not what it seems."""
    if b":" in text and is_logged(text):
        parse_logged(text)
    elif text.strip():
        parse_class(text)
