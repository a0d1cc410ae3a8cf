"""Generative adversarial imitation (Ho and Ermon, 2016): a discriminator rewrites the rewards of an inner algorithm."""

from typing import Any, Literal

import numpy as np
import torch
from pydantic import ConfigDict
from torch import Tensor, nn

from rlcli.algos.base import AlgoConfig, Algorithm, Task, averaged
from rlcli.algos.on_policy import OnPolicy
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.errors import UsageError
from rlcli.base.instantiate import locate
from rlcli.base.settings import NonNegativeSchedule, Size, Text, validate
from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.encoders import Encoder
from rlcli.nets.layers import Mlp
from rlcli.nets.policy import Policy


class GAILConfig(AlgoConfig):
    """Its other keys are the inner algorithm's."""

    model_config = ConfigDict(extra="allow")

    inner: Text
    dataset: Text
    discriminator_learning_rate: NonNegativeSchedule
    discriminator_updates: Size
    discriminator_batch_size: Size
    reward_sign: Literal["auto", "positive", "negative"]

    def inner_parts(self) -> tuple[type[OnPolicy], AlgoConfig]:
        algorithm = locate(self.inner, "algo.inner")
        if not (isinstance(algorithm, type) and issubclass(algorithm, OnPolicy)):
            raise UsageError(f"algo.inner={self.inner} should be an on-policy algorithm, such as PPO or TRPO.")
        own = GAILConfig.model_fields.keys() - AlgoConfig.model_fields.keys()
        return algorithm, validate(algorithm.Config, self.model_dump(exclude=own), "algo")


class GAIL(Algorithm):
    Config = GAILConfig

    def __init__(self, config: GAILConfig, task: Task) -> None:
        super().__init__(config, task)
        algorithm, inner_config = config.inner_parts()
        self.inner = algorithm(inner_config, task)
        self.policy, actions = self.inner.policy, task.spec.actions
        self.encoder = Encoder(self.policy.actor_shapes, task.net)
        self.judge = Mlp(self.encoder.size + actions.continuous + sum(actions.choices), (64, 64), task.net, outputs=1)
        self.optimizer = Adam(trainable(self.encoder, self.judge))
        self._names = (*self.policy.actor_shapes, "action")
        self._expert = {
            name: np.concatenate([episode[name][:, 0] for episode in task.demonstrations]) for name in self._names
        }
        # A reward's sign decides whether an episode is better long or short, so follow the demonstrations.
        seeks_an_end = np.mean([episode["terminated"].any() for episode in task.demonstrations]) > 0.5
        self._is_negative = bool(seeks_an_end) if config.reward_sign == "auto" else config.reward_sign == "negative"

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> Policy:
        algorithm, inner_config = config.inner_parts()
        return algorithm.make_policy(inner_config, net, spec)

    @property
    def rollout_length(self) -> int:
        return self.inner.rollout_length

    def updates_per_rollout(self) -> float:
        return self.inner.updates_per_rollout() + self.config.discriminator_updates

    def set_progress(self, progress: float) -> None:
        super().set_progress(progress)
        self.inner.set_progress(progress)

    def _logits(self, rows: Tensors) -> Tensor:
        """High for what looks like the expert. The demonstrations' actions were clipped, so all are."""
        actions = self.task.spec.actions
        values, choices = rows["action"].tensor_split([actions.continuous], -1)
        parts = [self.encoder(self.policy.readers(rows)), values.clamp(-1, 1) if actions.bounded.all() else values]
        parts += [choices[:, [at]] == torch.arange(size, device=self.device) for at, size in enumerate(actions.choices)]
        return self.judge(torch.cat(parts, -1))[:, 0]

    @hot
    def discriminate(self, rows: Tensors) -> Tensors:
        """The first half of the rows are the expert's."""
        expert, own = self._logits(rows).chunk(2)
        loss = nn.functional.softplus(-expert).mean() + nn.functional.softplus(own).mean()
        self.optimizer.step(loss, trainable(self.encoder, self.judge), self.hp.discriminator_learning_rate)
        return {"discriminator_loss": loss, "discriminator_accuracy": torch.cat([expert > 0, own < 0]).float().mean()}

    def learn_from(self, batch: Arrays) -> dict[str, float]:
        if not batch["valid"].any():
            return {}
        own, reports = {name: batch[name][batch["valid"]] for name in self._names}, []
        for _ in range(self.config.discriminator_updates):
            theirs, ours = (
                self.rng.integers(len(side["action"]), size=self.config.discriminator_batch_size)
                for side in (self._expert, own)
            )
            rows = {name: np.concatenate([self._expert[name][theirs], own[name][ours]]) for name in self._names}
            reports.append(self.discriminate(self.tensors(rows)))
        with torch.no_grad():
            sign, reward = -1 if self._is_negative else 1, np.zeros_like(batch["reward"])
            reward[batch["valid"]] = sign * nn.functional.softplus(sign * self._logits(self.tensors(own))).cpu().numpy()
        return averaged(reports) | self.inner.learn_from(batch | {"reward": reward})
