"""Building a stack: its schedules, third parties' wrappers, and what it refuses."""

import pytest
from envs.making import (
    CARTPOLE,
    PONG,
    TICTACTOE,
    env_config,
    wrapped,
)
from helpers import write

from rlcli.base.errors import UsageError
from rlcli.envs.wrappers.stack import Stack

THEIR_CLIP = {"_target_": "gymnasium.wrappers.ClipReward"}


def test_an_argument_follows_its_schedule_for_every_agent():
    stack = Stack(env_config("toys:ComeAndGo", wrappers={"scale_reward": {"scale": "linear(2,4)"}}), training=True)
    stack.set_progress(0.5)
    stack.env.reset()
    assert stack.env.step({"steady": 0, "early": 0})[1] == {"steady": 3, "early": 3}
    assert stack.statistics["steady"].episode_return == 1


def test_a_third_partys_wrapper_is_given_its_credentials(monkeypatch):
    write("locked.py", "def wrap(env, token):\n    env.given = token\n    return env")
    monkeypatch.setenv("ROBOT", "opensesame")
    env = wrapped(CARTPOLE, lock={"_target_": "locked.wrap", "token": "<from the environment: ROBOT>"})
    assert env.given == "opensesame"


@pytest.mark.parametrize(
    ("config", "wrappers", "message"),
    [
        (
            CARTPOLE,
            {"dtype": {}, "resize": {}},
            r"env.wrappers.resize, number 2 in the stack, got observations Box\(.*\(4,\).*needs an image",
        ),
        (CARTPOLE, {"normalize_obs": {}}, "finite bounds"),
        (PONG, {"crop": {"top": 200, "bottom": 10}}, "would leave nothing of 210 rows and 160 columns"),
        (CARTPOLE, {"clip_actions": {}}, r"Discrete\(2\), but it needs Box actions"),
        (TICTACTOE, {"frame_skip": {}}, "needs a Gymnasium or parallel env, and this one is turn-based"),
        (env_config("toys:Nested"), {"resize": {}}, "name an entry with `key`"),
        (CARTPOLE, {"reward_lambda": {"function": "toys:triple"}}, "toys has no triple"),
        (CARTPOLE, {"action_lambda": {"function": "numpy:abs", "space": "toys:double"}}, "Can't make the space"),
        (CARTPOLE, {"theirs": THEIR_CLIP | {"colour": 1}}, r"number 1 in the stack.*but failed\. TypeError.*colour"),
        (CARTPOLE, {"theirs": {"_target_": "builtins.str"}}, r"but failed\. The env is a builtins\.str"),
        (CARTPOLE, {"theirs": THEIR_CLIP | {"max_reward": "linear(1,2)"}}, "has no attribute of that name"),
        (env_config("toys:vector_cartpole"), {"frame_skip": {}}, "frame_skip.* can't work on a batched env"),
    ],
)
def test_what_cant_work_is_refused_with_its_place_and_space(config, wrappers, message):
    with pytest.raises(UsageError, match=message):
        wrapped(config, **wrappers)
