"""Making an env from its id."""

from pathlib import Path

import numpy as np
import pettingzoo
import pytest
from envs.making import (
    env_config,
)

from rlcli.envs.make import make_base


@pytest.mark.parametrize("env", ["butterfly/pistonball-v6", "mpe/simple_spread-v4"])
def test_a_parallel_env_shows_what_the_librarys_own_does_when_rendering(env):
    config = env_config(env)
    own, theirs = make_base(config), pettingzoo.make("parallel", env, render_mode="rgb_array")
    own.reset(seed=3), theirs.reset(seed=3)
    for _ in range(3):
        actions = {agent: own.action_space(agent).sample() for agent in own.agents}
        np.testing.assert_equal(own.step(actions)[:2], theirs.step(actions)[:2])


@pytest.mark.parametrize("env", ["Hopper-v5", "Swimmer-v5", "Ant-v5"])
def test_the_camera_follows_a_robot(env):
    def robot_pixels(**kwargs):
        with make_base(env_config(env, kwargs=kwargs), render=True) as own:
            own.reset(seed=0)
            data = own.unwrapped.data
            own.render()
            own.unwrapped.set_state(data.qpos + 15 * (np.arange(len(data.qpos)) == 0), data.qvel)
            frame = own.render().astype(int)
        # Only the robot is brown.
        return (frame[..., 0] > frame[..., 1] + 8).sum()

    assert robot_pixels() > 500
    assert robot_pixels(camera_id=-1) < 500


def test_mujoco_gives_a_warning_once_and_leaves_no_file(capfd):
    import mujoco

    for _ in range(2):
        with make_base(env_config("HalfCheetah-v5")) as env:
            env.unwrapped.data.qvel[0] = np.nan
            mujoco.mj_step(env.unwrapped.model, env.unwrapped.data)
    printed = "".join(capfd.readouterr())
    assert (printed.count("unstable"), printed.count("deprecated")) == (1, 0)
    assert not Path("MUJOCO_LOG.TXT").exists()
