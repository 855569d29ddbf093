"""Adding stages to a stack, within the limits."""

from collections.abc import Iterable

from reductions_cli.errors import UsageError
from reductions_cli.limits import Limits, how_to_raise
from reductions_cli.reductions.stack import Stack, StageRequest


def extend(stack: Stack, requests: Iterable[StageRequest], limits: Limits) -> None:
    for request in requests:
        stack.append(request)
        if stack.leaves > limits.subproblems:
            raise UsageError(
                f"`{stack.words()}` makes {stack.leaves:,} subproblems, and the limit is "
                f"{limits.subproblems:,}. Use a smaller --grid, fewer --rounds or --code random, "
                f"or allow them with {how_to_raise('subproblems')}."
            )
