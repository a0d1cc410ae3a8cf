"""A uniform sample in fixed memory."""

import numpy as np
import pytest
from gymnasium import spaces
from helpers import rollout_of

from rlcli.data.reservoir import Reservoir
from rlcli.envs.spaces import Spec

SPEC = Spec(spaces.Box(-np.inf, np.inf, (1,)), spaces.Discrete(2))


def test_it_is_uniform_over_all_that_it_saw():
    reservoir, rng = Reservoir(SPEC, 1000), np.random.default_rng(0)
    for block in np.arange(20_000.0).reshape(100, 200, 1):
        reservoir.add({"obs": block, "action": block}, np.ones(200, bool), rng)
    assert np.histogram(reservoir.state_dict()["data"]["obs"], 4)[0] == pytest.approx([250] * 4, abs=45)


def test_it_gives_only_the_chosen_rows_before_and_after_loading():
    reservoir, loaded, rng = Reservoir(SPEC, 10), Reservoir(SPEC, 10), np.random.default_rng(0)
    reservoir.add(rollout_of([(1, 2), (2, 3), (3, 4), (4, 5)]), np.array([[True], [False], [False], [True]]), rng)
    loaded.load_state_dict(reservoir.state_dict())
    for each in (reservoir, loaded):
        drawn = each.sample(50, rng)
        assert set(zip(drawn["obs"][:, 0], drawn["action"][:, 0], strict=True)) == {(1, 1), (4, 0)}
