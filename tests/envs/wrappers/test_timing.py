"""Wrappers that change when steps happen, and when an agent's episode ends."""

import pytest
from envs.making import (
    env_config,
    trajectory,
    wrapped,
)

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("id", ["sisl/pursuit-v6", "sisl/multiwalker-v10", "classic/rps-v2"])
def test_a_frame_skip_range_works_where_the_libraries_crash(id):
    env = wrapped(env_config(id), frame_skip={"skip": [1, 3]})
    assert len(trajectory(env, env, steps=3)) > 2


def test_black_death_keeps_a_time_limit_a_truncation():
    env = wrapped(env_config("toys:ComeAndGo"), black_death={})
    env.reset()
    observations, rewards, terminations, truncations, _ = zip(
        *(env.step(dict.fromkeys(env.agents, 0)) for _ in range(5)), strict=True
    )
    assert [seen["early"].item() for seen in observations] == [1, 2, 0, 0, 0]
    assert [paid["early"] for paid in rewards] == [1, 5, 0, 0, 0]
    assert not any(any(step.values()) for step in terminations)
    assert [all(step.values()) for step in truncations] == [False] * 4 + [True]
