"""Deep Q-learning: https://doi.org/10.1038/nature14236

Adam takes the place of the paper's RMSprop, and the gradient's norm is clipped. Double Q-learning
(https://arxiv.org/abs/1509.06461) and a dueling head (https://arxiv.org/abs/1511.06581) are options.
"""

from typing import Annotated, ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor

from rlcli.algos import losses
from rlcli.algos.config import EpsilonGreedy, Supports, Task
from rlcli.algos.off_policy import OffPolicy, OffPolicyConfig
from rlcli.algos.optimizers import Adam, polyak_update, target_copy, trainable
from rlcli.base.settings import Mark, NonNegative, PositiveSchedule, Size
from rlcli.data.batches import ReplaySample, Rollout
from rlcli.engine.steps import Tensors, hot, set_scalar
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.heads import chosen
from rlcli.nets.q_values import QPolicy


class DQNConfig(OffPolicyConfig, EpsilonGreedy):
    target_update_interval: Annotated[Size, Mark.ADJUSTABLE]
    max_grad_norm: PositiveSchedule
    adam_eps: NonNegative
    double: Annotated[bool, Mark.ADJUSTABLE]
    dueling: bool


ConfigT = TypeVar("ConfigT", bound=DQNConfig)


def of_action(outputs: Tensor, action: Tensor) -> Tensor:
    """`[row, atom]` from `[row, action, atom]`."""
    return chosen(outputs.transpose(1, 2), action[:, None])


class DQN(OffPolicy[ConfigT, QPolicy]):
    """The network outputs `[row, action, atom]`, where the atoms are the numbers that describe an action's return.

    Here there is one, the Q value. QR-DQN and Rainbow have many, for a distribution. Variants replace `bootstrap` or
    `td_loss`.
    """

    Config: ClassVar[type[DQNConfig]] = DQNConfig
    supports = Supports(actions=("discrete",))

    def __init__(self, config: ConfigT, task: Task) -> None:
        super().__init__(config, task)
        self.target = target_copy(self.policy.network)
        self.optimizer = Adam(trainable(self.policy.network), config.adam_eps)

    @classmethod
    def make_policy(cls, config: ConfigT, net: NetConfig, spec: Spec) -> QPolicy:
        return QPolicy(spec, net, config.standardize_obs, config.dueling)

    def set_progress(self, progress: float) -> None:
        super().set_progress(progress)
        set_scalar(self.policy.epsilon, 1 if self.is_warming_up else self.config.epsilon(progress))

    def update(self, rollout: Rollout) -> dict[str, float]:
        steps, interval = self.counts.steps, self.config.target_update_interval
        if (steps + self.steps_per_rollout) // interval > steps // interval:
            polyak_update(self.target, self.policy.network, self.hp.tau)
        return super().update(rollout) | {"epsilon": self.policy.epsilon.item()}

    @hot
    def learn(self, tensors: Tensors) -> Tensors:
        sample, network, hp = ReplaySample.of(tensors), self.policy.network, self.hp

        # Q(s, a). Only a network with noisy weights, as Rainbow has, takes any noise.
        features = self.features_of(sample, network.features)
        q = of_action(network(features.current, sample.noise.get("online")), sample.action[:, 0])

        # Q_target(s', a'), where the target network chooses a', or with `double` the online one.
        with torch.no_grad():
            target_features = self.features_of(sample, self.target.features)
            target_outputs = self.target(target_features.next, sample.noise.get("target"))
            chooser = network(features.next, sample.noise.get("double")) if self.config.double else target_outputs
            next_q = self.bootstrap(target_outputs, self.policy.q_values(chooser, sample.next_mask))
            reward, discount = self.reward_and_discount(sample)

        # Move Q(s, a) towards r + gamma * Q_target(s', a').
        row_losses, errors = self.td_loss(q, reward[:, None], discount[:, None], next_q)
        loss = losses.weighted_mean(row_losses, sample.weight)
        grad_norm = self.optimizer.step(loss, trainable(network), hp.learning_rate, hp.max_grad_norm)
        q_value = losses.weighted_mean(self.policy.q_values(q, None), sample.weight) / sample.weight.sum()
        return {"loss": loss, "q_value": q_value, "grad_norm": grad_norm, "error": errors}

    def bootstrap(self, target_outputs: Tensor, next_q_values: Tensor) -> Tensor:
        """The next state's atoms: the target's for the best legal action."""
        return of_action(target_outputs, next_q_values.argmax(-1))

    def td_loss(self, q: Tensor, reward: Tensor, discount: Tensor, next_q: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's loss, and the error that sets its priority, from `[row, atom]`."""
        errors = losses.td_error(q, reward, discount, next_q)[:, 0]
        return losses.huber(errors), errors

    def noise(self, rows: int) -> Arrays:
        """One draw of any noisy weights for each of the three passes."""
        if not self.target.noise_size:
            return {}
        online, target, double = self.rng.random((3, 1, self.target.noise_size), np.float32)
        return {"online": online, "target": target, "double": double}
