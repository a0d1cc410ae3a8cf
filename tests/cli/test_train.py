"""`rlcli train` as a user runs it: alone, as a multirun, and interrupted."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import imageio_ffmpeg
import psutil
import pytest
from helpers import TINY, cli, read, write


def test_train_eval_enjoy_and_list():
    output = cli("train", *TINY, "env=toys:Guess", "log.progress=true", "name=demo")
    (folder,) = Path("runs/demo").iterdir()
    assert "device cpu, 1 thread, eager engine" in output
    assert f"Next: rlcli enjoy run={folder.as_posix()}" in output
    assert folder.name in cli("list", "runs")
    assert f"Using the newest run: {folder}" in cli("eval", "algo=ppo", "env=toys:Guess", "out=score.json")
    assert read("score.json")["returns"] == read(folder / "result.json")["returns"]
    video = cli("enjoy").splitlines()[1].removeprefix("Wrote ")
    assert imageio_ffmpeg.count_frames_and_secs(video)[0] == 6
    cli("enjoy", f"run={folder}", "video=clip.gif")
    assert Path("clip.gif").read_bytes().startswith(b"GIF89a")
    assert "already holds a run" in cli("train", f"out={folder}", code=2)


def test_a_named_multirun_skips_what_is_finished():
    words = "train", *TINY, "env=toys:Toy", "name=sweep"
    cli(*words, "seed=0,1", "-m", "algo.gamma=0.9")
    stamps = {path: path.stat().st_mtime_ns for path in Path("runs/sweep").glob("*/result.json")}
    cli(*words, "-m", "seed=0,1,2", "algo.gamma=0.9")
    results = list(Path("runs/sweep").glob("*/result.json"))
    assert (len(stamps), len({read(path)["weights_sha256"] for path in results})) == (2, 3)
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in stamps.items())
    assert [path.name for path in Path().iterdir()] == ["runs"]


def test_a_multirun_checks_every_job_before_any_runs():
    assert "algo.gamma=2" in cli("train", *TINY, "-m", "algo.gamma=0.9,2", code=2)
    assert not list(Path().rglob("config.yaml"))


def test_a_local_file_works_in_workers_and_shows_only_its_own_frames():
    """An env that a file in the working folder registers is found by worker processes, and by later commands."""
    write("mine.py", "import gymnasium, toys\ngymnasium.register('Mine-v0', toys.Toy)\ndef broken():\n    1 / 0\n")
    cli("train", *TINY, "env=mine:Mine-v0", "env.workers=2", "out=run")
    assert "return 3" in cli("enjoy", "run=run", "video=clip.mp4")
    output = cli("train", "env=mine:broken", code=2)
    assert output.count('File "') == 1
    assert 'mine.py", line 4' in output


@pytest.mark.skipif(os.name != "posix", reason="process groups")
def test_ctrl_c_checkpoints_and_leaves_no_process():
    words = *TINY, "steps=1e9", "env.workers=2", "out=run", "log.every=32", "tracking.mlflow=true"
    process = subprocess.Popen([sys.executable, "-m", "rlcli", "train", *words], start_new_session=True)
    while not (Path("run/metrics.jsonl").exists() and Path("run/metrics.jsonl").stat().st_size):
        assert process.poll() is None
        time.sleep(0.1)
    children = psutil.Process(process.pid).children()
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(120) == 130
    assert read("run/checkpoints/last/checkpoint.json")["steps"] > 0
    assert len(children) == 3
    assert not psutil.wait_procs(children, timeout=10)[1]
