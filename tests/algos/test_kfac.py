"""K-FAC's factors, against the exact Fisher matrix."""

import pytest
import torch
from torch import nn

from rlcli.algos.kfac import Kfac


@pytest.mark.parametrize("kind", ["linear", "convolution"])
def test_kfac_is_the_exact_fisher_where_its_factors_are_independent(kind):
    """Every input is paired with every error, so the two are independent. The convolution has a single place."""
    torch.manual_seed(0)
    layer = nn.Linear(8, 2) if kind == "linear" else nn.Conv2d(2, 2, 2)
    inputs, errors = torch.randn(12, 8).repeat_interleave(5, 0), torch.randn(5, 2).repeat(12, 1)
    kfac = Kfac(layer)
    with kfac.watching():
        outputs = layer(inputs if kind == "linear" else inputs.view(-1, 2, 2, 2)).flatten(1)
    log_likelihoods = -0.5 * (outputs - outputs.detach() - errors).square().sum(1)

    def gradient(value):
        weight, bias = torch.autograd.grad(value, [layer.weight, layer.bias], retain_graph=True)
        return torch.cat([weight.flatten(1), bias[:, None]], 1)

    scores = torch.stack([gradient(row).flatten() for row in log_likelihoods])
    fisher, (factors,) = scores.t() @ scores / 60, kfac.factors
    kfac.observe(log_likelihoods, torch.full((60,), 1 / 60))
    torch.testing.assert_close(torch.kron(factors.gradients, factors.inputs), fisher, atol=1e-5, rtol=1e-4)
    slope = gradient(outputs.square().mean())
    natural = torch.linalg.solve(fisher + 0.01 * torch.eye(18), slope.flatten())
    torch.testing.assert_close(factors.precondition(slope, 0.01).flatten(), natural, atol=1e-3, rtol=1e-3)
