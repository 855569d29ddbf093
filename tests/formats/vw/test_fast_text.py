"""Each whole-buffer reader and writer gives just what its plain twin gives."""

import gc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_reading import read_matrix_plainly

from reductions_cli.data.matrix import Matrix
from reductions_cli.data.spans import Spans, Unusual
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.errors import BadLine
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.input_files import Block
from reductions_cli.formats.vw import fast_features, lines
from reductions_cli.formats.vw import fast_labels as fast_parsing
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.text import formatting, word_cache
from reductions_cli.text.fast_numbers import read_numbers
from reductions_cli.text.numbers import parse_number


class Recording(BadLines):
    def __init__(self):
        super().__init__()
        self.faults = []

    def reject(self, name, line, fault):
        self.faults.append((line, str(fault)))


def made_of(pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map(b"".join)


@settings(max_examples=300)
@given(made_of([b"1", b"07", b"98765", b"4321", b".", b"-", b"+", b"e", b"_", b"/", b"\xfa"], 7))
def test_a_number_is_read_or_refused_as_the_plain_reader_does(word):
    fast = plain = None
    with suppress(Unusual):
        fast = read_numbers(Spans.of([b"2.5", word, b"1"]))[1].hex()
    with suppress(BadLine):
        plain = parse_number(word, "it").hex()
    assert fast == plain or len(word) > 32


def test_numbers_of_every_length_are_rounded_correctly():
    random = np.random.default_rng(0)
    values = random.normal(size=20_000) * 10.0 ** random.integers(-3, 17, 20_000)
    words = [
        b"%.*f" % pair for pair in zip(random.integers(0, 13, 20_000).tolist(), values, strict=True)
    ]
    assert read_numbers(Spans.of(words)).tolist() == list(map(float, words))


HEAD = [b"1 ", b"-1 ", b"cat ", b"2.5 ", b"'id", b"'7 "] * 4 + [
    *(b" |'|\t|#|{\"|3|:|,".split(b"|"))
]


@settings(max_examples=300)
@given(
    st.sampled_from([1, 10]),
    st.lists(
        st.tuples(made_of(HEAD, 3), st.sampled_from([b"|f a", b"|", b"|f |g it's #"] * 3 + [b""])),
        max_size=3,
    ),
)
def test_lines_are_cut_as_the_plain_reader_cuts_them(copies, rows):
    text = b"".join(head + rest + b"\n" for head, rest in rows)
    block = Block("f", 1, text * copies)  # of ten lines or more, numpy finds the ends

    def with_reader(split):
        source = Recording()
        cut = split(block, source)
        parts = cut.numbers, map(bytes.split, cut.labels), cut.tags, cut.features
        return list(zip(*parts, strict=True)), source.faults

    assert with_reader(lines.split_block) == with_reader(lines.split_plainly)


@settings(max_examples=300)
@given(st.lists(made_of([b"1 ", b"2.5 ", b"cat ", b"-1", b"1e2"] * 3 + HEAD[-8:], 3), max_size=4))
def test_labels_are_read_as_the_plain_reader_reads_them(labels):
    given = TextBatch("f", range(len(labels)), labels, labels, labels)

    def with_reader(read):
        source = Recording()
        sound, names, kinds, weights = read(given, str, source)
        return list(sound.numbers), names, kinds.tolist(), weights.tolist(), source.faults

    assert with_reader(fast_parsing.read_classes) == with_reader(fast_parsing.read_classes_plainly)


def test_ordinary_lines_never_reach_the_plain_readers(monkeypatch):
    monkeypatch.setattr(lines, "split_plainly", None)
    monkeypatch.setattr(fast_parsing, "read_classes_plainly", None)
    cut = lines.split_block(Block("f", 1, b"1 2.5 'a |f x\ncat |f y |g z\n'b|f\n|f\n"), None)
    _, names, kinds, weights = fast_parsing.read_classes(cut, str, None)
    assert list(cut.tags) == [b"a", b"", b"b", b""]
    assert [names[kind] for kind in kinds] == ["1", "cat", "", ""]
    assert weights.tolist() == [2.5, 1, 1, 1]


@pytest.mark.parametrize("slot_bits", [3, 12])
def test_names_keep_their_numbers_however_crowded_the_cache(monkeypatch, slot_bits):
    monkeypatch.setattr(word_cache, "_SLOT_BITS", slot_bits)
    monkeypatch.setattr(fast_features, "_BYTES_AT_ONCE", 200)
    random = np.random.default_rng(0)
    names = [stem + b"%d" % n for stem in (b"", b"seven__", b"x" * 15) for n in range(30)]
    texts = [
        b"%s %s" % (random.choice([b"f", b"g", b""]), b" ".join(random.choice(names[:most], 8)))
        for most in random.choice([30, 40, 90], 300)
    ]
    texts[200] += b" bad:"
    known = [namespace + name for namespace in (b"f|", b"g|", b"|") for name in names[::2]]

    def with_reader(read):
        vocabulary, bad = Vocabulary(known, grows=False), []
        matrix = read(texts, vocabulary, lambda index, _: bad.append(index))
        return matrix.dense(len(known)).tolist(), vocabulary.unknown, bad

    assert with_reader(fast_features.read_matrix) == with_reader(read_matrix_plainly)


@pytest.mark.parametrize("height", [2, 1 << 16])
def test_entries_are_ordered_and_added_up_however_large_their_numbers(height):
    columns = np.tile([2**31 - 1, 5], 1 << 15)
    matrix = Matrix.from_entries(height, np.ones(1 << 16, int), columns, np.ones(1 << 16))
    assert matrix.starts[:3].tolist() == [0, 0, 2]
    assert matrix.columns.tolist() == [5, 2**31 - 1] and matrix.values.tolist() == [1 << 15] * 2


@pytest.mark.parametrize("lengths", [[30, 0, 25, 40], [200, *[1] * 20]])
@pytest.mark.parametrize("rows_in_order", [True, False])
def test_entries_are_ordered_and_added_up_whatever_the_rows_lengths(lengths, rows_in_order):
    random = np.random.default_rng(0)
    rows = np.repeat(np.arange(len(lengths)), lengths)
    rows = rows if rows_in_order else random.permutation(rows)
    columns, values = 50 * random.integers(20, size=len(rows)), random.random(len(rows))
    sums = {}
    for row, column, value in zip(rows, columns, values, strict=True):
        sums[row, column] = sums.get((row, column), 0) + value
    matrix = Matrix.from_entries(len(lengths), rows, columns, values)
    cells = zip(matrix.rows, matrix.columns, strict=True)
    assert list(zip(cells, matrix.values, strict=True)) == sorted(sums.items())


def awkward_numbers():
    random = np.random.default_rng(0)
    tens = 10.0 ** np.arange(-8, 18)
    return np.concatenate(
        [
            random.normal(size=5000) * random.choice(tens, 5000),
            random.integers(-(10**7), 10**7, 5000) / 10.0 ** random.integers(0, 12, 5000),
            np.arange(1, 3000) / 64 + 1e4,  # exact ties
            2.0 ** np.arange(-30, 30),
            *(tens * (1 + step) for step in (0, 2e-16, -2e-16, -1e-15, 1e-7, -1e-7, -6e-7)),
            [0.0, -0.0],
        ]
    )


@pytest.mark.parametrize("digits", [6, 7, 15])
def test_numbers_are_written_as_python_writes_them(digits):
    values = awkward_numbers()
    written = formatting.joined(formatting.significant(values, digits), b" ").split()
    assert written == [b"%.*g" % (digits, value) for value in values.tolist()]


def test_weights_are_written_as_numpy_writes_them():
    singles = awkward_numbers().astype(np.float32)
    written = formatting.joined(formatting.shortest(singles), b" ").split()
    assert written == [word.removesuffix(b".0") for word in singles.astype("S").tolist()]


def test_a_crowded_block_is_read_in_parts_to_the_same_matrix(monkeypatch):
    texts = [b"f a b:%d " % number + b"n" * (number % 60 + 1) for number in range(200)]
    whole = fast_features.read_matrix(texts, Vocabulary(), None)
    monkeypatch.setattr(fast_features, "_MOST_ROOM", 100)
    assert len(list(fast_features.read_entries(texts, Vocabulary(), None))) == 200
    parts = fast_features.read_matrix(texts, Vocabulary(), None)
    assert (parts.dense(62).sum(axis=1) == whole.dense(62).sum(axis=1)).all()


def test_reading_leaves_no_cycle_to_hold_a_block_until_the_next_collection():
    texts, vocabulary = [b"f a b:1"] * 200, Vocabulary()
    fast_features.read_matrix(texts, vocabulary, None)
    gc.collect()
    fast_features.read_matrix(texts, vocabulary, None)
    assert gc.collect() == 0
