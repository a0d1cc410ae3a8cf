"""Deep Q-learning (Mnih et al., 2015), with double Q-learning and dueling heads as options."""

import copy
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from rlcli.algos.base import Keys, Supports, Task
from rlcli.algos.off_policy import OffPolicy, OffPolicyConfig, follow, huber
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.settings import NonNegative, PositiveSchedule, Probability, Settings, Size
from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.heads import chosen
from rlcli.nets.q_values import QPolicy


class EpsilonGreedy(Settings):
    exploration_initial_eps: Probability
    exploration_final_eps: Probability
    exploration_fraction: Probability

    def epsilon(self, progress: float) -> float:
        done = min(progress / self.exploration_fraction, 1) if self.exploration_fraction else 1
        return self.exploration_initial_eps + done * (self.exploration_final_eps - self.exploration_initial_eps)


class DQNConfig(OffPolicyConfig, EpsilonGreedy):
    target_update_interval: Size
    max_grad_norm: PositiveSchedule
    adam_eps: NonNegative
    double: bool
    dueling: bool

    adjustable: ClassVar[Keys] = (
        *OffPolicyConfig.adjustable,
        *EpsilonGreedy.model_fields,
        "target_update_interval",
        "double",
    )


def of_action(outputs: Tensor, action: Tensor) -> Tensor:
    """`[row, atom]` from `[row, action, atom]`."""
    return chosen(outputs.transpose(1, 2), action[:, None])


class DQN(OffPolicy):
    """Its variants replace `backup` or `losses`."""

    Config: ClassVar[Any] = DQNConfig
    supports = Supports(actions=("discrete",))
    policy: QPolicy

    def __init__(self, config: Any, task: Task) -> None:
        super().__init__(config, task)
        self.target = copy.deepcopy(self.policy.network).requires_grad_(False)
        self.optimizer = Adam(trainable(self.policy.network), config.adam_eps)

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> QPolicy:
        return QPolicy(spec, net, config.standardize_obs, config.dueling)

    def set_progress(self, progress: float) -> None:
        super().set_progress(progress)
        self.policy.epsilon.fill_(1 if self.is_warming_up else self.config.epsilon(progress))

    def update(self, batch: Arrays) -> dict[str, float]:
        steps, interval = self.counts["steps"], self.config.target_update_interval
        if (steps + self.rollout_length * self.task.copies) // interval > steps // interval:
            follow(self.target, self.policy.network, self.hp.tau)
        return super().update(batch) | {"epsilon": self.policy.epsilon.item()}

    def noise(self, rows: int) -> Arrays:
        """One draw of any noisy weights for each of the three passes."""
        return {"noise": self.rng.random((3, 1, size), np.float32)} if (size := self.target.noise_size) else {}

    @hot
    def learn(self, batch: Tensors) -> Tensors:
        network, noise = self.policy.network, batch.get("noise", [None] * 3)
        online = self.view(network.features, batch)
        taken = of_action(network(online.now, noise[0]), batch["action"][:, 0])
        with torch.no_grad():
            later = self.target(self.view(self.target.features, batch).later, noise[1])
            judged = network(online.later, noise[2]) if self.config.double else later
            following = self.backup(later, self.policy.q_values(judged, batch.get("next.mask")))
            reward, discount = self.reward_and_discount(batch)
        losses, errors = self.losses(taken, following, reward[:, None], discount[:, None])
        loss = (batch["weight"] * losses).sum()
        grad_norm = self.optimizer.step(
            loss, trainable(self.policy.network), self.hp.learning_rate, self.hp.max_grad_norm
        )
        q_value = (batch["weight"] * self.policy.q_values(taken, None)).sum() / batch["weight"].sum()
        return {"loss": loss, "q_value": q_value, "grad_norm": grad_norm, "error": errors}

    def backup(self, later: Tensor, q_values: Tensor) -> Tensor:
        """The next state's atoms, from the target's outputs and the masked values that choose among them."""
        return of_action(later, q_values.argmax(-1))

    def losses(self, taken: Tensor, following: Tensor, reward: Tensor, discount: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's loss, and the error that sets its priority."""
        errors = (taken - reward - discount * following)[:, 0]
        return huber(errors), errors
