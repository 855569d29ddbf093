"""A fitted featurizer gives a row the same features alone, in a batch and in any format."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone

import numpy as np
import pyarrow as pa
import pytest
from featurizing import in_a_batch

from reductions_cli.data.feature_kinds import CHARACTER_NGRAMS, TEXT, of_kind, vector_blocks
from reductions_cli.errors import BadLine
from reductions_cli.features.cells import listed, read_duration
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.features.schema import Schema
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.reader import TableReader
from reductions_cli.tables.first_pass import infer_schema

WORDS = ["good", "Bad", "so-so", "50%", "naïve", "日本語", "wow!", "x" * 50, "a", "\U0001f600"]
START = datetime(2021, 3, 4, 5, 6, 7)


def random_rows(rng, size):
    def moment():
        return START + timedelta(seconds=rng.randrange(10**8))

    zone = timezone(timedelta(hours=rng.choice([0, 2, -5])))
    columns = {
        "float": lambda: rng.gauss(0, 100),
        "whole": lambda: rng.randrange(-2, 5),
        "written": lambda: rng.choice(["1,234.5", "$4", "-3.25", "5%", " 7", "NA", "1.234", "0"]),
        "flag": lambda: rng.random() < 0.5,
        "my kind": lambda: rng.choice(["Red", "red.", "a b", "x|y", "", "NA", "TRUE"]),
        "zip": lambda: rng.choice(["02134", "00501", "90210"]),
        "day": lambda: moment().date(),
        "stamp": moment,
        "zoned": lambda: moment().replace(tzinfo=zone),
        "iso": lambda: moment().replace(tzinfo=zone, microsecond=250_000).isoformat(),
        "spelled": lambda: moment().strftime("%d %b %y"),
        "took": lambda: f"{rng.randrange(200)}:{rng.randrange(60):02}",
        "wait": lambda: timedelta(seconds=rng.randrange(999) / 4),
        "basket": lambda: rng.sample(["fig", "Mint", "rice", "oat"], rng.randrange(4)),
        "note": lambda: " ".join(rng.choices(WORDS, k=rng.randrange(9))),
        "vector": lambda: [rng.random(), 0.0, -rng.random()],
    }
    return [
        {name: None if rng.random() < 0.1 else make() for name, make in columns.items()}
        for _ in range(size)
    ]


def fitted(rows):
    reader = TableReader(Source.of([rows]), "csv")
    schema = infer_schema(reader, Schema().with_columns(featurize=True), labelled=True).schema
    return Featurizer(schema)


def as_dicts(named):
    rows = [{} for _ in range(len(named.matrix))]
    for row, column, value in zip(
        *(getattr(named.matrix, k) for k in ("rows", "columns", "values")), strict=True
    ):
        rows[row][named.names[column]] = rows[row].get(named.names[column], 0) + value
    return rows


@pytest.fixture(scope="module")
def featurizer():
    return fitted(random_rows(random.Random(0), 200))


def test_each_column_gets_its_type(featurizer):
    kinds = "number number number category category category date date date date date"
    assert (
        " ".join(featurizer.schema.columns.types.values())
        == f"{kinds} duration number items words vector"
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_row_alone_gets_the_features_that_it_gets_in_a_batch(featurizer, seed):
    rows = random_rows(random.Random(seed), 60)
    expected = as_dicts(in_a_batch(featurizer, pa.Table.from_pylist(rows)))
    assert list(map(featurizer.transform_one, rows)) == expected
    assert as_dicts(in_a_batch(featurizer, pa.Table.from_pylist(rows[:1]))) == expected[:1]


def test_numpy_values_and_other_spellings_of_the_keys_are_read(featurizer):
    row = random_rows(random.Random(1), 1)[0]
    row |= {"float": 0.1, "whole": 3, "flag": True, "day": date(2022, 1, 2), "vector": [1, 2, 3]}
    other = row | {"float": np.float32(0.1), "whole": np.int8(3), "flag": np.True_, "extra": 1}
    other |= {"day": np.datetime64("2022-01-02"), "vector": np.arange(1, 4)}
    other["My_Kind"] = other.pop("my kind")
    assert featurizer.transform_one(other) == featurizer.transform_one(row)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"float": "oops"}, 'column "float" holds "oops"'),
        ({"float": float("inf")}, 'column "float" holds "inf"'),
        ({"day": "03/04/2022"}, "day or month may be first"),
        ({"took": "long"}, "not a duration"),
        ({"vector": [1.0, 2.0]}, "vector of length 2, and the others have 3"),
        ({"vector": [1.0, None, 2.0]}, "vector with a missing"),
    ],
)
def test_a_bad_cell_is_named_alone_and_in_a_batch(featurizer, change, said):
    row = random_rows(random.Random(1), 1)[0] | change
    with pytest.raises(BadLine, match=said):
        featurizer.transform_one(row)
    with pytest.raises(BadLine, match=said):
        in_a_batch(featurizer, pa.Table.from_pylist([row]))


def test_an_absent_column_is_named(featurizer):
    with pytest.raises(BadLine, match='there is no column "float", "whole"'):
        featurizer.transform_one({"flag": True})


def test_a_featurizer_can_be_pickled_after_use_and_shared_by_threads(featurizer):
    rows = random_rows(random.Random(2), 50)
    expected = list(map(featurizer.transform_one, rows))
    copy = pickle.loads(pickle.dumps(featurizer))
    with ThreadPoolExecutor(4) as pool:
        assert copy == featurizer and list(pool.map(copy.transform_one, rows)) == expected


def test_it_says_which_features_are_words_and_which_are_vectors(featurizer):
    row = random_rows(random.Random(1), 1)[0] | {"note": "so good", "vector": [1, 2, 3]}
    names = list(featurizer.transform_one(row))
    assert of_kind(names, *TEXT).tolist() == [name.startswith(b"note=") for name in names]
    assert np.count_nonzero(of_kind(names, *TEXT) & ~of_kind(names, CHARACTER_NGRAMS)) == 3
    assert np.count_nonzero(vector_blocks(names) == 0) == 3


def test_one_extreme_row_gets_a_warning_and_an_ordinary_one_none(featurizer):
    row = random_rows(random.Random(0), 1)[0]
    assert not featurizer.drift_of_one(featurizer.transform_one(row))
    (said,) = featurizer.drift_of_one(featurizer.transform_one(row | {"whole": 400}))
    assert '"whole" holds 400, far outside' in said and "-2 to 4" in said


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("a, b", ["a", "b"]),
        ("['a', \"it's\", 'x,y']", ["a", "it's", "x,y"]),
        ("['a' 'b']", ["a", "b"]),
        ("[1, 2]", ["1", "2"]),
        ("[]", []),
        ("[a],[b]", ["[a]", "[b]"]),
    ],
)
def test_a_list_may_be_written_as_python_writes_it(cell, items):
    assert listed(cell) == items


def test_durations_are_seconds():
    cells = ["2:01", "1:02:01", "2 days 00:00:01.5", "1h 30m", "PT1H30M", "2:61", "p"]
    assert list(map(read_duration, cells)) == [121, 3721, 172_801.5, 5400, 5400, None, None]
