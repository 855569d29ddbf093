"""The reductions against the tutorial's examples, and against perfect binary answers."""

import numpy as np
import pytest
from known import answer, build, leaf_problems, loss, outcomes, perfect_answers, regret, scores

from reductions_cli.data.labels import Labels
from reductions_cli.errors import UsageError
from reductions_cli.reductions.codes import make_code
from reductions_cli.reductions.problems import Problem, onto_simplex

TUTORIAL_CODE = {"code": "1100,1010,1001"}


def test_the_tutorials_worked_example():
    stack = build(Problem.MULTICLASS, None, 4, ("ecoc", TUTORIAL_CODE), ("probe", {"grid": 100}))
    yeses = np.concatenate([np.arange(100) < count for count in (91, 55, 46)]).astype(float)
    assert answer(stack, yeses) == 0
    assert onto_simplex(scores(stack, yeses))[0] == pytest.approx([0.46, 0.45, 0.09, 0])
    closeness = stack.stages[0].code.closeness(np.array([[0.91, 0.55, 0.46]]))
    assert (1 - closeness[0]) * 2 == pytest.approx([1.08, 1.10, 1.82, 2.00])


def test_ecoc_is_inconsistent_where_pecoc_is_not():
    truth = outcomes([0, 1, 2], [0.4, 0.3, 0.3])
    errors = {}
    for name, below in (("ecoc", []), ("pecoc", [("probe", {})])):
        stack = build(Problem.MULTICLASS, truth, 4, ("ecoc", TUTORIAL_CODE), *below)
        perfect = perfect_answers(stack, truth)
        chosen = [answer(stack, perfect, key) for key in range(1500)]
        errors[name] = np.mean([loss(Problem.MULTICLASS, truth, each) for each in chosen])
    assert errors == pytest.approx({"ecoc": 0.667, "pecoc": 0.6}, abs=0.005)


def test_probing_weighs_by_distance_from_the_threshold_times_the_examples_own_weight():
    examples = outcomes([True, False], [1, 3])
    stack = build(Problem.PROBABILITY, examples, 2, ("probe", {"grid": 2}))
    low, high = leaf_problems(stack, examples)
    assert low.target.tolist() == high.target.tolist() == [True, False]
    assert (low.weight.tolist(), high.weight.tolist()) == ([0.75, 0.75], [0.25, 2.25])


def test_probing_counts_answers_that_are_not_monotone():
    stack = build(Problem.PROBABILITY, None, 2, ("probe", {"grid": 4}))
    assert answer(stack, np.array([0.0, 1, 0, 1])) == 0.5


@pytest.mark.parametrize("rate", [0, 0.03, 0.5, 0.61, 0.99, 1])
def test_perfect_probing_is_within_half_a_cell(rate):
    truth = outcomes([False, True], [1 - rate, rate])
    stack = build(Problem.PROBABILITY, truth, 2, ("probe", {"grid": 20}))
    assert abs(answer(stack, perfect_answers(stack, truth)) - rate) <= 0.025 + 1e-9


@pytest.mark.parametrize("grid", [9, 10])
def test_probing_on_demand_beats_a_uniform_grid_on_a_rare_event(grid):
    truth = outcomes([False, True], [0.97, 0.03])
    stack = build(Problem.PROBABILITY, truth, 2, ("probe", {"grid": grid, "on_demand": True}))
    stage, trained = stack.stages[0], 0

    def predict(branch, indexes):
        return np.full(len(indexes), perfect_answers(stack, truth)[branch])

    for branches in stage.rounds():
        if trained:
            stage.observe(truth, range(trained), predict, 0)
        trained += len(branches)
    assert trained == grid
    assert stage.widths.sum() == pytest.approx(1)
    assert abs(answer(stack, perfect_answers(stack, truth)) - 0.03) < 0.01  # uniform: 0.03


def test_costing_keeps_in_proportion_to_weight_and_never_repeats_a_row():
    examples = Labels.of(np.arange(40_000) % 2 == 0, np.tile([8.0, 2.0], 20_000))
    stack = build(Problem.WEIGHTED, examples, 2, ("costing", {"rounds": 2}))
    first, second = stack.expand(examples, 0, 1)
    assert first.target.sum() == 20_000
    assert (~first.target).sum() == pytest.approx(5000, abs=200)
    assert set(first.weight) == {1} and len(set(first.row)) == len(first)
    assert len(set(first.row) & set(second.row)) - 20_000 == pytest.approx(1250, abs=120)


def test_costing_follows_the_weight_not_the_count():
    examples = Labels.of(np.arange(5000) % 10 == 0, np.where(np.arange(5000) % 10 == 0, 20.0, 1))
    stack = build(Problem.WEIGHTED, examples, 2, ("costing", {}))
    majorities = [float(sample.target.mean() > 0.5) for sample in stack.expand(examples, 0, 1)]
    assert answer(stack, np.array(majorities))


@pytest.mark.parametrize(("votes", "yes"), [([1, 0], True), ([0, 1], False), ([0.5, 1], True)])
def test_costings_first_round_breaks_a_tie_and_an_empty_round_abstains(votes, yes):
    stack = build(Problem.WEIGHTED, None, 2, ("costing", {"rounds": 2, "max_weight": 1}))
    assert answer(stack, np.array(votes, float)) == yes


def test_costing_takes_c_for_each_subproblem():
    examples = outcomes([True, False], [1, 1])
    stack = build(Problem.PROBABILITY, examples, 2, ("probe", {"grid": 4}), ("costing", {}))
    assert stack.stages[1].caps.tolist() == [0.875, 0.625, 0.625, 0.875]


def test_costing_at_a_quantile_keeps_every_heavier_row_and_says_that_it_is_biased():
    examples = Labels.of(np.arange(1000) % 2 == 0, np.arange(1.0, 1001))
    stack = build(Problem.WEIGHTED, examples, 2, ("costing", {"quantile": 0.9, "rounds": 1}))
    [sample] = stack.expand(examples, 0, 1)
    assert stack.stages[0].caps[0] == pytest.approx(900, rel=0.005)
    assert set(range(905, 1001)) <= set(sample.row)
    assert "biased" in stack.stages[0].summary(1000, len(sample))


@pytest.mark.parametrize("classes", [2, 3, 4, 5, 8, 26, 33])
def test_the_hadamard_code_is_the_parity_of_shared_bits(classes):
    matrix = make_code("hadamard", classes, 0).matrix
    rows = range(1, 1 << (classes - 1).bit_length())
    assert matrix.tolist() == [[(s & y).bit_count() % 2 == 0 for y in range(classes)] for s in rows]


@pytest.mark.parametrize("name", ["hadamard", "random", "one-per-class"])
@pytest.mark.parametrize("classes", [2, 3, 4, 7, 26, 300])
def test_a_code_separates_every_pair_and_knows_by_how_much(name, classes):
    code = make_code(name, classes, seed=classes)
    distances = (code.matrix[:, :, None] != code.matrix[:, None, :]).sum(axis=0)
    assert code.least_distance == distances[np.triu_indices(classes, 1)].min() > 0
    assert code.matrix.any(axis=1).all() and not code.matrix.all(axis=1).any()
    assert code.closeness(code.matrix.T * 1.0).argmax(axis=1).tolist() == list(range(classes))


def test_a_random_code_is_short_and_follows_its_seed():
    assert len(make_code("random", 1000, 0)) == 40
    assert make_code("random", 26, 1).serialise() != make_code("random", 26, 2).serialise()


@pytest.mark.parametrize(("rows", "cause"), [("110,110", "columns 1 and 2"), ("10,01", "3 digits")])
def test_a_users_code_must_tell_the_classes_apart(rows, cause):
    with pytest.raises(UsageError, match=cause):
        make_code(rows, 3, 0)


@pytest.mark.parametrize("code", ["hadamard", "one-per-class", "random"])
@pytest.mark.parametrize("classes", [3, 4, 6])
def test_perfect_pecoc_gives_the_class_probabilities(code, classes):
    probabilities = np.random.default_rng(classes).dirichlet(np.ones(classes))
    truth = outcomes(range(classes), probabilities)
    stages = ("ecoc", {"code": code}), ("probe", {"grid": 200})
    stack = build(Problem.MULTICLASS, truth, classes, *stages)
    perfect = perfect_answers(stack, truth)
    assert onto_simplex(scores(stack, perfect))[0] == pytest.approx(probabilities, abs=0.01)
    assert answer(stack, perfect) == probabilities.argmax()


@pytest.mark.parametrize("name", ["oaa", "pairs"])
@pytest.mark.parametrize("probabilities", [[1], [0.3, 0.7], [0.1, 0.4, 0.2, 0.3], [0.6, 0, 0.4]])
def test_perfect_soft_answers_give_the_class_probabilities(name, probabilities):
    truth = outcomes(range(len(probabilities)), probabilities)
    stack = build(Problem.MULTICLASS, truth, len(probabilities), (name, {"soft": True}))
    assert scores(stack, perfect_answers(stack, truth))[0] == pytest.approx(probabilities, abs=1e-5)


def test_secocs_labels_and_weights_are_the_tutorials():
    example = outcomes([[0.0, 1, 3, 4]], [1])
    settings = {"code": "1100,1010,1001", "grid": 2, "thresholds": "even"}
    leaves = leaf_problems(build(Problem.COST, example, 4, ("secoc", settings)), example)
    assert [leaf.target[0] for leaf in leaves] == [False, False, True, False, True, False]
    assert [leaf.weight[0] for leaf in leaves] == [1, 5, 1, 3, 2, 2]


# The class that is cheapest most often is not the cheapest on average, and one cost is negative.
RISKY = outcomes([[0.0, 2, 5, 6, 4], [30, 3, 0, 6, 9], [1, -1, 7, 0, 2]], [0.7, 0.2, 0.1])


@pytest.mark.parametrize("code", ["hadamard", "one-per-class"])
@pytest.mark.parametrize(
    "settings",
    [
        {"soft": True},
        *({"thresholds": t, "grid": 300} for t in ("even", "range", "quantile", "random")),
    ],
)
def test_perfect_secoc_gives_the_cheapest_class_and_the_expected_costs(code, settings):
    settings = settings | {"code": code, "estimate_costs": True}
    stack = build(Problem.COST, RISKY, 5, ("secoc", settings))
    perfect = perfect_answers(stack, RISKY)
    assert regret(Problem.COST, RISKY, answer(stack, perfect), 5) == 0
    assert scores(stack, perfect)[0] == pytest.approx(RISKY.weight @ RISKY.target, abs=0.3)


def test_perfect_one_against_all_gives_the_expected_costs():
    stack = build(Problem.COST, RISKY, 5, ("oaa", {}))
    expected = RISKY.weight @ RISKY.target
    assert scores(stack, perfect_answers(stack, RISKY))[0] == pytest.approx(expected)


def test_secoc_gives_shares_unless_asked_for_costs():
    stack = build(Problem.COST, RISKY, 5, ("secoc", {"soft": True}))
    excess = RISKY.weight @ (RISKY.target - RISKY.target.min(axis=1, keepdims=True))
    assert scores(stack, perfect_answers(stack, RISKY))[0] == pytest.approx(excess / excess.sum())


def test_equal_costs_carry_no_weight():
    example = outcomes([[2.0, 2, 2]], [1])
    stack = build(Problem.COST, example, 3, ("secoc", {}))
    assert not any(leaf_problems(stack, example))


@pytest.mark.parametrize("placement", ["range", "quantile"])
def test_secoc_puts_thresholds_where_the_targets_are(placement):
    examples = Labels.of(np.random.default_rng(0).uniform(size=(500, 64)))
    stack = build(Problem.COST, examples, 64, ("secoc", {"thresholds": placement}))
    assert all(0 < leaf.target.mean() < 1 for leaf in leaf_problems(stack, examples))


def test_a_class_that_is_often_left_out_is_still_chosen_where_it_is_cheapest():
    truth = outcomes([[0.0, 1, 9], [np.nan, 1, 9], [np.nan, 2, np.nan]], [0.1, 0.8, 0.1])
    stack = build(Problem.COST, truth, 3, ("secoc", {"soft": True}))
    assert scores(stack, perfect_answers(stack, truth))[0] == pytest.approx([0, 1.1, 9])


def test_projection_gives_the_nearest_probabilities():
    projected = onto_simplex(np.array([[0.8, 0.6, -0.2], [0.1, 0.1, 0.2]]))
    assert projected == pytest.approx(np.array([[0.6, 0.4, 0], [0.3, 0.3, 0.4]]))
