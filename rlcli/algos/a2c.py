"""Advantage actor-critic (Mnih et al., 2016): one gradient step on each short rollout."""

from typing import Any, ClassVar

from torch import Tensor

from rlcli.algos.base import Task, averaged
from rlcli.algos.on_policy import OnPolicy, OnPolicyConfig, explained_variance
from rlcli.algos.optimizers import Adam, RMSprop, trainable
from rlcli.base.settings import NonNegativeSchedule, PositiveSchedule
from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Arrays
from rlcli.nets.heads import Distribution


class A2CConfig(OnPolicyConfig):
    learning_rate: NonNegativeSchedule
    ent_coef: NonNegativeSchedule
    vf_coef: NonNegativeSchedule


class OptimizedA2CConfig(A2CConfig):
    max_grad_norm: PositiveSchedule
    use_rms_prop: bool
    rms_prop_like_tf: bool


class A2C(OnPolicy):
    Config: ClassVar[Any] = OptimizedA2CConfig

    def __init__(self, config: Any, task: Task) -> None:
        super().__init__(config, task)
        self.optimizer = self.make_optimizer()

    def make_optimizer(self) -> Any:
        if self.config.use_rms_prop:
            return RMSprop(trainable(self.policy), 1e-5, self.config.rms_prop_like_tf)
        return Adam(trainable(self.policy), eps=1e-5)

    def update(self, batch: Arrays) -> dict[str, float]:
        batch = self.with_advantages(batch, self.hp.now["gae_lambda"])
        return averaged([self.learn(self.whole(batch))]) | {"explained_variance": explained_variance(batch)}

    def losses(self, batch: Tensors, distribution: Distribution, value: Tensor) -> tuple[Tensor, Tensors]:
        weight = batch["weight"]
        policy_loss = -(weight * self.advantage(batch) * distribution.log_prob(batch["action"])).sum()
        value_loss = (weight * (value - batch["return"]).square()).sum()
        entropy = (weight * distribution.entropy()).sum()
        loss = policy_loss + self.hp.vf_coef * value_loss - self.hp.ent_coef * entropy
        return loss, {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}

    @hot
    def learn(self, batch: Tensors) -> Tensors:
        loss, report = self.losses(batch, *self.policy(batch))
        grad_norm = self.optimizer.step(loss, trainable(self.policy), self.hp.learning_rate, self.hp.max_grad_norm)
        return report | {"grad_norm": grad_norm}
