import numpy as np
import pytest
from helpers import SMALL_PPO, TINY, interrupted, opened, train

import rlcli
from rlcli.algos.advantages import v_trace
from rlcli.data.batches import Rollout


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
    batch = {"reward": reward, "value": value, "terminated": terminated, "truncated": truncated, "valid": ended | True}
    result = v_trace(Rollout(batch), next_value, rho, trace, gamma)
    assert result.returns[:, 0] == pytest.approx([target(t) for t in range(steps)], abs=1e-5)
    expected = rho * (reward + gamma * np.array(following)[:, None] * ~terminated - value)
    assert result.advantage == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("net", ["mlp", "lstm"])
def test_without_lag_every_ratio_is_one(net):
    with opened("algo=impala", "env=toys:Masked", f"net={net}") as run:
        run.source.collect_steps(5)
        (batch,), _ = run.source.collect_steps(16)
        assert run.learners[0].update(batch)["actor_lag_kl"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("env", ["toys:Sleepy", "toys:ComeAndGo", "toys:Scripted"])
def test_asynchronous_stepping_records_what_synchronous_stepping_does(env):
    """These envs do the same whatever the actions."""
    batches = []
    for mode in ("false", "true"):
        with opened(
            *SMALL_PPO, f"env={env}", "env.n_envs=3", f"env.workers={2 * (mode == 'true')}", f"env.asynchronous={mode}"
        ) as run:
            rollouts = [run.source.collect_steps(7)[0][0] for _ in range(3)]
            assert run.steps == 3 * 3 * 7
        names = "obs", "next.obs", "reward", "terminated", "truncated", "valid"
        batches.append([{name: batch[name].tolist() for name in names} for batch in rollouts])
    assert batches[0] == batches[1]


def test_an_asynchronous_run_says_that_it_is_inexact_and_resumes(capsys):
    result = rlcli.resume(interrupted(*TINY, "env=toys:Sleepy", "env.asynchronous=true", "net=gru"))
    assert (result["steps"], result["exact"]) == (128, False)
    assert "env.asynchronous gives up exactness" in capsys.readouterr().err


def test_only_an_algorithm_that_corrects_for_lag_takes_remote_actors():
    with pytest.raises(rlcli.UsageError, match="Use algo=impala"):
        train("remote.actors=2")
