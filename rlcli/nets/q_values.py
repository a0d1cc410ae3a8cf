"""Action values for one discrete choice: plain or as distributions, dueling or not, noisy or not."""

from typing import Any

import torch
from torch import Tensor, nn

from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.encoders import Features
from rlcli.nets.heads import gaussian, gumbel, masked
from rlcli.nets.layers import Mlp, initialised
from rlcli.nets.policy import Policy


class NoisyLinear(nn.Module):
    """Factorised Gaussian noise on the weights (Fortunato et al., 2018), with a draw for each row of `noise`."""

    def __init__(self, mean: nn.Linear, deviation: float) -> None:
        super().__init__()
        self.mean, self.deviation = mean, nn.Linear(mean.in_features, mean.out_features)
        for parameter in self.deviation.parameters():
            nn.init.constant_(parameter, deviation / mean.in_features**0.5)

    def forward(self, inputs: Tensor, noise: Tensor | None) -> Tensor:
        if noise is None:
            return self.mean(inputs)
        normal = gaussian(noise)
        into, out = (normal.sign() * normal.abs().sqrt()).split([self.mean.in_features, self.mean.out_features], -1)
        return self.mean(inputs) + self.deviation(inputs * into) * out


class QNetwork(nn.Module):
    def __init__(self, policy: Policy, net: NetConfig, atoms: int, dueling: bool, noisy_std: float) -> None:
        super().__init__()
        self.atoms, self.dueling = atoms, dueling
        self.features = Features(policy.actor_shapes, net, "actor")
        self.body = Mlp(self.features.size, policy.hidden, net)
        last = initialised(nn.Linear(self.body.size, (policy.spec.actions.choices[0] + dueling) * atoms), net, 1.0)
        self.last = NoisyLinear(last, noisy_std) if noisy_std else last
        self.noise_size = last.in_features + last.out_features if noisy_std else 0

    def forward(self, features: Tensor, noise: Tensor | None = None) -> Tensor:
        """`[..., action, atom]`."""
        outputs = self.last(self.body(features), *[noise] * bool(self.noise_size)).unflatten(-1, (-1, self.atoms))
        if not self.dueling:
            return outputs
        value, advantages = outputs[..., :1, :], outputs[..., 1:, :]
        return value + advantages - advantages.mean(-2, keepdim=True)


class QPolicy(Policy):
    """Greedy, or with noise: random with a chance of `epsilon`, and otherwise Boltzmann at `temperature`.

    An action's atoms are quantiles, or with a `support`, the logits of a distribution over it.
    """

    epsilon: Tensor
    temperature: Tensor
    support: Any

    def __init__(
        self,
        spec: Spec,
        net: NetConfig,
        standardize: bool,
        dueling: bool = False,
        atoms: int = 1,
        support: Tensor | None = None,
        noisy_std: float = 0.0,
    ) -> None:
        super().__init__(spec, net, standardize)
        self.network = QNetwork(self, net, atoms, dueling, noisy_std)
        self.choices = spec.actions.choices[0]
        self.noise_size = 1 + self.choices + self.network.noise_size
        self.register_buffer("epsilon", torch.ones(()))
        self.register_buffer("temperature", torch.zeros(()))
        self.register_buffer("support", support, persistent=False)

    def q_values(self, outputs: Tensor, mask: Tensor | None) -> Tensor:
        return masked(outputs.mean(-1) if self.support is None else (outputs.softmax(-1) * self.support).sum(-1), mask)

    def forward(self, inputs: Tensors, noise: Tensor | None = None) -> tuple[Tensor, Tensors]:
        features, memory = self.network.features(self.readers(inputs))
        return self.q_values(self.network(features, noise), inputs.get("mask")), memory

    def value(self, inputs: Tensors) -> Tensor:
        return self(inputs)[0].amax(-1)

    def decide(self, inputs: Tensors) -> Tensors:
        if "noise" not in inputs:
            values, memory = self(inputs)
            return {"action": values.argmax(-1, keepdim=True).float(), **memory}
        coin, dice, weights = inputs["noise"].split([1, self.choices, self.network.noise_size], -1)
        values, memory = self(inputs, weights)
        scores = torch.where(
            coin < self.epsilon, masked(dice, inputs.get("mask")), values + self.temperature * gumbel(dice)
        )
        return {"action": scores.argmax(-1, keepdim=True).float(), "value": values.amax(-1), **memory}
