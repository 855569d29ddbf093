"""Which data sets there are, and where their files lie."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.quality.data.built import BUILT

ROOT = Path(__file__).parents[2]
STANDARD = (
    *("letter", "satellite", "soybean", "spam", "pima", "bank", "letter-costs", "satellite-costs"),
    *("vehicle", "dna", "fortunes", "reuters", "credit", "ames"),
)
# Labels tell every other problem, but not whether two classes call for a probability.
PROBABILITY = ("spam", "pima", "reuters")


@dataclass(frozen=True)
class DataSet:
    name: str
    folder: Path

    @property
    def train(self) -> Path:
        return self.folder / f"{self.name}.train.vw.gz"

    @property
    def test(self) -> Path:
        return self.folder / f"{self.name}.test.vw.gz"

    @property
    def wants_probability(self) -> bool:
        return self.name in PROBABILITY


def sets_in(folder: Path) -> dict[str, DataSet]:
    names = sorted(path.name.removesuffix(".train.vw.gz") for path in folder.glob("*.train.vw.gz"))
    return {name: found for name in names if (found := DataSet(name, folder)).test.exists()}


def build(name: str, folder: Path) -> DataSet:
    """Raises OSError or ImportError if the package that carries the set is not installed."""
    if name not in sets_in(folder):
        BUILT[name].make().write(folder, name)
    return DataSet(name, folder)
