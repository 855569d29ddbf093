"""What the tasks whose examples are lists of rows share. Each list has one loss."""

from reductions_cli.arrays import Array, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import LIST, POSITION, Lists, members_of
from reductions_cli.tasks.amounts import Amounts

AT_RANDOM = "at random"


class ListTask(Amounts):
    can_tie = True
    has_lists = True

    def members(self, labels: Labels) -> Array:
        return members_of(labels.target[:, LIST], labels.target[:, POSITION])

    def leading_rows(self, labels: Labels) -> Ints:
        return Lists.of_labels(labels).starts

    def best_constant(self, labels: Labels) -> float:
        """All rows tie."""
        return 1.0

    def constant_answer(self, constant: float) -> str:
        return AT_RANDOM
