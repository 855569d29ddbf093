"""The figures as Markdown: one table, with each group's ratios at its foot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks.publishing import markdown_table
from benchmarks.quality.figures import Figure
from benchmarks.quality.measuring import OURS
from benchmarks.quality.sets import STANDARD


@dataclass(frozen=True)
class _Contest:
    name: str
    metric: str
    ours: dict[str, Figure]
    best_vw: Figure | None
    best_peer: Figure | None


def _best(figures: Sequence[Figure]) -> Figure | None:
    return min(figures, key=lambda figure: (figure.loss, figure.cpu_seconds), default=None)


def _contest(figures: Sequence[Figure]) -> _Contest:
    ours = {figure.method: figure for figure in figures if figure.method in OURS}
    peers = [figure for figure in figures if figure.method not in OURS]
    vws = [figure for figure in peers if figure.method.startswith("vw-")]
    return _Contest(figures[0].set, figures[0].metric, ours, _best(vws), _best(peers))


def cell(figure: Figure | None) -> str:
    if figure is None:
        return "-"
    loss = f"{figure.loss:.0f}" if figure.loss >= 99.95 else f"{figure.loss:#.3g}"
    return f"{loss} ({max(figure.cpu_seconds, 1):.0f} s)"


def _row(contest: _Contest) -> list[str]:
    shown = [*map(contest.ours.get, OURS), contest.best_vw, contest.best_peer]
    which = contest.best_peer.method if contest.best_peer else "-"
    return [contest.name, contest.metric, *map(cell, shown), which]


def _ratio(ours: float, theirs: float) -> float:
    return ours / theirs if theirs else math.inf if ours else 1


def _summary(method: str, contests: Sequence[_Contest]) -> list[str]:
    """A method that missed a set gets no summary, since it might have missed its worst."""
    ratios, wins = {}, 0
    for each in contests:
        if method not in each.ours or not each.best_peer or not each.best_vw:
            return ["-"] * 3
        ratios[each.name] = _ratio(each.ours[method].loss, each.best_peer.loss)
        wins += each.ours[method].loss < each.best_vw.loss
    mean = geometric_mean(ratios.values()) if all(ratios.values()) else 0
    worst = max(ratios, key=ratios.__getitem__)
    return [f"**{mean:.2f}**", f"{ratios[worst]:.2f} ({worst})", f"{wins} of {len(contests)}"]


def as_markdown(figures: Sequence[Figure]) -> str:
    names = {figure.set for figure in figures}
    groups = {"": STANDARD, "other sets: ": sorted(names - {*STANDARD})}
    ours = [f"`{' '.join(flags) or 'train'}`" for flags in OURS.values()]
    heading = ["set", "loss", *ours, "best VW", "best peer", "which"]
    rows = [heading, ["---"] * len(heading)]
    for group, members in groups.items():
        contests = [_contest([f for f in figures if f.set == n]) for n in members if n in names]
        if contests:
            rows += map(_row, contests)
            titles = [f"**{group}mean ratio**", "worst ratio", "beats the best VW on"]
            summaries = [_summary(method, contests) for method in OURS]
            rows += (
                [title, "", *cells, "", "", ""]
                for title, *cells in zip(titles, *summaries, strict=True)
            )
    return markdown_table(rows)
