"""A table of each day's costs, from the files of `reductions eval --json`."""

import json
import sys
from pathlib import Path

print("| day | cost paid, with exploring | the policy's cost, doubly robust |\n|---|---|---|")
for path in map(Path, sys.argv[1:]):
    found = json.loads(path.read_text())["off_policy"]
    paid, estimated = found["logged_cost"]["value"], found["doubly_robust"]["value"]
    print(f"| {path.stem} | {paid:.3f} | {estimated:.3f} |")
