"""Twin delayed DDPG (Fujimoto et al., 2018). With one critic, no delay and no target noise, it is DDPG."""

import copy
from typing import Any

import torch
from torch import Tensor

from rlcli.algos.base import Task
from rlcli.algos.critics import ActorAndCritics, CriticsConfig, joined
from rlcli.algos.off_policy import View, follow
from rlcli.algos.optimizers import trainable
from rlcli.base.settings import NonNegativeSchedule
from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.continuous import SquashedPolicy


class TD3Config(CriticsConfig):
    target_policy_noise: NonNegativeSchedule
    target_noise_clip: NonNegativeSchedule


class TD3(ActorAndCritics):
    Config = TD3Config

    def __init__(self, config: TD3Config, task: Task) -> None:
        super().__init__(config, task)
        self.target_actor = copy.deepcopy(self.policy.actor).requires_grad_(False)

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> SquashedPolicy:
        return SquashedPolicy(spec, net, config.standardize_obs, False, config.noise_type != "normal")

    def critic_losses(self, batch: Tensors, online: View) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            later, limit = self.view(self.target_features, batch).later, self.hp.target_noise_clip
            smoothing = (self.hp.target_policy_noise * batch["noise"][0]).clamp(-limit, limit)
            action = (self.target_actor(self.for_actor(later))[0].tanh() + smoothing).clamp(-1, 1)
            reward, discount = self.reward_and_discount(batch)
            target = reward + discount * self.target_critics(joined(later, action))[..., 0].amin(0)
        errors = self.critics(joined(online.now, batch["action"]))[..., 0] - target
        return errors.square().sum(0), errors.abs().mean(0)

    def improve_actor(self, batch: Tensors, features: Tensor) -> Tensors:
        values = self.critics(joined(features, self.policy.mode(self.for_actor(features))))[0, :, 0]
        loss = -(batch["weight"] * values).sum()
        self.actor_optimizer.step(loss, trainable(self.policy.actor), self.hp.learning_rate)
        follow(self.target_actor, self.policy.actor, self.hp.tau)
        return {"actor_loss": loss}
