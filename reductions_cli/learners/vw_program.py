"""This program is `vw` for a machine that has only PyPI's package.

It makes the three native calls that `python -m vowpalwabbit` makes. Skipping that package's Python
layer saves most of the time to start, which a stack pays hundreds of times.
"""

import importlib
import sys


def main(arguments: list[str]) -> None:
    """Run VW with these arguments."""
    try:
        workspace = importlib.import_module("pylibvw").vw(arguments)
        workspace.run_parser()
        workspace.finish()
    except RuntimeError as error:
        sys.exit(f"vw: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
