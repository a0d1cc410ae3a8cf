"""Noise that lasts for more than a step. Its state is memory like any other, so it resets with each episode."""

import math

import torch
from torch import Tensor, nn

from rlcli.engine.steps import Tensors
from rlcli.nets.config import NetConfig
from rlcli.nets.heads import gaussian
from rlcli.nets.memory import Stateful


class OrnsteinUhlenbeck(Stateful):
    _THETA, _DT = 0.15, 0.01

    def __init__(self, actions: int) -> None:
        super().__init__("memory.noise", actions)

    def forward(self, inputs: Tensors, uniform: Tensor, sigma: Tensor) -> tuple[Tensor, Tensors]:
        noise = inputs[self.key] * (1 - self._THETA * self._DT) + sigma * math.sqrt(self._DT) * gaussian(uniform)
        return noise, {f"next.{self.key}": noise}


class StateDependentNoise(Stateful):
    """gSDE (Raffin et al., 2021): a random linear function of the actor's features, drawn anew every `period` steps."""

    def __init__(self, features: int, actions: int, period: int, net: NetConfig) -> None:
        # The state is the steps left until the next draw, and then the present draw.
        super().__init__("memory.noise", features * actions + 1)
        self.period, self.noise_size = period, features * actions
        self.log_std = nn.Parameter(torch.full((features, actions), net.log_std_init))
        self.use_expln = net.use_expln

    @property
    def deviation(self) -> Tensor:
        if self.use_expln:
            # Exponential below zero and logarithmic above, so that the noise can't grow fast.
            return self.log_std.clamp(max=0).exp() + self.log_std.clamp(min=0).log1p()
        return self.log_std.exp()

    def log_deviation(self, features: Tensor) -> Tensor:
        """Of the noise on each action, over all draws."""
        return 0.5 * (features.square() @ self.deviation.square() + 1e-6).log()

    def forward(self, features: Tensor, inputs: Tensors, uniform: Tensor) -> tuple[Tensor, Tensors]:
        steps_left, weights = inputs[self.key].split([1, self.noise_size], -1)
        weights = torch.where(steps_left > 0, weights, gaussian(uniform))
        state = torch.cat([torch.where(steps_left > 0, steps_left, self.period) - 1, weights], -1)
        noise = (features[..., None] * weights.unflatten(-1, self.log_std.shape) * self.deviation).sum(-2)
        return noise, {f"next.{self.key}": state}
