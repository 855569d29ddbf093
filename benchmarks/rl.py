"""This measures the policies that `rl train` learns with its default options."""

import json
import re
import tempfile
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks.publishing import DOCS, markdown_table, publish_table
from benchmarks.speed.running import ROOT, Command, command, run


class Environment(NamedTuple):
    """This is an environment, with the references and learners to measure in it."""

    name: str
    source: str
    horizon: int
    runs: list[tuple[str, str]]


_ENVIRONMENTS = [
    Environment(
        "slippery FrozenLake",
        "gym:FrozenLake-v1",
        100,
        list(product(["--expert exact", ""], ["lightgbm", "liblinear"])),
    ),
    Environment("CartPole", "gym:CartPole-v1", 200, [("", "lightgbm")]),
    Environment(
        "tightrope",
        str(ROOT / "formats/examples/tightrope.env.yaml"),
        20,
        [("--expert exact", "lightgbm"), ("--expert exact --imitate", "lightgbm")],
    ),
]


def _measure(environment: Environment, options: str, learner: str, folder: Path) -> list[str]:
    """Return the cells of the return, the best return, the steps and the CPU seconds."""
    where = "--env", environment.source
    how = "--horizon", environment.horizon, *options.split(), "--learner", learner
    trained = run(command("reductions", "rl", "train", *where, *how, "-o", "policy"), folder)
    report = folder / "report.json"
    playing = "reductions", "rl", "run", "policy", *where, "--episodes", "100", "--json"
    run(Command(playing, output=report), folder)
    found = json.loads(report.read_text())
    achieved = found.get("exact_return") or found["return"]
    best = found.get("optimal_return") or environment.horizon
    steps = re.findall(r"([\d,]+) environment steps", trained.said)[-1]
    return [f"{achieved:.3g}", f"{best:.3g}", steps, f"{trained.cpu:.0f}"]


def main() -> None:
    """Print the table, and write it into docs/rl.md."""
    heading = ["environment, horizon", "options", "learner", "return", "best", "steps", "seconds"]
    rows = [heading, ["---"] * len(heading)]
    for environment in _ENVIRONMENTS:
        for options, learner in environment.runs:
            with tempfile.TemporaryDirectory() as folder:
                figures = _measure(environment, options, learner, Path(folder))
            where = f"{environment.name}, {environment.horizon}"
            rows.append([where, f"`{options}`" if options else "none", learner, *figures])
    table = markdown_table(rows)
    print(table, end="")
    publish_table(table, "bench-rl", DOCS / "rl.md")


if __name__ == "__main__":
    main()
