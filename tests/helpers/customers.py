"""A made-up table of customers, whose chance of leaving is known."""

import csv
import io

import numpy as np

PLANS = ["Month to month", "One year", "Two, years"]
QUICKLY = "--learner default:linear"


def customers(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    usage, plan = random.normal(size=rows).round(3), random.choice(PLANS, rows, p=[0.4, 0.5, 0.1])
    leaves = random.random(rows) < 1 / (1 + np.exp(2 - 1.5 * usage - 1.5 * (plan == PLANS[0])))
    return {
        "id": [f"{row:05}" for row in range(rows)],
        "daily use": usage,
        "plan": plan,
        "noise": random.normal(size=rows).round(2),
        "bill": np.exp(random.normal(4, 0.8, rows)).round(2),
        "churn": np.where(leaves, "yes", "no"),
    }


def write_table(path, columns, without=()):
    columns = {name: cells for name, cells in columns.items() if name not in without}
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def column(text, name, kind=str):
    header, *rows = rows_of(text)
    return np.array([kind(row[header.index(name)]) for row in rows])
