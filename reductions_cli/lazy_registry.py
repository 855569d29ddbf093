"""This registry imports each class on first use, as a filter needs few and must start fast."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class LazyRegistry(Mapping[Key, Value]):
    """This maps names to classes that are not imported yet."""

    def __init__(self, package: str, places: Mapping[Key, str]) -> None:
        """Each place is `module.Class`, within the package."""
        self._package = package
        self._places = places

    def __getitem__(self, key: Key) -> Value:
        module, _, name = self._places[key].partition(".")
        found: Value = getattr(import_module(f"{self._package}.{module}"), name)
        return found

    def __iter__(self) -> Iterator[Key]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
