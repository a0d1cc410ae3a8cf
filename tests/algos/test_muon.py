"""Muon and standardised pixels, against independent references."""

import copy

import numpy as np
import pytest
import torch
from helpers import SMALL_PPO, opened
from torch import nn

from rlcli.algos.optimizers import Muon, orthogonalized
from rlcli.nets.preprocessing import ImagePreprocessor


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


def test_ppo_gives_muon_its_filters_and_hidden_layers_but_not_its_heads():
    with opened(*SMALL_PPO, "env=toys:Nested", "net.features=8", "algo.optimizer=muon") as run:
        learner = run.learners[0]
    rows = dict(zip(dict(learner.policy.named_parameters()), learner.optimizer.rows, strict=True))
    chosen = {name.removeprefix("features.encoder.parts.")[2:]: count for name, count in rows.items() if count}
    assert chosen == {"convolutions.0.weight": 32, "convolutions.2.weight": 64, "convolutions.4.weight": 64} | {
        "dense.0.weight": 8
    }


def test_standardised_pixels_show_the_rare_more_than_the_common_and_stay_bounded():
    frames = np.zeros((1700, 1, 1, 3), np.uint8)
    frames[::2, ..., 0], frames[:17, ..., 1] = 200, 200
    reader = ImagePreprocessor((1, 3), 1 / 255, "standardize")
    reader.update(frames, np.ones((1700, 1), bool))
    common, rare, unseen = reader(torch.full((1, 3), 200, dtype=torch.uint8)).flatten().tolist()
    assert common == pytest.approx(100 / np.hypot(100, 4), rel=1e-4)
    assert rare == pytest.approx(198 / np.hypot(200 * np.sqrt(0.01 * 0.99), 4), rel=1e-4)
    assert unseen == 10
