"""Kronecker-factored approximate curvature, for linear and convolution layers: https://arxiv.org/abs/1503.05671"""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor, nn

Layer = nn.Linear | nn.Conv2d
_DECAY, _MOMENTUM = 0.95, 0.9
_STEPS_PER_INVERSE = 10


class Factors(nn.Module):
    """One layer's block of the Fisher matrix as `inputs ⊗ gradients`, with the bias as one more input."""

    # The running second moments of the layer's inputs, and of the gradients at its outputs.
    inputs: Tensor
    gradients: Tensor
    # Their eigenvectors, and the products of their eigenvalues, `[output, input]`.
    input_basis: Tensor
    gradient_basis: Tensor
    eigenvalues: Tensor
    velocity: Tensor

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        outputs, inputs = len(layer.weight), layer.weight[0].numel() + 1
        self.register_buffer("inputs", torch.zeros(inputs, inputs))
        self.register_buffer("input_basis", torch.zeros(inputs, inputs))
        self.register_buffer("gradients", torch.zeros(outputs, outputs))
        self.register_buffer("gradient_basis", torch.zeros(outputs, outputs))
        self.register_buffer("eigenvalues", torch.zeros(outputs, inputs))
        self.register_buffer("velocity", torch.zeros(outputs, inputs))

    def observe(self, layer: Layer, inputs: Tensor, gradients: Tensor, weight: Tensor, share: float) -> None:
        """Move the moments by `share` towards this batch's. `gradients` are each row's own, at the layer's outputs."""
        if isinstance(layer, nn.Conv2d):
            assert not isinstance(layer.padding, str)
            inputs = nn.functional.unfold(inputs, layer.kernel_size, layer.dilation, layer.padding, layer.stride).mT
            gradients = gradients.flatten(2).mT
        # Both become `[row, place, width]`. A linear layer has one place.
        inputs = nn.functional.pad(inputs.reshape(len(weight), -1, inputs.shape[-1]), (0, 1), value=1)
        gradients = gradients.reshape(len(weight), -1, gradients.shape[-1])
        # A convolution's places count as further rows, whose gradients add up (Grosse and Martens, 2016).
        for moment, values, scale in ((self.inputs, inputs, 1 / inputs.shape[1]), (self.gradients, gradients, 1)):
            rows = (values * weight.sqrt()[:, None, None]).flatten(0, 1)
            moment.lerp_(scale * rows.t() @ rows, share)

    def invert(self) -> None:
        input_values, input_basis = torch.linalg.eigh(self.inputs.double())
        gradient_values, gradient_basis = torch.linalg.eigh(self.gradients.double())
        self.input_basis.copy_(input_basis)
        self.gradient_basis.copy_(gradient_basis)
        self.eigenvalues.copy_(gradient_values.clamp(min=0)[:, None] * input_values.clamp(min=0))

    def precondition(self, gradient: Tensor, damping: Tensor) -> Tensor:
        """The natural gradient, `[output, input]`."""
        rotated = self.gradient_basis.t() @ gradient @ self.input_basis
        return self.gradient_basis @ (rotated / (self.eigenvalues + damping)) @ self.input_basis.t()


class Kfac(nn.Module):
    count: Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        layers = [module for module in network.modules() if isinstance(module, Layer) and module.bias is not None]
        self._factors_of = {layer: Factors(layer) for layer in layers}
        self.factors = nn.ModuleList(self._factors_of.values())
        factored = {parameter for layer in layers for parameter in layer.parameters()}
        self._other_parameters = [parameter for parameter in network.parameters() if parameter not in factored]
        self._inputs: dict[nn.Module, Tensor] = {}
        self._outputs: dict[nn.Module, Tensor] = {}
        self.register_buffer("count", torch.zeros((), dtype=torch.int64))

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Keep each layer's input and output from the forward pass inside."""

        def keep(layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
            self._inputs[layer], self._outputs[layer] = inputs[0], output

        with contextlib.ExitStack() as hooks:
            for layer in self._factors_of:
                hooks.enter_context(layer.register_forward_hook(keep))
            yield

    def observe(self, log_likelihoods: Tensor, weight: Tensor) -> None:
        """`log_likelihoods` are of targets drawn from the network's own distribution, one for each row."""
        outputs = [self._outputs[layer] for layer in self._factors_of]
        gradients = torch.autograd.grad(log_likelihoods.sum(), outputs, retain_graph=True)
        # A plain mean at first, so that the zeros that the moments start from don't count.
        share = max(1 - _DECAY, 1 / (int(self.count) + 1))
        with torch.no_grad():
            for (layer, factors), gradient in zip(self._factors_of.items(), gradients, strict=True):
                factors.observe(layer, self._inputs[layer], gradient, weight, share)
                if self.count < _STEPS_PER_INVERSE or self.count % _STEPS_PER_INVERSE == 0:
                    factors.invert()
        self.count += 1

    def step(self, loss: Tensor, learning_rate: Tensor, damping: Tensor, kl_clip: Tensor) -> None:
        """A natural gradient step, shortened to keep its KL under `kl_clip`."""
        parameters = [parameter for layer in self._factors_of for parameter in layer.parameters()]
        parameters += self._other_parameters
        gradient_of = dict(zip(parameters, torch.autograd.grad(loss, parameters, materialize_grads=True), strict=True))
        with torch.no_grad():
            naturals, squared_length = {}, torch.zeros((), device=loss.device)
            for layer, factors in self._factors_of.items():
                weight, bias = layer.parameters()
                gradient = torch.cat([gradient_of[weight].flatten(1), gradient_of[bias][:, None]], 1)
                naturals[layer] = factors.precondition(gradient, damping)
                squared_length += (naturals[layer] * gradient).sum()
            rate = torch.minimum(learning_rate, (2 * kl_clip / (squared_length + 1e-12)).sqrt())
            for layer, factors in self._factors_of.items():
                weight, bias = layer.parameters()
                factors.velocity.lerp_(rate * naturals[layer], 1 - _MOMENTUM)
                weight.sub_(factors.velocity[:, :-1].reshape(weight.shape))
                bias.sub_(factors.velocity[:, -1])
            # The rest is mostly a Gaussian's log deviation, whose Fisher information is 2.
            for parameter in self._other_parameters:
                parameter.sub_(rate * gradient_of[parameter] / 2)
