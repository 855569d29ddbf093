"""report.py STEM METHOD/LEARNER.json...: the profits in STEM.md and STEM.png."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

COLOURS = {"plain": "#999999", "costing": "#1f5f9e", "resampled": "#d9730d"}

stem, *paths = sys.argv[1:]
profits = {(p.stem, p.parent.name): json.loads(p.read_text())["profit"] for p in map(Path, paths)}
everyone = next(iter(profits.values()))["everyone"]


def spelled(estimate: dict, sign: str = "") -> str:
    low, high = estimate["interval"]
    return f"{estimate['value']:{sign}.2f} ({low:{sign}.2f} to {high:{sign}.2f})"


table = ["| learner | method | calls | profit | over calling everyone |", "|---|---|---|---|---|"]
table.append(f"| | call everyone | 100% | {spelled(everyone)} | |")
for (learner, method), profit in profits.items():
    gain = spelled(profit["gain_over_everyone"], "+")
    calls = f"{profit['share_acted_on']:.0%}"
    table.append(f"| {learner} | {method} | {calls} | {spelled(profit['model'])} | {gain} |")
Path(f"{stem}.md").write_text("\n".join(table) + "\n")

figure = Figure(figsize=(7, 3.8), layout="constrained")
axes = figure.subplots()
names = [f"{learner}, {method}" for learner, method in profits]
values = [profit["model"]["value"] for profit in profits.values()]
bars = axes.barh(names, values, color=[COLOURS[method] for _, method in profits])
axes.bar_label(bars, fmt="%.2f", padding=3)
axes.axvline(everyone["value"], color="black", linestyle="--", linewidth=1, label="call everyone")
axes.invert_yaxis()
axes.spines[["top", "right"]].set_visible(False)
axes.set(title="Whom to call: each learner with and without Costing", xlabel="profit per person")
axes.legend(frameon=False, loc="lower right")
figure.savefig(f"{stem}.png", dpi=110)
