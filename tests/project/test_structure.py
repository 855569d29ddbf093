"""The design's promises about the source itself."""

import re

from shell import ROOT

PACKAGE = ROOT / "reductions_cli"


def lines_that_ask_which_problem(paths):
    """Those that name one problem or one task's class, or compare a problem with text."""
    source = "".join(path.read_text() for path in (PACKAGE / "tasks").glob("*.py"))
    tasks = "|".join(re.findall(r"^class (\w+)\(.*\n(?:(?: .*)?\n)*?    problem = ", source, re.M))
    asks = re.compile(
        rf"\bProblem\.[A-Z]|\bTWO_CLASS\b|\bis(?:instance|subclass)\(.*\b(?:{tasks})\b"
        r"""|\bproblem\)? (?:[=!]=|in|not in) [("'{\[]|\bmatch .*\bproblem\b"""
    )
    return [
        f"{path.relative_to(PACKAGE)}: {line.strip()}"
        for path in paths
        for line in path.read_text().splitlines()
        if asks.search(line) and not line.lstrip().startswith("from ")
    ]


def test_at_most_ten_lines_outside_tasks_and_reductions_ask_which_problem_they_have():
    every = set(PACKAGE.rglob("*.py"))
    inside = {*PACKAGE.glob("tasks/*.py"), *PACKAGE.glob("reductions/*.py")}
    assert any("isinstance(task, Cost)" in line for line in lines_that_ask_which_problem(inside))
    outside = lines_that_ask_which_problem(sorted(every - inside))
    assert len(outside) <= 10, "\n".join(outside)
