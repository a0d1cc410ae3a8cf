"""What stands between the env's rewards and an algorithm: a model that replaces them, and their scaling."""

from typing import ClassVar, Generic, TypeVar

import numpy as np
import torch
from pydantic import ConfigDict
from torch import Tensor, nn

from rlcli.algos.config import AlgoConfig, Hyperparameters, Task
from rlcli.base.settings import Text
from rlcli.data.batches import Rollout
from rlcli.envs.rows import rows_of
from rlcli.nets.policy import Policy
from rlcli.nets.preprocessing import RunningMeanVariance


class RewardModelConfig(AlgoConfig):
    """The `algo` section, where `_target_` names a reward model. The keys that it doesn't declare are `inner`'s."""

    model_config = ConfigDict(extra="allow")

    # The algorithm that learns from the model's rewards.
    inner: Text


ConfigT = TypeVar("ConfigT", bound=RewardModelConfig)


class RewardModel(nn.Module, Generic[ConfigT]):
    """Learns from each rollout, and then gives it new rewards. Scores stay the env's own."""

    Config: ClassVar[type[RewardModelConfig]] = RewardModelConfig

    def __init__(self, config: ConfigT, task: Task, policy: Policy) -> None:
        super().__init__()
        self.config, self.task, self.rng = config, task, task.rng
        self.hp = Hyperparameters(config)
        # Shared with the policy, so that both see observations on the same scale.
        self.preprocessor = policy.preprocessor

    def update(self, rollout: Rollout) -> dict[str, float]:
        """Returns metrics."""
        raise NotImplementedError

    def rewards(self, rollout: Rollout) -> np.ndarray:
        """`[time, seat]`, with zeros in the rows that aren't valid."""
        raise NotImplementedError

    def updates_per_rollout(self) -> float:
        return 1


class RewardScaler(nn.Module):
    """Divides rewards by the running deviation of the discounted return."""

    # Each seat's discounted sum of rewards so far in its episode.
    returns: Tensor

    def __init__(self, seats: int) -> None:
        super().__init__()
        self.moments = RunningMeanVariance(())
        self.register_buffer("returns", torch.zeros(seats))

    def update(self, rollout: Rollout, gamma: float) -> None:
        # A row that isn't valid passes the sum on unchanged.
        decays = np.float32(gamma) * (rollout.valid & ~rollout.ended) + ~rollout.valid
        returns, carried = rollout.reward.copy(), self.returns.cpu().numpy()
        for row, decay in zip(returns, decays, strict=True):
            row += carried
            carried = row * decay
        self.returns.copy_(torch.as_tensor(carried))
        self.moments.update(rows_of(returns, rollout.valid))

    def forward(self, rewards: Tensor) -> Tensor:
        return self.moments.scaled(rewards)
