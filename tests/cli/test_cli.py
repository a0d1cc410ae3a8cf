import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import imageio_ffmpeg
import psutil
import pytest
from helpers import TINY, cli, read, train, write


@pytest.mark.parametrize(
    ("words", "code"),
    [("--help", 0), ("train --help", 0), ("trian", 2), ("train algo.gama=1", 2), ("train env.wrappers.resiz={}", 2)],
)
def test_help_and_misspellings_import_nothing_heavy(words, code):
    output = cli(*words.split(), code=code, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines() if line.startswith("import time")}
    assert "argparse" in imported
    assert not imported & {"torch", "mlflow"}
    assert code == 0 or "Did you mean" in output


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


def test_enjoy_says_when_an_env_cant_draw():
    write("blank.py", "import gymnasium, toys\nclass Blank(toys.Toy):\n    render = gymnasium.Env.render\n")
    folder = train("env=blank:Blank")["folder"]
    assert "The env's render() gave no picture" in cli("enjoy", f"run={folder}", code=1)


def test_enjoy_opens_a_window_where_there_is_a_display():
    folder = train("env=toys:Toy")["folder"]
    assert "return 3" in cli("enjoy", f"run={folder}", env=os.environ | {"DISPLAY": ":0"})
    assert not Path("runs/videos").exists()


@pytest.mark.parametrize(
    ("subject", "entry"), [("envs", "pong_atari"), ("wrappers", "frame_stack"), ("callbacks", "video")]
)
def test_list(subject, entry):
    assert entry in cli("list", subject)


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


@pytest.mark.parametrize(
    ("line", "offer"),
    [("rlcli tr", "train"), ("rlcli train env=pon", "env=pong_atari"), ("rlcli train algo.gam", "algo.gamma=")],
)
def test_shell_completion(line, offer):
    assert offer in cli("-sc", "query=bash", env=os.environ | {"COMP_LINE": line}).split()


def test_check_shows_the_stack_and_draws_the_view():
    output = cli("check", "env=pong_atari", "zoo=none", "picture=view.png")
    assert "(210, 160)" in output
    assert "(84, 84, 4)" in output
    assert "a seed repeats" in output
    assert Path("view.png").stat().st_size > 1000


def test_check_finds_a_seed_that_doesnt_repeat():
    assert "A seed doesn't repeat" in cli("check", "env=toys:Unseeded", code=1)


def test_check_warns_of_observations_that_never_change():
    assert "may be blind" in cli("check", "env=toys:OneState")


def test_a_local_file_works_in_workers_and_shows_only_its_own_frames():
    """Pitfall 21."""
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


@pytest.mark.slow
def test_ui_serves_on_loopback():
    train("env=toys:Toy", "tracking.mlflow=true", "tracking.model=false", "name=shown")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-m", "rlcli", "ui", f"port={port}"])
    address = f"http://127.0.0.1:{port}/api/2.0/mlflow/experiments/get-by-name?experiment_name=shown"
    try:
        for _ in range(240):
            try:
                answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).read()
                break
            except OSError:
                time.sleep(0.5)
        children = psutil.Process(server.pid).children(recursive=True)
    finally:
        server.terminate()
        server.wait()
    assert b'"shown"' in answer
    assert not psutil.wait_procs(children, timeout=20)[1]
