"""Simulate each statistical claim under each sampling design, and measure how often it holds.

Every design draws from one population, so a claim has one truth. That is computed here, from
the model's predictions on a large independent sample, and never by the code under test.
"""

import itertools
import json
import logging
import math
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from scipy.stats import binom, norm

import reductions_cli
from benchmarks.publishing import DOCS, publish_table
from reductions_cli import log
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.problem import resolve_problem
from reductions_cli.evaluation.metrics import evaluate
from reductions_cli.evaluation.on_dataset import predict_labelled
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_options import TableOptions
from reductions_cli.selection.experiment_file import read_experiment
from reductions_cli.system.startup import cores
from reductions_cli.workflows.compare import CompareOptions, run_experiment
from reductions_cli.workflows.evaluate_predictions import match_predictions

DESIGNS = ("independent", "groups", "duplicates", "weights", "two files", "sorted")
_UNITS = 400
_GROUPS = 80
_GROUP_SIZE = 15
_MOST_COPIES = 10
_POPULATION = 100_000
_NEW_ROWS = 1_000  # on which a guarantee is checked
_FALSE_ALARMS = 0.001  # of valid cells
_EFFECT = 0.5
_COVERAGE = 0.9
_MAX_ERROR = 0.2
_CONFIDENCE = 0.9
_LINEAR: dict[str, Any] = {"learner": "default:linear", "jobs": 1}
_ROLES: dict[str, dict[str, Any]] = {"groups": {"group": "shop"}, "weights": {"weight": "w"}}
_FEATURES = ["a", "b", "c"]
_LOG = "action", "cost", "p"

# For each run, how far each claim held, from 0 to 1. None is a refusal.
Runs = Iterator[dict[str, float | None]]


def _draw(rng: np.random.Generator, units: int, size: int, by_site: bool) -> pd.DataFrame:
    """Return `units` groups of `size` rows, which share much of their features and their noise.

    There are two sites. If `by_site`, they give the treatment to different shares of the rows.
    """
    unit = np.repeat(np.arange(units), size)

    def normal() -> np.ndarray[Any, Any]:
        shared = rng.normal(size=units)[unit]
        return np.asarray(math.sqrt(0.7) * shared + math.sqrt(0.3) * rng.normal(size=len(unit)))

    site = rng.integers(2, size=units)[unit]
    a = normal() + site - 0.5
    b = normal()
    is_treated = rng.random(units)[unit] < (0.2 + 0.4 * site if by_site else 0.5)
    action = (rng.random(units)[unit] < 0.7).astype(int)
    noise = normal()
    return pd.DataFrame(
        {
            "shop": [f"shop {number}" for number in unit],
            "site": site,
            "a": a.round(4),
            "b": b.round(4),
            "c": normal().round(4),
            "y": (a + b + normal() > 0).astype(int),
            "amount": (a + b + 2 * normal()).round(4),
            "arm": np.where(is_treated, "offer", "none"),
            "spend": (a + 3 * site + _EFFECT * is_treated + normal()).round(4),
            "action": action,
            "p": np.where(action == 1, 0.7, 0.3),
            "cost": (np.where(action == 1, a, -a) + noise).round(4),
        }
    )


class Simulation:
    """Draws samples under one design, and writes them as files."""

    def __init__(self, design: str, folder: Path) -> None:
        self.design = design
        self.folder = folder
        self._rng = np.random.default_rng(zlib.crc32(design.encode()))
        self.roles = _ROLES.get(design, {})

    @cached_property
    def population(self) -> pd.DataFrame:
        """A large sample of independent rows."""
        return self.new_rows(_POPULATION)

    def new_rows(self, count: int) -> pd.DataFrame:
        """Return independent rows."""
        return _draw(self._rng, count, 1, by_site=False)

    def files(self, label: str, *others: str, scale: int = 1) -> list[Path]:
        """Return the files of a new sample, which has the features and the named columns."""
        if self.design == "groups":
            rows = _draw(self._rng, scale * _GROUPS, _GROUP_SIZE, by_site=False)
        else:
            rows = _draw(self._rng, scale * _UNITS, 1, by_site=self.design == "two files")
        if self.design == "duplicates":
            copies = self._rng.integers(1, _MOST_COPIES + 1, len(rows))
            rows = rows.loc[rows.index.repeat(copies)].sample(frac=1, random_state=self._rng)
        if self.design == "weights":
            rows["w"] = self._rng.lognormal(-0.5, 1, len(rows)).round(4)  # whose mean is 1
        if self.design == "sorted":
            rows = rows.sort_values([label, *others], kind="stable")
        parts = [part for _, part in rows.groupby("site")] if self.design == "two files" else [rows]
        paths = [self.folder / f"sample{number}.csv" for number in range(len(parts))]
        for part, path in zip(parts, paths, strict=True):
            part[[*_FEATURES, label, *others, *self.roles.values()]].to_csv(path, index=False)
        return paths

    def train(self, files: list[Path], **options: Any) -> reductions_cli.Model:
        """Return a linear model, which is told of the design's groups or weights."""
        return reductions_cli.train(files, **self.roles, **_LINEAR, **options)


def _covers(interval: Sequence[float], truth: float) -> float:
    low, high = interval
    return float(low <= truth <= high)


def _squared_error(model: reductions_cli.Model, rows: pd.DataFrame) -> float:
    return float(np.mean((model.predict(rows[_FEATURES]) - rows.y) ** 2))


def _losses(simulation: Simulation) -> Runs:
    files = simulation.files("y")
    model = simulation.train(files, label="y", task="probability")
    weaker = simulation.train(files, label="y", task="probability", ignore="b")
    population = simulation.population
    loss = _squared_error(model, population)
    over_constant = float(population.y.var()) - loss
    over_weaker = _squared_error(weaker, population) - loss
    while True:
        report = model.evaluate(simulation.files("y"), against=weaker)
        yield {
            "loss interval": _covers(report["loss_interval"], loss),
            "gain over a constant": _covers(
                report["gain_over_constant"]["interval"], over_constant
            ),
            "`--against`": _covers(report["against"]["gain"]["interval"], over_weaker),
        }


def _join(files: Sequence[Path], path: Path) -> None:
    pd.concat(map(pd.read_csv, files)).to_csv(path, index=False)


def _compare(simulation: Simulation) -> Runs:
    # The training file stays, so the models do. An experiment file has one file for each role.
    folder = simulation.folder
    _join(simulation.files("y"), folder / "train.csv")
    stacks = ["none", "probe --grid 2"]
    first, second = (
        simulation.train([folder / "train.csv"], label="y", task="probability", stack=stack)
        for stack in stacks
    )
    population = simulation.population
    truth = _squared_error(second, population) - _squared_error(first, population)
    data = {"train": "train.csv", "test": "test.csv", "task": "probability"}
    experiment = {
        "version": 2,
        "data": [data | {"table": {"label": "y", **simulation.roles}}],
        "stacks": stacks,
        "learners": [_LINEAR["learner"]],
    }
    path = folder / "experiment.yaml"
    path.write_text(json.dumps(experiment))
    while True:
        _join(simulation.files("y"), folder / "test.csv")
        options = CompareOptions(cache=folder / "cache")
        results = run_experiment(read_experiment(str(path)), options, log.Progress())
        difference = results[1].difference
        assert difference and difference.interval
        yield {"`compare`'s difference": _covers(difference.interval, truth)}


def _policy(simulation: Simulation) -> tuple[reductions_cli.Model, float]:
    """Return a policy that was learnt from a log, and its true cost."""
    model = simulation.train(
        simulation.files(*_LOG), label="action", cost="cost", propensity="p", stack="offset-tree"
    )
    rows = simulation.population
    return model, float(np.where(model.predict(rows[_FEATURES]) == 1, rows.a, -rows.a).mean())


def _off_policy(simulation: Simulation) -> Runs:
    model, truth = _policy(simulation)
    while True:
        # This is `eval` without the doubly robust estimate, whose cost model takes a second.
        log_files = Source.of(list(map(str, simulation.files(*_LOG))))
        report = evaluate(predict_labelled(model.predictor(), log_files))
        assert report.loss_interval
        yield {"off-policy estimate": _covers(report.loss_interval, truth)}


def _doubly_robust(simulation: Simulation) -> Runs:
    model, truth = _policy(simulation)
    while True:
        estimate = model.evaluate(simulation.files(*_LOG))["off_policy"]["doubly_robust"]
        yield {"doubly robust estimate": _covers(estimate["interval"], truth)}


def _chance_of_first_action(rows: pd.DataFrame) -> "pd.Series[float]":
    """Return a stochastic policy, which leans to action 0 where that is the cheaper."""
    return 1 / (1 + np.exp(-2 * rows.a))


def _stochastic_policy(simulation: Simulation) -> Runs:
    rows = simulation.population
    truth = float(((1 - 2 * _chance_of_first_action(rows)) * rows.a).mean())
    roles = {"label": "action", "cost": "cost", "propensity": "p", **simulation.roles}
    path = simulation.folder / "policy.txt"
    while True:
        files = simulation.files(*_LOG)
        chances = _chance_of_first_action(pd.concat(map(pd.read_csv, files)))
        path.write_text("".join(f"0:{chance:.6f} 1:{1 - chance:.6f}\n" for chance in chances))
        log_files = Source.of(list(map(str, files)), table=TableOptions.of(roles))
        # This is `eval --predictions` without the doubly robust estimate, as above.
        spec, dataset = resolve_problem(log_files, LabelOptions())
        interval = evaluate(match_predictions(Source.of([str(path)]), dataset, spec)).loss_interval
        assert interval
        yield {"a stochastic policy's value": _covers(interval, truth)}


def _treatment_effect(simulation: Simulation) -> Runs:
    columns = "arm", "spend"
    model = simulation.train(
        simulation.files(*columns), treatment="arm", control="none", outcome="spend"
    )
    while True:
        arms = model.evaluate(simulation.files(*columns))["arms"]
        (offer,) = (arm for arm in arms if arm["name"] == "offer")
        yield {"treatment effect": _covers(offer["effect"]["interval"], _EFFECT)}


def _calibrated_models(
    simulation: Simulation, about: dict[str, Any], guarantee: dict[str, Any]
) -> Iterator[reductions_cli.Model | None]:
    """Yield models with a guarantee, made by `train` and by `calibrate` in turn.

    None stands for a refusal.
    """
    plain = simulation.train(simulation.files(about["label"]), **about)
    for run in itertools.count():
        try:
            if run % 2 == 0:
                files = simulation.files(about["label"], scale=3)
                # A guarantee is an average over the random split. With one seed, a sorted file
                # would give the same ranks to the calibration set every time.
                yield simulation.train(files, seed=run, **about, **guarantee)
            else:
                yield plain.calibrate(simulation.files(about["label"]), **guarantee)
        except reductions_cli.ReductionsError:
            yield None


def _coverage(simulation: Simulation) -> Runs:
    about = {"label": "amount", "task": "quantile"}
    for model in _calibrated_models(simulation, about, {"coverage": _COVERAGE}):
        if model is None:
            yield {"`--coverage`": None}
            continue
        new = simulation.new_rows(_NEW_ROWS)
        low, high = model.predict(new[_FEATURES]).T
        yield {"`--coverage`": float(new.amount.between(low, high).mean())}


def _max_error(simulation: Simulation) -> Runs:
    about = {"label": "y", "task": "probability"}
    guarantee = {"max_error": _MAX_ERROR, "confidence": _CONFIDENCE}
    for model in _calibrated_models(simulation, about, guarantee):
        if model is None:
            yield {"`--max-error`": None}
            continue
        new = simulation.new_rows(10 * _NEW_ROWS)
        predictions = model.predict(new[_FEATURES])
        is_answered = pd.notna(predictions)
        error = np.mean(predictions[is_answered] != new.y[is_answered])
        yield {"`--max-error`": float(error <= _MAX_ERROR)}


STUDIES: dict[str, Callable[[Simulation], Runs]] = {
    "losses": _losses,
    "compare": _compare,
    "off-policy": _off_policy,
    "stochastic policy": _stochastic_policy,
    "doubly robust": _doubly_robust,
    "treatment effect": _treatment_effect,
    "coverage": _coverage,
    "max-error": _max_error,
}


@dataclass(frozen=True)
class Cell:
    """The outcome of one claim under one design."""

    claim: str
    outcomes: Sequence[float | None]

    @property
    def nominal(self) -> float:
        """The rate that the product states."""
        return {"`--coverage`": _COVERAGE, "`--max-error`": _CONFIDENCE}.get(self.claim, 0.95)

    @property
    def refused(self) -> float:
        """The share of the runs that the product refused."""
        return self.outcomes.count(None) / len(self.outcomes)

    @property
    def rate(self) -> float:
        """The mean outcome of the other runs."""
        return float(np.mean(self._answered))

    @property
    def is_valid(self) -> bool:
        """Whether the claim was refused, or fell no further short than chance would explain."""
        runs = len(self._answered)
        if not runs:
            return True
        if set(self._answered) <= {0, 1}:
            return bool(binom.cdf(sum(self._answered), runs, self.nominal) > _FALSE_ALARMS)
        error = np.std(self._answered, ddof=1) / math.sqrt(runs)
        return bool(norm.cdf(self.rate, self.nominal, error) > _FALSE_ALARMS)

    @property
    def _answered(self) -> list[float]:
        return [outcome for outcome in self.outcomes if outcome is not None]


def measure(study: str, design: str, runs: int) -> list[Cell]:
    """Return a cell for each claim that a study tests, from so many seeded runs."""
    with tempfile.TemporaryDirectory() as folder:
        simulation = Simulation(design, Path(folder))
        outcomes = list(itertools.islice(STUDIES[study](simulation), runs))
    return [Cell(claim, [run[claim] for run in outcomes]) for claim in outcomes[0]]


def _shown(cell: Cell) -> str:
    if cell.refused == 1:
        return "refused"
    rate = f"{cell.rate:.1%}" if cell.is_valid else f"**{cell.rate:.1%}**"
    return f"{rate}, and {cell.refused:.0%} refused" if cell.refused >= 0.01 else rate


@click.command()
@click.option("--runs", default=200, help="The simulated samples for each cell.")
@click.option("--publish", is_flag=True, help="Write the table into docs/validity.md.")
def main(runs: int, publish: bool) -> None:
    """Print the table, and exit with 1 if a cell is below its nominal rate beyond chance."""
    log.logger.setLevel(logging.ERROR)
    lines = [f"| claim | nominal | {' | '.join(DESIGNS)} |", "|---" * (2 + len(DESIGNS)) + "|"]
    click.echo("\n".join(lines))
    is_valid = True
    for study in STUDIES:
        own_runs = runs // 4 if study == "doubly robust" else runs
        with ProcessPoolExecutor(cores()) as pool:
            by_design = list(pool.map(measure, repeat(study), DESIGNS, repeat(own_runs)))
        for row in zip(*by_design, strict=True):
            shown = " | ".join(map(_shown, row))
            lines.append(f"| {row[0].claim} | {row[0].nominal:.0%} | {shown} |")
            click.echo(lines[-1])
            is_valid &= all(cell.is_valid for cell in row)
    if publish:
        table = "".join(f"{line}\n" for line in lines)
        publish_table(table, "bench-validity", DOCS / "validity.md")
    if not is_valid:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
