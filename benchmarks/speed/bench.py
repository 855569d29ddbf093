"""What every measurement shares: its files, its repeats and the form of its result."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.speed import data
from benchmarks.speed.running import ROOT, Command, Usage, command, module, run

# The two shapes of line, and how many of each make a file of about 130 MB.
SHAPES: dict[str, tuple[data.Spell, int]] = {
    "dense": (data.dense, 1_000_000),
    "sparse": (data.sparse, 100_000),
}
_FEWEST_ROWS = 20


@dataclass(frozen=True)
class Finding:
    work: str
    measured: str  # what the figure comes from
    figure: float
    most: float
    unit: str = "x"
    ours: Command | None = None  # to profile, if it misses
    is_mean: bool = False  # of the row's other findings

    @property
    def held(self) -> bool:
        return self.figure <= self.most


def ratio(work: str, ours: float, theirs: float, most: float, profiled: Command) -> Finding:
    return Finding(work, f"{ours:.2f} s / {theirs:.2f} s", ours / theirs, most, ours=profiled)


@dataclass
class Bench:
    folder: Path
    scale: float
    repeats: int
    tables: Sequence[Path] = ()  # folders of more raw tables
    _latest: dict[Command, Usage] = field(default_factory=dict)

    def rows(self, at_full_scale: int) -> int:
        return max(_FEWEST_ROWS, round(at_full_scale * self.scale))

    def file(self, spell: data.Spell, rows: int) -> Path:
        return data.generated(self.folder, spell, rows)

    def letter(self) -> Path:
        path = self.folder / "letter.vw"
        text = gzip.decompress((ROOT / "sample_data" / "letter.train.vw.gz").read_bytes())
        lines = text.splitlines(keepends=True)
        path.write_bytes(b"".join(lines[: max(500, self.rows(len(lines)))]))
        return path

    def model(self, name: str, examples: Path, *options: str) -> Path:
        path = self.folder / f"{name}.model"
        self.once(command("reductions", "train", examples, *options, "-o", path, one_core=False))
        return path

    def once(self, what: Command) -> Usage:
        """Its latest usage, if it has been run."""
        if what not in self._latest:
            self._latest[what] = run(what, self.folder)
        return self._latest[what]

    def in_turn(self, *commands: Command, repeats: int | None = None) -> list[Usage]:
        """Each one's least time and most memory. They take turns, so they meet the same noise."""
        rounds = [
            [run(what, self.folder) for what in commands] for _ in range(repeats or self.repeats)
        ]
        for what, runs in zip(commands, zip(*rounds, strict=True), strict=True):
            self._latest[what] = Usage(
                min(each.wall for each in runs),
                min(each.cpu for each in runs),
                max(each.peak for each in runs),
                runs[0].said,
            )
        return [self._latest[what] for what in commands]

    def profile(self, what: Command) -> str:
        report = self.folder / "profile.txt"
        sampled = module("benchmarks.speed.sampler", report, *what.words)
        run(replace(what, words=sampled.words), self.folder)
        return report.read_text()


Measure = Callable[[Bench], Iterator[Finding]]
