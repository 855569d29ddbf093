"""One row at a time, JSON, reasons, and one model against another."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from fitting import write
from shell import SAMPLES, sh, sh_json
from sklearn.linear_model import LogisticRegression

from reductions_cli import ReductionsError, train


def table(name, rows, seed=0):
    """`y` follows `a` where `kind` is on. The other columns say nothing."""
    rng, lines = np.random.default_rng(seed), []
    for at in range(rows):
        a, b, on = rng.normal(), rng.normal(), rng.random() < 0.5
        y, many = 3 * a + 4 * on > 2, "xyz"[int(a > -0.5) + int(a > 0.5)]
        lines.append(
            f"{a:.3f},{b:.3f},{'on' if on else 'off'},{'yes' if y else 'no'},{many},"
            f'{3 * a + 4 * on:.2f},"{many},{int(on)}",{abs(a):.2f},'
            f"{abs(a - 1):.2f},0.5,{at // 4},{int(y)}"
        )
    write(name, ["a,b,kind,y,many,size,tags,u,v,p,q,grade", *lines])
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def only(*used):
    others = {"y", "many", "size", "tags", "u", "v", "p", "q", "grade"}.difference(used)
    return ",".join(sorted(others))


@pytest.mark.parametrize(
    "how",
    [
        {"label": "y"},
        {"label": "y", "task": "probability", "learner": "liblinear"},
        {"label": "y", "amount": "u", "action_cost": "0.3"},
        {"label": "many", "learner": LogisticRegression()},
        {"label": "many", "stack": "filter-tree"},
        {"label": "many", "stack": "ecoc", "one_classifier": True},
        {"label": "many", "coverage": 0.95},
        {"label": "many", "max_error": 0.1},
        {"label": "size", "task": "mean"},
        {"label": "size", "quantile": "0.1,0.9"},
        {"label": "size", "task": "mean", "coverage": 0.8},
        {"label": "tags", "task": "multilabel"},
        {"cost": ["u", "v"]},
        {"label": "y", "cost": "u", "propensity": "p"},
        {"label": "grade", "task": "ranking", "group": "q"},
    ],
    ids=str,
)
def test_one_row_gets_the_answer_that_it_gets_in_a_file(how):
    table("t.csv", 400)
    rows, used = (
        table("new.csv", 12, 1),
        [*how.get("cost", []), *filter(lambda v: isinstance(v, str), how.values())],
    )
    model = train("t.csv", ignore=only(*used), jobs=1, **how)
    expected = model.predict("new.csv").tolist()
    typed = [row | {"a": float(row["a"]), "b": float(row["b"])} for row in rows]
    for answers in (
        model.predict(typed).tolist(),
        *([model.predict_one(r) for r in each] for each in (rows, typed)),
    ):
        assert [type(each) for each in answers] == [type(each) for each in expected]
        assert (
            json.loads(json.dumps(answers), parse_float=lambda x: pytest.approx(float(x), rel=1e-9))
            == expected
        )
    assert all(set(each) <= {"a", "b", "kind", "u"} for each in model.reasons(typed[:2], 2))


def test_a_model_of_lines_takes_one_line():
    model = train(SAMPLES / "vehicle.train.vw.gz", learner="default:linear")
    line = sh(f"zcat {SAMPLES}/vehicle.test.vw.gz | sed -n 1p").out
    assert model.predict_one(line) == model.predict(SAMPLES / "vehicle.test.vw.gz")[0]
    assert sum(model.predict_one(line, scores=True).values()) == pytest.approx(1)
    with pytest.raises(ReductionsError, match="not trained on a table"):
        model.predict_one({"a": 1})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"a": "ten", "b": 0, "kind": "on"}, '"a" holds "ten"'),
        ({"a": 1}, '"b"'),
        ([1, 2], "Give a dict"),
    ],
)
def test_a_bad_row_is_one_clear_error(row, message):
    table("t.csv", 100)
    with pytest.raises(ReductionsError, match=message):
        train("t.csv", label="y", ignore=only("y")).predict_one(row)


def test_json_has_the_prediction_and_all_else_that_was_asked_for():
    table("t.csv", 400)
    sh(f"reductions train t.csv --label many --tag q --ignore {only('many', 'q')} -o m")
    row = '{"a": 2, "b": 0, "kind": "on", "q": "r 1"}\n'
    done = sh(
        "predict m --json --scores --reasons 1 --line-buffered --skip-bad-lines",
        stdin=row + '{"a": "x"}\n' + row,
    )
    first, skipped, last = done.out.splitlines()
    assert (first, skipped) == (last, "")
    found = json.loads(first)
    assert list(found.pop("scores")) == ["x", "y", "z"]
    assert found == {"prediction": "z", "tag": "r 1", "reason_1": "a"}
    (best,) = sh("predict m t.csv --json --top 1 --by x").out.splitlines()
    assert json.loads(best)["many"] == json.loads(best)["prediction"] == "x"


@pytest.mark.parametrize("learner", ["default", "liblinear", "liblinear --task probability"])
def test_reasons_name_the_column_that_decided_each_row(learner):
    table("t.csv", 600)
    write("new.csv", ["a,b,kind", "2,1,off", "0,1,on", "-2,1,on", "0.2,1,off"])
    sh(f"reductions train t.csv --label y --ignore {only('y')} --learner {learner} -o m")
    rows = list(csv.DictReader(io.StringIO(sh("predict m new.csv --join --reasons 2").out)))
    assert [row["reason_1"] for row in rows] == ["a", "kind", "a", "kind"]
    assert "reason_2" in rows[0]


@pytest.mark.slow
def test_a_retrained_model_is_held_against_the_one_in_use():
    table("t.csv", 400)
    table("new.csv", 400, 1)
    for name, flags in {"new": "", "old": "--ignore a", "other": "--task probability"}.items():
        sh(f"reductions train t.csv --label y --ignore {only('y')} {flags} -o {name}")
    found = sh_json("cat new.csv | reductions eval new --against old --json")
    assert found["against"]["loss"] == sh_json("reductions eval old new.csv --json")["loss"]
    assert found["against"]["gain"]["value"] == pytest.approx(
        found["against"]["loss"] - found["loss"]
    )
    assert "this model is better" in sh("reductions eval new new.csv --against old").out
    assert "the other model is better" in sh("reductions eval old new.csv --against new").out
    assert "within the noise" in sh("reductions eval old new.csv --against old").out
    assert "different losses" in sh("reductions eval old new.csv --against other", status=2).err


def test_the_help_of_train_starts_with_the_common_options():
    sections = sh("reductions train --help").out.split("\n\n")
    first = next(
        each
        for each in sections
        if "  --" in each and each.split("\n")[0].endswith(":") and "Example" not in each
    )
    assert first.startswith("Common options:") and "--label" in first and "--scheduler" not in first
