"""This module lists every stage: the built-in ones, the user's files, and those of packages."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass

from reductions_cli import log
from reductions_cli.errors import ReductionsError
from reductions_cli.reductions.grammar import STAGES
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.reductions.user_reduction import summary_of
from reductions_cli.user_stages.catalog import StageFinder, registered, user_files, user_words


@dataclass(frozen=True)
class StageEntry:
    """This is one row of `reductions stages`."""

    name: str
    takes: list[str]
    makes: str  # with its default options, of the first problem that it takes
    source: str
    about: str


def every_stage() -> Iterator[StageEntry]:
    """Yield every stage that --stack knows by name."""
    yield from map(_built_in, STAGES)
    yield from users_entries()


def users_entries() -> Iterator[StageEntry]:
    """Yield the stages that are not built in. One that cannot be loaded gets a warning."""
    sources = {word: entry.value for word, entry in registered().items()}
    sources |= {word: str(path) for word, path in user_files().items()}
    for word in user_words():
        try:
            kind = StageFinder().kind_of(word)
        except ReductionsError as error:
            log.warn(str(error))
            continue
        assert kind.reduction
        about = _first_paragraph(summary_of(kind.reduction))
        takes = [str(problem) for problem in kind.takes]
        yield StageEntry(word, takes, kind.reduction.makes, sources[word], about)


def _built_in(word: str) -> StageEntry:
    first = REDUCTIONS[STAGES[word][0]]
    stack = Stack(ProblemSpec(first.takes[0], ("a", "b")))
    for name in STAGES[word]:
        stack = stack.with_stage(StageRequest(name))
    about = f"The same as `{stack.words()}`."
    if word in REDUCTIONS:
        about = _first_paragraph(inspect.getdoc(first) or "")
    takes = [str(problem) for problem in first.takes]
    return StageEntry(word, takes, str(stack.makes), "built in", about)


def _first_paragraph(text: str) -> str:
    return " ".join(text.partition("\n\n")[0].split())
