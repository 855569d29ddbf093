"""publish.py PAGE...: copy the examples' results into pages of the docs.

The lines between `<!-- from examples/PATH -->` and `<!-- end -->` become that file: a table if it
is .md, a block of text if it is .txt, and a picture in images/ if it is .png.
"""

import re
import shutil
import sys
from functools import partial
from pathlib import Path

BLOCK = re.compile(r"^(<!-- from (\S+) -->\n)(.*?)^(?=<!-- end -->)", re.MULTILINE | re.DOTALL)


def filled(page: Path, block: re.Match[str]) -> str:
    opening, result, before = block[1], Path(block[2]), block[3]
    if result.suffix == ".png":
        (page.parent / "images").mkdir(exist_ok=True)
        shutil.copyfile(result, page.parent / "images" / result.name)
        return opening + before
    text = result.read_text("utf-8")
    return opening + (f"\n{text}\n" if result.suffix == ".md" else f"```text\n{text}```\n")


for page in map(Path, sys.argv[1:]):
    page.write_text(BLOCK.sub(partial(filled, page), page.read_text("utf-8")), "utf-8")
