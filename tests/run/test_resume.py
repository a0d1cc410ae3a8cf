import os
import shutil
import signal
from pathlib import Path

import pytest
from helpers import TINY, cli, interrupted, read, rows, train

import rlcli
from rlcli.run.checkpoints import Checkpoints

SCHEDULED = "algo.learning_rate=linear(1e-3,0)", "steps=256", "eval.max_steps=20", "eval.episodes=1"
ENVS = ["cartpole", "pendulum", "lunar_lander", "bipedal_walker", "hopper", "pong_atari"]
LIGHT = "net.features=16", "net.channels=[4,4,4]", "env.workers=0"


def timeless(folder):
    return [{k: v for k, v in row.items() if "second" not in k and k != "time"} for row in rows(folder)]


@pytest.mark.parametrize("env", ENVS)
def test_a_stopped_run_resumes_exactly_with_or_without_workers(env):
    """The weights and every logged number match those of a run that was never stopped."""
    words = *TINY, *SCHEDULED, *LIGHT, f"env={env}"
    alone = rlcli.train(*words, "out=alone")
    resumed = rlcli.resume(interrupted(*words, at=160), "env.workers=2")
    assert (resumed["weights_sha256"], resumed["exact"]) == (alone["weights_sha256"], True)
    assert timeless("stopped") == timeless("alone")


@pytest.mark.skipif(os.name != "posix", reason="SIGKILL")
@pytest.mark.parametrize("env", [ENVS[0], *(pytest.param(env, marks=pytest.mark.slow) for env in ENVS[1:])])
@pytest.mark.parametrize(("name", "code", "workers"), [("SIGKILL", -signal.SIGKILL, 2), ("SIGTERM", 143, 0)])
def test_a_killed_process_resumes_exactly(env, name, code, workers):
    words = *TINY, *SCHEDULED, *LIGHT, f"env={env}", "checkpoint.every=100", "eval.every=64"
    alone = rlcli.train(*words, "out=alone")
    kill = f"callbacks.stop={{_target_:toys.Interrupt,at:192,name:{name}}}"
    cli("train", *words, kill, f"env.workers={workers}", "out=killed", code=code)
    shutil.move("killed", "moved")
    assert rlcli.resume("moved", "env.workers=0")["weights_sha256"] == alone["weights_sha256"]
    assert timeless("moved") == timeless("alone")


def test_an_evaluation_needs_no_second_checkpoint_as_a_resume_repeats_it(monkeypatch):
    words = *TINY, "eval.every=32", "checkpoint.every=32", "checkpoint.keep=9"
    alone = rlcli.train(*words, "out=alone")
    saved, save_last = [], Checkpoints.save_last

    def fail_once_at_96(self, agent, score, state):
        saved.append(agent.steps)
        if saved == [32, 64, 96]:
            raise OSError(28, "No space left on device")
        save_last(self, agent, score, state)

    monkeypatch.setattr(Checkpoints, "save_last", fail_once_at_96)
    with pytest.raises(rlcli.RunError):
        rlcli.train(*words, "out=failed")
    resumed = rlcli.resume("failed")
    assert saved == [32, 64, 96, 64, 96, 128, 128]
    assert (resumed["weights_sha256"], resumed["best"]) == (alone["weights_sha256"], alone["best"])
    assert timeless("failed") == timeless("alone")
    for row in rows("alone"):
        assert read(f"failed/checkpoints/step_{row['step']}/checkpoint.json")["score"] == row["eval/return"]
    assert read("failed/checkpoints/last/checkpoint.json")["score"] == alone["score"]


@pytest.mark.parametrize(
    "words",
    [
        "env=toys:ThreeLives env.wrappers.episodic_life={} env.wrappers.frame_stack.n=2",
        "env=toys:Guess env.wrappers.sticky_actions.probability=linear(0.9,0) env.wrappers.frame_skip.skip=[1,2]",
        "env=cartpole net=lstm env.wrappers.time_limit.steps=linear(5,30)",
        "env=toys:ComeAndGo net=gru env.policies=separate",
        "env=tictactoe selfplay=pool net=lstm algo.n_steps=5",
        "env=toys:Nested",
    ],
)
def test_state_that_outlives_a_step_is_saved(words):
    words = *TINY, *words.split(), "callbacks.count._target_=toys.Counter"
    assert rlcli.resume(interrupted(*words))["weights_sha256"] == rlcli.train(*words, "out=alone")["weights_sha256"]
    assert timeless("stopped") == timeless("alone")


def test_more_steps_continue_a_finished_run():
    longer = train("steps=256")
    resumed = rlcli.resume(train("steps=128")["folder"], steps=256)
    assert (resumed["steps"], resumed["weights_sha256"]) == (256, longer["weights_sha256"])


def test_overrides_are_applied_or_refused_by_name():
    folder = interrupted(*TINY)
    for key in (
        "seed=3",
        "env.n_envs=4",
        "net.hidden=[8]",
        "env.kwargs.x=1",
        "algo.standardize_obs=false",
        "algo.gama=1",
        "steps=8",
    ):
        with pytest.raises(rlcli.UsageError, match=key.partition("=")[0]):
            rlcli.resume(folder, key)
    before = rlcli.load(folder)._policies[0].head.linear.weight
    rlcli.resume(folder, "algo.learning_rate=0", "eval.episodes=3")
    assert rlcli.load(folder)._policies[0].head.linear.weight.equal(before)
    assert len(read("stopped/result.json")["returns"]) == 3


def test_an_edited_config_file_counts_as_overrides():
    config = Path(interrupted(*TINY), "config.yaml")
    config.write_text(config.read_text().replace("seed: 0", "seed: 1"))
    with pytest.raises(rlcli.UsageError, match="seed can't change"):
        rlcli.resume("stopped")


@pytest.mark.parametrize("words", ["env=toys:Unseeded", "env=pendulum env.replay_on_resume=false"])
def test_a_resume_that_cant_be_exact_says_so(words, capsys):
    assert rlcli.resume(interrupted(*TINY, *words.split()))["exact"] is False
    assert "inexact" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("started_with", "change"),
    [
        ("auto", "net.encoder={_target_:toys.SumEncoder,width:4}"),
        ("{_target_:toys.SumEncoder,width:4}", "net.encoder.width=5"),
        ("{_target_:toys.SumEncoder,width:4}", "net.encoder={_target_:toys.SumEncoder,width:4,added:1}"),
        ("{_target_:toys.SumEncoder,width:4}", "net.encoder=mlp"),
    ],
)
def test_a_resume_refuses_another_encoder(started_with, change):
    folder = interrupted(*TINY, f"net.encoder={started_with}")
    with pytest.raises(rlcli.UsageError, match=r"net\.encoder\S* can't change when a run is resumed"):
        rlcli.resume(folder, change)
