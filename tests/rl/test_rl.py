"""Learning policies, from every kind of world and reference."""

import json
import sys
import zipfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import yaml
from shell import FORMATS, ROOT, sh, sh_json

from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.formats.model_file import model_bytes
from reductions_cli.formats.source import Source
from reductions_cli.learners.builtin.mixture import DefaultLearner
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.rl.environment import EnvSpec, time_step
from reductions_cli.rl.episodes import EpisodeRunner, RandomActor, seeds
from reductions_cli.rl.evaluation import audit_exactly
from reductions_cli.rl.planner import Planner, SolvedExpert, TooManyStates
from reductions_cli.rl.rollouts import roll_in, try_every_action, try_one_action
from reductions_cli.rl.setup import open_environment
from reductions_cli.rl.tabular import (
    Solution,
    TabularEnvironment,
    TabularMdp,
    Transition,
    optimal_return,
)
from reductions_cli.rl.tabular_file import read_tabular
from reductions_cli.rl.training import PolicyTrainer, TrainingOptions
from reductions_cli.rl.vector_environment import SyncVectorEnv
from reductions_cli.training.fit import train
from reductions_cli.training.trainer import Training

ROPE = f"--env {FORMATS}/examples/tightrope.env.yaml"
CORRIDOR = f"{sys.executable} -S {FORMATS}/examples/corridor.py"
QUICK = "--learner-args num_iterations=30"


def random_table(rng):
    """Five states, of which some look alike, with negative rewards and early ends."""
    actions = ("a", "b", "c")[: rng.integers(2, 4)]

    def outcomes():
        after = zip(rng.dirichlet(np.ones(3)), rng.integers(5, size=3).tolist(), strict=True)
        return [Transition(p, state, rng.normal(), rng.uniform() < 0.1) for p, state in after]

    moves = {state: [outcomes() for _ in actions] for state in range(5)}
    return TabularMdp(actions, {0: 0.7, 1: 0.3}, moves, {s: f"o{rng.integers(4)}" for s in moves})


def player_of(table, horizon, window=1):
    envs = SyncVectorEnv(lambda: TabularEnvironment(table), EnvSpec(table.actions, restores=True))
    return EpisodeRunner(envs, horizon, window)


@pytest.mark.parametrize("seed", range(12))
def test_the_steps_regrets_sum_to_the_policys_and_are_within_the_bound(seed):
    table, learner = (
        random_table(np.random.default_rng(seed)),
        DefaultLearner("", ("num_iterations=2",)),
    )
    player = player_of(table, horizon=4, window=1 + seed % 2)
    stage = StageRequest("secoc", {"soft": True} if seed % 3 else {"grid": 4, "thresholds": "even"})

    def fit(lines):
        Path("costs").write_bytes(lines)
        return model_bytes(
            train(
                open_examples(Source.of(["costs"]), LabelOptions(), stage),
                [stage],
                learner,
                Training(),
            )
        )

    # Few episodes and a random reference make a poor policy, which is the harder test.
    options = TrainingOptions(
        episodes=12, tries=1, rounds=1, shared=seed % 4 == 0, imitate=False, seed=seed
    )
    actor = PolicyTrainer(player, None, options, fit, lambda m: Predictor(m, learner)).learn()
    found = audit_exactly(table, actor)
    assert found.regret > 0.01
    assert found.sum_of_steps == pytest.approx(found.regret, abs=1e-9)
    assert all(step.regret <= step.bound + 1e-9 for step in found.steps)
    best = optimal_return(table, Solution(table.moves, len(table.actions), 4))
    played = np.mean(player.returns(actor, seeds(3000, 0)))
    assert best - found.regret == pytest.approx(played, abs=0.15)


def test_every_way_of_finishing_a_try_estimates_the_same_costs():
    table = random_table(np.random.default_rng(1))
    table.moves[0][0] = [o._replace(reward=o.reward - 1) for o in table.moves[0][0]]
    table = TabularMdp(table.actions, {0: 1.0}, table.moves, {s: s for s in table.moves})
    player, solution = player_of(table, 3), Solution(table.moves, len(table.actions), 3)

    class Expert(RandomActor):
        def act(self, episodes):
            return [int(solution.returns(e.observation, e.step).argmax()) for e in episodes]

    def differences(costs):
        return costs.costs.mean(axis=0) - costs.costs.mean()

    start = roll_in(player, Expert(0), [0], [0])
    exact = differences(try_every_action(player, start, SolvedExpert(solution), 1))
    assert np.abs(exact).max() > 0.2
    for costs in (
        try_every_action(player, start, Expert(0), 4000),
        try_every_action(player, start, Planner(player, 0), 1),
        try_one_action(player, Expert(0), Expert(0), seeds(20_000, 0), [0] * 20_000),
    ):
        assert differences(costs) == pytest.approx(exact, abs=0.07)


def test_the_planner_looks_further_from_a_state_that_it_meets_sooner():
    """From "far" the prize is two steps on. The usual start meets "far" only at the last step."""

    def both(state, reward=0):
        return [[Transition(1, state, reward, state == "end")]] * 2

    moves = {"start": both("near"), "near": both("far"), "door": both("end", 9)}
    moves["far"] = [both("end", 1)[0], both("door")[0]]
    seen = {state: state for state in (*moves, "end")}
    planner = Planner(player_of(TabularMdp(("a", "b"), {"start": 1}, moves, seen), 3), 0)
    rare = roll_in(player_of(TabularMdp(("a", "b"), {"far": 1}, moves, seen), 3), planner, [0], [0])
    assert planner.returns(rare).tolist() == [[1, 9]]


def test_the_planner_declines_a_world_whose_states_do_not_recur():
    moves = {state: [[Transition(1, state, 0, True)]] * 2 for state in range(10_000)}
    player = player_of(
        TabularMdp(("a", "b"), dict.fromkeys(moves, 1), moves, {s: s for s in moves}), 1
    )
    with pytest.raises(TooManyStates):
        Planner(player, 0)
    assert player.steps_taken == 0


def test_a_tabular_files_names_are_taken_as_typed():
    Path("w.yaml").write_text(
        "version: 1\nactions: [no, yes]\nstart: 1_10\nstates:\n"
        "  1_10: {observation: [.5, 011, 2020-01-01, 100000001], moves: {no: 11_0, yes: 011}}\n"
        "  11_0:\n  011:\n  9:\n"
    )
    table = read_tabular("w.yaml")
    assert table.actions == ("no", "yes") and list(table.observations) == [
        "1_10",
        "11_0",
        "011",
        "9",
    ]
    features = time_step(table.observations["1_10"]).features
    assert features == "x.0:0.5 x.1=011 x.2=2020-01-01 x.3:1e+08 x.3=100000001"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"), [("1 / 0", "ZeroDivision"), ("time.sleep(600)", "timeout")]
)
def test_a_failing_gymnasium_environment_is_one_message(fault, cause):
    Path("mine.py").write_text(
        "import time, gymnasium as g\nclass E(g.Env):\n"
        "    action_space = observation_space = g.spaces.Discrete(2)\n"
        "    def reset(self, seed=None, options=None): return 0, {}\n"
        f"    def step(self, action): {fault}\n"
        "g.register('E-v0', E)\n"
    )
    collect = "reductions rl collect --env gym:mine:E-v0 --horizon 2 --env-timeout 3"
    said = sh(f"PYTHONPATH=. {collect}", status=1).err
    assert "`step`" in said and cause in said


def test_all_actions_meet_the_same_luck():
    noisy = [Transition(0.5, 0, 100, False), Transition(0.5, 0, -100, False)]
    bonus = [outcome._replace(reward=outcome.reward + 1) for outcome in noisy]
    player = player_of(TabularMdp(("a", "b"), {0: 1}, {0: [noisy, bonus]}, {0: "x"}), 10)
    start = roll_in(player, RandomActor(2), seeds(20, 0), [0] * 20)
    assert try_every_action(player, start, RandomActor(2), 1).costs.tolist() == [[1, 0]] * 20


@pytest.mark.parametrize("name", ["CartPole-v1", "FrozenLake-v1", "Blackjack-v1", "Acrobot-v1"])
def test_a_gymnasium_state_is_restored_in_another_copy(name):
    with ExitStack() as cleanup:
        envs = open_environment(f"gym:{name}", 2, 60, cleanup)[0]
        assert envs.spec.restores
        envs.call("reset", [(0, (5,)), (1, (6,))])
        [saved] = envs.call("save", [(0, ())])
        envs.call("restore", [(copy, (saved.state, 3)) for copy in (0, 1)])
        first, second = envs.call("step", [(0, (1,)), (1, (1,))])
        assert first == second


@pytest.mark.slow
@pytest.mark.parametrize(("learner", "expert"), [("lightgbm", ""), ("liblinear", "--expert exact")])
def test_slippery_frozen_lake_reaches_95_percent_of_the_best_return(learner, expert):
    lake = "--env gym:FrozenLake-v1"
    sh(f"reductions rl train {lake} --horizon 12 {expert} --learner {learner} -o m")
    found = sh_json(f"reductions rl run m {lake} --episodes 20 --json")
    assert found["exact_return"] >= 0.95 * found["optimal_return"] > 0.05


@pytest.mark.slow
def test_cart_pole_is_balanced_with_no_expert():
    pole = "--env gym:CartPole-v1"
    said = sh(f"reductions rl train {pole} --horizon 200 --rounds 1 -o m").err
    found = sh_json(f"reductions rl run m {pole} --episodes 100 --json")
    # After one round, seeds give from 190 to 200.
    assert "rollouts" in said and found["return"] >= 185 and found["random"]["return"] < 30


def test_the_reduction_beats_imitation_where_errors_compound():
    returns = {}
    for way in ("", "--imitate"):
        options = f"--horizon 20 --expert exact --classifiers one --rounds 2 {way} {QUICK}"
        sh(f"reductions rl train {ROPE} {options} -o m")
        returns[way] = sh_json(f"reductions rl run m {ROPE} --episodes 2 --json")["exact_return"]
    assert returns[""] > 17.5 and returns["--imitate"] < 13


def test_a_window_lets_a_policy_remember():
    def junction(paying):
        return {
            "observation": "junction",
            "moves": {a: {"to": "end", "reward": int(a == paying)} for a in "ab"},
        }

    signs = {f"sign-{a}": {"moves": dict.fromkeys("ab", f"then-{a}")} for a in "ab"}
    states = signs | {"then-a": junction("a"), "then-b": junction("b"), "end": None}
    world = {
        "version": 1,
        "actions": ["a", "b"],
        "start": dict.fromkeys(signs, "1/2"),
        "states": states,
    }
    Path("w.yaml").write_text(yaml.safe_dump(world))
    for window, expected in ((1, 0.5), (2, 1)):
        sh(f"reductions rl train --env w.yaml --horizon 5 --window {window} {QUICK} -o m")
        assert sh_json("reductions rl run m --env w.yaml --json")["exact_return"] == expected
    Path("steps").mkdir()
    zipfile.ZipFile("m").extractall("steps")
    assert sh_json("reductions rl run steps --env w.yaml --json")["exact_return"] == 1
    collect = (
        "reductions rl collect --env w.yaml --horizon 5 --step 3 --policy steps --expert exact"
    )
    assert "--window 2" in sh(collect, status=2).err
    assert "step 2's" in sh(f"{collect} --window 2").err
    assert sh_json("reductions rl audit m --env w.yaml --expert rollouts --json")["regret"] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "options"),
    [
        ("", f"--expert '{CORRIDOR}' --episodes 60"),
        ("", "--expert rollouts --classifiers each-step --rounds 2 --episodes 60"),
        ("--no-restore", f"--expert '{CORRIDOR}' --episodes 500"),
    ],
)
def test_a_program_is_a_world_and_an_expert(world, options):
    env = f"--env '{CORRIDOR} {world}'"
    sh(f"reductions rl train {env} --horizon 4 {options} {QUICK} -o m")
    done = sh(f"reductions rl run m {env} --expert '{CORRIDOR}' --episodes 200 --draw --json")
    found = json.loads(done.out)
    assert found["return"] >= found["reference"]["return"] - 0.1 > found["random"]["interval"][1]
    assert found["interval"][0] < found["return"] < found["interval"][1]
    assert "@" in done.err and "step 1: right, reward" in done.err
    if not world:
        audit = sh_json(f"reductions rl audit m {env} --expert '{CORRIDOR}' --json")
        assert not audit["exact"] and audit["sum_of_steps"] <= audit["bound"]


def test_a_policy_is_the_same_for_any_j():
    for jobs in (1, 3):
        options = f"--expert rollouts --rounds 2 --episodes 100 {QUICK} -j {jobs}"
        sh(f"reductions rl train {ROPE} --horizon 4 {options} -o m{jobs}")
    assert Path("m1").read_bytes() == Path("m3").read_bytes()


def test_a_persons_answers_are_saved_as_they_come_and_never_asked_again():
    train = f"reductions rl train --env '{CORRIDOR}' --horizon 3 --expert person {QUICK} -o m"
    first = sh(train, stdin="r\nnonsense\nright\n", status=1)
    assert "@" in first.err and "goes on from here" in first.err
    assert len(Path("answers.jsonl").read_text().splitlines()) == 3
    second = sh(train, stdin="r\n" * 20)
    assert len(Path("answers.jsonl").read_text().splitlines()) == 3 + second.err.count("? ")
    assert "? " not in sh(train).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("sys.exit('no more')", "exited with status 1"),
        ("input()", "--env-timeout"),
        ("print('oops', flush=True); continue", "not JSON"),
        ("reply = {'action': 'up'}", "the actions are left, right"),
    ],
)
def test_a_failing_expert_is_quoted_and_finished_steps_are_kept(fault, cause):
    """The expert fails once a finished step has been kept."""
    Path("expert.py").write_text(
        "import json, os, sys\nfor line in sys.stdin:\n"
        "    reply, step = {'version': 1, 'action': 'right'}, json.loads(line).get('step', 0)\n"
        "    if step == 3 and os.path.exists('broken') and "
        "[f for _, _, files in os.walk(sys.argv[1]) for f in files]:\n"
        f"        {fault}\n"
        "    print(json.dumps(reply), flush=True)\n"
    )
    expert = f'--expert "{sys.executable} -S expert.py $XDG_CACHE_HOME"'
    train = f"reductions rl train --env '{CORRIDOR}' --horizon 3 {expert} --episodes 4 -j1 -o m"
    said = sh(
        f"touch broken; {train} --env-timeout {5 if 'timeout' in cause else 60}", status=1
    ).err
    assert cause in said and 'sent:     {"op": "act", "step": 3' in said
    assert "reuse 1 finished step" in said and not Path("m").exists()
    if "exited" in cause:
        sh(f"rm broken; {train}; mv m resumed; {train}")
        assert Path("m").read_bytes() == Path("resumed").read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"reward": 10 if', '"reward": float("nan") if', "not a finite number"),
        ('{"observation": place}', "{}", "'observation' is missing"),
        ('"version": 1', '"version": 2', "version 1"),
        ("luck.random() > 0.2", "1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_failing_environment_is_quoted(old, new, cause):
    Path("w.py").write_text((FORMATS / "examples/corridor.py").read_text().replace(old, new))
    done = sh("reductions rl collect --env w.py --horizon 4 --expert rollouts -q 2>&1", status=1)
    assert "the environment" in done.out and cause in done.out and "sent: " in done.out


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("p: 0.45", "p: 0.4", "add up to 1"),
        ("grab: west}", "grab: nowhere}", "not a state"),
        (", grab: west}", "}", "nothing follows grab in state wobbling"),
        ("reward: -1", "rewad: -1", "rewad"),
        ("version: 1", "version: 2", "upgrade"),
        ("  fallen:", "  fallen:\n  west:", "given twice"),
    ],
)
def test_a_mistake_in_a_tabular_file_is_named(old, new, cause):
    Path("w.yaml").write_text(
        (FORMATS / "examples/tightrope.env.yaml").read_text().replace(old, new)
    )
    assert cause in sh("reductions rl collect --env w.yaml --horizon 2", status=1).err


@pytest.mark.slow
def test_the_example_makefile_drives_the_loop():
    sh(f"cp {ROOT}/examples/policy-by-hand/Makefile .")
    make = f"make -j2 ENV={ROPE.split()[1]} HORIZON=3 LEARNER=liblinear"
    assert "exact return    2.7" in sh(make).out
    assert "reductions" not in sh(make).out
    assert sh(f"{make} HORIZON=2 -n").out.count("rl collect") == 2


def test_a_version_1_policy_and_answers_still_work():
    policy = FORMATS / "examples/v1.policy"
    assert sh_json(f"reductions rl audit {policy} {ROPE} --json")["regret"] == pytest.approx(0.145)
    assert "this is a policy" in sh(f"predict {policy}", status=1).err
    assert "trained in" in sh(f"reductions rl run {policy} --env '{CORRIDOR}'", status=1).err
    sh(f"cp {FORMATS}/examples/v1.answers.jsonl answers.jsonl")
    assert "? " not in sh(f"reductions rl collect {ROPE} --horizon 2 --expert person").err
