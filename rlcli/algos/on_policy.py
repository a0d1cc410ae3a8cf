"""What on-policy actor-critic methods share: advantages, and minibatches of a rollout."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcli.algos.base import AlgoConfig, Algorithm, StateDependentExploration
from rlcli.base.settings import FractionSchedule, Size
from rlcli.data.minibatches import Minibatches, first_steps
from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.memory import Memory
from rlcli.nets.policy import ActorCritic, Policy


class OnPolicyConfig(AlgoConfig, StateDependentExploration):
    n_steps: Size
    gae_lambda: FractionSchedule
    normalize_advantage: bool


def advantages(batch: Arrays, next_value: np.ndarray, gamma: float, gae_lambda: float) -> np.ndarray:
    """Generalised advantage estimation. A time limit stops the sum, but still bootstraps."""
    result = (batch["reward"] + gamma * next_value * ~batch["terminated"] - batch["value"]) * batch["valid"]
    decay = (gamma * gae_lambda * ~(batch["terminated"] | batch["truncated"])).astype(np.float32)
    for time in reversed(range(len(result) - 1)):
        result[time] += decay[time] * result[time + 1]
    return result.astype(np.float32)


def standardized(values: Tensor, weight: Tensor) -> Tensor:
    """By the weighted rows' mean and unbiased deviation. A lone row is left as it is."""
    centred = values - (weight * values).sum()
    freedom = 1 - weight.square().sum()
    deviation = ((weight * centred.square()).sum() / freedom.clamp(min=1e-6)).sqrt()
    return torch.where(freedom > 1e-6, centred / (deviation + 1e-8), values)


def explained_variance(batch: Arrays) -> float:
    spread = batch["return"][batch["valid"]].var()
    return float(1 - batch["advantage"][batch["valid"]].var() / spread) if spread > 0 else 0.0


class OnPolicy(Algorithm):
    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> Policy:
        return ActorCritic(spec, net, config.standardize_obs, config.sde_period(config.n_steps))

    @property
    def rollout_length(self) -> int:
        return self.config.n_steps

    def updates_per_rollout(self) -> float:
        rows = self.config.n_steps * self.task.seats
        return getattr(self.config, "n_epochs", 1) * math.ceil(rows / getattr(self.config, "batch_size", rows))

    @property
    def _input_names(self) -> list[str]:
        return [*self.task.spec.inputs, *self.policy.memory_sizes(Memory)]

    @torch.no_grad()
    def with_advantages(self, batch: Arrays, trace_decay: float) -> Arrays:
        """`batch` with each row's `advantage` and `return`."""
        batch = batch | {
            "reward": self.scale_reward(torch.as_tensor(batch["reward"], device=self.device)).cpu().numpy()
        }
        # The next row already holds the next value, except after a time limit and in a seat's last row.
        next_value, is_followed = np.roll(batch["value"], -1, 0), np.roll(batch["valid"], -1, 0)
        is_followed[-1] = False
        rows = batch["valid"] & ~batch["terminated"] & (batch["truncated"] | ~is_followed)
        if rows.any():
            values = self.policy.value(self.tensors({name: batch[f"next.{name}"][rows] for name in self._input_names}))
            next_value[rows] = values.cpu().numpy()
        return batch | self.estimates(batch, next_value, trace_decay)

    def estimates(self, batch: Arrays, next_value: np.ndarray, trace_decay: float) -> Arrays:
        advantage = advantages(batch, next_value, self.hp.now["gamma"], trace_decay)
        return {"advantage": advantage, "return": advantage + batch["value"]}

    def advantage(self, batch: Tensors) -> Tensor:
        advantage = batch["advantage"]
        return standardized(advantage, batch["weight"]) if self.config.normalize_advantage else advantage

    def whole(self, batch: Arrays) -> Tensors:
        """The rollout as one minibatch."""
        steps, seats = batch["valid"].shape
        return next(self.minibatches(batch, (steps + self.net.sequence_length) * seats).epochs(1, self.rng))

    def minibatches(self, batch: Arrays, size: int) -> Minibatches:
        names = [*self._input_names, "action", "log_prob", "value", "advantage", "return", "valid"]
        columns = {name: batch[name] for name in names if name in batch} | (
            {"first": first_steps(batch)} if self.net.memory else {}
        )
        return Minibatches(columns, size, self.net.sequence_length if self.net.memory else 0, self.device)
