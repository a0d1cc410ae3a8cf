"""Wrappers that change what an agent sees."""

import numpy as np
from envs.making import (
    PONG,
    TICTACTOE,
    wrapped,
)


def test_crop_cuts_each_edge():
    whole = wrapped(PONG).reset(seed=0)[0]
    cut = wrapped(PONG, crop={"top": 3, "bottom": 20, "left": 17, "right": 1}).reset(seed=0)[0]
    np.testing.assert_array_equal(cut, whole[3:190, 17:159])
    channels_first = wrapped(PONG, reshape={"shape": [3, 210, 160]}, crop={"top": 3, "left": 17}).reset(seed=0)[0]
    np.testing.assert_array_equal(channels_first, whole.reshape(3, 210, 160)[:, 3:, 17:])


def test_a_turn_based_frame_stack_advances_once_a_turn_and_leaves_the_mask():
    env = wrapped(TICTACTOE, frame_stack={"n": 2})
    env.reset()
    for move in (0, 1):
        env.observe(env.agent_selection)
        env.step(move)
    view = env.last()[0]
    assert view["observation"].sum((0, 1)).tolist() == [0, 0, 1, 1]
    assert view["action_mask"].tolist() == [0, 0] + [1] * 7
