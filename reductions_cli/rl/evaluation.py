"""Evaluate a policy: its return, and its regret and bound at each step."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.sampling_design import INDEPENDENT
from reductions_cli.errors import UsageError
from reductions_cli.evaluation.audit import audit
from reductions_cli.evaluation.intervals import Estimate, mean_of
from reductions_cli.rl.environment import time_step
from reductions_cli.rl.episodes import Actor, Episode, RandomActor, Watcher, remember, seeds
from reductions_cli.rl.planner import Planner
from reductions_cli.rl.policy import PolicyActor
from reductions_cli.rl.rollouts import advance, roll_in, try_every_action
from reductions_cli.rl.setup import Simulation
from reductions_cli.rl.tabular import Solution, TabularMdp, optimal_return

_MOST_HISTORIES = 100_000
History = tuple[str, ...]
Distribution = dict[tuple[Hashable, History], float]  # over a state and what was seen of it


class TooManyHistories(Exception):
    """The observation window makes too many histories to enumerate."""


@dataclass(frozen=True)
class StepAudit:
    """This is the regret and the bound of one step."""

    step: int
    reached: float  # the probability that an episode gets this far
    regret: float
    bound: float | None


@dataclass(frozen=True)
class PolicyAudit:
    """This is the regret and the bound of a whole policy."""

    exact: bool
    reference: str
    regret: float | None  # of the whole policy; unknown if it is its own reference
    sum_of_steps: float
    bound: float | None
    steps: list[StepAudit]


def _walk(table: TabularMdp, actor: PolicyActor) -> Iterator[tuple[Distribution, float]]:
    """Yield each step's distribution, and its expected reward."""
    policy = actor.policy
    features = {state: time_step(seen).features for state, seen in table.observations.items()}
    now: Distribution = {(s, (features[s],)): p for s, p in table.start.items()}
    for step in range(policy.horizon):
        if not now:
            return
        if len(now) > _MOST_HISTORIES:
            raise TooManyHistories
        after: Distribution = defaultdict(float)
        reward = 0.0
        chosen = actor.choose([(history, step) for _, history in now])
        for ((state, history), probability), action in zip(now.items(), chosen, strict=True):
            for outcome in table.moves[state][action]:
                reward += probability * outcome.probability * outcome.reward
                if not outcome.done:
                    seen = remember(
                        history, table.actions[action], features[outcome.state], policy.window
                    )
                    after[outcome.state, seen] += probability * outcome.probability
        yield now, reward
        now = after


def evaluate_policy(
    simulation: Simulation, actor: PolicyActor, episodes: int, watch: Watcher | None
) -> tuple[dict[str, Estimate], dict[str, float]]:
    """Return the mean returns of the policy, random play and any reference; then the exact ones
    known.
    """
    runner = simulation.runner(actor.policy.horizon, actor.policy.window)
    starts = seeds(episodes, simulation.seed, 14)  # never the episodes of training
    if watch:
        runner.play([Episode(starts[0], runner.horizon)], actor, watch=watch)
    actors: dict[str, Actor] = {"policy": actor, "random": RandomActor(len(runner.actions))}
    if reference := simulation.expert(runner, "exact" if simulation.table else "rollouts"):
        actors["reference"] = reference
    played = {
        name: mean_of(np.array(runner.returns(each, starts)), INDEPENDENT)
        for name, each in actors.items()
    }
    exact: dict[str, float] = {}
    if table := simulation.table:
        solution = Solution(table.moves, len(runner.actions), runner.horizon)
        exact["optimal_return"] = optimal_return(table, solution)
        with suppress(TooManyHistories):
            exact["exact_return"] = sum(reward for _, reward in _walk(table, actor))
    return played, exact


def _audit_step(
    actor: PolicyActor, step: int, histories: list[History], costs: Floats, probabilities: Floats
) -> StepAudit:
    """Audit one step's model. A step is a cost problem, so the ordinary audit applies."""
    index = actor.policy.model_at(step)
    queries = actor.queries(index, [actor.policy.features(history, step) for history in histories])
    labels = Labels.of(costs[:, actor.action_of_class(index)], probabilities * len(probabilities))
    predictor = actor.predictor(index)
    found = audit(predictor.model.stack, [predictor.predict(replace(queries, labels=labels))], "")
    return StepAudit(step + 1, float(probabilities.sum()), found.regret, found.bound)


def _summed(reference: str, regret: float | None, steps: list[StepAudit]) -> PolicyAudit:
    bounds = [step.bound for step in steps if step.bound is not None]
    bound = sum(bounds) if len(bounds) == len(steps) else None
    exact = reference == "the optimal policy"
    total = sum(step.regret for step in steps)
    return PolicyAudit(exact, reference, regret, total, bound, steps)


def audit_exactly(table: TabularMdp, actor: PolicyActor) -> PolicyAudit:
    """Return a policy's audit from the environment's known transitions."""
    solution = Solution(table.moves, len(table.actions), actor.policy.horizon)
    steps = []
    total_reward = 0.0
    for step, (now, reward) in enumerate(_walk(table, actor)):
        returns = np.array([solution.returns(state, step) for state, _ in now])
        costs = returns.max(axis=1, keepdims=True) - returns
        probabilities = np.array(list(now.values()))
        steps.append(_audit_step(actor, step, [seen for _, seen in now], costs, probabilities))
        total_reward += reward
    return _summed("the optimal policy", optimal_return(table, solution) - total_reward, steps)


def audit_policy(
    simulation: Simulation, actor: PolicyActor, episodes: int, tries: int
) -> PolicyAudit:
    """Return an audit that is exact if the transitions are known, and is otherwise sampled.

    The best of noisy rollouts looks too good, so sampled regrets of steps read high.
    """
    if simulation.table and simulation.expert_name in ("none", "exact"):
        with suppress(TooManyHistories):
            return audit_exactly(simulation.table, actor)
    if not simulation.restores:
        raise UsageError(
            "an audit tries every action, so it needs an environment that can be restored."
        )
    runner = simulation.runner(actor.policy.horizon, actor.policy.window)
    expert = simulation.expert(runner)
    seed = simulation.seed
    env_seeds = seeds(episodes, seed, 11)
    reference = expert or actor
    regret = None
    if expert:
        best, own = (np.mean(runner.returns(each, env_seeds)) for each in (expert, actor))
        regret = float(best - own)
    active = roll_in(runner, actor, env_seeds, [0] * episodes)
    steps: list[StepAudit] = []
    while active and len(steps) < runner.horizon:
        costs = try_every_action(runner, active, reference, tries).costs
        histories = [e.history for e in active]
        probabilities = np.full(len(active), 1 / episodes)
        steps.append(_audit_step(actor, len(steps), histories, costs, probabilities))
        active = advance(runner, active, actor, seeds(len(active), seed, 12, len(steps)))
    name = "the planner" if isinstance(expert, Planner) else "the expert"
    return _summed(name if expert else "the policy itself", regret, steps)
