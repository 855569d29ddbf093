"""The fast reader of tables gives what the plain one gives."""

import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from converting import convert

from reductions_cli.data.spans import Spans
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.table import TableDataset
from reductions_cli.errors import ReductionsError
from reductions_cli.features.arrow_dates import bulk_times
from reductions_cli.features.columns import Column
from reductions_cli.features.dates import read_time, read_zone
from reductions_cli.features.plain_numbers import find_plain_numbers, without_last_zeros
from reductions_cli.features.schema import Schema
from reductions_cli.features.words import split_words
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files import decoding, fast_rows, footer, spool
from reductions_cli.formats.table_files.fast_rows import FastRows
from reductions_cli.formats.table_files.reader import TableReader
from reductions_cli.formats.table_options import TableOptions
from reductions_cli.formats.vw.label_writer import label_texts
from reductions_cli.tables.first_pass import infer_schema

ODD_NUMBERS = ["", "NA", "-", " 7", "7 ", "1e-05", "+3", ".5", "5.", "-0", "-0.0", "$4", "-999"]
ODD_NUMBERS += ["12345678901234567", "0.123456789012345678901", "100", "10.00", "(5)", '"8.50"']
WORDS = ["red", "Red", "", "NA", "café", "a b", '"x,y;z"', '"say ""hi"""', '"two\nlines"', '""']
WORDS += ["TRUE", "  lead", "\u00a0", "a|b:c"]
ODD_WORDS = ['5" nail', '" padded"', '"x" ', '"x"y', "\udce9t\udce9"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fast(monkeypatch):
    """Calling it turns the fast reader on. Gives the sizes of that reader's batches."""
    monkeypatch.setattr(fast_rows, "_BYTES_A_COLUMN", 1 << 40)

    def start():
        sizes, read = [], FastRows.read

        def counted(*arguments):
            rows, rest = read(*arguments)
            sizes.append(len(rows))
            return rows, rest

        monkeypatch.setattr(FastRows, "read", counted)
        for name, size in (("_BLOCK_BYTES", 6000), ("_BYTES_A_COLUMN", 1)):
            monkeypatch.setattr(fast_rows, name, size)
        for module in (fast_rows, decoding):
            monkeypatch.setattr(module, "DECODED_BYTES", 400)
        monkeypatch.setattr(footer, "_CARRIED_ROWS", 5)
        return sizes

    return start


def random_table(rng):
    delimiter, odd = rng.choice(",;\t"), rng.choice([0, 0.01, 0.2])
    mark = rng.choice(".,") if delimiter == ";" else "."

    def number(text):
        return (rng.choice(ODD_NUMBERS) if rng.random() < odd else text).replace(".", mark)

    columns = {
        "y": lambda: rng.choice(["yes", "no"] * 50 + ["", "Yes"]),
        "float": lambda: number(f"{rng.gauss(0, 100):.{rng.randrange(5)}f}"),
        "thirds": lambda: number(f"{rng.uniform(1, 9):.3f}"),
        "count": lambda: number(str(rng.randrange(3000))),
        "grade": lambda: rng.choice(["1", "2", "3", "3+" if odd else "4"]),
        "zip": lambda: f"{rng.randrange(30_000):05}",
        "word": lambda: rng.choice(ODD_WORDS if rng.random() < odd / 40 else WORDS),
        "name": lambda: rng.choice([f"n{rng.randrange(10**6)}"] * 9 + [" NA  ", "none", "-"]),
        "note": lambda: " ".join(rng.choices(["good", "bad", "fine", "so", "very"], k=4)),
        "day": lambda: (
            f"20{rng.randrange(10, 30)}-0{rng.randrange(1, 9)}-1{rng.randrange(9)}"
            + rng.choice(["", " 10:30", "T01:02:03.25Z", " 3:05 pm"])
        ),
    }
    names = ["y", *rng.sample(list(columns)[1:], rng.randrange(2, 7))]
    rng.shuffle(names)
    rows = [[columns[name]() for name in names] for _ in range(700)]
    blank = [""] * len(names)
    for _ in range(rng.choice([0, 0, 1, 3])):
        spoiled = ["oops" if name in ("float", "day") else columns[name]() for name in names]
        unusual = [names, [], blank, [" ", *blank[1:]], rows[0][1:], [*rows[0], ""], spoiled]
        rows.insert(rng.randrange(250, 700), rng.choice(unusual))
    rows += rng.choice([[], [[]], [["Total", *["5"] * len(blank[1:])]], [["Note: a", *blank[1:]]]])
    text = "".join(delimiter.join(row) + "\n" for row in [names, *rows])
    return text.encode(errors="surrogateescape")


def outcome(data, options):
    try:
        done = convert(data, options + " --save-schema schema.yaml")
    except ReductionsError as error:
        return str(error)
    lines = done.lines
    if "--featurize" in options:  # within a line, their order is that of the batch
        lines = [sorted(line.split()) for line in lines]
    # Two spellings of a number are sought within a batch, and 200 words are kept as examples.
    remarks = [line for line in done.err.splitlines() if not re.search("though|mixes", line)]
    return lines, sorted(remarks), Path("schema.yaml").read_text()


@pytest.mark.parametrize("seed", range(40))
def test_the_fast_reader_gives_the_same_lines_schema_and_messages(seed, fast):
    rng = random.Random(seed)
    data = random_table(rng)
    options = "--label y" + " --skip-bad-lines" * (seed % 4 > 0)
    options += rng.choice(["", " --featurize"]) + rng.choice(["", " --missing -999", " --tag 1"])
    options = options.replace(" --tag 1", "") if data.startswith(b"y") else options
    plain = outcome(data, options)
    sizes = fast()
    assert outcome(data, options) == plain
    assert sizes or isinstance(plain, str)


def regular(rows):
    return "y,x,note\n" + "".join(f'{n % 2},{n}.50,"a\nb{n % 7}"\n' for n in range(rows))


def test_a_fault_after_cells_of_two_lines_is_reported_on_its_own_line(fast):
    sizes = fast()
    with pytest.raises(ReductionsError, match=r"in\.txt:1402: column .x. holds .oops."):
        convert(regular(700) + "1,oops,c\n" + "0,1,d\n" * 900, "--label y")
    assert sum(sizes) > 1000


def test_blocks_that_the_spool_has_no_room_for_are_parsed_again(fast, monkeypatch):
    expected = convert(regular(2000), "--label y").out
    fast()
    monkeypatch.setattr(spool, "_MOST_BYTES", 20_000)
    assert convert(regular(2000), "--label y").out == expected


@pytest.mark.parametrize("seed", range(6))
def test_features_numbered_from_their_parts_are_those_of_the_named_matrix(seed, fast):
    fast()
    Path("t.csv").write_bytes(random_table(random.Random(seed)))
    source = Source.of(["t.csv"], skip_bad_lines=True, table=TableOptions([("label", "y")]))
    dataset, vocabulary = opened(source, Schema().with_columns(featurize=True)), Vocabulary()
    for batch in dataset.batches(last=True):
        matrix, named = batch.matrix(vocabulary, dataset.bad_lines), batch.features.named

        def entries(names, matrix):
            named_columns = [names[column] for column in matrix.columns]
            return sorted(zip(matrix.rows, named_columns, matrix.values, strict=True))

        assert entries(list(vocabulary.numbers), matrix) == entries(named.names, named.matrix)
    assert len(vocabulary) > 1


def opened(source, schema):
    reader = TableReader(source, "csv")
    return TableDataset(reader, infer_schema(reader, schema, labelled=True))


@pytest.mark.parametrize("seed", range(5))
def test_plain_numbers_are_those_of_their_pattern(seed):
    rng = random.Random(seed)
    cells = ["".join(rng.choices("00019..-e ", k=rng.randrange(6))) for _ in range(3000)]
    cells += ["1" * 16, "1" * 17, "0." + "1" * 20, "0." + "1" * 21, ""]
    spans = Spans.of([cell.encode() for cell in cells])
    numbers = find_plain_numbers(spans, ".")
    plain = [bool(re.fullmatch(r"-?(0|[1-9]\d{0,15})(\.\d{1,20})?", cell)) for cell in cells]
    assert numbers.plain.tolist() == plain
    short = [cell.rstrip("0").rstrip(".") if "." in cell else cell for cell in cells]
    expected = [cell.encode() * is_plain for cell, is_plain in zip(short, plain, strict=True)]
    assert list(without_last_zeros(spans, numbers)) == expected


def test_iso_dates_in_bulk_are_those_read_one_by_one():
    rng = random.Random(0)
    cells = [
        f"{rng.choice([1, 1900, 1969, 2000, 2023, 2024]):04}-{rng.randrange(14):02}-"
        f"{rng.randrange(33):02}"
        + rng.choice(["", "T%02d:%02d", " %02d:%02d:59", " %02d:%02d:07.123456+05:30", " %d:%02dZ"])
        for _ in range(4000)
    ]
    cells = [c % (rng.randrange(26), rng.randrange(62)) if "%" in c else c for c in cells]
    parts = [bulk_times(Column.of(cells[at : at + 10])) for at in range(0, len(cells), 10)]
    times, zones = np.hstack(parts)
    read = np.flatnonzero(~np.isnan(times))
    assert len(read) > 1000
    assert times[read].tolist() == [read_time(cells[index], None) for index in read]
    expected = np.array([read_zone(cells[index]) for index in read], float)
    assert np.array_equal(zones[read], expected, equal_nan=True)


def test_reading_a_table_does_not_import_pandas():
    Path("t.csv").write_text(regular(10_000))
    script = (
        "import atexit, sys; from reductions_cli.__main__ import reductions;"
        "atexit.register(lambda: print(*{'pyarrow', 'pandas'} & {*sys.modules})); reductions()"
    )
    command = [sys.executable, "-c", script, "convert", "t.csv", "--label", "y", "-o", "t.vw"]
    assert subprocess.check_output(command, text=True).strip() == "pyarrow"


def test_ascii_text_is_split_as_any_other_is():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(map(chr, rng.choices(range(128), k=30)))
        assert [*split_words(text), "é"] == split_words(text + " é")


def test_amounts_as_labels_and_long_cells_are_read_alike_by_both_readers(fast):
    rng = random.Random(0)
    amounts = [rng.choice([f"{rng.gauss(0, 9):.2f}"] * 50 + ODD_NUMBERS) for _ in range(900)]
    rows = (f"{y},{'a' * rng.choice([3] * 99 + [300])}\n" for y in [*amounts, "oops", *"123" * 200])
    Path("t.csv").write_text("y,x\n" + "".join(rows))

    def read():
        source = Source.of(["t.csv"], skip_bad_lines=True, table=TableOptions([("label", "y")]))
        batches = opened(source, Schema().with_labels(form="amount")).batches(last=True)
        return [
            row
            for b in batches
            for row in zip(b.numbers, label_texts(b.labels), b.feature_texts(), strict=True)
        ]

    plain, sizes = read(), fast()
    assert read() == plain
    assert len(plain) == 1500 and sum(sizes) > 2000
