"""What every algorithm with a replay shares: its checkpoints, and what it refuses."""

import os
from pathlib import Path

import pytest
from helpers import QUIET, interrupted

import rlcli

DQN = "algo=dqn", "env.n_envs=3", "algo.learning_starts=1e9"


def test_a_checkpoint_writes_only_the_chunks_that_changed(monkeypatch):
    monkeypatch.setattr("rlcli.data.ring._CHUNK_BYTES", 1000)
    words = *QUIET, *DQN, "steps=1200", "eval.episodes=1"
    last = Path(interrupted(*words, at=600), "checkpoints/last")
    before = {path.name: os.open(path, os.O_RDONLY) for path in last.glob("*chunks*")}
    rlcli.resume("stopped")
    shared = [
        name
        for name, file in before.items()
        if (last / name).exists() and os.fstat(file).st_ino == (last / name).stat().st_ino
    ]
    assert len(before) - 3 <= len(shared) < len(before)
    assert len(before) > 10


def test_leaving_the_replay_out_is_announced(capsys):
    words = *QUIET, "algo=dqn", "steps=400", "algo.learning_starts=50", "algo.save_replay=false"
    assert not list(Path(interrupted(*words, at=200)).rglob("*chunks*"))
    assert "a resume won't be exact" in capsys.readouterr().err
    assert rlcli.resume("stopped")["exact"] is False


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("algo=dqn env=pong_atari algo.buffer_size=1e9", r"algo.buffer_size=1,000,000,000 needs 7,0\d\d\.\d GB"),
        ("algo=dqn algo.buffer_size=10", "can't hold two rollouts"),
        ("algo=dqn algo.her=future", "needs a goal env"),
        ("algo=dqn env=pendulum", r"takes discrete actions.*These can take it:.* ppo,.* sac,"),
        ("algo=sac env=cartpole", r"takes continuous actions.*These can take it:.* dqn,"),
        ("algo=sac env=pendulum env.scale_actions=false", "scale_actions"),
        ("algo=crossq env=pendulum net=lstm", "can't take a net with memory"),
        ("algo=ppo algo.use_sde=true", "needs Box actions"),
    ],
)
def test_what_cant_work_is_refused_at_the_start(words, message):
    with pytest.raises(rlcli.UsageError, match=message):
        rlcli.train(*QUIET, *words.split())
