"""Sizes past which input is more likely a mistake than a plan. --limit moves each of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    line_bytes: int = 16 << 20
    classes: int = 10_000
    features: int = 10_000_000
    subproblems: int = 50_000
    model_bytes: int = 8 << 30


def how_to_raise(name: str) -> str:
    return f"--limit {name.replace('_', '-')}=N"
