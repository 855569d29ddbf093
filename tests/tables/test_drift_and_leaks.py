"""Warnings of columns that have changed since training, or that give the label away."""

import numpy as np
import pytest
from customers import QUICKLY, customers, write_table
from shell import sh


def with_many_values(rows, seed):
    random = np.random.default_rng(seed + 50)
    return customers(rows, seed) | {
        "town": [f"t{n}" for n in random.integers(0, 1200, rows)],
        "noise": np.where(random.random(rows) < 0.3, "", "1.5"),
    }


def warnings(table, command="predict"):
    write_table("new.csv", table)
    return sh(f"{command} m new.csv").err


@pytest.fixture
def model():
    write_table("train.csv", with_many_values(1500, 0))
    assert "warning" not in sh(f"reductions train train.csv --label churn {QUICKLY} -o m").err


@pytest.mark.parametrize("rows", [3, 30, 3000])
def test_rows_like_the_training_rows_raise_no_alarm(model, rows):
    assert not warnings(with_many_values(rows, 1))


def test_three_odd_rows_raise_no_alarm(model):
    assert not warnings(with_many_values(3, 1) | {"plan": list("abc"), "noise": [""] * 3})


def test_values_that_costing_left_out_raise_no_alarm():
    table = with_many_values(3000, 0) | {"stake": [100] + [1] * 2999}
    write_table("train.csv", table | {"town": [f"t{n % 400}" for n in range(3000)]})
    sh(f"reductions train train.csv --label churn --weight stake --stack costing {QUICKLY} -o m")
    assert not sh("predict m train.csv").err


@pytest.mark.parametrize("command", ["predict", "reductions eval"])
@pytest.mark.parametrize("name", ["plan", "town"])
def test_a_new_name_in_a_tenth_of_the_rows_is_named(model, command, name):
    table = with_many_values(22_000, 1)
    table[name] = ["New Name" if row % 10 == 5 else old for row, old in enumerate(table[name])]
    said = warnings(table, command)
    assert f'column "{name}" has values never seen' in said and '"New Name"' in said


@pytest.mark.parametrize("name", ["plan", "bill", "noise"])
def test_a_column_that_is_suddenly_empty_is_named(model, name):
    table = with_many_values(200, 1)
    table[name] = ["NA"] * 120 + list(table[name][120:])
    assert f'column "{name}" has a missing value in' in warnings(table)


def leaks():
    table, random = customers(), np.random.default_rng(3)
    yes = table["churn"] == "yes"
    nearly, noise = yes ^ (random.random(1500) < 0.01), random.random(1500)
    return [
        ("--label churn", np.where(nearly, "closed", "open"), '"extra",'),
        ("--label churn", (nearly + noise).round(4), '"extra",'),
        ("--label churn", np.where(yes, noise.round(4).astype(str), ""), '"extra" (by where'),
        ("--label bill --task quantile", (table["bill"] * 1.2 + noise).round(2), '"extra",'),
        ("--amount gift --action-cost 1 --ignore churn", yes.astype(int), '"extra",'),
    ]


@pytest.mark.parametrize(("flags", "cells", "said"), leaks())
def test_a_column_that_gives_the_label_away_is_named(flags, cells, said):
    table = customers() | {"extra": cells}
    if "gift" in flags:
        table["gift"] = table["bill"] * (table["churn"] == "yes")
    write_table("train.csv", table)
    stage = "quanting" if "quantile" in flags else "costing"
    assert f"almost determined by column {said}" in sh(f"reduce {stage} train.csv {flags}").err


def test_many_values_are_no_leak_even_in_a_file_sorted_by_its_label():
    table = with_many_values(1500, 0)
    order = np.argsort(table["churn"])
    write_table("train.csv", {name: np.array(cells)[order] for name, cells in table.items()})
    assert "target leakage" not in sh("reduce costing train.csv --label churn --category id").err
