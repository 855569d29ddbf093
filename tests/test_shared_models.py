"""A model holds no training row, and no feature value that fewer than five rows have."""

import io
import re
import stat
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from shell import sh, sh_json

import reductions_cli
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.privacy import RoundNumbers
from reductions_cli.data.scaling import Scaling
from reductions_cli.features.embedding.store import VectorFile
from reductions_cli.formats.model_file import load_model

ROWS = 400


def members(data):
    if not zipfile.is_zipfile(io.BytesIO(data)):
        yield data
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            yield from members(archive.read(name))


def text_of(path):
    return b"\n".join(members(Path(path).read_bytes())).decode(errors="replace")


def numbers_in(path):
    """Return every number that the model has as text, or in its bounds."""
    written = re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d{1,2})?(?![\w.])", text_of(path))
    with zipfile.ZipFile(path) as archive:
        bounds = archive.read("bounds.bin") if "bounds.bin" in archive.namelist() else b""
    return np.concatenate([np.array(written, float), np.frombuffer(bounds, "<f8")])


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def people():
    """Return a table in which each of 200 people has two rows, and values of their own."""
    rng = np.random.default_rng(0)
    person = np.arange(ROWS) // 2
    own = 1_000_003 + person * 7919
    x = rng.normal(size=ROWS)
    born = pd.Timestamp("1950-01-01") + pd.to_timedelta(own % 19_997, "D")
    return pd.DataFrame(
        {
            "email": [f"secret{n}@example.com" for n in own],
            "account": [f"00{n}" for n in own],
            "basket": [f"['milk','tea','rice','secret{n}']" for n in own],
            "note": [f"please call secret{n} about the order of last week" for n in own],
            "born": born.strftime("%Y-%m-%d"),
            "salary": np.where(person == 7, 9e9, own) + 0.37,
            "bonus": np.where(person == 9, 48_213.77, 0),
            "shop": rng.choice(["north", "south"], ROWS),
            "x": x.round(1),
            "y": (x + rng.normal(size=ROWS) > 0).astype(int),
            "kind": rng.choice(list("abc"), ROWS),
            "list": np.arange(ROWS) // 8,
        }
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "--label y",
        "--label y --tune --budget 4",
        "--label y --task probability --learner vw",
        "--label y --learner fasttext",
        "--label y --coverage 0.9",
        "--label kind --stack ecoc --one-classifier",
        "--label x --quantile 0.5",
        "--treatment shop --control north --outcome y",
        "--label y --task ranking --group list",
        "--label y --task ranking --group list --ignore note,born --stack 'list-pairs --cross'",
    ],
)
def test_no_rare_value_is_in_a_model(words):
    table = people()
    table.to_csv("people.csv", index=False)
    sh(f"reductions train people.csv {words} -o m")

    text = text_of("m")
    assert "secret" not in text
    assert not [code for code in table.account if re.search(rf"(?<![\d.])0*{int(code)}\b", text)]
    seconds = (pd.to_datetime(table.born) - pd.Timestamp(0)).dt.total_seconds()
    rare = [*table.salary, table.bonus.max(), *seconds]
    assert not np.isin(rare, numbers_in("m")).any()
    assert sh("predict m people.csv").out


def test_a_value_is_readable_from_five_rows():
    shops = ["fourfold"] * 4 + ["fivefold"] * 5 + ["usual"] * 51
    pd.DataFrame({"shop": shops, "y": np.arange(60) % 2}).to_csv("t.csv", index=False)
    sh("reductions train t.csv --label y -o m")
    assert "shop=fivefold" in text_of("m")
    assert "fourfold" not in text_of("m")


@pytest.mark.parametrize(
    ("flag", "cell", "later"),
    [
        ("--category who", "user{}@example.com", "user{}@example.com"),
        ("--category who", "00{}", "{}.0"),
        ("--words who", "a note about name{}", "name{}"),
        ("", "['milk','tea','rice','item{}']", "item{}"),
    ],
)
def test_rare_values_still_predict_by_every_route(flag, cell, later):
    person = 1000 + np.arange(ROWS) // 4
    table = pd.DataFrame({"who": list(map(cell.format, person)), "y": person % 2})
    table.to_csv("t.csv", index=False)
    learner = "--learner default:linear --learner-args penalty=0.01"
    sh(f"reductions train t.csv --label y {flag} {learner} -o m")

    table["who"] = list(map(later.format, person))
    table.to_csv("later.csv", index=False)
    said = sh("predict m later.csv")
    assert list(map(int, said.out.split())) == table.y.tolist()
    assert "never seen" not in said.err
    model = reductions_cli.load("m")
    assert [model.predict_one({"who": who}) for who in table.who[:12]] == table.y[:12].tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_round_number_lies_on_its_side_and_is_that_of_the_neighbours_too(seed):
    rng = np.random.default_rng(seed)
    values = np.sort(rng.lognormal(size=rng.integers(1, 500)) * 10.0 ** rng.integers(-9, 9))
    numbers = RoundNumbers(values)
    assert 0 <= numbers.below(values[0]) < values[0]
    assert values[-1] < numbers.above(values[-1]) <= 2 * values[-1] + np.ptp(values)
    nudged = values * (1 + 1e-9)
    assert RoundNumbers(nudged).above(nudged[-1]) == numbers.above(values[-1])


@pytest.mark.parametrize("seed", range(5))
def test_a_round_number_is_no_other_row_s_rare_value(seed):
    days = np.sort(np.random.default_rng(seed).integers(1, 20_000, 1000)) * 86_400.0
    numbers = RoundNumbers(days, 86_400)
    ways = numbers.near, numbers.below, numbers.above
    assert not np.isin([way(day) for day in days[::10] for way in ways], days).any()


def test_a_common_number_is_stored_as_it_is():
    numbers = RoundNumbers(np.array([18.5] * 5 + [30, 41, 52, 97]))
    assert numbers.below(18.5) == 18.5
    assert numbers.above(97) == 100


@pytest.mark.parametrize("usual", [0, 100, "normal"])
@pytest.mark.parametrize("odd", [5.4321, 48_213.77])
def test_the_scaling_does_not_tell_one_row_s_value(usual, odd):
    def stored(value):
        column = np.random.default_rng(0).normal(size=50) if usual == "normal" else [usual] * 50
        values = np.append(column, value).astype(float)
        matrix = Matrix.from_entries(51, np.arange(51), np.zeros(51, int), values)
        scaling = Scaling.measure(lambda: iter([matrix]), 1)
        limits = (scaling.bounds * scaling.spreads + scaling.centres).round(6)
        # A mean and a deviation of many rows are no single row's.
        moments = [] if usual == "normal" else [*scaling.centres, *scaling.spreads]
        return [*limits.ravel(), *scaling.winsorising.highs, *moments]

    assert stored(odd) == stored(odd * 1.0001)


def test_trees_hold_no_value_of_their_feature():
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    pd.DataFrame({"x": x, "y": (np.sin(3 * x) > 0).astype(int)}).to_csv("t.csv", index=False)
    sh("reductions train t.csv --label y --learner default:trees -o m")
    scaling = load_model("m").space.scaling
    scaled = np.sort((x - scaling.centres) / scaling.spreads)
    trees = " ".join(re.findall(r"^(?:threshold|feature_infos)=(.*)", text_of("m"), re.M))
    stored = np.array(re.findall(r"-?\d[-\d.e]*", trees), float)
    assert len(stored) > 10
    assert np.abs(stored[:, None] - scaled).min() > 1e-6


def rows_found(table):
    """Count the rows whose scaled features lie side by side in any member of the model."""
    scaling = load_model("m").space.scaling
    rows = KDTree(np.arcsinh((table.to_numpy() - scaling.centres) / scaling.spreads))
    found = 0
    for data in members(Path("m").read_bytes()):
        values = np.frombuffer(data, "<f4", len(data) // 4)
        values = np.where(np.abs(np.nan_to_num(values, nan=1e9)) < 1e9, values, 0)
        if len(values) >= table.shape[1]:
            runs = np.lib.stride_tricks.sliding_window_view(values, table.shape[1])
            found += int(np.isfinite(rows.query(runs, distance_upper_bound=1e-4)[0]).sum())
    return found


@pytest.mark.parametrize(
    ("words", "holds_rows"),
    [
        ("", False),
        ("--learner-args kernel=1", False),
        ("--tune --budget 6", False),
        ("--learner default:kernel", True),
        ("--learner default:kernel --tune --budget 3", True),
    ],
)
def test_only_the_kernel_by_name_holds_rows_and_says_so(words, holds_rows):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 4)), columns=list("abcd"))
    table.assign(y=((table**2).sum(axis=1) > 3.4).astype(int)).to_csv("t.csv", index=False)
    said = sh(f"reductions train t.csv --label y {words} -o m").err

    assert (rows_found(table) > 0) == holds_rows
    assert ("support vectors" in said) == holds_rows
    assert ("support vectors" in sh("reductions inspect m").out) == holds_rows
    assert ("privacy" in sh_json("reductions inspect m --json")) == holds_rows


def test_a_new_cache_folder_is_private_and_so_are_the_entries_of_any():
    people().to_csv("people.csv", index=False)
    Path("open").mkdir(0o755)
    for folder in ("new/fits", "open"):
        sh(f"reductions train people.csv --label y --cache {folder} -o m")
        assert {mode(entry) for entry in Path(folder).iterdir()} == {0o600}
    assert mode("new/fits") == 0o700


def test_a_file_of_sentence_vectors_is_private():
    VectorFile(Path("new/vectors")).put({b"key": b"vector"})
    assert (mode("new"), mode("new/vectors")) == (0o700, 0o600)
