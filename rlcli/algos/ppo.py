"""Proximal policy optimisation (Schulman et al., 2017), and MAPPO (Yu et al., 2022)."""

from typing import Annotated, Literal

import torch

from rlcli.algos.base import Supports, Task, averaged
from rlcli.algos.on_policy import OnPolicy, OnPolicyConfig, explained_variance
from rlcli.algos.optimizers import Adam, Muon, trainable
from rlcli.base.settings import LowerCase, NonNegativeSchedule, PositiveSchedule, Size
from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Arrays


class PPOConfig(OnPolicyConfig):
    learning_rate: NonNegativeSchedule
    batch_size: Size
    n_epochs: Size
    clip_range: PositiveSchedule
    clip_range_vf: PositiveSchedule | None
    ent_coef: NonNegativeSchedule
    vf_coef: NonNegativeSchedule
    max_grad_norm: PositiveSchedule
    target_kl: PositiveSchedule | None
    optimizer: Annotated[Literal["adam", "muon"], LowerCase] = "adam"

    adjustable = ("n_steps", "batch_size", "n_epochs", "clip_range_vf", "target_kl", "normalize_advantage")


class PPO(OnPolicy):
    Config = PPOConfig
    config: PPOConfig

    def __init__(self, config: PPOConfig, task: Task) -> None:
        super().__init__(config, task)
        if config.optimizer == "muon":
            self.optimizer: Adam = Muon(trainable(self.policy), trainable(*self.policy.output_layers()), eps=1e-5)
        else:
            self.optimizer = Adam(trainable(self.policy), eps=1e-5)

    def update(self, batch: Arrays) -> dict[str, float]:
        batch = self.with_advantages(batch, self.hp.now["gae_lambda"])
        reports = []
        for minibatch in self.minibatches(batch, self.config.batch_size).epochs(self.config.n_epochs, self.rng):
            reports.append(self.learn(minibatch))
            if self.config.target_kl and reports[-1]["approx_kl"].item() > 1.5 * self.hp.now["target_kl"]:
                break
        return averaged(reports) | {"explained_variance": explained_variance(batch)}

    @hot
    def learn(self, batch: Tensors) -> Tensors:
        hp, weight, advantage = self.hp, batch["weight"], self.advantage(batch)
        distribution, value = self.policy(batch)

        # Padding has no action of its own, and its ratio could overflow.
        log_ratio = (distribution.log_prob(batch["action"]) - batch["log_prob"]) * (weight > 0)
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - hp.clip_range, 1 + hp.clip_range)
        policy_loss = -(weight * torch.minimum(advantage * ratio, advantage * clipped_ratio)).sum()

        if self.config.clip_range_vf:
            value = batch["value"] + (value - batch["value"]).clamp(-hp.clip_range_vf, hp.clip_range_vf)
        value_loss = (weight * (value - batch["return"]).square()).sum()
        entropy = (weight * distribution.entropy()).sum()

        loss = policy_loss + hp.vf_coef * value_loss - hp.ent_coef * entropy
        grad_norm = self.optimizer.step(loss, trainable(self.policy), hp.learning_rate, hp.max_grad_norm)
        return {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "approx_kl": (weight * (ratio - 1 - log_ratio)).sum(),
            "clip_fraction": (weight * (ratio != clipped_ratio)).sum(),
            "grad_norm": grad_norm,
        }


class MAPPO(PPO):
    """PPO whose critic also sees the env's global state."""

    supports = Supports(global_state=True)
