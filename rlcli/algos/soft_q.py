"""Soft Q-learning: a Boltzmann policy that is rewarded for its entropy. https://arxiv.org/abs/1702.08165

The paper is for continuous actions, and needs a sampling network. For a discrete choice the policy is an exact softmax.
"""

from torch import Tensor

from rlcli.algos.dqn import DQN, DQNConfig
from rlcli.base.settings import PositiveSchedule
from rlcli.engine.steps import set_scalar


class SoftQConfig(DQNConfig):
    ent_coef: PositiveSchedule


class SoftQ(DQN[SoftQConfig]):
    Config = SoftQConfig

    def set_progress(self, progress: float) -> None:
        super().set_progress(progress)
        set_scalar(self.policy.temperature, self.hp.now["ent_coef"])

    def bootstrap(self, target_outputs: Tensor, next_q_values: Tensor) -> Tensor:
        """Without `double`, this is the soft maximum: the temperature times the log-sum-exp."""
        log_probs = (next_q_values / self.hp.ent_coef.clamp(min=1e-8)).log_softmax(-1)
        return (log_probs.exp() * (target_outputs[..., 0] - self.hp.ent_coef * log_probs)).sum(-1, keepdim=True)
