"""Soft Q-learning (Haarnoja et al., 2017) for a discrete choice: a Boltzmann policy, and its entropy as a reward."""

from torch import Tensor

from rlcli.algos.dqn import DQN, DQNConfig
from rlcli.base.settings import PositiveSchedule


class SoftQConfig(DQNConfig):
    ent_coef: PositiveSchedule


class SoftQ(DQN):
    Config = SoftQConfig

    def set_progress(self, progress: float) -> None:
        super().set_progress(progress)
        self.policy.temperature.fill_(self.hp.now["ent_coef"])

    def backup(self, later: Tensor, q_values: Tensor) -> Tensor:
        """Without `double`, this is the soft maximum: the temperature times the log-sum-exp."""
        log_probs = (q_values / self.hp.ent_coef.clamp(min=1e-8)).log_softmax(-1)
        return (log_probs.exp() * (later[..., 0] - self.hp.ent_coef * log_probs)).sum(-1, keepdim=True)
