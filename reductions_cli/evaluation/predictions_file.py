"""Another program's predictions, lined up with the examples that they answer."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from reductions_cli import log
from reductions_cli.data.classes import as_text, class_key, polarity
from reductions_cli.errors import BadLine, DataError, count, listing, show
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.io.batch import LabelOptions
from reductions_cli.io.labelled import LabelledExamples
from reductions_cli.io.source import Source
from reductions_cli.io.vw.labels import parse_amount, parse_class, parse_costs, parse_logged
from reductions_cli.io.vw.lines import split_block
from reductions_cli.problems import TWO_CLASS, Labels, Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.text.numbers import NUMBER, parse_number


def read_predictions_file(
    predictions: Source, examples: Source, reading: LabelOptions
) -> LabelledPredictions:
    """An example with no label has a prediction too, as it does from `predict`."""
    stack = LabelledExamples(examples, reading, None).stack
    parser = _Parser(stack)
    targets, weights, answers, unlabelled = [], [], [], 0
    for example, prediction in zip_longest(_examples(examples), _lines(predictions)):
        if example is None or prediction is None:
            place, lacks = (example[0], "prediction") if example else (prediction[0], "example")
            raise DataError(
                f"{place}: there is no {lacks} for this line. {predictions.name} must have one "
                f"line for each example of {examples.name}, in order, and no header."
            )
        place, label, tag = example
        if not label.strip():
            unlabelled += 1
            continue
        try:
            target, weight = parser.label(label)
            place = prediction[0]
            answers.append(parser.answer(prediction[1], tag, target))
        except BadLine as fault:
            raise DataError(f"{place}: {fault}") from fault
        targets.append(target)
        weights.append(weight)
    if unlabelled:
        log.warn(f"skipped {count(unlabelled, 'example')} with no label.")
    labels = Labels.of(np.array(targets), np.array(weights))
    return LabelledPredictions(stack.problem, stack.classes, labels, np.array(answers))


def _examples(source: Source) -> Iterator[tuple[str, bytes, bytes]]:
    for block in source.blocks(last=True):
        lines = split_block(block, source)
        for number, label, tag in zip(lines.numbers, lines.labels, lines.tags, strict=True):
            yield f"{lines.name}:{number}", label, tag


def _lines(source: Source) -> Iterator[tuple[str, list[bytes]]]:
    for block in source.blocks(last=True):
        for number, line in enumerate(block.lines(), block.first_line):
            if words := line.split():
                yield f"{block.name}:{number}", words


class _Parser:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._indexes = {class_key(name): index for index, name in enumerate(stack.classes)}
        meanings = [polarity(name) for name in stack.classes]
        self._meanings = meanings if stack.problem in TWO_CLASS and None not in meanings else []
        self._spellings: dict[int, str] = {}

    def _index(self, name: str, remedy: str = "List every class with --classes") -> int:
        if class_key(name) not in self._indexes:
            raise BadLine(
                f"{show(name)} is not among the classes ({listing(self._stack.classes)}). {remedy}."
            )
        return self._indexes[class_key(name)]

    def label(self, text: bytes) -> tuple[float | list[float], float]:
        if self._stack.problem is Problem.QUANTILE:
            return parse_amount(text)
        if self._stack.problem is Problem.BANDIT:
            name, cost, chance = parse_logged(text)
            return [self._index(name), cost, chance], 1.0
        if self._stack.problem is not Problem.COST:
            name, weight = parse_class(text)
            return self._index(name), weight
        costs = {self._index(name): cost for name, cost in parse_costs(text).items()}
        return [costs.get(index, np.nan) for index in range(len(self._indexes))], 1.0

    def answer(self, words: list[bytes], tag: bytes, target: float | list[float]) -> float:
        if words[1:] not in ([], [tag], [b"'" + tag]):
            raise BadLine(
                f"{show(b' '.join(words[1:]))} follows the answer, and the example has "
                f"{f'the tag {show(tag)}' if tag else 'no tag'}. "
                "Give ANSWER or ANSWER TAG on each line, in the examples' order."
            )
        if self._stack.problem is Problem.PROBABILITY:
            return _probability(words[0])
        if self._stack.problem is Problem.QUANTILE:
            return parse_number(words[0], "the answer")
        index = self._class(words[0])
        if (
            self._stack.problem is Problem.COST
            and isinstance(target, list)
            and np.isnan(target[index])
        ):
            raise BadLine(
                f"the example has no cost for class {show(words[0])}. "
                "Answer with a class that it lists."
            )
        return index

    def _class(self, word: bytes) -> int:
        name = as_text(word)
        if polarity(name) in self._meanings:  # 0 and 1 may answer -1 and 1, but not all three
            index = self._meanings.index(polarity(name))
            if self._spellings.setdefault(index, class_key(name)) != class_key(name):
                raise BadLine(
                    f"the answers {self._spellings[index]} and {class_key(name)} would both be "
                    f"class {self._stack.classes[index]}. Spell the two classes one way each."
                )
            return index
        if self._stack.problem in TWO_CLASS and NUMBER.fullmatch(word):
            return self._index(name, "If it is a probability, give --task probability")
        return self._index(name, "Spell it as the examples do, or list every class with --classes")


def _probability(word: bytes) -> float:
    number = parse_number(word, "the probability")
    if not 0 <= number <= 1:
        raise BadLine(f"the probability is {number:g}. Turn scores into numbers from 0 to 1 first.")
    return number
