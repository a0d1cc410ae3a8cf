"""Neural fictitious self-play (Heinrich and Silver, 2016): DQN finds a best response, and a second net its average."""

from typing import Any

import torch
from torch import Tensor

from rlcli.algos.base import Supports, Task
from rlcli.algos.dqn import DQN, DQNConfig
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.settings import NonNegativeSchedule, Probability, Size
from rlcli.data.reservoir import Reservoir
from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.encoders import Features
from rlcli.nets.heads import ActionHead, Distribution
from rlcli.nets.layers import Mlp
from rlcli.nets.memory import Stateful
from rlcli.nets.q_values import QPolicy


class NFSPConfig(DQNConfig):
    anticipation: Probability
    reservoir_size: Size
    average_learning_rate: NonNegativeSchedule


class FictitiousPolicy(QPolicy):
    """The average policy. In training, a seat plays the best response instead for a share of its episodes."""

    def __init__(self, spec: Spec, net: NetConfig, config: NFSPConfig) -> None:
        super().__init__(spec, net, config.standardize_obs, config.dueling)
        self.anticipation, self.noise_size = config.anticipation, self.noise_size + 1
        self.features = Features(self.actor_shapes, net, "average")
        self.body = Mlp(self.features.size, self.hidden, net)
        self.head = ActionHead(self.body.size, spec.actions, net)
        # Above zero for the best response, and under it for the average.
        self.role = Stateful("memory.role", 1)

    def average(self, inputs: Tensors) -> Distribution:
        return self.head(self.body(self.features(self.readers(inputs))[0]), inputs.get("mask"))

    def decide(self, inputs: Tensors) -> Tensors:
        return {"action": self.average(inputs).sample(inputs.get("noise"))}

    @hot
    def explore(self, inputs: Tensors) -> Tensors:
        role, noise = inputs["memory.role"], inputs["noise"]
        role = torch.where(role == 0, torch.where(noise[:, -1:] < self.anticipation, 1.0, -1.0), role)
        best = super().decide(inputs | {"noise": noise[:, :-1]})["action"]
        return {"action": torch.where(role > 0, best, self.decide(inputs)["action"]), "next.memory.role": role}


class NFSP(DQN):
    Config = NFSPConfig
    supports = Supports(actions=("discrete",), memory=False, players=2)
    policy: FictitiousPolicy

    def __init__(self, config: NFSPConfig, task: Task) -> None:
        super().__init__(config, task)
        self.reservoir = Reservoir(task.spec, config.reservoir_size)
        self.average_optimizer = Adam(self._averaging())

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> FictitiousPolicy:
        return FictitiousPolicy(spec, net, config)

    def _averaging(self) -> list[Any]:
        return trainable(self.policy.features, self.policy.body, self.policy.head)

    def update(self, batch: Arrays) -> dict[str, float]:
        self.reservoir.add(batch, batch["valid"] & (batch["next.memory.role"][..., 0] > 0), self.rng)
        return super().update(batch)

    def gradient_step(self, batch: Tensors) -> Tensors:
        if not self.reservoir.seen:
            return self.learn(batch)
        return self.learn(batch) | self.imitate(self.tensors(self.reservoir.sample(self.config.batch_size, self.rng)))

    def losses(self, taken: Tensor, following: Tensor, reward: Tensor, discount: Tensor) -> tuple[Tensor, Tensor]:
        """Squared, as an equilibrium rests on mean payoffs, and DQN's Huber loss discounts the large ones."""
        _, errors = super().losses(taken, following, reward, discount)
        return 0.5 * errors.square(), errors

    @hot
    def imitate(self, batch: Tensors) -> Tensors:
        loss = -self.policy.average(batch).log_prob(batch["action"]).mean()
        self.average_optimizer.step(loss, self._averaging(), self.hp.average_learning_rate)
        return {"average_loss": loss}

    def get_extra_state(self) -> dict[str, Any]:
        return super().get_extra_state() | {"reservoir": self.reservoir.state()}

    def set_extra_state(self, state: Any) -> None:
        super().set_extra_state(state)
        self.reservoir.restore(state["reservoir"])
