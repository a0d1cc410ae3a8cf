"""DQN's and QR-DQN's losses on a fixed sample, against Stable-Baselines3 and a plain loop."""

import numpy as np
import pytest
import sb3_contrib
import stable_baselines3
import torch
from algos.references import ROWS, SHARED, huber, learner_and_batch, reference_for, rows_of


@pytest.mark.parametrize("algo", ["dqn", "qrdqn"])
def test_dqn_and_qrdqn(algo):
    learner, batch = learner_and_batch(
        algo, "CartPole-v1", "algo.double=false", f"algo.adam_eps={1e-8 if algo == 'dqn' else 0.01 / ROWS}"
    )
    quantiles = {"n_quantiles": 16} if algo == "qrdqn" else {}
    model = reference_for(
        sb3_contrib.QRDQN if quantiles else stable_baselines3.DQN,
        "CartPole-v1",
        batch,
        quantiles,
        max_grad_norm=10,
        **SHARED,
    )
    online, target = (model.quantile_net, model.quantile_net_target) if quantiles else (model.q_net, model.q_net_target)

    def in_their_order(network):
        """They put the quantile axis before the action axis."""
        *hidden, weight, bias = network.parameters()
        return [*hidden, *(last.unflatten(0, (2, -1)).transpose(0, 1).flatten(0, 1) for last in (weight, bias))]

    for own, theirs in ((learner.policy.network, online), (learner.target, target)):
        torch.nn.utils.vector_to_parameters(
            torch.cat([p.detach().flatten() for p in in_their_order(own)]), theirs.parameters()
        )
    for _ in range(3):
        model.train(1, ROWS)
        assert learner.learn(batch)["loss"].item() == pytest.approx(model.logger.name_to_value["train/loss"], rel=1e-4)
    torch.testing.assert_close(in_their_order(learner.policy.network), list(online.parameters()), atol=1e-4, rtol=1e-3)


def test_double_dueling_n_step_dqn_with_masked_targets():
    """The next action is the best of the legal ones."""
    learner, batch = learner_and_batch("dqn", "toys:Masked", "algo.dueling=true", "algo.n_steps=3")
    losses = [
        huber(taken.item() - reward - discount * target[max(legal, key=lambda action: online[action])].item())
        for taken, online, target, legal, reward, discount in rows_of(learner, batch)
    ]
    assert learner.learn(batch)["loss"].item() == pytest.approx(np.mean(losses), rel=1e-5)
