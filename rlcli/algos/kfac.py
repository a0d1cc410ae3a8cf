"""Kronecker-factored approximate curvature (Martens and Grosse, 2015), for linear and convolution layers."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

_DECAY, _MOMENTUM, _STEPS_PER_INVERSE = 0.95, 0.9, 10


class Factors(nn.Module):
    """One layer's Fisher block as `inputs ⊗ gradients`, with the bias as one more input."""

    inputs: Tensor
    gradients: Tensor
    input_basis: Tensor
    gradient_basis: Tensor
    eigenvalues: Tensor
    velocity: Tensor

    def __init__(self, layer: Any) -> None:
        super().__init__()
        outputs, inputs = len(layer.weight), layer.weight[0].numel() + 1
        for name, size in {
            "inputs": inputs,
            "input_basis": inputs,
            "gradients": outputs,
            "gradient_basis": outputs,
        }.items():
            self.register_buffer(name, torch.zeros(size, size))
        for name in ("eigenvalues", "velocity"):
            self.register_buffer(name, torch.zeros(outputs, inputs))

    def observe(self, layer: Any, inputs: Tensor, gradients: Tensor, weight: Tensor, share: float) -> None:
        """`gradients` are each row's own, with respect to the layer's outputs."""
        if isinstance(layer, nn.Conv2d):
            inputs = nn.functional.unfold(inputs, layer.kernel_size, layer.dilation, layer.padding, layer.stride).mT  # type: ignore[arg-type]
            gradients = gradients.flatten(2).mT
        inputs, gradients = (values.reshape(len(weight), -1, values.shape[-1]) for values in (inputs, gradients))
        inputs = nn.functional.pad(inputs, (0, 1), value=1)
        # A convolution's places count as further rows, whose gradients add up (Grosse and Martens, 2016).
        for factor, values, scale in ((self.inputs, inputs, 1 / inputs.shape[1]), (self.gradients, gradients, 1)):
            rows = (values * weight.sqrt()[:, None, None]).flatten(0, 1)
            factor.lerp_(scale * rows.t() @ rows, share)

    def invert(self) -> None:
        (input_values, inputs), (gradient_values, gradients) = (
            torch.linalg.eigh(f.double()) for f in (self.inputs, self.gradients)
        )
        self.input_basis.copy_(inputs)
        self.gradient_basis.copy_(gradients)
        self.eigenvalues.copy_(gradient_values.clamp(min=0)[:, None] * input_values.clamp(min=0))

    def precondition(self, gradient: Tensor, damping: Tensor) -> Tensor:
        rotated = self.gradient_basis.t() @ gradient @ self.input_basis
        return self.gradient_basis @ (rotated / (self.eigenvalues + damping)) @ self.input_basis.t()


class Kfac(nn.Module):
    count: Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self._layers: list[Any] = [
            m for m in network.modules() if isinstance(m, nn.Linear | nn.Conv2d) and m.bias is not None
        ]
        factored = {parameter for layer in self._layers for parameter in layer.parameters()}
        self._others = [parameter for parameter in network.parameters() if parameter not in factored]
        self.factors = nn.ModuleList(map(Factors, self._layers))
        self.register_buffer("count", torch.zeros((), dtype=torch.int64))

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Keep each layer's input and output from the forward pass inside."""
        self._passes: dict[nn.Module, tuple[Tensor, Tensor]] = {}
        with contextlib.ExitStack() as hooks:
            for layer in self._layers:
                hooks.enter_context(
                    layer.register_forward_hook(lambda m, given, out: self._passes.update({m: (given[0], out)}))
                )
            yield

    def observe(self, log_likelihoods: Tensor, weight: Tensor) -> None:
        """`log_likelihoods` are of targets drawn from the network's own distribution, one for each row."""
        inputs, outputs = zip(*map(self._passes.get, self._layers), strict=True)
        gradients = torch.autograd.grad(log_likelihoods.sum(), outputs, retain_graph=True)
        share = max(1 - _DECAY, 1 / (int(self.count) + 1))
        with torch.no_grad():
            for factors, *layer_pass in zip(self.factors, self._layers, inputs, gradients, strict=True):
                factors.observe(*layer_pass, weight, share)  # type: ignore[operator]
                if self.count < _STEPS_PER_INVERSE or not self.count % _STEPS_PER_INVERSE:
                    factors.invert()  # type: ignore[operator]
        self.count += 1

    def step(self, loss: Tensor, learning_rate: Tensor, damping: Tensor, kl_clip: Tensor) -> None:
        """A natural gradient step, shortened to keep its KL under `kl_clip`."""
        parameters = [*(p for layer in self._layers for p in (layer.weight, layer.bias)), *self._others]
        found = iter(torch.autograd.grad(loss, parameters, materialize_grads=True))
        gradients = [torch.cat([next(found).flatten(1), next(found)[:, None]], 1) for _ in self._layers]
        with torch.no_grad():
            factors: Any = self.factors
            naturals = [own.precondition(gradient, damping) for own, gradient in zip(factors, gradients, strict=True)]
            size = sum((natural * gradient).sum() for natural, gradient in zip(naturals, gradients, strict=True))
            rate = torch.minimum(learning_rate, (2 * kl_clip / (size + 1e-12)).sqrt())
            for layer, own, natural in zip(self._layers, factors, naturals, strict=True):
                own.velocity.lerp_(rate * natural, 1 - _MOMENTUM)
                layer.weight -= own.velocity[:, :-1].reshape(layer.weight.shape)
                layer.bias -= own.velocity[:, -1]
            # The rest is mostly a Gaussian's log deviation, whose Fisher information is 2.
            for parameter, gradient in zip(self._others, found, strict=True):
                parameter.sub_(rate * gradient / 2)
