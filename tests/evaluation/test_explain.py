"""AUC and the top of the list, and permutation importance."""

from pathlib import Path

import numpy as np
import pytest
from customers import QUICKLY, customers, write_table
from fonts import one_font_cache  # noqa: F401
from shell import sh, sh_json

import reductions_cli
from reductions_cli.evaluation import importance
from reductions_cli.learners.external.learner import ExternalLearner


def test_auc_and_the_top_agree_with_their_definitions():
    random = np.random.default_rng(0)
    said = random.integers(0, 11, 300) / 10
    yes = random.random(300) < said
    Path("x.vw").write_text("".join(f"{int(each)} |f a\n" for each in yes))
    np.savetxt("said", said)
    command = "reductions eval --predictions said x.vw --task probability"
    found = sh_json(f"{command} --top 40 --json")
    assert found["auc"] == pytest.approx((np.sign(said[yes][:, None] - said[~yes]).mean() + 1) / 2)
    rate_at_score = np.array([yes[said == score].mean() for score in said])  # ties are averaged
    hits = rate_at_score[np.argsort(-said)[:40]]
    assert found["top"]["precision"]["value"] == pytest.approx(hits.mean())
    assert found["top"]["recall"] == pytest.approx(hits.sum() / yes.sum())
    assert found["top"]["lift"] == pytest.approx(hits.mean() / yes.mean())
    assert "precision of top 30" in sh(f"{command} --plot top.svg").out
    assert "Cumulative gains" in Path("top.svg").read_text()
    Path("x.vw").write_text("1 |f a\n" * 300)
    assert sh_json(f"{command} --json")["auc"] is None


def with_text_and_dates(seed):
    table, random = customers(seed=seed), np.random.default_rng(seed + 9)
    moods = np.where((table["churn"] == "yes") ^ (random.random(1500) < 0.15), "cross", "glad")
    table["note=1"] = [f"{mood} on call number {random.integers(900)}" for mood in moods]
    table["plan date"] = np.datetime64("2024-01-01") + random.integers(0, 300, 1500)
    return table


@pytest.fixture
def tables():
    write_table("train.csv", with_text_and_dates(0))
    write_table("test.csv", with_text_and_dates(1))


@pytest.mark.parametrize(
    ("flags", "needed"),
    [
        ("--label churn", {"note=1", "daily use"}),
        ("--label plan --stack 'oaa --soft' --ignore note=1", {"churn"}),
        ("--label 'daily use' --task quantile --ignore note=1", {"churn"}),
        ("--label 'daily use' --task mean --ignore note=1", {"churn"}),
        ("--label plan --task multilabel --ignore note=1", {"churn"}),
        ("--label churn --amount bill --action-cost 20 --ignore note=1", {"bill", "daily use"}),
    ],
)
def test_explain_puts_the_columns_that_matter_first(tables, flags, needed):
    sh(f"reductions train train.csv {flags} {QUICKLY} -o m")
    found = sh_json("reductions explain m test.csv --json")["features"]
    sizes = {each["name"]: each["importance"] for each in found}
    assert set(list(sizes)[: len(needed)]) == needed
    assert list(sizes.values()) == sorted(sizes.values(), reverse=True)
    assert {"noise", "plan date"} < sizes.keys() < with_text_and_dates(0).keys()
    assert abs(sizes["noise"]) < 0.3 * found[0]["importance"]


def test_explain_is_seeded_bounded_and_the_same_in_any_batches(tables, monkeypatch):
    model = reductions_cli.train("train.csv", label="churn", learner="default:linear", output="m")
    found = model.explain("test.csv", rows=300)
    assert found["examples"] == 300
    assert found != model.explain("test.csv", rows=300, seed=1)
    monkeypatch.setattr(importance, "_ENTRIES_IN_A_CALL", 1)
    again = sh_json("reductions explain m test.csv --rows 300 --json")
    for ours, theirs in zip(found["features"], again["features"], strict=True):
        assert ours["importance"] == pytest.approx(theirs["importance"])
    assert "daily use" in sh("reductions explain m test.csv --rows 50 --plot x.svg").out
    assert "daily use" in Path("x.svg").read_text()
    write_table("new.csv", with_text_and_dates(1), without=["churn"])
    assert 'no column "churn"' in sh("reductions explain m new.csv", status=1).err


def test_on_vw_lines_a_bag_is_one_group_and_a_learner_starts_twice(monkeypatch):
    random = np.random.default_rng(0)
    with open("x.vw", "w") as file:
        for a, b in random.normal(size=(600, 2)):
            words = " ".join(f"w{n}" for n in random.integers(0, 400, random.integers(2, 12)))
            file.write(f"{1 if a > 0 else -1} |n a:{a:.3f} b:{b:.3f} |text {words}\n")
    model, calls = reductions_cli.train("x.vw", learner="liblinear"), []
    predict = ExternalLearner.predict
    monkeypatch.setattr(ExternalLearner, "predict", lambda *args: calls.append(1) or predict(*args))
    first, *rest = model.explain("x.vw")["features"]
    assert (first["name"], {each["name"] for each in rest}) == ("n|a", {"n|b", "text|*"})
    assert first["importance"] > 0.2
    assert len(calls) == 2
