"""Several MLPs that run as one batched product, as an ensemble of critics does."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from rlcli.nets.config import NetConfig
from rlcli.nets.layers import activation, initialised


class BatchRenorm(nn.Module):
    """Batch renormalisation (Ioffe, 2017) over the rows of `[member, row, width]`. It is plain batch norm at first."""

    mean: Tensor
    variance: Tensor
    count: Tensor
    _MOMENTUM, _EPS = 0.01, 0.001
    _WARM_UP_STEPS = 100_000
    # The paper's r_max and d_max.
    _MAX_RATIO, _MAX_SHIFT = 3.0, 5.0

    def __init__(self, members: int, width: int) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(members, 1, width))
        self.bias = nn.Parameter(torch.zeros(members, 1, width))
        self.register_buffer("mean", torch.zeros(members, 1, width))
        self.register_buffer("variance", torch.ones(members, 1, width))
        self.register_buffer("count", torch.zeros(()))

    def forward(self, rows: Tensor, learning: bool) -> Tensor:
        """With `learning`, it normalises by these rows' own statistics, and moves the running ones towards them."""
        running_deviation = (self.variance + self._EPS).sqrt()
        if not learning:
            return self.scale * (rows - self.mean) / running_deviation + self.bias
        variance, mean = torch.var_mean(rows, 1, keepdim=True)
        deviation = (variance + self._EPS).sqrt()
        with torch.no_grad():
            is_warm = self.count > self._WARM_UP_STEPS
            ratio = torch.where(is_warm, (deviation / running_deviation).clamp(1 / self._MAX_RATIO, self._MAX_RATIO), 1)
            shift = ((mean - self.mean) / running_deviation).clamp(-self._MAX_SHIFT, self._MAX_SHIFT) * is_warm
            self.mean.lerp_(mean, self._MOMENTUM)
            self.variance.lerp_(variance, self._MOMENTUM)
            self.count.add_(1)
        return self.scale * ((rows - mean) / deviation * ratio + shift) + self.bias


class _BatchedLinear(nn.Module):
    def __init__(self, members: int, inputs: int, outputs: int, net: NetConfig) -> None:
        super().__init__()
        layers = [initialised(nn.Linear(inputs, outputs), net, 1.0) for _ in range(members)]
        self.weight = nn.Parameter(torch.stack([layer.weight.t() for layer in layers]))  # [member, inputs, outputs]
        self.bias = nn.Parameter(torch.stack([layer.bias[None] for layer in layers]))  # [member, 1, outputs]

    def forward(self, rows: Tensor) -> Tensor:
        return torch.bmm(rows.expand(len(self.weight), -1, -1), self.weight) + self.bias


class Ensemble(nn.Module):
    """From `[row, inputs]` to `[member, row, outputs]`. With `renormalize`, each layer's input is batch-normalised."""

    def __init__(self, members: int, sizes: Sequence[int], net: NetConfig, renormalize: bool = False) -> None:
        super().__init__()
        self.members = members
        self.layers = nn.ModuleList(_BatchedLinear(members, *pair, net) for pair in pairwise(sizes))
        self.norms = nn.ModuleList()
        if renormalize:
            self.norms.extend(BatchRenorm(members, width) for width in sizes[:-1])
        self.activation, self.layer_norm = activation(net), net.layer_norm

    def hidden(self, rows: Tensor, learning: bool = False) -> Tensor:
        """What the last layer is given."""
        rows = rows.expand(self.members, -1, -1)
        for index, layer in enumerate(self.layers):
            if self.norms:
                rows = self.norms[index](rows, learning)
            if index < len(self.layers) - 1:
                rows = layer(rows)
                if self.layer_norm:
                    rows = nn.functional.layer_norm(rows, rows.shape[-1:])
                rows = self.activation(rows)
        return rows

    def forward(self, rows: Tensor, learning: bool = False) -> Tensor:
        return self.layers[-1](self.hidden(rows, learning))
