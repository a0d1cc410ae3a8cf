"""Small building blocks."""

import math
from collections.abc import Sequence
from typing import TypeVar

from torch import nn

from rlcli.nets.config import NetConfig

_ACTIVATIONS = {
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "elu": nn.ELU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
}
Layer = TypeVar("Layer", nn.Linear, nn.Conv2d)


def initialised(layer: Layer, net: NetConfig, gain: float = math.sqrt(2)) -> Layer:
    if net.orthogonal_init:
        nn.init.orthogonal_(layer.weight, gain)
        nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
    return layer


def activation(net: NetConfig) -> nn.Module:
    return _ACTIVATIONS[net.activation]()


class Mlp(nn.Sequential):
    """Hidden layers, then a linear one if `outputs` is given. `size` is the width of what comes out."""

    def __init__(self, inputs: int, hidden: Sequence[int], net: NetConfig, outputs: int = 0, gain: float = 1.0) -> None:
        super().__init__()
        for width in hidden:
            self.append(initialised(nn.Linear(inputs, width), net))
            if net.layer_norm:
                self.append(nn.LayerNorm(width))
            self.append(activation(net))
            inputs = width
        if outputs:
            self.append(initialised(nn.Linear(inputs, outputs), net, gain))
        self.size = outputs or inputs
