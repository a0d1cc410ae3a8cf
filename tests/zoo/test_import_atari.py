"""Atari is played and scored as in RL Zoo."""

import contextlib

import gymnasium
import numpy as np
import pytest
from helpers import compose
from stable_baselines3.common.atari_wrappers import AtariWrapper
from zoo.importing import import_theirs, imported, their_entries

from rlcli.base.settings import validate
from rlcli.envs.wrappers.stack import Stack
from rlcli.run.config import RunConfig

WRAPPER = "stable_baselines3.common.atari_wrappers.AtariWrapper"


def evaluation_env(*words):
    config = validate(RunConfig, compose(*words))
    return contextlib.closing(Stack(config.evaluation_env(), training=False).env)


def idle_game(env, limit=400):
    """The frame number and the lives after each step of one game, in which the agent never moves."""
    env.reset(seed=0)
    ale, steps = env.unwrapped.ale, []
    start = ale.getEpisodeFrameNumber()
    while not ale.game_over() and len(steps) < limit:
        _, _, terminated, _, _ = env.step(0)
        steps.append((ale.getEpisodeFrameNumber() - start, ale.lives()))
        if terminated and not ale.game_over():
            env.reset()
    return steps


def test_an_imported_game_is_evaluated_frame_for_frame_as_in_rl_zoo():
    game = "BreakoutNoFrameskip-v4"
    entry = their_entries("a2c")["atari"] | {"env_wrapper": [{WRAPPER: {"noop_max": 0}}]}
    assert set(imported("a2c", {"atari": entry}, envs=[game]).values()) == {("exact", "")}
    with contextlib.closing(AtariWrapper(gymnasium.make(game), noop_max=0)) as env:
        theirs = idle_game(env)
    assert theirs[-1][1] == 0
    for words in [f"env={game}"], ["env=atari", "env.kwargs.game=breakout"]:
        with evaluation_env("algo=a2c", *words) as env:
            assert idle_game(env) == theirs
        assert compose("algo=a2c", *words)["eval"]["deterministic"] is False


def test_breakout_is_served_after_each_life_and_pong_is_scored_as_its_evidence_was():
    with evaluation_env("env=breakout_atari") as env:
        assert idle_game(env)[-1][1] == 0
    assert compose("env=breakout_atari")["eval"]["deterministic"] is False
    pong = compose("env=pong_atari")["eval"]
    assert (pong["deterministic"], pong["env"]) == (True, {})


def test_minigrid_is_evaluated_by_sampling():
    assert import_theirs("ppo", "MiniGrid-Unlock-v0")["MiniGrid-Unlock-v0"] == ("exact", "")
    assert compose("env=MiniGrid-Unlock-v0")["eval"]["deterministic"] is False


@pytest.mark.parametrize(
    ("game", "sticky", "frames"),
    [("ALE/Pong-v5", 0.25, (16, 16)), ("PongNoFrameskip-v0", 0.25, (4, 4)), ("Pong-v4", 0.0, (8, 16))],
)
def test_an_id_keeps_its_sticky_actions_and_frame_skip(game, sticky, frames):
    entries = {game: their_entries("a2c")["atari"]}
    assert imported("a2c", entries)[game][0] == "exact"
    with evaluation_env("algo=a2c", f"env={game}") as env:
        assert env.unwrapped.ale.getFloat("repeat_action_probability") == sticky
        gaps = np.diff([frame for frame, _ in idle_game(env, limit=20)])
    assert frames[0] <= gaps.min() <= gaps.max() <= frames[1]
    assert (len(set(gaps)) > 1) == (frames[0] < frames[1])
