"""An env's own `state_dict()` in a checkpoint."""

import contextlib
from collections import deque
from pathlib import Path

import numpy as np
import pytest
import torch
from envs.making import env_config, plan_of
from helpers import TINY, interrupted, train
from saving import Drift

import rlcli
from rlcli.envs.pool import Envs, started
from rlcli.envs.restoring import doubt_from_saving
from rlcli.envs.snapshots import Unsavable, pack, unpack
from rlcli.run.storage import read_state, write_state


def test_values_come_back_from_a_checkpoint_with_their_types():
    rng, torch_rng = np.random.default_rng(3), torch.Generator().manual_seed(3)
    plain = {1: (np.float32(0.1), None, "text"), "set": {2}, "queue": deque([b"ab", 2**80], 5), ("a", 0): [True]}
    columns, tensor = np.arange(6).reshape(2, 3).T, torch.tensor([1.5], dtype=torch.bfloat16)
    write_state(Path("state"), {"env": pack([plain, columns, tensor, rng, torch_rng])}, Path())
    back = unpack(read_state(Path("state"))["env"])
    assert repr(back[:3]) == repr([plain, columns, tensor])
    assert back[1].flags.f_contiguous
    assert back[3].random() == rng.random()
    assert torch.rand(1, generator=back[4]) == torch.rand(1, generator=torch_rng)
    with pytest.raises(Unsavable, match="array of objects"):
        pack({"deep": [np.array([None])]})


@pytest.mark.parametrize(
    ("env", "wrappers", "replayed"),
    [
        ("Drift", {}, 0),
        ("Drift", {"timed": {"_target_": "saving.TimeLimit", "max_episode_steps": 9}}, 0),
        ("Drift", {"stack": {"_target_": "gymnasium.wrappers.FrameStackObservation", "stack_size": 2}}, 5),
        ("WithWeights", {}, 5),
    ],
)
def test_a_copy_replays_only_where_a_state_wouldnt_do(env, wrappers, replayed):
    plan = plan_of(env_config(f"saving:{env}", wrappers=wrappers), 1)
    with contextlib.closing(started(plan)) as first, contextlib.closing(Envs(plan)) as second:
        for _ in range(5):
            first.step()
        # The state outlives the env.
        first.close_envs()
        Drift.steps_taken = 0
        second.load_state_dict(first.state_dict())
        assert (Drift.steps_taken, second.restarted.any()) == (replayed, False)
        assert (first.board.groups[0].inputs["obs"] == second.board.groups[0].inputs["obs"]).all()


STACK = {
    "noop_reset": {"max_noops": 3},
    "frame_skip": {"skip": [1, 2]},
    "max_observation": {},
    "delay_observations": {},
    "frame_stack": {},
    "sticky_actions": {"probability": 0.9},
    "time_limit": {"steps": 17},
}


@pytest.mark.parametrize("env", ["Drift", "Drifters"])
def test_the_wrappers_are_saved_with_the_env(env):
    plan = plan_of(env_config(f"saving:{env}", wrappers=STACK), 1)
    with contextlib.closing(started(plan)) as envs:
        assert "snapshot" in envs.state_dict()[0]
    assert doubt_from_saving(plan.config, plan.layout, 0) is None


def test_a_resume_through_the_state_is_exact_past_the_replay_limit(capsys):
    words = "env=saving:limited", "env.replay_limit=8", "env.wrappers.frame_stack.n=2"
    whole, resumed = train(*words), rlcli.resume(interrupted(*TINY, *words))
    assert (resumed["weights_sha256"], resumed["exact"]) == (whole["weights_sha256"], True)
    assert "replay_limit" not in capsys.readouterr().err


def test_a_state_that_leaves_something_out_is_found():
    result = rlcli.resume(interrupted(*TINY, "env=saving:Forgetful", "env.wrappers.time_limit.steps=25"))
    assert "leaves something out" in result["inexact_reason"]
