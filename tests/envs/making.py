"""Envs, plans and trajectories for these tests, made without Hydra or a run."""

import copy

import gymnasium
import numpy as np

from rlcli.envs.config import EnvConfig
from rlcli.envs.copies import Plan
from rlcli.envs.layout import probe
from rlcli.envs.wrappers.stack import Stack

_PLAIN = {
    "name": "test",
    "kwargs": {},
    "wrappers": {},
    "reset_options": {},
    "n_envs": 1,
    "workers": 0,
    "asynchronous": False,
    "timeout": 300,
    "scale_actions": True,
    "rebuild": None,
    "replay_on_resume": True,
    "api": "auto",
    "policies": "shared",
    "competitive": None,
}


def env_config(id, **keys):
    return EnvConfig(**_PLAIN | keys, id=id)


def pong(obs_type):
    kwargs = {"game": "pong", "obs_type": obs_type, "max_num_frames_per_episode": 40}
    return env_config("rlcli.envs.atari:Atari", kwargs=kwargs)


CARTPOLE = env_config("CartPole-v1")
PENDULUM = env_config("Pendulum-v1")
ECHO = env_config("toys:Echo")
PONG = pong("rgb")
TICTACTOE = env_config("classic/tictactoe-v3", api="aec")
PISTONS = env_config("butterfly/pistonball-v6", kwargs={"n_pistons": 4, "max_cycles": 6})
WORLD = env_config("mpe/simple_world_comm-v3", kwargs={"max_cycles": 6})
SPREAD = env_config("mpe/simple_spread-v4", kwargs={"continuous_actions": True, "max_cycles": 6})
ZOMBIES = env_config("butterfly/knights_archers_zombies-v11", kwargs={"max_cycles": 6})


def wrapped(config, **wrappers):
    return Stack(config.model_copy(update={"wrappers": wrappers}), training=True).env


def plan_of(config, copies, **options):
    return Plan(config, probe(config, seed=0), 0, copies, **options)


def trajectory(env, actions_from, steps=12):
    """Everything that an env returns over two episodes, for actions drawn from another's spaces."""
    record = []
    is_single = isinstance(env, gymnasium.Env)
    for seed in (1, 2):
        # SuperSuit's frame stack changes its arrays in place.
        record.append(copy.deepcopy(env.reset(seed=seed)[0]))
        if is_single:
            spaces = {None: actions_from.action_space}
        else:
            spaces = {agent: actions_from.action_space(agent) for agent in env.agents}
        for space in spaces.values():
            space.seed(seed)
        for _ in range(steps):
            actions = {agent: space.sample() for agent, space in spaces.items()}
            outcome = env.step(actions[None] if is_single else actions)[:4]
            record.append(copy.deepcopy(outcome))
            is_over = any(outcome[2:]) if is_single else not env.agents
            if is_over:
                break
    return record


def assert_close(own, theirs, tolerance):
    if isinstance(own, dict):
        assert own.keys() == theirs.keys()
        for key in own:
            assert_close(own[key], theirs[key], tolerance)
    elif isinstance(own, list | tuple):
        for pair in zip(own, theirs, strict=True):
            assert_close(*pair, tolerance)
    else:
        assert np.shape(own) == np.shape(theirs)
        np.testing.assert_allclose(np.asarray(own, float), np.asarray(theirs, float), atol=tolerance)
