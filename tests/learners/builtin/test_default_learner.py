"""The default learner's parts, and their mixtures."""

import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import reductions_cli
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import DataError, LearnerError, UsageError
from reductions_cli.learners.base import Call, FeatureTable, Subproblem
from reductions_cli.learners.builtin.arguments import OF_TREES, read_setting
from reductions_cli.learners.builtin.pilots import SharedChoices
from reductions_cli.learners.catalog import find_learner

CALL = Call("a test", threading.Event())


def table(values):
    rows, columns = np.nonzero(values)
    names = [b"f|%d" % column for column in range(values.shape[1])]
    return FeatureTable.of(
        names, Matrix.from_entries(len(values), rows, columns, values[rows, columns])
    )


def fitted(words, values, yes, weights=None):
    """Its files, and a function that answers other rows."""
    name, *args = words.split()
    learner = find_learner(name, tuple(args))
    weights = np.ones(len(yes)) if weights is None else weights / weights.mean()
    examples = Subproblem(np.arange(len(yes)), yes, weights, 0)
    files = learner.fit(learner.prepare(table(values), Path()), examples, CALL)
    return files, lambda rows, files=files: learner.predict(
        learner.prepare(table(rows), Path()), learner.load(files), CALL
    )


@pytest.mark.parametrize("width", [5, 300], ids=["dense", "sparse"])
def test_the_linear_part_agrees_with_scikit_learn(width):
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, width)) * (rng.uniform(size=(400, width)) < 10 / width)
    yes, weights = values.sum(axis=1) + rng.logistic(size=400) > 1, rng.uniform(0.5, 1.5, 400)
    peer = LogisticRegression(C=0.5, tol=1e-8).fit(values, yes, weights / weights.mean())
    _, answer = fitted("default:linear penalty=2", values, yes, weights)
    assert answer(values) == pytest.approx(peer.predict_proba(values)[:, 1], abs=2e-3)


def test_the_linear_part_reads_a_long_text_as_it_does_a_short_one():
    rng = np.random.default_rng(0)
    words = 1.0 * (rng.uniform(size=(300, 250)) < 0.04)
    yes = words @ rng.normal(size=250) > 0
    _, answer = fitted("default:linear", words * rng.lognormal(1, 2, (300, 1)), yes)
    assert answer(100 * words) == pytest.approx(answer(words), rel=1e-5)


@pytest.mark.parametrize("words", ["default:kernel", "default kernel=1"])
def test_the_kernel_gives_the_probabilities_of_a_ring(words):
    rng = np.random.default_rng(0)
    values, later = rng.normal(size=(2, 1500, 2))

    def chance(points):
        return 1 / (1 + np.exp(8 * (np.hypot(*points.T) - 1)))

    _, answer = fitted(words, values, rng.uniform(size=1500) < chance(values))
    assert np.mean((answer(later) - chance(later)) ** 2) < 0.003
    assert answer(later[:1]) == pytest.approx(answer(later)[:1], rel=1e-9)


@pytest.mark.parametrize(
    "words",
    ["default", "default:linear", "default:kernel c=1e-20 gamma=1e-20", "default kernel=1 c=1e9"],
)
@pytest.mark.parametrize("rows", [2, 40])
def test_every_part_survives_one_yes_repeated_rows_and_wild_weights(words, rows):
    values, weights = np.ones((rows, 2)), np.logspace(-20, 20, rows)
    values[::2, 0] = 1e30
    for each in (None, weights):
        answers = fitted(words, values, np.arange(rows) == 1, each)[1](values)
        assert ((answers >= 0) & (answers <= 1)).all()


def test_held_out_rows_pick_the_linear_model_for_many_weak_words_and_trees_for_an_interaction():
    rng = np.random.default_rng(0)
    words = 1.0 * (rng.uniform(size=(500, 400)) < 0.015)
    files, _ = fitted("default", words, words @ rng.normal(size=400) > 0)
    assert json.loads(files["shares"])["linear"] >= 0.75
    points = rng.normal(size=(500, 2))
    files, _ = fitted("default kernel=0", points, points.prod(axis=1) > 0)
    assert json.loads(files["shares"]) == {"trees": 1}


def test_a_kernel_joins_for_a_smooth_boundary_and_not_for_a_sharp_one_or_for_noise():
    rng = np.random.default_rng(0)
    points, later = rng.normal(size=(2, 600, 6))

    def in_ball(rows):
        return np.linalg.norm(rows - 0.3, axis=1) < 2.4

    def kernel_share(files):
        return json.loads(files["shares"]).get("kernel", 0)

    (files, mixed), (_, plain) = (
        fitted(words, points, in_ball(points)) for words in ("default", "default kernel=0")
    )
    errors = [np.mean((answer(later) > 0.5) != in_ball(later)) for answer in (mixed, plain)]
    assert kernel_share(files) >= 0.75
    assert errors[0] < 0.6 * errors[1]
    assert not kernel_share(fitted("default", points, np.sin(5 * points[:, 0]) > 0)[0])
    assert not kernel_share(fitted("default", np.eye(60), np.arange(60) % 2 == 0)[0])


def test_pilots_settle_one_kernel_if_it_gains_them_enough():
    def found(gamma, loss):
        return {"kernel": {"setting": [gamma, 10], "losses": [100, loss]}}

    assert SharedChoices.from_pilots([found(1, 68), found(4, 100), {}]).kernel == (2, 10)
    assert SharedChoices.from_pilots([found(1, 72), found(4, 100), {}]).without_kernel
    assert SharedChoices.from_pilots([found(1, 99), found(4, 100)]).without_kernel
    assert SharedChoices.from_pilots([found(1, 50), {}, {}]).without_kernel


def test_an_average_gives_the_mean_log_odds_of_its_members():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(100, 3))
    yes = values[:, 0] + rng.normal(size=100) > 0

    def logits(words):
        probabilities = fitted(f"default {words}", values, yes)[1](values)
        return np.log(probabilities / (1 - probabilities))

    members = ["default", "linear=1 penalty=100", "kernel=1 gamma=3"]
    expected = np.mean(list(map(logits, members)), axis=0)
    assert logits(" + ".join(members)) == pytest.approx(expected, abs=1e-4)
    assert logits("trees=1 + trees=1") != pytest.approx(logits("trees=1"), abs=0.01)


@pytest.mark.parametrize("words", ["+", "trees=1 +", "trees=1 + + linear=1", "max_bin=9 + default"])
def test_a_malformed_average_is_refused(words):
    with pytest.raises(UsageError, match="average"):
        find_learner("default", tuple(words.split()))


def test_trees_get_a_vectors_linear_score_and_few_of_its_places():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1500, 251)) / 2
    values[:, 0] = rng.uniform(size=1500) < 0.5
    yes = (values[:, 1:].sum(axis=1) > 0) & (values[:, 0] == 1)
    names = [b"f|flag", *(b"v=vector|%d" % place for place in range(250))]
    learner = find_learner("default:trees")
    prepared = learner.prepare(replace(table(values), names=names), Path())
    files = learner.fit(prepared, Subproblem(np.arange(1200), yes[:1200], np.ones(1200), 0), CALL)
    ((_, trees),) = classifier = learner.load(files)
    assert len(trees.columns) < 40
    assert np.mean((learner.predict(prepared, classifier, CALL) > 0.5)[1200:] != yes[1200:]) < 0.15


def test_a_mixture_averages_its_parts_log_odds():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(100, 3))
    yes = values[:, 0] + rng.normal(size=100) > 0

    def logits(words):
        probabilities = fitted(words, values, yes)[1](values)
        return np.log(probabilities / (1 - probabilities))

    parts = [logits(f"default {part}=1") for part in ("trees", "linear", "kernel")]
    assert logits("default trees=1 linear=2 kernel=5") == pytest.approx(
        np.array([1, 2, 5]) / 8 @ parts
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("default:forest", "default:linear"),
        ("lightgbm:linear", "default:linear"),
        ("lightgbm kernel=1", "cannot take"),
        ("default gamma=2", "Add kernel=1"),
        ("default:linear num_leaves=4", "Add trees=1"),
        ("default num_iterations=5 penalty=3", "Add linear=1"),
        ("default learning_rate=0.0", "above 0"),
        ("default num_leaves=1", "from 2"),
        ("default feature_fraction=1.5", "at most 1"),
        ("default trees=0", "every share"),
        ("default kernel=-1", "0 or more"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(words, message):
    name, *args = words.split()
    with pytest.raises(UsageError, match=message):
        find_learner(name, tuple(args))


def test_the_kernel_refuses_wide_data():
    with pytest.raises(LearnerError, match="default:linear"):
        fitted("default:kernel", np.eye(2, 1001), np.array([True, False]))


@pytest.mark.parametrize("member", ["shares", "linear", "fourier", "kernel"])
def test_a_damaged_part_is_refused(member):
    values = np.random.default_rng(0).normal(size=(20, 2))
    learner = "default:kernel" if member == "kernel" else "default"
    files, answer = fitted(f"{learner} linear=1 kernel=1", values, values[:, 0] > 0)
    whole = files[member]
    for damaged in (b"", whole[:-1], whole[:-4], b"\xff" * len(whole)):
        with pytest.raises(DataError, match="damaged"):
            answer(values, files | {member: damaged})


def test_sampling_the_easy_rows_gives_nearly_the_same_linear_model():
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    words = 1.0 * (rng.uniform(size=(4000, 300)) < 0.03)
    yes = words[:, :3].sum(axis=1) + rng.normal(size=4000) / 4 > 1.3
    assert 10 < yes.sum() < 200
    exact = LogisticRegression(C=2, tol=1e-8).fit(words, yes).predict_proba(words)[:, 1]
    ours = fitted("default:linear penalty=0.5", words, yes)[1](words)
    assert np.mean((ours - exact) ** 2) < 0.05 * exact.var()


def test_pilots_settle_one_penalty_and_drop_slow_trees_that_gain_nothing():
    found = {"sparse": True, "scale": "plain", "losses": [9, 8, 7, 6, 6]}
    shared = SharedChoices.from_pilots([found | {"penalty": penalty} for penalty in (0.1, 2, 300)])
    assert (shared.penalty, shared.without_trees) == (2, True)
    assert not SharedChoices.from_pilots([found | {"sparse": False}]).without_trees
    assert not SharedChoices.from_pilots([found | {"losses": [5, 5, 6, 7, 8]}]).without_trees


def test_trees_on_a_wide_table_find_the_rare_features_that_matter():
    rng = np.random.default_rng(0)
    words = 1.0 * (rng.uniform(size=(3000, 1500)) < 0.02)
    yes = words[:, -4:].any(axis=1)
    assert (
        (fitted("default:trees", words[:2000], yes[:2000])[1](words[2000:]) > 0.5) == yes[2000:]
    ).mean() > 0.99


def test_trees_get_the_best_of_far_more_features_than_rows():
    values = np.random.default_rng(0).normal(size=(200, 2500))
    yes = values[:, -1] > 0
    files, answer = fitted("default:trees num_iterations=20", values[:100], yes[:100])
    assert b"max_feature_idx=999\n" in files["trees"]
    assert ((answer(values[100:]) > 0.5) == yes[100:]).mean() > 0.9


def test_a_telling_category_is_not_drowned_by_the_text_beside_it():
    rng = np.random.default_rng(0)
    shops, effects = rng.integers(300, size=2400), rng.normal(size=300)
    texts = [" ".join(f"w{n}" for n in rng.integers(2000, size=12)) for _ in shops]
    rows = [
        f"shop-{shop},{text},{effects[shop]:.3f}\n" for shop, text in zip(shops, texts, strict=True)
    ]
    for name, part in (("train", rows[:1800]), ("test", rows[1800:])):
        Path(f"{name}.csv").write_text("".join(["shop,note,amount\n", *part]))
    model = reductions_cli.train("train.csv", label="amount", task="mean", learner="default:linear")
    assert model.evaluate("test.csv")["rmse"] < 0.3


def test_a_category_of_a_thousand_values_adds_to_an_interaction():
    rng = np.random.default_rng(0)
    codes, points = rng.integers(1000, size=12_000), rng.normal(size=(12_000, 2))
    logits = (
        2 * rng.normal(size=1000)[codes]
        + 2 * points[:, 0] * (points[:, 1] > 0)
        + 2 * np.cos(3 * points[:, 1])
    )
    values = np.column_stack([points, codes[:, None] == np.arange(1000)])
    yes = logits + rng.logistic(size=12_000) > 0
    answer = fitted("default", values[:10_000], yes[:10_000])[1](values[10_000:])
    assert np.mean((answer - 1 / (1 + np.exp(-logits[10_000:]))) ** 2) < 0.029


@pytest.mark.parametrize(
    ("words", "width", "member"),
    [
        ("default trees=1 linear=2 kernel=1", 6, "fourier"),
        ("default:kernel gamma=1 + gamma=2 linear=1", 6, "kernel.2"),
        ("default trees=1 linear=1", 250, "trees-columns"),
        ("default trees=1 linear=1", 900, "score"),
        ("default:linear", 900, "linear-columns"),
        ("default trees=1 linear=1 + linear=1 penalty=9 + trees=1", 900, "score.3"),
        ("default kernel=1 + kernel=1 c=1 + kernel=1 gamma=2 linear=1", 6, "fourier.3"),
    ],
)
@pytest.mark.parametrize("count", [1, 3])
def test_classifiers_loaded_together_answer_as_each_does_alone(
    words, width, member, count, monkeypatch
):
    rng = np.random.default_rng(0)
    values = 1.0 * (rng.uniform(size=(300, width)) < max(0.03, 3 / width))
    labels = values @ rng.normal(size=(width, count)) > 0
    if words == "default:linear":  # so that rows are normalised, and the weights kept sparse
        values *= rng.lognormal(1, 2, (300, 1))
        monkeypatch.setattr("reductions_cli.learners.builtin.row_predictor._MOST_DENSE_WEIGHTS", 0)
    values[0] = 0
    each = [fitted(words, values, yes) for yes in labels.T]
    assert member in each[0][0]
    learner, rows = pickle.loads(pickle.dumps(find_learner("default"))), table(values[:40])
    together = learner.load_together(rows.names, {-n: files for n, (files, _) in enumerate(each)})
    expected = np.array([answer(values[:40]) for _, answer in each])
    with ThreadPoolExecutor(4) as threads:
        for answers in threads.map(together, [*rows.blocks()] * 8):
            assert answers == pytest.approx(expected, abs=1e-6 if "=" not in words else 1e-12)


def test_lightgbms_own_aliases_are_taken():
    from lightgbm.basic import _ConfigAliases

    for name in OF_TREES:
        value = {"extra_trees": "True", "num_leaves": "4", "max_bin": "4"}.get(name, "1")
        for alias in _ConfigAliases.get(name):
            assert read_setting(f"{alias}={value}", only_trees=True) == (name, value)


@pytest.mark.parametrize("fraction", ["0.001", "1e-9", "0.02", "0.8"])
@pytest.mark.parametrize("rows", [4, 60, 400])
def test_any_bagging_fraction_works(fraction, rows):
    values = np.random.default_rng(0).normal(size=(rows, 2))
    words = f"lightgbm subsample={fraction} max_depth=-1 min_split_gain=0"
    answers = fitted(words, values, values[:, 0] > np.median(values[:, 0]))[1](values)
    assert ((answers > 0) & (answers < 1)).all()
