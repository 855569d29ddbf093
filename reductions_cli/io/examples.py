"""Opening training examples, whether plain or already reduced."""

from reductions_cli.data.classes import class_key, parse_class_list
from reductions_cli.errors import DataError, UsageError
from reductions_cli.io.batch import Examples, LabelOptions
from reductions_cli.io.labelled import LabelledExamples
from reductions_cli.io.source import Source
from reductions_cli.io.stream import StreamExamples, find_header, looks_reduced
from reductions_cli.problems import TWO_CLASS
from reductions_cli.reductions.stack import Stack


def open_examples(
    source: Source, reading: LabelOptions, first_stage: str | None = None, *, hurry: bool = False
) -> Examples:
    if reading.classes:  # a fault in it is reported before any wait for input
        parse_class_list(reading.classes, source.limits.classes)
    if looks_reduced(source):
        if header := find_header(source):
            stream = StreamExamples(source, header, partial=reading.partial)
            _check_agrees(stream.stack, reading, source)
            return stream
        if not reading.task:
            raise DataError(
                f"{source.name}: these are reduced lines, but their header line is gone. Keep the "
                "lines that start with '@ (grep -e \"^'@\" -e PATTERN). "
                "To read them as plain examples, give --task."
            )
    return LabelledExamples(source, reading, first_stage, hurry=hurry)


def _check_agrees(stack: Stack, reading: LabelOptions, source: Source) -> None:
    keys = [class_key(name) for name in stack.classes]
    listed = reading.classes and parse_class_list(reading.classes, source.limits.classes)
    conflicts = {
        "--task": reading.task and reading.task is not stack.problem,
        "--classes": listed and [class_key(name) for name in listed] != keys,
        "--positive": reading.positive
        and (stack.problem not in TWO_CLASS or class_key(reading.positive) != keys[-1]),
    }
    for flag, conflict in conflicts.items():
        if conflict:
            raise UsageError(
                f"{flag} disagrees with the {stack.problem} problem that the stream was made "
                "from. Give it to the first filter."
            )
