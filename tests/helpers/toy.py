"""Small seeded data sets, one for each problem, and learner files for tests."""

from pathlib import Path

import numpy as np
import yaml
from shell import FORMATS

AWK = FORMATS / "examples" / "awk.learner.yaml"
OLD_MODEL = (FORMATS / "examples" / "v1.secoc.model").read_bytes()
NAMES = ["cat", "dog", "fox"]


def toy_lines(problem, rows=200, seed=0):
    """Three clusters, with features of unlike size and one that is sometimes absent."""
    rng = np.random.default_rng(seed)
    for _ in range(rows):
        cluster = rng.integers(3)
        x, y = rng.normal([(0, 0), (3, 0), (0, 3)][cluster], 0.9)
        features = f"|f x:{x:.3f} y:{1000 * y + 5000:.0f} |g shade:{rng.choice(['red', 'blue'])}"
        features += " rare" * (rng.uniform() < 0.1)
        sign = 1 if cluster == 1 else -1
        costs = rng.uniform(1, 3, 3) * (np.arange(3) != cluster)
        label = {
            "binary": sign,
            "weighted": f"{sign} {rng.uniform(0.5, 2) * (3 if sign > 0 else 1):.3f}",
            "multiclass": NAMES[cluster],
            "cost": " ".join(f"{name}:{cost:.2f}" for name, cost in zip(NAMES, costs, strict=True)),
        }[problem]
        yield f"{label} {features}\n"


def write_toy(problem, rows=200):
    """Writes train.vw and test.vw in the test's folder."""
    Path("train.vw").write_text("".join(toy_lines(problem, rows)))
    Path("test.vw").write_text("".join(toy_lines(problem, 150, seed=1)))


def write_learner(path="learner.yaml", **keys):
    """A learner that by default stores its input and always says yes."""
    spec = {
        "version": 1,
        "name": "stub",
        "format": "libsvm",
        "output": "label",
        "train": ["cp", "{train}", "{model}"],
        "predict": ["awk", "-v", "model={model}", "{ print 1 }", "{test}"],
    }
    Path(path).write_text(yaml.safe_dump(spec | keys))


def write_noting_awk(before, path="learner.yaml"):
    """The awk learner, with a line of shell that runs before each training."""
    spec = yaml.safe_load(AWK.read_text().replace("{here}", str(AWK.parent)))
    spec["train"] = ["sh", "-c", f'{before}\nexec "$@"', "sh", *spec["train"]]
    Path(path).write_text(yaml.safe_dump(spec))
