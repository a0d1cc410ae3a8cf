"""Vanilla policy gradient: one step for the actor on each rollout, and a critic that is fitted apart.

It is REINFORCE (Williams, 1992: https://doi.org/10.1007/BF00992696), with GAE's advantages in place of whole episodes'
returns, and an entropy bonus.
"""

from typing import Annotated, TypeVar

from rlcli.algos import losses
from rlcli.algos.base import averaged
from rlcli.algos.config import Task
from rlcli.algos.on_policy import PolicyGradient, PolicyGradientConfig
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.settings import Mark, NonNegativeSchedule, Size
from rlcli.data.batches import Minibatch, Rollout
from rlcli.engine.steps import Tensors, hot, run_step


class FittedCriticConfig(PolicyGradientConfig):
    learning_rate: NonNegativeSchedule
    batch_size: Annotated[Size, Mark.ADJUSTABLE]
    n_critic_updates: Annotated[Size, Mark.ADJUSTABLE]


ConfigT = TypeVar("ConfigT", bound=FittedCriticConfig)


class FittedCritic(PolicyGradient[ConfigT]):
    """What VPG and TRPO share. They differ in `update_actor`."""

    def __init__(self, config: ConfigT, task: Task) -> None:
        super().__init__(config, task)
        self.critic_optimizer = Adam(trainable(*self.policy.critic_parts()), eps=1e-5)

    def updates_per_rollout(self) -> int:
        return self.config.n_critic_updates * self.minibatches_per_epoch(self.config.batch_size)

    def update(self, rollout: Rollout) -> dict[str, float]:
        targets = self.gae_targets(rollout, self.hp.now["gae_lambda"])
        actor_report = self.update_actor(Minibatch.of(self.tensors(self.one_minibatch(rollout, targets))))
        reports = []
        minibatches = self.minibatches(rollout, targets, self.config.batch_size)
        for minibatch in minibatches.as_arrays(self.config.n_critic_updates, self.rng):
            reports.append(run_step(self.fit_critic, minibatch, self.device))
        return averaged([actor_report, *reports]) | {"explained_variance": targets.explained_variance(rollout.valid)}

    def update_actor(self, batch: Minibatch) -> Tensors:
        """Once for each rollout, on all of it, which is too large a step to gain from the native engine."""
        raise NotImplementedError

    @hot
    def fit_critic(self, tensors: Tensors) -> Tensors:
        batch = Minibatch.of(tensors)
        loss = losses.mean_squared_error(self.policy.value(batch.inputs), batch.returns, batch.weight)
        self.critic_optimizer.step(loss, trainable(*self.policy.critic_parts()), self.hp.learning_rate)
        return {"value_loss": loss}


class VPGConfig(FittedCriticConfig):
    policy_learning_rate: NonNegativeSchedule
    ent_coef: NonNegativeSchedule


class VPG(FittedCritic[VPGConfig]):
    Config = VPGConfig

    def __init__(self, config: VPGConfig, task: Task) -> None:
        super().__init__(config, task)
        self.actor_optimizer = Adam(trainable(*self.policy.actor_parts()))

    def update_actor(self, batch: Minibatch) -> Tensors:
        distribution = self.policy.distribution(batch.inputs)
        log_prob = distribution.log_prob(batch.action)
        policy_loss = losses.policy_gradient_loss(log_prob, self.advantage(batch), batch.weight)
        entropy = losses.weighted_mean(distribution.entropy(), batch.weight)
        loss = policy_loss - self.hp.ent_coef * entropy
        self.actor_optimizer.step(loss, trainable(*self.policy.actor_parts()), self.hp.policy_learning_rate)
        return {"policy_loss": policy_loss, "entropy": entropy}
