"""The tempting way to drop weights: draw examples with replacement, in proportion to them."""

import random
import sys

lines = [line.split(maxsplit=2) for line in sys.stdin]
weights = [float(weight) for _, weight, _ in lines]
for label, _, features in random.Random(0).choices(lines, weights, k=len(lines)):
    sys.stdout.write(f"{label} {features}")
