"""Findings as text: for the terminal, in full for build/, and in short for the manual."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from benchmarks.speed.bench import Finding

_BETWEEN_MARKERS = re.compile(r"(?<=<!-- figures -->\n).*?(?=<!-- end -->)", re.DOTALL)


@dataclass
class Row:
    name: str
    method: str
    findings: list[Finding] = field(default_factory=list)
    profiles: dict[str, str] = field(default_factory=dict)  # of the work that missed
    failure: str = ""

    @property
    def held(self) -> bool:
        return not self.failure and all(finding.held for finding in self.findings)


def _cells(finding: Finding) -> tuple[str, str, str, str, str]:
    figure = f"{finding.figure:.{2 if finding.unit == 'x' else 0}f}{finding.unit}"
    verdict = "held" if finding.held else "MISSED"
    return finding.work, finding.measured, figure, f"{finding.most:g}{finding.unit}", verdict


def line(finding: Finding) -> str:
    return "  {:<48} {:>20} {:>8}, at most {:<8} {}".format(*_cells(finding))


def _machine() -> str:
    about = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", about.read_text() if about.exists() else "")
    packages = ("numpy", "lightgbm", "scikit-learn", "vowpalwabbit")
    return (
        f"{len(os.sched_getaffinity(0))} cores of {named[1] if named else platform.machine()}, "
        f"Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in packages)
    )


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    return [f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *rows)]


def _share_of_limit(finding: Finding) -> float:
    return finding.figure / finding.most if finding.most else finding.figure


def _summary(row: Row) -> tuple[str, ...]:
    if row.failure:
        return row.name, "failed", "", "", "MISSED"
    work, _, figure, most, _ = _cells(max(row.findings, key=_share_of_limit))
    held = sum(finding.held for finding in row.findings)
    cases = len(row.findings)
    verdict = f"{cases} held" if row.held else f"MISSED {cases - held} of {cases}"
    return row.name, work, figure, most, verdict


def publish(page: Path, rows: Sequence[Row], every: Sequence[str]) -> None:
    """Put each row's worst case and method between the markers. The others keep their lines."""
    before = page.read_text("utf-8")
    figures = {found[1]: found[0] for found in re.finditer(r"(?m)^\| (\S+) \|.*", before)}
    methods = {found[1]: found[0] for found in re.finditer(r"(?m)^- \*\*(\S+)\.\*\*.*", before)}
    for row in rows:
        figures[row.name] = _table(_summary(row), ())[0]
        methods[row.name] = f"- **{row.name}.** {row.method}"
    names = [name for name in every if name in figures]
    lines = ["", f"The latest run was on {_machine()}.", ""]
    lines += _table(("row", "worst case", "figure", "at most", "cases"), ())
    lines += [
        *map(figures.__getitem__, names),
        "",
        "## Method",
        "",
        *map(methods.__getitem__, names),
    ]
    text = "\n".join([*lines, "", ""])
    page.write_text(_BETWEEN_MARKERS.sub(lambda _: text, before), "utf-8")


def write_details(path: Path, rows: Sequence[Row]) -> None:
    """Every case, and the profile of each miss."""
    cases = [(row.name, *_cells(each)) for row in rows for each in row.findings]
    lines = [f"Measured on {_machine()}.", ""]
    lines += _table(("row", "work", "measured", "figure", "at most", ""), cases)
    for row in rows:
        if row.failure:
            lines += ["", f"{row.name} failed: {row.failure}"]
        for work, profile in row.profiles.items():
            lines += ["", f"Profile of the miss in {row.name} ({work}):", ""]
            lines.append(f"```text\n{profile}```")
    path.write_text("\n".join([*lines, ""]), "utf-8")
