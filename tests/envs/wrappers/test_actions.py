"""Wrappers that change what an agent does."""

import numpy as np
import pytest
from envs.making import (
    env_config,
    wrapped,
)

pytestmark = pytest.mark.filterwarnings("ignore")


def test_sticky_actions_follow_the_seed_and_differ_between_agents():
    def repeats(seeds):
        env = wrapped(env_config("classic/rps-v2", kwargs={"max_cycles": 410}), sticky_actions={"probability": 0.25})
        for seed in seeds:
            env.reset(seed=seed)
            for _ in range(3):
                env.step(dict.fromkeys(env.agents, 0))
        # Each player sees the other's move.
        return np.array(
            [[seen != t % 3 for seen in env.step(dict.fromkeys(env.agents, t % 3))[0].values()] for t in range(400)]
        )

    stuck = repeats([0, None])
    assert (stuck == repeats([0, None])).all()
    assert (stuck != repeats([0])).any()
    assert (stuck[:, 0] != stuck[:, 1]).any()
    assert stuck.mean() == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize(
    ("wrappers", "action", "deviation"), [({"rescale_action": {}}, 0, 0), ({"action_noise": {"sigma": 0.1}}, 150, 5)]
)
def test_rescaling_and_noise_follow_the_envs_bounds(wrappers, action, deviation):
    """The bounds are 100 and 200, and the env charges for the distance from 170."""
    env = wrapped(env_config("toys:FarTarget"), **wrappers)
    env.reset(seed=0)
    rewards = [env.step(np.float32([action]))[1] for _ in range(500)]
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((-20, deviation), abs=0.6)
