"""What algorithms that learn from fresh rollouts share: advantages, and minibatches."""

import math
from typing import Annotated, TypeVar

import numpy as np
import torch
from torch import Tensor

from rlcli.algos.advantages import Targets, gae
from rlcli.algos.base import Algorithm
from rlcli.algos.config import AlgoConfig, StateDependentExploration
from rlcli.algos.losses import standardized
from rlcli.base.settings import FractionSchedule, Mark, Size
from rlcli.data.batches import Minibatch, Rollout
from rlcli.data.minibatches import Minibatches
from rlcli.envs.rows import rows_of
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.actor_critic import ActorCritic
from rlcli.nets.config import NetConfig
from rlcli.nets.policy import ValuePolicy


class OnPolicyConfig(AlgoConfig):
    n_steps: Annotated[Size, Mark.ADJUSTABLE]
    hold_statistics: bool = False


ConfigT = TypeVar("ConfigT", bound=OnPolicyConfig)
PolicyT = TypeVar("PolicyT", bound=ValuePolicy)


class OnPolicy(Algorithm[ConfigT, PolicyT]):
    """Subclasses give `make_policy` and `update`, which calls `gae_targets` and then `minibatches`."""

    @property
    def rollout_length(self) -> int:
        return self.config.n_steps

    @property
    def holds_statistics(self) -> bool:
        return self.config.hold_statistics

    def gae_targets(self, rollout: Rollout, gae_lambda: float) -> Targets:
        return gae(self.with_scaled_rewards(rollout), self.next_values(rollout), self.hp.now["gamma"], gae_lambda)

    def with_scaled_rewards(self, rollout: Rollout) -> Rollout:
        if not self.config.standardize_reward:
            return rollout
        rewards = self.scale_reward(torch.as_tensor(rollout.reward, device=self.device))
        return rollout.replaced(reward=rewards.cpu().numpy())

    @torch.no_grad()
    def next_values(self, rollout: Rollout) -> np.ndarray:
        """The value of what each action led to, `[time, seat]`."""
        # The next row holds it already, except after a time limit and in a seat's last row.
        value, valid = rollout.extra("value"), rollout.valid
        next_value = np.concatenate([value[1:], value[:1]])
        has_next_row = np.concatenate([valid[1:], np.zeros_like(valid[:1])])
        missing = valid & ~rollout.terminated & (rollout.truncated | ~has_next_row)
        if missing.any():
            next_inputs = rollout.next_inputs(self.policy.input_names())
            inputs = {name: rows_of(values, missing) for name, values in next_inputs.items()}
            next_value[missing] = self.policy.value(self.tensors(inputs)).cpu().numpy()
        return next_value

    def minibatches(self, rollout: Rollout, targets: Targets, size: int) -> Minibatches:
        columns = rollout.inputs(self.policy.input_names())
        columns |= {"action": rollout.action, "advantage": targets.advantage, "returns": targets.returns}
        columns |= {f"extra.{name}": rollout.extra(name) for name in self.policy.extras}
        if not self.net.memory:
            return Minibatches(columns, rollout.valid, size, 0, self.device)
        columns["first"] = rollout.first
        return Minibatches(columns, rollout.valid, size, self.net.sequence_length, self.device)

    def one_minibatch(self, rollout: Rollout, targets: Targets) -> Arrays:
        """All of the rollout at once."""
        steps, seats = rollout.valid.shape
        rows_with_padding = (steps + self.net.sequence_length) * seats
        return next(self.minibatches(rollout, targets, rows_with_padding).as_arrays(1, self.rng))

    def minibatches_per_epoch(self, size: int) -> int:
        return math.ceil(self.config.n_steps * self.task.seats / size)


class PolicyGradientConfig(OnPolicyConfig, StateDependentExploration):
    gae_lambda: FractionSchedule
    normalize_advantage: Annotated[bool, Mark.ADJUSTABLE]


PolicyGradientConfigT = TypeVar("PolicyGradientConfigT", bound=PolicyGradientConfig)


class PolicyGradient(OnPolicy[PolicyGradientConfigT, ActorCritic]):
    """PPO and its kin. They share one kind of policy, so each can start from another's."""

    @classmethod
    def make_policy(cls, config: PolicyGradientConfigT, net: NetConfig, spec: Spec) -> ActorCritic:
        return ActorCritic(spec, net, config.standardize_obs, config.sde_period(config.n_steps))

    def advantage(self, batch: Minibatch) -> Tensor:
        return standardized(batch.advantage, batch.weight) if self.config.normalize_advantage else batch.advantage
