"""Advantages and returns over a rollout. A backward pass over time is quicker in NumPy than in eager torch."""

from dataclasses import dataclass

import numpy as np

from rlcli.data.batches import Rollout
from rlcli.envs.rows import rows_of


@dataclass(frozen=True)
class Targets:
    """What the actor and the critic learn from, each `[time, seat]`."""

    advantage: np.ndarray
    returns: np.ndarray

    def explained_variance(self, valid: np.ndarray) -> float:
        """1 if the critic predicts the returns exactly, and 0 if it does no better than their mean."""
        variance = rows_of(self.returns, valid).var()
        return float(1 - rows_of(self.advantage, valid).var() / variance) if variance > 0 else 0.0


def _td_errors(rollout: Rollout, next_value: np.ndarray, gamma: float) -> np.ndarray:
    """A time limit still bootstraps, and only a terminal state doesn't."""
    return (rollout.reward + gamma * next_value * ~rollout.terminated - rollout.extra("value")) * rollout.valid


def gae(rollout: Rollout, next_value: np.ndarray, gamma: float, gae_lambda: float) -> Targets:
    """Generalised advantage estimation: https://arxiv.org/abs/1506.02438"""
    advantage = _td_errors(rollout, next_value, gamma)
    decay = np.float32(gamma * gae_lambda) * ~rollout.ended
    for time in reversed(range(len(advantage) - 1)):
        advantage[time] += decay[time] * advantage[time + 1]
    advantage = advantage.astype(np.float32)
    return Targets(advantage, advantage + rollout.extra("value"))


def v_trace(rollout: Rollout, next_value: np.ndarray, rho: np.ndarray, c: np.ndarray, gamma: float) -> Targets:
    """IMPALA's targets, from its two truncated importance ratios. `c` includes lambda."""
    errors = _td_errors(rollout, next_value, gamma)
    decay = gamma * ~rollout.ended
    # gamma * (v - V) of the next state, in the paper's terms: what the steps after this one add to its value.
    correction = np.zeros_like(errors)
    for time in reversed(range(len(errors) - 1)):
        correction[time] = decay[time] * (rho[time + 1] * errors[time + 1] + c[time + 1] * correction[time + 1])
    advantage = rho * (errors + correction)
    returns = rollout.extra("value") + rho * errors + c * correction
    return Targets(advantage.astype(np.float32), returns.astype(np.float32))
