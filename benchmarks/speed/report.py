"""Findings as text: for the terminal as they come, and for the page once all are in."""

import os
import platform
import re
from collections.abc import Sequence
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


def publish(page: Path, rows: Sequence[Row]) -> None:
    lines = ["", f"Measured on {_machine()}.", ""]
    lines += ["| row | work | measured | figure | at most | |", "|---|---|---|---|---|---|"]
    for row in rows:
        lines += [f"| {' | '.join((row.name, *_cells(each)))} |" for each in row.findings]
        if row.failure:
            lines.append(f"| {row.name} | failed | | | | MISSED |")
    lines += ["", "| row | method |", "|---|---|"]
    lines += [f"| {row.name} | {row.method} |" for row in rows]
    for row in rows:
        for work, profile in row.profiles.items():
            lines += ["", f"Profile of the miss in {row.name} ({work}):", ""]
            lines.append(f"```text\n{profile}```")
    text = "\n".join([*lines, "", ""])
    page.write_text(_BETWEEN_MARKERS.sub(lambda _: text, page.read_text("utf-8")), "utf-8")
