"""Vanilla policy gradient: one step for the actor on each rollout, and a critic that is fitted apart."""

from typing import Any

from rlcli.algos.base import Task, averaged
from rlcli.algos.on_policy import OnPolicy, OnPolicyConfig, explained_variance
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.settings import NonNegativeSchedule, Size
from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Arrays


class FittedCriticConfig(OnPolicyConfig):
    learning_rate: NonNegativeSchedule
    batch_size: Size
    n_critic_updates: Size

    adjustable = ("n_steps", "batch_size", "n_critic_updates")


class FittedCritic(OnPolicy):
    """Subclasses give `improve_actor`."""

    def __init__(self, config: Any, task: Task) -> None:
        super().__init__(config, task)
        self.critic_optimizer = Adam(trainable(*self.policy.critic_parts()), eps=1e-5)

    def updates_per_rollout(self) -> float:
        return self.config.n_critic_updates * super().updates_per_rollout()

    def update(self, batch: Arrays) -> dict[str, float]:
        batch = self.with_advantages(batch, self.hp.now["gae_lambda"])
        reports = [self.improve_actor(self.whole(batch))]
        minibatches = self.minibatches(batch, self.config.batch_size).epochs(self.config.n_critic_updates, self.rng)
        return averaged([*reports, *map(self.fit_critic, minibatches)]) | {
            "explained_variance": explained_variance(batch)
        }

    def improve_actor(self, batch: Tensors) -> Tensors:
        """Once for each rollout, on all of it, which is too large a step to gain from the native engine."""
        raise NotImplementedError

    @hot
    def fit_critic(self, batch: Tensors) -> Tensors:
        loss = (batch["weight"] * (self.policy.value(batch) - batch["return"]).square()).sum()
        self.critic_optimizer.step(loss, trainable(*self.policy.critic_parts()), self.hp.learning_rate)
        return {"value_loss": loss}


class VPGConfig(FittedCriticConfig):
    policy_learning_rate: NonNegativeSchedule
    ent_coef: NonNegativeSchedule


class VPG(FittedCritic):
    Config = VPGConfig

    def __init__(self, config: VPGConfig, task: Task) -> None:
        super().__init__(config, task)
        self.actor_optimizer = Adam(trainable(*self.policy.actor_parts()))

    def improve_actor(self, batch: Tensors) -> Tensors:
        distribution, weight = self.policy.distribution(batch), batch["weight"]
        policy_loss = -(weight * self.advantage(batch) * distribution.log_prob(batch["action"])).sum()
        entropy = (weight * distribution.entropy()).sum()
        loss = policy_loss - self.hp.ent_coef * entropy
        self.actor_optimizer.step(loss, trainable(*self.policy.actor_parts()), self.hp.policy_learning_rate)
        return {"policy_loss": policy_loss, "entropy": entropy}
