"""PQN's loss on a rollout, against a plain loop."""

import numpy as np
import pytest
import torch
from helpers import opened


def test_pqn_regresses_on_pengs_q_lambda():
    words = (
        "algo=pqn",
        "env=toys:Masked",
        "env.n_envs=1",
        "algo.n_epochs=1",
        "algo.standardize_reward=false",
    )
    with opened(*words, "algo.gamma=0.9", "algo.q_lambda=0.6") as run:
        learner, ((batch,), _) = run.learners[0], run.source.collect_steps(16)
    with torch.no_grad():
        now, later = (
            learner.policy(learner.tensors({name: batch[when + name][:, 0] for name in ("obs.observation", "mask")}))[0]
            for when in ("", "next.")
        )
    errors, following = [], later[-1].max()
    for t in reversed(range(16)):
        following = batch["reward"][t, 0] + (
            0 if batch["terminated"][t, 0] else 0.9 * (0.4 * later[t].max() + 0.6 * following)
        )
        errors.append(float(now[t, int(batch["action"][t, 0, 0])] - following))
    assert learner.update(batch)["loss"] == pytest.approx(np.mean(np.square(errors)) / 2, rel=1e-4)
