"""Kills, full disks and damaged files. `test_run.py` has the failing envs, and `test_engine.py` the build cache."""

import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from helpers import RLCLI, TINY, cli, interrupted, rows, train, wait_for, write

import rlcli
from rlcli.run.folders import claimed

POSIX = pytest.mark.skipif(os.name != "posix", reason="SIGKILL and file modes")


@POSIX
@pytest.mark.parametrize("calls", [[7], pytest.param(range(1, 11), marks=pytest.mark.slow)])
def test_a_kill_at_any_point_of_a_save_loses_nothing(calls):
    words = *TINY, "steps=640", "checkpoint.every=32", "callbacks.kill._target_=toys.KilledInASave"
    folder = interrupted(*words)
    for call in calls:
        cli("resume", f"run={folder}", code=-signal.SIGKILL, env=os.environ | {"KILL_AT_CALL": str(call)})
        assert rlcli.load(folder).steps >= 64
    assert rlcli.resume(folder)["weights_sha256"] == rlcli.train(*words)["weights_sha256"]


@POSIX
@pytest.mark.slow
@pytest.mark.parametrize("kills", [1, 8])
def test_kills_at_random_moments_lose_nothing_and_leave_no_process(kills):
    words = *TINY, "algo=dqn", "env=toys:Sleepy", f"steps={800 * kills}", "checkpoint.every=32", "log.every=32"
    words = [word for word in words if "n_epochs" not in word] + ["algo.learning_starts=20", "algo.n_steps=3"]
    folder, rng = interrupted(*words), random.Random(0)
    for _ in range(kills):
        size = Path(folder, "metrics.jsonl").stat().st_size
        process = psutil.Popen([*RLCLI, "resume", f"run={folder}", "env.workers=1"], stderr=subprocess.DEVNULL)
        wait_for(lambda size=size: Path(folder, "metrics.jsonl").stat().st_size > size, process)
        time.sleep(rng.uniform(0, 0.3))
        workers = process.children(recursive=True)
        process.kill()
        assert (process.wait(), len(workers)) == (-signal.SIGKILL, 1)
        assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 3)[1])
    alone = rlcli.train(*words, "out=alone")
    assert rlcli.resume(folder, "env.workers=0")["weights_sha256"] == alone["weights_sha256"]
    assert [row["step"] for row in rows(folder)] == [row["step"] for row in rows("alone")]


@POSIX
def test_a_read_only_run_can_be_evaluated_and_says_why_it_cant_go_on():
    # Root ignores file modes unless it gives up this capability.
    inside = ["setpriv", "--bounding-set=-dac_override"] * (os.getuid() == 0)
    if inside and not (shutil.which("setpriv") and subprocess.run([*inside, "true"]).returncode == 0):
        pytest.skip("root can't be made to obey file modes here")
    folder = Path(interrupted(*TINY))
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555)
    assert "return" in cli("eval", f"run={folder}", inside=inside)
    assert "Permission denied" in cli("resume", f"run={folder}", code=2, inside=inside)
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755)
    assert rlcli.resume(folder)["weights_sha256"] == train()["weights_sha256"]


def test_a_crash_between_the_renames_of_a_save_loses_nothing():
    checkpoints = Path(interrupted(*TINY), "checkpoints")
    (checkpoints / "last").rename(checkpoints / ".last.old")
    write(checkpoints / ".last.new" / "policy.safetensors", "half")
    assert rlcli.resume("stopped")["weights_sha256"] == train()["weights_sha256"]
    assert sorted(path.name for path in checkpoints.iterdir()) == ["best", "last"]


def test_a_full_disk_keeps_the_last_checkpoint(monkeypatch):
    def full(descriptor):
        if Path("stopped/checkpoints/.last.new").exists():
            raise OSError(28, "No space left on device")

    interrupted(*TINY)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(rlcli.RunError, match="No space left"):
            rlcli.resume("stopped")
    assert rlcli.resume("stopped")["weights_sha256"] == train()["weights_sha256"]


@pytest.mark.parametrize("file", ["policy.safetensors", "training.safetensors", "training.json", "checkpoint.json"])
def test_a_truncated_checkpoint_is_named(file):
    path = Path(interrupted(*TINY), "checkpoints/last", file)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(rlcli.UsageError, match=file):
        rlcli.resume("stopped")


def test_a_newer_format_is_refused():
    path = Path(train()["folder"], "checkpoints/last/checkpoint.json")
    path.write_text(path.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(rlcli.UsageError, match="format 99"):
        rlcli.load(path.parent)


def test_only_one_process_works_in_a_run():
    with claimed(Path(interrupted(*TINY))):
        assert "Another process" in cli("resume", "run=stopped", code=2)
