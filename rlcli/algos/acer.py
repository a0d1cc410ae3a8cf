"""Actor-critic with experience replay (Wang et al., 2017), for a discrete choice."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from rlcli.algos.base import Supports, Task
from rlcli.algos.off_policy import OffPolicy, OffPolicyConfig, follow
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.errors import UsageError
from rlcli.base.settings import NonNegativeSchedule, PositiveSchedule
from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.encoders import Features
from rlcli.nets.heads import Distribution, chosen, masked
from rlcli.nets.layers import Mlp
from rlcli.nets.policy import Policy


class ACERConfig(OffPolicyConfig):
    correction_term: PositiveSchedule
    delta: NonNegativeSchedule
    ent_coef: NonNegativeSchedule
    q_coef: NonNegativeSchedule
    max_grad_norm: PositiveSchedule


class AcerPolicy(Policy):
    def __init__(self, spec: Spec, net: NetConfig, standardize: bool) -> None:
        super().__init__(spec, net, standardize)
        self.features = Features(self.actor_shapes, net, "actor")
        self.actor = Mlp(self.features.size, self.hidden, net, spec.actions.choices[0], gain=0.01)
        self.critic = Mlp(self.features.size, self.critic_hidden, net, spec.actions.choices[0])

    def decide(self, inputs: Tensors) -> Tensors:
        features, memory = self.features(self.readers(inputs))
        log_probs = masked(self.actor(features), inputs.get("mask")).log_softmax(-1)
        return {"action": Distribution([log_probs]).sample(inputs.get("noise")), "behaviour": log_probs.exp(), **memory}


def retrace(one_step: Tensor, q_taken: Tensor, discount: Tensor, trace: Tensor) -> Tensor:
    """Retrace targets (Munos et al., 2016) over `[time, sequence]`. `trace` is the truncated ratio, or 0."""
    targets = one_step.clone()
    for time in reversed(range(len(targets) - 1)):
        targets[time] += discount[time] * trace[time + 1] * (targets[time + 1] - q_taken[time + 1])
    return targets


class ACER(OffPolicy):
    Config = ACERConfig
    supports = Supports(actions=("discrete",), native=False)

    def __init__(self, config: ACERConfig, task: Task) -> None:
        if config.n_steps != 1 or config.her:
            raise UsageError("ACER's Retrace takes the place of algo.n_steps, and allows no algo.her.")
        super().__init__(config, task, sequences=True, extras={"behaviour": task.spec.actions.choices[0]})
        self.average = copy.deepcopy(self._actor()).requires_grad_(False)
        self.optimizer = Adam(trainable(self.policy), eps=1e-5)

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> AcerPolicy:
        return AcerPolicy(spec, net, config.standardize_obs)

    def _actor(self) -> nn.ModuleList:
        return nn.ModuleList([self.policy.features, self.policy.actor])

    def learn(self, batch: Tensors) -> Tensors:
        policy, hp, weight, action, mask = (
            self.policy,
            self.hp,
            batch["weight"],
            batch["action"][:, 0],
            batch.get("mask"),
        )
        view = self.view(policy.features, batch)
        probs, q_values = masked(policy.actor(view.now), mask).softmax(-1), policy.critic(view.now)
        with torch.no_grad():
            average = masked(self.average[1](self.view(self.average[0], batch).now), mask).softmax(-1)
            next_probs = masked(policy.actor(view.later), batch.get("next.mask")).softmax(-1)
            reward, discount = self.reward_and_discount(batch)
            one_step = reward + discount * (next_probs * policy.critic(view.later)).sum(-1)
            ratios, value = probs / (batch["behaviour"] + 1e-8), (probs * q_values).sum(-1)
            ratio = chosen(ratios, action)
            columns = one_step, chosen(q_values, action), discount, ratio.clamp(max=1) * (weight > 0)
            target = retrace(*(column.view(self.replay.rows_per_sequence, -1) for column in columns)).flatten()
            # The taken action's weight is truncated, and the critic makes up for what that leaves out.
            taken = action[:, None] == torch.arange(probs.shape[1], device=self.device)
            truncated = taken * (ratio.clamp(max=hp.correction_term) * (target - value))[:, None]
            correction = (1 - hp.correction_term / (ratios + 1e-8)).clamp(min=0) * probs * (q_values - value[:, None])
            log_probs = (probs + 1e-8).log()
            ascent = (truncated + correction) / (probs + 1e-8) - hp.ent_coef * (log_probs + 1)
            # The trust region: remove what would raise the KL from the average policy faster than `delta`.
            slope = -average / (probs + 1e-8)
            ascent -= slope * (((slope * ascent).sum(-1) - hp.delta) / slope.square().sum(-1)).clamp(min=0)[:, None]
        q_loss = 0.5 * (weight * (errors := chosen(q_values, action) - target).square()).sum()
        loss = hp.q_coef * q_loss - (weight * (ascent * probs).sum(-1)).sum()
        self.optimizer.step(loss, trainable(policy), hp.learning_rate, hp.max_grad_norm)
        follow(self.average, self._actor(), hp.tau)
        return {"q_loss": q_loss, "entropy": -(weight * (probs * log_probs).sum(-1)).sum(), "error": errors}
