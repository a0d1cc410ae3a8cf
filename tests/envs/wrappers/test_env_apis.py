"""Every wrapper, under Gymnasium's and PettingZoo's own tests of their API and of seeding."""

import pytest
from envs.making import (
    PENDULUM,
    PISTONS,
    PONG,
    SPREAD,
    ZOMBIES,
    assert_close,
    trajectory,
    wrapped,
)
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as pettingzoo_tests

from rlcli.envs.wrappers.stack import BUILT_IN

pytestmark = pytest.mark.filterwarnings("ignore")

# The wrappers that need more than their defaults.
ARGUMENTS = {
    "dtype": {"dtype": "float64"},
    "reshape": {"shape": [-1, 1]},
    "mask_observation": {"indices": [0]},
    "action_noise": {"sigma": 0.2, "probability": 0.2},
    "scale_reward": {"scale": 2},
    "time_limit": {"steps": 3},
    "reward_lambda": {"function": "toys:double"},
    "observation_lambda": {"function": "toys:double"},
    "action_lambda": {"function": "numpy:abs"},
    "crop": {"top": 3, "right": 5},
    "frame_skip": {"skip": [1, 3]},
    "noop_reset": {"max_noops": 2},
}
FOR_IMAGES = {"resize", "crop", "color_reduction", "normalize_obs"}
SINGLE = set(BUILT_IN) - {"black_death"}
PARALLEL = set(BUILT_IN) - {"episodic_life", "fire_reset"}
TURN_BASED = (SINGLE & PARALLEL) - {"frame_skip", "noop_reset"}


def with_wrapper(config, name):
    return wrapped(config, **{name: ARGUMENTS.get(name, {})})


@pytest.mark.parametrize("name", sorted(SINGLE))
def test_gymnasium_api_and_seeding(name):
    env = with_wrapper(PONG if name in FOR_IMAGES or name == "fire_reset" else PENDULUM, name)
    # The checker would remake the env from its spec, which holds no wrapper of ours.
    env.unwrapped.spec = None
    check_env(env, skip_render_check=True, skip_close_check=True)
    assert_close(trajectory(env, env), trajectory(env, env), 0)


@pytest.mark.parametrize("name", sorted(PARALLEL))
def test_parallel_api_and_seeding(name):
    config = PISTONS if name in FOR_IMAGES else SPREAD
    if name == "black_death":
        config = ZOMBIES
    pettingzoo_tests.parallel_api_test(with_wrapper(config, name), num_cycles=10)
    pettingzoo_tests.parallel_seed_test(lambda: with_wrapper(config, name), num_cycles=10)


@pytest.mark.parametrize("name", sorted(TURN_BASED))
def test_turn_based_api_and_seeding(name):
    config = (PISTONS if name in FOR_IMAGES else SPREAD).model_copy(update={"api": "aec"})
    pettingzoo_tests.api_test(with_wrapper(config, name), num_cycles=10)
    pettingzoo_tests.seed_test(lambda: with_wrapper(config, name), num_cycles=10)
