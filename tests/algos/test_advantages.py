"""GAE and V-trace, against the sums that define them."""

import numpy as np
import pytest

from rlcli.algos.advantages import gae, v_trace
from rlcli.data.batches import Rollout


@pytest.mark.parametrize("seed", range(5))
def test_gae_matches_its_definition(seed):
    rng = np.random.default_rng(seed)
    batch = {name: rng.normal(size=(12, 1)).astype(np.float32) for name in ("reward", "value", "next")}
    batch |= {name: rng.random((12, 1)) < 0.15 for name in ("terminated", "truncated")}
    batch["valid"] = np.arange(12)[:, None] < 10
    for start, advantage in enumerate(gae(Rollout(batch), batch["next"], 0.9, 0.7).advantage[:10]):
        total = 0
        for t in range(start, 10):
            bootstrap = 0 if batch["terminated"][t] else 0.9 * batch["next"][t]
            total += 0.63 ** (t - start) * (batch["reward"][t] + bootstrap - batch["value"][t])
            if batch["terminated"][t] or batch["truncated"][t]:
                break
        assert advantage == pytest.approx(total, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_v_trace_agrees_with_the_papers_sum(seed):
    rng, steps, gamma = np.random.default_rng(seed), 12, 0.9
    reward, value, next_value = rng.normal(size=(3, steps, 1))
    ratio, (terminated, truncated) = rng.lognormal(size=(steps, 1)), rng.random((2, steps, 1)) < 0.15
    ended = terminated | truncated
    next_value[:-1] = np.where(ended[:-1], next_value[:-1], value[1:])
    rho, trace = np.minimum(ratio, 1.5), 0.8 * np.minimum(ratio, 1)

    def target(start):
        total, weight = value[start, 0], 1.0
        for t in range(start, steps):
            total += weight * rho[t, 0] * (reward[t] + gamma * next_value[t] * ~terminated[t] - value[t])[0]
            weight *= gamma * trace[t, 0] * ~ended[t, 0]
        return total

    following = [next_value[t, 0] if ended[t, 0] or t == steps - 1 else target(t + 1) for t in range(steps)]
    batch = {
        "reward": reward,
        "value": value,
        "terminated": terminated,
        "truncated": truncated,
        "valid": np.ones_like(ended),
    }
    result = v_trace(Rollout(batch), next_value, rho, trace, gamma)
    assert result.returns[:, 0] == pytest.approx([target(t) for t in range(steps)], abs=1e-5)
    expected = rho * (reward + gamma * np.array(following)[:, None] * ~terminated - value)
    assert result.advantage == pytest.approx(expected, abs=1e-5)
