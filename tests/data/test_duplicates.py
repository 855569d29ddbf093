"""Duplicate rows are told from rows that agree by chance."""

import numpy as np
import pytest

from reductions_cli.data.duplicates import find_duplicates, find_repeats
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.sampling_design import SamplingDesign


def units(values, labels):
    rows, columns = np.indices(values.shape).reshape(2, -1)
    matrix = Matrix.from_entries(len(values), rows, columns, values.ravel().astype(float))
    duplicates = find_duplicates(find_repeats(lambda: matrix.blocks(300)), labels)
    return len(SamplingDesign(duplicates=duplicates).unit_totals(labels))


def one_hot(*columns):
    return np.hstack([np.eye(column.max() + 1)[column] for column in columns])


@pytest.mark.parametrize("copies", [2, 10, 40])
@pytest.mark.parametrize("width", [2, 10])
def test_duplicates_are_one_unit_however_many_there_are(copies, width):
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=(400, width)).round(3), rng.integers(2, size=400)
    assert 400 <= units(np.tile(values, (copies, 1)), np.tile(labels, copies)) <= 410


@pytest.mark.parametrize("scale", [1, 0.37])
def test_whole_numbers_that_are_finely_measured_show_duplicates(scale):
    rng = np.random.default_rng(0)
    people = np.column_stack([rng.integers(18, 80, 300), rng.integers(10_000, 90_000, 300)]) * scale
    labels = rng.integers(2, size=300)
    assert 300 <= units(np.tile(people, (3, 1)), np.tile(labels, 3)) <= 320


@pytest.mark.parametrize("values", [100, 3000, 100_000])
def test_a_number_agrees_by_chance_even_where_it_decides_the_label(values):
    numbers = np.random.default_rng(0).integers(values, size=3000)
    assert units(numbers[:, None], (2 * numbers > values).astype(int)) == 3000


def test_a_measured_label_shows_duplicates_that_have_one_feature():
    values, labels = np.random.default_rng(0).normal(size=(2, 300)).round(5)
    assert units(np.tile(values, 5)[:, None], np.tile(labels, 5)) == 300


def test_a_few_categories_agree_by_chance_even_where_they_decide_the_label():
    first, second = np.random.default_rng(0).integers(4, size=(2, 3000))
    assert units(one_hot(first, second), (first > second).astype(int)) == 3000


@pytest.mark.parametrize("rate", [0.03, 0.4])
def test_categories_within_categories_agree_by_chance(rate):
    rng = np.random.default_rng(0)
    shop = rng.integers(200, size=3000)
    values = one_hot(shop, shop // 2, shop // 10, shop // 50)
    assert units(values, (rng.random(3000) < rate).astype(int)) == 3000
