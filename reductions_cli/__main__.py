"""The three executables."""

import os


def _start(*command: str) -> None:
    # Subproblems are spread over the cores, so numpy's own threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from reductions_cli.commands.main import run

    run(*command)


def reductions() -> None:
    _start()


def reduce() -> None:
    _start("reduce")


def predict() -> None:
    _start("predict")


if __name__ == "__main__":
    reductions()
