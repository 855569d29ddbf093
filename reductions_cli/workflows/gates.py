"""A gate is the kinds of warning that --fail-on turns into a failure."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from reductions_cli.errors import GateFailed, UsageError, listing, show
from reductions_cli.log import Kind, Warned, recording

_FINDINGS = {
    Kind.WORSE: "the model does worse than its baseline",
    Kind.DRIFT: "the data differs from the training data",
    Kind.PROMISE: "the conformal guarantee is broken",
}
OF_EVALUATION = tuple(_FINDINGS)
OF_PREDICTION = (Kind.DRIFT,)  # the others need labels


@dataclass(frozen=True)
class Gate:
    """This gate fails on warnings of these kinds."""

    kinds: tuple[Kind, ...]

    @classmethod
    def of(cls, given: str | Iterable[str] | None, allowed: Sequence[Kind]) -> "Gate":
        """Return the gate that the user asked for. Each text may list several kinds with commas."""
        texts = [given] if isinstance(given, str) else given or ()
        words = [word.strip() for text in texts for word in str(text).split(",")]
        for word in words:
            if word not in allowed:
                raise UsageError(f"--fail-on has {show(word)}, and takes only {listing(allowed)}.")
        return cls(tuple(kind for kind in allowed if kind in words))

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Check the warnings of this block, once it has ended."""
        with recording() as warnings:
            yield
        self.check(warnings)

    def check(self, warnings: Sequence[Warned]) -> None:
        """Raise GateFailed, with one line on what was found, if any warning is of those kinds."""
        failures = []
        for kind in self.kinds:
            found = [warning for warning in warnings if warning.kind is kind]
            columns = dict.fromkeys(show(each.column) for each in found if each.column is not None)
            if found:
                where = f", in {listing(columns)}" if columns else ""
                failures.append(f"{kind} ({_FINDINGS[kind]}{where})")
        if failures:
            raise GateFailed(f"the gate failed on {' and '.join(failures)}.")
