"""Rainbow's loss on a fixed sample, against a plain loop."""

import numpy as np
import pytest
import torch
from algos.references import learner_and_batch, rows_of


def test_rainbow_projects_as_in_the_c51_paper():
    words = "algo.n_steps=2", "algo.standardize_reward=false", "algo.n_atoms=9", "algo.v_min=-4", "algo.v_max=4"
    learner, batch = learner_and_batch("rainbow", "toys:Masked", *words)
    losses, atoms = [], torch.arange(-4.0, 5)
    for taken, online, target, legal, reward, discount in rows_of(learner, batch):
        best, projected = max(legal, key=lambda action: online[action].softmax(0) @ atoms), torch.zeros(10)
        for atom, probability in zip(atoms.tolist(), target[best].softmax(0), strict=True):
            lower, share = divmod(min(max(reward + discount * atom, -4), 4) + 4, 1)
            projected[int(lower)] += probability * (1 - share)
            projected[int(lower) + 1] += probability * share
        losses.append(-(projected[:9] @ taken.log_softmax(0)).item())
    assert learner.learn(batch)["loss"].item() == pytest.approx(np.mean(losses), rel=1e-5)
