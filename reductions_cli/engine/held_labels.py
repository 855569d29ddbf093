"""Training holds every example's label in memory, so they take no more room than they need."""

from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.problems import Labels


def narrowed(labels: Labels) -> Labels:
    row = labels.row.astype(np.int32) if labels.row.max(initial=0) < 2**31 else labels.row
    node = labels.node if labels.node.any() else _zeros(len(labels))
    return replace(labels, row=row, place=labels.place.astype(np.int32), node=node)


def joined(parts: list[Labels]) -> Labels:
    """As `Labels.join`, but the parts are let go, and nodes that are all 0 still take no room."""
    whole = [
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("target", "weight", "row", "place")
    ]
    nodes = [part.node for part in parts]
    parts.clear()
    whole.append(np.concatenate(nodes) if any(map(np.any, nodes)) else _zeros(len(whole[0])))
    return Labels(*whole)


def _zeros(size: int) -> Ints:
    return np.broadcast_to(np.int64(0), size)
