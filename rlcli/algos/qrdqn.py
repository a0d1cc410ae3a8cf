"""Quantile regression DQN (Dabney et al., 2018)."""

from typing import Any

from torch import Tensor

from rlcli.algos.dqn import DQN, DQNConfig
from rlcli.algos.off_policy import quantile_huber
from rlcli.base.settings import Size
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.q_values import QPolicy


class QRDQNConfig(DQNConfig):
    n_quantiles: Size


class QRDQN(DQN):
    Config = QRDQNConfig

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> QPolicy:
        return QPolicy(spec, net, config.standardize_obs, config.dueling, config.n_quantiles)

    def losses(self, taken: Tensor, following: Tensor, reward: Tensor, discount: Tensor) -> tuple[Tensor, Tensor]:
        losses = quantile_huber(taken, reward + discount * following)
        return losses.sum(-1), losses.mean(-1)
