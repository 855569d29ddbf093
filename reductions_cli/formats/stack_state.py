"""Models, streams and splits store a stack and its table's schema as plain values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from reductions_cli.reductions.stack import Stack, stored_problem

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer


def stack_state(stack: Stack, featurizer: Featurizer | None) -> dict[str, Any]:
    """Return the values to store."""
    state = stack.state()
    if featurizer:
        from reductions_cli.formats.schema_keys import schema_state  # only a table needs it

        state["schema"] = schema_state(featurizer.schema)
        state["stages"] = state.pop("stages")  # the longest part stays last
    return state


def read_stack(state: Any, most_leaves: int) -> tuple[Stack, Featurizer | None]:
    """Return the stack and featurizer that `stack_state` stored, or raise ValueError."""
    spec = stored_problem(state)
    featurizer = read_featurizer(state["schema"]) if state.get("schema") else None
    if featurizer:
        spec = featurizer.complete(spec)
    return Stack.from_state(spec, state, most_leaves), featurizer


def read_featurizer(state: Mapping[str, Any]) -> Featurizer:
    """Return the featurizer of a stored schema, or raise ValueError.

    Its imports are here, so that a filter of VW lines starts without them.
    """
    from reductions_cli.features.featurizer import Featurizer
    from reductions_cli.formats.schema_file import stored_schema

    return Featurizer(stored_schema(state))
