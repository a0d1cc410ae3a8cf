"""Actors and critics for off-policy learning of Box actions."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.encoders import Features
from rlcli.nets.exploration import OrnsteinUhlenbeck, StateDependentNoise
from rlcli.nets.heads import gaussian
from rlcli.nets.layers import activation, initialised
from rlcli.nets.policy import Policy

_LOG_STD_RANGE = -20, 2
# Keeps gSDE's mean where tanh still has a slope.
_SDE_MEAN_LIMIT = 2.0


class BatchRenorm(nn.Module):
    """Batch renormalisation (Ioffe, 2017) over the rows of `[member, row, width]`. It is plain batch norm at first."""

    mean: Tensor
    variance: Tensor
    count: Tensor
    _MOMENTUM, _EPS, _WARM_UP, _MAX_RATIO, _MAX_SHIFT = 0.01, 0.001, 100_000, 3.0, 5.0

    def __init__(self, members: int, width: int) -> None:
        super().__init__()
        self.scale, self.bias = (
            nn.Parameter(torch.ones(members, 1, width)),
            nn.Parameter(torch.zeros(members, 1, width)),
        )
        self.register_buffer("mean", torch.zeros(members, 1, width))
        self.register_buffer("variance", torch.ones(members, 1, width))
        self.register_buffer("count", torch.zeros(()))

    def forward(self, rows: Tensor, learning: bool) -> Tensor:
        running_deviation = (self.variance + self._EPS).sqrt()
        if not learning:
            return self.scale * (rows - self.mean) / running_deviation + self.bias
        variance, mean = torch.var_mean(rows, 1, keepdim=True)
        deviation = (variance + self._EPS).sqrt()
        with torch.no_grad():
            is_warm = self.count > self._WARM_UP
            ratio = torch.where(is_warm, (deviation / running_deviation).clamp(1 / self._MAX_RATIO, self._MAX_RATIO), 1)
            shift = ((mean - self.mean) / running_deviation).clamp(-self._MAX_SHIFT, self._MAX_SHIFT) * is_warm
            self.mean.lerp_(mean, self._MOMENTUM)
            self.variance.lerp_(variance, self._MOMENTUM)
            self.count.add_(1)
        return self.scale * ((rows - mean) / deviation * ratio + shift) + self.bias


class _Linears(nn.Module):
    def __init__(self, members: int, inputs: int, outputs: int, net: NetConfig) -> None:
        super().__init__()
        layers = [initialised(nn.Linear(inputs, outputs), net, 1.0) for _ in range(members)]
        self.weight = nn.Parameter(torch.stack([layer.weight.t() for layer in layers]))
        self.bias = nn.Parameter(torch.stack([layer.bias[None] for layer in layers]))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.bmm(rows.expand(len(self.weight), -1, -1), self.weight) + self.bias


class Ensemble(nn.Module):
    """Several MLPs as one batched product, from `[row, inputs]` to `[member, row, outputs]`."""

    def __init__(self, members: int, sizes: Sequence[int], net: NetConfig, renormalize: bool = False) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_Linears(members, *pair, net) for pair in pairwise(sizes))
        self.norms = nn.ModuleList(BatchRenorm(members, width) for width in sizes[:-1] if renormalize)
        self.activation, self.layer_norm = activation(net), net.layer_norm

    def hidden(self, rows: Tensor, learning: bool = False) -> Tensor:
        """What the last layer is given."""
        rows = rows.expand(len(self.layers[0].weight), -1, -1)  # type: ignore[arg-type]
        for index, layer in enumerate(self.layers):
            rows = self.norms[index](rows, learning) if self.norms else rows
            if index < len(self.layers) - 1:
                rows = layer(rows)
                rows = self.activation(nn.functional.layer_norm(rows, rows.shape[-1:]) if self.layer_norm else rows)
        return rows

    def forward(self, rows: Tensor, learning: bool = False) -> Tensor:
        return self.layers[-1](self.hidden(rows, learning))


class SquashedPolicy(Policy):
    """Actions through tanh: deterministic, Gaussian, or Gaussian by gSDE.

    Training adds noise of deviation `sigma`, and takes a uniform action with a chance of `epsilon`.
    """

    epsilon: Tensor
    sigma: Tensor

    def __init__(
        self,
        spec: Spec,
        net: NetConfig,
        standardize: bool,
        stochastic: bool,
        correlated_noise: bool = False,
        sde_period: int = 0,
        renormalize: bool = False,
    ) -> None:
        super().__init__(spec, net, standardize)
        self.stochastic, self.actions = stochastic, spec.actions.continuous
        self.features = Features(self.actor_shapes, net, "actor")
        sizes = [self.features.size, *self.hidden]
        self.actor = Ensemble(1, [*sizes, self.actions * (2 if stochastic and not sde_period else 1)], net, renormalize)
        self.sde = StateDependentNoise(sizes[-1], self.actions, sde_period, net) if sde_period else None
        self.drift = OrnsteinUhlenbeck(self.actions) if correlated_noise and not sde_period else None
        self.noise_size = 1 + 2 * self.actions + (self.sde.noise_size if self.sde else 0)
        self.register_buffer("epsilon", torch.ones(()), persistent=False)
        self.register_buffer("sigma", torch.zeros(()), persistent=False)

    def actor_parts(self) -> list[nn.Module]:
        """What the actor's loss trains. The critics' loss trains the features."""
        return [self.actor, self.sde] if self.sde else [self.actor]

    def _before_tanh(self, features: Tensor, learning: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        """The mean, the log deviation, and the last hidden layer."""
        hidden = self.actor.hidden(features, learning)
        mean, log_std = self.actor.layers[-1](hidden)[0].tensor_split([self.actions], -1)
        if self.sde:
            return mean.clamp(-_SDE_MEAN_LIMIT, _SDE_MEAN_LIMIT), self.sde.log_deviation(hidden[0]), hidden[0]
        return mean, log_std.clamp(*_LOG_STD_RANGE), hidden[0]

    def mode(self, features: Tensor) -> Tensor:
        return self._before_tanh(features)[0].tanh()

    def sample(self, features: Tensor, normal: Tensor, learning: bool = False) -> tuple[Tensor, Tensor]:
        """A reparameterised action, and its log density."""
        mean, log_std, _ = self._before_tanh(features, learning)
        action = (mean + log_std.exp() * normal).tanh()
        log_density = -0.5 * normal.square() - log_std - 0.5 * math.log(2 * math.pi)
        return action, (log_density - (1 - action.square() + 1e-6).log()).sum(-1)

    def decide(self, inputs: Tensors) -> Tensors:
        features, memory = self.features(self.readers(inputs))
        if "noise" not in inputs or not self.stochastic:
            return {"action": self.mode(features), **memory}
        own = inputs["noise"][:, 1 + self.actions :]
        if not self.sde:
            return {"action": self.sample(features, gaussian(own))[0], **memory}
        mean, _, hidden = self._before_tanh(features)
        noise, state = self.sde(hidden, inputs, own[:, self.actions :])
        return {"action": (mean + noise).tanh(), **memory, **state}

    @hot
    def explore(self, inputs: Tensors) -> Tensors:
        outputs = self.decide(inputs)
        coin, uniform = inputs["noise"][:, :1], inputs["noise"][:, 1 : 1 + self.actions]
        noise, state = self.drift(inputs, uniform, self.sigma) if self.drift else (self.sigma * gaussian(uniform), {})
        action = torch.where(coin < self.epsilon, 2 * uniform - 1, (outputs["action"] + noise).clamp(-1, 1))
        return outputs | state | {"action": action}
