"""Behaviour cloning: maximum likelihood on demonstrations. It collects nothing, and its steps count updates."""

from typing import Any

from rlcli.algos.base import AlgoConfig, Algorithm, Task, averaged
from rlcli.algos.off_policy import View
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.settings import Count, NonNegativeSchedule, Size, Text
from rlcli.data.demonstrations import as_replay
from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.memory import Memory
from rlcli.nets.policy import ActorCritic

_UPDATES_AT_A_TIME = 10


class BCConfig(AlgoConfig):
    dataset: Text
    learning_rate: NonNegativeSchedule
    batch_size: Size
    ent_coef: NonNegativeSchedule
    burn_in: Count


class BC(Algorithm):
    """Its policy has a critic that it never trains, so that PPO and its kin can start from it."""

    Config = BCConfig

    def __init__(self, config: BCConfig, task: Task) -> None:
        super().__init__(config, task)
        length = min(task.net.sequence_length, config.batch_size) if task.net.memory else 0
        self.replay = as_replay(
            task.demonstrations, task.spec, self.policy.memory_sizes(Memory), length, config.burn_in
        )
        for episode in task.demonstrations:
            self.policy.readers.observe(episode)
        self.optimizer = Adam(trainable(*self.policy.actor_parts()))

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> ActorCritic:
        return ActorCritic(spec, net, config.standardize_obs)

    @property
    def rollout_length(self) -> int:
        return 0

    def updates_per_rollout(self) -> int:
        return _UPDATES_AT_A_TIME

    def learn_from(self, batch: Arrays) -> dict[str, float]:
        replay, size = self.replay, self.config.batch_size // (self.replay.length or 1)
        samples = (replay.windows(*replay.draw(size, self.rng), self.rng) for _ in range(_UPDATES_AT_A_TIME))
        return averaged([self.learn(self.tensors(sample)) for sample in samples])

    @hot
    def learn(self, batch: Tensors) -> Tensors:
        features = View(self.policy, self.policy.features, batch).now
        distribution, weight = self.policy.head(self.policy.actor(features), batch.get("mask")), batch["weight"]
        loss = -(weight * distribution.log_prob(batch["action"])).sum()
        entropy = (weight * distribution.entropy()).sum()
        self.optimizer.step(
            loss - self.hp.ent_coef * entropy, trainable(*self.policy.actor_parts()), self.hp.learning_rate
        )
        return {"loss": loss, "entropy": entropy}
