"""A policy's exact return, and its regret step by step."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.evaluation.audit import audit
from reductions_cli.rl.collecting import advance, reach, try_every_action
from reductions_cli.rl.environment import sight
from reductions_cli.rl.episodes import Actor, Player, remember, seeds
from reductions_cli.rl.policy import PolicyActor
from reductions_cli.rl.references import Planner
from reductions_cli.rl.tabular import Solution, Tabular, optimal_return

_MOST_SITUATIONS = 100_000
History = tuple[str, ...]


class TooManySituations(Exception):
    """A long window makes too many histories to follow each one."""


@dataclass(frozen=True)
class StepAudit:
    step: int
    reached: float  # the chance that an episode gets this far
    regret: float
    bound: float | None


@dataclass(frozen=True)
class PolicyAudit:
    exact: bool
    reference: str
    regret: float | None  # of the whole policy; unknown if it is its own reference
    sum_of_steps: float
    bound: float | None
    steps: list[StepAudit]


def _walk(
    table: Tabular, actor: PolicyActor
) -> Iterator[tuple[dict[tuple[Hashable, History], float], float]]:
    """For each step, the chance of each state and history, and the reward expected there."""
    policy = actor.policy
    features = {state: sight(seen).features for state, seen in table.observations.items()}
    now: dict[tuple[Hashable, History], float] = {
        (s, (features[s],)): p for s, p in table.start.items()
    }
    for step in range(policy.horizon):
        if not now:
            return
        if len(now) > _MOST_SITUATIONS:
            raise TooManySituations
        after: dict[tuple[Hashable, History], float] = defaultdict(float)
        reward = 0.0
        chosen = actor.choose([(history, step) for _, history in now])
        for ((state, history), chance), action in zip(now.items(), chosen, strict=True):
            for outcome in table.moves[state][action]:
                reward += chance * outcome.chance * outcome.reward
                if not outcome.done:
                    seen = remember(
                        history, table.actions[action], features[outcome.state], policy.window
                    )
                    after[outcome.state, seen] += chance * outcome.chance
        yield now, reward
        now = after


def exact_return(table: Tabular, actor: PolicyActor) -> float:
    return sum(reward for _, reward in _walk(table, actor))


def _audit_step(
    actor: PolicyActor, step: int, histories: Sequence[History], costs: Floats, chances: Floats
) -> StepAudit:
    """One step is a cost problem, so its stack's own audit applies."""
    index = actor.policy.model_at(step)
    queries = actor.queries(index, [actor.policy.features(history, step) for history in histories])
    labels = Labels.of(costs[:, actor.action_of_class(index)], chances * len(chances))
    predictor = actor.predictor(index)
    found = audit(predictor.model.stack, [predictor.predict(replace(queries, labels=labels))], "")
    return StepAudit(step + 1, float(chances.sum()), found.regret, found.bound)


def _summed(reference: str, regret: float | None, steps: list[StepAudit]) -> PolicyAudit:
    bounds = [step.bound for step in steps if step.bound is not None]
    bound = sum(bounds) if len(bounds) == len(steps) else None
    return PolicyAudit(
        reference == "the optimal policy",
        reference,
        regret,
        sum(step.regret for step in steps),
        bound,
        steps,
    )


def audit_exactly(table: Tabular, actor: PolicyActor) -> PolicyAudit:
    solution = Solution(table.moves, len(table.actions), actor.policy.horizon)
    steps, gained = [], 0.0
    for step, (now, reward) in enumerate(_walk(table, actor)):
        returns = np.array([solution.returns(state, step) for state, _ in now])
        costs = returns.max(axis=1, keepdims=True) - returns
        chances = np.array(list(now.values()))
        steps.append(_audit_step(actor, step, [history for _, history in now], costs, chances))
        gained += reward
    return _summed("the optimal policy", optimal_return(table, solution) - gained, steps)


def audit_by_sampling(
    player: Player, actor: PolicyActor, expert: Actor | None, episodes: int, tries: int, seed: int
) -> PolicyAudit:
    """Regret against the expert. The best of noisy tries looks too good, so steps read high."""
    luck, reference = seeds(episodes, seed, 11), expert or actor
    regret = None
    if expert:
        regret = float(np.mean(player.returns(expert, luck)) - np.mean(player.returns(actor, luck)))
    going = reach(player, actor, luck, [0] * episodes)
    steps: list[StepAudit] = []
    while going and len(steps) < player.horizon:
        costs = try_every_action(player, going, reference, tries).costs
        histories, chances = [e.history for e in going], np.full(len(going), 1 / episodes)
        steps.append(_audit_step(actor, len(steps), histories, costs, chances))
        going = advance(player, going, actor, seeds(len(going), seed, 12, len(steps)))
    name = "the planner" if isinstance(expert, Planner) else "the expert"
    return _summed(name if expert else "the policy itself", regret, steps)
