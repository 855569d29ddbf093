"""Remake vehicle, dna and ames in sample_data/.

    python -m benchmarks.quality.data.shipped /usr/lib/R/site-library

It needs `pip install rdata`, and the R packages mlbench and modeldata in that folder.
"""

import lzma
from pathlib import Path
from typing import Any

import click
import rdata

from benchmarks.quality.data.lines import Split, cost_label, split_at_random, table_line

Row = dict[str, Any]
_ASKING_PRICES = (80, 100, 120, 140, 170, 200, 250, 320)  # thousands of dollars


def _mlbench(library: Path, name: str) -> list[Row]:
    tables = rdata.read_rda(library / f"mlbench/data/{name}.rda", default_encoding="ascii")
    return list(tables[name].to_dict("records"))


def _modeldata(library: Path, name: str) -> list[Row]:
    """R keeps a package's tables in one file, each as five bytes of header and a raw xz stream."""
    index = rdata.read_rds(library / "modeldata/data/Rdata.rdx")
    start, size = index["variables"][name]
    packed = (library / "modeldata/data/Rdata.rdb").read_bytes()[start + 5 : start + size]
    unpacked = lzma.decompress(packed, lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2}])
    table = rdata.conversion.convert(rdata.parser.parse_data(unpacked, extension=".rds"))
    return list(table.to_dict("records"))


def vehicle(library: Path) -> Split:
    lines = [table_line(row.pop("Class"), row) for row in _mlbench(library, "Vehicle")]
    return split_at_random(lines, len(lines) * 2 // 3)


def dna(library: Path) -> Split:
    lines = [
        f"{row.pop('Class')} |f {' '.join(name for name, bit in row.items() if bit == '1')}"
        for row in _mlbench(library, "DNA")
    ]
    return split_at_random(lines, 2000)


def ames(library: Path) -> Split:
    """Name one price for a house. It sells if its real buyer paid that much; the rest is lost."""
    lines = []
    for house in _modeldata(library, "ames"):
        worth = house.pop("Sale_Price") / 1000
        lost = {f"{ask}k": worth - ask if ask <= worth else worth for ask in _ASKING_PRICES}
        lines.append(table_line(cost_label(lost), house))
    return split_at_random(lines, len(lines) * 2 // 3)


@click.command(help=__doc__)
@click.argument("library", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(library: Path) -> None:
    for recipe in (vehicle, dna, ames):
        recipe(library).write(Path(__file__).parents[3] / "sample_data", recipe.__name__)


if __name__ == "__main__":
    main()
