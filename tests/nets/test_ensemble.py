"""Batch renormalisation, against Stable-Baselines3's contrib package."""

import torch
from sb3_contrib.common.torch_layers import BatchRenorm1d

from rlcli.nets.ensemble import BatchRenorm


def test_batch_renormalisation_after_its_warm_up():
    own, theirs = BatchRenorm(1, 3), BatchRenorm1d(3, warmup_steps=0)
    own.count += 10**6
    theirs.steps += 1
    for rows in 4 * torch.randn(3, 9, 3, generator=torch.manual_seed(0)) + 7:
        # They add epsilon after the correction, and the paper before it.
        torch.testing.assert_close(own(rows[None], True)[0], theirs(rows), rtol=2e-3, atol=2e-3)
    torch.testing.assert_close(own(rows[None], False)[0], theirs.eval()(rows))
