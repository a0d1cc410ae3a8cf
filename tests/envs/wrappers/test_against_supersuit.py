"""The wrappers that SuperSuit has too, with it as the oracle."""

import numpy as np
import pytest
import toys
from envs.making import (
    CARTPOLE,
    ECHO,
    PENDULUM,
    PISTONS,
    PONG,
    SPREAD,
    WORLD,
    assert_close,
    pong,
    trajectory,
    wrapped,
)

pytestmark = pytest.mark.filterwarnings("ignore")

supersuit = pytest.importorskip("supersuit", reason="SuperSuit doesn't install on Python 3.13")

# SuperSuit refuses a probability of 1.
ALWAYS = 1 - 1e-9


@pytest.mark.parametrize(
    ("config", "name", "arguments", "oracle", "oracle_arguments", "tolerance"),
    [
        (PISTONS, "color_reduction", {"mode": "B"}, "color_reduction_v0", ["B"], 0),
        (PONG, "color_reduction", {}, "color_reduction_v0", ["full"], 1),
        (PISTONS, "frame_stack", {"n": 3}, "frame_stack_v2", [3], 0),
        (CARTPOLE, "frame_stack", {"n": 3, "padding": "zeros"}, "frame_stack_v1", [3], 0),
        (pong("grayscale"), "frame_stack", {"padding": "zeros"}, "frame_stack_v1", [4], 0),
        (PISTONS, "max_observation", {"memory": 3}, "max_observation_v0", [3], 0),
        (PENDULUM, "dtype", {"dtype": "int32"}, "dtype_v0", [np.int32], 0),
        (PISTONS, "flatten", {}, "flatten_v0", [], 0),
        (CARTPOLE, "reshape", {"shape": [2, 2]}, "reshape_v0", [(2, 2)], 0),
        (PENDULUM, "normalize_obs", {"low": -2, "high": 3}, "normalize_obs_v0", [-2, 3], 1e-5),
        (SPREAD, "agent_indicator", {}, "agent_indicator_v0", [], 0),
        (PISTONS, "agent_indicator", {}, "agent_indicator_v0", [], 0),
        (WORLD, "pad_observations", {}, "pad_observations_v0", [], 0),
        (SPREAD, "clip_reward", {"low": -0.1, "high": 0.1}, "clip_reward_v0", [-0.1, 0.1], 1e-6),
        (SPREAD, "delay_observations", {"delay": 2}, "delay_observations_v0", [2], 0),
        (SPREAD, "frame_skip", {"skip": 2}, "frame_skip_v0", [2], 1e-6),
        (CARTPOLE, "frame_skip", {"skip": 3}, "frame_skip_v0", [3], 0),
        (ECHO, "sticky_actions", {"probability": ALWAYS}, "sticky_actions_v0", [ALWAYS], 0),
        (SPREAD, "scale_reward", {"scale": 2}, "reward_lambda_v0", [toys.double], 1e-6),
        (SPREAD, "reward_lambda", {"function": "toys:double"}, "reward_lambda_v0", [toys.double], 1e-6),
    ],
)
def test_against_supersuit(config, name, arguments, oracle, oracle_arguments, tolerance):
    """Both give the same trajectory, and it is one that the env doesn't give unwrapped."""
    own = wrapped(config, **{name: arguments})
    expected = trajectory(getattr(supersuit, oracle)(wrapped(config), *oracle_arguments), own)
    assert_close(trajectory(own, own), expected, tolerance)
    unwrapped = trajectory(wrapped(config), own)
    with pytest.raises((AssertionError, ValueError)):
        assert_close(unwrapped, expected, tolerance)


def test_pad_action_space_takes_the_actions_that_supersuits_does():
    own, theirs = wrapped(WORLD, pad_action_space={}), supersuit.pad_action_space_v0(wrapped(WORLD))
    assert_close(trajectory(own, theirs), trajectory(theirs, theirs), 0)


def test_clip_actions_clips_as_supersuits_does():
    for env in (wrapped(ECHO, clip_actions={}), supersuit.clip_actions_v0(wrapped(ECHO))):
        env.reset(seed=0)
        assert [env.step(np.float32([action]))[0].item() for action in (-3, 0.5, 3)] == [-1, 0.5, 1]


@pytest.mark.parametrize(("mode", "linear"), [("area", False), ("linear", True)])
def test_resize_is_close_to_supersuits(mode, linear):
    own = wrapped(PONG, resize={"width": 80, "height": 70, "interpolation": mode}).reset(seed=0)[0]
    theirs = supersuit.resize_v1(wrapped(PONG), 80, 70, linear).reset(seed=0)[0]
    assert own.shape == theirs.shape
    assert np.abs(own.astype(float) - theirs).mean() < 4
