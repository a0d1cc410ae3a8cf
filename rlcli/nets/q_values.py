"""Action values for one discrete choice: plain or as distributions, dueling or not, noisy or not."""

import torch
from torch import Tensor, nn

from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.heads import gaussian, gumbel, masked
from rlcli.nets.layers import Mlp, initialised
from rlcli.nets.policy import Policy, ValuePolicy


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
        self.features = policy.make_features(net)
        self.body = Mlp(self.features.size, policy.hidden, net)
        # A dueling head gives the state's value, and then each action's advantage.
        heads = policy.spec.actions.choices[0] + 1 if dueling else policy.spec.actions.choices[0]
        last = initialised(nn.Linear(self.body.size, heads * atoms), net, 1.0)
        self.last = NoisyLinear(last, noisy_std) if noisy_std else last
        self.noise_size = last.in_features + last.out_features if noisy_std else 0

    def forward(self, features: Tensor, noise: Tensor | None = None) -> Tensor:
        """`[..., action, atom]`."""
        hidden = self.body(features)
        outputs = self.last(hidden, noise) if isinstance(self.last, NoisyLinear) else self.last(hidden)
        outputs = outputs.unflatten(-1, (-1, self.atoms))
        if not self.dueling:
            return outputs
        value, advantages = outputs[..., :1, :], outputs[..., 1:, :]
        return value + advantages - advantages.mean(-2, keepdim=True)


class QPolicy(ValuePolicy):
    """Greedy, or with noise: random with a chance of `epsilon`, and otherwise Boltzmann at `temperature`.

    An action's atoms are quantiles, or with a `support`, the logits of a distribution over it.
    """

    epsilon: Tensor
    temperature: Tensor
    support: Tensor | None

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
        self.noise = {"epsilon": 1, "action": spec.actions.choices[0], "weights": self.network.noise_size}
        self.register_buffer("epsilon", torch.ones(()))
        self.register_buffer("temperature", torch.zeros(()))
        self.register_buffer("support", support, persistent=False)

    def q_values(self, outputs: Tensor, mask: Tensor | None) -> Tensor:
        """`[..., action]` from the network's `[..., action, atom]`, with illegal actions far below all others."""
        if self.support is None:
            return masked(outputs.mean(-1), mask)
        return masked((outputs.softmax(-1) * self.support).sum(-1), mask)

    def forward(self, inputs: Tensors, noise: Tensor | None = None) -> tuple[Tensor, Tensors]:
        features, memory = self.network.features(self.preprocessor(inputs))
        return self.q_values(self.network(features, noise), inputs.get("mask")), memory

    def value(self, inputs: Tensors) -> Tensor:
        q_values, _ = self(inputs)
        return q_values.amax(-1)

    def decide(self, inputs: Tensors) -> Tensors:
        if "noise" not in inputs:
            q_values, memory = self(inputs)
            return {"action": q_values.argmax(-1, keepdim=True).float(), **memory}
        noise = self.noise_in(inputs)
        q_values, memory = self(inputs, noise["weights"])
        # The argmax of the first is a uniform legal action, and of the second a Boltzmann one.
        uniform = masked(noise["action"], inputs.get("mask"))
        boltzmann = q_values + self.temperature * gumbel(noise["action"])
        scores = torch.where(noise["epsilon"] < self.epsilon, uniform, boltzmann)
        outputs = {"action": scores.argmax(-1, keepdim=True).float(), **memory}
        if "value" in self.extras:
            outputs["value"] = q_values.amax(-1)
        return outputs
