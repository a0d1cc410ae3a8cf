"""Advantage actor-critic: one gradient step on each short rollout. https://arxiv.org/abs/1602.01783

The paper's workers update asynchronously, where these copies step together. Advantages come from GAE, which with
`gae_lambda=1` gives the paper's n-step returns.
"""

from typing import ClassVar, TypeVar

from torch import Tensor

from rlcli.algos import losses
from rlcli.algos.advantages import Targets
from rlcli.algos.base import averaged
from rlcli.algos.config import Hyperparameters, Task
from rlcli.algos.on_policy import PolicyGradient, PolicyGradientConfig
from rlcli.algos.optimizers import Adam, Optimizer, RMSprop, trainable
from rlcli.base.settings import NonNegativeSchedule, PositiveSchedule
from rlcli.data.batches import Minibatch, Rollout
from rlcli.engine.steps import Tensors, hot, run_step
from rlcli.nets.heads import Distribution


class A2CConfig(PolicyGradientConfig):
    learning_rate: NonNegativeSchedule
    ent_coef: NonNegativeSchedule
    vf_coef: NonNegativeSchedule
    max_grad_norm: PositiveSchedule
    use_rms_prop: bool
    rms_prop_like_tf: bool


ConfigT = TypeVar("ConfigT", bound=A2CConfig)


def actor_critic_loss(
    batch: Minibatch, advantage: Tensor, distribution: Distribution, value: Tensor, hp: Hyperparameters
) -> tuple[Tensor, Tensors]:
    """The whole loss, and its terms as metrics."""
    policy_loss = losses.policy_gradient_loss(distribution.log_prob(batch.action), advantage, batch.weight)
    value_loss = losses.mean_squared_error(value, batch.returns, batch.weight)
    entropy = losses.weighted_mean(distribution.entropy(), batch.weight)
    loss = policy_loss + hp.vf_coef * value_loss - hp.ent_coef * entropy
    return loss, {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}


class A2C(PolicyGradient[ConfigT]):
    Config: ClassVar[type[A2CConfig]] = A2CConfig

    def __init__(self, config: ConfigT, task: Task) -> None:
        super().__init__(config, task)
        if config.use_rms_prop:
            self.optimizer: Optimizer = RMSprop(trainable(self.policy), 1e-5, config.rms_prop_like_tf)
        else:
            self.optimizer = Adam(trainable(self.policy), eps=1e-5)

    def update(self, rollout: Rollout) -> dict[str, float]:
        return self.step_towards(rollout, self.gae_targets(rollout, self.hp.now["gae_lambda"]))

    def step_towards(self, rollout: Rollout, targets: Targets) -> dict[str, float]:
        report = run_step(self.learn, self.one_minibatch(rollout, targets), self.device)
        return averaged([report]) | {"explained_variance": targets.explained_variance(rollout.valid)}

    @hot
    def learn(self, tensors: Tensors) -> Tensors:
        batch = Minibatch.of(tensors)
        distribution, value = self.policy(batch.inputs)
        loss, report = actor_critic_loss(batch, self.advantage(batch), distribution, value, self.hp)
        grad_norm = self.optimizer.step(loss, trainable(self.policy), self.hp.learning_rate, self.hp.max_grad_norm)
        return report | {"grad_norm": grad_norm}
