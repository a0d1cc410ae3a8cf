"""From an observation's leaves, and any memory, to one vector of features."""

import torch
from torch import Tensor, nn

from rlcli.base.errors import UsageError, explain
from rlcli.base.instantiate import instantiate
from rlcli.base.trees import Tree
from rlcli.engine.steps import Tensors
from rlcli.nets.config import NetConfig
from rlcli.nets.layers import initialised
from rlcli.nets.memory import Memory
from rlcli.nets.reading import convolved_size

Shapes = dict[str, tuple[int, ...]]


class Cnn(nn.Module):
    def __init__(self, shape: tuple[int, ...], net: NetConfig) -> None:
        super().__init__()
        height, width, channels = shape
        self.convolutions = nn.Sequential()
        for outputs, kernel, stride in zip(net.channels, net.kernels, net.strides, strict=True):
            self.convolutions.extend([initialised(nn.Conv2d(channels, outputs, kernel, stride), net), nn.ReLU()])
            channels = outputs
        self.convolutions.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        flat = convolved_size(height, net) * convolved_size(width, net) * channels
        self.dense = nn.Sequential(initialised(nn.Linear(flat, net.features), net))
        if net.layer_norm:
            self.dense.append(nn.LayerNorm(net.features))
        self.dense.append(nn.ReLU())

    def forward(self, images: Tensor) -> Tensor:
        # Both permutations are free: in memory the channels stay last, which is also the CPU's fast layout.
        maps = self.convolutions(images.reshape(-1, *images.shape[-3:]).permute(0, 3, 1, 2))
        features = self.dense(maps.permute(0, 2, 3, 1).flatten(1))
        return features.reshape(*images.shape[:-3], features.shape[-1])


class Encoder(nn.Module):
    """A CNN for each image, beside the other leaves as they are."""

    def __init__(self, shapes: Shapes, net: NetConfig) -> None:
        super().__init__()
        self.names = tuple(shapes)
        self.parts = nn.ModuleList(Cnn(shape, net) if len(shape) == 3 else nn.Identity() for shape in shapes.values())
        self.size = sum(net.features if len(shape) == 3 else shape[0] for shape in shapes.values())

    def forward(self, leaves: Tensors) -> Tensor:
        parts = [part(leaves[name]) for name, part in zip(self.names, self.parts, strict=True)]
        return parts[0] if len(parts) == 1 else torch.cat(parts, -1)


class UserEncoder(nn.Module):
    """A module made as `_target_(shapes, **arguments)`, from a dict of batched leaves to `[batch, features]`."""

    def __init__(self, shapes: Shapes, entry: Tree) -> None:
        super().__init__()
        self.shapes = shapes
        arguments = {key: value for key, value in entry.items() if key != "_target_"}
        failure = f"net.encoder failed on leaves shaped {shapes}."
        self.module = instantiate(
            str(entry["_target_"]), arguments, dict(shapes), where="net.encoder._target_", failure=failure
        )
        try:
            with torch.no_grad():
                _, self.size = self.module({name: torch.zeros(2, *shape) for name, shape in shapes.items()}).shape
        except Exception as error:
            raise UsageError(f"{failure} {explain(error)}") from error

    def forward(self, leaves: Tensors) -> Tensor:
        # The module sees one batch axis, where a sequence has two.
        name, shape = next(iter(self.shapes.items()))
        features = self.module({name: leaves[name].reshape(-1, *shape) for name, shape in self.shapes.items()})
        return features.reshape(*leaves[name].shape[: -len(shape)], self.size)


class Features(nn.Module):
    """An encoder, then memory if the net has any. `role` names that memory among the policy's inputs."""

    def __init__(self, shapes: Shapes, net: NetConfig, role: str) -> None:
        super().__init__()
        self.encoder = UserEncoder(shapes, net.encoder) if isinstance(net.encoder, dict) else Encoder(shapes, net)
        self.memory = Memory(net.memory, self.encoder.size, net.memory_size, f"memory.{role}") if net.memory else None
        self.size: int = net.memory_size if net.memory else self.encoder.size

    def forward(self, inputs: Tensors) -> tuple[Tensor, Tensors]:
        """The features, and the next memory by its key in a batch."""
        features = self.encoder(inputs)
        if self.memory is None:
            return features, {}
        return self.memory(features, inputs)
