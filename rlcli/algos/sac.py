"""Soft actor-critic (Haarnoja et al., 2018), with a fixed or a learned temperature."""

import math
from typing import Annotated, Any, ClassVar, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from rlcli.algos.base import StateDependentExploration, Task
from rlcli.algos.critics import ActorAndCritics, CriticsConfig, joined
from rlcli.algos.off_policy import View
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.schedule import Schedule
from rlcli.base.settings import Hyperparameter, NonNegativeSchedule
from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.continuous import SquashedPolicy


class SACConfig(CriticsConfig, StateDependentExploration):
    ent_coef: Literal["auto"] | NonNegativeSchedule
    ent_coef_init: Annotated[float, Field(gt=0)]
    target_entropy: Literal["auto"] | Hyperparameter


class SAC(ActorAndCritics):
    Config: ClassVar[Any] = SACConfig

    def __init__(self, config: Any, task: Task, critic_outputs: int = 1) -> None:
        super().__init__(config, task, critic_outputs)
        self.log_temperature = nn.Parameter(torch.tensor([math.log(config.ent_coef_init)]))
        self.temperature_optimizer = Adam([self.log_temperature])

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> SquashedPolicy:
        period, is_correlated = config.sde_period(config.train_freq), config.noise_type != "normal"
        return SquashedPolicy(spec, net, config.standardize_obs, True, is_correlated, period, not cls.has_targets)

    @property
    def temperature(self) -> Tensor:
        return self.log_temperature.detach()[0].exp() if self.config.ent_coef == "auto" else self.hp.ent_coef

    def next_step(self, batch: Tensors, online: View) -> tuple[Tensor, Tensor, Tensor]:
        """The next action; the reward, with that action's entropy bonus; and the discount on its value."""
        action, log_prob = self.policy.sample(self.for_actor(online.later), batch["noise"][0])
        reward, discount = self.reward_and_discount(batch)
        return action, reward - discount * self.temperature * log_prob, discount

    def critic_losses(self, batch: Tensors, online: View) -> tuple[Tensor, Tensor]:
        values = self.critics(joined(online.now, batch["action"]))
        with torch.no_grad():
            action, reward, discount = self.next_step(batch, online)
            following = self.target_critics(joined(self.view(self.target_features, batch).later, action))
        return self.regress(values, following, reward[:, None], discount[:, None])

    def regress(self, values: Tensor, following: Tensor, reward: Tensor, discount: Tensor) -> tuple[Tensor, Tensor]:
        """Losses and errors, from the critics' `[critic, row, output]` now and at the next step."""
        errors = (values - reward - discount * following.amin(0))[..., 0]
        return 0.5 * errors.square().sum(0), errors.abs().mean(0)

    def worth(self, values: Tensor) -> Tensor:
        """What the actor takes the critics to say."""
        return values[..., 0].amin(0)

    def improve_actor(self, batch: Tensors, features: Tensor) -> Tensors:
        weight, rate, temperature = batch["weight"], self.hp.learning_rate, self.temperature
        action, log_prob = self.policy.sample(self.for_actor(features), batch["noise"][1], learning=True)
        loss = (weight * (temperature * log_prob - self.worth(self.critics(joined(features, action))))).sum()
        self.actor_optimizer.step(loss, trainable(*self.policy.actor_parts()), rate)
        entropy = -(weight * log_prob.detach()).sum() / weight.sum()
        if self.config.ent_coef == "auto":
            target = (
                self.hp.target_entropy if isinstance(self.config.target_entropy, Schedule) else -self.policy.actions
            )
            self.temperature_optimizer.step(self.log_temperature[0] * (entropy - target), [self.log_temperature], rate)
        return {"actor_loss": loss, "entropy": entropy, "temperature": temperature}
