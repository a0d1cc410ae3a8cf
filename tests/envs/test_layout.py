"""Finding an env's seats and groups."""

import pytest
from envs.making import (
    WORLD,
    env_config,
)

from rlcli.base.errors import UsageError
from rlcli.envs.layout import probe


def test_one_policy_cant_take_two_spaces():
    with pytest.raises(UsageError, match="pad_observations"):
        probe(WORLD.model_copy(update={"policies": {"all": "*"}}), seed=0)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ("toys:Objects", "No policy supports the observation space"),
        ("MiniGrid-Empty-5x5-v0", "MissionSpace at mission"),
    ],
)
def test_a_space_that_no_policy_supports_is_refused(env, message):
    with pytest.raises(UsageError, match=message):
        probe(env_config(env), seed=0)


@pytest.mark.parametrize(
    ("after", "frames"), [({}, 3), ({"clip_reward": {}}, 3), ({"flatten": {}}, 1), ({"frame_skip": {}}, 1)]
)
def test_frames_count_as_stacked_only_if_no_later_wrapper_disturbs_them(after, frames):
    layout = probe(env_config("toys:Frames", wrappers={"frame_stack": {"n": 3}} | after), seed=0)
    assert layout.groups[0].spec.stacked_frames == frames


def test_skipping_frames_twice_is_warned_of():
    theirs = {"_target_": "gymnasium.wrappers.MaxAndSkipObservation", "skip": 2}
    (warning,) = probe(
        env_config("CartPole-v1", wrappers={"frame_skip": {"skip": 3}, "theirs": theirs}), seed=0
    ).warnings
    assert "env.wrappers.frame_skip and env.wrappers.theirs: a step advances 6 frames" in warning
