"""VW text as people write it: each row of formats/examples.md, with the right value."""

import bz2
import gzip
import lzma
from pathlib import Path

import numpy as np
import pytest
import vowpalwabbit
from hypothesis import given, settings
from hypothesis import strategies as st
from known import task
from plain_reading import read_matrix_plainly
from toy import toy_lines

from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.errors import DataError, ReductionsError
from reductions_cli.formats.input_files import Block
from reductions_cli.formats.source import Source
from reductions_cli.formats.vw import fast_features
from reductions_cli.formats.vw.features import parse_features
from reductions_cli.formats.vw.labels import parse_class
from reductions_cli.formats.vw.lines import split_block
from reductions_cli.log import Progress
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.system.decompression import decompressed
from reductions_cli.workflows.inspect import inspect_source
from reductions_cli.workflows.reduce import reduce_lines


@pytest.fixture(autouse=True)
def the_fast_reader(monkeypatch):
    monkeypatch.setattr(fast_features, "_FEWEST_BYTES", 0)


def source_of(text, **options):
    Path("f").write_bytes(text.encode() if isinstance(text, str) else text)
    return Source.of(["f"], **options)


def named(matrix, vocabulary):
    names = list(vocabulary.numbers)
    rows = [{} for _ in range(len(matrix))]
    for row, column, value in zip(matrix.rows, matrix.columns, matrix.values, strict=True):
        rows[row][names[column].decode(errors="replace")] = value
    return rows


def read(text, task=None, **options):
    """Each example's class or costs, weight and features."""
    source, vocabulary, rows = source_of(text, **options), Vocabulary(), []
    examples = open_examples(source, LabelOptions(task))
    for batch, labels in examples.batches(last=True):
        features = named(batch.matrix(vocabulary, source.bad_lines), vocabulary)
        classes = examples.stack.classes
        for target, weight, place in zip(labels.target, labels.weight, labels.index, strict=True):
            if examples.stack.problem is Problem.COST:
                label = {name: c for name, c in zip(classes, target, strict=True) if c == c}
            else:
                label = classes[int(target)]
            rows.append((label, weight, features[place]))
    return rows


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("1 2 'id |f a", ("1", 2, {"f|a": 1})),
        ("1 3|f a", ("1", 1, {"f|a": 1})),
        ("1 2 0.5 |f a", ("1", 2, {"f|a": 1})),
        ("1 | f a", ("1", 1, {"|f": 1, "|a": 1})),
        ("1 |f:2 a:3", ("1", 1, {"f|a": 6})),
        ("1 |f a b:1 c:+1e0 d:0 e:2 e:.5", ("1", 1, {"f|a": 1, "f|b": 1, "f|c": 1, "f|e": 2.5})),
        ("1 |f colour:red |f colour:   red", ("1", 1, {"f|colour:red": 2})),
        ("1 |f:2 colour:red a", ("1", 1, {"f|colour:red": 1, "f|a": 2})),
        ("1 |f a:nancy b:info", ("1", 1, {"f|a:nancy": 1, "f|b:info": 1})),
        ("1 |f :3 :0 :4", ("1", 1, {"f|:0": 3, "f|:2": 4})),
        ("1 |f a |g a:2", ("1", 1, {"f|a": 1, "g|a": 2})),
        ("1\t2\t|f\ta   b", ("1", 2, {"f|a": 1, "f|b": 1})),
        ("  cat |名 前:2", ("cat", 1, {"名|前": 2})),
        ("#ff0000 |", ("#ff0000", 1, {})),
        ("1:0.5 2:0 3:-2 |f a", ({"1": 0.5, "2": 0, "3": -2}, 1, {"f|a": 1})),
    ],
)
def test_a_line_means_what_the_format_says(line, expected):
    assert read(line) == [expected]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("1 3|f a\n-1 2|f a", "is a tag"),
        ("1 2 0.5 |f a\n-1 2 0.3 |f a", "initial prediction"),
        ("1 |f a\n-1 |f b\n" * 60 + "l |f a", "a few have l"),
        ("1 |f a\n|f b\n id| a", "skipped 2 examples with no label"),
    ],
)
def test_a_likely_surprise_is_warned_of_once(text, warning, capsys):
    read(text)
    assert capsys.readouterr().err.count(warning) == 1


def test_spellings_of_a_number_are_one_class_and_classes_need_not_count_from_1():
    rows = read("0 |\n7 |\n+7 |\n7.0 |\n7.000000e+00 |\n07 |\n10 |")
    assert [row[0] for row in rows] == ["0", "7", "7", "7", "7", "07", "10"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        *[(f"1 |f {word}", word) for word in ("a:nan", "a:-inf", "a:1,5", "t:12:30", "a:1e99")],
        ("1 |f a:1_000", "not a number"),
        ("1 |f age: height:3", "has no value"),
        ("1 |f:x a", "namespace"),
        ("1 -2 |f a", "weights must be 0 or more"),
        ("1 nan |f a", "the weight"),
        ("1 inf |f a", "the weight"),
        ("1 1,5 |f a", "with a point"),
        ("1 0.5 id7 |f a", "a tag starts with"),
        ("big cat |f a", "one word"),
        ("1:0 2:1 |f a", "gives costs"),
        ("1,2 |f a", "multi-label"),
        ("shared |f a", "multi-line"),
        ("2:1:0.5 |f a", "bandit"),
        ('{"_label": 1, "a": "x|y"}', "JSON"),
        ("1 3:0.5 7:1", "libsvm"),
        ("1,0.5,red", "convert"),
        ("# 1 |f a", "even after a #"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(line, cause):
    with pytest.raises(DataError, match=r"^f:3: ") as raised:
        read(f"1 |f a\n\n{line}\n-1 |f a\n")
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1:0 2:1 |a\n1:0 2 3 |a\n", 'f:2: class "2" has no cost'),
        ("1:0 2:nan |a\n", "f:1: the cost of"),
        ("1:0 1:2 |a\n", "two costs"),
        ("1:1.0 |a\n\n2:0.0 |b\n\n1:0.5 |a\n", "give --task choice"),
        ("1 |a\n-1 |a\n#1 |b\n", "looks like a comment"),
        ("".join(f"{n / 7} |a\n" for n in range(50)), "look like regression targets"),
        ("|f a\n", "no example has a label"),
        ("# nothing\n\n", "no examples"),
        (b"1 |f a\n\x00\x01", "zero byte"),
    ],
)
def test_a_file_that_is_something_else_says_what(text, cause):
    with pytest.raises(DataError, match=cause):
        read(text)


CLEAN = "".join(toy_lines("weighted", 30))
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "boms from cat": lambda text: text.replace("\n", "\n\ufeff", 1).encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "dos end mark": lambda text: text + "\x1a",
    "blank lines and comments": lambda text: "# made today\n" + text.replace("\n", "\n \n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "runs of spaces": lambda text: text.replace(" ", "   ").replace("\n", " \n "),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "utf-32 with no mark": lambda text: text.encode("utf-32-le"),
    "gzip": lambda text: gzip.compress(text[:99].encode()) + gzip.compress(text[99:].encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz of utf-16": lambda text: lzma.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("form", SAVED)
def test_however_a_file_was_saved_it_reads_the_same(form):
    assert read(SAVED[form](CLEAN)) == read(CLEAN)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_truncated_or_damaged_archive_is_an_error(pack):
    packed = pack(CLEAN.encode())
    with pytest.raises(DataError, match="truncated"):
        read(packed[:-3])
    with pytest.raises(DataError, match=r"damaged|truncated"):
        read(packed[:40] + bytes(20) + packed[60:])


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_every_stream_of_an_archive_is_read_or_refused(pack):
    packed = pack(CLEAN.encode())
    assert read(packed + bytes(4) + packed + bytes(8)) == read(CLEAN * 2)
    for at in (0, 30):
        with pytest.raises(DataError, match=r"damaged|truncated"):
            read(packed + packed[:at] + bytes([packed[at] ^ 0x55]) + packed[at + 1 :])


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("size", [1, 7, 1 << 16])
def test_an_archive_is_whole_or_refused_however_it_arrives(pack, size):
    def unpacked(data):
        pieces = (data[at : at + size] for at in range(0, len(data), size))
        return b"".join(decompressed(pieces, data[:10]))

    text = b"1 |f a\n" * 30_000  # more than is unpacked at once
    packed = pack(text)
    assert unpacked(packed + pack(b"") + bytes(4) + packed) == 2 * text
    for end in [*range(1, 20), *range(len(packed) - 20, len(packed))]:
        with pytest.raises(EOFError):
            unpacked(packed + packed[:end])


def test_skipping_bad_lines_gives_the_stream_of_the_file_without_them(capsys):
    def stream(text):
        source = source_of(text, skip_bad_lines=True)
        return b"".join(reduce_lines(source, LabelOptions(), [StageRequest("costing")]))

    lines = CLEAN.splitlines(keepends=True)
    bad = ["oops\n", "1 99 |f a:nan\n", "1 -1 |f a\n", "7 |f a\n"]
    assert stream("".join([*lines[:2], *bad, *lines[2:]])) == stream(CLEAN)
    said = capsys.readouterr().err
    assert "skipped 4 bad lines" in said and "f:3: " in said and said.count("\n  f:") == 3


def generated_line(rng):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def number():
        return pick("%d", "%.3f", "%+.2e", "%g", "%.0f.") % (rng.normal() * 10.0 ** rng.integers(4))

    def feature():
        name = pick("a", "b", "größe", "x.y=z", "17", "it's", "#")
        return pick(name, f"{name}:{number()}", f"{name}:{pick('', '  ')}red", f":{number()}")

    def section():
        features = pick(" ", "  ").join(feature() for _ in range(rng.integers(5)))
        return f"|{pick('', 'f', 'words', 'g:2', 'f:0.5')} {features}"

    head = pick("1", "-1", "+1", "0", "1.0") + pick("", " 2", " 0.25", " 1e1 0.5")
    tag = pick(" ", " 'id ", " 'a:b", " id", " 3", "  '7  ")
    line = head + tag + pick(" ", "").join(section() for _ in range(1 + rng.integers(3)))
    return line.replace("red|", "red |")  # VW would take the bar for part of the text value


def test_the_reader_agrees_with_real_vw():
    vw, rng = vowpalwabbit.Workspace(quiet=True, b=24, noconstant=True), np.random.default_rng(0)

    def in_vw(line):
        totals = {}
        for index, value in vw.parse(line).iter_features():
            totals[index] = totals.get(index, 0) + value
        return totals

    def index_of(full_name):
        """VW's own number for one of our names."""
        namespace, _, name = full_name.decode().partition("|")
        spelled = ":0 " * int(name[1:]) + ":1" if name.startswith(":") else name
        [index] = in_vw(f"|{namespace} {spelled}")
        return index

    for line in (generated_line(rng) for _ in range(1000)):
        lines = split_block(Block("f", 1, line.encode() + b"\n"), Source.of(["f"]))
        name, weight = parse_class(lines.labels[0])
        theirs = vw.parse(line)
        assert (float(name), weight) == (
            theirs.get_simplelabel_label(),
            theirs.get_simplelabel_weight(),
        )
        assert lines.tags[0].decode() == theirs.get_tag()
        ours = {}
        for full_name, value in parse_features(lines.features[0]):
            if value:
                ours[index_of(full_name)] = ours.get(index_of(full_name), 0) + value
        assert ours == pytest.approx(in_vw(line), rel=1e-4, abs=1e-3), line


USUAL = [
    b" ",
    b" ",
    b"\t",
    b"|",
    b"a",
    b"b",
    b"long_name_of_a_feature",
    b"\xe9",
    b"7",
    b"c:2 ",
    b"a:-1.5e1 ",
]
ODD = [b":", b".", b"-", b"e", b"_", b"nan", b"1e39", b"\x0b", b"\x1f", b"x" * 70]


@pytest.mark.slow
@settings(max_examples=500)
@given(st.lists(st.lists(st.sampled_from(USUAL * 8 + ODD), max_size=12).map(b"".join), max_size=5))
def test_the_fast_reader_agrees_with_the_plain_one(texts):
    def with_reader(reader):
        vocabulary, faults = Vocabulary(), []
        matrix = reader(texts, vocabulary, lambda index, fault: faults.append((index, str(fault))))
        return named(matrix, vocabulary), faults

    assert with_reader(fast_features.read_matrix) == with_reader(read_matrix_plainly)


def test_the_fast_reader_takes_ordinary_lines_itself(monkeypatch):
    monkeypatch.setattr(fast_features, "read_entries_plainly", None)
    texts = [b"f w%d a:%d |g b:2.5" % (number, number + 1) for number in range(5000)]
    vocabulary = Vocabulary()
    rows = named(fast_features.read_matrix(texts, vocabulary, None), vocabulary)
    assert rows == [{f"f|w{number}": 1, "f|a": number + 1, "g|b": 2.5} for number in range(5000)]


STREAM = (
    b"'@reductions/1,"
    b'{"problem":"weighted","classes":["-1","1"],"stages":[{"name":"costing",'
    b'"settings":{"rounds":2,"seed":0},"figures":{"caps":[2.0]}}]}\n'
    b"1 '0/r1 |f a:2\n-1 0.5 '1/r2 |f b\n'@end,lines=2\n"
)
PIECES = [
    *USUAL,
    *ODD,
    b"\n",
    b"\r",
    b"'",
    b"@",
    b"/",
    b"r",
    b"#",
    b",",
    b"1",
    b"-1",
    b"0",
    b"9" * 30,
    b'"',
    b"[",
    b"{",
    b"null",
]


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.sampled_from(
        [STREAM, b"1 2 |f a:2\n-1 |g b\n", b"1:0 2:1 |f a\n2:3 |f b\n", b"a |x\nb |y\nc |z"]
    ),
    st.lists(
        st.tuples(
            st.floats(0, 1), st.integers(0, 4), st.sampled_from(PIECES) | st.binary(max_size=3)
        ),
        max_size=4,
    ),
    st.sampled_from(["costing", "probe", "ecoc", "secoc"]),
    st.booleans(),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_no_input_gives_a_traceback(tmp_path_factory, text, edits, stage, skip):
    for where, length, piece in edits:
        start = int(where * len(text))
        text = text[:start] + piece + text[start + length :]
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(text)
    cost_model = task(Problem.COST, ["1", "2"])
    for use in (
        lambda source: list(reduce_lines(source, LabelOptions(), [StageRequest(stage)])),
        lambda source: inspect_source(source, LabelOptions(partial=True), Progress()),
        lambda source: list(
            ExampleReader(
                source, cost_model.rule(), None, Vocabulary([b"f|a"], grows=False), skip
            ).read(9)
        ),
    ):
        try:
            assert use(Source.of([str(path)], skip_bad_lines=skip)) is not None
        except ReductionsError as error:
            assert "\n" not in str(error)
