"""Quantile regression DQN: https://arxiv.org/abs/1710.10044

It is the paper's QR-DQN-1, whose Huber threshold is 1, and takes all of DQN's options.
"""

from torch import Tensor

from rlcli.algos.dqn import DQN, DQNConfig
from rlcli.algos.losses import quantile_huber
from rlcli.base.settings import Size
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.q_values import QPolicy


class QRDQNConfig(DQNConfig):
    n_quantiles: Size


class QRDQN(DQN[QRDQNConfig]):
    Config = QRDQNConfig

    @classmethod
    def make_policy(cls, config: QRDQNConfig, net: NetConfig, spec: Spec) -> QPolicy:
        return QPolicy(spec, net, config.standardize_obs, config.dueling, config.n_quantiles)

    def td_loss(self, q: Tensor, reward: Tensor, discount: Tensor, next_q: Tensor) -> tuple[Tensor, Tensor]:
        by_quantile = quantile_huber(q, reward + discount * next_q)
        return by_quantile.sum(-1), by_quantile.mean(-1)
