"""Sets, ranges and abstention keep their promises, whatever the model."""

import json
from pathlib import Path

import numpy as np
import pytest
from fitting import write
from shell import FORMATS, sh, sh_json
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from toy import AWK

from reductions_cli import ReductionsError, load, train
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.datasets.in_memory import MatrixDataset
from reductions_cli.decisions.conformal_thresholds import conformal_threshold, selective_threshold
from reductions_cli.formats.label_arrays import LabelArrays

SPLITS = [40, pytest.param(400, marks=pytest.mark.slow)]


def made_up(rng, rows, amounts=False):
    x = rng.normal(size=(rows, 2))
    y = x[:, 0] + np.exp(x[:, 1] / 2) * rng.normal(size=rows)
    y = y if amounts else np.digitize(y, [-0.6, 0.6])
    labels = LabelArrays(
        "amount" if amounts else "class", "012", y, np.ones(rows), np.ones(rows, bool)
    )
    return MatrixDataset(x, labels), y


@pytest.mark.slow
@pytest.mark.parametrize("splits", SPLITS)
@pytest.mark.parametrize(
    "learner", [LogisticRegression(), DummyClassifier()], ids=["useful", "useless"]
)
@pytest.mark.parametrize("task", ["multiclass", "quantile"])
def test_the_mean_coverage_is_that_of_the_exact_rank(task, learner, splits):
    rng, amounts, size, covered = np.random.default_rng(0), task == "quantile", 29, []
    model = train(made_up(rng, 300, amounts)[0], task=task, learner=learner, jobs=1)
    for _ in range(splits):
        promised = model.calibrate(made_up(rng, size, amounts)[0], coverage=0.8)
        new, truth = made_up(rng, 200, amounts)
        pairs = zip(truth, promised.predict(new), strict=True)
        covered.append(np.mean([a[0] <= y <= a[1] if amounts else y in a for y, a in pairs]))
    noise = 3 * np.std(covered) / np.sqrt(splits)
    assert 0.8 - noise < np.mean(covered) < 0.8 + 1 / (size + 1) + noise


def test_the_rank_is_exact():
    scores = np.arange(1.0, 20)
    assert [conformal_threshold(scores, p, INDEPENDENT) for p in (0.9, 0.91, 0.95, 0.951)] == [
        18,
        19,
        19,
        np.inf,
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("risk", "least_answered"),
    [
        (lambda doubt: 0.3 * doubt, 0.4),
        (lambda doubt: 0.08 + 0.06 * doubt, 0),
        (lambda doubt: 0.101 + 0 * doubt, 0),
        (lambda doubt: 0.5 - 0.5 * doubt, 0),
    ],
    ids=["useful", "near the limit", "useless", "backwards"],
)
@pytest.mark.parametrize("copies", [1, 8])
def test_max_error_fails_no_more_often_than_its_confidence_allows(risk, least_answered, copies):
    rng, thresholds = np.random.default_rng(0), []
    for _ in range(150):
        groups = np.repeat(np.arange(500), copies)
        doubt = rng.random(500)
        wrong = rng.random(500) < risk(doubt)
        design = SamplingDesign(groups=1 + groups)
        thresholds.append(
            min(1, selective_threshold(doubt[groups], wrong[groups], 0.1, 0.9, design) or 0)
        )
    assert np.mean([each > 0 and risk(each / 2) > 0.1 for each in thresholds]) <= 0.1 + 0.04
    assert np.mean(thresholds) >= least_answered * 0.8


def tickets(name, rows, seed=0, shift=0):
    rng = np.random.default_rng(seed)
    x, spread = rng.normal(size=rows), rng.choice([1, 5], rows)
    queues = np.array(["a", "b, c", "d"])[
        np.digitize(x + shift + 0.4 * rng.normal(size=rows), [0, 1.3])
    ]
    amounts = 10 * x + shift + spread * rng.normal(size=rows)
    rows = zip(x, spread, queues, amounts, strict=True)
    write(name, ["x,spread,queue,price", *(f'{a:.4f},{s},"{q}",{p:.3f}' for a, s, q, p in rows)])


QUEUE, PRICE = "t.csv --label queue --ignore price", "t.csv --label price --ignore queue"


@pytest.fixture(autouse=True)
def tables():
    tickets("t.csv", 2000)
    tickets("new.csv", 2000, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "how",
    ["", f"--learner {AWK}", "--learner liblinear --stack ecoc", "--tune --learner liblinear"],
)
def test_sets_are_never_empty_and_cover_as_promised(how):
    said = sh(f"reductions train {QUEUE} --coverage 0.95 {how} -o m").err
    assert "400 in the calibration set, the prediction set contains the true class" in said
    assert "true class at least 95%" in said
    assert ("scores are votes" in said) == ("ecoc" in how)
    own = how * (str(AWK) in how)
    sets = [line.split(",") for line in sh(f"predict m new.csv {own}").out.splitlines()]
    assert {name for each in sets for name in each} == {"a", "b%2C c", "d"}
    kept = sh_json(f"reductions eval m new.csv --json {own}")["promise"]
    assert 0.92 < kept["coverage"] < 0.98
    assert kept["mean_size"] == pytest.approx(np.mean(list(map(len, sets))))
    assert sh_json("reductions inspect m --json")["promise"] in said
    assert "\nguarantee " in sh("reductions inspect m").out


def test_each_class_is_covered_under_per_class():
    """The guarantee is an average over calibration sets, so one draw may fall short."""
    how = {"label": "queue", "ignore": "price", "learner": "default:linear", "balanced": True}
    kept = []
    for seed in range(2, 10):
        tickets("t.csv", 2000, seed)
        tickets("new.csv", 2000, 100 + seed)
        model = train("t.csv", coverage=0.9, per_class=True, jobs=1, **how)
        kept.append([*model.evaluate("new.csv")["promise"]["class_coverage"].values()])
    assert np.mean(kept, axis=0).min() > 0.875


@pytest.mark.slow
def test_ranges_adapt_to_the_row():
    model = train("t.csv", label="price", ignore="queue", task="mean", coverage=0.9)
    low, high = model.predict([{"x": 0, "spread": 1}, {"x": 0, "spread": 5}]).T
    assert 1.5 * (high - low)[0] < (high - low)[1]
    assert 0.86 < model.evaluate("new.csv")["promise"]["coverage"] < 0.94
    model.save("m")
    assert sh("predict m new.csv --join").out.startswith(
        "x,spread,queue,price,prediction_low,prediction_high\n"
    )


def test_whole_amounts_on_the_end_of_a_range_are_inside_it():
    write("whole.vw", (f"{at % 3} |f x{at % 3}" for at in range(300)))
    sh("reductions train whole.vw --task quantile --coverage 0.9 -o m")
    assert sh_json("reductions eval m whole.vw --json")["promise"]["coverage"] == 1


@pytest.mark.slow
def test_unsure_rows_are_passed_on_and_a_broken_promise_is_named():
    sh(f"reductions train {QUEUE} --max-error 0.08 -o m")
    done = sh("reductions eval m new.csv --json --plot p.svg")
    kept = json.loads(done.out)["promise"]
    assert kept["error_when_answered"] < 0.08 and "broken" not in done.err
    assert sh("predict m new.csv").out.count("?") == round(2000 * (1 - kept["answered"])) > 0
    assert None in load("m").predict("new.csv").tolist()
    assert "most confident first" in Path("p.svg").read_text()
    tickets("later.csv", 2000, 2, shift=1)
    assert "guarantee of --max-error 0.08 is broken" in sh("reductions eval m later.csv").err


@pytest.mark.slow
def test_a_promise_is_renewed_without_training():
    sh(f"reductions train {PRICE} --task quantile --coverage 0.9 -o m")
    tickets("later.csv", 2000, 2, shift=8)
    tickets("recent.csv", 500, 3, shift=8)
    assert "is broken" in sh("reductions eval m later.csv").err
    assert (
        "is broken"
        not in sh("reductions calibrate m recent.csv -o m && reductions eval m later.csv").err
    )


def test_a_released_model_can_be_given_a_promise():
    v1 = FORMATS / "examples" / "v1"
    assert (
        "no conformal guarantee to renew"
        in sh(f"reductions calibrate {v1}.pecoc.model {v1}.test.vw -o m", status=2).err
    )
    sh(f"reductions calibrate {v1}.pecoc.model {v1}.train.vw --coverage 0.9 -o m")
    assert sh_json(f"reductions eval m {v1}.train.vw --json")["promise"]["coverage"] >= 0.9


@pytest.mark.slow
def test_rows_are_set_aside_by_time_by_group_or_from_a_file():
    write(
        "days.csv",
        [
            "day,g,x,y",
            *(f"{at},{at % 20},{at % 7},{(at >= 400) + at % 7 / 10}" for at in range(500)),
        ],
    )
    train_days = "reductions train days.csv --label y --task quantile --coverage 0.9 -o m"
    assert "100 latest in the calibration set" in (said := sh(f"{train_days} --time day").err)
    assert "the future may differ" in said
    assert (
        np.diff(load("m").predict("days.csv")).min() > 1.5
    )  # training never saw the later amounts
    assert (
        "like the 2,000 in the calibration set"
        in sh(f"reductions train {QUEUE} --coverage 0.9 --valid new.csv -o m").err
    )
    assert "like the 250 in" in sh(f"{train_days} --group g").err  # 10 of the 20 groups


def test_the_copies_of_a_row_are_set_aside_together():
    rng = np.random.default_rng(0)
    rows = [
        f"{rng.integers(3)} |f " + " ".join(f"{n}:{x:.4f}" for n, x in enumerate(rng.random(6)))
        for _ in range(800)
    ]
    write("twice.vw", rows[:300] * 4)
    write("fresh.vw", rows[300:])
    sh("reductions train twice.vw --coverage 0.9 --learner sklearn:ExtraTreesClassifier -j 1 -o m")
    assert sh_json("reductions eval m fresh.vw --json")["promise"]["coverage"] > 0.8


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (f"{QUEUE} --coverage 0.9995", 1, "needs at least 3,998 labelled rows"),
        (f"{QUEUE} --coverage 0.995 --per-class", 1, "398 labelled rows of each class"),
        (f"{QUEUE},x --max-error 0.05", 1, "The lowest error rate that can be guaranteed is 0."),
        (f"{QUEUE} --coverage 90", 2, "between 0 and 1"),
        (f"{QUEUE} --coverage 0.9 --max-error 0.1", 2, "one conformal guarantee"),
        (f"{QUEUE} --coverage 0.9 --weight spread", 2, "unequal weights"),
        (f"{PRICE} --task mean --max-error 0.1", 2, "is for classes"),
        ("t.csv --cost spread,price --coverage 0.9", 2, "a cost problem"),
        ("t.csv --label queue --task multilabel --coverage 0.9", 2, "a multilabel problem"),
    ],
)
def test_what_cannot_be_promised_is_refused(words, status, message):
    assert message in sh(f"reductions train {words} -o m", status=status).err
    assert not Path("m").exists()


def test_the_least_error_that_a_refusal_names_can_be_promised():
    model = train("t.csv", label="queue", ignore="price,x")
    with pytest.raises(ReductionsError) as refusal:
        model.calibrate("new.csv", max_error=0.05)
    least = float(str(refusal.value).partition("guaranteed is ")[2].split(". ")[0])
    assert f"{100 * least:g}%" in model.calibrate("new.csv", max_error=least).promise


@pytest.mark.slow
def test_top_labels_lists_a_multiclass_models_likeliest():
    model = train("t.csv", label="queue", ignore="price")
    best, scores = model.predict("new.csv", top_labels=2), model.predict("new.csv", scores=True)
    assert best.tolist() == np.array(model.classes)[np.argsort(-scores, axis=1)[:, :2]].tolist()
    assert list(model.predict_one({"x": -2, "spread": 1}, top_labels=1, scores=True)) == ["a"]


@pytest.mark.parametrize(
    "flags", ["--coverage 0.9", "--coverage 0.9 --per-class", "--max-error 0.1"]
)
@pytest.mark.parametrize("learner", ["default:linear", "liblinear"])
def test_each_promise_is_kept_on_two_classes(flags, learner):
    rng = np.random.default_rng(0)
    for name in ("train", "test"):
        x = rng.normal(size=1500)
        y = np.where(x + 0.7 * rng.normal(size=1500) > 0.3, "yes", "no")
        Path(f"{name}.csv").write_text("x,y\n" + "".join(map("{:.4f},{}\n".format, x, y)))
    sh(f"reductions train train.csv --label y --learner {learner} {flags} -o m")
    kept, answers = (
        sh_json("reductions eval m test.csv --json")["promise"],
        sh("predict m test.csv"),
    )
    if "coverage" in flags:
        assert 0.85 < kept["coverage"] < 0.96
        assert {*answers.out.split()} == {"no", "yes", "no,yes", "yes,no"}
    else:
        assert kept["error_when_answered"] < 0.12 and {*answers.out.split()} == {"no", "yes", "?"}
