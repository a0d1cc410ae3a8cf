"""Optimisers whose state is all tensors, so that they trace into a step. The maths is that of `torch.optim`."""

import copy
from collections.abc import Iterable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

# Keeps the moments of a dead unit from decaying into denormal numbers, which are slow.
_FLOOR = 1e-18
Network = TypeVar("Network", bound=nn.Module)


def _in_memory_order(tensor: Tensor) -> Tensor:
    """Convolution weights keep their channels last; this view flattens without a strided copy."""
    return tensor.permute(0, 2, 3, 1) if tensor.dim() == 4 else tensor


def flat(tensors: Iterable[Tensor]) -> Tensor:
    return torch.cat([_in_memory_order(tensor).reshape(-1) for tensor in tensors])


def add_flat(parameters: Sequence[Tensor], change: Tensor) -> None:
    for parameter, part in zip(parameters, change.split([p.numel() for p in parameters]), strict=True):
        if parameter.dim() == 4:
            parameter.add_(part.view(_in_memory_order(parameter).shape).permute(0, 3, 1, 2))
        else:
            parameter.add_(part.view_as(parameter))


def trainable(*modules: nn.Module) -> list[nn.Parameter]:
    return [parameter for module in modules for parameter in module.parameters() if parameter.requires_grad]


def target_copy(network: Network) -> Network:
    """A copy that no gradient trains."""
    return copy.deepcopy(network).requires_grad_(False)


@torch.no_grad()
def polyak_update(target: nn.Module, source: nn.Module, tau: Tensor) -> None:
    """Move a target network a fraction `tau` of the way to its source."""
    for old, new in zip(target.parameters(), source.parameters(), strict=True):
        old.lerp_(new, tau)


class Optimizer(nn.Module):
    """Works on one flat vector: a few operations eagerly, and few arguments natively."""

    # The running mean of the squared gradient.
    square: Tensor

    def __init__(self, parameters: list[nn.Parameter], eps: float) -> None:
        super().__init__()
        self.eps = eps
        self.register_buffer("square", torch.zeros(sum(parameter.numel() for parameter in parameters)))

    def change(self, gradient: Tensor, learning_rate: Tensor) -> Tensor:
        """What to add to the parameters."""
        raise NotImplementedError

    def step(
        self, loss: Tensor, parameters: Sequence[Tensor], learning_rate: Tensor, max_norm: Tensor | None = None
    ) -> Tensor:
        """Descend on `loss`, and return the gradient's norm before clipping."""
        gradient = flat(torch.autograd.grad(loss, parameters, materialize_grads=True))
        with torch.no_grad():
            norm = gradient.square().sum().sqrt()
            if max_norm is not None:
                gradient = gradient * (max_norm / (norm + 1e-6)).clamp(max=1)
            add_flat(parameters, self.change(gradient + _FLOOR, learning_rate))
        return norm


class Adam(Optimizer):
    # The running mean of the gradient.
    mean: Tensor
    count: Tensor

    def __init__(
        self, parameters: list[nn.Parameter], eps: float = 1e-8, betas: tuple[float, float] = (0.9, 0.999)
    ) -> None:
        super().__init__(parameters, eps)
        self.betas = betas
        self.register_buffer("mean", torch.zeros_like(self.square))
        self.register_buffer("count", torch.zeros(()))

    def change(self, gradient: Tensor, learning_rate: Tensor) -> Tensor:
        beta1, beta2 = self.betas
        self.count.add_(1)
        self.mean.lerp_(gradient, 1 - beta1)
        self.square.lerp_(gradient.square(), 1 - beta2)
        # Both moments are corrected for their start at zero. The last factor is negative, which makes this a descent.
        deviation = self.square.sqrt() * (1 - beta2**self.count).rsqrt() + self.eps
        return self.mean / deviation * (learning_rate / (beta1**self.count - 1))


def orthogonalized(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values moved to about 1, by five Newton-Schulz iterations."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.t()).t()
    matrix = matrix / matrix.square().sum().sqrt().clamp(min=1e-7)
    for _ in range(5):
        gram = matrix @ matrix.t()
        matrix = 3.4445 * matrix + (-4.775 * gram + 2.0315 * (gram @ gram)) @ matrix
    return matrix


class Muon(Adam):
    """Muon (Jordan et al., 2024) for the hidden layers' weights, and Adam for all other parameters.

    A matrix moves along its orthogonalised Nesterov momentum, which is Adam's first moment. The step is scaled to the
    usual size of Adam's (Liu et al., 2025), so that one learning rate serves both.
    """

    def __init__(self, parameters: list[nn.Parameter], output_layers: list[nn.Parameter], eps: float) -> None:
        super().__init__(parameters, eps)
        self.sizes = tuple(parameter.numel() for parameter in parameters)
        outputs = {id(parameter) for parameter in output_layers}
        # The rows of each hidden weight, where a convolution has one for each filter; 0 leaves a parameter to Adam.
        self.rows = tuple(len(p) if p.dim() > 1 and id(p) not in outputs else 0 for p in parameters)

    def change(self, gradient: Tensor, learning_rate: Tensor) -> Tensor:
        changes = list(super().change(gradient, learning_rate).split(self.sizes))
        momenta = gradient.lerp(self.mean, self.betas[0]).split(self.sizes)
        for index, rows in enumerate(self.rows):
            if rows:
                matrix = momenta[index].view(rows, -1)
                scale = 0.2 * max(matrix.shape) ** 0.5
                changes[index] = orthogonalized(matrix).flatten() * (-scale * learning_rate)
        return torch.cat(changes)


class RMSprop(Optimizer):
    """TensorFlow's variant starts its mean square at one, and adds `eps` under the root."""

    def __init__(self, parameters: list[nn.Parameter], eps: float, like_tf: bool = False) -> None:
        super().__init__(parameters, eps)
        self.like_tf = like_tf
        if like_tf:
            self.square.fill_(1)

    def change(self, gradient: Tensor, learning_rate: Tensor) -> Tensor:
        self.square.lerp_(gradient.square(), 0.01)
        deviation = (self.square + self.eps).sqrt() if self.like_tf else self.square.sqrt() + self.eps
        return -learning_rate * gradient / deviation
