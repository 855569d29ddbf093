"""Remarks and warnings go to the `reductions_cli` logger. Only the commands print them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum
from typing import NamedTuple, TypeVar


class Kind(StrEnum):
    """These are the kinds of warning. docs/eval.md lists them for users."""

    WORSE = "worse"
    DRIFT = "drift"
    PROMISE = "promise"
    OTHER_MODEL = "other-model"
    TRAINING_ROWS = "training-rows"
    UNSEEN_CLASSES = "unseen-classes"
    NO_INTERVALS = "no-intervals"
    OFF_POLICY = "off-policy"
    INPUT = "input"  # any other doubt about the data or the options


class Warned(NamedTuple):
    """This is a warning that was given."""

    kind: Kind
    message: str
    column: str | None

    def as_json(self) -> dict[str, str]:
        """Return its keys in `eval --json`, where `column` is left out if there is none."""
        keys = {"kind": str(self.kind), "message": self.message}
        if self.column is not None:
            keys["column"] = self.column
        return keys


class _Recording(NamedTuple):
    warnings: list[Warned]
    topics: set[str]  # its own, as calls on other threads share and clear those of the module


logger = logging.getLogger("reductions_cli")
logger.addHandler(logging.NullHandler())
Item = TypeVar("Item")
_warned: set[str] = set()
_informs = ContextVar("informs", default=True)
_is_other_model = ContextVar("is_other_model", default=False)
_recording = ContextVar[_Recording | None]("recording", default=None)
_rewording = ContextVar[Callable[[str], str]]("rewording", default=str)


def info(text: str) -> None:
    """Say what was chosen or done for the user. --quiet drops it."""
    if _informs.get():
        logger.info(text)


def warn(
    text: str, *, kind: Kind = Kind.INPUT, column: str | None = None, topic: str | None = None
) -> None:
    """Say that the result may not be what the user meant, once for each topic."""
    topic = topic or text
    record = _recording.get()
    topics = record.topics if record else _warned
    if topic in topics:
        return
    topics.add(topic)
    if kind is Kind.DRIFT and _is_other_model.get():
        kind = Kind.OTHER_MODEL
        text = f"for the other model, {text}"
    message = _rewording.get()(text)
    logger.warning(message)
    if record:
        record.warnings.append(Warned(kind, message, column))


@contextmanager
def _set_to(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def recording() -> Iterator[list[Warned]]:
    """Yield a list, which gathers the warnings that are given within this block."""
    record = _Recording([], set())
    with _set_to(_recording, record):
        yield record.warnings


@contextmanager
def about_other_model() -> Iterator[None]:
    """Mark drift within this block as the other model's, which is no fault of the one evaluated."""
    with _set_to(_is_other_model, True):
        yield


@contextmanager
def rewording(reword: Callable[[str], str]) -> Iterator[None]:
    """Pass each warning through `reword`, as Python's interface does to name its keywords."""
    with _set_to(_rewording, reword):
        yield


def start_run() -> None:
    """Forget the warnings that were given, as a new command or call begins."""
    _warned.clear()


@contextmanager
def warnings_only() -> Iterator[None]:
    """Drop the remarks that are not warnings, within this block."""
    with _set_to(_informs, False):
        yield


def quietly(items: Iterator[Item]) -> Iterator[Item]:
    """Yield the items, with no remarks while each is made."""
    while True:
        with warnings_only():
            if (item := next(items, None)) is None:
                return
        yield item


class Progress:
    """This is a receiver for the progress of long work.

    This one ignores it; a terminal gets a bar.
    """

    def begin(self, activity: str, total: int | None = None) -> None:
        """Start an activity, which has `total` steps if that is known."""

    def advance(self, steps: int = 1) -> None:
        """Count some finished steps."""
