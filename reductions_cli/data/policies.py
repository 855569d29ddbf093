"""A policy's predictions are each one action or, for a stochastic policy, a distribution.

A distribution is a row of actions with their probabilities. Shorter rows end in probabilities of 0.
"""

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints

_ENTRY = np.dtype([("action", np.int32), ("probability", np.float64)])


def stochastic_policy(sizes: Ints, actions: Ints, probabilities: Floats) -> Array:
    """Return the distributions whose entries come one after another, `sizes` for each example."""
    is_entry = np.arange(sizes.max(initial=1)) < sizes[:, None]
    policy = np.zeros(is_entry.shape, _ENTRY)
    policy["action"][is_entry] = actions
    policy["probability"][is_entry] = probabilities
    return policy


def _is_stochastic(policy: Array) -> bool:
    return bool(policy.dtype == _ENTRY)


def probability_of(policy: Array | int, actions: Array | int) -> Floats:
    """Return the probability that the policy takes the given action, for each example."""
    policy = np.asarray(policy)
    if not _is_stochastic(policy):
        return np.asarray(policy == actions, np.float64)
    is_given = policy["action"] == np.reshape(actions, (-1, 1))
    return np.asarray((policy["probability"] * is_given).sum(axis=1))


def expected_under(policy: Array | int, values: Floats) -> Floats:
    """Return each example's expected value under the policy, from a value for every action."""
    policy = np.asarray(policy)
    rows = np.arange(len(values))
    if not _is_stochastic(policy):
        return values[rows, policy.astype(np.int64)]
    taken = values[rows[:, None], policy["action"]]
    return np.asarray((policy["probability"] * taken).sum(axis=1))
