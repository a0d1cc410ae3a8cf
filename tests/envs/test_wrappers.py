"""The wrappers, against SuperSuit as an oracle and both libraries' own API and seed tests."""

import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import compose, opened, train
from pettingzoo import test as pettingzoo_tests

import rlcli
from rlcli.base.settings import validate
from rlcli.envs.config import EnvConfig
from rlcli.envs.wrappers.stack import BUILT_IN, Stack

pytestmark = pytest.mark.filterwarnings("ignore")

PISTONS = "env=butterfly/pistonball-v6 env.kwargs={n_pistons:4,max_cycles:6}"
PONG = "env=pong_atari zoo=none wrappers=none env.kwargs={obs_type:rgb,max_num_frames_per_episode:40}"
WORLD = "env=mpe/simple_world_comm-v3 env.kwargs.max_cycles=6"
SPREAD = "env=mpe/simple_spread-v4 env.kwargs={continuous_actions:true,max_cycles:6}"
ZOMBIES = "env=butterfly/knights_archers_zombies-v11 env.kwargs.max_cycles=6"


def wrapped(env, *entries):
    words = [*env.split(), *(f"env.wrappers.{entry}" for entry in entries)]
    return Stack(validate(EnvConfig, compose(*words)["env"]), training=True).env


def trajectory(env, actions_from, steps=12):
    """Everything that an env returns over two episodes, for actions drawn from another's spaces."""
    record = []
    for seed in (1, 2):
        # SuperSuit's frame stack changes its arrays in place.
        record.append(copy.deepcopy(env.reset(seed=seed)[0]))
        single = isinstance(env, gymnasium.Env)
        spaces = {None: actions_from.action_space} if single else {a: actions_from.action_space(a) for a in env.agents}
        for space in spaces.values():
            space.seed(seed)
        for _ in range(steps):
            actions = {agent: space.sample() for agent, space in spaces.items()}
            record.append(copy.deepcopy(env.step(actions[None] if single else actions)[:4]))
            if any(record[-1][2:]) if single else not env.agents:
                break
    return record


def assert_close(own, theirs, tolerance):
    if isinstance(own, dict):
        assert own.keys() == theirs.keys()
        own, theirs = list(own.values()), [theirs[key] for key in own]
    if isinstance(own, list | tuple):
        for pair in zip(own, theirs, strict=True):
            assert_close(*pair, tolerance)
    else:
        assert np.shape(own) == np.shape(theirs)
        np.testing.assert_allclose(np.asarray(own, float), np.asarray(theirs, float), atol=tolerance)


@pytest.mark.parametrize(
    ("env", "entry", "oracle", "arguments", "tolerance"),
    [
        (PISTONS, "color_reduction.mode=B", "color_reduction_v0", ["B"], 0),
        (PONG, "color_reduction={}", "color_reduction_v0", ["full"], 1),
        (PISTONS, "frame_stack.n=3", "frame_stack_v2", [3], 0),
        ("env=cartpole", "frame_stack={n:3,padding:zeros}", "frame_stack_v1", [3], 0),
        (f"{PONG} env.kwargs.obs_type=grayscale", "frame_stack.padding=zeros", "frame_stack_v1", [4], 0),
        (PISTONS, "max_observation.memory=3", "max_observation_v0", [3], 0),
        (PISTONS, "dtype.dtype=float32", "dtype_v0", [np.float32], 0),
        (PISTONS, "flatten={}", "flatten_v0", [], 0),
        ("env=cartpole", "reshape.shape=[2,2]", "reshape_v0", [(2, 2)], 0),
        ("env=pendulum", "normalize_obs={low:-2,high:3}", "normalize_obs_v0", [-2, 3], 1e-5),
        (SPREAD, "agent_indicator={}", "agent_indicator_v0", [], 0),
        (PISTONS, "agent_indicator={}", "agent_indicator_v0", [], 0),
        (WORLD, "pad_observations={}", "pad_observations_v0", [], 0),
        (WORLD, "pad_action_space={}", "pad_action_space_v0", [], 0),
        (SPREAD, "clip_reward={low:-0.5,high:0.5}", "clip_reward_v0", [-0.5, 0.5], 1e-6),
        (SPREAD, "clip_actions={}", "clip_actions_v0", [], 0),
        (SPREAD, "delay_observations.delay=2", "delay_observations_v0", [2], 0),
        (SPREAD, "frame_skip.skip=2", "frame_skip_v0", [2], 1e-6),
        ("env=cartpole", "frame_skip.skip=3", "frame_skip_v0", [3], 0),
        ("env=cartpole", "sticky_actions.probability=0", "sticky_actions_v0", [0], 0),
        (SPREAD, "scale_reward.scale=2", "reward_lambda_v0", [lambda reward: 2 * reward], 1e-6),
        (SPREAD, "reward_lambda.function=toys:double", "reward_lambda_v0", [lambda reward: 2 * reward], 1e-6),
    ],
)
def test_against_supersuit(env, entry, oracle, arguments, tolerance):
    supersuit = pytest.importorskip("supersuit", reason="SuperSuit doesn't install on Python 3.13")
    own, theirs = wrapped(env, entry), getattr(supersuit, oracle)(wrapped(env), *arguments)
    assert_close(trajectory(own, own), trajectory(theirs, own), tolerance)


@pytest.mark.parametrize(("mode", "linear"), [("area", False), ("linear", True)])
def test_resize_is_close_to_supersuits(mode, linear):
    supersuit = pytest.importorskip("supersuit", reason="SuperSuit doesn't install on Python 3.13")
    own = wrapped(PONG, f"resize={{width:80,height:70,interpolation:{mode}}}").reset(seed=0)[0]
    theirs = supersuit.resize_v1(wrapped(PONG), 80, 70, linear).reset(seed=0)[0]
    assert own.shape == theirs.shape
    assert np.abs(own.astype(float) - theirs).mean() < 4


VECTORS = [
    *("frame_stack={}", "max_observation={}", "delay_observations={}", "dtype.dtype=float64", "flatten={}"),
    *("reshape.shape=[-1,1]", "mask_observation.indices=[0]", "agent_indicator={}", "pad_observations={}"),
    *("pad_action_space={}", "sticky_actions={}", "action_noise={sigma:0.2,probability:0.2}", "clip_actions={}"),
    *("rescale_action={}", "clip_reward={}", "scale_reward.scale=2", "drop_terminal_reward={}", "time_limit.steps=3"),
    *(
        "reward_lambda.function=toys:double",
        "observation_lambda.function=toys:double",
        "action_lambda.function=numpy:abs",
    ),
]
IMAGES = ["resize={}", "crop={top:3,right:5}", "color_reduction={}", "normalize_obs={}"]
NOT_TURN_BASED = ["frame_skip.skip=[1,3]", "noop_reset.max_noops=2"]


def test_crop_cuts_each_edge():
    whole, cut = (wrapped(PONG, *entry).reset(seed=0)[0] for entry in ([], ["crop={top:3,bottom:20,left:17,right:1}"]))
    np.testing.assert_array_equal(cut, whole[3:190, 17:159])
    channels_first = wrapped(PONG, "reshape.shape=[3,210,160]", "crop={top:3,left:17}").reset(seed=0)[0]
    np.testing.assert_array_equal(channels_first, whole.reshape(3, 210, 160)[:, 3:, 17:])


def test_the_api_tests_cover_every_wrapper():
    named = {entry.partition("=")[0].partition(".")[0] for entry in VECTORS + IMAGES + NOT_TURN_BASED}
    assert named | {"black_death", "episodic_life", "fire_reset"} == set(BUILT_IN)


@pytest.mark.parametrize("entry", [*VECTORS, *IMAGES, *NOT_TURN_BASED, "episodic_life={}", "fire_reset={}"])
def test_gymnasium_api_and_seeding(entry):
    env = wrapped(PONG if entry in IMAGES or "fire" in entry else "env=pendulum", entry)
    # The checker would remake the env from its spec, which holds no wrapper of ours.
    env.unwrapped.spec = None
    check_env(env, skip_render_check=True, skip_close_check=True)
    assert_close(trajectory(env, env), trajectory(env, env), 0)


@pytest.mark.parametrize("entry", [*VECTORS, *IMAGES, *NOT_TURN_BASED, "black_death={}"])
def test_parallel_api_and_seeding(entry):
    def make():
        return wrapped(PISTONS if entry in IMAGES else ZOMBIES if "black" in entry else SPREAD, entry)

    pettingzoo_tests.parallel_api_test(make(), num_cycles=10)
    pettingzoo_tests.parallel_seed_test(make, num_cycles=10)


@pytest.mark.parametrize("entry", [*VECTORS, *IMAGES])
def test_turn_based_api_and_seeding(entry):
    def make():
        return wrapped(f"{PISTONS if entry in IMAGES else SPREAD} env.api=aec", entry)

    pettingzoo_tests.api_test(make(), num_cycles=10)
    pettingzoo_tests.seed_test(make, num_cycles=10)


@pytest.mark.parametrize("env", ["pursuit", "multiwalker", "rps"])
def test_a_frame_skip_range_works_where_the_libraries_crash(env):
    assert len(trajectory(made := wrapped(f"env={env}", "frame_skip.skip=[1,3]"), made, steps=3)) > 2


def test_sticky_actions_follow_the_seed_and_differ_between_agents():
    def repeats(seeds):
        env = wrapped("env=rps env.kwargs.max_cycles=410", "sticky_actions.probability=0.25")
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


def test_black_death_keeps_a_time_limit_a_truncation():
    env = wrapped("env=toys:ComeAndGo", "black_death={}")
    env.reset()
    observations, rewards, terminations, truncations, _ = zip(
        *(env.step(dict.fromkeys(env.agents, 0)) for _ in range(5)), strict=True
    )
    assert [seen["early"].item() for seen in observations] == [1, 2, 0, 0, 0]
    assert [paid["early"] for paid in rewards] == [1, 5, 0, 0, 0]
    assert not any(any(step.values()) for step in terminations)
    assert [all(step.values()) for step in truncations] == [False] * 4 + [True]


def test_a_turn_based_frame_stack_advances_once_a_turn_and_leaves_the_mask():
    env = wrapped("env=tictactoe", "frame_stack.n=2")
    env.reset()
    for move in (0, 1):
        env.observe(env.agent_selection)
        env.step(move)
    view = env.last()[0]
    assert view["observation"].sum((0, 1)).tolist() == [0, 0, 1, 1]
    assert view["action_mask"].tolist() == [0, 0] + [1] * 7


def test_values_of_the_wrappers_that_supersuit_lacks():
    def batch(*entries, env="toys:Toy"):
        with opened(f"env={env}", "env.n_envs=1", *(f"env.wrappers.{entry}" for entry in entries)) as run:
            return {name: values[:, 0].squeeze().tolist() for name, values in run.collector.collect(3)[0][0].items()}

    assert batch("drop_terminal_reward={}")["reward"] == [1, 1, 0]
    assert batch("time_limit.steps=2")["truncated"] == [False, True, False]
    assert batch("noop_reset.max_noops=1")["obs"] == [1, 2, 1]
    assert batch("mask_observation.indices=[0]")["obs"] == [0, 0, 0]
    assert batch("observation_lambda.function=toys:position_to_array", env="toys:Objects")["obs"][2] == [2, -2]
    assert batch("theirs={_target_:gymnasium.wrappers.ClipReward,max_reward:0.5}")["reward"] == [0.5] * 3

    for entry, deviation in (("rescale_action={}", 0), ("action_noise.sigma=0.1", 5)):
        env = wrapped("env=toys:FarTarget", entry)
        env.reset(seed=0)
        rewards = [env.step(np.float32([150 * ("noise" in entry)]))[1] for _ in range(500)]
        assert (np.mean(rewards), np.std(rewards)) == pytest.approx((-20, deviation), abs=0.6)


def test_a_training_only_wrapper_is_left_out_of_evaluation():
    result = train("env=toys:Toy", "env.wrappers.time_limit={steps:2,train_only:true}")
    assert result["lengths"] == [3, 3]


def test_random_and_sticky_actions_respect_the_mask():
    assert (
        train("env=toys:Masked", "env.wrappers={sticky_actions:{},action_noise:{probability:0.5}}")["return_mean"] == -6
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "env.wrappers.dtype={} env.wrappers.resize={}",
            r"env.wrappers.resize, number 2 in the stack, got observations Box\(.*\(4,\).*needs an image",
        ),
        ("env.wrappers.normalize_obs={}", "finite bounds"),
        (f"{PONG} env.wrappers.crop={{top:200,bottom:10}}", "would leave nothing of 210 rows and 160 columns"),
        ("env.wrappers.clip_actions={}", r"Discrete\(2\), but it needs Box actions"),
        ("env=tictactoe env.wrappers.frame_skip={}", "this one is turn-based"),
        ("env=toys:Nested env.wrappers.resize={}", "name an entry with `key`"),
        ("env=toys:Objects", "No policy supports the observation space"),
        ("env=MiniGrid-Empty-5x5-v0", "MissionSpace at mission"),
        ("env.wrappers.reward_lambda.function=toys:triple", "toys has no triple"),
    ],
)
def test_what_cant_work_is_refused_with_its_place_and_space(words, message):
    with pytest.raises(rlcli.UsageError, match=message):
        train(*words.split())
