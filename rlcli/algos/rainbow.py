"""Rainbow: https://arxiv.org/abs/1710.02298

This file adds categorical values and noisy weights, and the other parts are options of DQN. Only the last layer is
noisy. By default rewards are standardised, and not clipped, so that one support suits any env.
"""

from typing import Annotated, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor

from rlcli.algos.dqn import DQN, DQNConfig
from rlcli.algos.losses import categorical_projection
from rlcli.base.settings import NonNegative
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.q_values import QPolicy


class RainbowConfig(DQNConfig):
    n_atoms: Annotated[int, Field(ge=2)]
    v_min: float
    v_max: float
    noisy_std: NonNegative

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.v_min >= self.v_max:
            raise ValueError("v_min should be under v_max")
        return self


class Rainbow(DQN[RainbowConfig]):
    Config = RainbowConfig

    @classmethod
    def make_policy(cls, config: RainbowConfig, net: NetConfig, spec: Spec) -> QPolicy:
        support = torch.linspace(config.v_min, config.v_max, config.n_atoms)
        return QPolicy(spec, net, config.standardize_obs, config.dueling, config.n_atoms, support, config.noisy_std)

    def td_loss(self, q: Tensor, reward: Tensor, discount: Tensor, next_q: Tensor) -> tuple[Tensor, Tensor]:
        """`q` and `next_q` are logits over the support. The loss is the cross-entropy, and the priority the KL."""
        config, support = self.config, self.policy.support
        assert support is not None
        atoms = reward + discount * support
        target = categorical_projection(atoms, next_q.softmax(-1), support, config.v_min, config.v_max)
        cross_entropy = -(target * q.log_softmax(-1)).sum(-1)
        return cross_entropy, cross_entropy + torch.xlogy(target, target).sum(-1)
