"""Soft Q-learning's loss on a fixed sample, against a plain loop."""

import math

import numpy as np
import pytest
from algos.references import huber, learner_and_batch, rows_of


def test_soft_q_backs_up_the_soft_maximum():
    learner, batch = learner_and_batch("soft_q", "toys:Masked", "algo.double=false", "algo.ent_coef=0.4")
    losses = [
        huber(
            taken.item() - reward - discount * 0.4 * math.log(sum(math.exp(target[action] / 0.4) for action in legal))
        )
        for taken, _, target, legal, reward, discount in rows_of(learner, batch)
    ]
    assert learner.learn(batch)["loss"].item() == pytest.approx(np.mean(losses), rel=1e-5)
