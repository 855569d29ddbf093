"""Later data: seasons return, drift is noticed, and a row has one prediction by every route."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shell import sh

import reductions_cli
from reductions_cli.features.dates import DAY, date_features, features_of_date, same_season
from reductions_cli.formats.schema_file import load_schema

PRICES = np.array([50, 55, 60, 85, 90, 115, 160, 190, 105, 70, 50, 75])


def dated(first, last, rows, level):
    rng = np.random.default_rng(0)
    days = pd.DatetimeIndex(rng.choice(pd.date_range(first, last), rows))
    y = np.asarray(level(days)) + 10 * rng.normal(size=rows)
    return pd.DataFrame({"day": days.strftime("%Y-%m-%d"), "x": rng.normal(size=rows), "y": y})


def by_season(days):
    return PRICES[days.month - 1]


def by_growth(days):
    return (days - pd.Timestamp("2016-01-01")).days / 15


@pytest.mark.parametrize("learner", ["default", "default:linear", "default:trees"])
@pytest.mark.parametrize("last", ["2017-02-28", "2017-05-31", "2017-11-30"])
def test_a_season_returns(learner, last):
    past = dated("2016-07-02", last, 1500, by_season)
    model = reductions_cli.train(past, label="y", task="mean", learner=learner)
    for month in (1, 8):
        later = dated(f"2018-{month}-03", f"2018-{month}-28", 100, by_season)
        assert model.predict(later).mean() == pytest.approx(PRICES[month - 1], abs=20)


def test_a_season_of_classes_returns():
    past, august = (
        dated(*days, 1000, by_season).assign(y=lambda rows: rows.y > 140)
        for days in (("2016-07-02", "2017-05-31"), ("2017-08-01", "2017-08-28"))
    )
    assert reductions_cli.train(past, label="y").predict(august).mean() > 0.9


@pytest.mark.parametrize(
    ("last", "level"),
    [
        ("2016-11-30", by_growth),
        ("2017-09-30", by_growth),
        ("2016-11-30", lambda days: 30 * (days > "2016-06-10")),
        ("2016-11-30", lambda days: -30 * (days > "2016-04-20")),
        ("2017-09-30", lambda days: 30 * (days > "2017-01-01")),
    ],
)
def test_a_trend_or_a_lasting_change_is_not_taken_for_a_season(last, level):
    model = reductions_cli.train(dated("2016-01-01", last, 1500, level), label="y", task="mean")
    end = pd.DatetimeIndex([last])
    later = dated(*(end[0] + pd.Timedelta(days=n) for n in (60, 90)), 100, level)
    assert not model.predictor().model.featurizer.schema.profile.seasons
    assert model.predict(later).mean() == pytest.approx(level(end)[0], abs=7)


def test_a_peak_in_the_last_month_is_no_lasting_change():
    def level(days):
        return 50 * (days.month == 12)

    past = dated("2016-01-01", "2016-12-31", 1500, level)
    model = reductions_cli.train(past, label="y", task="mean")
    assert model.predict(dated("2017-02-01", "2017-02-28", 100, level)).mean() < 7


def test_a_day_outside_the_span_moves_by_years_or_to_the_nearer_end():
    days = np.array([150, 310, 460, 500, 880, -200, 90, -50, 20_000])
    assert same_season(days, [100, 300]).tolist() == [
        150,
        300,
        100,
        135,
        150,
        165,
        100,
        300,
        20_000,
    ]


@pytest.mark.parametrize("seasonal", [False, True])
def test_one_date_has_the_features_of_a_batch(seasonal):
    times = np.arange(-500, 1200, 37.0) * DAY
    parts = list(date_features(b"", times, seasonal, [100, 300]))
    for row, time in enumerate(times):
        of_batch = {
            part.names[column]: value
            for part in parts
            for at, column, value in zip(part.rows, part.columns, part.values, strict=True)
            if at == row and value
        }
        assert features_of_date(b"", time, seasonal, [100, 300]) == pytest.approx(of_batch)


COLUMNS = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "uniform": lambda rng, rows: rng.random(rows),
    "skewed": lambda rng, rows: rng.gamma(2, size=rows).round(1),
    "count": lambda rng, rows: rng.poisson(4, rows) * 1.0,
}


def numbers(seed, rows):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({name: draw(rng, rows) for name, draw in COLUMNS.items()})
    return table.assign(y=table.normal > 0)


def warnings_of(predict, data, caplog):
    caplog.clear()
    predict(data)
    return " ".join(each.message for each in caplog.records if each.levelname == "WARNING")


def test_a_shift_of_one_standard_deviation_is_drift_and_chance_is_not(caplog):
    model = reductions_cli.train(numbers(0, 2000), label="y", learner="default:linear")
    later = numbers(1, 300)
    for name in COLUMNS:
        for sign in (1, -1):
            shifted = later.assign(**{name: later[name] + sign * later[name].std()})
            assert f'"{name}"' in warnings_of(model.predict, shifted, caplog)
    for seed in range(2, 62):
        assert not warnings_of(model.predict, numbers(seed, [8, 30, 300][seed % 3]), caplog)
    three_shops = later.assign(normal=np.resize([0.13, 0.21, 2.3], len(later)))
    assert not warnings_of(model.predict, three_shops, caplog)


@pytest.mark.parametrize("values", [(0, 1), (2.5, 7), ("no", "yes"), (False, True)])
def test_a_new_proportion_of_two_values_is_drift(values, caplog):
    def rows(seed, height, share):
        draws = np.random.default_rng(seed + 100).random(height)
        return numbers(seed, height).assign(member=np.where(draws < share, values[1], values[0]))

    model = reductions_cli.train(rows(0, 2000, 0.1), label="y", learner="default:linear")
    assert '"member" has shifted' in warnings_of(model.predict, rows(1, 300, 0.4), caplog)
    for seed in range(2, 20):
        assert not warnings_of(model.predict, rows(seed, [8, 30, 300][seed % 3], 0.1), caplog)
    assert not warnings_of(model.predict, rows(1, 300, 1), caplog)
    two_shops = pd.concat([rows(1, 300, 0), rows(2, 300, 1)])
    assert not warnings_of(model.predict, two_shops, caplog)


def test_texts_of_new_words_are_drift(caplog):
    rng = np.random.default_rng(0)

    def rows(height, stem):
        ranks = rng.zipf(1.5, (height, 8))
        notes = [" ".join(f"{stem}{rank}" for rank in each) for each in ranks]
        return pd.DataFrame({"note": notes, "y": (ranks == 2).any(axis=1)})

    model = reductions_cli.train(rows(500, "word"), label="y", learner="default:linear")
    for height in (6, 30, 1000):
        assert not warnings_of(model.predict, rows(height, "word"), caplog)
    mixed = pd.concat([rows(200, "word"), rows(50, "wort")])
    assert '"note" has texts' in warnings_of(model.predict, mixed, caplog)


@pytest.mark.slow
@pytest.mark.parametrize("length", [3, 150])
def test_vectors_that_move_or_change_their_scale_are_drift(length, caplog):
    rng = np.random.default_rng(0)

    def rows(height, change=lambda vector: vector):
        vectors = rng.normal(size=(height, length))
        return [{"v": list(change(each)), "y": bool(each[0] > 0)} for each in vectors]

    model = reductions_cli.train([*rows(400), {"v": None, "y": True}], label="y")
    last_place = 20 * (np.arange(length) == length - 1)
    for change in (lambda v: v + 1, lambda v: v * 4, lambda v: v / 20, lambda v: v + last_place):
        assert 'column "v"' in warnings_of(model.predict, rows(200, change), caplog)
    far = rows(2, lambda v: v + 50)
    assert 'column "v"' in warnings_of(model.predict, far, caplog)
    assert 'column "v"' in warnings_of(model.predict_one, far[0], caplog)
    for height in (1, 6, 30, 300) * 3:
        assert not warnings_of(model.predict, rows(height), caplog)


@pytest.fixture(scope="module")
def parcels():
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=600).strftime("%d/%m/%Y")
    rows = pd.DataFrame({"kg": rng.uniform(1, 9, 600), "price": rng.uniform(0, 3000, 600)}).round(2)
    rows = rows.assign(boxes=rng.integers(1, 90, 600), sent=days, due=days[::-1])
    rows["y"] = 10 * rows.kg + rows.price / 30 + rows.boxes + np.arange(600) / 5
    return reductions_cli.train(rows, label="y", task="mean", learner="default:linear")


USUAL = {"kg": "2.5", "price": "12.5", "boxes": "3", "sent": "2024-05-06", "due": "2024-05-06"}


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        ({"kg": "1,234"}, {"kg": 1.234}),
        ({"kg": "1.234", "price": "12,5"}, {"kg": 1.234}),
        ({"kg": "2,5", "price": "1,234"}, {"price": 1.234}),
        ({"price": "1,234"}, {"price": 1234}),
        ({"boxes": "1,234"}, {"boxes": 1234}),
        ({"sent": "03/04/2024"}, {"sent": "2024-04-03"}),
        ({"sent": "12/25/2024"}, {"sent": "2024-12-25"}),
        ({"sent": "03/04/24", "due": "12/25/24"}, {"sent": "2024-03-04", "due": "2024-12-25"}),
    ],
)
def test_a_row_has_one_prediction_by_every_route(parcels, cells, meant):
    parcels.save("m")
    row = USUAL | cells
    Path("row.csv").write_text(text := pd.DataFrame([row]).to_csv(index=False))
    Path("row.jsonl").write_text(line := json.dumps(row) + "\n")
    found = [float(sh(f"predict m {name}").out) for name in ("row.csv", "row.jsonl")]
    found += [float(sh("predict m --line-buffered", stdin=each).out) for each in (text, line)]
    found += [parcels.predict_one(row), *parcels.predict([row, row])]
    found += [*parcels.predict(pd.DataFrame([row]))]
    assert found == pytest.approx([parcels.predict_one(USUAL | meant)] * len(found), rel=1e-5)


def test_other_rows_do_not_change_a_cell_that_trainings_range_settles(parcels):
    parcels.save("m")
    rows = [USUAL, USUAL | {"kg": "1,234"}, USUAL | {"boxes": "1,234"}]
    text = pd.DataFrame(rows).to_csv(index=False)
    alone = list(map(parcels.predict_one, rows))
    said = sh("predict m", stdin=text)
    assert list(map(float, said.out.split())) == pytest.approx(alone, rel=1e-5)
    assert '"1,234" in column "kg" is read as 1.234' in said.err
    assert parcels.predict(pd.read_csv(io.StringIO(text))) == pytest.approx(alone)


def test_a_date_that_other_rows_turn_round_is_named(parcels, caplog):
    rows = [USUAL | {"sent": "03/04/2024"}, USUAL | {"sent": "12/25/2024"}]
    assert 'date_order="mdy"' in warnings_of(parcels.predict, rows, caplog)
    rows[1]["sent"] = "25/12/2024"
    assert not warnings_of(parcels.predict, rows, caplog)


def test_a_summary_holds_no_rare_value():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=300).round(6), "debt": 0.0, "town": "Leeds"})
    rows.loc[:3, ["debt", "town"]] = 7654.0, "Ely"
    rows.assign(y=rows.x > 0).to_csv("t.csv", index=False)
    sh("reductions convert t.csv --label y --featurize --save-schema s.yaml")
    schema = load_schema("s.yaml")
    assert list(schema.profile.shares["town"]) == ["leeds"] and "debt" not in schema.profile.centres
    assert not {*schema.profile.quantiles["x"], *schema.profile.centres["x"]} & set(rows.x)
