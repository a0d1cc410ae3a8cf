"""The optimisers, against those of torch."""

import copy
import math

import pytest
import torch
from torch import nn

from rlcli.algos.optimizers import Adam, Muon, RMSprop, orthogonalized, polyak_update, target_copy, trainable


@pytest.mark.parametrize("max_norm", [None, 0.1])
def test_adam_and_clipping_match_torch_on_filters_and_matrices(max_norm):
    torch.manual_seed(0)
    own = nn.Sequential(nn.Conv2d(2, 3, 2), nn.Flatten(), nn.Linear(12, 1))
    theirs = copy.deepcopy(own)
    optimizer, reference = Adam(trainable(own), eps=1e-3), torch.optim.Adam(theirs.parameters(), 0.01, eps=1e-3)
    limit = None if max_norm is None else torch.tensor(max_norm)
    for images in torch.randn(4, 8, 2, 3, 3):
        norm = optimizer.step(own(images).square().mean(), trainable(own), torch.tensor(0.01), limit)
        reference.zero_grad()
        theirs(images).square().mean().backward()
        torch.testing.assert_close(norm, nn.utils.clip_grad_norm_(theirs.parameters(), max_norm or math.inf))
        reference.step()
    torch.testing.assert_close(list(own.parameters()), list(theirs.parameters()))


def test_a_target_is_untrained_and_moves_by_tau():
    source = nn.Linear(1, 1)
    nn.init.constant_(source.weight, 2)
    target = target_copy(source)
    nn.init.constant_(source.weight, 10)
    polyak_update(target, source, torch.tensor(0.25))
    assert (target.weight.item(), source.weight.item(), trainable(target)) == (4, 10, [])


def test_rmsprop_matches_torch():
    own, theirs = (nn.Parameter(torch.arange(3.0)) for _ in range(2))
    optimizer, reference = RMSprop([own], 1e-5), torch.optim.RMSprop([theirs], 0.1, eps=1e-5)
    for _ in range(3):
        optimizer.step(own.sin().sum(), [own], torch.tensor(0.1))
        reference.zero_grad()
        theirs.sin().sum().backward()
        reference.step()
    torch.testing.assert_close(own, theirs)


@pytest.mark.parametrize("shape", [(6, 20), (20, 6), (1, 9)])
def test_newton_schulz_keeps_the_singular_vectors_and_evens_out_the_values(shape):
    matrix = torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    middle = left.t() @ orthogonalized(matrix) @ right.t()
    torch.testing.assert_close(middle, middle.diag().diag())
    assert 0.65 < middle.diag().min() <= middle.diag().max() < 1.25


def test_hidden_weights_follow_torchs_muon_and_the_rest_its_adam():
    torch.manual_seed(0)
    own = nn.Sequential(nn.Linear(12, 20), nn.Tanh(), nn.Linear(20, 8), nn.Tanh(), nn.Linear(8, 12))
    start, theirs = copy.deepcopy(own), copy.deepcopy(own)
    optimizer = Muon(list(own.parameters()), list(own[4].parameters()), eps=1e-8)
    hidden, rest = [theirs[0].weight, theirs[2].weight], [theirs[0].bias, theirs[2].bias, *theirs[4].parameters()]
    references = [
        torch.optim.Muon(hidden, 0.001, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(rest, 0.001),
    ]
    for rows in torch.randn(5, 64, 12):
        optimizer.step((own(rows) - rows).square().mean(), list(own.parameters()), torch.tensor(0.001))
        theirs.zero_grad()
        (theirs(rows) - rows).square().mean().backward()
        for reference in references:
            reference.step()
    for before, actual, expected in zip(start.parameters(), own.parameters(), theirs.parameters(), strict=True):
        # Torch's iterates in bfloat16.
        assert (actual - expected).norm() < 0.03 * (expected - before).norm()
