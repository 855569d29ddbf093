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
_MOST_CASES_LISTED = 3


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


def _figure(finding: Finding) -> str:
    decimals = 2 if finding.unit == "x" else 0
    return f"{finding.figure:.{decimals}f}{finding.unit}"


def _cells(finding: Finding) -> tuple[str, str, str, str, str]:
    """Return a finding beside its target, which is for developers and is never published."""
    verdict = "held" if finding.held else "MISSED"
    target = f"{finding.most:g}{finding.unit}"
    return finding.work, finding.measured, _figure(finding), target, verdict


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


def _summary(row: Row) -> list[tuple[str, str]]:
    """Return each case with its figure or, of many cases, the lowest, the highest and any mean."""
    if row.failure:
        return [("could not be measured", "-")]
    if len(row.findings) <= _MOST_CASES_LISTED:
        return [(finding.work, _figure(finding)) for finding in row.findings]
    cases = sorted((f for f in row.findings if not f.is_mean), key=lambda f: f.figure)
    return [
        (f"lowest of {len(cases)}: {cases[0].work}", _figure(cases[0])),
        (f"highest: {cases[-1].work}", _figure(cases[-1])),
        *((finding.work, _figure(finding)) for finding in row.findings if finding.is_mean),
    ]


def publish(page: Path, rows: Sequence[Row], every: Sequence[str]) -> None:
    """Put each row's figures and method between the markers. The other rows keep their lines."""
    before = page.read_text("utf-8")
    figures: dict[str, list[str]] = {}
    for found in re.finditer(r"(?m)^\| `(\S+)` \|.*", before):
        figures.setdefault(found[1], []).append(found[0])
    methods = {found[1]: found[0] for found in re.finditer(r"(?m)^- \*\*(\S+)\.\*\*.*", before)}
    for row in rows:
        figures[row.name] = [
            f"| `{row.name}` | {case} | {value} |" for case, value in _summary(row)
        ]
        methods[row.name] = f"- **{row.name}.** {row.method}"
    names = [name for name in every if name in figures]
    lines = ["", f"These were measured on {_machine()}.", ""]
    lines += _table(("benchmark", "case", "measured"), ())
    lines += [text for name in names for text in figures[name]]
    lines += ["", "## What each benchmark measures", ""]
    lines += [methods[name] for name in names]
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
