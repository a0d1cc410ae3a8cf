"""Rainbow (Hessel et al., 2018): categorical values and noisy weights. Its other parts are options of DQN."""

from typing import Annotated, Any, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor

from rlcli.algos.dqn import DQN, DQNConfig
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


class Rainbow(DQN):
    Config = RainbowConfig

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> QPolicy:
        support = torch.linspace(config.v_min, config.v_max, config.n_atoms)
        return QPolicy(spec, net, config.standardize_obs, config.dueling, config.n_atoms, support, config.noisy_std)

    def losses(self, taken: Tensor, following: Tensor, reward: Tensor, discount: Tensor) -> tuple[Tensor, Tensor]:
        config, support = self.config, self.policy.support
        moved = (reward + discount * support).clamp(config.v_min, config.v_max)
        spacing = (config.v_max - config.v_min) / (config.n_atoms - 1)
        # Each moved atom shares its probability between the two atoms of the support that it falls between.
        shares = (1 - (moved[:, None, :] - support[:, None]).abs() / spacing).clamp(min=0)
        target = (shares * following.softmax(-1)[:, None, :]).sum(-1)
        losses = -(target * taken.log_softmax(-1)).sum(-1)
        return losses, losses + torch.xlogy(target, target).sum(-1)
