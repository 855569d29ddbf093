"""report.py STEM METHOD.json...: the scores in STEM.md, and reliability diagrams in STEM.png."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

stem, *paths = sys.argv[1:]
results = {path.stem: json.loads(path.read_text()) for path in map(Path, paths)}


def spelled(value: float, interval: list[float]) -> str:
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"


table = ["| method | squared error | log loss | calibration error |", "|---|---|---|---|"]
figure = Figure(figsize=(10, 3), layout="constrained")
panels = figure.subplots(1, len(results), sharey=True)
for axes, (method, result) in zip(panels, results.items(), strict=True):
    found = result["calibration"]
    squared, log = spelled(result["loss"], result["loss_interval"]), spelled(**found["log_loss"])
    table.append(f"| {method} | {squared} | {log} | {found['error']:.3f} |")

    said = [each["predicted"] for each in found["bins"]]
    seen = [each["observed"] for each in found["bins"]]
    ends = zip(*(each["interval"] for each in seen), strict=True)
    axes.plot([0, 1], [0, 1], "--", color="#666666", linewidth=1)
    axes.vlines(said, *ends, color="#c5d8ec", linewidth=4)
    axes.plot(said, [each["value"] for each in seen], "o", color="#1f5f9e")
    axes.set(title=method, xlabel="predicted probability")
    axes.spines[["top", "right"]].set_visible(False)
panels[0].set_ylabel("share malignant, with 95% interval")
Path(f"{stem}.md").write_text("\n".join(table) + "\n")
figure.savefig(f"{stem}.png", dpi=110)
