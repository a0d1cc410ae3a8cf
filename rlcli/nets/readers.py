"""From raw observation leaves to floats of a sensible scale. The running statistics here are part of the policy."""

import numpy as np
import torch
from torch import Tensor, nn

from rlcli.base.errors import UsageError
from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Arrays, Leaf, Spec, has_channels_first
from rlcli.nets.config import NetConfig

_CLIP = 10.0
# Moving objects stand out from the mean image by about this many of 255 levels.
_CENTRED_PIXEL_SCALE = 32.0
# As a share of that. It keeps a pixel that has hardly changed so far from being magnified without limit.
_LEAST_PIXEL_DEVIATION = 0.125


class Moments(nn.Module):
    """A running mean and variance."""

    mean: Tensor
    variance: Tensor
    count: Tensor

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("variance", torch.ones(shape))
        self.register_buffer("count", torch.tensor(1e-4, dtype=torch.float64))

    def observe(self, rows: np.ndarray) -> None:
        if len(rows):
            count, mean, variance = (tensor.cpu().numpy() for tensor in (self.count, self.mean, self.variance))
            share, shift = len(rows) / (count + len(rows)), rows.mean(0, dtype=np.float64) - mean
            variance = variance + share * (rows.var(0, dtype=np.float64) - variance + (1 - share) * shift**2)
            self.mean.copy_(torch.as_tensor(mean + share * shift))
            self.variance.copy_(torch.as_tensor(variance))
            self.count.add_(len(rows))

    def scaled(self, values: Tensor) -> Tensor:
        return (values * (self.variance + 1e-8).rsqrt()).clamp(-_CLIP, _CLIP)


class Reader(nn.Module):
    """Maps a batch of one leaf, with any leading axes, to `[..., *shape]` floats."""

    shape: tuple[int, ...]
    moments: Moments | None

    def observe(self, values: np.ndarray, valid: np.ndarray) -> None:
        if self.moments is not None:
            self.moments.observe(values[valid])


class VectorReader(Reader):
    def __init__(self, shape: tuple[int, ...], scale: float, standardize: bool) -> None:
        super().__init__()
        self.axes, self.scale, self.shape = len(shape), scale, (int(np.prod(shape)),)
        self.moments = Moments(shape) if standardize else None

    def forward(self, values: Tensor) -> Tensor:
        values = values.float()
        if self.moments is not None:
            values = self.moments.scaled(values - self.moments.mean)
        elif self.scale != 1:
            values = values * self.scale
        return values.flatten(-self.axes) if self.axes else values[..., None]


class OneHotReader(Reader):
    column: Tensor
    value: Tensor

    def __init__(self, leaf: Leaf) -> None:
        super().__init__()
        self.axes, self.shape, self.moments = len(leaf.shape), (sum(leaf.sizes),), None
        values = np.concatenate([start + np.arange(size) for start, size in zip(leaf.starts, leaf.sizes, strict=True)])
        self.register_buffer("value", torch.as_tensor(values), persistent=False)
        self.register_buffer("column", torch.as_tensor(np.repeat(np.arange(leaf.size), leaf.sizes)), persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        spread = values.flatten(-self.axes).index_select(-1, self.column) if self.axes else values[..., None]
        return (spread == self.value).float()


class ImageReader(Reader):
    """Gives `(height, width, channels)`, from grey or colour frames, with channels first or last, stacked or not."""

    def __init__(self, shape: tuple[int, ...], scale: float, pixels: str) -> None:
        super().__init__()
        center = pixels != "scale"
        self.standardize = pixels == "standardize"
        self.raw_shape, self.scale = shape, scale * (255 / _CENTRED_PIXEL_SCALE if center else 1)
        self.channels_first = has_channels_first(shape)
        height, width = shape[1:3] if self.channels_first else shape[:2]
        self.shape = height, width, int(np.prod(shape)) // (height * width)
        self.moments = Moments(shape) if center else None

    def observe(self, values: np.ndarray, valid: np.ndarray) -> None:
        # Neighbouring frames hardly differ, and all of them would cost as much as an update.
        if self.moments is not None:
            self.moments.observe(values[tuple(np.argwhere(valid)[::17].T)])

    def forward(self, images: Tensor) -> Tensor:
        axes = len(self.raw_shape)
        images = (images.float() if self.moments is None else images - self.moments.mean) * self.scale
        if self.standardize and self.moments is not None:
            variance = self.moments.variance * self.scale**2
            images = (images * (variance + _LEAST_PIXEL_DEVIATION**2).rsqrt()).clamp(-_CLIP, _CLIP)
        if self.channels_first:
            images = images.movedim(-axes, 2 - axes)
        return images.reshape(*images.shape[:-axes], *self.shape)


def convolved_size(size: int, net: NetConfig) -> int:
    for kernel, stride in zip(net.kernels, net.strides, strict=True):
        size = (size - kernel) // stride + 1
    return size


def _reader(leaf: Leaf, net: NetConfig, standardize: bool) -> Reader:
    if leaf.is_categorical:
        return OneHotReader(leaf)
    scale = 1 / max(int(leaf.space.high.max()), 1) if leaf.dtype == np.uint8 and not leaf.sizes else 1.0
    if net.encoder != "mlp" and not leaf.sizes and 2 <= len(leaf.shape) <= 4:
        image = ImageReader(leaf.shape, scale, net.pixels)
        if convolved_size(min(image.shape[:2]), net) >= 1:
            return image
    return VectorReader(leaf.shape, scale, standardize)


class Readers(nn.Module):
    """One reader for each leaf of the observation, and for the global state."""

    def __init__(self, spec: Spec, net: NetConfig, standardize: bool) -> None:
        super().__init__()
        readers = {name: _reader(leaf, net, standardize) for name, leaf in spec.leaves.items()}
        if spec.state_size:
            readers["state"] = VectorReader((spec.state_size,), 1.0, standardize)
        self.names = tuple(readers)
        self.parts = nn.ModuleList(readers.values())
        self.shapes = {name: reader.shape for name, reader in readers.items()}
        self.has_images = any(len(shape) == 3 for shape in self.shapes.values())
        if net.encoder == "cnn" and not self.has_images:
            raise UsageError(
                f"net=cnn needs an image large enough for net.kernels={net.kernels}, but the env gives {spec}. "
                "Use net=mlp, or smaller kernels."
            )

    def observe(self, batch: Arrays) -> None:
        for name, reader in zip(self.names, self.parts, strict=True):
            reader.observe(batch[name], batch["valid"])  # type: ignore[operator]

    def forward(self, inputs: Tensors) -> Tensors:
        """`inputs`, with each leaf that is present read."""
        read = {
            name: reader(inputs[name]) for name, reader in zip(self.names, self.parts, strict=True) if name in inputs
        }
        return inputs | read
